import type { Charge, Pod, State } from '../model/read-only.js';
import { REFUSAL_REMEMBERED } from '../values/backoff.js';
import type { Shield } from '../values/refusal.js';
import type { BudgetCheck } from './budgets.js';
import { protectedUntil } from './victims.js';

/** Which victims one search for an ask may choose. */
export interface Scope {
  /** Slow victims are chosen only once a search without them has failed. */
  readonly takesSlow: boolean;
  /** Pods whose eviction was refused after this time are left out, so that all others are tried before them. */
  readonly refusedAfter: number;
  /** By application whose disruption budget stopped a preemption halfway: until when its pods are spared. */
  readonly blockedByBudgets?: ReadonlyMap<string, number> | undefined;
}

/** What keeps a search from choosing the pod for now, whatever its queue owes. */
export function shieldOf(
  state: State,
  scope: Scope,
  budgets: BudgetCheck,
  charge: Charge,
): Shield | 'slow' | undefined {
  if (protectedUntil(charge.pod) > state.now) return 'min-run-time';
  return obstacleTo(state, scope, budgets, charge);
}

/** As `shieldOf`, but for `minRunTime`, which a gang's members share. */
export function obstacleTo(
  state: State,
  scope: Scope,
  budgets: BudgetCheck,
  charge: Charge,
): 'budget' | 'slow' | undefined {
  if (isLikelyRefused(state, scope, budgets, charge)) return 'budget';
  return !scope.takesSlow && isSlow(state, charge.pod) ? 'slow' : undefined;
}

/**
 * A budget that allows nothing still lets a pod go that is not ready, and only a dry run can tell. So one pod of a queue
 * is tried under such budgets in each round, and another in the next.
 */
function isLikelyRefused({ now }: State, scope: Scope, budgets: BudgetCheck, { pod, account }: Charge): boolean {
  const { refusedAfter, blockedByBudgets } = scope;
  const { at = -Infinity, wasClosed = false } = pod.refusedEviction ?? {};
  const isBlocked = now < (blockedByBudgets?.get(pod.app?.id ?? '') ?? 0);
  const isQueueRefused = (account?.evictionRefusedAt ?? -Infinity) > refusedAfter;
  if (!isBlocked && !isQueueRefused && at === -Infinity) return false;
  const verdict = budgets.verdictOn(pod);
  if (verdict === 'closed') return isBlocked || isQueueRefused || now < at + REFUSAL_REMEMBERED;
  if (verdict === 'open' && (wasClosed || at === -Infinity)) return false;
  return isBlocked || at > refusedAfter || now < pod.restsUntil;
}

/** Whether the pod's termination grace is longer than an eviction gives, and so would be cut short. */
export function hasLongGrace({ settings }: State, { spec, isLingering }: Pod): boolean {
  return isLingering || (spec.terminatesAt === undefined && (spec.grace ?? 0) > settings.reclaim.maxTerminationGrace);
}

function isSlow(state: State, pod: Pod): boolean {
  return hasLongGrace(state, pod) || state.now < (pod.app?.stuckAt ?? -Infinity) + REFUSAL_REMEMBERED;
}
