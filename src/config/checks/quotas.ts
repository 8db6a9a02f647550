import type { Resources } from '../../core/values/resources.js';
import type { QueueSettings, Settings } from '../../core/values/settings.js';
import { exceeds, LIMITS } from '../limits.js';
import type { Path, Problem } from '../problem.js';
import type { QueueTree } from '../queue-tree.js';
import { NEEDS_LABEL } from './pools.js';

/** A queue, a template, or what one of them says of one partition. */
export interface QuotaSite {
  readonly path: Path;
  readonly keys: Partial<QueueSettings>;
  readonly partition?: string;
}

export function quotaSites(tree: QueueTree, { placement }: Settings): QuotaSite[] {
  const queues = tree.entries.map(({ path, settings }): QuotaSite => ({ path, keys: settings }));
  const templates = placement.map((rule, index): QuotaSite => ({
    path: ['placement', index, 'perNamespace', 'template'],
    keys: rule.perNamespace?.template ?? {},
  }));
  return [...queues, ...templates].flatMap((site) => [
    site,
    ...Object.entries(site.keys.partitions ?? {}).map(([partition, keys]) => ({
      path: [...site.path, 'partitions', partition],
      keys,
      partition,
    })),
  ]);
}

export function partitionsOf(sites: readonly QuotaSite[]): string[] {
  return [...new Set(sites.flatMap(({ partition }) => partition ?? []))];
}

/** What each quota needs from the rest of the file, and amounts that are surely a typo. */
export function* checkQuotas(sites: readonly QuotaSite[], settings: Settings): Generator<Problem> {
  const { partitionLabel, clusterSize } = settings;
  const extra = partitionsOf(sites)[LIMITS.partitions];
  const past = extra !== undefined && sites.find(({ partition }) => partition === extra);
  const named = new Set(partitionsOf(sites));
  const over = sites.find(({ keys }) => keys.partitionOrder?.some((name) => named.add(name).size > LIMITS.partitions));
  if (over && !past) yield { path: [...over.path, 'partitionOrder'], cause: exceeds('partitions', LIMITS.partitions) };
  if (past) yield { path: past.path, cause: exceeds('partitions', LIMITS.partitions) };

  if (!partitionLabel && Object.keys(clusterSize).some(Boolean))
    yield { path: ['clusterSize'], cause: `clusterSize by partition ${NEEDS_LABEL}` };
  for (const [partition, size] of Object.entries(clusterSize))
    yield* checkBytes(size, partition ? ['clusterSize', partition] : ['clusterSize']);

  const unsized = new Set<string | undefined>();
  for (const { path, keys, partition } of sites) {
    if (!partitionLabel && Object.keys(keys.partitions ?? {}).length > 0)
      yield { path: [...path, 'partitions'], cause: `partitions ${NEEDS_LABEL}` };
    for (const key of ['capacity', 'max', 'opportunisticMax', 'lendingLimit', 'maxPerApp'] as const) {
      const portion = keys[key];
      if (portion && 'amounts' in portion) yield* checkBytes(portion.amounts, [...path, key]);
    }
    yield* checkBytes(keys.totalMax ?? {}, [...path, 'totalMax']);
    yield* checkBytes(keys.budget?.hours ?? {}, [...path, 'budget', 'hours']);
    const sized = partition === undefined ? Object.keys(clusterSize).length > 0 : Object.hasOwn(clusterSize, partition);
    if (!keys.max || !('percent' in keys.max) || keys.max.percent === 0 || sized || unsized.has(partition)) continue;
    unsized.add(partition);
    const where = partition === undefined ? '' : ` for partition "${partition}"`;
    const cause = `a percentage max without clusterSize${where} is a share of the nodes that exist now, so an autoscaler cannot scale from zero; set clusterSize to the size that the cluster may grow to, or give amounts`;
    yield { path: [...path, 'max'], cause, warning: true };
  }
}

function* checkBytes(amounts: Resources, path: Path): Generator<Problem> {
  for (const name of ['memory', 'ephemeral-storage']) {
    const bytes = amounts[name] ?? 0;
    if (bytes === 0 || bytes >= 1e6) continue;
    const cause = `${name} comes to ${bytes} ${bytes === 1 ? 'byte' : 'bytes'}: a bare number is bytes and m is thousandths; did you mean Mi or Gi?`;
    yield { path: [...path, name], cause, warning: true };
  }
}
