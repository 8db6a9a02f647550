import { footprintOfAll } from '../model/ask.js';
import type { Ask, Pod, Shape, State } from '../model/read-only.js';
import { barringOf } from '../rules/eligibility.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { basisOf, overMaxAlone } from '../rules/quota.js';
import { shortfall } from '../values/ceiling.js';
import type { Barring, Refusal } from '../values/refusal.js';
import { keyOf } from '../values/resources.js';
import { areasEver, nodesOf } from './areas.js';
import { DomainGauge } from './domains.js';
import { membersOf } from './gang.js';
import type { AskBid } from './proposal.js';
import { seat } from './seating.js';

type TooLarge = Extract<Refusal, { kind: 'gang-too-large' }>;

const packings = new WeakMap<Ask, { key: string; refusal: TooLarge | undefined }>();

/** Why the gang could not start even if no managed pod ran. */
export function tooLarge(state: State, bid: AskBid): TooLarge | undefined {
  const { asker: ask } = bid;
  const refusal = { kind: 'gang-too-large', size: ask.gangSize ?? 1 } as const;
  const parts = bid.parts ?? [bid];
  for (const { account, size, pods } of parts) {
    for (const each of account.lineage) {
      const short = overMaxAlone(each, basisOf(ask.class), size);
      if (short) return { ...refusal, queue: each.queue.path, shortfall: short };
    }
    const short = shortfall(footprintOfAll(pods), { amounts: account.partition.total.amounts, rest: 0 }, () => 0);
    if (short) return { ...refusal, shortfall: short };
  }
  const key = [
    ...parts.flatMap(({ account: { partition }, size }) => [partition.name, partition.topology, keyOf(size)]),
    ask.gang?.members,
    ...new Set(bid.pods.map((pod) => pod.shape?.id)),
  ].join();
  if (packings.get(ask)?.key !== key) packings.set(ask, { key, refusal: unpackable(state, bid, refusal) });
  return packings.get(ask)?.refusal;
}

/** Whether inter-pod constraints would block the request even if all room were free: a peer is missing, say. */
export function isTiedOff(state: State, bid: AskBid): boolean {
  if (!bid.pods.some(({ ties }) => ties)) return false;
  return !(['soon', 'ever'] as const).some((tiesAt) =>
    areasEver(state, bid).some((area) => {
      const floor = { nodesFor: nodesOf(area, bid) };
      return seat(state, new Plan('ever', bid.own, tiesAt), membersOf(bid), floor) === bid.pods.length;
    }),
  );
}

function unpackable(state: State, bid: AskBid, refusal: TooLarge): TooLarge | undefined {
  const areas = areasEver(state, bid);
  let [ties, most]: [Barring[], number] = [[], 0];
  for (const area of areas) {
    const nodesFor = nodesOf(area, bid);
    const onStuck = (pod: Pod, plan: Outlook): void => {
      if (area === areas[0]) ties = barringOf(state, pod, nodesFor(pod.shape as Shape), plan);
    };
    most = Math.max(most, seat(state, new Plan('ever', [], 'alone'), membersOf(bid), { nodesFor, onStuck }));
    if (most === bid.pods.length) return undefined;
  }
  const label = DomainGauge.of(state, bid)?.required?.label;
  const name = areas[0]?.domain?.name;
  const domain = label !== undefined && { domain: { label, ...(name !== undefined && { name }), seated: most } };
  return { ...refusal, ...(ties.length > 0 && { ties }), ...domain };
}
