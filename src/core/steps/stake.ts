import { enact } from '../lifecycle/enact.js';
import { dropHold, hold } from '../lifecycle/stakes.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { stayIfStarted } from '../rules/forecast.js';
import { holderOf, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { yieldsTo } from '../rules/precedence.js';
import { isFutile, owedAgainst } from '../rules/standing.js';
import { headroomExpectedAt } from '../rules/start-time.js';
import { proposeBackfill } from '../search/backfill.js';
import { chooseReservation, chooseReservationInLine } from '../search/choose-reservation.js';
import { deadlockOf } from '../search/deadlock.js';
import type { AskBid } from '../search/proposal.js';
import { isAtCap, proposeTakeover, rivalsOf, yieldingTo } from '../search/rivals.js';
import { isTiedOff, tooLarge } from '../search/too-large.js';
import { retime } from './replan.js';

/** How many asks a review lets challenge the reservations of other queues, and how many owners each may. */
const MAX_CHALLENGES = 32;
/** How many asks a review lets look for a place in line with other reservations. */
const MAX_SEARCHES_IN_LINE = 8;

/** What one review of one partition may still spend on searches that cost much and seldom succeed. */
export class Round {
  challenges = MAX_CHALLENGES;
  searchesInLine = MAX_SEARCHES_IN_LINE;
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

/** Starts the bid in the room of a reservation that yields to it. Returns whether it did. */
function takeOver(state: State, bid: AskBid, yielding: Yielding): boolean {
  // A gang's vacancies may lie under several reservations.
  const targets = bid.asker.isHealing && yielding.length > 1 ? [...yielding, yielding.flat()] : yielding;
  // No reservation is given up for a bid that can be backfilled.
  const backfilled = targets.length > 0 && proposeBackfill(state, bid);
  if (backfilled && enact(state, backfilled)) return true;
  return targets.some((pods) => {
    const takeover = proposeTakeover(state, bid, pods);
    return takeover !== undefined && enact(state, takeover);
  });
}

/** The sets of reservations in whose place the bid may try to reserve, in turn. The first is usually empty. */
function choicesOf(state: State, bid: AskBid, rivals: readonly Read<Ask>[], yielding: Yielding): Yielding[] {
  const { isWhole, isHealing } = bid.asker;
  // A gang that heals takes the room that frees soonest, whoever else of its leaf has reserved it.
  if (isHealing) return [yielding];
  const singles = isWhole ? [] : yielding.filter(([pod]) => pod?.charge?.kind === 'wait').map((pods) => [pods]);
  const isAllowed = (choice: Yielding): boolean =>
    rivals.every(({ head }) => choice.some(([pod]) => pod === head)) &&
    (isWhole || !isAtCap(state, bid, choice.flat()));
  return [[], ...(isWhole && yielding.length > 0 ? [yielding] : singles)].filter(isAllowed);
}

/** On nodes that nobody has reserved, or in place of as few of the reservations that yield as will do. */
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

/** An ask for which this fails tries again after half as long as it has waited, so a backlog is not searched often. */
function reserveInLine(state: State, round: Round, bid: AskBid, rivals: readonly Read<Ask>[]): boolean {
  const { now, settings } = state;
  const ask = writable<Ask>(bid.asker);
  round.searchesInLine -= 1;
  const proposal = chooseReservationInLine(state, bid, rivals);
  if (proposal && enact(state, proposal)) return true;
  // A gang with no rival is the first of its leaf, and must line up as soon as its turn has come.
  if (ask.isWhole && rivals.length === 0) return false;
  ask.linesUpFrom = now + Math.max(settings.reservations.moveAfter, (now - ask.head.since) / 2);
  state.reviewBy(ask.linesUpFrom);
  return false;
}

/** Under a `max` at which others have reserved, only in their place, or if it should have ended before they start. */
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

function endsBefore(state: State, { asker, pods, size }: AskBid, account: Account, holders: readonly Ask[]): boolean {
  const { endsBy, expectedEnd } = stayIfStarted(state, pods);
  const isLent = (delay: number): boolean =>
    state.now - asker.head.since >= Math.max(delay / 2, state.settings.reservations.moveAfter) &&
    holders.every(({ reservation }) =>
      reservation?.lendsTo({ endsBy: endsBy + delay, expectedEnd: expectedEnd + delay }),
    );
  return isLent(0) && isLent(Math.max(0, headroomExpectedAt(state, account, size) - state.now));
}

/**
 * While pods of its shape are being served, an ask waits for its turn, not for room to gather; unless a promise is due.
 */
function hasWaited(state: State, { asker: ask, account: { partition } }: AskBid, lacksRoom: boolean): boolean {
  const after = ask.isHealing || partition.awaitsPromise ? 0 : state.settings.reservations.after;
  const servedAt = lacksRoom && !ask.isWhole ? ask.shape.servedAt : -Infinity;
  const from = Math.max(ask.head.since + after, servedAt + after, ask.reservesFrom);
  if (state.now < from) state.reviewBy(from);
  return state.now >= from;
}
