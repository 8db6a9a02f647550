import type { Charge } from '../model/read-only.js';
import { dominantShare, equal, type Resources } from '../values/resources.js';

/** How many of the largest pods are weighed. */
const MOST = 128;

/**
 * Finds victims where eviction order cannot: a small pod that goes first may use up all that its queue owes, or all that
 * its budget allows. Adds pods from the largest down, each ahead of those already chosen, since only the last victim may
 * take a queue below its guarantee. `attempt` says what evicting exactly those pods, in that order, would come to.
 */
export function victimsBySize(
  charges: readonly Charge[],
  lacked: Resources,
  attempt: (victims: readonly Charge[]) => 'refused' | 'short' | 'enough',
): Charge[] | undefined {
  const [first] = charges;
  if (!first || charges.every(({ request }) => equal(request, first.request))) return undefined;
  const worth = ({ request }: Charge): number => dominantShare(request, lacked);
  let chosen: Charge[] = [];
  for (const charge of charges.toSorted((a, b) => worth(b) - worth(a)).slice(0, MOST)) {
    const victims = [charge, ...chosen];
    const outcome = attempt(victims);
    if (outcome === 'enough') return victims;
    if (outcome === 'short') chosen = victims;
  }
  return undefined;
}
