import type { JSX } from 'preact';
import { LOW_BUDGET } from '../telemetry/budget-text.js';
import type { BudgetStatus } from '../telemetry/status-documents.js';

export function usedShareOf({ hours, used }: BudgetStatus, resource: string): number {
  const whole = hours[resource] ?? 0;
  return whole > 0 ? (used[resource] ?? 0) / whole : 1;
}

/** That of the resource which is nearest to its end. */
export function mostUsedShareOf(budget: BudgetStatus): number {
  return Math.max(...Object.keys(budget.hours).map((resource) => usedShareOf(budget, resource)));
}

export function BudgetTag({ budget }: { budget: BudgetStatus }): JSX.Element {
  if (budget.state === 'spent') return <span class="tag bad">budget spent</span>;
  if (budget.state === 'unknown') return <span class="tag warn">budget unknown</span>;
  const share = mostUsedShareOf(budget);
  return <span class={share >= LOW_BUDGET ? 'tag warn' : 'tag'}>budget {Math.floor(share * 100)}% used</span>;
}
