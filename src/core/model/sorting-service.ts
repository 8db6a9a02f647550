import type { NodePolicy } from '../values/settings.js';
import { NODE_SCORES, type NodeScore } from './node-policies.js';
import type { Node } from './node.js';
import type { Read } from './read-only.js';
import { type Search, SortedNodes } from './sorted-nodes.js';

interface Order {
  readonly sorted: SortedNodes;
  /** To be moved before the next search. */
  readonly moved: Set<Node>;
}

/** Keeps one partition's nodes in order, for each policy that is in use. Allocation asks it, never a policy. */
export class SortingService {
  readonly nodes = new Set<Node>();
  readonly #orders = new Map<NodeScore, Order>();
  readonly #resampled = new Set<Node>();

  /** The node is new, or its room has changed: it moves at once. */
  put(node: Node): void {
    this.nodes.add(node);
    for (const { moved } of this.#orders.values()) moved.add(node);
  }

  remove(node: Node): void {
    this.nodes.delete(node);
    this.#resampled.delete(node);
    for (const { sorted, moved } of this.#orders.values()) {
      sorted.remove(node);
      moved.delete(node);
    }
  }

  /** Only its measured use has changed: it moves at the next `refresh`. */
  resampled(node: Node): void {
    if (this.nodes.has(node)) this.#resampled.add(node);
  }

  get needsRefresh(): boolean {
    return this.#resampled.size > 0;
  }

  refresh(): void {
    const order = this.#orders.get(NODE_SCORES['least-utilized']);
    for (const node of this.#resampled) order?.moved.add(node);
    this.#resampled.clear();
  }

  /** The policy's best node among those that the search and `accept` take. */
  find(policy: NodePolicy, search: Search, accept: (node: Node) => boolean): Node | undefined {
    const score = NODE_SCORES[policy];
    let order = this.#orders.get(score);
    if (!order) this.#orders.set(score, (order = { sorted: new SortedNodes(score), moved: new Set(this.nodes) }));
    if (order.moved.size > 0) {
      for (const node of order.moved) order.sorted.put(node);
      order.moved.clear();
    }
    return order.sorted.find(search, accept);
  }

  /** As `find`, the best `count` of them. */
  findSome(policy: NodePolicy, search: Search, count: number, accept: (node: Node) => boolean): Node[] {
    const found: Node[] = [];
    this.find(policy, search, (node) => accept(node) && found.push(node) >= count);
    return found;
  }
}

/** The policy's best among a few given nodes that `accept` takes. They need not share a partition. */
export function bestOf<N extends Read<Node>>(
  policy: NodePolicy,
  nodes: readonly N[],
  accept: (node: N) => boolean,
): N | undefined {
  const scoreOf = NODE_SCORES[policy];
  let best: N | undefined;
  let lowest = Infinity;
  for (const node of nodes) {
    const score = node.scoreBy(scoreOf);
    if (score >= lowest || !accept(node)) continue;
    best = node;
    lowest = score;
  }
  return best;
}
