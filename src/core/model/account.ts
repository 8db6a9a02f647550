import { Heap } from '../values/heap.js';
import type { PodClass } from '../values/pod-spec.js';
import type { Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { PendingAsk } from './ask.js';
import { byVictimOrder, type Charge } from './charge.js';
import { type Entitlement, NO_ENTITLEMENT, type Shares } from './entitlement.js';
import type { Partition } from './partition.js';
import type { Pod } from './pod.js';
import type { Queue } from './queue.js';
import { Signal } from './signal.js';

const NO_ACCOUNTS: readonly Account[] = [];

/** One queue's totals in one partition. Every tally includes the queues below. */
export class Account {
  readonly queue: Queue;
  readonly partition: Partition;
  readonly parent: Account | undefined;
  /** This account, then its ancestors'. */
  readonly lineage: readonly Account[];
  #entitlement: Entitlement = NO_ENTITLEMENT;
  #entitledBy: Shares | undefined;

  readonly allocated = new Tally();
  readonly reserved = new Tally();
  readonly opportunistic = new Tally();
  /** The pods that are being promoted, which are in both `allocated` and `opportunistic`. */
  readonly promoting = new Tally();
  /** The part of `opportunistic` that is terminating or marked for eviction. */
  readonly opportunisticLeaving = new Tally();
  /** The part of `reserved` that waits for victims to leave. */
  readonly preemptions = new Tally();
  /** The part of `allocated` that is terminating or marked for eviction. */
  readonly leaving = new Tally();
  /** The part of `allocated` and `reserved` that is drivers. */
  readonly drivers = new Tally();
  /** The sum of those drivers' app minimums (the least that their workers need). */
  readonly appMinimums = new Tally();
  readonly pending = new Tally();
  /** When the newest pod that has waited here began to wait. */
  askedAt = -Infinity;
  /** How many asks wait here. */
  asks = 0;
  /** The asks that have reserved quota here. */
  readonly quotaReservers = new Set<PendingAsk>();
  readonly #freed = new Signal();
  /** Decayed usage by class. Kept only under a half-life, and while the queue has asks. */
  readonly past: Partial<Record<PodClass, Resources | undefined>> = {};

  // The rest covers this queue alone, without those below it.
  /** Allocated plus reserved, by user. */
  readonly users = new Map<string, Tally>();
  /** How many guaranteed asks each user has waiting. */
  readonly activeUsers = new Map<string, number>();
  /** Under a half-life: the rank of each user that has asks. */
  readonly userRanks: Partial<Record<PodClass, Map<string, number>>> = {};
  readonly reservations = new Set<Pod>();
  /** When the eviction of one of its pods was last refused. */
  evictionRefusedAt = -Infinity;
  /** The charges that count against the queue's `max` and have a known end. */
  readonly ending = new Set<Charge>();
  /** The guaranteed charges that are not leaving, in the order in which they would be evicted. */
  readonly charges: Heap<Charge> = new Heap<Charge>(byVictimOrder);

  constructor(queue: Queue, partition: Partition, parent: Account | undefined) {
    this.queue = queue;
    this.partition = partition;
    this.parent = parent;
    this.lineage = [this, ...(parent?.lineage ?? [])];
  }

  get entitlement(): Entitlement {
    const { shares } = this.partition;
    if (shares !== this.#entitledBy) [this.#entitledBy, this.#entitlement] = [shares, shares(this.queue)];
    return this.#entitlement;
  }

  /** Fires when headroom may have grown. Under a `totalMax` or a budget, an end in any partition does that. */
  get freed(): Signal {
    const { totalMax, budget } = this.queue.settings;
    return (totalMax ?? budget) ? this.queue.freed : this.#freed;
  }

  /** The queue's accounts in the other partitions, if a `totalMax` counts them together with this one. */
  get counterparts(): readonly Account[] {
    return this.queue.settings.totalMax ? this.queue.accounts.filter((each) => each !== this) : NO_ACCOUNTS;
  }

  /** Whether the leaf's pods count against a ceiling of this account: here, or under a `totalMax` in another partition. */
  countsAgainstMax(leaf: Account | undefined): boolean {
    return this.covers(leaf) || this.counterparts.some((each) => each.covers(leaf));
  }

  /** Whether the queue has guaranteed pods, or asks that may start. */
  get isActive(): boolean {
    return this.allocated.pods > 0 || (this.asks > 0 && !this.queue.isHeld);
  }

  /** Under a `fair` parent only active queues have shares, so a change of activity changes them. */
  noteActivity(wasActive: boolean): void {
    if (wasActive !== this.isActive && this.queue.parent?.policy === 'fair') this.partition.sharesFor = -1;
  }

  /** Whether `other` is this account or one below it. */
  covers(other: Account | undefined): boolean {
    return other?.lineage[other.lineage.length - this.lineage.length] === this;
  }

  children(): Account[] {
    return this.queue.children.map((child) => child.accountIn(this.partition));
  }
}
