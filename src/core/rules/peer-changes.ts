import { addCount, type Count, type Horizon, noCount } from '../model/census.js';
import type { Census, Node } from '../model/read-only.js';

interface Changes {
  readonly domains: Map<string, Count>;
  readonly total: Count;
}

/** The topology counts as they would be with a plan carried out. */
export class PeerChanges {
  #changes: Map<Census, Changes> | undefined;
  #fewest: WeakMap<Census, { version: number; domains: number } & Partial<Record<Horizon, number>>> | undefined;

  post(census: Census, node: Node, count: Readonly<Count>, sign: 1 | -1): void {
    const domain = census.homeOf(node);
    if (domain === undefined) return;
    let changes = (this.#changes ??= new Map<Census, Changes>()).get(census);
    if (!changes) this.#changes.set(census, (changes = { domains: new Map(), total: noCount() }));
    if (!changes.domains.has(domain)) changes.domains.set(domain, noCount());
    addCount(changes.domains.get(domain) as Count, count, sign);
    addCount(changes.total, count, sign);
    this.#fewest?.delete(census);
  }

  in(census: Census, domain: string, at: keyof Count): number {
    return (census.domains.get(domain)?.[at] ?? 0) + (this.#changes?.get(census)?.domains.get(domain)?.[at] ?? 0);
  }

  anywhere(census: Census, at: Horizon): number {
    return census.total[at] + (this.#changes?.get(census)?.total[at] ?? 0);
  }

  /**
   * The fewest pods in any of a spread's `domains`. With fewer pods than domains one is empty, and no walk is needed.
   */
  fewest(census: Census, domains: number, at: Horizon): number {
    if (this.anywhere(census, at) < domains) return 0;
    let known = (this.#fewest ??= new WeakMap()).get(census);
    if (known?.version !== census.version || known.domains !== domains) {
      this.#fewest.set(census, (known = { version: census.version, domains }));
    }
    return (known[at] ??= this.#walk(census, domains, at));
  }

  #walk(census: Census, domains: number, at: Horizon): number {
    const names = new Set([...census.domains.keys(), ...(this.#changes?.get(census)?.domains.keys() ?? [])]);
    let fewest = names.size < domains ? 0 : Infinity;
    for (const name of names) fewest = Math.min(fewest, this.in(census, name, at));
    return fewest;
  }
}
