// A budget's use is never saved. It is summed from the history's daily totals when a period begins, when the budget is
// configured and when a history is restored, and follows the ledger's charges from there.
import { type Charge, isReservation } from '../model/charge.js';
import type { Queue } from '../model/queue.js';
import { Spending } from '../model/spending.js';
import type { State } from '../model/state.js';
import { budgetedTimeOf } from '../rules/spending.js';
import { periodOf } from '../values/period.js';
import { mapAmounts } from '../values/resources.js';
import { sweep } from './history.js';

export function postToBudgets(state: State, entry: Charge, sign: 1 | -1): void {
  if (state.history.budgeted.size === 0) return;
  for (const { spending } of entry.account?.queue.lineage ?? []) {
    if (!spending) continue;
    post(state, spending, entry, sign);
    watch(state, spending);
  }
}

function post(state: State, spending: Spending, entry: Charge, sign: 1 | -1): void {
  const { kind, size, pod } = entry;
  const isRunning = kind === 'guaranteed' || kind === 'opportunistic';
  if (isRunning) spending.hold(size, sign);
  if (sign < 0) {
    const commitment = spending.commitments.get(entry);
    if (commitment) state.timers.clear(commitment);
    return spending.release(entry);
  }
  const limit = spending.budget.whenSpent === 'hold' ? budgetedTimeOf(pod.spec) : 0;
  if (limit === 0 || !(isRunning || isReservation(kind))) return;
  const began = pod.spec.acceptedAt ?? pod.spec.startedAt;
  const since = pod.run?.grantedAt ?? (began === undefined ? state.now : state.time.fromDate(began));
  const commitment = { size, isRunning, time: isRunning ? Math.min(since, state.now) + limit : limit };
  spending.commit(entry, commitment);
  if (isRunning) state.timers.set(commitment, commitment.time, () => spending.release(entry));
}

/** Sets a timer for when the budget runs out, or else for its renewal, which `followBudgets` does. */
function watch(state: State, spending: Spending): void {
  const names = Object.keys(spending.limit);
  const runsOutAt = spending.spentIn ? Infinity : Math.min(...names.map((name) => spending.runsOutAt(name)));
  // An unused budget needs no renewal, and a core with nothing to do comes to rest.
  if (runsOutAt === Infinity && names.every((name) => spending.usedOf(name) === 0)) return state.timers.clear(spending);
  state.timers.set(spending, Math.min(runsOutAt, state.time.fromDate(spending.to)), () => {
    if (state.time.toDate(state.now) >= spending.to) return followBudgets(state, 'periods');
    noteSpent(state, spending);
    reconsider(state);
  });
}

function noteSpent(state: State, spending: Spending): void {
  spending.spentIn = Object.keys(spending.limit).find((name) => spending.runsOutAt(name) <= state.now);
  watch(state, spending);
}

/** New shares wake every lane that a limit has refused, rank the queues anew and bring a review. */
function reconsider(state: State): void {
  for (const partition of state.partitions.values()) partition.sharesFor = -1;
  state.changed();
}

/** Counts anew the budgets that a change of the queue tree, of the date or of the whole history has outdated. */
export function followBudgets(state: State, changed: 'tree' | 'periods' | 'history'): void {
  const { history, tree } = state;
  if (changed === 'tree' ? history.budgetedFor === tree.version : history.budgeted.size === 0) return;
  history.budgetedFor = tree.version;
  const date = state.time.toDate(state.now);
  const isCurrent = ({ spending, settings, path }: Queue): boolean =>
    spending !== undefined &&
    changed !== 'history' &&
    tree.get(path)?.spending === spending &&
    spending.budget === settings.budget &&
    date >= spending.from &&
    date < spending.to;
  for (const queue of history.budgeted) if (!isCurrent(queue)) forget(state, queue);
  const added = tree.all().filter(({ settings, spending }) => settings.budget && !spending);
  if (added.length > 0) count(state, added, date);
}

function forget(state: State, queue: Queue): void {
  const spending = queue.spending as Spending;
  for (const owner of [spending, ...spending.commitments.values()]) state.timers.clear(owner);
  queue.spending = undefined;
  spending.replaced.fire();
  state.history.budgeted.delete(queue);
  reconsider(state);
}

function count(state: State, queues: readonly Queue[], date: number): void {
  const { history, tree } = state;
  sweep(state);
  const byPath = new Map<string, Spending>();
  for (const queue of queues) {
    const budget = queue.settings.budget as Spending['budget'];
    const spending = (queue.spending = new Spending(budget, periodOf(budget.period, date), state));
    spending.isKnown = !history.isUnread;
    history.budgeted.add(queue);
    history.learn(mapAmounts(budget.hours, () => 1));
    byPath.set(queue.path, spending);
    for (const { apps } of tree.all(queue))
      for (const { pods } of apps.values())
        for (const { charge } of pods) if (charge?.account) post(state, spending, charge, 1);
  }
  const from = queues.reduce((first, { spending }) => Math.min(first, spending?.from ?? first), date);
  for (const [day, rows] of history.days) {
    for (const { queue, used } of day >= from ? rows.values() : []) {
      // A queue that has been removed still counts in its ancestors' budgets.
      for (let end = queue.length; end > 0; end = queue.lastIndexOf('.', end - 1)) {
        const spending = byPath.get(queue.slice(0, end));
        if (spending && day >= spending.from && day < spending.to) spending.addUsed(used, 1000);
      }
    }
  }
  for (const spending of byPath.values()) noteSpent(state, spending);
  reconsider(state);
}
