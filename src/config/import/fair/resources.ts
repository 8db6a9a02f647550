import type { Resources } from '../../../core/values/resources.js';
import { readAmount } from '../amounts.js';
import type { Field } from '../field.js';
import { RESOURCES } from '../yarn/capacity.js';

export type Size = { readonly percent: number } | { readonly amounts: Resources };

const FORMS = 'amounts such as "10240 mb, 4 vcores" or "memory-mb=10240, vcores=4", or a percentage';
const NUMBER = String.raw`(\d{1,20}(?:\.\d*)?)`;
const NAME_FIRST = new RegExp(String.raw`^([\w./-]+) ?= ?${NUMBER} ?(%|[kMGTP]i?)?$`);
const NAME_LAST = new RegExp(`${NUMBER} ?(?:(%) ?(cpu|memory)?|(mb|vcores))`, 'gi');
const OLD_NAMES = new Map([
  ['mb', 'memory'],
  ['', 'memory'],
]);

/** Reads `10240 mb, 4 vcores`, `memory-mb=10240, vcores=4`, `50%`, `50% cpu, 25% memory` and `vcores=50%`. */
export function readSize(field: Field): Size | undefined {
  const text = field.text()?.replace(/\s+/g, ' ');
  if (text === undefined) return undefined;
  const entries = (text.includes('=') ? nameFirst(text) : nameLast(text)) ?? field.refuse(FORMS);
  const shares = entries.filter(({ unit }) => unit === '%');
  if (shares.length === 0) {
    const amounts = entries.flatMap(({ name, count, unit = name === 'memory' ? 'Mi' : '' }) => {
      const amount = readAmount(field, name, count + unit);
      return amount === undefined ? [] : [[name, amount] as const];
    });
    return { amounts: Object.fromEntries(amounts) };
  }
  const percent = Number((shares.find(({ name }) => name === 'memory') ?? shares[0])?.count);
  if (shares.length < entries.length) field.refuse('only percentages, or only amounts');
  if (percent > 100) field.refuse('a percentage from 0 to 100');
  if (shares.some(({ count }) => Number(count) !== percent) || (text.includes('=') && shares.length === 1))
    field.note(`a queue has one percentage for all resources; ${percent}% was taken`);
  return { percent };
}

interface Entry {
  readonly name: string;
  readonly count: string;
  readonly unit?: string;
}

function nameFirst(text: string): Entry[] | undefined {
  const matches = text.split(',').map((entry) => NAME_FIRST.exec(entry.trim()));
  if (!matches.every((match) => match !== null)) return undefined;
  return matches.map(([, name = '', count = '', unit]) => ({
    name: RESOURCES.get(name) ?? name.replace(/^yarn\.io\//, ''),
    count,
    unit,
  }));
}

/** Nothing but separators may be left over, or `10,240 mb` would be read as 240. */
function nameLast(text: string): Entry[] | undefined {
  if (!/^[ ,;]*$/.test(text.replace(NAME_LAST, ''))) return undefined;
  const entries = [...text.matchAll(NAME_LAST)].map(([, count = '', unit, ofShare = '', ofAmount]) => {
    const typed = (ofAmount ?? ofShare).toLowerCase();
    return { name: OLD_NAMES.get(typed) ?? RESOURCES.get(typed) ?? typed, count, unit };
  });
  return entries.length > 0 ? entries : undefined;
}
