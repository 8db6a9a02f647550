import { z } from 'zod';
import { labelKey } from '../../config/schema/names.js';
import { Fault, flag, integer, scalar, text } from '../../config/schema/scalars.js';
import { MAX_GANG_SIZE, POD_CLASSES } from '../../core/values/pod-spec.js';
import { NODE_POLICIES } from '../../core/values/settings.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { label, readValue, size, span, timeLimit, usage } from './values.js';

const labels = z.record(labelKey, text('a label value', /^.{0,63}$/));

const drawn = z
  .strictObject({ min: span.optional(), max: span.optional(), mean: span.optional() })
  .refine(
    ({ min, max, mean }) => mean !== undefined || (min !== undefined && max !== undefined),
    'give min and max for an even spread, or mean for an exponential one',
  )
  .refine(({ min = 0, max = Infinity }) => min <= max, 'min is more than max');

const lifetime = scalar('a duration such as 5m, { min, max }, { mean } or forever', {}, (typed): number | Fault =>
  typed.toLowerCase() === 'forever' ? Infinity : readValue(span, typed),
);

const nodeGroup = z.strictObject({
  name: label,
  count: integer(0, SIMULATION_LIMITS.nodes).default(1),
  autoscale: z
    .strictObject({ max: integer(1, SIMULATION_LIMITS.nodes), delay: span.default(120_000), gap: span.default(0) })
    .optional(),
  resources: size,
  labels: labels.optional(),
  domains: z.record(labelKey, integer(1, SIMULATION_LIMITS.nodes)).optional(),
  softTaints: z.array(labelKey).optional(),
});

const term = z.strictObject({ topologyKey: labelKey, job: label.optional() });
const spread = term.extend({ maxSkew: integer(1).default(1), minDomains: integer(1).default(1) });

const job = z.strictObject({
  name: label,
  count: integer(0, SIMULATION_LIMITS.pods).default(1),
  pods: integer(1, SIMULATION_LIMITS.pods).default(1),
  gang: flag.default(false),
  gangSize: integer(1, MAX_GANG_SIZE).optional(),
  gangName: label.optional(),
  topologyRequired: labelKey.optional(),
  topologyPreferred: labelKey.optional(),
  app: label.optional(),
  driver: z.strictObject({ resources: size, appMinimum: size.optional() }).optional(),
  start: span.default(0),
  every: z.union([span, drawn]).default(0),
  duration: z.union([lifetime, drawn]),
  timeLimit: timeLimit.optional(),
  resources: size,
  usage: usage.optional(),
  queue: label.optional(),
  class: z.enum(POD_CLASSES).optional(),
  priority: integer(-1e9).optional(),
  namespace: label.optional(),
  user: label.optional(),
  nodePolicy: z.enum(NODE_POLICIES).optional(),
  nodeSelector: labels.optional(),
  preferNodes: z.array(label).optional(),
  tolerations: z.array(labelKey).default([]),
  hostPorts: z.array(integer(1, 65_535)).default([]),
  affinity: z.array(term).default([]),
  antiAffinity: z.array(term).default([]),
  spread: z.array(spread).default([]),
});

/** The minimum of each submission's gang, if it is one. */
export function gangSizeOf({ gang, gangSize, pods }: Job): number | undefined {
  return gangSize ?? (gang ? pods : undefined);
}

function checkGang(given: Job, context: z.RefinementCtx): void {
  const fail = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', path, message });
  const gangSize = gangSizeOf(given);
  if (gangSize !== undefined && gangSize > MAX_GANG_SIZE) fail(`a gang has at most ${MAX_GANG_SIZE} pods`);
  for (const key of ['gangName', 'topologyRequired', 'topologyPreferred'] as const) {
    if (gangSize === undefined && given[key] !== undefined) fail('needs gang or gangSize', key);
  }
}

function checkCount({ count, autoscale }: NodeGroup, context: z.RefinementCtx): void {
  const fail = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', path, message });
  if (count === 0 && !autoscale) fail('is 0, and the group has no autoscale', 'count');
  if (autoscale && autoscale.max < count) fail('is less than count', 'autoscale', 'max');
}

export const scenarioSchema = z.strictObject({
  seed: integer(0).optional(),
  nodes: z.array(nodeGroup.superRefine(checkCount)).default([]),
  jobs: z.array(job.superRefine(checkGang)),
});

export type Job = z.infer<typeof job>;
export type JobTerm = z.infer<typeof term>;
export type NodeGroup = z.infer<typeof nodeGroup>;
