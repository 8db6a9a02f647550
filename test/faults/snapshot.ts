import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Pod } from '../../src/demo/cluster/objects.js';
import { toNodeSpec } from '../../src/kube/objects/node.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import type { Cluster } from '../oracle/queues.js';
import { footprintOf } from './claims.js';
import { GPU, type Job } from './plan.js';
import { isAbandoned, maxOf, queueOf, type JobOf } from './recount.js';
import { isInMaintenance, mayKeepOff } from './window-check.js';
import type { World } from './world.js';

const specs = new WeakMap<Pod, PodSpec>();

function specOf(pod: Pod): PodSpec {
  if (!specs.has(pod)) {
    const spec = toPodSpec(pod as any);
    const gpus = { [GPU]: footprintOf(pod)[GPU] ?? 0 };
    specs.set(pod, { ...spec, size: { ...spec.size, ...gpus }, request: { ...spec.request, ...gpus } });
  }
  return specs.get(pod)!;
}

export function jobNamed({ plan }: World, { labels }: Pick<PodSpec, 'labels'>): Job | undefined {
  return plan.jobs.find(({ name }) => name === labels?.job);
}

/** The cluster as the naive searches read it. All that it takes from the core is which pods have reserved which nodes. */
export function snapshotOf(world: World, jobOf: JobOf, leader?: Runtime): Cluster {
  const { store, settings } = world;
  const pods = store.pods.all().map((pod) => {
    const job = isAbandoned(store, pod) ? undefined : jobOf(pod);
    // The room that another scheduler has cleared for a pod is that pod's.
    const nodeName = pod.spec.nodeName ?? (job ? undefined : (pod.status as any).nominatedNodeName);
    return { ...specOf(pod), nodeName, leaf: job && queueOf(pod, job) };
  });
  const reserved = (leader?.core.nodes() ?? []).flatMap(({ name, reservedFor }) =>
    pods
      .filter((pod) => pod.leaf && !pod.nodeName && reservedFor.some(({ uid }) => uid === pod.uid))
      .map((pod) => ({ ...pod, nodeName: name })),
  );
  return {
    settings,
    pods,
    reserved,
    nodes: store.nodes.all().map((node) => toNodeSpec(node as any)),
    isInMaintenance: ({ labels }) => isInMaintenance(world, labels),
    maxOf: (path) => maxOf(settings, path),
    refuses: (pod, { name, labels }) =>
      jobNamed(world, pod)?.refusedOn?.includes(name) || mayKeepOff(world, labels, pod),
  };
}
