import { GANG_EVICTIONS, SCALED_GUARANTEES } from '../evictions.js';
import type { Unseen } from '../output.js';

// apache/yunikorn-core: Queue.findEligiblePreemptionVictims and Preemptor, in pkg/scheduler/objects.
export const EVICTIONS = [
  'A queue with no guarantee evicts nobody in YuniKorn. Here it is owed a share of what the guarantees leave, and reclaims that. Give it capacity: 0% to prevent that.',
  'YuniKorn evicts no pod of a higher priority than the one that waits. Bobbin takes borrowed room back from any priority.',
  'YuniKorn evicts nothing inside a queue. Here a pod evicts lower priorities in its own queue.',
  "YuniKorn never takes a queue below its guarantee. Here a queue's last victim may, and a gang goes whole.",
  'YuniKorn waits for preemption.delay, 30s by default, and keeps within preemption fences. Bobbin waits for reclaim.grace, and has no fences.',
  SCALED_GUARANTEES,
  GANG_EVICTIONS,
];

export const NAMESPACES: Unseen = {
  name: 'Namespaces, for their annotations yunikorn.apache.org/namespace.quota, .guaranteed, .maxApps and .parentqueue',
  effect:
    'no namespace has a quota of its own; to carry those over, add the output of `kubectl get namespaces -o yaml`',
};

export const OPT_OUTS: Unseen = {
  name: 'The annotation yunikorn.apache.org/allow-preemption, on PriorityClasses and pods',
  effect: 'it is not read, so such pods are not the last to be evicted; put them in a queue with preemptible: false',
};
