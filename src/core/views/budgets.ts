import type { Read, State } from '../model/read-only.js';
import type { Spending } from '../model/spending.js';
import { HOUR } from '../values/history.js';
import { mapAmounts, type Resources } from '../values/resources.js';
import type { BudgetView } from './view.js';

/** By the path of the queue. */
export function budgetViews({ history }: State): Map<string, BudgetView> {
  return new Map(Array.from(history.budgeted, ({ path, spending }) => [path, budgetView(spending as Read<Spending>)]));
}

export function budgetView(spending: Read<Spending>): BudgetView {
  const { budget, limit, from, to, isKnown, spentIn } = spending;
  const inHours = (amountOf: (name: string) => number): Resources =>
    mapAmounts(limit, (_, name) => Math.max(0, amountOf(name)) / HOUR);
  return {
    ...budget,
    state: !isKnown ? 'unknown' : spentIn ? 'spent' : 'open',
    used: inHours((name) => spending.usedOf(name)),
    left: inHours((name) => (limit[name] ?? 0) - spending.usedOf(name)),
    committed: inHours((name) => spending.committedOf(name)),
    since: from,
    renewsAt: to,
  };
}
