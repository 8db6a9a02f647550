import { amountText, inReadingOrder } from '../../telemetry/amount-text.js';
import { timeText } from '../../telemetry/refusal-phrases.js';
import type { QueueBudgetStatus } from '../../telemetry/status-documents.js';
import { printable, tableText } from './terminal.js';

const HEADER = ['BUDGET OF', 'RESOURCE', 'HOURS', 'USED', 'LEFT', 'COMMITTED', 'STATE', 'WHEN SPENT', 'RENEWS'];

/** A line for each budget and resource, to follow another table. Empty if there is no budget. */
export function budgetTable(budgets: readonly QueueBudgetStatus[]): string {
  const rows = budgets.flatMap(({ queue, hours, used, left, committed, state, whenSpent, renewsAt }) =>
    inReadingOrder(Object.keys(hours)).map((resource) => [
      queue,
      resource,
      ...[hours, used, left].map((amounts) => amountText(resource, amounts[resource] ?? 0)),
      whenSpent === 'hold' ? amountText(resource, committed[resource] ?? 0) : '-',
      state,
      whenSpent,
      timeText(Date.parse(renewsAt)),
    ]),
  );
  return rows.length === 0 ? '' : `\n\n${tableText([HEADER, ...rows].map((row) => row.map(printable)))}`;
}
