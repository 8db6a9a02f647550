import { HISTORY_LIMITS, type Holder, keyOfSubject, type Subject, type UsageRow } from '../values/history.js';
import type { PodClass } from '../values/pod-spec.js';
import type { Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { Account } from './account.js';
import type { Ticket } from './lane.js';
import { DecayedUsage } from './decayed-usage.js';
import type { Queue } from './queue.js';

/** What one user's pods of one namespace and class hold in a leaf's account. */
export class Holding {
  readonly account: Account;
  readonly holder: Holder;
  readonly held = new Tally();
  /** Amounts times milliseconds, from the last sweep until `at`. */
  used: Record<string, number> = {};
  at = 0;
  /** The decayed usages that this holding counts towards. */
  usages: readonly DecayedUsage[] = [];

  constructor(account: Account, holder: Holder) {
    this.account = account;
    this.holder = holder;
  }
}

/** A queue or a user that has asks waiting, and is ranked by its history. */
export interface Contender {
  readonly memory: DecayedUsage;
  readonly account: Account;
  readonly tickets: Set<Ticket>;
}

/** Past usage. It is keyed by names, since it outlives the queues and partitions that come and go. */
export class History {
  /** The resources that nodes have offered. Only these are recorded, since a pod may name any resource. */
  readonly resources = new Set(['cpu', 'memory', 'pods']);
  /** By account and user. */
  readonly holdings = new Map<Account, Map<string, Holding[]>>();

  /** By the date on which the day begins, and by holder. */
  readonly days = new Map<number, Map<string, UsageRow>>();
  /** Amounts times seconds, for each queue with those below it, by partition. */
  counters = new WeakMap<Queue, Map<string, Partial<Record<PodClass, Resources>>>>();
  /** The date at which recording began. */
  since: number | undefined;
  /** When holdings were last swept into `days` and `counters`, and when they next must be. */
  sweptAt: number | undefined;
  sweepsAt = -Infinity;

  readonly usages = new Map<string, DecayedUsage>();
  /** Some queue has a half-life. */
  isOn = false;
  /** The version of the queue tree for which each holding's `usages` were chosen. */
  boundFor = -1;

  /** The queues that have a `spending`, and the version of the queue tree for which they were found. */
  readonly budgeted = new Set<Queue>();
  budgetedFor = -1;
  /** There is a saved history, which this leader has yet to read. */
  isUnread = false;

  readonly contenders = new Map<DecayedUsage, Contender>();
  readonly contendersOf = new Map<Ticket, readonly Contender[]>();
  /** The contenders whose holdings have changed since they were ranked. */
  readonly stale = new Set<Contender>();
  /** When decay alone will have made every rank stale. */
  ranksAt = -Infinity;

  *allHoldings(): Generator<Holding> {
    for (const users of this.holdings.values()) for (const holdings of users.values()) yield* holdings;
  }

  learn(resources: Resources): void {
    for (const name in resources) {
      if ((resources[name] ?? 0) > 0 && this.resources.size < HISTORY_LIMITS.resources) this.resources.add(name);
    }
  }

  /** The subject's decayed usage, made on first use. */
  memoryOf(subject: Subject, halfLife: number, now: number): DecayedUsage {
    const key = keyOfSubject(subject);
    let memory = this.usages.get(key);
    if (!memory) this.usages.set(key, (memory = new DecayedUsage(subject, halfLife, this.resources)));
    memory.follow(halfLife, now);
    return memory;
  }

  /** The decayed usages that rank a user's pods in a leaf: the user's own, and those of the queues up to root. */
  *usagesFor(leaf: Account, podClass: PodClass, user: string, now: number): Generator<[DecayedUsage, Account]> {
    const subject = { partition: leaf.partition.name, class: podClass };
    const { path, historyHalfLife } = leaf.queue;
    if (historyHalfLife) yield [this.memoryOf({ ...subject, queue: path, user }, historyHalfLife, now), leaf];
    for (const account of leaf.lineage) {
      const halfLife = account.queue.parent?.historyHalfLife;
      if (halfLife) yield [this.memoryOf({ ...subject, queue: account.queue.path }, halfLife, now), account];
    }
  }
}
