import { MAX_AMOUNT, type Resources } from '../../core/values/resources.js';
import { Memo } from '../memo.js';
import { parseNanos, toAmount } from '../quantity.js';

/** Quantities by resource name, as the API writes them. */
export type ResourceList = Readonly<Record<string, string | number>>;

/** Unrounded amounts, in billionths. */
export type ExactAmounts = Map<string, bigint>;

/** The larger quantity of each resource. One that is zero, negative or malformed is left out. */
export function exactAmountsOf(...lists: (ResourceList | undefined)[]): ExactAmounts {
  const exact: ExactAmounts = new Map();
  for (const list of lists) {
    for (const name in list) {
      const nanos = parseNanos(list[name] ?? 0) ?? 0n;
      if (nanos > (exact.get(name) ?? 0n)) exact.set(name, nanos);
    }
  }
  return exact;
}

export function addTo(total: ExactAmounts, part: ExactAmounts): ExactAmounts {
  for (const [name, nanos] of part) total.set(name, (total.get(name) ?? 0n) + nanos);
  return total;
}

export function raiseTo(total: ExactAmounts, least: ExactAmounts): ExactAmounts {
  for (const [name, nanos] of least) if (nanos > (total.get(name) ?? 0n)) total.set(name, nanos);
  return total;
}

export interface Rounded {
  /** Cut to `MAX_AMOUNT`. Equal tallies share one frozen object. */
  readonly resources: Resources;
  /** A resource that was cut. */
  readonly tooLarge?: string;
}

const shared = new Memo<Rounded>(4096);

export function rounded(exact: ExactAmounts): Rounded {
  let key = '';
  for (const [name, nanos] of exact) key += `${name}=${toAmount(name, nanos)},`;
  return shared.get(key, () => {
    const resources: Record<string, number> = {};
    let tooLarge: string | undefined;
    for (const [name, nanos] of exact) {
      // The core indexes plain objects by resource name, and would read an inherited member as an amount.
      if (name in Object.prototype) continue;
      const amount = toAmount(name, nanos);
      if (amount > MAX_AMOUNT) tooLarge ??= name;
      resources[name] = Math.min(amount, MAX_AMOUNT);
    }
    return { resources: Object.freeze(resources), tooLarge };
  });
}
