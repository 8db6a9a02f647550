import type { TopologyCounts, Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import { mayUse } from '../rules/eligibility.js';
import type { Plan } from '../rules/plan.js';
import { groupBy } from '../values/group-by.js';
import { memoize } from '../values/memoize.js';
import type { Stepwise } from '../values/stepwise.js';

/** The cost of a look at a node, in units of making room on one. */
const LOOK = 1 / 64;

/** The candidate nodes for a gang's members, and how to make room for a member that fits on none. */
export interface CandidatesWithVictims {
  /** The nodes to try for a shape, the best first. */
  readonly nodesFor: (shape: Shape) => readonly Node[];
  /** Changes the plan so that some node takes the pod. */
  readonly makeRoom: (pod: Pod) => MadeRoom | undefined;
}

export interface MadeRoom {
  readonly node: Node;
  /** The charges that the plan removed to make the room. */
  readonly gone: readonly Charge[];
  /** On how many nodes victims were chosen, to compare them. */
  readonly compared: number;
}

/**
 * Fills node after node, and calls `makeRoom` when none is left. After that it retries only the nodes that the removed
 * pods may have opened. Returns whether it placed every member.
 */
export function* assignWithVictims(
  state: State,
  plan: Plan,
  members: readonly Pod[],
  candidates: CandidatesWithVictims,
): Stepwise<boolean> {
  const listOf = memoize((shape: Shape) => new NodeList(candidates.nodesFor(shape)));
  let [nodes, from]: [readonly Node[], number] = [[], 0];
  for (const [seated, pod] of members.entries()) {
    const list = listOf(pod.shape as Shape);
    if (pod.shape !== members[seated - 1]?.shape || pod.interPod?.spreads.length) [nodes, from] = [list.nodes, 0];
    const first = from;
    while (from < nodes.length && !mayUse(state, pod, nodes[from] as Node, plan)) from++;
    const made = nodes[from] ? undefined : candidates.makeRoom(pod);
    const node = nodes[from] ?? made?.node;
    if (!node) return false;
    plan.assign(pod, node);
    const work = (made?.compared ?? 1) + LOOK * (from - first);
    if (made) [nodes, from] = [list.openedBy(made.gone, pod), 0];
    yield work;
  }
  return true;
}

/** One shape's nodes, the best first. */
class NodeList {
  readonly nodes: readonly Node[];
  readonly #places: ReadonlyMap<Node, number>;
  readonly #byDomain = memoize((topologyCounts: TopologyCounts) =>
    groupBy(this.nodes, (node) => topologyCounts.domainOf(node)),
  );

  constructor(nodes: readonly Node[]) {
    this.nodes = nodes;
    this.#places = new Map(nodes.map((node, place) => [node, place]));
  }

  /** The nodes where removing these charges may have made room for the pod, or eased an inter-pod constraint. */
  openedBy(gone: readonly Charge[], { interPod }: Pod): readonly Node[] {
    if (interPod?.needs.length && gone.some(({ joins }) => joins?.length)) return this.nodes;
    const near = gone.flatMap(({ node, joins }) => [
      node,
      ...(interPod?.avoids ?? []).flatMap((topologyCounts) =>
        topologyCounts.includes(joins)
          ? (this.#byDomain(topologyCounts).get(topologyCounts.domainOf(node) ?? '') ?? [])
          : [],
      ),
    ]);
    const places = this.#places;
    return [...new Set(near)]
      .filter((node) => places.has(node))
      .sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  }
}
