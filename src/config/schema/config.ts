import { z } from 'zod';
import { formatDuration } from '../../core/values/duration.js';
import {
  DEFAULT_SETTINGS as DEFAULTS,
  DEVICE_POLICIES,
  NODE_POLICIES,
  type PlacementRule,
  QUEUE_POLICIES,
} from '../../core/values/settings.js';
import { exceeds, LIMITS } from '../limits.js';
import { adopt } from './adopt.js';
import { amounts, partitionName } from './amounts.js';
import { deviceMapping } from './devices.js';
import { labelKey, namespaceGlob, queueReference, schedulerName } from './names.js';
import { countsAs, partitionTolerations } from './pools.js';
import { historyHalfLife, queue, template } from './queue.js';
import { duration, flag, integer } from './scalars.js';
import { setting, tuning } from './tuning.js';
import { windows } from './windows.js';

export const API_VERSION = 'bobbin.io/v1';
const IDLE_AFTER = 300_000;

const leafPerNamespace = z.strictObject({
  limit: setting(integer(1, LIMITS.queues), 100, 'The most leaves that the rule makes.'),
  idleAfter: setting(
    duration(),
    IDLE_AFTER,
    'A leaf with no pods for this long is removed.',
    formatDuration(IDLE_AFTER),
  ),
  template: template.default({}).describe('The keys of each leaf: any but name, queues, namespaces and capacity.'),
});

const placementRule = z
  .strictObject({
    namespace: namespaceGlob.describe('The namespaces that the rule matches; * stands for any text.'),
    queue: queueReference.describe('A leaf, or with perNamespace the parent of the leaves made.'),
    perNamespace: z
      .union([flag, leafPerNamespace])
      .optional()
      .describe('Makes a leaf for each namespace, named after it and open to it alone. true takes the defaults.'),
  })
  .transform(({ perNamespace, ...rule }): PlacementRule => {
    if (!perNamespace) return rule;
    return { ...rule, perNamespace: perNamespace === true ? leafPerNamespace.parse({}) : perNamespace };
  });

/** Each value by itself. What must hold between values is in ../checks. */
export const configSchema = z
  .strictObject({
    apiVersion: z.enum([API_VERSION]).describe('The version of this format.'),
    queues: z.array(queue).describe('The children of root.'),
    defaultQueue: queueReference
      .optional()
      .describe('The leaf of pods that name the scheduler, name no queue and match no placement rule.'),
    placement: z
      .array(placementRule)
      .max(LIMITS.placementRules, exceeds('rules', LIMITS.placementRules))
      .nullish()
      .transform((rules) => rules ?? [])
      .describe('Queues by namespace, for pods that name none. The first match wins.'),
    policy: setting(z.enum(QUEUE_POLICIES), DEFAULTS.policy, "Orders root's children."),
    historyHalfLife: historyHalfLife
      .optional()
      .describe("With policy fair: past use orders root's children, and counts half as much after this long."),
    nodePolicy: z
      .enum(NODE_POLICIES)
      .optional()
      .describe(`The order in which nodes are tried, unless a queue or pod chooses. Default: ${DEFAULTS.nodePolicy}.`),
    devicePolicy: z
      .enum(DEVICE_POLICIES)
      .optional()
      .describe(
        'pack keeps whole nodes of GPUs and other devices free; none leaves them to nodePolicy. Default: pack, unless a nodePolicy other than most-allocated is written.',
      ),
    devices: z
      .array(deviceMapping)
      .optional()
      .describe('Overrides the resource, such as nvidia.com/gpu, that the devices of a DeviceClass count as.'),
    schedulerName: setting(schedulerName, DEFAULTS.schedulerName, 'The kube-scheduler profile that calls Bobbin.'),
    adopt,
    partitionLabel: labelKey
      .optional()
      .describe('Nodes that share a value of this label are a partition, with totals and quotas of its own.'),
    partitionTolerations: partitionTolerations.optional(),
    countsAs: countsAs.optional(),
    windows,
    clusterSize: z
      .union([amounts, z.record(partitionName, amounts)])
      .nullish()
      .describe('The size that percentages divide while the cluster is smaller: amounts, or amounts by partition.'),
    ...tuning,
  })
  .meta({ title: 'Bobbin configuration' });

/** The file as read: queues are named as typed, and `clusterSize` has either form. */
export type ConfigFile = z.output<typeof configSchema>;
