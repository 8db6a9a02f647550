// Defragmentation is the search for victims with a filter and a check of its own: only pods that may be moved are
// victims, and a plan stands only if each of them has a new place.
import { footprintOfAll } from '../model/ask.js';
import type { Account, Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import { BudgetCheck } from '../rules/budgets.js';
import { suits } from '../rules/eligibility.js';
import { byEstimatesAt } from '../rules/forecast.js';
import { limitRefusal } from '../rules/limits.js';
import { delayOf } from '../rules/locality.js';
import { isMovable, isWorthMoving, mayMoveTo } from '../rules/movable.js';
import { type Outlook, Plan } from '../rules/plan.js';
import type { Unit } from '../rules/victims.js';
import { barringWindow } from '../rules/windows.js';
import { REFUSAL_REMEMBERED } from '../values/backoff.js';
import { footprintOf } from '../values/pod-spec.js';
import { dominantShare, fits, minus, NOTHING, plus } from '../values/resources.js';
import { MARGIN } from '../values/span.js';
import type { Stepwise } from '../values/stepwise.js';
import type { PreemptionPlan } from './preemption-plan.js';
import type { AskRequest } from './proposal.js';
import { mayReclaim, type PreemptionProposal, proposePreemption } from './reclaim.js';
import { proposeReservation } from './reserve.js';
import { fullestNodeFor } from './room.js';
import { gapOn } from './soonest.js';
import { earlyRefusal } from './start.js';
import { SEARCH_WIDTH, slice } from './victim-pool.js';

export interface DefragmentationProposal extends PreemptionProposal {
  /** Where the replacement of each moved pod is to run. */
  readonly places: ReadonlyMap<Pod, Node>;
}

/** Whether the request lacks only room in one piece: enough is free in all, and no limit holds it. Needs no search. */
export function isFragmented(state: State, request: AskRequest): boolean {
  const isFreeInAll = ({ account: { partition, lineage }, pods }: AskRequest): boolean => {
    const { allocated, leaving } = lineage.at(-1) as Account;
    return fits(footprintOfAll(pods), plus(minus(partition.total.amounts, allocated.amounts), leaving.amounts));
  };
  if (!(request.parts ?? [request]).every(isFreeInAll) || delayOf(state, request.asker)) return false;
  return !limitRefusal(request, request.own) && !earlyRefusal(state, request) && mayReclaim(state, request);
}

/** Finds the cheapest pods whose move makes room for a request that `isFragmented`, if that is worth it. */
export function* proposeDefragmentation(
  state: State,
  request: AskRequest,
): Stepwise<DefragmentationProposal | undefined> {
  const movable = new Set((request.parts ?? [request]).flatMap((part) => movableFor(state, part)));
  if (movable.size === 0) return undefined;
  const freeAt = Math.min(
    request.asker.promise?.at ?? Infinity,
    proposeReservation(state, request, byEstimatesAt(state.now))?.freeAt ?? Infinity,
  );
  const check = (units: Iterable<Unit>, assignments: Outlook['assignments']): Map<Pod, Node> | undefined => {
    const moved = [...units].flatMap(({ pods, reason }) => (reason === 'defragment' ? pods : []));
    return isWorthMoving(state, request, moved, freeAt) ? placesOf(state, request, moved, assignments) : undefined;
  };
  const accepts = (plan: PreemptionPlan): boolean => check(plan.units.keys(), plan.assignments) !== undefined;
  const scope = { takesSlow: false, refusedAfter: state.now - REFUSAL_REMEMBERED };
  const { blockedByBudgets } = request.asker;
  const { proposal } = yield* proposePreemption(state, request, { movable, accepts }, { ...scope, blockedByBudgets });
  const places = proposal && check(proposal.units, new Map(proposal.assignments.map(({ pod, node }) => [pod, node])));
  return proposal && places?.size ? { ...proposal, places } : undefined;
}

/** The pods that could each be moved, from the nodes that come nearest to having room for the request. */
function movableFor(state: State, request: AskRequest): Pod[] {
  const { partition } = request.account;
  const largest = request.pods.reduce((a, b) => (fits(b.size, a.size) ? a : b));
  const { scoring, constraints } = largest.shape as Shape;
  const search = { size: NOTHING, constraints };
  const nodes = partition.sorter
    .findSome(scoring.ranking('least-allocated'), search, SEARCH_WIDTH, (node) => suits(largest, node))
    .map((node) => ({ node, gap: gapOn(node, footprintOf(largest)) }))
    .sort((a, b) => a.gap - b.gap);
  const budgets = new BudgetCheck(state);
  const mayGo = (pod: Pod): boolean =>
    isMovable(state, request, pod.charge as Charge) && budgets.verdictOn(pod) !== 'closed';
  function* pods(): Generator<Pod> {
    for (const { node } of nodes) yield* node.pods;
  }
  const plan = planOf(request);
  return slice(pods(), 0, SEARCH_WIDTH, mayGo).filter((pod) => {
    plan.remove(pod);
    const node = placeOf(state, request, pod, plan);
    plan.restore(pod);
    return node !== undefined;
  });
}

/** A node for each of the pods, the largest first, in room that the request's own pods will leave free. */
function placesOf(
  state: State,
  request: AskRequest,
  pods: readonly Pod[],
  assignments: Outlook['assignments'],
): Map<Pod, Node> | undefined {
  const plan = planOf(request);
  for (const pod of pods) plan.remove(pod);
  for (const [pod, node] of assignments) plan.assign(pod, node);
  const shareOf = ({ size }: Pod): number => dominantShare(size, request.account.partition.size);
  const places = new Map<Pod, Node>();
  for (const pod of pods.toSorted((a, b) => shareOf(b) - shareOf(a))) {
    const node = placeOf(state, request, pod, plan, pods);
    if (!node) return undefined;
    plan.assign(pod, node);
    places.set(pod, node);
  }
  return places;
}

/** The request gives its reservation up, but promised room stays its own, in case the preemption fails. */
function planOf({ asker, own }: AskRequest): Plan {
  return new Plan('now', asker.promise ? [] : own);
}

/** A node that has room for the pod now, and so is none that the `moved` pods are leaving. */
function placeOf(
  state: State,
  { own }: AskRequest,
  pod: Pod,
  plan: Outlook,
  moved: readonly Pod[] = [pod],
): Node | undefined {
  const { partition } = (pod.charge as Charge).node;
  const startsIn = state.settings.reclaim.grace + (pod.spec.grace ?? 0) + MARGIN;
  const isOpen = (node: Node | undefined): boolean =>
    node?.partition === partition &&
    moved.every(({ charge }) => charge?.node !== node) &&
    mayMoveTo(state, pod, node, plan) &&
    !barringWindow(state, pod, node.windows, startsIn);
  // The sorted order skips reserved room, so the request's own nodes are tried as well.
  return fullestNodeFor(pod, partition, isOpen) ?? own.find(({ charge }) => isOpen(charge?.node))?.charge?.node;
}
