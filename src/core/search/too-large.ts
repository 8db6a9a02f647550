import type { Ask } from '../model/ask.js';
import { shortfall } from '../values/ceiling.js';
import type { Refusal } from '../values/refusal.js';
import { keyOf } from '../values/resources.js';
import { seatEver } from './gang.js';
import type { AskBid } from './proposal.js';

type TooLarge = Extract<Refusal, { kind: 'gang-too-large' }>;

const packings = new WeakMap<Ask, { key: string; fits: boolean }>();

/** Why the gang could not start even if no managed pod ran. */
export function tooLarge(bid: AskBid): TooLarge | undefined {
  const { account, size, asker: ask } = bid;
  const refusal = { kind: 'gang-too-large', size: ask.gangSize ?? 1 } as const;
  for (const { queue, entitlement } of account.lineage) {
    const max = ask.class === 'guaranteed' ? entitlement.max : entitlement.opportunisticMax;
    const short = max && shortfall(size, max, () => 0);
    if (short) return { ...refusal, queue: queue.path, shortfall: short };
  }
  const { partition } = account;
  const short = shortfall(size, { amounts: partition.total.amounts, rest: 0 }, () => 0);
  if (short) return { ...refusal, shortfall: short };

  const key = [
    partition.name,
    partition.topology,
    keyOf(size),
    ...new Set(bid.pods.map((pod) => pod.shape?.id)),
  ].join();
  if (packings.get(ask)?.key !== key) {
    packings.set(ask, { key, fits: seatEver(bid, [...partition.nodes]).size === bid.pods.length });
  }
  return packings.get(ask)?.fits ? undefined : refusal;
}
