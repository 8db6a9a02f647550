import { z } from 'zod';
import { DURATION_PATTERN, formatDuration, parseDuration } from '../../core/values/duration.js';
import { LIMITS } from '../limits.js';
import { shown } from '../problem.js';

const NUMBER = String.raw`\+?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?`;
const IS_NUMBER = new RegExp(`^${NUMBER}$`);
const SWITCH = new Map(
  [true, false].flatMap((on) => (on ? ['true', 'yes', 'on'] : ['false', 'no', 'off']).map((word) => [word, on])),
);

/** Why a reader refuses a text, where more can be said than what was expected. */
export class Fault {
  constructor(readonly cause: string) {}
}

/**
 * A value that is read from its text, so that quotes never change its meaning. `json` is what editors are told to
 * accept, and `read` gives undefined for a text that is not what is `expected`.
 */
export function scalar<T>(
  expected: string,
  json: z.GlobalMeta,
  read: (text: string) => T | Fault | undefined,
): z.ZodType<T> {
  return z
    .unknown()
    .transform((input, context): T => {
      const isScalar = typeof input === 'string' || typeof input === 'number' || typeof input === 'boolean';
      const value = isScalar ? read(String(input).trim()) : undefined;
      if (value !== undefined && !(value instanceof Fault)) return value;
      if (!isScalar) context.addIssue({ code: 'invalid_type', expected, input });
      else
        context.addIssue({
          code: 'custom',
          message: value instanceof Fault ? value.cause : `expected ${expected}, found ${shown(input)}`,
        });
      return z.NEVER;
    })
    .meta(json);
}

export function text(expected: string, pattern: RegExp): z.ZodType<string> {
  return scalar(expected, { type: ['string', 'integer'], pattern: pattern.source }, (typed) =>
    pattern.test(typed) ? typed : undefined,
  );
}

/** Takes YAML 1.1's words too, as Helm and kubectl do. */
export const flag = scalar('true or false', { type: 'boolean' }, (typed) => SWITCH.get(typed.toLowerCase()));

export function integer(minimum: number, maximum = 1e9): z.ZodType<number> {
  return scalar(`a whole number from ${minimum} to ${maximum}`, { type: 'integer', minimum, maximum }, (typed) => {
    const value = IS_NUMBER.test(typed.replace(/^-/, '')) ? Number(typed) : NaN;
    return Number.isInteger(value) && value >= minimum && value <= maximum ? value : undefined;
  });
}

export const factor = scalar(
  'a number above 0, up to 1000000',
  { type: 'number', exclusiveMinimum: 0, maximum: 1e6 },
  (typed) => (IS_NUMBER.test(typed) && Number(typed) > 0 && Number(typed) <= 1e6 ? Number(typed) : undefined),
);

export function readPercent(typed: string): number | Fault | undefined {
  const digits = typed.replace(/\s?%$/, '');
  if (/^\d+,\d+$/.test(digits)) return new Fault(`${shown(typed)} has a comma; write decimals with a point`);
  const value = IS_NUMBER.test(digits) ? Number(digits) : NaN;
  if (digits === typed && value > 0 && value < 1) {
    return new Fault(`${typed} is ambiguous; write ${Number((value * 100).toPrecision(12))}% or ${typed}%`);
  }
  return value <= 100 ? value : undefined;
}

export const PERCENT_JSON = { type: ['number', 'string'], minimum: 0, maximum: 100, pattern: `^${NUMBER} ?%?$` };

export const percent = scalar('a percentage from 0% to 100%', PERCENT_JSON, readPercent);

export function duration(least = 0, most: number = LIMITS.duration): z.ZodType<number> {
  const json = { type: ['string', 'integer'], minimum: 0, maximum: 0, pattern: DURATION_PATTERN };
  return scalar('a duration such as 500ms, 15s, 2m or 1h30m', json, (typed) => {
    const ms = parseDuration(typed);
    if (ms === undefined) {
      return IS_NUMBER.test(typed)
        ? new Fault(`${typed} is ambiguous without a unit; write ${typed}s, ${typed}ms or ${typed}m`)
        : undefined;
    }
    if (ms >= least && ms <= most) return ms;
    return new Fault(`must be from ${formatDuration(least)} to ${formatDuration(most)}, found ${typed}`);
  });
}

/** Kubernetes counts these in seconds. */
export const timeLimit = duration(1000, LIMITS.timeLimit).refine((ms) => ms % 1000 === 0, 'must be whole seconds');
