import type { Census, Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import { mayUse } from '../rules/eligibility.js';
import type { Plan } from '../rules/plan.js';
import { groupBy } from '../values/group-by.js';
import { memoize } from '../values/memoize.js';
import type { Stepwise } from '../values/stepwise.js';

/** A look at a node, where making room for a member counts for one. */
const LOOK = 1 / 64;

/** Where members may sit, and how to make room for one that no node takes. */
export interface ForcedFloor {
  /** The nodes to try for a shape, the best first. */
  readonly nodesFor: (shape: Shape) => readonly Node[];
  /** Changes the plan so that some node takes the pod. */
  readonly makeRoom: (pod: Pod) => MadeRoom | undefined;
}

export interface MadeRoom {
  readonly node: Node;
  /** What the plan lost for it. */
  readonly gone: readonly Charge[];
}

/**
 * Fills node after node, and has room made when none is left. Only what that can have opened is tried again. Returns
 * whether it seated every member.
 */
export function* seatByForce(state: State, plan: Plan, members: readonly Pod[], floor: ForcedFloor): Stepwise<boolean> {
  const listOf = memoize((shape: Shape) => new NodeList(floor.nodesFor(shape)));
  let [nodes, from]: [readonly Node[], number] = [[], 0];
  for (const [seated, pod] of members.entries()) {
    const list = listOf(pod.shape as Shape);
    if (pod.shape !== members[seated - 1]?.shape || pod.ties?.spreads.length) [nodes, from] = [list.nodes, 0];
    const first = from;
    while (from < nodes.length && !mayUse(state, pod, nodes[from] as Node, plan)) from++;
    const made = nodes[from] ? undefined : floor.makeRoom(pod);
    const node = nodes[from] ?? made?.node;
    if (!node) return false;
    plan.seat(pod, node);
    const work = 1 + LOOK * (from - first);
    if (made) [nodes, from] = [list.openedBy(made.gone, pod), 0];
    yield work;
  }
  return true;
}

/** One shape's nodes, the best first. */
class NodeList {
  readonly nodes: readonly Node[];
  readonly #places: ReadonlyMap<Node, number>;
  readonly #byDomain = memoize((census: Census) => groupBy(this.nodes, (node) => census.domainOf(node)));

  constructor(nodes: readonly Node[]) {
    this.nodes = nodes;
    this.#places = new Map(nodes.map((node, place) => [node, place]));
  }

  /** Those where the going of these charges may have made room for the pod, or eased one of its ties. */
  openedBy(gone: readonly Charge[], { ties }: Pod): readonly Node[] {
    if (ties?.needs.length && gone.some(({ joins }) => joins?.length)) return this.nodes;
    const near = gone.flatMap(({ node, joins = [] }) => [
      node,
      ...joins.flatMap((census) =>
        ties?.avoids.includes(census) ? (this.#byDomain(census).get(census.domainOf(node) ?? '') ?? []) : [],
      ),
    ]);
    const places = this.#places;
    return [...new Set(near)]
      .filter((node) => places.has(node))
      .sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  }
}
