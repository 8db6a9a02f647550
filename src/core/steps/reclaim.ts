import { enact } from '../lifecycle/enact.js';
import { askDryRun, mark, victimOf } from '../lifecycle/evictions.js';
import { resume } from '../lifecycle/resumption.js';
import { recordOf, setAside } from '../lifecycle/set-aside.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Ticket } from '../model/lane.js';
import type { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { mayBeOwed } from '../rules/debts.js';
import { yieldsTo } from '../rules/precedence.js';
import { scaleUpRefusal } from '../rules/scale-up-quota.js';
import type { Unit } from '../rules/victims.js';
import { type AskRequest, ownerOf, requestFor } from '../search/proposal.js';
import {
  isPastALimit,
  type PreemptionProposal,
  type PreemptionSearch,
  mayReclaim,
  needsOnePool,
  proposePreemption,
} from '../search/reclaim.js';
import { isHeldBack } from '../search/start.js';
import { SEARCH_WIDTH } from '../search/victim-pool.js';
import { isReclaiming } from '../values/settings.js';
import { inLots, type Stepwise } from '../values/stepwise.js';
import { noteMiss } from './allocate.js';
import { type FailedSearches, RETRY_AFTER } from './failed-searches.js';

/** The least time between an ask's `observeOnly` reports of the pods that it would evict. */
const OBSERVE_EVERY = 60_000;

/** Kubernetes' default termination grace. */
const USUAL_GRACE = 30_000;
/** How long a dry-run eviction that has passed is relied on. */
const DRY_RUN_HOLDS = 10_000;
/** The cost of a search for victims or nodes, in units of one look at a lane. */
export const SEARCH_WORK = 8;
/** A search pauses after the work of making room for this many members. */
export const LOT = 200;

/** Returns undefined if the ask's request changed while the search was paused. */
type Search = (reclaims: boolean, takesSlow: boolean, tried?: number) => Stepwise<PreemptionSearch | undefined>;

/**
 * Makes one preemption for the ask, if victims can be found. Returns whether it did. A long search pauses; if changes
 * during a pause spoil it, the next runs without pausing, so that churn cannot starve a gang.
 */
export function* reclaim(state: State, ask: PendingAsk, account: Account, failed: FailedSearches): Stepwise<boolean> {
  const { enabled, observeOnly } = state.settings.reclaim;
  if (!enabled && !observeOnly && account.partition.opportunisticPods.size === 0) return false;
  if (isPromisedWithin(state, ask, USUAL_GRACE)) return false;
  const ticket = ask.tickets.find((each) => each.account === account);
  if (!ticket || !isSearchDue(state, ticket, failed)) return false;
  const { tried = 0, takesSlow = false } = ticket.search?.next ?? {};
  const request = nextRequestOf(ticket);
  // A preemption must not take the quota of pods whose nodes are being bought.
  if (!request || !mayReclaim(state, request) || scaleUpRefusal(request, request.own)) return false;
  const [{ changes }, lot] = [state, ticket.wasOvertaken ? Infinity : LOT];
  const [{ refusedAfter }, { blockedByBudgets }] = [ticket, ask];
  const search: Search = (reclaims, takesSlow, tried) =>
    inLots(
      proposePreemption(state, request, { reclaims }, { takesSlow, refusedAfter, blockedByBudgets }, tried),
      lot,
      unchangedTestFor(state, ticket, request, reclaims),
    );
  const found = yield* search(isReclaiming(state.settings), takesSlow, tried);
  ticket.wasOvertaken = !found;
  if (!found) return false;
  const { hasVictims, hadPlans = false } = found;
  const proposal =
    found.proposal && !isPromisedWithin(state, ask, longestGraceOf(state, found.proposal)) && found.proposal;
  if (proposal && !isReady(state, ticket, request, proposal)) return false;
  if (proposal && make(state, request, proposal)) {
    // The ask's next pod, too, looks for quick victims first.
    if (takesSlow) ticket.search = undefined;
    return true;
  }
  ticket.wasOvertaken = hadPlans && state.changes !== changes;
  // An ask at a max gets no other turn at which to start the wait for its preferred nodes.
  if (hasVictims) noteMiss(state, ask, account);
  if (observeOnly) yield* observe(state, ticket, request, search);
  noteFailure(state, ticket, request, changes, found);
  if (!ticket.search?.wasCostly) return false;
  failed.add(account);
  yield SEARCH_WORK;
  return false;
}

/** Whether the promised start comes no later than victims with that grace would have left, so evicting gains nothing. */
function isPromisedWithin({ now, settings }: State, { promise }: PendingAsk, grace: number): boolean {
  return promise !== undefined && promise.at <= now + settings.reclaim.grace + grace;
}

function longestGraceOf({ settings }: State, { victims = [] }: PreemptionProposal): number {
  const longest = victims.reduce((most, { spec }) => Math.max(most, spec.grace ?? 0), 0);
  return Math.min(longest, settings.reclaim.maxTerminationGrace);
}

/** A failed search is repeated only if it left something out, or something has changed; and never at once. */
function isSearchDue(state: State, ticket: Ticket, failed: FailedSearches): boolean {
  if (state.now >= ticket.retriesAt)
    Object.assign(ticket, { refusedAfter: state.now - 1, retriesAt: Infinity, search: undefined });
  state.reviewBy(ticket.retriesAt);
  const { search } = ticket;
  if (!search) return true;
  if (search.changes === state.changes && !search.next) return false;
  const dueAt = search.at + (search.wasCostly ? failed.restIn(ticket.account) : RETRY_AFTER);
  if (state.now >= dueAt) return true;
  state.reviewBy(dueAt);
  if (search.wasCostly) failed.add(ticket.account);
  return false;
}

/**
 * The searches go through all victims that leave quickly, then those with a long termination grace too, and after a pause
 * those that a disruption budget refused.
 */
function noteFailure(
  state: State,
  ticket: Ticket,
  request: AskRequest,
  changes: number,
  found: PreemptionSearch,
): void {
  const { now, settings } = state;
  const { tried = 0, takesSlow = false } = ticket.search?.next ?? {};
  const shields = [...(found.shields ?? [])];
  const further = { tried: tried + (needsOnePool(request) ? tried : 0) + SEARCH_WIDTH, takesSlow };
  const next = found.isPartial ? further : shields.includes('slow') ? { tried: 0, takesSlow: true } : undefined;
  // A pool that has grown large is searched less often.
  const rest = !next && needsOnePool(request) ? (RETRY_AFTER * tried) / SEARCH_WIDTH : 0;
  const wasCostly = found.hasVictims !== undefined || shields.length > 0 || mayBeOwed(request);
  ticket.search = { at: now + Math.min(rest, settings.reclaim.stuckAfter), changes, wasCostly, ...(next && { next }) };
  if (next) return state.reviewBy(now + RETRY_AFTER);
  ticket.shields = shields.filter((each) => each !== 'slow').sort();
  if (shields.includes('budget')) ticket.retriesAt = Math.min(ticket.retriesAt, now + settings.reclaim.stuckAfter);
  state.reviewBy(ticket.retriesAt);
}

/** Returns a test of whether the request is still as it is now, for a paused search to check when it resumes. */
export function unchangedTestFor(state: State, ticket: Ticket, request: AskRequest, reclaims: boolean): () => boolean {
  const { ask } = ticket;
  const [{ changes }, shapes, reserved] = [state, request.pods.map(({ shape }) => shape), ask.reserved.size];
  return () =>
    state.changes === changes ||
    (ask.tickets.includes(ticket) &&
      request.pods.every((pod, index) => pod.ask === ask && pod.shape === shapes[index]) &&
      ask.quorum === request.pods.length &&
      ask.reserved.size === reserved &&
      request.own.every(({ charge }) => charge) &&
      !isHeldBack(ask) &&
      !isPastALimit(request, reclaims) &&
      mayReclaim(state, request));
}

/** The ask's next pod or its gang, unless that has a preemption already, or waits for dry runs. */
export function nextRequestOf({ ask, account, dryRuns }: Ticket): AskRequest | undefined {
  if (dryRuns.some(({ dryRun, charge }) => dryRun === 'pending' && charge)) return undefined;
  if (ask.isWhole) return ask.head.charge?.kind === 'preemption' ? undefined : requestFor(ask, account);
  const pod = [...ask.reserved].find(({ charge }) => charge?.kind !== 'preemption') ?? ask.pods.peek();
  return pod && requestFor(ask, account, [pod]);
}

/** Whether the preemption may be made now. If not, this asks for what it lacks: the pods of a held Job, or dry runs. */
export function isReady(state: State, ticket: Ticket, request: AskRequest, proposal: PreemptionProposal): boolean {
  // Nobody is evicted for pods that may never be made.
  const templates = writable<Pod[]>(request.pods).flatMap(({ template }) => template ?? []);
  for (const template of templates) resume(state, template);
  return templates.length === 0 && mayGiveUpReservations(state, ticket, request, proposal);
}

/**
 * A reservation, the ask's own or another's, is given up for a preemption only once the victims have passed the dry-run
 * evictions that this sends. Otherwise every try that a disruption budget refuses would lose the reserved room.
 */
function mayGiveUpReservations(
  state: State,
  ticket: Ticket,
  request: AskRequest,
  { drops, units }: PreemptionProposal,
): boolean {
  const given = drops.filter(({ ask, charge }) => ask && charge?.kind !== 'preemption');
  if (given.length === 0) return true;
  const hasPassed = ({ dryRun }: Read<Pod>): boolean =>
    typeof dryRun === 'number' && state.now < dryRun + DRY_RUN_HOLDS;
  // Under churn each search picks some new victims. Wait until all have passed only if a promise would be lost.
  const isLikely =
    ticket.dryRuns.length > 0 && ticket.dryRuns.every(hasPassed) && !given.some(({ ask }) => ask?.promise);
  const unchecked = units.flatMap(({ pods, reason }) =>
    pods.filter((pod) => !hasPassed(pod)).map((pod) => ({ pod, reason })),
  );
  const isCleared = isLikely || unchecked.length === 0;
  ticket.dryRuns = isCleared ? [] : writable<Pod[]>(unchecked.map(({ pod }) => pod));
  for (const { pod, reason } of isCleared ? [] : unchecked) {
    if (pod.dryRun !== 'pending')
      askDryRun(state, writable<Pod>(pod), victimOf(pod, { reason, preemptors: request.pods }));
  }
  return isCleared;
}

export function make(state: State, request: AskRequest, proposal: PreemptionProposal): boolean {
  const { owed, units, drops } = proposal;
  const preemptors = writable<Pod[]>(request.pods);
  const isKept = (ask: PendingAsk | undefined): ask is PendingAsk =>
    ask !== undefined &&
    ask.head.charge?.kind !== 'preemption' &&
    (ask.promise !== undefined || (ask !== request.asker && yieldsTo(ownerOf(ask.head), request) !== 'always'));
  const owners = [...new Set(writable<Pod[]>(drops).map(({ ask }) => ask))];
  const records = owners.filter(isKept).map((ask) => recordOf(state, ask, preemptors));
  if (!enact(state, proposal)) return false;
  for (const record of records) setAside(state, record);
  for (const pod of preemptors) pod.preemption = { at: state.now, owed };
  mark(state, units, preemptors);
  return true;
}

function* observe(state: State, ticket: Ticket, request: AskRequest, search: Search): Stepwise<void> {
  const { ask } = ticket;
  if (state.now < ask.observesAt) return;
  const found = yield* search(true, true);
  ticket.wasOvertaken ||= !found;
  report(state, request, found?.proposal?.units ?? []);
}

/** Tells whom the request would evict, unless its ask has done so lately. */
export function report(state: State, request: AskRequest, units: readonly Unit[]): void {
  const ask = writable<PendingAsk>(request.asker);
  if (state.now < ask.observesAt) return;
  if (units.length > 0) ask.observesAt = state.now + OBSERVE_EVERY;
  for (const { pods, reason } of units) {
    for (const pod of pods) state.emit({ kind: 'would-evict', ...victimOf(pod, { reason, preemptors: request.pods }) });
  }
}
