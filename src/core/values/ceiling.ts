import type { Shortfall } from './refusal.js';
import type { Resources } from './resources.js';
import type { Portion } from './settings.js';

/** An upper bound on every resource: `amounts` for those named, `rest` for all others but pod slots. */
export interface Ceiling {
  readonly amounts: Resources;
  readonly rest: number;
}

export const NO_CEILING: Ceiling = { amounts: {}, rest: Infinity };

export function limitOf({ amounts, rest }: Ceiling, name: string): number {
  return amounts[name] ?? (name === 'pods' ? Infinity : rest);
}

export function lower(a: Ceiling, b: Ceiling): Ceiling {
  const amounts: Record<string, number> = {};
  for (const name in { ...a.amounts, ...b.amounts }) amounts[name] = Math.min(limitOf(a, name), limitOf(b, name));
  return { amounts, rest: Math.min(a.rest, b.rest) };
}

/** Rounds down, but never by the error of a decimal percentage: 29% of 100 is 29. */
export function roundDown(amount: number): number {
  return Math.floor(amount + 1e-6);
}

/** The ceiling that a portion stands for, where percentages are of `whole`. */
export function portionOf(portion: Portion, whole: Ceiling): Ceiling {
  if ('amounts' in portion) return { amounts: portion.amounts, rest: Infinity };
  const amounts: Record<string, number> = {};
  for (const name in whole.amounts) {
    if (name !== 'pods') amounts[name] = roundDown((limitOf(whole, name) * portion.percent) / 100);
  }
  return { amounts, rest: whole.rest };
}

/**
 * A resource in which `size` on top of `used` would pass the ceiling. One that `size` passes alone is preferred, since
 * waiting cannot cure that.
 */
export function shortfall(size: Resources, ceiling: Ceiling, used: (name: string) => number): Shortfall | undefined {
  let found: Shortfall | undefined;
  for (const resource in size) {
    const asked = size[resource] ?? 0;
    const limit = limitOf(ceiling, resource);
    if (asked <= 0 || limit === Infinity || used(resource) + asked <= limit) continue;
    if (!found || (asked > limit && found.asked <= found.limit))
      found = { resource, asked, used: used(resource), limit };
  }
  return found;
}
