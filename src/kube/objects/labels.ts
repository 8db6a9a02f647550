import type { V1LabelSelector } from '@kubernetes/client-node';
import type { Requirement } from '../../core/values/constraints.js';
import type { Labels } from '../../core/values/relations.js';
import { intern, Memo } from '../memo.js';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;
const shared = new Memo<Labels>(4096);

/** Objects that are labelled alike share one set, and the others at least its strings. Undefined for no label. */
export function toLabels(labels: Labels | undefined): Labels | undefined {
  const text = JSON.stringify(labels ?? {});
  if (!labels || text === '{}') return undefined;
  return shared.get(text, () => Object.fromEntries(Object.entries(labels).map(([key, value]) => [key, intern(value)])));
}

/** What labels must all meet, in one order however it was written. Undefined if the selector selects nothing. */
export function toRequirements(
  selector: V1LabelSelector | undefined,
  more: readonly Requirement[] = [],
): Requirement[] | undefined {
  if (!selector) return undefined;
  const all = [...more];
  for (const [key, value] of Object.entries(selector.matchLabels ?? {}))
    all.push({ key, operator: 'In', values: [value] });
  for (const { key, operator: written, values } of selector.matchExpressions ?? []) {
    const operator = OPERATORS.find((known) => known === written);
    if (!operator) return undefined;
    all.push({ key, operator, values: sortedSet(values ?? []) });
  }
  return [...new Map(all.map((each) => [JSON.stringify(each), each]))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, each]) => each);
}

export function sortedSet(values: Iterable<string>): string[] {
  return [...new Set(values)].sort();
}
