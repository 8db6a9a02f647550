import type { Resources } from '../../core/values/resources.js';
import { RESOURCE_NAME } from '../../kube/name-forms.js';
import { formatQuantity, parseQuantity } from '../../kube/quantity.js';
import { isCount, isRoundedUp, LARGEST_AMOUNT } from '../schema/amounts.js';
import type { Field } from './field.js';

/** A quantity of a resource. Undefined if it is unset, or left out with a note. */
export function readAmount(field: Field, resource: string, text = field.text()): number | undefined {
  if (text === undefined) return undefined;
  const amount = parseQuantity(resource, text) ?? -1;
  if (amount < 0) field.refuse('a quantity such as 4, 500m or 64Gi');
  if (!RESOURCE_NAME.test(resource) || resource.startsWith('requests.')) {
    field.note(`${resource} was left out: add it under the name that pods request, such as nvidia.com/gpu`);
    return undefined;
  }
  // Files say "no limit" with more.
  if (amount > LARGEST_AMOUNT) field.note('lowered to the largest amount that a config takes');
  else if (isRoundedUp(resource, text, amount)) field.note(`rounded up to ${amount}: ${resource} is counted whole`);
  else if (resource === 'memory' && amount > 0 && amount < 1e6)
    field.note(`a bare number is bytes, so this is ${amount} bytes; was a unit meant?`);
  return Math.min(amount, LARGEST_AMOUNT);
}

/** A map of quantities by resource name. */
export function readAmounts(map: Field): Record<string, number> {
  return Object.fromEntries(
    map.all().flatMap((field) => {
      const amount = readAmount(field, field.key);
      return amount === undefined ? [] : [[field.key, amount]];
    }),
  );
}

/** As a config writes them; undefined if there are none. */
export function amountsText(amounts: Resources = {}): Record<string, string | number> | undefined {
  const entries = Object.entries(amounts).map(([name, amount]) => [name, amountText(name, amount)] as const);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function amountText(resource: string, amount: number): string | number {
  if (isCount(resource, amount)) return amount;
  const power = resource === 'cpu' || amount === 0 ? undefined : [4, 3, 2].find((each) => amount % 1000 ** each === 0);
  const binary = formatQuantity(resource, amount);
  if (power && !/[MGTP]i$/.test(binary)) return `${amount / 1000 ** power}${'MGT'[power - 2]}`;
  return /^\d+$/.test(binary) ? Number(binary) : binary;
}
