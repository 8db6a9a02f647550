import type { V1Job } from '@kubernetes/client-node';
import type { Expectation } from '../../core/values/pod-spec.js';
import { HELD } from '../names.js';
import { controllerOf } from './pod-owner.js';

/** The Job controller makes at most this many pods in one pass over a Job. */
const MADE_AT_ONCE = 500;
/** The most `parallelism` of an indexed Job. Others may give any number. */
const MOST_PODS = 100_000;

/** Tools that wait for a Job, or judge its health. Argo CD takes a Job that was ever suspended for finished. */
const WATCHED_BY = {
  annotations: ['helm.sh/hook', 'argocd.argoproj.io/hook', 'argocd.argoproj.io/tracking-id'],
  labels: ['argocd.argoproj.io/instance', 'app.kubernetes.io/instance'],
};

export function isMarked({ metadata }: V1Job): boolean {
  return metadata?.annotations?.[HELD] !== undefined;
}

/** A Job that has started since it was marked was suspended by someone else. */
export function isHeld(job: V1Job): boolean {
  return isMarked(job) && job.spec?.suspend === true && !job.status?.startTime;
}

/** Whether nothing else decides when the new Job runs. `adoptsKueue`: Kueue's label names a queue of Bobbin's. */
export function mayBeHeld(job: V1Job, adoptsKueue: boolean): boolean {
  const { metadata = {}, spec } = job;
  const { labels = {}, annotations = {} } = metadata;
  const owner = controllerOf(metadata);
  if (!spec || spec.suspend || (spec.managedBy ?? 'kubernetes.io/job-controller') !== 'kubernetes.io/job-controller')
    return false;
  if (!adoptsKueue && 'kueue.x-k8s.io/queue-name' in labels) return false;
  if (owner) return owner.apiVersion === 'batch/v1' && owner.kind === 'CronJob';
  return !WATCHED_BY.annotations.some((key) => key in annotations) && !WATCHED_BY.labels.some((key) => key in labels);
}

/** How many pods the Job starts with. None if they claim devices, since only a pod's own claims tell its size. */
export function firstPodsOf({ spec }: V1Job): number {
  if (spec?.template.spec?.resourceClaims?.length) return 0;
  return Math.max(0, Math.min(spec?.parallelism ?? 1, spec?.completions ?? Infinity, MOST_PODS));
}

/** Undefined once the Job's first pods have had their turn, or if it is not about to make any. */
export function expectationOf(job: V1Job): Expectation | undefined {
  const { metadata, spec, status = {} } = job;
  const hasDeadline = spec?.activeDeadlineSeconds !== undefined;
  if (metadata?.deletionTimestamp) return undefined;
  if (isHeld(job)) return { count: firstPodsOf(job), isHeld: true, hasDeadline };
  const hasEnded = status.conditions?.some(({ type, status }) => type !== 'Suspended' && status === 'True');
  if (spec?.suspend || hasEnded || status.succeeded || status.failed) return undefined;
  // The controller writes the start after it has made what pods it could. A ResourceQuota may have refused the rest.
  const active = status.active ?? 0;
  const hasTried = status.startTime !== undefined && active < MADE_AT_ONCE;
  return { count: firstPodsOf(job), active: hasTried ? active : undefined, isHeld: false, hasDeadline };
}

/** What the webhook adds to a Job that it holds, and what takes that back. */
export const HOLD = { suspend: true, annotations: { [HELD]: 'true' } } as const;
export const RESUME = { suspend: false, annotations: { [HELD]: null } } as const;
