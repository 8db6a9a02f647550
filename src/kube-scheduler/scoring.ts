import { dominantShare, minus } from '../core/values/resources.js';
import type { Cache } from './cache.js';

/** The extender's scores decide; among equals the least requested node does, as with the stock scoring. */
export function bestNode(cache: Cache, names: readonly string[], scores: readonly number[]): string | undefined {
  let best: string | undefined;
  let most = -Infinity;
  names.forEach((name, index) => {
    const node = cache.nodes.get(name);
    if (!node) return;
    const { allocatable } = node.spec;
    const score = (scores[index] ?? 0) - dominantShare(minus(allocatable, node.free), allocatable);
    if (score > most) [best, most] = [name, score];
  });
  return best;
}
