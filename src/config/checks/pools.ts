import type { QueueSettings, Settings } from '../../core/values/settings.js';
import { type Path, type Problem, shown } from '../problem.js';
import { lineage, type QueueEntry, type QueueTree } from '../queue-tree.js';
import { Fault } from '../schema/scalars.js';

/** A queue or a template, with the `partitionOrder` that holds there. */
interface Site {
  readonly path: Path;
  readonly keys: Partial<QueueSettings>;
  readonly order: readonly string[] | undefined;
}

export const NEEDS_LABEL = 'needs partitionLabel, the node label whose values are the partitions';

/** The keys that span partitions, and amounts that hold in each partition but look like totals. */
export function* checkPools(tree: QueueTree, settings: Settings): Generator<Problem> {
  const sites = sitesOf(tree, settings);
  const listed = new Set(sites.flatMap(({ keys }) => keys.partitionOrder ?? []));
  for (const name of Object.keys(settings.partitionTolerations ?? {})) {
    const cause = `no queue has ${shown(name)} in its partitionOrder, so no pod is given these tolerations`;
    if (!listed.has(name)) yield { path: ['partitionTolerations', name], cause, warning: true };
  }
  for (const site of sites) {
    if (settings.partitionLabel !== undefined) yield* checkTotals(site);
    else if (site.keys.partitionOrder)
      yield { path: [...site.path, 'partitionOrder'], cause: `partitionOrder ${NEEDS_LABEL}` };
  }
}

/** A queue that writes `partitions` or `totalMax` is taken to know the difference. */
function* checkTotals({ path, keys, order }: Site): Generator<Problem> {
  if (keys.partitions || keys.totalMax || order?.length === 1) return;
  const advice = { max: 'for a total, write totalMax', capacity: 'to guarantee it once, write it under partitions' };
  for (const key of ['capacity', 'max'] as const) {
    const portion = keys[key];
    if (!portion || !('amounts' in portion) || Object.values(portion.amounts).every((amount) => amount === 0)) continue;
    const cause = `this ${key} holds in each partition separately, so two partitions give twice as much; ${advice[key]}`;
    yield { path: [...path, key], cause, warning: true };
  }
}

function sitesOf(tree: QueueTree, { placement }: Settings): Site[] {
  const orderOf = (entry: QueueEntry | Fault): Site['order'] =>
    entry instanceof Fault
      ? undefined
      : lineage(entry).find(({ settings }) => settings.partitionOrder)?.settings.partitionOrder;
  const templates = placement.flatMap(({ queue, perNamespace }, index): Site[] => {
    if (!perNamespace) return [];
    const { template: keys } = perNamespace;
    const order = keys.partitionOrder ?? orderOf(tree.find(queue, 'parent'));
    return [{ path: ['placement', index, 'perNamespace', 'template'], keys, order }];
  });
  return [
    ...tree.entries.map((entry) => ({ path: entry.path, keys: entry.settings, order: orderOf(entry) })),
    ...templates,
  ];
}
