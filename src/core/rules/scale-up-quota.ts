import type { Pod } from '../model/read-only.js';
import type { Refusal } from '../values/refusal.js';
import { minus, NOTHING, plus } from '../values/resources.js';
import { limitIn, sizeCharged } from './charged.js';
import { hasFirstRight } from './precedence.js';
import { hasCeiling, overMax } from './quota.js';
import type { Request } from './standing.js';

/**
 * The refusal for quota that shown pods need once their nodes have come. A gate cannot be put back, so if a gated pod took
 * that quota, they would stay unschedulable and have nodes bought that they may not use.
 */
export function scaleUpRefusal(
  request: Request,
  drops: readonly Pod[],
): Extract<Refusal, { kind: 'headroom-held' }> | undefined {
  const { asker, size } = request;
  // A gang's replacement only takes back what the gang had. A promise is kept, and so is room that cost evictions.
  const isOwed = asker.urgency > asker.priority || asker.reservation?.start?.kind === 'promised';
  if (isOwed || asker.class !== 'guaranteed' || drops[0]?.charge?.kind === 'preemption') return undefined;
  for (const account of request.account.lineage) {
    if (account.queue.scalingUp.size === 0 || !hasCeiling(account)) continue;
    let [here, elsewhere] = [NOTHING, NOTHING];
    const freed = sizeCharged(drops, (each) => each.pod.phase !== 'reserved' && account.covers(each.account));
    for (const holder of account.queue.scalingUp) {
      const scaleUp = holder.showing?.scaleUp;
      if (!scaleUp || scaleUp.quota === NOTHING || !hasFirstRight(holder, request)) continue;
      if (scaleUp.node.partition === account.partition) here = plus(here, scaleUp.quota);
      else elsewhere = plus(elsewhere, scaleUp.quota);
      const short = overMax(account, 'placed', size, freed, here, minus(NOTHING, elsewhere));
      const held = short && (short.isTotal ? plus(here, elsewhere) : here)[short.resource];
      if (!short || !held || overMax(account, 'placed', size, freed)) continue;
      const limit = limitIn(account, { ...short, used: short.used - held });
      return { kind: 'headroom-held', holder: holder.head.title, held, ...limit };
    }
  }
  return undefined;
}
