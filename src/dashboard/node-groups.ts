import { groupBy } from '../core/values/group-by.js';
import type { NodeStatus } from '../telemetry/status-documents.js';

export const byName = new Intl.Collator('en', { numeric: true }).compare;

/** The nodes of one domain, such as a rack; or all of them, with no title. */
export interface NodeGroup {
  readonly title?: string;
  readonly nodes: readonly NodeStatus[];
}

/** The labels of `topology.levels` that some node has, widest first. */
export function levelsOf(nodes: readonly NodeStatus[]): string[] {
  const labels = nodes[0]?.domains?.map(({ label }) => label) ?? [];
  return labels.filter((_, at) => nodes.some(({ domains }) => domains?.[at]?.name !== undefined));
}

/** `rack`, for `example.com/rack`. */
export function levelName(label: string): string {
  return label.slice(label.indexOf('/') + 1);
}

/** `rack r10`, but `rack-3` alone, which says what it is. */
export function domainText(label: string, name: string): string {
  return name.toLowerCase().includes(levelName(label).toLowerCase()) ? name : `${levelName(label)} ${name}`;
}

/**
 * By name, and those that lack the label last; or with `keepsOrder`, in the order of their first nodes. A title has the
 * wider levels too, since racks' names may repeat.
 */
export function groupsOf(nodes: readonly NodeStatus[], level: string | undefined, keepsOrder: boolean): NodeGroup[] {
  if (level === undefined) return [{ nodes }];
  const groups = groupBy(nodes, ({ domains = [] }) => {
    const path = domains.slice(0, domains.findIndex(({ label }) => label === level) + 1).map(({ name }) => name);
    return path.at(-1) === undefined ? '' : path.filter((name) => name !== undefined).join('/');
  });
  return [...groups]
    .sort(([a], [b]) => (keepsOrder ? 0 : Number(a === '') - Number(b === '') || byName(a, b)))
    .map(([title, own]) => ({ title: title || `no ${levelName(level)}`, nodes: own }));
}
