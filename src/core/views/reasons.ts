import { backoffOf } from '../lifecycle/causes.js';
import type { Lapses } from '../model/pod.js';
import type { Account, Ask, Charge, Pod, Shape, State } from '../model/read-only.js';
import { barringOf, everFits } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { delayOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { excessOf, owedOf } from '../rules/standing.js';
import { mayEvict } from '../rules/victims.js';
import { seatNow } from '../search/gang.js';
import { type AskBid, bidOf } from '../search/proposal.js';
import { findNode, mayFit } from '../search/room.js';
import { tooLarge } from '../search/too-large.js';
import { shortfall } from '../values/ceiling.js';
import type { Barring, Refusal, Starvation } from '../values/refusal.js';
import { surveyOf } from './survey.js';

const NAMED_NODES = 3;

type Surveyor = typeof surveyOf;

/** Why a parked, pending or reserved pod does not start. Shares must be up to date. */
export function refusalOf(state: State, pod: Pod, survey: Surveyor = surveyOf): Refusal {
  const refusal = undatedRefusal(state, pod, survey);
  if ('until' in refusal) return { ...refusal, until: state.time.toDate(refusal.until) };
  if (!('deadline' in refusal) || refusal.deadline === undefined) return refusal;
  return { ...refusal, deadline: state.time.toDate(refusal.deadline) };
}

function undatedRefusal(state: State, pod: Pod, survey: Surveyor): Refusal {
  const { ask, refusal } = pod;
  if (refusal || !ask) return refusal ?? { kind: 'gone' };
  if (pod.charge && pod.charge.kind !== 'gang') return stakeOf(state, ask, pod.charge, survey);
  if (ask.count < ask.quorum) {
    const size = ask.gangSize ?? 1;
    return { kind: 'gang-incomplete', size, present: size - ask.quorum + ask.count };
  }
  // Of several partitions, one that could ever hold it has the most to say.
  const ticket = ask.tickets.find(({ account }) => everFits(pod.shape as Shape, account.partition));
  const account = pod.charge?.account ?? ticket?.account ?? homeOf(ask);
  if (ask.quorum > 1) return gangRefusal(state, bidOf(ask, account));

  const bid = bidOf(ask, account, [pod]);
  const limit = limitRefusal(bid);
  if (limit) return limit.kind === 'queue-max' ? { ...limit, ...starvation(state, bid, limit) } : limit;
  const shape = pod.shape as Shape;
  if (
    ask.tickets.some(
      (each) => !limitRefusal({ ...bid, account: each.account }) && findNode(state, { ...bid, account: each.account }),
    )
  ) {
    return { kind: 'turn', queue: account.queue.path };
  }
  if (pod.bars) return barredRefusal(state, bid, pod);
  if (!ticket) return { kind: 'no-node', survey: survey(state, shape) };
  const delay = bindingDelay(state, bid);
  return delay
    ? { kind: 'locality', ...delay }
    : { kind: 'no-room', survey: survey(state, shape), ...starvation(state, bid) };
}

/** A pod that every node has refused is not starved: no room would help it. */
function barredRefusal(state: State, bid: AskBid, pod: Pod): Refusal {
  const lapses = pod.lapses as Lapses;
  const starved = everFits(pod.shape as Shape, bid.account.partition) && starvation(state, bid);
  return { ...backoffOf(pod, lapses), until: lapses.barredUntil, barred: pod.bars?.nodes.size, ...starved };
}

/** A delay that has not begun is no reason while no node has the room, since the ask then gets no turn to begin it. */
function bindingDelay(state: State, { asker: ask, account }: AskBid): ReturnType<typeof delayOf> {
  const delay = delayOf(state, ask);
  return delay && (ask.missedAt !== undefined || mayFit(state, account.partition, ask.shape)) ? delay : undefined;
}

function homeOf({ home }: Ask): Account {
  return home as Account;
}

function gangRefusal(state: State, bid: AskBid): Refusal {
  const { asker: ask, pods, account } = bid;
  const refusal = tooLarge(state, bid) ?? limitRefusal(bid, [...ask.reserved]);
  const barred = pods.find(({ bars }) => bars);
  if (barred && refusal?.kind === 'gang-too-large') return barredRefusal(state, bid, barred);
  if (refusal) return refusal.kind === 'queue-max' ? { ...refusal, ...starvation(state, bid, refusal) } : refusal;
  const size = ask.gangSize ?? 1;
  let ties: Barring[] = [];
  const seated = seatNow(state, bid, new Plan('now', ask.reserved), (pod, plan) => {
    ties = barringOf(state, pod, account.partition.nodes, plan);
  });
  if (seated === pods.length) return { kind: 'turn', queue: account.queue.path };
  const delay = bindingDelay(state, bid);
  if (delay) return { kind: 'locality', ...delay };
  const names = [...new Set([...ask.reserved].flatMap(({ charge }) => charge?.node.name ?? []))];
  const reserved = names.length > 0 && { reserved: { nodes: names.length, first: names.slice(0, NAMED_NODES) } };
  return {
    kind: 'gang-no-room',
    size,
    seated: size - pods.length + seated,
    ...reserved,
    ...(ties.length > 0 && { ties }),
    ...starvation(state, bid),
  };
}

function stakeOf(state: State, ask: Ask, { pod, kind, node, size, account }: Charge, survey: Surveyor): Refusal {
  if (kind === 'lien') {
    const victims = [...node.pods].filter(({ charge }) => charge?.isLeaving);
    const own = [...state.evictions].filter(({ beneficiaries }) => beneficiaries.includes(pod));
    const count = new Set([...victims, ...own.flatMap(({ pods }) => pods)]).size;
    const deadline = own.find((eviction) => eviction.deadline !== undefined)?.deadline;
    return { kind: 'reclaiming', node: node.name, victims: count, ...(deadline !== undefined && { deadline }) };
  }
  const short = shortfall(size, { amounts: node.allocatable, rest: 0 }, (name) => node.requested.of(name));
  const starved = starvation(state, bidOf(ask, account as Account, [pod]));
  const ties = pod.ties && survey(state, pod.shape as Shape, pod.charge).ties;
  return { kind: 'reserved', node: node.name, ...(ties && { ties }), ...(short && { shortfall: short }), ...starved };
}

/** Set if the queue would stay within its guarantee in a resource that another has borrowed. */
function starvation(state: State, bid: AskBid, limit?: { queue: string; resource: string }): { starved?: Starvation } {
  const { asker: ask, account, size } = bid;
  if (ask.class !== 'guaranteed' || limit?.queue === account.queue.path) return {};
  const owed = owedOf(account, size, limit && [limit.resource]);
  const hasBorrowed = (other: Account): boolean =>
    !other.covers(account) && owed.some((name) => excessOf(other, name) > 0);
  if (owed.length === 0 || !account.lineage.some((each) => each.children().some(hasBorrowed))) return {};
  const { enabled, observeOnly } = state.settings.reclaim;
  if (observeOnly) return { starved: 'observe-only' };
  if (!enabled) return { starved: 'reclaim-off' };
  if (ask.neverPreempts) return { starved: 'never-preempts' };
  return { starved: bid.pods.every(mayEvict) ? 'no-victims' : 'unproven' };
}
