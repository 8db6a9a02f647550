import type { Node, Pod, Shape, State } from '../model/read-only.js';
import type { Seat } from '../rules/change.js';
import { mayUse } from '../rules/eligibility.js';
import type { Outlook, Plan } from '../rules/plan.js';
import { isOwnPeer } from '../rules/ties.js';
import { memoize } from '../values/memoize.js';
import { dominantShare, type Resources } from '../values/resources.js';

/** How often a search may take a member off a node again. Packing is NP-hard, and the cycle must stay short. */
const MAX_BACKTRACKS = 2000;

/** Where members may sit. */
export interface Floor {
  /** The nodes to try for a shape, the best first. */
  readonly nodesFor: (shape: Shape) => readonly Node[];
  /** Of those, the ones to deal the members out over, before it tries to fill node after node. */
  readonly dealsOver?: ((shape: Shape, nodes: readonly Node[]) => readonly Node[]) | undefined;
  /** Told of a member that finds no seat, with the plan as it then stands. */
  readonly onStuck?: ((pod: Pod, plan: Outlook) => void) | undefined;
}

/** The largest first, and like members together by rank. One that needs another beside it comes after the rest. */
export function largestFirst(members: readonly Pod[], total: Resources): Pod[] {
  const share = (pod: Pod): number => dominantShare(pod.spec.size, total);
  const follows = ({ ties }: Pod): number => Number(ties !== undefined && !isOwnPeer(ties));
  const isFree = ({ bars }: Pod): number => Number(bars === undefined);
  return members.toSorted((a, b) =>
    a.shape === b.shape
      ? (a.spec.rank ?? 0) - (b.spec.rank ?? 0)
      : follows(a) - follows(b) ||
        isFree(a) - isFree(b) ||
        share(b) - share(a) ||
        (a.shape?.id ?? 0) - (b.shape?.id ?? 0),
  );
}

/**
 * The one way in which several pods are seated in the room that there is: to start, to reserve, and to say why not. Each
 * sees those before it. It adds a seat to the plan for every member, or for none, and returns how many it could seat.
 */
export function seat(state: State, plan: Plan, members: readonly Pod[], floor: Floor): number {
  const nodesFor = memoize(floor.nodesFor);
  const listOf = ({ shape }: Pod): readonly Node[] => nodesFor(shape as Shape);
  const attempt = { state, plan, members, floor, listOf };
  let most = 0;
  for (const way of floor.dealsOver ? [deal, fill] : [fill]) {
    most = Math.max(most, way(attempt));
    if (most === members.length) break;
    for (const pod of members) plan.unseat(pod);
  }
  return most;
}

export function seatsOf(plan: Outlook, kind: Seat['kind']): Seat[] {
  return [...plan.seats].map(([pod, node]) => ({ pod, node, kind }));
}

interface Attempt {
  readonly state: State;
  readonly plan: Plan;
  readonly members: readonly Pod[];
  readonly floor: Floor;
  readonly listOf: (pod: Pod) => readonly Node[];
}

/** Whether each of the pods, in that order, may still take its seat. It leaves them seated as far as they may. */
export function seatsHold(state: State, plan: Plan, seats: Iterable<readonly [Pod, Node]>): boolean {
  for (const [pod, node] of seats) {
    if (!mayUse(state, pod, node, plan)) return false;
    plan.seat(pod, node);
  }
  return true;
}

function deal({ state, plan, members, floor, listOf }: Attempt): number {
  let [nodes, cursor]: [readonly Node[], number] = [[], 0];
  for (const [seated, pod] of members.entries()) {
    if (pod.shape !== members[seated - 1]?.shape)
      [nodes, cursor] = [floor.dealsOver?.(pod.shape as Shape, listOf(pod)) ?? [], 0];
    for (let tried = 0; tried < nodes.length && !plan.seats.has(pod); tried++) {
      const node = nodes[cursor++ % nodes.length] as Node;
      if (mayUse(state, pod, node, plan)) plan.seat(pod, node);
    }
    if (!plan.seats.has(pod)) return seated;
  }
  return members.length;
}

/** Fills node after node, and backtracks where members differ. */
function fill({ state, plan, members, floor, listOf }: Attempt): number {
  const choices: number[] = [];
  let stuckAt = -1;
  let [from, most, backtracks] = [0, 0, members[0]?.shape !== members.at(-1)?.shape ? MAX_BACKTRACKS : 0];
  while (choices.length < members.length) {
    const pod = members[choices.length] as Pod;
    const nodes = listOf(pod);
    while (from < nodes.length && !mayUse(state, pod, nodes[from] as Node, plan)) from++;
    const node = nodes[from];
    if (node) {
      plan.seat(pod, node);
      most = Math.max(most, choices.push(from));
      // Like members are interchangeable, so the next need not try the nodes before this one, unless a spread has moved.
      if (members[choices.length]?.shape !== pod.shape || pod.ties?.spreads.length) from = 0;
      continue;
    }
    if (choices.length > stuckAt) floor.onStuck?.(pod, plan);
    stuckAt = most;
    const last = choices.pop();
    if (last === undefined || backtracks-- === 0) break;
    plan.unseat(members[choices.length] as Pod);
    from = last + 1;
  }
  return most;
}
