import { followEstimate } from '../ledger/backlog.js';
import { splitGang } from '../lifecycle/placeholders.js';
import { tendExpected } from '../lifecycle/unmanaged-pods.js';
import { dropOutgrownPlaceholders } from '../lifecycle/healing.js';
import { closeEmptyPartitions } from '../lifecycle/nodes.js';
import { restoreReservations } from '../lifecycle/set-aside.js';
import type { PendingAsk } from '../model/ask.js';
import type { Lane } from '../model/lane.js';
import type { Partition } from '../model/partition.js';
import type { State } from '../model/state.js';
import type { TurnOrder } from '../model/turn-order.js';
import { limitRefusal } from '../rules/limits.js';
import { delayOf } from '../rules/locality.js';
import { choicesBefore, splitsGang } from '../rules/partition-choice.js';
import { givenUpAt } from '../search/deadlock.js';
import { requestFor, isProposal } from '../search/proposal.js';
import { isHeldBack, proposeStart } from '../search/start.js';
import { POD_CLASSES } from '../values/pod-spec.js';
import { noteMiss } from './allocate.js';
import { backfill } from './backfill.js';
import { changePartition } from './change-partition.js';
import { defragment, tendMigrations } from './defragment.js';
import { tendStartFailures } from './give-back.js';
import { mayOutgrow } from './growth.js';
import { promote } from './promote.js';
import { reclaim, SEARCH_WORK } from './reclaim.js';
import { replan } from './replan.js';
import { resumeJobs } from './resume.js';
import { tendScaleUps } from './scale-up.js';
import { shedHotNodes } from './shed.js';
import { showToAutoscalers } from './show.js';
import { Round, reserveFor } from './reserve.js';
import { tendEvictions } from './tend-evictions.js';
import { tendGangs } from './tend-gangs.js';
import { mayReserve, tendReservations } from './tend-reservations.js';

/** Tending this many evictions or preemptions costs as much as one look at a lane. */
const EVICTIONS_A_LOOK = 32;
/** How many preemptions a lane makes before the next lane has its turn. The lane continues in the next review. */
const PREEMPTIONS_PER_LANE = 64;

/**
 * Tends the asks that cannot start: preemptions, reservations, backfill and autoscalers. Yields the work done since the
 * last yield; the state may change at each yield.
 */
export function* review(state: State): Generator<number> {
  closeEmptyPartitions(state);
  resumeJobs(state);
  tendExpected(state);
  tendScaleUps(state);
  tendReservations(state);
  restoreReservations(state);
  tendGangs(state);
  tendStartFailures(state);
  yield workOf(state.evictions);
  tendMigrations(state);
  tendEvictions(state);
  yield workOf(state.evictions);
  shedHotNodes(state);
  const partitions = [...state.partitions.values()];
  const due = partitions.filter(({ isReservationDue }) => isReservationDue);
  for (const look of inOrderOfChoice(partitions)) {
    if (look && look.lane.branch.account.partition.turns.guaranteed !== look.turns) return state.changed();
    if (look) yield* reviewLane(state, look.round, look.lane);
    yield 1;
  }
  for (const partition of due) partition.clearReservationDue();
  for (const partition of partitions) {
    for (const podClass of POD_CLASSES) yield* backfill(state, partition, podClass);
    if (!isAnyonesTurn(partition)) promote(state, partition);
  }
}

interface Look {
  readonly lane: Lane;
  readonly round: Round;
  readonly turns: TurnOrder;
}

/**
 * Every partition's lanes in turn, but first choices first: an ask reclaims and reserves where it would rather run.
 * Gives undefined for a lane that it puts off, so that the review can pause.
 */
function* inOrderOfChoice(partitions: readonly Partition[]): Generator<Look | undefined> {
  const later: (Look & { readonly rank: number })[] = [];
  for (const partition of partitions) {
    const [round, turns] = [new Round(), partition.turns.guaranteed];
    for (const lane of turns.lanes()) {
      const rank = lane.head ? choicesBefore(lane.head, lane.branch.account).length : 0;
      if (rank > 0) later.push({ lane, round, turns, rank });
      yield rank === 0 ? { lane, round, turns } : undefined;
    }
  }
  yield* later.sort((a, b) => a.rank - b.rank);
}

/** Whether the ask only waits for its turn, in any of its partitions. */
function couldStart(state: State, ask: PendingAsk): boolean {
  return ask.tickets.some(
    ({ lane, account }) => lane?.fit?.isOpen !== false && isProposal(proposeStart(state, ask, account)),
  );
}

function workOf(evictionsOrPreemptions: ReadonlySet<unknown>): number {
  return Math.floor(evictionsOrPreemptions.size / EVICTIONS_A_LOOK);
}

function isAnyonesTurn(partition: Partition): boolean {
  return partition.turns.guaranteed.next() !== undefined;
}

function* reviewLane(state: State, round: Round, lane: Lane): Generator<number> {
  const { account } = lane.branch;
  followEstimate(state, lane);
  if (lane.head) splitGang(state, lane.head);
  let ask = lane.head;
  if (ask?.gang && ask.role === 'worker' && ask.count < ask.quorum && state.now < givenUpAt(state, ask)) {
    state.timers.set(ask.gang, givenUpAt(state, ask), () => state.changed());
  }
  if (!ask || isHeldBack(ask)) return;
  if (ask.reserved.size > 0 && replan(state, ask, account.partition)) {
    yield SEARCH_WORK;
    if (ask !== lane.head || isHeldBack(ask)) return;
  }
  // A preemptor that has its room may still need headroom.
  if (ask.head.charge?.kind !== 'preemption' && couldStart(state, ask)) return;
  if (dropOutgrownPlaceholders(state, ask)) return;
  const first = requestFor(ask, account);
  if (splitsGang(first)) return;
  const [firstRefusal, { changes }] = [limitRefusal(first, first.own), state];
  if (!firstRefusal) noteMiss(state, ask, account, first);
  // An ask that preempts moves to a lane of its own, and the next ask becomes the head of this lane.
  for (
    let preemptions = 0;
    ask && ask.count > 0 && (yield* reclaim(state, ask, account, round.failed));
    preemptions++
  ) {
    yield SEARCH_WORK + workOf(ask.reserved);
    if (preemptions === PREEMPTIONS_PER_LANE) return;
    if (ask.pods.size === 0) ask = lane.head;
  }
  const next = state.settings.defragment.enabled ? lane.tickets.peek() : undefined;
  if (next && next.ask === ask && !isHeldBack(ask) && (yield* defragment(state, round, next))) yield SEARCH_WORK;
  if (ask !== lane.head || !ask || ask.count < ask.quorum) return;

  const request = state.changes === changes ? first : requestFor(ask, account);
  const refusal = request === first ? firstRefusal : limitRefusal(request, request.own);
  const isDelayed = delayOf(state, ask) !== undefined;
  if ((!refusal || mayOutgrow(refusal, account)) && !isDelayed) showToAutoscalers(state, lane);
  if (ask.head.charge?.kind === 'preemption') return;
  // Showing an ask to autoscalers may take it out of this lane.
  const ticket = ask.tickets.find((each) => each.account === account);
  if (ticket && changePartition(state, ticket, request)) {
    yield SEARCH_WORK;
    return;
  }
  const [{ challenges, searchesInLine }, failed, hadReserved] = [round, ticket?.failedToReserve, ask.reserved.size > 0];
  reserveFor(state, round, request, refusal, mayReserve(state, ask) && !isDelayed);
  const hasSearched = ticket?.failedToReserve !== failed || (ask.isWhole && !hadReserved && ask.reserved.size > 0);
  if (hasSearched || round.challenges < challenges || round.searchesInLine < searchesInLine) yield SEARCH_WORK;
}
