import { z } from 'zod';
import { DEVICE_POLICIES, NODE_POLICIES, QUEUE_POLICIES, type QueueSettings } from '../../core/values/settings.js';
import { LIMITS } from '../limits.js';
import { partitionName, portion, someAmounts } from './amounts.js';
import { budget } from './budget.js';
import { namespaceGlob, queueReference } from './names.js';
import { partitionOrder } from './pools.js';
import { duration, factor, flag, integer, percent, timeLimit } from './scalars.js';

const capacity = portion.describe(
  "The guarantee: amounts, or a percentage of what the parent's guarantee leaves after its children's amounts.",
);
const ceilings = {
  max: portion.describe("The ceiling: amounts, or a percentage of the parent's ceiling. Default: none."),
  opportunisticMax: portion.describe(
    'The ceiling on opportunistic use. A device that it does not name also counts against max. Default: max.',
  ),
  lendingLimit: portion.describe('How much of its guarantee others may use. The rest is never lent. Default: all.'),
};

export const historyHalfLife = duration(0, LIMITS.halfLife);

const anyQueue = {
  ...ceilings,
  weight: factor.describe('Divides what siblings with a capacity leave; under a fair parent, everything. Default: 1.'),
  priority: integer(-(2 ** 31), 2 ** 31 - 1).describe(
    'Orders siblings under fifo, and breaks ties under other policies. Higher goes first. Default: 0.',
  ),
  policy: z
    .enum(QUEUE_POLICIES)
    .describe('Orders its children or applications. Default: capacity for a parent, fifo for a leaf.'),
  historyHalfLife: historyHalfLife.describe(
    "With policy fair: past use orders its children, or a leaf's users, and counts half as much after this long. Default: no history.",
  ),
  partitions: z
    .record(partitionName, z.strictObject({ capacity, ...ceilings }).partial())
    .describe(
      'Overrides capacity, max, opportunisticMax and lendingLimit by partition. "" is the nodes without partitionLabel.',
    ),
  partitionOrder,
  totalMax: someAmounts.describe('A ceiling on its use in all partitions together. Default: none.'),
  budget,
  state: z
    .enum(['running', 'stopped', 'paused'])
    .describe(
      'A stopped queue, and all below it, refuses new applications. A paused one takes work, and starts none. Default: running.',
    ),
  nodePolicy: z.enum(NODE_POLICIES).describe('The order in which nodes are tried. Inherited.'),
  devicePolicy: z.enum(DEVICE_POLICIES).describe('Whether pods are packed by their devices. Inherited.'),
  trustUserAnnotation: flag.describe('Whether bobbin.io/user is heeded. Inherited. Default: false.'),
  defaultTimeLimit: timeLimit.describe(
    'The time limit of a pod that gives none, unless it is a service. Inherited. Default: maxTimeLimit.',
  ),
  maxTimeLimit: timeLimit.describe('A pod with a longer time limit is refused. Inherited. Default: none.'),
  minRunTime: duration(0).describe('Reclaim leaves a pod alone until it has run this long. Inherited. Default: 0.'),
  preemptible: flag.describe(
    'If false, reclaim never evicts its pods, and it borrows only if given a max. Inherited. Default: true.',
  ),
  reservations: flag.describe('Whether its pods may reserve nodes. Inherited. Default: true.'),
  localityDelay: flag.describe(
    'Whether its pods wait for the nodes of bobbin.io/prefer-nodes. Inherited. Default: true.',
  ),
  evictionWarnings: flag.describe(
    'Whether its pods get a warning and reclaim.grace before reclaim evicts them. Inherited. Default: true.',
  ),
};

const leafOnly = {
  minUserLimitPercent: percent.describe(
    'Leaves only. Active users share the queue evenly, but none is held below this percentage. Default: 100, which limits nobody.',
  ),
  userLimitFactor: factor.describe('Leaves only. One user may take this many times the guarantee. Default: no limit.'),
  maxRunningApps: integer(0).describe('Leaves only. Further applications wait. Default: no limit.'),
  maxPerApp: portion.describe(
    "Leaves only. The most that one application holds: amounts, or a percentage of the leaf's ceiling. Default: no limit.",
  ),
  maxDriverShare: percent.describe(
    "Leaves only. The percentage of the leaf's ceiling that drivers may hold; one always may. Default: 50%.",
  ),
};

export const LEAF_KEYS = Object.keys(leafOnly) as (keyof typeof leafOnly)[];

/** What each leaf that a placement rule makes is given. */
export const template = z.strictObject({ ...anyQueue, ...leafOnly }).partial();

export const queue: z.ZodType<QueueSettings> = z
  .strictObject({
    name: queueReference.describe('Up to 63 letters, digits, - and _. Unique among its siblings.'),
    capacity: capacity.optional(),
    namespaces: z
      .array(namespaceGlob)
      .optional()
      .describe(
        'Who may submit; * stands for any text. A pod must match the list of its leaf and of every ancestor. Default: all.',
      ),
    ...template.shape,
    queues: z
      .array(z.lazy(() => queue))
      .optional()
      .describe('Its children. A queue with none is a leaf, which takes pods.'),
  })
  .meta({ id: 'queue' });
