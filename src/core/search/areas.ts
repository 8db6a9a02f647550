import { sizeOf } from '../model/ask.js';
import type { Node } from '../model/read-only.js';
import { groupBy } from '../values/group-by.js';
import { dominantShare, fits, minus, sum } from '../values/resources.js';
import type { AskBid } from './proposal.js';

/** Some of a partition's nodes, in which a whole gang is to sit. Without `nodes`, it is all of them. */
export interface Area {
  readonly nodes?: readonly Node[];
}

export const EVERYWHERE: Area = {};

/**
 * Where to try the gang, in turn. Members that need each other are tried domain by domain, the roomiest first, since
 * the best node for the first of them may lie in a domain that cannot hold the rest.
 */
export function* areasOf({ pods, account }: AskBid): Generator<Area> {
  yield EVERYWHERE;
  const joined = new Set(pods.flatMap(({ ties }) => ties?.joins ?? []));
  const needed = new Set(pods.flatMap(({ ties }) => ties?.needs ?? []));
  for (const census of needed) {
    if (!joined.has(census)) continue;
    const domains = groupBy(account.partition.nodes, (node) => census.domainOf(node));

    const size = sizeOf(pods.filter(({ ties }) => ties?.needs.includes(census)));
    const gapOf = (nodes: readonly Node[]): number =>
      dominantShare(minus(size, sum(nodes.map(({ room }) => room))), size);
    const large = [...domains.values()].filter((nodes) => fits(size, sum(nodes.map(({ capacity }) => capacity))));
    yield* large.map((nodes) => ({ nodes, gap: gapOf(nodes) })).sort((a, b) => a.gap - b.gap);
  }
}
