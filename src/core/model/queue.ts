import type { DevicePolicy, NodePolicy, PlacementRule, QueuePolicy, QueueSettings } from '../values/settings.js';
import { Tally } from '../values/tally.js';
import { Account } from './account.js';
import type { PendingAsk } from './ask.js';
import type { Application } from './application.js';
import type { Partition } from './partition.js';
import { Signal } from './signal.js';
import type { Spending } from './spending.js';

type Switch = 'preemptible' | 'reservations' | 'localityDelay' | 'evictionWarnings';

/** A parent or a leaf. The object lives as long as its path is in use, through any number of reloads. */
export class Queue {
  readonly path: string;
  readonly parent: Queue | undefined;
  /** This queue, then its ancestors. */
  readonly lineage: readonly Queue[];
  settings: QueueSettings;
  children: Queue[] = [];
  isLeaf = true;
  /** The queue is no longer configured, and stays only for its pods. */
  isDraining = false;
  /** The queue was recreated from a pod's stamp, so its settings are not known. */
  isRevived = false;
  /** The date since which it is known to be stopped. */
  stoppedAt: number | undefined;
  /** The rule that made it, if it was made on demand. */
  madeBy: PlacementRule | undefined;
  /** Set while it has a budget. */
  spending: Spending | undefined;

  readonly apps = new Map<string, Application>();
  /** Of this queue and all below it. */
  runningApps = 0;
  /** How many placeholders of Jobs' pods wait in this leaf, and how many of those were split off for gangs. */
  placeholders = 0;
  gangPlaceholders = 0;
  /** Waiting pods that autoscalers can see, having no gate; of this queue and all below it. */
  readonly shown = new Tally();
  /** The asks, here and below, whose nodes have begun to come. */
  readonly scalingUp = new Set<PendingAsk>();
  /** Fires when a limit on its users or applications may have eased. */
  readonly eased = new Signal();
  /** Under a `totalMax` or a budget, stands for `freed` in all its accounts. */
  readonly freed = new Signal();
  readonly #accounts = new Map<Partition, Account>();

  constructor(settings: QueueSettings, parent?: Queue) {
    this.settings = settings;
    this.parent = parent;
    this.path = parent ? `${parent.path}.${settings.name}` : settings.name;
    this.lineage = [this, ...(parent?.lineage ?? [])];
  }

  get policy(): QueuePolicy {
    return this.settings.policy ?? (this.isLeaf ? 'fifo' : 'capacity');
  }

  /** Set where history orders its children, or its users. */
  get historyHalfLife(): number | undefined {
    const { policy, historyHalfLife } = this.settings;
    return policy === 'fair' && historyHalfLife ? historyHalfLife : undefined;
  }

  /** As written, here or above. */
  get nodePolicy(): NodePolicy | undefined {
    return this.settings.nodePolicy ?? this.parent?.nodePolicy;
  }

  get devicePolicy(): DevicePolicy | undefined {
    return this.settings.devicePolicy ?? this.parent?.devicePolicy;
  }

  get partitionOrder(): readonly string[] | undefined {
    return this.settings.partitionOrder ?? this.parent?.partitionOrder;
  }

  /** Whether its pods, or those of a queue below it, may run in the partition of that name. */
  mayUse(partition: string): boolean {
    return (this.partitionOrder?.includes(partition) ?? true) || this.children.some((child) => child.mayUse(partition));
  }

  /** The nearest queue, here or above, that has a `lendingLimit`. Pods with the same one may use the same room. */
  get lender(): Queue | undefined {
    const { lendingLimit, partitions } = this.settings;
    const hasLimit = lendingLimit ?? (partitions && Object.values(partitions).some((quota) => quota.lendingLimit));
    return hasLimit ? this : this.parent?.lender;
  }

  get minRunTime(): number {
    return this.settings.minRunTime ?? this.parent?.minRunTime ?? 0;
  }

  get isStopped(): boolean {
    return this.settings.state === 'stopped' || (this.parent?.isStopped ?? false);
  }

  get isPaused(): boolean {
    return this.settings.state === 'paused' || (this.parent?.isPaused ?? false);
  }

  /** Whether its budget, or one above it, is used up. */
  get isSpent(): boolean {
    return this.spending?.spentIn !== undefined || (this.parent?.isSpent ?? false);
  }

  /** Whether it has a budget under `hold`, here or above. */
  get hasHardBudget(): boolean {
    return this.settings.budget?.whenSpent === 'hold' || (this.parent?.hasHardBudget ?? false);
  }

  /** Whether it starts nothing: it is paused, or a budget under `hold` is used up. */
  get isHeld(): boolean {
    const { settings, spending, parent } = this;
    const isOut = spending?.spentIn !== undefined && spending.budget.whenSpent === 'hold';
    return isOut || settings.state === 'paused' || (parent?.isHeld ?? false);
  }

  get trustsUsers(): boolean {
    return this.settings.trustUserAnnotation ?? this.parent?.trustsUsers ?? false;
  }

  /** Whether something that a queue may switch off is on here. */
  has(feature: Switch): boolean {
    return this.settings[feature] ?? this.parent?.has(feature) ?? true;
  }

  get accounts(): Account[] {
    return [...this.#accounts.values()];
  }

  accountIn(partition: Partition): Account {
    let account = this.#accounts.get(partition);
    if (!account) {
      account = new Account(this, partition, this.parent?.accountIn(partition));
      this.#accounts.set(partition, account);
    }
    return account;
  }

  closeAccountIn(partition: Partition): void {
    this.#accounts.delete(partition);
  }
}
