import { addCount, type Count, type Horizon, noCount } from '../model/topology-counts.js';
import type { TopologyCounts, Node } from '../model/read-only.js';

interface Changes {
  readonly domains: Map<string, Count>;
  readonly total: Count;
}

/** The topology counts as they would be with a plan carried out. */
export class PeerChanges {
  #changes: Map<TopologyCounts, Changes> | undefined;
  #fewest: WeakMap<TopologyCounts, { version: number; domains: number } & Partial<Record<Horizon, number>>> | undefined;

  post(topologyCounts: TopologyCounts, node: Node, count: Readonly<Count>, sign: 1 | -1): void {
    const domain = topologyCounts.homeOf(node);
    if (domain === undefined) return;
    let changes = (this.#changes ??= new Map<TopologyCounts, Changes>()).get(topologyCounts);
    if (!changes) this.#changes.set(topologyCounts, (changes = { domains: new Map(), total: noCount() }));
    if (!changes.domains.has(domain)) changes.domains.set(domain, noCount());
    addCount(changes.domains.get(domain) as Count, count, sign);
    addCount(changes.total, count, sign);
    this.#fewest?.delete(topologyCounts);
  }

  in(topologyCounts: TopologyCounts, domain: string, at: keyof Count): number {
    const { difference } = topologyCounts;
    if (difference) return this.in(difference.all, domain, at) - this.in(difference.except, domain, at);
    return (
      (topologyCounts.domains.get(domain)?.[at] ?? 0) +
      (this.#changes?.get(topologyCounts)?.domains.get(domain)?.[at] ?? 0)
    );
  }

  anywhere(topologyCounts: TopologyCounts, at: Horizon): number {
    return topologyCounts.total[at] + (this.#changes?.get(topologyCounts)?.total[at] ?? 0);
  }

  /**
   * The fewest pods in any of a spread's `domains`. With fewer pods than domains one is empty, and no walk is needed.
   */
  fewest(topologyCounts: TopologyCounts, domains: number, at: Horizon): number {
    if (this.anywhere(topologyCounts, at) < domains) return 0;
    let known = (this.#fewest ??= new WeakMap()).get(topologyCounts);
    if (known?.version !== topologyCounts.version || known.domains !== domains) {
      this.#fewest.set(topologyCounts, (known = { version: topologyCounts.version, domains }));
    }
    return (known[at] ??= this.#walk(topologyCounts, domains, at));
  }

  #walk(topologyCounts: TopologyCounts, domains: number, at: Horizon): number {
    const names = new Set([
      ...topologyCounts.domains.keys(),
      ...(this.#changes?.get(topologyCounts)?.domains.keys() ?? []),
    ]);
    let fewest = names.size < domains ? 0 : Infinity;
    for (const name of names) fewest = Math.min(fewest, this.in(topologyCounts, name, at));
    return fewest;
  }
}
