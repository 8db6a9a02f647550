import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { timeOf } from './time.js';

export interface HowEnded {
  readonly outcome: 'succeeded' | 'failed' | 'evicted' | 'deleted';
  /** It may hold the kubelet's words, at any length. */
  readonly cause?: string;
}

/** By the reason of the condition `DisruptionTarget`. Its message is left out, since it may name another tenant's pod. */
const DISRUPTIONS: ReadonlyMap<string | undefined, string> = new Map([
  ['EvictionByEvictionAPI', 'its eviction was requested through the API, as a drain of its node does'],
  ['PreemptionByScheduler', 'a scheduler preempted it for a pod of higher priority'],
  ['DeletionByTaintManager', 'its node has a NoExecute taint, as one that is unreachable does'],
  ['DeletionByPodGC', 'its node no longer exists'],
]);

/** Whether the pod will do nothing more. One that is deleted before it is bound may linger for its finalizers. */
export function isOver({ metadata, spec, status }: V1Pod): boolean {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return true;
  return Boolean(metadata?.deletionTimestamp) && !spec?.nodeName;
}

/** For a pod that is over or gone. One that is told to stop may exit with any code, so its phase then says nothing. */
export function howEnded(pod: V1Pod): HowEnded {
  const { phase, reason, message, conditions } = pod.status ?? {};
  const isByItself = !pod.metadata?.deletionTimestamp && (phase === 'Succeeded' || phase === 'Failed');
  if (isByItself && phase === 'Succeeded') return { outcome: 'succeeded' };
  const disruption = conditions?.find(({ type, status }) => type === 'DisruptionTarget' && status === 'True');
  if (reason === 'Evicted' || disruption?.reason === 'TerminationByKubelet')
    return { outcome: 'evicted', cause: ['the kubelet stopped it', message].filter(Boolean).join(': ') };
  if (isByItself) return { outcome: 'failed', cause: failureOf(pod) };
  return disruption ? { outcome: 'evicted', cause: DISRUPTIONS.get(disruption.reason) } : { outcome: 'deleted' };
}

function failureOf(pod: V1Pod): string | undefined {
  const { reason, message } = pod.status ?? {};
  if (reason === 'DeadlineExceeded') return 'it reached its time limit';
  if (reason) return [reason, message].filter(Boolean).join(': ');
  const failed = containersOf(pod).find(({ state }) => state?.terminated?.exitCode);
  const { exitCode, reason: why = 'Error' } = failed?.state?.terminated ?? {};
  return failed && `container ${failed.name} exited with code ${exitCode}${why === 'Error' ? '' : ` (${why})`}`;
}

/** The main containers first, since a sidecar is killed when they end. */
function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
}

export function boundAt({ status }: V1Pod): number | undefined {
  const scheduled = status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'True');
  return timeOf(scheduled?.lastTransitionTime);
}

/** The last time that its status gives, for a pod that was not seen to end. */
export function lastChangeOf(pod: V1Pod): number {
  const times = [
    pod.metadata?.creationTimestamp,
    ...containersOf(pod).map(({ state }) => state?.terminated?.finishedAt),
    ...(pod.status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
  ];
  return times.reduce((last, time) => Math.max(last, timeOf(time) ?? 0), 0);
}
