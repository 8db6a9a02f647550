import type { Sample } from '../../core/values/node-spec.js';
import { MAX_AMOUNT, MEASURED } from '../../core/values/resources.js';
import { parseQuantity } from '../quantity.js';
import { timeOf } from './time.js';

/** An item of metrics.k8s.io/v1beta1 nodes. Any server may stand behind that API, so nothing is taken for granted. */
export interface NodeMetrics {
  readonly metadata?: { readonly name?: string };
  readonly timestamp?: Date | string;
  readonly window?: string;
  readonly usage?: { readonly cpu?: string | number; readonly memory?: string | number };
}

const UNITS: Readonly<Record<string, number>> = { h: 3.6e6, m: 6e4, s: 1000, ms: 1, us: 1e-3, µs: 1e-3, ns: 1e-6 };
const PART = /(\d+(?:\.\d*)?|\.\d+)(ms|us|µs|ns|h|m|s)/g;

/** Undefined unless the item is whole: a missing figure must never read as an idle node. */
export function toSample(item: NodeMetrics | null | undefined): Sample | undefined {
  const node = item?.metadata?.name;
  const timestamp = item?.timestamp;
  const to = typeof timestamp === 'string' || timestamp instanceof Date ? timeOf(timestamp) : undefined;
  const window = goDuration(item?.window);
  if (!node || to === undefined || window === undefined) return undefined;
  const usage: Record<string, number> = {};
  for (const resource of MEASURED) {
    const amount = parseQuantity(resource, item.usage?.[resource] ?? '');
    if (amount === undefined || amount < 0) return undefined;
    usage[resource] = Math.min(amount, MAX_AMOUNT);
  }
  return { node, usage, from: to - Math.ceil(window), to };
}

/** Milliseconds of a duration as Go writes it, such as `1m0.5s`. */
function goDuration(text: unknown): number | undefined {
  if (typeof text !== 'string' || text === '' || text.length > 64 || text.replace(PART, '') !== '') return undefined;
  return [...text.matchAll(PART)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
}
