import { RESOURCE_NAME } from '../../../kube/name-forms.js';
import { splitList, type YarnKeys } from './keys.js';

export type Capacity =
  { readonly percent: number } | { readonly weight: number } | { readonly amounts: Record<string, string | number> };

export const RESOURCES = new Map([
  ['memory', 'memory'],
  ['memory-mb', 'memory'],
  ['vcores', 'cpu'],
  ['gpu', 'nvidia.com/gpu'],
  ['yarn.io/gpu', 'nvidia.com/gpu'],
]);

/** Reads `12.5`, `2w` or `[memory=10240,vcores=12]`. Undefined if it is unset, -1 or refused. */
function readCapacity(keys: YarnKeys, key: string): Capacity | undefined {
  const text = keys.take(key);
  if (text === undefined || Number(text) === -1) return undefined;
  if (text.startsWith('[') && text.endsWith(']')) return readVector(keys, key, text.slice(1, -1));
  return (
    readShare(text) ??
    keys.refuse(key, 'a percentage from 0 to 100, a weight such as 2w, or amounts such as [memory=10240,vcores=12]')
  );
}

function readShare(text: string): Capacity | undefined {
  const [, digits, unit] = /^\+?((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s?(%|w)?$/i.exec(text) ?? [];
  const value = Number(digits);
  if (unit?.toLowerCase() === 'w') return value === 0 ? { percent: 0 } : { weight: value };
  return value <= 100 ? { percent: value } : undefined;
}

function readVector(keys: YarnKeys, key: string, text: string): Capacity | undefined {
  const entries = splitList(text).map((entry) => /^([^=\s]+)\s*=\s*(\d+(?:\.\d+)?)\s*(%|w|[kKMGTP]i?)?$/.exec(entry));
  if (!entries.every((entry) => entry !== null)) return keys.refuse(key, 'amounts such as [memory=10240,vcores=12]');
  const memory = entries.find(([, name = '']) => RESOURCES.get(name) === 'memory');
  if (!memory) {
    keys.note(key, 'amounts without memory count as unset in YARN');
    return undefined;
  }
  const isShare = (unit?: string): boolean => unit === '%' || unit === 'w';
  if (isShare(memory[3])) {
    if (entries.some(([, , count, unit]) => Number(count) !== Number(memory[2]) || unit !== memory[3])) {
      keys.note(key, "a queue has one percentage or weight for all resources; memory's was taken");
    }
    return readShare(`${memory[2]}${memory[3]}`) ?? keys.refuse(key, 'percentages from 0 to 100');
  }
  const amounts: Record<string, string | number> = {};
  for (const [, typed = '', count, unit] of entries) {
    const name = RESOURCES.get(typed) ?? typed;
    if (isShare(unit))
      keys.note(key, `${typed} was left out: amounts do not mix with percentages or weights in one queue`);
    else if (!RESOURCE_NAME.test(name) || name.startsWith('yarn.io/'))
      keys.note(key, `${typed} was left out: add it under its Kubernetes resource name`);
    else if (unit) amounts[name] = `${count}${unit.replace(/^ki$/, 'Ki').replace(/^K$/, 'k')}`;
    else if (name !== 'memory') amounts[name] = Number(count);
    else amounts[name] = Number(count) % 1024 === 0 ? `${Number(count) / 1024}Gi` : `${count}Mi`;
  }
  return { amounts };
}

/** Rounds down, so that siblings never pass 100. */
export function percentText(percent: number): string {
  return `${Math.floor(percent * 1e8 + 1e-3) / 1e8}%`;
}

/** A `maximum-capacity` as the config writes it; undefined where it limits nothing. */
export function readCeiling(keys: YarnKeys, key: string | undefined): unknown {
  const ceiling = key && readCapacity(keys, key);
  if (!key || !ceiling) return undefined;
  if ('weight' in ceiling) return keys.note(key, 'a ceiling cannot be a weight');
  if ('amounts' in ceiling) return ceiling.amounts;
  return ceiling.percent === 100 ? undefined : percentText(ceiling.percent);
}

/** The capacities of siblings, given their keys. An unset one is 0%, as in YARN. */
export function readSiblings(keys: YarnKeys, siblingKeys: readonly string[]): Capacity[] {
  const capacities = siblingKeys.map((key): Capacity => readCapacity(keys, key) ?? { percent: 0 });
  const total = totalOf(capacities, 'percent');
  if (total <= 100 + 1e-9) return capacities;
  const last = keys.firstSet(...siblingKeys.toReversed()) ?? '';
  const cause = `this and its siblings add up to ${Number(total.toFixed(6))}%`;
  // YARN lets rounding pass, such as three times 33.34.
  if (total > 100.1) keys.fail(last, `${cause}, over 100%`);
  else keys.note(last, `${cause}, and were scaled to 100%`);
  return capacities.map((capacity) =>
    'percent' in capacity ? { percent: (capacity.percent * 100) / total } : capacity,
  );
}

export function totalOf(capacities: readonly Capacity[], form: 'percent' | 'weight'): number {
  return capacities.reduce(
    (total, capacity) => total + ((capacity as { percent?: number; weight?: number })[form] ?? 0),
    0,
  );
}
