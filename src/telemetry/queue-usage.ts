import { inReadingOrder } from './amount-text.js';
import type { QueueBudgetStatus, QueueStatus } from './status-documents.js';

/** One resource of one queue, as the CLI and the dashboard draw it. */
export interface QueueUsage {
  readonly allocated: number;
  /** The part of `allocated` that is past the guarantee. */
  readonly borrowed: number;
  readonly reserved: number;
  readonly opportunistic: number;
  readonly pending: number;
  readonly guaranteed: number;
  readonly max: number | undefined;
  /** Nothing but free room bounds it. Root is bounded by the partition. */
  readonly open: boolean;
  /** What a full bar stands for: the max, or a little more than there is to show where there is none. Never zero. */
  readonly scale: number;
}

export function usageOf(queue: QueueStatus, resource: string): QueueUsage {
  const allocated = queue.allocated[resource] ?? 0;
  const reserved = queue.reserved[resource] ?? 0;
  const opportunistic = queue.opportunistic[resource] ?? 0;
  const guaranteed = queue.guaranteed[resource] ?? 0;
  const max = queue.max[resource];
  const shown = Math.max(allocated + reserved, opportunistic, guaranteed);
  const open = max === undefined && queue.path !== 'root';
  return {
    allocated,
    borrowed: Math.max(0, allocated - guaranteed),
    reserved,
    opportunistic,
    pending: queue.pending[resource] ?? 0,
    guaranteed,
    max,
    open,
    scale: (open ? shown * 1.25 : Math.max(shown, max ?? 0)) || 1,
  };
}

/** CPU, memory, and any other resource that some queue uses or waits for. */
export function resourcesInUse(queues: readonly QueueStatus[]): string[] {
  const names = queues.flatMap((queue) =>
    Object.keys({ ...queue.allocated, ...queue.reserved, ...queue.opportunistic, ...queue.pending }),
  );
  return inReadingOrder(['cpu', 'memory', ...names]).filter((name) => name !== 'pods');
}

export interface QueueRow {
  readonly queue: QueueStatus;
  readonly name: string;
  /** For the queue and each ancestor below root, from the top: whether it is the last of its siblings. */
  readonly lasts: readonly boolean[];
}

/** One partition's queues, each followed by those below it. */
export function queueTree(queues: readonly QueueStatus[], partition: string): QueueRow[] {
  const children = new Map<string, QueueStatus[]>();
  const own = queues.filter((queue) => queue.partition === partition);
  for (const queue of own) children.set(queue.path, []);
  const tops: QueueStatus[] = [];
  for (const queue of own) {
    let parent = queue.path;
    // A draining queue may outlive its parent.
    do parent = parent.slice(0, Math.max(0, parent.lastIndexOf('.')));
    while (parent !== '' && !children.has(parent));
    (children.get(parent) ?? tops).push(queue);
  }
  const rows = (queue: QueueStatus, name: string, lasts: boolean[]): QueueRow[] => [
    { queue, name, lasts },
    ...(children.get(queue.path) ?? []).flatMap((child, index, all) =>
      rows(child, child.path.slice(queue.path.length + 1), [...lasts, index === all.length - 1]),
    ),
  ];
  return tops.flatMap((queue) => rows(queue, queue.path, []));
}

export function partitionsOf(items: readonly { partition: string }[]): string[] {
  return [...new Set(items.map((item) => item.partition))].sort();
}

/** The default partition is ''. Waiting pods that have no partition yet count in each. */
export function isInPartition(wanted: string | undefined, { partition }: { readonly partition?: string }): boolean {
  return wanted === undefined || partition === undefined || partition === wanted;
}

/** Each budget once, though its queue is listed in every partition. */
export function budgetsOf(queues: readonly QueueStatus[]): QueueBudgetStatus[] {
  const byPath = new Map(queues.map(({ path, budget }) => [path, budget]));
  return [...byPath].flatMap(([queue, budget]) => (budget ? { queue, ...budget } : []));
}
