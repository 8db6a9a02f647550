import type { V1PodDisruptionBudget } from '@kubernetes/client-node';
import type { Budget } from '../../core/values/budget.js';
import { intern } from '../memo.js';
import { toRequirements } from './labels.js';

/** Undefined if it covers no pod: an absent selector selects none, and an empty one all. */
export function toBudget({ metadata = {}, spec, status }: V1PodDisruptionBudget): Budget | undefined {
  const labels = toRequirements(spec?.selector);
  if (!labels) return undefined;
  // The API server refuses every eviction until the controller has seen the latest spec.
  const isCurrent = (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
  return {
    uid: metadata.uid ?? '',
    namespace: intern(metadata.namespace ?? ''),
    labels,
    allowed: isCurrent ? Math.max(0, status?.disruptionsAllowed ?? 0) : 0,
  };
}
