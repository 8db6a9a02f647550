import { GANG_EVICTIONS, SCALED_GUARANTEES } from '../evictions.js';
import type { Field } from '../field.js';
import type { Unseen } from '../output.js';
import type { Tree } from './tree.js';

// kubernetes-sigs/kueue, pkg/scheduler/preemption.
export const EVICTIONS = [
  "Kueue heeds each ClusterQueue's reclaimWithinCohort. Here every queue reclaims, from borrowers of any priority.",
  'Kueue evicts inside a ClusterQueue only under withinClusterQueue. Here a pod always evicts lower priorities in its own queue.',
  'Kueue compares the priorities of Workloads, which a WorkloadPriorityClass may set. Bobbin compares those of pods.',
  'Kueue evicts only for quota. Bobbin also evicts a borrower when quota is free and no node has room.',
  SCALED_GUARANTEES,
  GANG_EVICTIONS,
];

/** By the kind of object that the input lacks. */
const WITHOUT: Readonly<Record<string, Unseen>> = {
  Configuration: {
    name: "Kueue's Configuration, in the ConfigMap kueue-manager-config",
    effect:
      'its deviceClassMappings, resource transformations and exclusions, fair sharing, waitForPodsReady and manageJobsWithoutQueueName are unknown: quotas count what pods request, and only jobs that name a queue wait in one',
  },
  LocalQueue: {
    name: 'LocalQueues',
    effect: "a job's queue-name label is read as the name of a ClusterQueue, and the job is refused if there is none",
  },
  ResourceFlavor: {
    name: 'ResourceFlavors',
    effect: "each quota holds on any node, and no flavor's nodeLabels, taints or topology apply",
  },
  Cohort: {
    name: 'Cohorts',
    effect: "each cohort has only its members' quotas, and no parent or weight",
  },
};

const WHOLE_JOBS: Unseen = {
  name: 'Jobs, which Kueue admits whole',
  effect: 'their pods start one by one, unless they are a pod group or have bobbin.io/gang-size: auto',
};

export function unseenIn(documents: readonly Field[], { root }: Tree): Unseen[] {
  const given = new Set(documents.map((document) => document.peek('kind')?.raw));
  if (root.children.every(({ isLeaf }) => isLeaf)) given.add('Cohort');
  return [...Object.entries(WITHOUT).flatMap(([kind, unseen]) => (given.has(kind) ? [] : unseen)), WHOLE_JOBS];
}
