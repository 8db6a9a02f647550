import { applyPatch } from 'rfc6902';
import { expect, it } from 'vitest';
import { parseConfig } from '../../../src/config/load.js';
import { Scheduler } from '../../../src/core/scheduler.js';
import { decideCreation } from '../../../src/http/webhook/creation.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { container, Gi, rawPod } from '../../kube/objects/builders.js';

const { settings } = parseConfig(
  `
apiVersion: bobbin.io/v1
partitionLabel: pool
placement: [{ namespace: own, queue: teams, perNamespace: { template: { opportunisticMax: { cpu: 8 } } } }]
queues:
  - { name: plain, max: { cpu: 8 } }
  - { name: timed, defaultTimeLimit: 1h }
  - { name: teams }
  - { name: gpus, opportunisticMax: { nvidia.com/gpu: 4 } }
  - { name: written, opportunisticMax: { cpu: 8 } }
  - { name: pooled, partitions: { spot: { opportunisticMax: { cpu: 8 } } } }
  - { name: parent, opportunisticMax: 10%, queues: [{ name: child }] }
`,
  'f.yaml',
);

const quota = (more = {}, hard: object = { 'requests.cpu': '4' }) => ({
  metadata: { name: 'q' },
  spec: { hard, ...more },
});
const selecting = (scopeName, operator, values?) =>
  quota({ scopeSelector: { matchExpressions: [{ scopeName, operator, values }] } });
const spare = (queue: string | null = 'plain', spec = {}) =>
  rawPod({
    notes: { queue: queue ?? undefined, class: 'opportunistic' },
    containers: [container('main', { cpu: '2', memory: '1Gi' })],
    ...spec,
  });

function admit(given, quotas) {
  const scheduler = new Scheduler(settings, () => 0);
  const admitter = { scheduler, ready: () => true, limitRanges: () => [], resourceQuotas: () => quotas };
  const { patch, warnings }: any = decideCreation(given, false, admitter);
  const pod = structuredClone(given);
  expect(applyPatch(pod, patch).filter(Boolean)).toEqual([]);
  return { pod, spec: toPodSpec(pod), warnings };
}

const untimed = quota({ scopes: ['NotTerminating'] });
const batch = spare('plain', { priorityClassName: 'batch' });
const bare = spare('plain', { containers: [container('main')] });
const term = { topologyKey: 'zone', namespaces: ['other'] };
const sociable = spare('plain', {
  affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
});

it.each([
  ['requests.cpu', spare(), [quota()]],
  ['memory, under its short name', spare(), [quota({}, { pods: '9' }), quota({}, { memory: '4Gi' })]],
  ['CPU, which its opportunisticMax leaves unlimited', spare('gpus'), [quota()]],
  ['requests that the pod leaves out', bare, [quota({}, { 'requests.memory': '4Gi' })]],
  ['BestEffort pods, as this is', bare, [quota({ scopes: ['BestEffort'] }, { pods: '1' })]],
  ['pods that are not BestEffort', spare(), [quota({ scopes: ['NotBestEffort'] })]],
  ['pods with no deadline', spare(), [quota({ scopes: ['NotTerminating'] })]],
  ["pods with a deadline, such as their queue's", spare('timed'), [quota({ scopes: ['Terminating'] })]],
  ["the pod's PriorityClass", batch, [selecting('PriorityClass', 'In', ['batch'])]],
  ['all but another PriorityClass', spare(), [selecting('PriorityClass', 'NotIn', ['high'])]],
  ['affinity across namespaces', sociable, [selecting('CrossNamespacePodAffinity', 'Exists')]],
  ['a scope that Bobbin does not know', spare(), [selecting('Novel', 'Exists')]],
])('leaves a pod unshaped where a quota counts %s', (_, given, quotas) => {
  const { pod, spec, warnings } = admit(given, quotas);
  expect(pod.spec.containers).toEqual(given.spec.containers);
  expect(spec).toMatchObject({ class: 'opportunistic', gated: true, request: spec.size });
  expect(warnings).toEqual([expect.stringMatching(/ResourceQuota q counts .* opportunisticMax/)]);
});

it('leaves a pod unshaped while the quotas are unknown', () => {
  const { spec, warnings } = admit(spare(), undefined);
  expect([spec.request.cpu, warnings]).toEqual([2000, [expect.stringContaining('not been able to read')]]);
});

it.each([
  ['there is no quota', spare(), []],
  [
    'a quota counts only what is not lowered',
    spare(),
    [quota({}, { pods: '9', 'limits.cpu': '4', 'requests.nvidia.com/gpu': '1' })],
  ],
  ['a quota is for BestEffort pods', spare(), [quota({ scopes: ['BestEffort'] }, { pods: '1' })]],
  ['a quota is for pods with a deadline', spare(), [quota({ scopes: ['Terminating'] })]],
  ['a quota is for pods without one', spare('plain', { activeDeadlineSeconds: 60 }), [untimed]],
  ['a quota is for another PriorityClass', batch, [selecting('PriorityClass', 'In', ['high'])]],
  ['a quota is for pods with a PriorityClass', spare(), [selecting('PriorityClass', 'Exists')]],
  ['a quota is for affinity across namespaces', spare(), [selecting('CrossNamespacePodAffinity', 'Exists')]],
  ['its queue has an opportunisticMax', spare('written'), [quota()]],
  ['the same, while the quotas are unknown', spare('written'), undefined],
  ['its queue has one in a partition', spare('pooled'), [quota()]],
  ["its queue's parent has one", spare('child'), [quota()]],
  ["its queue's template has one", spare(null, { metadata: { namespace: 'own' } }), [quota()]],
])('shapes a pod where %s', (_, given, quotas) => {
  expect(admit(given, quotas).spec).toMatchObject({ request: { pods: 1 }, size: { cpu: 2000, memory: Gi } });
  expect(admit(given, quotas).spec.request.cpu).toBeUndefined();
});

it.each([
  ['containers', spare('plain', { initContainers: [container('fetch', { cpu: '3' })] }), 3000],
  ['pod-level requests', spare('plain', { resources: { requests: { cpu: '4', memory: '1Gi' } } }), 4000],
])('gives the copy of a shaped pod its %s back', (_, given, cpu) => {
  const { pod, spec } = admit(admit(given, []).pod, [quota()]);
  expect(spec.request).toEqual({ cpu, memory: Gi, pods: 1 });
  expect(pod.metadata.annotations['bobbin.io/requests']).toBeUndefined();
});

it.each([
  ['none under a NotTerminating quota', {}, [untimed], undefined],
  ['none where a selector names that scope', {}, [selecting('NotTerminating', 'Exists')], undefined],
  ['the one that it asks for itself', { 'time-limit': '1m' }, [untimed], 60],
  ["its queue's under a quota with no scope", {}, [quota()], 3600],
  ["its queue's under a quota for other pods", {}, [quota({ scopes: ['NotTerminating', 'BestEffort'] })], 3600],
])('as its time limit, a pod gets %s', (_, notes, quotas, seconds) => {
  const given = rawPod({ notes: { queue: 'timed', ...notes }, containers: [container('main', { cpu: '2' })] });
  expect(admit(given, quotas).pod.spec.activeDeadlineSeconds).toBe(seconds);
});
