import { roundDown } from '../values/ceiling.js';

export interface Sharer {
  readonly min: number;
  readonly max: number;
  readonly weight: number;
}

/**
 * Weighted max-min shares of one resource: each gets `weight × level`, kept between its min and its max, at the
 * level that uses up `total`. The part of a min that rounding will take is shared, since nobody else could have it.
 */
export function fairShares(total: number, sharers: readonly Sharer[]): number[] {
  const shareAt = (level: number, { min, max, weight }: Sharer): number =>
    Math.min(max, Math.max(roundDown(min), weight * level));
  const lightest = sharers.reduce((least, { weight }) => (weight > 0 ? Math.min(least, weight) : least), Infinity);
  let [low, high] = [0, total / lightest];
  for (let middle = high / 2; low < middle && middle < high && high > 1e-9; middle = (low + high) / 2) {
    if (sharers.reduce((sum, sharer) => sum + shareAt(middle, sharer), 0) <= total) low = middle;
    else high = middle;
  }
  return sharers.map((sharer) => Math.max(shareAt(high, sharer), Math.min(sharer.min, sharer.max)));
}
