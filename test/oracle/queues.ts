// What the manual says that queues hold and are guaranteed, counted afresh from the pods. It takes only types from src.
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Resources } from '../../src/core/values/resources.js';
import type { QueueSettings, Settings } from '../../src/core/values/settings.js';
import type { Snapshot } from './plugins.js';
import { untolerated } from './selectors.js';

/** `leaf` is a full path. A pod that counts against no queue has none. */
export type QueuedPod = PodSpec & { readonly leaf?: string };

export interface Cluster extends Snapshot {
  readonly isInMaintenance?: (node: NodeSpec) => boolean;
  readonly settings: Settings;
  readonly pods: readonly QueuedPod[];
  /** The waiting pods for which room gathers, each with that node as its `nodeName`. */
  readonly reserved: readonly QueuedPod[];
  maxOf(path: string, partition: string): Resources;
}

export const total = (pods: readonly PodSpec[], name: string) =>
  pods.reduce((sum, { size }) => sum + (size[name] ?? 0), 0);

export const runs = ({ nodeName, finished }: PodSpec) => nodeName !== undefined && !finished;
export const isDevice = (name: string) => name.includes('/');
export const isUnder = (path: string, leaf = '') => `${leaf}.`.startsWith(`${path}.`);

/** A queue's path and those of its ancestors, from the root down. */
export function lineOf(path: string): string[] {
  return path.split('.').map((_, index, names) => names.slice(0, index + 1).join('.'));
}

export function queueSettings({ queues, policy, historyHalfLife }: Settings, path: string): QueueSettings | undefined {
  let queue: QueueSettings | undefined = { name: 'root', queues, policy, historyHalfLife };
  for (const name of path.split('.').slice(1)) queue = queue?.queues?.find((child) => child.name === name);
  return queue;
}

/** The value of a key that passes down to the queues below. */
export function inherited<K extends keyof QueueSettings>(settings: Settings, path: string, key: K) {
  return lineOf(path)
    .map((each) => queueSettings(settings, each)?.[key])
    .findLast((value) => value !== undefined);
}

/** Whether the queue, or one below it, may run pods in the partition. */
export function mayUse(settings: Settings, path: string, partition: string): boolean {
  const below = queueSettings(settings, path)?.queues ?? [];
  return (
    (inherited(settings, path, 'partitionOrder')?.includes(partition) ?? true) ||
    below.some(({ name }) => mayUse(settings, `${path}.${name}`, partition))
  );
}

/** The CPUs that a queue never lends, where it has them as an amount and lends none. */
export function unlentCpuOf(settings: Settings, path: string): number {
  const { capacity, lendingLimit } = queueSettings(settings, path) ?? {};
  return lendingLimit && capacity && 'amounts' in capacity ? capacity.amounts.cpu : 0;
}

export function partitionOf({ partitionLabel = '' }: Settings, node?: Pick<NodeSpec, 'labels'>): string {
  return node?.labels[partitionLabel] ?? '';
}

/** The running pods of a queue in one partition. */
export function podsOf({ settings, nodes, pods }: Cluster, path: string, partition: string): QueuedPod[] {
  const names = new Set(nodes.filter((node) => partitionOf(settings, node) === partition).map(({ name }) => name));
  return pods.filter((pod) => runs(pod) && isUnder(path, pod.leaf) && names.has(pod.nodeName!));
}

export function allocated(cluster: Cluster, path: string, partition: string, name: string): number {
  const guaranteed = podsOf(cluster, path, partition).filter((pod) => pod.class === 'guaranteed');
  return total(guaranteed, name);
}

/**
 * Whether waiting pods add to a share, and tolerated taints to a partition, is a matter of policy. So a guarantee is
 * given as the least and the most that it can be, and a check takes the one that is kinder to the core.
 * `plain` is the least without what siblings under `fair` leave of their shares.
 */
export type Bound = 'plain' | 'least' | 'most';

/** Undefined for a resource that the guarantee does not name. */
export function guaranteeOf(cluster: Cluster, path: string, partition: string, name: string, bound: Bound) {
  if (name === 'pods') return undefined;
  let amount: number | undefined = sizeOf(cluster, partition, name, bound);
  for (const each of lineOf(path).slice(1)) {
    if (amount === undefined) break;
    // What siblings leave is a parent's to take, but adds nothing to what its children owe each other.
    amount = shareOf(cluster, each, partition, name, bound === 'least' && each !== path ? 'plain' : bound, amount);
    if (amount !== undefined) amount = Math.min(amount, cluster.maxOf(each, partition)[name] ?? Infinity);
  }
  return amount;
}

function sizeOf(
  { settings, nodes, pods, isInMaintenance }: Cluster,
  partition: string,
  name: string,
  bound: Bound,
): number {
  let size = 0;
  for (const node of nodes.filter((each) => partitionOf(settings, each) === partition)) {
    const there = pods.filter((pod) => runs(pod) && pod.nodeName === node.name);
    const requested = (isQueued: boolean) =>
      there.reduce((sum, { leaf, request }) => sum + (Boolean(leaf) === isQueued ? (request[name] ?? 0) : 0), 0);
    const isTolerated = () => pods.some((pod) => pod.leaf && untolerated(pod, node).length === 0);
    if (bound !== 'most' && isInMaintenance?.(node)) continue;
    if (!node.closed && (node.taints.length === 0 || (bound === 'most' && isTolerated())))
      size += Math.max(0, (node.allocatable[name] ?? 0) - requested(false));
    else if (bound === 'most') size += requested(true);
  }
  return size;
}

/** A queue's part of `pot`, which is its parent's guarantee. */
function shareOf(cluster: Cluster, path: string, partition: string, name: string, bound: Bound, pot: number) {
  const parentPath = lineOf(path).at(-2)!;
  const { queues: written = [], policy, historyHalfLife } = queueSettings(cluster.settings, parentPath)!;
  const queues = written.map((queue) =>
    mayUse(cluster.settings, `${parentPath}.${queue.name}`, partition)
      ? queue
      : { name: queue.name, capacity: { percent: 0 }, weight: 0 },
  );
  const own = queues.findIndex((queue) => `${parentPath}.${queue.name}` === path);
  const parts = divide(pot, name, queues, partition);
  const floors = parts.map((part, index) => (queues[index].capacity ? (part ?? 0) : 0));
  if (policy !== 'fair') return parts[own];
  if (historyHalfLife && !cluster.settings.reclaim.enabled && bound !== 'most') return floors[own];

  const demands = queues.map((queue, index) => {
    const each = `${parentPath}.${queue.name}`;
    const all = cluster.pods.filter(({ leaf, finished }) => isUnder(each, leaf) && !finished);
    const asked = bound === 'least' ? total(all, name) : allocated(cluster, each, partition, name);
    const demand = bound === 'least' && all.length > 0 ? Math.max(asked, floors[index]) : asked;
    const isUnbounded = index === own || (bound === 'plain' && all.length > 0);
    return Math.min(isUnbounded ? Infinity : demand, cluster.maxOf(each, partition)[name] ?? Infinity);
  });
  const sharesAt = (level: number) =>
    queues.map(({ weight = 1 }, index) => Math.min(demands[index], Math.max(floors[index], level * weight)));
  let [low, high] = [0, pot];
  for (let halvings = 0; halvings < 50; halvings++) {
    const level = (low + high) / 2;
    if (sharesAt(level).reduce((sum, share) => sum + share) <= pot) low = level;
    else high = level;
  }
  // The halving ends a hair below the share. Three quarters of a GPU are no guarantee of one.
  return Math.floor(sharesAt(low)[own] + (bound === 'most' ? 0.5 : 0.01));
}

/** Amounts come off first, percentages divide what remains, and weights divide the rest. */
function divide(pot: number, name: string, queues: readonly QueueSettings[], partition: string) {
  const capacities = queues.map(({ capacity, partitions }) => partitions?.[partition]?.capacity ?? capacity);
  let [amounts, percents, weights] = [0, 0, 0];
  capacities.forEach((capacity, index) => {
    if (!capacity) weights += queues[index].weight ?? 1;
    else if ('percent' in capacity) percents += capacity.percent;
    else amounts += capacity.amounts[name] ?? 0;
  });
  const rest = Math.max(0, pot - amounts);
  return capacities.map((capacity, index): number | undefined => {
    if (!capacity) return (rest * Math.max(0, 100 - percents) * (queues[index].weight ?? 1)) / (100 * weights);
    if ('percent' in capacity) return (rest * capacity.percent) / 100;
    return capacity.amounts[name] && capacity.amounts[name] * Math.min(1, pot / amounts);
  });
}

/** The resources in which the queue would pass its guarantee with those pods, and those in which it would not. */
export function againstGuarantee(cluster: Cluster, path: string, partition: string, pods: QueuedPod[], bound: Bound) {
  const [over, within]: string[][] = [[], []];
  for (const name of new Set(pods.flatMap(({ size }) => Object.keys(size).filter((each) => size[each] > 0)))) {
    const guarantee = guaranteeOf(cluster, path, partition, name, bound);
    if (guarantee === undefined) continue;
    (allocated(cluster, path, partition, name) + total(pods, name) > guarantee ? over : within).push(name);
  }
  return { over, within, isOwed: over.length === 0 && within.length > 0 };
}
