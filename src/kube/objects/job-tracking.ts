import type { V1Job, V1ObjectMeta, V1OwnerReference, V1PodFailurePolicyRule } from '@kubernetes/client-node';
import { UNTRACKED } from '../names.js';

/** The Job controller counts a pod's success or failure only while the pod has this finalizer. */
export const JOB_TRACKING = 'batch.kubernetes.io/job-tracking';

export function isJob({ apiVersion, kind }: V1OwnerReference): boolean {
  return kind === 'Job' && apiVersion === 'batch/v1';
}

/** The Job that would count the pod's eviction as a failure. */
export function trackingJobOf({ ownerReferences, finalizers }: V1ObjectMeta): V1OwnerReference | undefined {
  if (!finalizers?.includes(JOB_TRACKING)) return undefined;
  return ownerReferences?.find((owner) => owner.controller && isJob(owner));
}

/** A Job that made the pod, and that Bobbin has detached it from. */
export function isDetachedJob(owner: V1OwnerReference): boolean {
  return isJob(owner) && owner.controller === false && owner.blockOwnerDeletion === true;
}

export function isMarkedUntracked({ annotations, deletionTimestamp }: V1ObjectMeta): boolean {
  return annotations?.[UNTRACKED] !== undefined && !deletionTimestamp;
}

/** The Job that would miss the pod's result, because an eviction was begun and has not been made. */
export function untrackingJobOf(metadata: V1ObjectMeta): V1OwnerReference | undefined {
  if (isMarkedUntracked(metadata)) return metadata.ownerReferences?.find((owner) => owner.controller && isJob(owner));
  return metadata.deletionTimestamp ? undefined : metadata.ownerReferences?.find(isDetachedJob);
}

/** Whether the Job makes a pod's replacement only once the pod has stopped. */
export function awaitsTermination({ spec }: V1Job): boolean {
  return spec?.podReplacementPolicy === 'Failed' || spec?.podFailurePolicy !== undefined;
}

/**
 * Whether an evicted pod may match a `FailJob` rule. The Job controller tries those rules on every pod that the Job
 * controls, with the finalizer or without. The first rule that matches decides, and the exit code may be any.
 */
export function mayFailOnEviction({ spec }: V1Job): boolean {
  const decisive = spec?.podFailurePolicy?.rules.find((rule) => rule.action === 'FailJob' || matchesEviction(rule));
  return decisive?.action === 'FailJob';
}

function matchesEviction({ onPodConditions }: V1PodFailurePolicyRule): boolean {
  return onPodConditions?.some(({ type, status }) => type === 'DisruptionTarget' && status === 'True') ?? false;
}
