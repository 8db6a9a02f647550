import type { PodClass } from './pod-spec.js';
import { dominantShare, NOTHING, plus, type Resources, sum } from './resources.js';

export const HOUR = 3_600_000;
export const DAY = 86_400_000;

export const HISTORY_LIMITS = {
  /** This month and the last. */
  days: 62,
  rowsOfToday: 5000,
  rowsOfPastDay: 500,
  usages: 10_000,
  resources: 64,
  /** For how many users run times are kept, and for how many pod sizes of each user. */
  estimatedUsers: 2000,
  sizesOfUser: 32,
  /** Only a forged stamp has a longer user name. */
  userLength: 512,
} as const;

/**
 * Whom a row of usage belongs to. A row merged by `fold` has '' for namespace and user, and may have `root` as queue.
 */
export interface Holder {
  readonly queue: string;
  readonly namespace: string;
  readonly user: string;
  readonly class: PodClass;
  /** Absent for the default partition, and in a row that was merged into `root` or saved without one. */
  readonly partition?: string;
}

export interface UsageRow extends Holder {
  /** Amounts held, times seconds. */
  readonly used: Resources;
}

export interface DailyUsage {
  /** The date on which the day begins, in UTC. */
  readonly day: number;
  readonly rows: readonly UsageRow[];
}

/** Whom a decayed usage belongs to: a queue, or with `user`, that user in a leaf. */
export interface Subject {
  readonly partition: string;
  readonly class: PodClass;
  readonly queue: string;
  readonly user?: string | undefined;
}

export interface SavedUsage extends Subject {
  readonly halfLife: number;
  readonly average: Resources;
}

/** How long jobs have run: one user's, or that user's of one size. */
export interface SavedEstimate {
  readonly user: string;
  readonly size?: string | undefined;
  /** How many jobs the estimate is based on. */
  readonly jobs: number;
  readonly runTime: number;
}

/** All of the history, as of the date `at`. Nothing before the date `since` was recorded. */
export interface SavedHistory {
  readonly at: number;
  readonly since: number;
  /** The oldest first. */
  readonly days: readonly DailyUsage[];
  readonly usages: readonly SavedUsage[];
  /** The most valuable first, so that the list can be cut from the end. */
  readonly estimates: readonly SavedEstimate[];
}

export function dayOf(date: number): number {
  return Math.floor(date / DAY) * DAY;
}

export function keyOfHolder({ queue, namespace, user, class: podClass, partition = '' }: Holder): string {
  return `${podClass} ${partition} ${queue} ${namespace} ${user}`;
}

export function keyOfSubject({ partition, class: podClass, queue, user }: Subject): string {
  return `${podClass} ${partition} ${queue}${user === undefined ? '' : ` ${user}`}`;
}

/** Adds `used` to the row of `holder`, making the row if need be. */
export function addRow(rows: Map<string, UsageRow>, holder: Holder, used: Resources): void {
  const { queue, namespace, user, partition } = holder;
  const key = keyOfHolder(holder);
  rows.set(key, {
    queue,
    namespace,
    user,
    class: holder.class,
    ...(partition && { partition }),
    used: plus(rows.get(key)?.used ?? NOTHING, used),
  });
}

/**
 * Merges rows down to `limit` (but at least one for each class), keeping the total. The smallest rows lose their
 * namespace and user; if even the queues are too many, the smallest queues are merged into root, and lose their partition.
 */
export function fold(rows: readonly UsageRow[], limit: number): readonly UsageRow[] {
  if (rows.length <= limit) return rows;
  const byQueue = (some: readonly UsageRow[], queue?: string): UsageRow[] => {
    const folded = new Map<string, UsageRow>();
    const merged = { namespace: '', user: '', ...(queue && { queue, partition: '' }) };
    for (const row of some) addRow(folded, { ...row, ...merged }, row.used);
    return [...folded.values()];
  };
  const queues = byQueue(rows);
  if (queues.length > limit) {
    const sorted = largestFirst(queues, ({ used }) => used);
    const kept = Math.max(0, limit - 2);
    return byQueue([...sorted.slice(0, kept), ...byQueue(sorted.slice(kept), 'root')]);
  }
  const named = largestFirst(rows, ({ used }) => used).filter(({ namespace }) => namespace !== '');
  const kept = new Set(named.slice(0, limit - queues.length));
  return [...kept, ...byQueue(rows.filter((row) => !kept.has(row)))];
}

/** In the order in which they are worth keeping: queues before users, and the heaviest first. */
export function byWorth<T extends SavedUsage>(usages: readonly T[]): T[] {
  return largestFirst(usages, ({ average }) => average).sort(
    (a, b) => Number(a.user !== undefined) - Number(b.user !== undefined),
  );
}

function largestFirst<T>(items: readonly T[], amountsOf: (item: T) => Resources): T[] {
  const total = sum(items.map(amountsOf));
  return items
    .map((item) => ({ item, share: dominantShare(amountsOf(item), total) }))
    .sort((a, b) => b.share - a.share)
    .map(({ item }) => item);
}
