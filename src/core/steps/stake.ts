import { enact } from '../lifecycle/enact.js';
import { dropHold, hold } from '../lifecycle/stakes.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { holderOf, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { yieldsTo } from '../rules/precedence.js';
import { isFutile, owedAgainst } from '../rules/standing.js';
import { headroomExpectedAt } from '../rules/start-time.js';
import { proposeBackfill } from '../search/backfill.js';
import { chooseReservation, chooseReservationInLine, stayAfter } from '../search/choose-reservation.js';
import { deadlockOf } from '../search/deadlock.js';
import type { AskBid } from '../search/proposal.js';
import { isAtCap, proposeTakeover, rivalsOf, yieldingTo } from '../search/rivals.js';
import { isTiedOff, tooLarge } from '../search/too-large.js';
import { retime } from './replan.js';

/** How many asks in one review may challenge other queues' reservations, and how many owners each may challenge. */
const MAX_CHALLENGES = 32;
/** How many asks in one review may search for nodes to share with other reservations. */
const MAX_SEARCHES_IN_LINE = 8;

/** What one review of one partition may still spend on searches that cost much and seldom succeed. */
export class Round {
  challenges = MAX_CHALLENGES;
  searchesInLine = MAX_SEARCHES_IN_LINE;
}

/** Reserves nodes or quota for an ask that cannot start, or starts it in the room of a reservation that it outranks. */
export function stake(
  state: State,
  round: Round,
  bid: AskBid,
  refusal: LimitRefusal | undefined,
  mayReserve: boolean,
): void {
  const { asker: ask, account } = bid;
  if (refusal && refusal.kind !== 'queue-max' && refusal.kind !== 'user-limit' && refusal.kind !== 'headroom-held')
    return;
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
  if (takeOver(state, bid, yielding)) return;
  if (!mayReserve || ask.reserved.size > 0 || !hasWaited(state, bid, refusal === undefined)) return;
  const rivals = rivalsOf(state, bid);
  const choices = choicesOf(state, bid, rivals, yielding);
  const mayLineUp = isDueToLineUp(state, round, ask);
  // Most of a backlog is turned away here, before any search.
  if (choices.length === 0 && !mayLineUp && refusal?.kind !== 'queue-max') return;
  if (isFutile(state, bid) || (ask.isWhole && tooLarge(state, bid)) || deadlockOf(state, bid)) return;
  const isReserved =
    choices.some((drops) => reserveNodes(state, bid, rivals, drops)) ||
    (mayLineUp && reserveInLine(state, round, bid, rivals)) ||
    (refusal?.kind === 'queue-max' && reserveQuota(state, bid, refusal));
  if (isReserved && !ask.promise) retime(state, writable<Ask>(ask));
}

/** The reserved pods of each ask that would give way. */
type Yielding = readonly AskBid['pods'][];

/** Starts the request in the room of a reservation that yields to it. Returns whether it did. */
function takeOver(state: State, bid: AskBid, yielding: Yielding): boolean {
  // A gang's placeholders may be on nodes that different asks have reserved, so also try all of those at once.
  const targets = bid.asker.isHealing && yielding.length > 1 ? [...yielding, yielding.flat()] : yielding;
  // No reservation is given up for a request that can be backfilled.
  const backfilled = targets.length > 0 && proposeBackfill(state, bid);
  if (backfilled && enact(state, backfilled)) return true;
  return targets.some((pods) => {
    const takeover = proposeTakeover(state, bid, pods);
    return takeover !== undefined && enact(state, takeover);
  });
}

/** The sets of reservations that the request may try to replace with its own, in order. The first is usually empty. */
function choicesOf(state: State, bid: AskBid, rivals: readonly Read<Ask>[], yielding: Yielding): Yielding[] {
  const { isWhole, isHealing } = bid.asker;
  // A gang that is replacing lost members takes the room that frees soonest, whoever in its leaf has reserved it.
  if (isHealing) return [yielding];
  const singles = isWhole ? [] : yielding.filter(([pod]) => pod?.charge?.kind === 'wait').map((pods) => [pods]);
  const isAllowed = (choice: Yielding): boolean =>
    rivals.every(({ head }) => choice.some(([pod]) => pod === head)) &&
    (isWhole || !isAtCap(state, bid, choice.flat()));
  return [[], ...(isWhole && yielding.length > 0 ? [yielding] : singles)].filter(isAllowed);
}

/** Reserves nodes that nobody else has, or displaces as few of the yielding reservations as it can. */
function reserveNodes(state: State, bid: AskBid, rivals: readonly Read<Ask>[], yielding: Yielding): boolean {
  const proposal = chooseReservation(state, bid, yielding.flat());
  if (!proposal) return false;
  const taken = new Set(proposal.seats.map(({ node }) => node));
  const isInTheWay = ({ ask, charge }: Read<Pod>): boolean =>
    rivals.some((rival) => rival === ask) || (charge !== undefined && taken.has(charge.node));
  const few = [...yielding.filter((pods) => pods.some(isInTheWay)).flat(), ...bid.own];
  if (bid.asker.isWhole && !limitRefusal(bid, few) && enact(state, { ...proposal, drops: few })) return true;
  return enact(state, proposal);
}

function isDueToLineUp(state: State, round: Round, { reservation, linesUpFrom }: Read<Ask>): boolean {
  if (state.staked.size === 0 || reservation?.quota) return false;
  const isDue = state.now >= linesUpFrom && round.searchesInLine > 0;
  if (!isDue) state.reviewBy(linesUpFrom);
  return isDue;
}

/**
 * Reserves nodes that other asks have reserved too. After a failure the ask backs off for half as long as it has
 * waited, so that a backlog is not searched often.
 */
function reserveInLine(state: State, round: Round, bid: AskBid, rivals: readonly Read<Ask>[]): boolean {
  const { now, settings } = state;
  const ask = writable<Ask>(bid.asker);
  round.searchesInLine -= 1;
  const proposal = chooseReservationInLine(state, bid, rivals);
  if (proposal && enact(state, proposal)) return true;
  // A gang with no rival is first in its leaf. It does not back off, so as to reserve as soon as its turn comes.
  if (ask.isWhole && rivals.length === 0) return false;
  ask.linesUpFrom = now + Math.max(settings.reservations.moveAfter, (now - ask.head.since) / 2);
  state.reviewBy(ask.linesUpFrom);
  return false;
}

/**
 * Reserves quota under a `max`. Other asks that have reserved there must yield, unless this ask should have ended
 * before they start.
 */
function reserveQuota(
  state: State,
  whole: AskBid,
  { partition, queue }: { partition: string; queue: string },
): boolean {
  const bid = whole.parts?.find((part) => part.account.partition.name === partition) ?? whole;
  const ask = writable<Ask>(bid.asker);
  const account = writable<Account | undefined>(bid.account.lineage.find((each) => each.queue.path === queue));
  const isElsewhere = [...(ask.reservation?.quota?.accounts ?? [])].some((each) => each.partition.name !== partition);
  if (!account || isElsewhere || account.holders.has(ask)) return false;
  const staying = [...account.holders].filter((holder) => yieldsTo(holderOf(holder, account), bid) !== 'always');
  if ((staying.length > 0 && !endsBefore(state, bid, account, staying)) || isTiedOff(state, whole)) return false;
  for (const holder of [...account.holders]) if (!staying.includes(holder)) dropHold(state, holder);
  hold(state, ask, account, bid.size);
  return true;
}

function endsBefore(state: State, bid: AskBid, account: Account, holders: readonly Ask[]): boolean {
  const isLent = (stay: Stay | undefined): boolean =>
    stay !== undefined && holders.every(({ reservation }) => reservation?.lendsTo(stay));
  if (!isLent(stayAfter(state, bid, 0))) return false;
  return isLent(stayAfter(state, bid, Math.max(0, headroomExpectedAt(state, account, bid.size) - state.now)));
}

/**
 * Whether the ask has waited long enough to reserve. The wait restarts whenever a pod of its shape starts, since it
 * then only lacks its turn. There is no wait for a gang's replacements, or when a promise is due.
 */
function hasWaited(state: State, { asker: ask, account: { partition } }: AskBid, lacksRoom: boolean): boolean {
  const after = ask.isHealing || partition.awaitsPromise ? 0 : state.settings.reservations.after;
  const servedAt = lacksRoom && !ask.isWhole ? ask.shape.servedAt : -Infinity;
  const from = Math.max(ask.head.since + after, servedAt + after, ask.reservesFrom);
  if (state.now < from) state.reviewBy(from);
  return state.now >= from;
}
