// What /api/v1/usage serves.
import type { Resources } from '../core/values/resources.js';
import type { QueueBudgetStatus } from './status-documents.js';

/** What a line of the report can stand for, in the order of its columns. */
export const USAGE_KEYS = ['day', 'namespace', 'queue', 'user', 'class', 'partition'] as const;
export type UsageKey = (typeof USAGE_KEYS)[number];

/** `off`: there is no `--history`. `unread`: the ConfigMap cannot be read. `unsaved`: the last save failed. */
export type HistoryStorage = 'saved' | 'off' | 'unread' | 'unsaved';

export interface Hours {
  readonly cpuHours: number;
  /** Of every device that `isGpu`. */
  readonly gpuHours: number;
  readonly memoryGibHours: number;
  /** By extended resource, GPUs included. */
  readonly deviceHours: Resources;
}

/** Use that has been folded has '' for its namespace and user. So has the default partition for its name. */
export type UsageStatus = Hours & Readonly<Partial<Record<UsageKey, string>>>;

export interface UsageReport {
  readonly asOf: string;
  /** The period that the figures cover. */
  readonly from: string;
  readonly to: string;
  /** Nothing before this is known. */
  readonly keptSince: string;
  readonly storage: HistoryStorage;
  readonly by: readonly UsageKey[];
  /** A namespace or a user was asked for, and folded use that may be theirs is left out. */
  readonly isPartial: boolean;
  readonly items: readonly UsageStatus[];
  readonly total: Hours;
  /** As they stand now, whatever period was asked for. With a `queue`, only those above and below it. */
  readonly budgets: readonly QueueBudgetStatus[];
}

/** A whole GPU, as `nvidia.com/gpu` and `amd.com/gpu` are. */
export function isGpu(resource: string): boolean {
  return resource.endsWith('/gpu');
}

/** The keys of a list such as `queue,user`, in the order of their columns. Undefined if any is unknown. */
export function parseUsageKeys(list: string): UsageKey[] | undefined {
  const given = new Set(list.split(',').map((key) => key.trim()));
  const keys = USAGE_KEYS.filter((key) => given.has(key));
  return keys.length === given.size ? keys : undefined;
}
