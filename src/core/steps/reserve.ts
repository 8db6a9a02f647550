import { enact } from '../lifecycle/enact.js';
import { dropQuota, addQuota } from '../lifecycle/reservations.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { holderOf, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { splitsGang } from '../rules/partition-choice.js';
import { yieldsTo } from '../rules/precedence.js';
import { isFutile, owedAgainst } from '../rules/standing.js';
import { headroomExpectedAt } from '../rules/start-time.js';
import { proposeBackfill } from '../search/backfill.js';
import { chooseReservation, chooseReservationInLine, stayAfter } from '../search/choose-reservation.js';
import { deadlockOf } from '../search/deadlock.js';
import type { AskRequest } from '../search/proposal.js';
import { isAtCap, proposeTakeover, rivalsOf, yieldingTo } from '../search/rivals.js';
import { breaksRule, tooLarge } from '../search/too-large.js';
import { FailedSearches, RETRY_WITHIN } from './failed-searches.js';
import { retime } from './replan.js';

/** How many asks in one review may challenge other queues' reservations, and how many owners each may challenge. */
const MAX_CHALLENGES = 32;
/** How many asks in one review may search for nodes to share with other reservations. */
const MAX_SEARCHES_IN_LINE = 8;
/** How many asks in one review may search for pods to move. */
const MAX_DEFRAGMENTATIONS = 4;
/** Milliseconds: see `isResting`. */
const REST_PER_NODE = 1;

/** What one review of one partition may still spend on searches that cost much and seldom succeed. */
export class Round {
  challenges = MAX_CHALLENGES;
  searchesInLine = MAX_SEARCHES_IN_LINE;
  /** How many gangs have been passed whose search for nodes still fails. */
  failingGangs = 0;
  readonly failed = new FailedSearches();
  defragmentations = MAX_DEFRAGMENTATIONS;
}

/** Reserves nodes or quota for an ask that cannot start, or starts it in the room of a reservation that it outranks. */
export function reserveFor(
  state: State,
  round: Round,
  request: AskRequest,
  refusal: LimitRefusal | undefined,
  mayReserve: boolean,
): void {
  const { asker: ask, account } = request;
  if (refusal && refusal.kind !== 'queue-max' && refusal.kind !== 'user-limit' && refusal.kind !== 'headroom-held')
    return;
  if (
    !everFits(ask.shape, account.partition) ||
    splitsGang(request) ||
    (refusal && refusal.asked > refusal.limit && refusal.kind === 'queue-max')
  )
    return;

  const isAcross =
    account.partition.reservations.size + account.partition.gangs.size > 0 &&
    round.challenges > 0 &&
    owedAgainst(account, undefined, request.size).length > 0;
  if (isAcross) round.challenges -= 1;
  const yielding = yieldingTo(request, isAcross).slice(0, MAX_CHALLENGES);
  if (takeOver(state, request, yielding)) return;
  if (!mayReserve || ask.reserved.size > 0 || !hasWaited(state, request, refusal === undefined)) return;
  const rivals = rivalsOf(state, request);
  const maySearch = refusal !== undefined || !isResting(state, round, request);
  const choices = maySearch ? choicesOf(state, request, rivals, yielding) : [];
  const mayLineUp = maySearch && isDueToLineUp(state, round, ask);
  // Most of a backlog is turned away here, before any search.
  if (choices.length === 0 && !mayLineUp && refusal?.kind !== 'queue-max') return;
  if (isFutile(state, request) || (ask.isWhole && tooLarge(state, request)) || deadlockOf(state, request)) return;
  const isReserved =
    choices.some((drops) => reserveNodes(state, request, rivals, drops)) ||
    (mayLineUp && reserveInLine(state, round, request, rivals)) ||
    (refusal?.kind === 'queue-max' && reserveQuota(state, request, refusal));
  if (isReserved && !ask.promise) retime(state, writable<PendingAsk>(ask));
  if (isReserved || refusal || !ask.isWhole || choices.length === 0) return;
  round.failingGangs += 1;
  for (const ticket of writable<PendingAsk>(ask).tickets)
    if (ticket.account === account) ticket.failedToReserve = { at: state.now, changes: state.changes };
}

/**
 * A gang's search may pass over every node, and one that has failed seldom succeeds at the next change. So the first
 * such gang in turn searches at each review, and each of the others rests longer, the larger the partition.
 */
function isResting(state: State, round: Round, { asker, account }: AskRequest): boolean {
  const failed = asker.tickets.find((ticket) => ticket.account === account)?.failedToReserve;
  if (!failed || asker.isHealing) return false;
  const until =
    failed.at + Math.min(RETRY_WITHIN, REST_PER_NODE * account.partition.nodes.size * round.failingGangs ** 2);
  if (state.now >= until) return false;
  round.failingGangs += 1;
  if (failed.changes !== state.changes) state.reviewBy(until);
  return true;
}

/** The reserved pods of each ask that would give way. */
type Yielding = readonly AskRequest['pods'][];

/** Starts the request in the room of a reservation that yields to it. Returns whether it did. */
function takeOver(state: State, request: AskRequest, yielding: Yielding): boolean {
  // A gang's placeholders may be on nodes that different asks have reserved, so also try all of those at once.
  const targets = request.asker.isHealing && yielding.length > 1 ? [...yielding, yielding.flat()] : yielding;
  // No reservation is given up for a request that can be backfilled.
  const backfilled = targets.length > 0 && proposeBackfill(state, request);
  if (backfilled && enact(state, backfilled)) return true;
  return targets.some((pods) => {
    const takeover = proposeTakeover(state, request, pods);
    return takeover !== undefined && enact(state, takeover);
  });
}

/** The sets of reservations that the request may try to replace with its own, in order. The first is usually empty. */
function choicesOf(
  state: State,
  request: AskRequest,
  rivals: readonly Read<PendingAsk>[],
  yielding: Yielding,
): Yielding[] {
  const { isWhole, isHealing } = request.asker;
  // A gang that is replacing lost members takes the room that frees soonest, whoever in its leaf has reserved it.
  if (isHealing) return [yielding];
  const singles = isWhole ? [] : yielding.filter(([pod]) => pod?.charge?.kind === 'wait').map((pods) => [pods]);
  const isAllowed = (choice: Yielding): boolean =>
    rivals.every(({ head }) => choice.some(([pod]) => pod === head)) &&
    (isWhole || !isAtCap(state, request, choice.flat()));
  return [[], ...(isWhole && yielding.length > 0 ? [yielding] : singles)].filter(isAllowed);
}

/** Reserves nodes that nobody else has, or displaces as few of the yielding reservations as it can. */
function reserveNodes(
  state: State,
  request: AskRequest,
  rivals: readonly Read<PendingAsk>[],
  yielding: Yielding,
): boolean {
  const proposal = chooseReservation(state, request, yielding.flat());
  if (!proposal) return false;
  const taken = new Set(proposal.assignments.map(({ node }) => node));
  const isInTheWay = ({ ask, charge }: Read<Pod>): boolean =>
    rivals.some((rival) => rival === ask) || (charge !== undefined && taken.has(charge.node));
  const few = [...yielding.filter((pods) => pods.some(isInTheWay)).flat(), ...request.own];
  if (request.asker.isWhole && !limitRefusal(request, few) && enact(state, { ...proposal, drops: few })) return true;
  return enact(state, proposal);
}

function isDueToLineUp(state: State, round: Round, { reservation, linesUpFrom }: Read<PendingAsk>): boolean {
  if (state.reserving.size === 0 || reservation?.quota) return false;
  const isDue = state.now >= linesUpFrom && round.searchesInLine > 0;
  if (!isDue) state.reviewBy(linesUpFrom);
  return isDue;
}

/**
 * Reserves nodes that other asks have reserved too. After a failure the ask backs off for half as long as it has
 * waited, so that a backlog is not searched often.
 */
function reserveInLine(state: State, round: Round, request: AskRequest, rivals: readonly Read<PendingAsk>[]): boolean {
  const { now, settings } = state;
  const ask = writable<PendingAsk>(request.asker);
  round.searchesInLine -= 1;
  const proposal = chooseReservationInLine(state, request, rivals);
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
  whole: AskRequest,
  { partition, queue }: { partition: string; queue: string },
): boolean {
  const request = whole.parts?.find((part) => part.account.partition.name === partition) ?? whole;
  const ask = writable<PendingAsk>(request.asker);
  const account = writable<Account | undefined>(request.account.lineage.find((each) => each.queue.path === queue));
  const isElsewhere = [...(ask.reservation?.quota?.accounts ?? [])].some((each) => each.partition.name !== partition);
  if (!account || isElsewhere || account.quotaReservers.has(ask)) return false;
  const staying = [...account.quotaReservers].filter(
    (holder) => yieldsTo(holderOf(holder, account), request) !== 'always',
  );
  if ((staying.length > 0 && !endsBefore(state, request, account, staying)) || breaksRule(state, whole)) return false;
  for (const holder of [...account.quotaReservers]) if (!staying.includes(holder)) dropQuota(state, holder);
  addQuota(state, ask, account, request.size);
  return true;
}

function endsBefore(
  state: State,
  request: AskRequest,
  account: Account,
  quotaReservers: readonly PendingAsk[],
): boolean {
  const isLent = (stay: Stay | undefined): boolean =>
    stay !== undefined && quotaReservers.every(({ reservation }) => reservation?.lendsTo(stay));
  if (!isLent(stayAfter(state, request, 0))) return false;
  return isLent(stayAfter(state, request, Math.max(0, headroomExpectedAt(state, account, request.size) - state.now)));
}

/**
 * Whether the ask has waited long enough to reserve. The wait restarts whenever a pod of its shape starts, since it
 * then only lacks its turn. There is no wait for a gang's replacements, or for the next ask once one that had
 * reserved has started, where time limits may give it a promise.
 */
function hasWaited(state: State, { asker: ask, account: { partition } }: AskRequest, lacksRoom: boolean): boolean {
  const after = ask.isHealing || partition.awaitsPromise ? 0 : state.settings.reservations.after;
  const servedAt = lacksRoom && !ask.isWhole ? ask.shape.servedAt : -Infinity;
  const from = Math.max(ask.head.since + after, servedAt + after, ask.reservesFrom);
  if (state.now < from) state.reviewBy(from);
  return state.now >= from;
}
