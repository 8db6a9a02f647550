import type { PendingAsk, Node, Pod, Shape, State } from '../model/read-only.js';
import type { Assignment } from '../rules/change.js';
import { mayUse, objection, suits } from '../rules/eligibility.js';
import { waitWorthLeaving } from '../rules/estimated-start.js';
import type { Forecast } from '../rules/forecast.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { startTimeOf } from '../rules/start-time.js';
import { REFUSAL_REMEMBERED } from '../values/backoff.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { type Area, areasToReserve, inOrder, nodesIn, nodesOf } from './areas.js';
import { membersOf } from './gang.js';
import { type AskRequest, memberOf, partFor, type Proposal } from './proposal.js';
import { assign, assignmentsOf } from './assign.js';
import { type Offer, offersOf } from './soonest.js';

/** Expected ends change with time and cannot be cached, so only this many of the emptiest nodes are compared. */
const CANDIDATES = 128;
/** Estimates are rough, so waits within a factor of two count as equal, as do all waits shorter than this. */
const SHORTEST_WAIT = 10_000;
/** A rank above that of any finite wait. */
const ENDLESS = 64;

export interface ReservationProposal extends Proposal {
  /** When its room should be free: -Infinity if it is now. For a promise this is `startsAt`. */
  readonly freeAt: number;
  /** How much other room would do as well, for a promise. */
  readonly slack: Resources;
}

/** Where a reservation may be made. */
export interface Scope {
  /** Other asks' reserved pods that give way. */
  readonly yielding?: readonly Pod[];
  readonly isOpen?: (node: Node) => boolean;
  /** Whether the reservation may share nodes with that ask's, waiting in line with it. */
  readonly sharesWith?: (other: PendingAsk) => boolean;
}

/**
 * The one search for a reservation: the room that frees soonest by the forecast, for the ask's next pod or for all of
 * its gang, in one area.
 */
export function proposeReservation(
  state: State,
  request: AskRequest,
  forecast: Forecast,
  { yielding = [], isOpen = () => true, sharesWith = () => false }: Scope = {},
): ReservationProposal | undefined {
  const isPromise = forecast.kind === 'promised';
  if (isPromise && (request.parts ?? [request]).every(({ account }) => account.partition.ending === 0))
    return undefined;
  const drops = [...new Set([...yielding, ...request.own])];
  const [dropped, reach] = [new Set(drops), reachOf(state, request.asker)];
  const allows = (node: Node): boolean => isOpen(node) && isFreeOf(node, dropped, sharesWith) && reach(node);
  const search = { state, request, forecast, drops, allows, present: new Plan('now', drops) };
  if (isPromise) {
    let best: ReservationProposal | undefined;
    for (const area of areasToReserve(state, request, allows)) {
      const found = reserveIn(search, area, 'ever', Infinity);
      if (found && found.freeAt < (best?.freeAt ?? Infinity)) best = found;
    }
    return best && { ...best, startsAt: best.freeAt };
  }
  for (const rulesAt of horizonsFor(state, request)) {
    for (const area of areasToReserve(state, request, allows)) {
      const found =
        reserveIn(search, area, rulesAt, CANDIDATES + 4 * request.pods.length) ??
        (request.pods.length > 1 && state.nodes.size > CANDIDATES && !bindsAll(area, request)
          ? reserveIn(search, area, rulesAt, Infinity)
          : undefined);
      if (found) return found;
    }
  }
  return undefined;
}

/** Whether every member must be in the area, all of whose nodes are candidates at any width. */
function bindsAll({ nodes, shapes }: Area, { pods }: AskRequest): boolean {
  return nodes !== undefined && pods.every(({ shape }) => shapes?.has(shape) !== false);
}

interface Search {
  readonly state: State;
  readonly request: AskRequest;
  readonly forecast: Forecast;
  readonly drops: readonly Pod[];
  readonly allows: (node: Node) => boolean;
  readonly present: Plan;
}

function reserveIn(
  search: Search,
  area: Area,
  rulesAt: 'soon' | 'ever',
  width: number,
): ReservationProposal | undefined {
  const { state, request, forecast, drops, present } = search;
  const { asker: ask, pods } = request;
  // Only inter-pod constraints need to know of the reservations that go.
  const plan = new Plan(
    'ever',
    drops.filter(({ interPod }) => interPod),
    rulesAt,
  );
  const rankOf = forecast.kind === 'promised' ? (freeAt: number): number => freeAt : rankerOf(state, ask);
  let offers: Offer[] = [];
  const nodesFor = (shape: Shape): Node[] => {
    const pod = memberOf(request, shape);
    // Other members may yet meet a gang member's affinity, so only a single pod's is judged here.
    const takes = (node: Node): boolean => (pods.length > 1 ? suits(pod, node) : mayUse(state, pod, node, plan));
    const nodes = candidatesOf(search, area, shape, width, (node) => search.allows(node) && takes(node));
    offers = offersOf({ state, pod, count: pods.length, nodes, present, plan, forecast, rankOf });
    return offers.map(({ node }) => node);
  };
  const members = membersOf(request);
  if (assign(state, plan, members, { nodesFor, dealsOver: (_, nodes) => nodes }) < pods.length) return undefined;
  const freeAt = startTimeOf(state, request, forecast, plan.assignments, present);
  const { shape, spec } = members.at(-1) as Pod;
  const alike = pods.filter((pod) => pod.shape === shape).length;
  const spare = forecast.kind === 'promised' ? offers.filter((offer) => offer.freeAt <= freeAt).length - alike : 0;
  const assignments = assignmentsOf(plan, ask.isWhole ? 'gang' : 'wait');
  return { ask, drops, assignments, freeAt, slack: plus(NOTHING, footprintOf(spec), Math.max(0, spare)) };
}

/** The `width` emptiest nodes that `accept` takes, and those that the ask has reserved or that pods are leaving. */
function candidatesOf(
  { request }: Search,
  area: Area,
  shape: Shape,
  width: number,
  accept: (node: Node) => boolean,
): readonly Node[] {
  if (width === Infinity) return nodesOf(area, request)(shape).filter(accept);
  const ranking = shape.scoring.ranking('least-allocated');
  const inArea = nodesIn(area, request, shape);
  if (inArea) return inOrder(inArea.filter(accept), ranking);
  const { partition } = partFor(request, shape).account;
  const emptiest = partition.sorter.findSome(ranking, { size: NOTHING, constraints: shape.constraints }, width, accept);
  if (emptiest.length < width) return emptiest;
  const others = [...request.own.flatMap(({ charge }) => charge?.node ?? []), ...partition.emptying];
  return [...new Set([...emptiest, ...others.filter((node) => node.partition === partition && accept(node))])];
}

/**
 * Ranks a node by the order of magnitude of the wait there. A node that the ask has already reserved is favoured, since
 * a move gives up the room freed so far. A node where a grant has lapsed comes last.
 */
function rankerOf(state: State, ask: PendingAsk): (freeAt: number, node: Node) => number {
  const magnitudeOf = (wait: number): number =>
    wait <= 0 ? 0 : Math.min(ENDLESS, Math.ceil(Math.log2(2 + wait / SHORTEST_WAIT)));
  return (freeAt, node) => {
    if (node.reservedBy.has(ask)) return magnitudeOf(waitWorthLeaving(state, ask, freeAt - state.now)) - 1 / 2;
    return magnitudeOf(freeAt - state.now) + (isAvoided(state, ask, node) ? 2 * ENDLESS : 0);
  };
}

/** Which pods count against inter-pod constraints, in the order to try. Nodes with no conflict soon are preferred. */
function horizonsFor(state: State, request: AskRequest): readonly ('soon' | 'ever')[] {
  if (!request.pods.some(({ interPod }) => interPod)) return ['ever'];
  return !request.asker.isWhole && waitsForItsLike(state, request) ? ['soon'] : ['soon', 'ever'];
}

/**
 * Whether some node has room, and is blocked only by pods that this pod would block in turn. None of those can slip in
 * ahead of it, so it need not reserve.
 */
function waitsForItsLike(state: State, { asker: { shape }, account }: AskRequest): boolean {
  return account.partition.sorter.has(shape, (node) => {
    const cause = objection(state, shape, node);
    return typeof cause === 'object' && cause.includes(shape.interPod?.joins);
  });
}

/** Whether all reservations and placeholders on the node are dropped, or belong to asks that may share it. */
function isFreeOf(node: Node, dropped: ReadonlySet<Pod>, sharesWith: (other: PendingAsk) => boolean): boolean {
  for (const { head, reservation } of node.reservedBy.keys())
    if (!dropped.has(head) && !(reservation?.start && sharesWith(head.ask as PendingAsk))) return false;
  if (node.placeholders.pods === 0) return true;
  return [...node.pods].every((pod) => pod.charge?.kind !== 'placeholder' || dropped.has(pod));
}

/** Whether a grant of the ask's next pod recently lapsed on the node. */
export function isAvoided({ now }: State, { head: { lapses } }: PendingAsk, { name }: Node): boolean {
  return lapses !== undefined && lapses.nodes.has(name) && now < lapses.endsAt + REFUSAL_REMEMBERED;
}

/** The same outcome with the fewest moves: a member stays on its node if the proposal puts one of its shape there. */
export function withFewestMoves(proposal: ReservationProposal): ReservationProposal {
  // Members with inter-pod constraints are checked in the order in which they were assigned.
  if (proposal.assignments.some(({ pod }) => pod.interPod)) return proposal;
  const kept = new Set<Pod>();
  const assignments = [...groupBy(proposal.assignments, ({ pod }) => pod.shape).values()].flatMap((like) => {
    const open = groupBy(like, ({ node }) => node);
    for (const { pod } of like) if (pod.charge && open.get(pod.charge.node)?.pop()) kept.add(pod);
    const movers = like.filter(({ pod }) => !kept.has(pod));
    return [...open.values()].flat().map((place, index) => ({ ...place, pod: (movers[index] as Assignment).pod }));
  });
  return { ...proposal, assignments, drops: proposal.drops.filter((pod) => !kept.has(pod)) };
}
