import { mark, victimOf } from '../lifecycle/evictions.js';
import type { Pod } from '../model/pod.js';
import type { Read } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { BudgetCheck, markedPods } from '../rules/budgets.js';
import { mayGiveBack, startTimesOutAt } from '../rules/give-back.js';
import { isSingle } from '../rules/victims.js';
import { groupBy } from '../values/group-by.js';
import type { StartError } from '../values/start-error.js';

/** Reports the pods that have failed to start for `jobs.startTimeout`, and evicts each, with its gang if that needs it. */
export function tendStartFailures(state: State): void {
  const due = [...state.failingToStart].filter(([pod]) => {
    const at = startTimesOutAt(state, pod);
    if (state.now < at) state.reviewBy(at);
    return state.now >= at;
  });
  const news = due.filter(([, { isReported }]) => !isReported);
  for (const like of groupBy(news, ([pod]) => pod.spec.controllerUid ?? pod).values()) {
    for (const [, failure] of like) failure.isReported = true;
    const { ref, queuePath: queue, spec } = like[0]?.[0] as Pod;
    const startError = spec.startError as StartError;
    state.emit({ kind: 'start-failed', pod: ref, queue, owner: spec.owner, pods: like.length, startError });
  }
  const tried = new Set<Pod['gang']>();
  for (const [pod, failure] of due) {
    if (pod.eviction || tried.has(pod.gang)) continue;
    const peers = isSingle(pod) ? [] : [...(pod.gang?.placed ?? [])].filter((each) => each !== pod);
    if (peers.length > 0) tried.add(pod.gang);
    giveBack(state, [pod, ...peers], 'start-failed', failure);
  }
}

/** Evicts the pods of a job that cannot run, all or none. Under `observeOnly` it reports them instead, once. */
export function giveBack(
  state: State,
  pods: readonly Read<Pod>[],
  reason: 'start-failed' | 'broken-gang',
  seen: { isObserved?: boolean },
): void {
  const mayGo = (pod: Read<Pod>): boolean =>
    mayGiveBack(state, pod, reason) && pod.phase === 'bound' && !pod.isPromoting && pod.restsUntil <= state.now;
  if (!pods.every(mayGo)) return;
  // For a single pod, the dry-run eviction checks the disruption budget.
  if (pods.length > 1 && !new BudgetCheck(state, markedPods(state)).allows(pods)) return;
  if (!state.settings.reclaim.observeOnly) return mark(state, [{ pods, reason }], []);
  for (const pod of seen.isObserved ? [] : pods)
    state.emit({ kind: 'would-evict', ...victimOf(pod, { reason, preemptors: [] }) });
  seen.isObserved = true;
}
