import { z } from 'zod';
import { isDevice } from '../../core/values/resources.js';
import { LABEL_VALUE, RESOURCE_NAME } from '../../kube/name-forms.js';
import { exceeds, LIMITS } from '../limits.js';
import { partitionName } from './amounts.js';
import { labelKey } from './names.js';
import { factor, integer } from './scalars.js';

export const partitionOrder = z
  .array(partitionName)
  .min(1, 'names no partition; list at least one or remove the key')
  .max(LIMITS.partitions, exceeds('partitions', LIMITS.partitions))
  .refine((names) => new Set(names).size === names.length, 'names a partition twice')
  .describe('The only partitions that its pods may use, the first choice first. Inherited. Default: all.');

/** The API server would refuse every pod that was given an invalid toleration, so its rules are checked here. */
export const toleration = z
  .strictObject({
    key: labelKey.optional().describe("The taint's key. Default: every key, which needs the operator Exists."),
    operator: z.enum(['Equal', 'Exists']).optional().describe('Default: Equal.'),
    value: z.string().regex(LABEL_VALUE, "not a taint's value").optional().describe("The taint's value."),
    effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional().describe('Default: every effect.'),
    tolerationSeconds: integer(0).optional().describe('With NoExecute: how long the pod stays. Default: for ever.'),
  })
  .refine(({ key, operator }) => key !== undefined || operator === 'Exists', 'needs a key, or the operator Exists')
  .refine(({ operator, value }) => operator !== 'Exists' || !value, 'the operator Exists takes no value')
  .refine(
    ({ effect, tolerationSeconds }) => tolerationSeconds === undefined || effect === 'NoExecute',
    'tolerationSeconds needs the effect NoExecute',
  );

export const partitionTolerations = z
  .record(partitionName, z.array(toleration).max(LIMITS.tolerations, exceeds('tolerations', LIMITS.tolerations)))
  .describe('By partition: tolerations that are added to new pods whose queue has it in its partitionOrder.');

const device = z
  .string()
  .refine((name) => RESOURCE_NAME.test(name) && isDevice(name), 'not a device, such as nvidia.com/gpu');

export const countsAs = z
  .record(
    device,
    z.record(device, factor).refine((factors) => Object.keys(factors).length > 0, 'names no device'),
  )
  .superRefine((all, context) => {
    if (Object.keys(all).length > LIMITS.countedDevices)
      context.addIssue({ code: 'custom', message: exceeds('devices', LIMITS.countedDevices) });
    for (const [name, factors] of Object.entries(all)) {
      for (const other of Object.keys(factors).filter((each) => Object.hasOwn(all, each))) {
        const message = `${other} itself counts as a device, so nothing can count as it`;
        context.addIssue({ code: 'custom', message, path: [name, other] });
      }
    }
  })
  .describe(
    'By device: how much of another it counts as in quotas, shares and usage, such as { nvidia.com/gpu: 0.43 }.',
  );
