import { GANG_EVICTIONS, SCALED_GUARANTEES } from '../evictions.js';
import type { Unseen } from '../output.js';

// volcano-sh/volcano: the reclaim action, and the gang, conformance and capacity plugins, in pkg/scheduler.
export const EVICTIONS = [
  "Volcano's gang plugin evicts no pod that would take a job below its minMember. Bobbin evicts a gang whole, and a job of one pod too.",
  'Volcano spares a pod with volcano.sh/preemptable: "false", and system-critical pods. Bobbin spares only the pods of a queue with preemptible: false.',
  'Under the capacity plugin a queue that deserves nothing, as default often does, evicts nobody. Here it is owed a share of what the others leave, and reclaims that. Give it capacity: 0% to prevent that.',
  'Volcano evicts inside a queue only with the preempt action. Here a pod always evicts lower priorities in its own queue.',
  SCALED_GUARANTEES,
  GANG_EVICTIONS,
];

export const SCHEDULER_CONF: Unseen = {
  name: 'volcano-scheduler.conf, in the ConfigMap volcano-scheduler-configmap',
  effect: 'reclaim is off, and deserved amounts divide the cluster if any queue has one, and weights if none has',
};

export const DEFAULT_QUEUE: Unseen = {
  name: 'The Queue default, which Volcano always has',
  effect: 'it was added with a weight of 1 and no max, and takes the pods that name no queue',
};

export const ON_WORKLOADS: readonly Unseen[] = [
  {
    name: 'The annotation scheduling.volcano.sh/queue-name on Namespaces',
    effect: 'it is not read, so a pod that names no queue goes to defaultQueue; write a placement rule',
  },
  {
    name: "volcano.sh/preemptable on pods; a PodGroup's minResources and priorityClassName",
    effect: "they are not read: a gang starts once its minMember pods fit, and has its pods' priority",
  },
];
