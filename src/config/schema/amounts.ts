import { z } from 'zod';
import { MAX_AMOUNT, type Resources } from '../../core/values/resources.js';
import type { Portion } from '../../core/values/settings.js';
import { LABEL_VALUE, RESOURCE_NAME } from '../../kube/name-forms.js';
import { parseQuantity } from '../../kube/quantity.js';
import { nearest } from '../nearest.js';
import { shown } from '../problem.js';
import { Fault, PERCENT_JSON, readPercent, scalar } from './scalars.js';

const NO_RESOURCE = 'names no resource; give amounts or remove the key';
const COMMON = ['cpu', 'memory', 'ephemeral-storage', 'pods', 'nvidia.com/gpu', 'amd.com/gpu'];
const ALSO_CALLED = new Map([
  ['gpu', 'nvidia.com/gpu'],
  ['gpus', 'nvidia.com/gpu'],
  ['vcores', 'cpu'],
  ['cores', 'cpu'],
  ['mem', 'memory'],
  ['ram', 'memory'],
  ['storage', 'ephemeral-storage'],
]);

/** Some devices are counted in bytes, and a queue may be given thousands of nodes. */
export const LARGEST_AMOUNT = MAX_AMOUNT * 4;

/** Whether it is a number of pods or devices. A billion or more is taken for bytes. */
export function isCount(name: string, amount: number): boolean {
  return (name === 'pods' || name.includes('/')) && amount < 1e9;
}

/** Whether `typed`, which was read as `amount`, is a count with a fraction. */
export function isRoundedUp(name: string, typed: string, amount: number): boolean {
  return isCount(name, amount) && parseQuantity('cpu', typed) !== amount * 1000;
}

function readAmount(name: string, typed: string, isWhole: boolean): number | Fault {
  if (!RESOURCE_NAME.test(name) || name.startsWith('requests.')) {
    const bare = name.toLowerCase().replace(/^(requests|limits)\./, '');
    const meant = ALSO_CALLED.get(bare) ?? nearest(bare, COMMON);
    const hint = meant
      ? `did you mean "${meant}"?`
      : 'expected cpu, memory, ephemeral-storage, pods, hugepages-SIZE or DOMAIN/NAME';
    return new Fault(`not a Kubernetes resource name; ${hint}`);
  }
  const amount = parseQuantity(name, typed);
  if (amount === undefined) {
    const [, count, unit] = /^([\d.]{1,20}) ?([kmgtp])i?b?$/i.exec(typed) ?? [];
    if (!isWhole && /^[\d.]+ ?(%|h|hours?)$/.test(typed))
      return new Fault(`expected a bare number of hours, found ${shown(typed)}`);
    if (typed.endsWith('%'))
      return new Fault('a percentage holds for every resource at once: write it in place of the map');
    const example = unit && name !== 'cpu' ? `${count}${unit.toUpperCase()}i` : '4, 500m or 64Gi';
    return new Fault(`expected a Kubernetes quantity such as ${example}, found ${shown(typed)}`);
  }
  if (amount < 0) return new Fault(`must not be negative, found ${typed}`);
  if (amount > LARGEST_AMOUNT) return new Fault(`${shown(typed)} is past the largest amount, 4Pi`);
  if (!isRoundedUp(name, typed, amount)) return amount;
  return isWhole ? new Fault(`must be whole, found ${typed}`) : (parseQuantity('cpu', typed) ?? 0) / 1000;
}

function amountsOf(id: string, description: string, isWhole: boolean): z.ZodType<Resources> {
  return z
    .record(z.string(), z.unknown())
    .transform((typed, context): Resources => {
      const read: Record<string, number> = {};
      for (const [name, input] of Object.entries(typed)) {
        if (typeof input !== 'string' && typeof input !== 'number') {
          context.addIssue({ code: 'invalid_type', expected: 'a Kubernetes quantity', input, path: [name] });
          continue;
        }
        const amount = readAmount(name, String(input).trim(), isWhole);
        if (amount instanceof Fault) context.addIssue({ code: 'custom', message: amount.cause, path: [name] });
        else read[name] = amount;
      }
      return read;
    })
    .meta({
      id,
      description,
      propertyNames: { pattern: RESOURCE_NAME.source },
      additionalProperties: { type: ['string', 'number'], minimum: 0 },
    });
}

export const amounts = amountsOf(
  'amounts',
  'Kubernetes quantities by resource name, such as { cpu: 400, memory: 2Ti, nvidia.com/gpu: 16 }.',
  true,
);

export const hours = amountsOf(
  'hours',
  'Resource-hours by resource name, such as { nvidia.com/gpu: 5000, memory: 800Ti }.',
  false,
).refine((value) => Object.keys(value).length > 0, 'names no resource; give hours such as { nvidia.com/gpu: 5000 }');

export const someAmounts = amounts.refine((value) => Object.keys(value).length > 0, NO_RESOURCE);

const share = scalar('a percentage from 0% to 100%, or amounts such as { cpu: 400 }', PERCENT_JSON, (typed) =>
  /^[\d.]{1,20}w$/.test(typed) ? new Fault(`write a weight as "weight: ${typed.slice(0, -1)}"`) : readPercent(typed),
);

export const portion: z.ZodType<Portion> = z
  .union([share, amounts])
  .refine((value) => typeof value === 'number' || Object.keys(value).length > 0, NO_RESOURCE)
  .transform((value) => (typeof value === 'number' ? { percent: value } : { amounts: value }))
  .meta({ id: 'portion' });

export const partitionName = z.string().regex(LABEL_VALUE, 'not a label value, so no partition has this name');
