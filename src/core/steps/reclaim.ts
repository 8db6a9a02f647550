import { enact } from '../lifecycle/enact.js';
import { askDryRun, mark, victimOf } from '../lifecycle/evictions.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import type { Ticket } from '../model/lane.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';

import { type AskBid, bidOf } from '../search/proposal.js';
import { isPastALimit, type LienProposal, type LienSearch, mayReclaim, proposeLien } from '../search/reclaim.js';
import { isHeldBack } from '../search/start.js';
import { SEARCH_WIDTH } from '../search/victim-pool.js';
import { isReclaiming } from '../values/settings.js';
import { inLots, type Stepwise } from '../values/stepwise.js';
import { noteMiss } from './allocate.js';

/** The least time between an ask's searches for victims, once one has failed. */
const RETRY_AFTER = 1000;
/** The least time between an ask's reports of whom it would evict. */
const OBSERVE_EVERY = 60_000;

/** Kubernetes' default termination grace. */
const USUAL_GRACE = 30_000;
/** A dry run that has passed is relied on for this long. */
const DRY_RUN_HOLDS = 10_000;
/** A search pauses after the work of making room for this many members. */
const LOT = 200;

/** Gives undefined if the bid has changed in a pause. */
type Search = (reclaims: boolean, skip?: number) => Stepwise<LienSearch | undefined>;

/**
 * Makes one lien for the ask, if victims can be found. Returns whether it did. A long search pauses. If what happens
 * meanwhile spoils it, the next runs in one piece, so that no churn can keep a gang from its lien.
 */
export function* reclaim(state: State, ask: Ask, account: Account): Stepwise<boolean> {
  const { enabled, observeOnly } = state.settings.reclaim;
  if (!enabled && !observeOnly && account.partition.opportunists.size === 0) return false;
  // Victims would be no sooner gone.
  if (ask.promise && ask.promise.at <= state.now + state.settings.reclaim.grace + USUAL_GRACE) return false;
  const ticket = ask.tickets.find((each) => each.account === account);
  if (!ticket || (ticket.search?.changes === state.changes && ticket.search.tried === 0)) return false;
  const { at = -Infinity, tried = 0 } = ticket.search ?? {};
  if (state.now < at + RETRY_AFTER) {
    state.reviewBy(at + RETRY_AFTER);
    return false;
  }
  const bid = withoutLien(ask, account);
  const awaitsDryRun = ticket.dryRuns.some(({ dryRun, charge }) => dryRun === 'pending' && charge);
  if (!bid || awaitsDryRun || !mayReclaim(state, bid)) return false;
  const [{ changes }, lot] = [state, ticket.wasOvertaken ? Infinity : LOT];
  const search: Search = (reclaims, skip) =>
    inLots(proposeLien(state, bid, reclaims, skip), lot, standingOf(state, ticket, bid, reclaims));
  const found = yield* search(isReclaiming(state.settings), tried);
  ticket.wasOvertaken = !found;
  if (!found) return false;
  const { proposal, isPartial, hasVictims, hadPlans = false } = found;
  if (proposal && !mayGiveUpReservations(state, ticket, bid, proposal)) return false;
  if (proposal && make(state, bid, proposal)) return true;
  ticket.wasOvertaken = hadPlans && state.changes !== changes;
  // At a max, this is the only turn that it gets.
  if (hasVictims) noteMiss(state, ask, account);
  if (observeOnly) yield* observe(state, ticket, bid, search);
  ticket.search = { at: state.now, changes, tried: isPartial ? tried + SEARCH_WIDTH : 0 };
  if (isPartial) state.reviewBy(state.now + RETRY_AFTER);
  return false;
}

/** Makes a test of whether the bid still stands as it does now. */
function standingOf(state: State, ticket: Ticket, bid: AskBid, reclaims: boolean): () => boolean {
  const { ask } = ticket;
  const [{ changes }, shapes, reserved] = [state, bid.pods.map(({ shape }) => shape), ask.reserved.size];
  return () =>
    state.changes === changes ||
    (ask.tickets.includes(ticket) &&
      bid.pods.every((pod, index) => pod.ask === ask && pod.shape === shapes[index]) &&
      ask.quorum === bid.pods.length &&
      ask.reserved.size === reserved &&
      bid.own.every(({ charge }) => charge) &&
      !isHeldBack(ask) &&
      !isPastALimit(bid, reclaims) &&
      mayReclaim(state, bid));
}

function withoutLien(ask: Ask, account: Account): AskBid | undefined {
  if (ask.isWhole) return ask.head.charge?.kind === 'lien' ? undefined : bidOf(ask, account);
  const pod = [...ask.reserved].find(({ charge }) => charge?.kind !== 'lien') ?? ask.pods.peek();
  return pod && bidOf(ask, account, [pod]);
}

/**
 * A reservation, the ask's own or another's, is given up for a lien only once the victims have passed their dry runs,
 * which this asks for. Otherwise a disruption budget would cost it its room at every try.
 */
function mayGiveUpReservations(state: State, ticket: Ticket, bid: AskBid, { drops, units }: LienProposal): boolean {
  const given = drops.filter(({ ask, charge }) => ask && charge?.kind !== 'lien');
  if (given.length === 0) return true;
  const hasPassed = ({ dryRun }: Read<Pod>): boolean =>
    typeof dryRun === 'number' && state.now < dryRun + DRY_RUN_HOLDS;
  // Under churn each search chooses some new victims. Only a promise is worth waiting until none is new.
  const isLikely =
    ticket.dryRuns.length > 0 && ticket.dryRuns.every(hasPassed) && !given.some(({ ask }) => ask?.promise);
  const unchecked = units.flatMap(({ pods, reason }) =>
    pods.filter((pod) => !hasPassed(pod)).map((pod) => ({ pod, reason })),
  );
  const isCleared = isLikely || unchecked.length === 0;
  ticket.dryRuns = isCleared ? [] : writable<Pod[]>(unchecked.map(({ pod }) => pod));
  for (const { pod, reason } of isCleared ? [] : unchecked) {
    if (pod.dryRun !== 'pending')
      askDryRun(state, writable<Pod>(pod), victimOf(pod, { reason, beneficiaries: bid.pods }));
  }
  return isCleared;
}

function make(state: State, { pods }: AskBid, proposal: LienProposal): boolean {
  if (!enact(state, proposal)) return false;
  const { owed, units } = proposal;
  const beneficiaries = writable<Pod[]>(pods);
  for (const pod of beneficiaries) pod.lien = { at: state.now, owed };
  mark(state, units, beneficiaries, owed);
  return true;
}

function* observe(state: State, ticket: Ticket, bid: AskBid, search: Search): Stepwise<void> {
  const { ask } = ticket;
  if (state.now < ask.observesAt) return;
  const found = yield* search(true);
  ticket.wasOvertaken ||= !found;
  const units = found?.proposal?.units ?? [];
  if (units.length > 0) ask.observesAt = state.now + OBSERVE_EVERY;
  for (const { pods, reason } of units) {
    for (const pod of pods) state.emit({ kind: 'would-evict', ...victimOf(pod, { reason, beneficiaries: bid.pods }) });
  }
}
