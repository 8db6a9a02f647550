import type { V1Pod } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { intern } from '../memo.js';
import { timeOf } from './time.js';

/** When the last container started. Undefined while any has not, or waits to start again. */
export function startedAt({ spec, status }: V1Pod): number | undefined {
  const statuses = status?.containerStatuses;
  if (!statuses?.length || statuses.length < (spec?.containers.length ?? 0)) return undefined;
  let last = -Infinity;
  for (const { state } of statuses) {
    const started = timeOf((state?.running ?? state?.terminated)?.startedAt);
    if (started === undefined) return undefined;
    last = Math.max(last, started);
  }
  return last;
}

/** Why kube-scheduler's last attempt failed. A gated pod has the same condition without any attempt. */
export function verdictOf({ status }: V1Pod): string | undefined {
  const condition = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (condition?.status !== 'False' || condition.reason === 'SchedulingGated') return undefined;
  return condition.message ? intern(condition.message) : undefined;
}

export function finishOf({ status }: V1Pod): PodSpec['finished'] {
  if (status?.phase === 'Succeeded') return 'succeeded';
  return status?.phase === 'Failed' ? 'failed' : undefined;
}
