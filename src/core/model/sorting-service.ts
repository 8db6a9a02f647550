import type { Resources } from '../values/resources.js';
import type { Node } from './node.js';
import { type Ranking, scoringInputsOf } from './ranking.js';
import type { Read } from './read-only.js';
import { type Search, SortedNodes } from './sorted-nodes.js';

/** How many orders are kept. The oldest is dropped. */
const MAX_ORDERS = 24;
/** How many nodes a pod passes over because it would strand their devices. */
const MAX_SPARED = 64;

interface Order {
  readonly ranking: Ranking;
  readonly sorted: SortedNodes;
  /** The nodes to re-sort before the next search. */
  readonly moved: Set<Node>;
}

/** Keeps one partition's nodes in order, for each ranking that is in use. Allocation asks it, never a policy. */
export class SortingService {
  readonly nodes = new Set<Node>();
  readonly #orders = new Map<string, Order>();
  readonly #resampled = new Set<Node>();
  #last: Order | undefined;

  /** Adds the node, or notes that its room has changed. It is re-sorted before the next search. */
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

  /** Notes that only the node's measured use has changed. Re-sorting it waits for the next `refresh`. */
  resampled(node: Node): void {
    if (this.nodes.has(node)) this.#resampled.add(node);
  }

  get needsRefresh(): boolean {
    return this.#resampled.size > 0;
  }

  refresh(): void {
    for (const { ranking, moved } of this.#orders.values()) {
      if (ranking.policy === 'least-utilized') for (const node of this.#resampled) moved.add(node);
    }
    this.#resampled.clear();
  }

  /** Whether the search and `accept` take any node. */
  has(search: Search, accept: (node: Node) => boolean): boolean {
    const last = this.#last?.ranking;
    const serves = last?.devices.every((name) => search.size[name]);
    const ranking = last && serves ? last : scoringInputsOf(search).ranking('least-utilized', true);
    return this.#sortedBy(ranking).find(search, accept) !== undefined;
  }

  /** The best `count` nodes among those that the search and `accept` take. `size` is what would be put on each. */
  findSome(
    ranking: Ranking,
    search: Search,
    count: number,
    accept: (node: Node) => boolean,
    size = search.size,
  ): Node[] {
    const [found, spared]: [Node[], Node[]] = [[], []];
    this.#sortedBy(ranking).find(search, (node) => {
      if (!accept(node)) return false;
      if (spared.length >= MAX_SPARED || (spared[0] && ranking.tierOf(node) > ranking.tierOf(spared[0])))
        found.push(...spared.splice(0));
      (ranking.penaltyOn(node, size) > 0 ? spared : found).push(node);
      return found.length >= count;
    });
    return spared.length > 0 || found.length > count ? [...found, ...spared].slice(0, count) : found;
  }

  #sortedBy(ranking: Ranking): SortedNodes {
    let order = this.#orders.get(ranking.key);
    if (!order) {
      if (this.#orders.size >= MAX_ORDERS) this.#orders.delete(this.#orders.keys().next().value as string);
      this.#orders.set(
        ranking.key,
        (order = { ranking, sorted: new SortedNodes(ranking.score), moved: new Set(this.nodes) }),
      );
    }
    if (order.moved.size > 0) {
      for (const node of order.moved) {
        if (ranking.ranks(node)) order.sorted.put(node);
        else order.sorted.remove(node);
      }
      order.moved.clear();
    }
    this.#last = order;
    return order.sorted;
  }
}

/** The best for that size among a few given nodes that `accept` takes. They need not share a partition. */
export function bestOf<N extends Read<Node>>(
  ranking: Read<Ranking>,
  size: Resources,
  nodes: readonly N[],
  accept: (node: N) => boolean,
): N | undefined {
  const scoreOf = ranking.score;
  let best: N | undefined;
  let lowest = Infinity;
  for (const node of nodes) {
    const base = node.scoreBy(scoreOf);
    if (base >= lowest) continue;
    const score = base + ranking.penaltyOn(node, size);
    if (score >= lowest || !accept(node)) continue;
    best = node;
    lowest = score;
  }
  return best;
}
