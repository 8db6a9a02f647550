import type { Problem } from '../problem.js';
import type { QuotaSite } from './quotas.js';

/** For a Bobbin that saves no history. */
export function* refuseBudgets(sites: readonly QuotaSite[]): Generator<Problem> {
  const cause =
    'a budget needs the saved history, or each restart would renew it; set history.enabled: true in the chart, or pass --history';
  for (const { path, keys } of sites) if (keys.budget) yield { path: [...path, 'budget'], cause };
}
