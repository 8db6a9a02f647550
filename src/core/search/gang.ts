import type { Node, Pod, Shape, State } from '../model/read-only.js';
import { sizeCharged } from '../rules/charged.js';
import { workerRefusal } from '../rules/drivers.js';
import { withoutRules } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { placesOf } from '../rules/locality.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { isConfined, isInOneDomain } from '../rules/topology.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits } from '../values/resources.js';
import { type Area, areasToStart, inOrder, nodesIn } from './areas.js';
import { gangNeedOf, mayHold } from './gang-room.js';
import { type AskRequest, NO_ROOM, type Obstacle, partFor, type Proposal } from './proposal.js';
import { lendersOf, nodesFreedBy, nodesWithRoom } from './room.js';
import { type CandidateNodes, largestFirst, assign, assignmentsHold, assignmentsOf } from './assign.js';

/** With inter-pod constraints, this many nodes per member are tried first, and then all nodes. */
const INTER_POD_WIDTH = 8;

/** Starts every member or none. The gang may use the room that it has reserved, and any free room. */
export function proposeGang(state: State, request: AskRequest): Proposal | Obstacle {
  const { asker: ask, pods, own: drops } = request;
  const refusal = isPaidFor(request) ? workerRefusal(request.asker) : limitRefusal(request, drops);
  if (refusal) return refusal;
  const plan = new Plan('now', drops);
  return assignNow(state, request, plan) < pods.length
    ? NO_ROOM
    : { ask, drops, assignments: assignmentsOf(plan, ask.class) };
}

/** Whether the request's reservations cover its size. They passed the limits when made, so it need not pass again. */
export function isPaidFor(request: AskRequest): boolean {
  const isCovered = ({ account, size, own }: AskRequest): boolean =>
    fits(
      size,
      sizeCharged(own, (each) => each.account === account),
    );
  return request.own.length > 0 && (request.parts ?? [request]).every(isCovered);
}

/** Places the members in the room that is free now or that the plan drops. Returns how many it could place; without `onStuck`, that may be too few if it is not all. */
export function assignNow(state: State, request: AskRequest, plan: Plan, onStuck?: CandidateNodes['onStuck']): number {
  const { asker: ask, pods } = request;
  // Reserved nodes were chosen to free soonest, not for topology. So a gang that asks for a domain tries them last.
  const isArranged = pods.some(({ spec }) => isConfined(spec));
  if (!isArranged && assignAsReserved(state, request, plan)) return pods.length;
  const widths = pods.some(({ interPod }) => interPod) ? [INTER_POD_WIDTH * pods.length, Infinity] : [pods.length];
  let most = 0;
  const need = onStuck ? undefined : gangNeedOf(state, request);
  const isShort = need && !mayHold(state, request.account.partition, ask.shape, need, plan);
  for (const { allows } of isShort ? [] : placesOf(state, ask)) {
    for (const area of areasToStart(state, request, plan)) {
      for (const width of area.nodes ? widths.slice(-1) : widths) {
        const candidates = candidateNodesOf(state, request, plan, area, allows, width);
        most = Math.max(
          most,
          assign(state, plan, membersOf(request), { ...candidates, onStuck: area.nodes ? undefined : onStuck }),
        );
        if (most === pods.length) return most;
      }
    }
  }
  return isArranged && assignAsReserved(state, request, plan) ? pods.length : most;
}

export function membersOf({ pods, account }: AskRequest): Pod[] {
  return largestFirst(pods, account.partition.size);
}

/** The nodes of the area that have room now, the gang's own first. `width` is how many others are looked for. */
export function candidateNodesOf(
  state: State,
  request: AskRequest,
  plan: Outlook,
  area: Area,
  allows: (node: Node) => boolean,
  width: number,
): CandidateNodes {
  const { asker: ask } = request;
  const nodesFor = (shape: Shape): Node[] => {
    const nodes = nodesIn(area, request, shape)?.filter(allows);
    if (nodes) return area.shapes ? nodes : inOrder(nodes, ask.rankingOf(shape));
    const part = partFor(request, shape);
    const kept = nodesFreedBy(plan, part.account.partition);
    // Reserved room comes first, as only backfill can use it.
    const lent =
      plan.stay === undefined
        ? []
        : lendersOf(part.account.partition).filter(({ free }) =>
            fits(shape.class === 'guaranteed' ? footprintOf(shape) : shape.request, free),
          );
    return [
      ...new Set([
        ...[...lent, ...kept].filter(allows),
        ...nodesWithRoom(state, part, shape, width, allows, withoutRules(shape)),
      ]),
    ];
  };
  const best = (shape: Shape, nodes: readonly Node[]): Node[] => {
    const tiers = nodes.map((node) => ask.rankingOf(shape).tierOf(node));
    const least = tiers.reduce((a, b) => Math.min(a, b), Infinity);
    return nodes.filter((_, index) => tiers[index] === least);
  };
  const deals = !area.shapes && request.pods.every(({ shape }) => ask.rankingOf(shape as Shape).deals);
  return { nodesFor, dealsOver: deals ? best : undefined };
}

function assignAsReserved(state: State, request: AskRequest, plan: Plan): boolean {
  const { pods } = request;
  const isHere = (request.parts ?? [request]).every((part) =>
    part.pods.every(({ charge }) => charge?.account === part.account),
  );
  if (!isHere || !isInOneDomain(state, pods)) return false;
  if (
    assignmentsHold(
      state,
      plan,
      pods.map((pod) => [pod, pod.charge?.node as Node]),
    )
  )
    return true;
  for (const pod of pods) plan.unassign(pod);
  return false;
}
