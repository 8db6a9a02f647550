import { z } from 'zod';
import { PERIODS } from '../../core/values/period.js';
import { WHEN_SPENT } from '../../core/values/settings.js';
import { hours } from './amounts.js';

export const budget = z
  .strictObject({
    hours,
    period: z.enum(PERIODS).default('month').describe('The calendar month, or the week from Monday, in UTC.'),
    whenSpent: z
      .enum(WHEN_SPENT)
      .default('last')
      .describe('With last, it then starts only what no other queue wants; with hold, nothing.'),
  })
  .describe('The resource-hours that it and the queues below may use in each period. Default: no limit.');
