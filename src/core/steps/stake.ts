import { enact } from '../lifecycle/enact.js';
import { hold } from '../lifecycle/stakes.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { affordableAt } from '../rules/idleness.js';
import { holderOf, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { isFutile, outranks, owedAgainst } from '../rules/standing.js';
import { proposeBackfill } from '../search/backfill.js';
import { proposeSeats, seatsWorthAwaiting } from '../search/choose-seats.js';
import { deadlockOf } from '../search/deadlock.js';
import type { AskBid, Proposal } from '../search/proposal.js';
import { proposeGangReservation, rivalsOf } from '../search/reserve-gang.js';
import { isAtCap, isStalled, onVacanciesOf, proposeTakeover, stalledFor, yieldingTo } from '../search/reserve.js';
import { isTiedOff, tooLarge } from '../search/too-large.js';

/** How many asks a review lets challenge the reservations of other queues, and how many owners each may. */
const MAX_CHALLENGES = 32;
/** How many gangs a review lets close nodes to those behind them. */
const MAX_CLOSURES = 4;

/** What one review of one partition keeps from ask to ask. */
export class Round {
  challenges = MAX_CHALLENGES;
  closures = MAX_CLOSURES;
  /** An ask that saves up for a further try has had its turn. */
  hasSaver = false;
  /** The reservations that have stalled, which they do only as a review begins. */
  stalled: readonly Read<Pod>[] | undefined;
  /** The nodes for which a gang waits until others' reservations are met. New ones would keep it waiting for ever. */
  readonly closed = new Set<Read<Node>>();

  readonly isOpen = (node: Read<Node>): boolean => !this.closed.has(node);
}

/** Has room or headroom gather for an ask that cannot start, or gives it what has gathered for a lesser one. */
export function stake(
  state: State,
  round: Round,
  bid: AskBid,
  refusal: LimitRefusal | undefined,
  mayReserve: boolean,
): void {
  const { asker: ask, account } = bid;
  if (refusal && refusal.kind !== 'queue-max' && refusal.kind !== 'user-limit') return;
  if (
    !everFits(ask.shape, account.partition) ||
    (refusal && refusal.asked > refusal.limit && refusal.kind === 'queue-max')
  )
    return;

  const isAcross =
    account.partition.reservations.size + account.partition.gangs.size > 0 &&
    round.challenges > 0 &&
    owedAgainst(account, undefined, bid.size).length > 0;
  if (isAcross) round.challenges -= 1;
  const yielding = yieldingTo(bid, isAcross).slice(0, MAX_CHALLENGES);
  const lenders = onVacanciesOf(bid);
  const targets = lenders.length > 0 ? [lenders, ...yielding] : yielding;
  // No promise is broken for a bid that can be backfilled.
  const backfilled = targets.some(([pod]) => pod?.ask?.start) && proposeBackfill(state, bid);
  if (backfilled && enact(state, backfilled)) return;
  for (const pods of targets) {
    const takeover = proposeTakeover(state, bid, pods);
    if (takeover && enact(state, takeover)) return;
  }
  if (!mayReserve || ask.reserved.size > 0 || !hasWaited(state, bid, refusal === undefined)) return;
  const turn = { round, isOpenEnded: isAffordable(state, round, bid) };
  if (!turn.isOpenEnded && account.partition.ending === 0) return;
  if (isFutile(state, bid) || (ask.isWhole && tooLarge(state, bid)) || deadlockOf(state, bid)) return;
  if ((ask.isWhole ? reserveGang : reserveOne)(state, turn, bid, yielding)) return;
  if (!turn.isOpenEnded || refusal?.kind !== 'queue-max' || isTiedOff(state, bid)) return;
  holdHeadroom(
    state,
    bid.parts?.find((part) => part.account.partition.name === refusal.partition) ?? bid,
    refusal.queue,
  );
}

/** One ask's turn in a round. */
interface Try {
  readonly round: Round;
  /** It may make a stake that has no start time. */
  readonly isOpenEnded: boolean;
}

type Yielding = readonly AskBid['pods'][];

function isAffordable(state: State, round: Round, bid: AskBid): boolean {
  const at = affordableAt(state, bid, !round.hasSaver);
  round.hasSaver ||= bid.asker.patience?.dues !== undefined;
  if (at > state.now) state.reviewBy(at);
  return at <= state.now;
}

/** On a node that nobody has reserved, or in place of one reservation that yields or has stalled. */
function reserveOne(state: State, { round, isOpenEnded }: Try, bid: AskBid, yielding: Yielding): boolean {
  if (rivalsOf(state, bid).some(({ urgency }) => urgency >= bid.asker.urgency)) return false;
  // A pod whose like are being served gets its turn without those nodes.
  const coveted = bid.asker.shape.servedAt >= bid.asker.head.since ? bid.account.partition.coveted : undefined;
  const isOpen = (node: Read<Node>): boolean => round.isOpen(node) && !coveted?.has(node);
  const stalled = (round.stalled ??= [...bid.account.partition.reservations].filter(isStalled));
  const reserve = (drops: AskBid['pods']): boolean => {
    if (isAtCap(state, bid, stalled, drops)) return false;
    const proposal = proposeSeats(state, bid, drops, drops.length > 0 ? () => true : isOpen, isOpenEnded);
    return proposal !== undefined && enact(state, proposal);
  };
  const isSingle = (pods: AskBid['pods']): boolean => pods[0]?.charge?.kind === 'wait';
  return (
    [[], ...yielding.filter(isSingle)].some(reserve) ||
    (!isAtCap(state, bid, stalled) && stalledFor(bid).slice(0, MAX_CHALLENGES).some(reserve))
  );
}

/** Beside other gangs, on nodes of its own; or in place of as few of the reservations that yield as will do. */
function reserveGang(state: State, { round, isOpenEnded }: Try, bid: AskBid, outranked: Yielding): boolean {
  const rivals = rivalsOf(state, bid);
  const isRidOfRivals = (drops: AskBid['pods']): boolean => rivals.every(({ head }) => drops.includes(head));
  if (!isRidOfRivals(outranked.flat())) return false;
  const mayDrop = (drops: AskBid['pods']): boolean =>
    isRidOfRivals(drops) && !limitRefusal(bid, [...drops, ...bid.own]);
  const yielding = [...outranked, ...stalledFor(bid).filter(([pod]) => !outranked.some((pods) => pods[0] === pod))];
  const { isHealing } = bid.asker;
  let awaited: Proposal['seats'] | undefined;
  // A gang that heals takes the seats that free soonest, whoever else of its leaf has reserved them.
  for (const all of isHealing ? [yielding.flat()] : [[], ...(yielding.length > 0 ? [yielding.flat()] : [])]) {
    const proposal =
      isRidOfRivals(all) && proposeSeats(state, bid, all, isHealing ? () => true : round.isOpen, isOpenEnded);
    if (!proposal) continue;
    const better = isHealing ? undefined : seatsWorthAwaiting(state, bid, proposal, round.isOpen, isOpenEnded);
    if (better) {
      awaited = better;
      continue;
    }
    const taken = new Set(proposal.seats.map(({ node }) => node));
    const isInTheWay = ({ ask, charge }: Read<Pod>): boolean =>
      rivals.some((rival) => rival === ask) || (charge !== undefined && taken.has(charge.node));
    const few = all.length > 0 ? yielding.filter((pods) => pods.some(isInTheWay)).flat() : [];
    if (mayDrop(few) && enact(state, { ...proposal, drops: [...few, ...bid.own] })) return true;
    if (enact(state, proposal)) return true;
  }
  if (!awaited && isOpenEnded && mayDrop([]) && round.closures-- > 0) {
    const { reservations, gangs } = bid.account.partition;
    const others = [...reservations, ...[...gangs].flatMap(({ reserved }) => [...reserved])];
    awaited = proposeGangReservation(state, bid, others, round.isOpen)?.seats;
  }
  for (const { node } of awaited ?? []) round.closed.add(node);
  return false;
}

/**
 * While pods of its shape are being served, an ask waits for its turn, not for room to gather; unless a promise is due.
 */
function hasWaited(state: State, { asker: ask, account: { partition } }: AskBid, lacksRoom: boolean): boolean {
  const after = ask.isHealing || partition.awaitsPromise ? 0 : state.settings.reservations.after;
  const servedAt = lacksRoom && !ask.isWhole ? ask.shape.servedAt : -Infinity;
  const from = Math.max(ask.head.since + after, servedAt + after, ask.patience?.restsUntil ?? 0);
  if (state.now < from) state.reviewBy(from);
  return state.now >= from;
}

function holdHeadroom(state: State, bid: AskBid, path: string): void {
  const { asker: ask, account: leaf } = bid;
  const account = leaf.lineage.find(({ queue }) => queue.path === path);
  const isElsewhere = [...(ask.hold?.accounts ?? [])].some(({ partition }) => partition !== leaf.partition);
  if (!account || isElsewhere || account.hold?.ask === ask) return;
  if (!account.hold || outranks(bid, holderOf(account.hold, account)))
    hold(state, writable<Ask>(ask), writable<Account>(account), bid.size);
}
