import { Remarked } from './output.js';

export const SCALED_GUARANTEES =
  'On a cluster that is smaller than the guarantees add up to, Bobbin scales them down, so a queue can lose pods within the amount written. Set clusterSize to the full size to prevent that.';
export const GANG_EVICTIONS =
  'Bobbin evicts a gang that has run below its minimum for gangs.timeout, and applications that deadlock each other.';

/**
 * The `reclaim` section for a system that preempts. No system's rules are Bobbin's in every case, and an eviction
 * cannot be undone, so the operator takes the last step.
 */
export function observedReclaim(system: string): object {
  const why = `Bobbin would evict pods that ${system} spares: see "Evictions" below before you remove this`;
  return { enabled: true, observeOnly: new Remarked(true, why) };
}
