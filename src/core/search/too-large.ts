import type { Ask, State } from '../model/read-only.js';
import { barringOf } from '../rules/eligibility.js';
import { Plan } from '../rules/plan.js';
import { basisOf, overMaxAlone } from '../rules/quota.js';
import { shortfall } from '../values/ceiling.js';
import type { Barring, Refusal } from '../values/refusal.js';
import { keyOf } from '../values/resources.js';
import { seatEver } from './gang.js';
import type { AskBid } from './proposal.js';

type TooLarge = Extract<Refusal, { kind: 'gang-too-large' }>;

const packings = new WeakMap<Ask, { key: string; refusal: TooLarge | undefined }>();

/** Why the gang could not start even if no managed pod ran. */
export function tooLarge(state: State, bid: AskBid): TooLarge | undefined {
  const { account, size, asker: ask } = bid;
  const refusal = { kind: 'gang-too-large', size: ask.gangSize ?? 1 } as const;
  for (const each of account.lineage) {
    const short = overMaxAlone(each, basisOf(ask.class), size);
    if (short) return { ...refusal, queue: each.queue.path, shortfall: short };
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
    let ties: Barring[] = [];
    const isSeated = seatEver(state, bid, new Plan('ever', [], 'alone'), [...partition.nodes], (pod, plan) => {
      ties = barringOf(state, pod, partition.nodes, plan);
    });
    packings.set(ask, { key, refusal: isSeated ? undefined : { ...refusal, ...(ties.length > 0 && { ties }) } });
  }
  return packings.get(ask)?.refusal;
}
