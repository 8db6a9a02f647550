import type { Resources } from '../../src/core/values/resources.js';
import { podManifest } from '../../src/demo/cluster/manifests.js';
import type { Pod, Strings } from '../../src/demo/cluster/objects.js';
import {
  APP,
  APP_MINIMUM,
  CLASS,
  GANG_SIZE,
  PREFER_NODES,
  QUEUE,
  TOPOLOGY_PREFERRED,
  TOPOLOGY_REQUIRED,
} from '../../src/kube/names.js';
import { formatQuantity } from '../../src/kube/quantity.js';
import { BY_RULE, DEDICATED, ZONE, type Job, type InterPodRule } from './plan.js';

/** A pod of the job, as its user writes it. With no webhook to do so, it names the scheduler itself. */
export function manifestOf(job: Job, name: string, schedulerName?: string): Pod {
  const size = Object.fromEntries(Object.entries(job.size).filter(([resource]) => resource !== 'pods'));
  const annotations = {
    ...(job.namespace !== BY_RULE.namespace && { [QUEUE]: job.queue }),
    [APP]: job.driver?.name ?? job.name,
    ...(job.domain && { [job.domain.is === 'required' ? TOPOLOGY_REQUIRED : TOPOLOGY_PREFERRED]: job.domain.label }),
    ...(job.drives?.minimum && { [APP_MINIMUM]: `cpu=${job.drives.minimum.cpu}m` }),
    ...(job.gangSize && { [GANG_SIZE]: String(job.gangSize) }),
    ...(job.kind === 'opportunistic' && { [CLASS]: job.kind }),
    ...(job.preferNode && { [PREFER_NODES]: job.preferNode }),
  };
  const labels = {
    job: job.name,
    namespace: job.namespace,
    ...(job.drives && { 'spark-app-selector': job.name, 'spark-role': 'driver' }),
    ...(job.driver && { 'spark-app-selector': job.driver.name, 'spark-role': 'executor' }),
  };
  const [apiVersion, kind] = job.hasReplicaSet ? ['apps/v1', 'ReplicaSet'] : ['example.com/v1', 'Workload'];
  const owner = { apiVersion, kind, name: job.name, uid: job.name, controller: true };
  const owned = (job.hasReplicaSet || (job.recreated && (job.gangSize || job.hasWrongImage))) && {
    ownerReferences: [owner],
  };
  const pod = podManifest({ name, namespace: job.namespace, labels, annotations, ...owned }, quantities(size), {
    priority: job.priority,
    terminationGracePeriodSeconds: job.grace ?? 2,
    ...(job.tolerates && { tolerations: [{ key: DEDICATED, operator: 'Exists' }] }),
    ...(job.deadline && { activeDeadlineSeconds: job.deadline }),
    ...(job.zone && { nodeSelector: { [ZONE]: job.zone } }),
    ...(schedulerName && { schedulerName }),
  });
  const fields: any = job.rule && fieldsOf(job.rule, pod);
  const preference = { matchExpressions: [{ key: ZONE, operator: 'In', values: [job.prefersZone] }] };
  const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] };
  const preferring = job.prefersZone && { affinity: { ...fields?.affinity, nodeAffinity } };
  return { ...pod, spec: { ...pod.spec, ...fields, ...preferring } };
}

function fieldsOf({ kind, peer, peerLabel, topologyKey }: InterPodRule, { spec }: Pod): object {
  const term = { labelSelector: { matchLabels: { [peerLabel ?? 'job']: peer } }, topologyKey };
  const required = { requiredDuringSchedulingIgnoredDuringExecution: [{ ...term, namespaceSelector: {} }] };
  switch (kind) {
    case 'host port':
      return { containers: [{ ...spec.containers[0], ports: [{ containerPort: 80, hostPort: 80, protocol: 'TCP' }] }] };
    case 'affinity':
      return { affinity: { podAffinity: required } };
    case 'anti-affinity':
      return { affinity: { podAntiAffinity: required } };
    case 'spread':
      return { topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }] };
  }
}

export function quantities(amounts: Resources): Strings {
  return Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, formatQuantity(name, amount)]));
}
