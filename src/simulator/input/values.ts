import { z } from 'zod';
import { amounts } from '../../config/schema/amounts.js';
import { duration, Fault, percent, scalar, text } from '../../config/schema/scalars.js';
import { formatDuration, parseDuration } from '../../core/values/duration.js';
import { MAX_AMOUNT } from '../../core/values/resources.js';
import { SIMULATION_LIMITS } from '../limits.js';

export const label = text('a name of up to 253 characters', /^.{1,253}$/);

/** As the config file's durations, but for years: no timer has to hold it. */
export const span = scalar('a duration such as 30s, 5m, 1h30m or 2d', {}, (typed) => {
  const ms = parseDuration(typed);
  if (ms === undefined) return new Fault(duration().safeParse(typed).error?.issues[0]?.message ?? typed);
  return ms <= SIMULATION_LIMITS.time ? ms : new Fault(`must be at most ${formatDuration(SIMULATION_LIMITS.time)}`);
});

export const timeLimit = span.refine((ms) => ms >= 1000, 'must be at least 1s');

export const usage = z.union([
  percent.transform((share) => ({ cpu: share, memory: share })),
  z.strictObject({ cpu: percent, memory: percent }),
]);

/** The size of one pod or node. */
export const size = amounts.superRefine((read, context) => {
  const fail = (name: string, message: string): void => context.addIssue({ code: 'custom', path: [name], message });
  for (const [name, amount] of Object.entries(read)) {
    if (amount > MAX_AMOUNT) fail(name, 'is more than one pod or node may have');
    if (name === 'memory' && amount > 0 && amount < 2 ** 20) {
      fail(name, `is only ${amount} bytes; give a unit, such as Mi or Gi`);
    }
  }
});

/** Reads one value with a schema that was made for a file. */
export function readValue<T>(schema: z.ZodType<T>, typed: unknown): T | Fault {
  const { success, data, error } = schema.safeParse(typed);
  return success ? data : new Fault(error.issues[0]?.message ?? error.message);
}
