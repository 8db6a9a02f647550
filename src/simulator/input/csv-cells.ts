import { shown } from '../../config/problem.js';
import { Fault } from '../../config/schema/scalars.js';
import { formatDuration, parseDuration } from '../../core/values/duration.js';
import { memoize } from '../../kube/memo.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { readValue, size } from './values.js';

export const TIME_UNITS = { ns: 1e-6, us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
export type TimeUnit = keyof typeof TIME_UNITS;

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$/;
const GROUPED = /^[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*$/;
const CLOCK = /^(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)$/;
const NO_LIMIT = /^(unlimited|infinite|none|partition_limit|-1)$/i;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?$/;

/**
 * A cell as a number, or undefined if it is something else. A file that is not separated by commas may have decimal
 * commas; there `1,234` and `1.234` could each be a thousand times more, and are refused.
 */
export function readNumber(text: string, delimiter: string): number | Fault | undefined {
  const mayHaveDecimalCommas = delimiter !== ',';
  if (GROUPED.test(text) && (text.includes(',') || delimiter === ';')) {
    return new Fault(`${shown(text)} is ambiguous; save numbers with no thousands separator, and commas between cells`);
  }
  const plain = mayHaveDecimalCommas ? text.replace(/^(\d+),(\d+)$/, '$1.$2') : text;
  if (!NUMBER.test(plain)) return undefined;
  return Number.isFinite(Number(plain)) ? Number(plain) : new Fault(`${shown(text)} is too large`);
}

/** Milliseconds, from a number in `unit`, `1h30m` or `[days-]hh:mm:ss`. */
export function readSpan(text: string, unit: TimeUnit, delimiter: string): number | Fault {
  const ms = readElapsed(text, unit, delimiter);
  if (ms === undefined) return new Fault(`expected a number, 1h30m or hh:mm:ss, found ${shown(text)}`);
  if (ms instanceof Fault || ms <= SIMULATION_LIMITS.time) return ms;
  return new Fault(`${shown(text)} is longer than ${formatDuration(SIMULATION_LIMITS.time)}; is its unit ${unit}?`);
}

/** As `readSpan`. Undefined for 0, and for the words by which batch systems mean no limit. */
export function readLimit(text: string, unit: TimeUnit, delimiter: string): number | Fault | undefined {
  const ms = NO_LIMIT.test(text) ? 0 : readSpan(text, unit, delimiter);
  return ms === 0 ? undefined : ms;
}

/** As `readSpan`, or from an ISO 8601 timestamp, which is UTC unless it says otherwise. */
export function readMoment(text: string, unit: TimeUnit, delimiter: string): number | Fault {
  const [, day, time, zone = 'Z'] = TIMESTAMP.exec(text.replaceAll('/', '-')) ?? [];
  const stamp = Date.parse(`${day}T${time}${zone.replace('UTC', 'Z')}`);
  const real = day !== undefined && !Number.isNaN(stamp) && new Date(day).toISOString().startsWith(day);
  if (real) return stamp;
  const ms = readElapsed(text, unit, delimiter);
  return ms ?? new Fault(`expected a number or a time such as 2024-03-01T09:30:00Z, found ${shown(text)}`);
}

function readElapsed(text: string, unit: TimeUnit, delimiter: string): number | Fault | undefined {
  const number = readNumber(text, delimiter);
  if (number instanceof Fault) return number;
  if (number !== undefined) {
    return number < 0 ? new Fault(`must not be negative, found ${text}`) : Math.round(number * TIME_UNITS[unit]);
  }
  const [, days = '0', hours, minutes, seconds] = CLOCK.exec(text) ?? [];
  return parseDuration(hours === undefined ? text : `${days}d${hours}h${minutes}m${seconds}s`);
}

/** Reads Kubernetes quantities. `unit` is the suffix that a bare number is given. */
export function amountReader(resource: string, unit: string, delimiter: string): (text: string) => number | Fault {
  return memoize(4096, (text: string) => {
    const number = readNumber(text, delimiter);
    if (number instanceof Fault) return number;
    if (number === undefined && !/\d/.test(text)) return new Fault(`expected a quantity, found ${shown(text)}`);
    const read = readValue(size, { [resource]: number === undefined ? text : `${number}${unit}` });
    return read instanceof Fault ? read : (read[resource] ?? 0);
  });
}
