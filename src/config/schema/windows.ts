import { z } from 'zod';
import { gapOf, type WindowSettings } from '../../core/values/window.js';
import { LABEL_VALUE } from '../../kube/name-forms.js';
import { exceeds, LIMITS } from '../limits.js';
import { shown } from '../problem.js';
import { labelKey, QUEUE_NAME, queueReference } from './names.js';
import { duration, Fault, scalar, text } from './scalars.js';

const DAY = 86_400_000;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[Tt ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?([Zz]|[+-]\d\d(?::?\d\d)?)?$/;

function readDate(typed: string): number | Fault | undefined {
  const [, day, time, seconds = ':00', zone] = DATE.exec(typed) ?? [];
  if (day === undefined) return undefined;
  const local = `${day}T${time ?? '00:00'}${seconds}`;
  if (time === undefined || zone === undefined) {
    const lack = time === undefined ? 'time of day and no time zone' : 'time zone';
    return new Fault(`${shown(typed)} has no ${lack}; write ${local}Z for UTC, or give an offset as in ${local}+01:00`);
  }
  const offset = /z/i.test(zone) ? 'Z' : `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}`;
  const value = Date.parse(local + offset);
  // `Date.parse` takes 30 February for a day in March.
  const exists = !Number.isNaN(value) && new Date(`${day}T00:00:00Z`).toISOString().startsWith(day);
  return exists ? value : new Fault(`${shown(typed)} is not on the calendar`);
}

export const date = scalar(
  'a date with a time zone, such as 2030-01-05T03:00:00Z',
  { type: 'string', pattern: DATE.source },
  readDate,
);

/** A bare `true` is a common label value, and YAML reads it as a boolean. */
const labelValue = scalar(
  'a label value',
  { type: ['string', 'integer', 'boolean'], pattern: LABEL_VALUE.source },
  (typed) => (LABEL_VALUE.test(typed) ? typed : undefined),
);

const window = z
  .strictObject({
    name: text('a name of letters, digits, - and _', QUEUE_NAME).describe('Names it in reasons, Events and metrics.'),
    nodeSelector: z.record(labelKey, labelValue).optional().describe('The labels of its nodes. Default: every node.'),
    start: date.describe('When it starts, or first starts, with a time zone.'),
    duration: duration(1000, LIMITS.window).describe('How long it lasts.'),
    every: duration(60_000, LIMITS.window).optional().describe('From one start to the next. Default: it comes once.'),
    drain: duration(0, LIMITS.window)
      .optional()
      .describe(
        'From this long before a start, a pod with no time limit needs an estimate that ends in time. Default: 1d, or half the time between two occurrences if that is less.',
      ),
    queue: queueReference.optional().describe('The queue that the nodes are booked for. Default: they are closed.'),
  })
  .transform(({ nodeSelector = {}, drain, ...rest }): WindowSettings => ({
    ...rest,
    nodeSelector,
    drain: drain ?? Math.min(DAY, Math.floor(Math.max(0, gapOf(rest)) / 2)),
  }));

export const windows = z
  .array(window)
  .max(LIMITS.windows, exceeds('windows', LIMITS.windows))
  .nullish()
  .describe('Times in which nodes are closed for maintenance, or booked for one queue.');
