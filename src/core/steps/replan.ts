import { enact } from '../lifecycle/enact.js';
import { setPromise } from '../lifecycle/reservations.js';
import { type PendingAsk, footprintOfAll } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import { type Read, writable } from '../model/read-only.js';
import type { Reservation, Start } from '../model/reservation.js';
import type { State } from '../model/state.js';
import type { Assignment } from '../rules/change.js';
import { estimatedStart, waitWorthLeaving } from '../rules/estimated-start.js';
import { BY_LIMITS, byEstimatesAt, type Forecast } from '../rules/forecast.js';
import { Plan } from '../rules/plan.js';
import { headroomExpectedAt, roomFreeAt, startTimeOf } from '../rules/start-time.js';
import { isWorthPromising, isWorthWaiting } from '../search/choose-reservation.js';
import { ownerOf } from '../search/proposal.js';
import { proposeReservation, type ReservationProposal, withFewestMoves } from '../search/reserve.js';
import { gapOn } from '../search/soonest.js';
import { movesOpenTo } from '../search/whose-room.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, NOTHING, type Resources } from '../values/resources.js';
import { MARGIN } from '../values/span.js';

/** A partition's gangs together search for better nodes once in this many milliseconds times the node count. */
const GAP_PER_NODE = 0.05;
/** A review waits out no gap that ends within this many milliseconds. */
const SHORT_GAP = 50;
/** The searches that follow one gain look at about this many nodes in all. The review makes the rest. */
const NODES_AT_ONCE = 1000;
/**
 * Estimates shift, so a review weighs this many of the latest gains again. With all of them it would cost the
 * reservations times the nodes.
 */
const WEIGHED_AGAIN = 64;
/** An estimate grows as pods overrun, so it is renewed after this fraction of the expected wait at the latest. */
const RENEWED_AFTER = { part: 1 / 4, least: 1000 };

/** Brings the start of the ask's reservation up to date: a promise if time limits give one, and else an estimate. */
export function retime(state: State, ask: PendingAsk): void {
  const { reservation } = ask;
  const { kind, node } = ask.head.charge ?? {};
  if (!reservation?.holdsAnything) return;
  if (kind === 'preemption') return void (ask.promise ?? (reservation.start = undefined));
  if (node && (ask.promise || node.partition.ending > 0 || state.settings.windows)) {
    const isFirst = [...ask.reserved].every(({ charge }) => charge?.node.line[0] === ask);
    const at = isFirst && ask.reserved.size === ask.quorum ? freeAtOf(state, ask, BY_LIMITS) : Infinity;
    if (ask.promise || (at < Infinity && isWorthPromising(state, ownerOf(ask.head), at))) setPromise(state, ask, at);
  }
  if (ask.promise) return state.reviewBy(ask.promise.until + MARGIN + 1);
  // Nobody knows when the next node comes, so nothing is lent meanwhile.
  if (ask.isScalingUp && ask.isWhole) return void (reservation.start = undefined);
  const { accounts = [], size = NOTHING } = reservation.quota ?? {};
  const freeAt = node
    ? freeAtOf(state, ask, byEstimatesAt(state.now))
    : Math.max(...[...accounts].map((account) => headroomExpectedAt(state, account, size)));
  if (!reservation.start)
    for (const { account } of ask.tickets) reservation.weighed.set(account.partition, account.partition.version);
  reservation.start = estimatedStart(state, ask, freeAt);
  if (freeAt > -Infinity)
    state.reviewBy(state.now + Math.max(RENEWED_AFTER.least, (freeAt - state.now) * RENEWED_AFTER.part));
}

function freeAtOf(state: State, ask: PendingAsk, forecast: Forecast): number {
  const assignments = [...ask.reserved].map((pod) => [pod, (pod.charge as Charge).node] as const);
  return startTimeOf(state, ownerOf(ask.head), forecast, assignments, new Plan('now', ask.reserved));
}

/** After pods end, lets promised asks and gangs take the room that brings their start nearer, before other asks can. */
export function replanForGains(state: State, partition: Partition): void {
  let left = NODES_AT_ONCE;
  for (const ask of new Set([...partition.promised, ...partition.gangs])) {
    if (!ask.isWhole) replan(state, ask, partition, partition.gained);
    else if (left > 0 && state.now >= replansFrom(ask, partition) && replan(state, ask, partition, partition.gained))
      left -= state.nodes.size;
  }
}

function replansFrom({ reservation }: PendingAsk, { nodes, gangs }: Partition): number {
  return (reservation?.replanning?.at ?? -Infinity) + GAP_PER_NODE * nodes.size * gangs.size;
}

/**
 * Moves the ask's reservation to room that frees sooner, if a node may have such room: one of `gained`, or in a review
 * any of the partition's. Returns whether it searched.
 */
export function replan(state: State, ask: PendingAsk, partition: Partition, gained?: ReadonlySet<Node>): boolean {
  const { reservation } = ask;
  const start = reservation?.start;
  if (!start || ask.reserved.size !== ask.quorum) return false;
  const from = ask.isWhole ? replansFrom(ask, (ask.head.charge as Charge).node.partition) : -Infinity;
  if (from > state.now + SHORT_GAP) {
    state.reviewBy(from);
    return false;
  }
  const { replanning } = reservation;
  const isOwn = (node: Read<Node>): boolean => node.reservedBy.has(ask);
  const hasGained = (node: Read<Node>): boolean =>
    node.gainedAt > (replanning?.versions.get(writable<Partition>(node.partition)) ?? -1);
  const freesBy = (forecast: Forecast, node: Node, time: number): boolean =>
    node.reservations.size === 0 && roomFreeAt(forecast, node, footprintOf(ask.head), node.free) <= time;

  const mayBePromised = (node: Node): boolean =>
    hasGained(node) && (isOwn(node) || freesBy(BY_LIMITS, node, ask.promise?.at ?? Number.MAX_VALUE));
  const nodes = gained ?? partition.nodes;
  const triesPromise = (ask.head.charge as Charge).node.partition.ending > 0 && some(nodes, mayBePromised);
  const isOpen = (node: Read<Node>): boolean => ask.isWhole || hasGained(node);
  if (triesPromise && (moveToPromise(state, ask, isOpen) || ask.promise)) return true;
  if (ask.promise) return false;

  // Other nodes come to look better as the pods on the reserved nodes overrun, and no event says so.
  const isStale = state.now >= (replanning?.at ?? start.plannedAt) + state.settings.reservations.moveAfter;
  const worthBy = state.now + waitWorthLeaving(state, ask, start.at - state.now);
  const forecast = byEstimatesAt(state.now);
  const mayBeSooner = (node: Node): boolean => hasGained(node) && freesBy(forecast, node, worthBy);
  const gains = gained ?? partition.gainedSince(reservation.weighed.get(partition) ?? -1, WEIGHED_AGAIN);
  const triesEstimate = worthBy > state.now && (isStale || some(gains, mayBeSooner));
  if (!gained) reservation.weighed.set(partition, partition.version);
  if (triesEstimate) moveToEstimate(state, ask, start);
  return triesPromise || triesEstimate;
}

function some(nodes: Iterable<Node>, holds: (node: Node) => boolean): boolean {
  for (const node of nodes) if (holds(node)) return true;
  return false;
}

function moveToPromise(state: State, ask: PendingAsk, isNews: (node: Read<Node>) => boolean): boolean {
  const { promise } = ask;
  const request = ownerOf(ask.head);
  const isOpen = movesOpenTo(request);
  const found = proposeReservation(state, request, BY_LIMITS, {
    isOpen: (node) => node.reservedBy.has(ask) || (isNews(node) && isOpen(node)),
    sharesWith: (other) => promise !== undefined && !other.promise,
  });
  const ownGap = (): number => gapOfAssignments([...ask.reserved].flatMap((pod) => pod.charge ?? []));
  const isBetter = ({ freeAt, assignments }: ReservationProposal): boolean =>
    promise
      ? freeAt < promise.at || (freeAt === promise.at && gapOfAssignments(assignments) < ownGap())
      : isWorthWaiting(state, ask, freeAt) && isWorthPromising(state, request, freeAt);
  if (found && isBetter(found)) return moveReservation(state, found);
  noteSearch(state, ask, found && promise && found.freeAt <= promise.at ? found.slack : NOTHING);
  return false;
}

function moveToEstimate(state: State, ask: PendingAsk, { at }: Start): void {
  const request = ownerOf(ask.head);
  const isOpen = movesOpenTo(request);
  // A single pod gets free room only in its turn. Reserving that room would let it pass the pods that are ahead.
  const isTaken = (node: Read<Node>): boolean => ask.isWhole || !fits(footprintOf(ask.head), node.free);
  const neighbours = new Set([...ask.reserved].flatMap(({ charge }) => charge?.node.line ?? []));
  const found = proposeReservation(state, request, byEstimatesAt(state.now), {
    isOpen: (node) => node.reservedBy.has(ask) || (isOpen(node) && isTaken(node) && node.reservations.size === 0),
    sharesWith: (other) => neighbours.has(writable<PendingAsk>(other)),
  });
  const isElsewhere = found?.assignments.some(({ node }) => !node.reservedBy.has(ask)) === true;
  if (found && isElsewhere && found.freeAt <= at && moveReservation(state, found)) retime(state, ask);
  else noteSearch(state, ask, NOTHING);
}

export function moveReservation(state: State, proposal: ReservationProposal): boolean {
  const isMoved = enact(state, withFewestMoves(proposal));
  noteSearch(state, writable<PendingAsk>(proposal.ask), isMoved ? proposal.slack : NOTHING);
  return isMoved;
}

function noteSearch({ now }: State, ask: PendingAsk, slack: Resources): void {
  const versions = new Map(ask.tickets.map(({ account: { partition } }) => [partition, partition.version]));
  (ask.reservation as Reservation).replanning = { at: now, versions, slack };
}

function gapOfAssignments(assignments: readonly Pick<Assignment, 'pod' | 'node'>[]): number {
  const gaps = [...groupBy(assignments, ({ node }) => node)].map(([node, own]) =>
    gapOn(node, footprintOfAll(own.map(({ pod }) => pod))),
  );
  // Rounded, so that sums of the same gaps in another order come out equal.
  return Math.round(gaps.reduce((total, gap) => total + gap, 0) * 1e6);
}
