import type { JSX } from 'preact';
import type { BudgetStatus } from '../telemetry/status-documents.js';

/** The share at which the Event and the alert first come. */
const NEARLY_SPENT = 0.8;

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
  return <span class={share >= NEARLY_SPENT ? 'tag warn' : 'tag'}>budget {Math.floor(share * 100)}% used</span>;
}
