import type { PodSpec } from './pod-spec.js';

/** From its grant, a pod is taken to reach its kubelet within this time. */
export const LEAD = 5000;
/** A pod that is still there this long after its end is overdue. A kubelet takes a moment to act, and to report. */
export const OVERDUE_AFTER = 5000;
/** A promised date is this much later than the pod ends that it is based on. */
export const MARGIN = 10_000;

/** The longest that the pod holds its room once its kubelet has it: Infinity if it has no time limit. */
export function spanOf({ timeLimit, grace = 0 }: PodSpec): number {
  return timeLimit === undefined ? Infinity : timeLimit + grace;
}
