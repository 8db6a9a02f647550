import type { V1Job } from '@kubernetes/client-node';
import { timeOf } from './time.js';

/**
 * Where a Job stands that has no pod waiting or running. `between-pods`: its controller has counted them all, and will
 * make more. `uncounted`: its controller is behind, and may yet find it finished.
 */
export type JobState =
  | { readonly kind: 'succeeded' | 'failed' | 'deleted'; readonly cause?: string; readonly at?: number }
  | { readonly kind: 'suspended' | 'between-pods' | 'uncounted' };

/** The last two come first, while pods may still be stopping, and cannot be taken back. */
const ENDS: ReadonlyMap<string, 'succeeded' | 'failed'> = new Map([
  ['Complete', 'succeeded'],
  ['Failed', 'failed'],
  ['SuccessCriteriaMet', 'succeeded'],
  ['FailureTarget', 'failed'],
] as const);

export interface JobReading {
  readonly state: JobState;
  readonly createdAt?: number;
}

export function readJob(job: V1Job): JobReading {
  return { state: jobStateOf(job), createdAt: timeOf(job.metadata?.creationTimestamp) };
}

function jobStateOf({ metadata, spec, status }: V1Job): JobState {
  for (const { type, status: holds, reason, message, lastTransitionTime } of status?.conditions ?? []) {
    const kind = holds === 'True' ? ENDS.get(type) : undefined;
    const at = timeOf(lastTransitionTime);
    if (kind === 'succeeded') return { kind, at };
    if (kind === 'failed') return { kind, at, cause: [reason, message].filter(Boolean).join(': ') || undefined };
  }
  if (metadata?.deletionTimestamp) return { kind: 'deleted' };
  if (spec?.suspend) return { kind: 'suspended' };
  const { succeeded = [], failed = [] } = status?.uncountedTerminatedPods ?? {};
  return { kind: status?.active || succeeded.length + failed.length > 0 ? 'uncounted' : 'between-pods' };
}
