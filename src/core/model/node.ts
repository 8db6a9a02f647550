import { barrier, type Constraints } from '../values/constraints.js';
import { counted } from '../values/counts-as.js';
import type { NodeSpec, Sample } from '../values/node-spec.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, isCommon, mapAmounts, type MEASURED, minus, NOTHING, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { WindowSettings } from '../values/window.js';
import type { Account } from './account.js';
import type { PendingAsk } from './ask.js';
import type { Partition } from './partition.js';
import type { Pod } from './pod.js';
import type { Queue } from './queue.js';
import { byPlaceInLine } from './reservation.js';

export class Node {
  readonly name: string;
  /** Absent if the node is known only from its pods, being deleted or not seen yet. Nothing is placed there. */
  spec: NodeSpec | undefined;
  /** The labels that it last had. They keep a deleted node's pods in their partition. */
  lastLabels: NodeSpec['labels'] = {};
  /** It has been open at some time. If it is closed now, then not for being new. */
  hasBeenOpen = false;
  /** The names of the devices that it has. */
  devices: readonly string[] = [];
  partition: Partition;
  /** The windows that select it. */
  windows: readonly WindowSettings[] = [];
  /** A window that is booked for no queue is under way here. */
  isInMaintenance = false;
  /** Absent once the sample is stale. */
  sample: Sample | undefined;

  /** The pods charged here, not counting reservations. */
  readonly pods = new Set<Pod>();
  readonly reservations = new Set<Pod>();
  /** How much each ask has reserved here. */
  readonly reservedBy = new Map<PendingAsk, Tally>();
  /** The room that is kept for each ask whose reservation here is set aside. */
  keptFor: Map<PendingAsk, Resources> | undefined;
  /** The room that is reserved here for each queue that does not lend it. Only that queue's pods find it in `room`. */
  readonly unlent = new Map<Account, Resources>();
  /** The real requests of `pods`; then the parts of that total that are unmanaged, leaving, and placeholders. */
  readonly requested = new Tally();
  readonly foreign = new Tally();
  readonly leaving = new Tally();
  readonly placeholders = new Tally();
  readonly reserved = new Tally();
  /** The full sizes of all its pods; of the opportunistic ones; and of those that no sample covers yet. */
  readonly sized = new Tally();
  readonly opportunistic = new Tally();
  readonly uncovered = new Tally();

  // Derived by `refresh`.
  /** Allocatable less requested. */
  free: Resources = NOTHING;
  /** Free less reserved. */
  room: Resources = NOTHING;
  /** What would be free with every managed pod gone. */
  capacity: Resources = NOTHING;
  /** What it adds to its partition's total. */
  contribution: Resources = NOTHING;
  /** As `contribution`, but a device counts once, however many pods could share it. */
  wholeContribution: Resources = NOTHING;

  /** No preemption here before this time, since the last preemptor did not start. */
  coolsUntil = 0;
  /** Its kubelet has lately refused a pod, so every pod tries it last. */
  isSuspect = false;
  /** How many samples in a row have had CPU above `evictAbove`. */
  hotSamples = 0;
  /** Opportunistic pods are evicted for load only on a sample taken after this time. */
  shedAt = -Infinity;

  /** The version of its partition at which it last gained room, or one of its pods' ends came nearer. */
  gainedAt = 0;
  #scoredBy: ((node: Node) => number) | undefined;
  #score = 0;

  constructor(name: string, partition: Partition) {
    this.name = name;
    this.partition = partition;
  }

  get allocatable(): Resources {
    return this.spec?.allocatable ?? NOTHING;
  }

  /** The asks that have reserved here, in the order in which they are served. */
  get line(): PendingAsk[] {
    const asks = [...this.reservedBy.keys()];
    return asks.length > 1 ? asks.sort((a, b) => byPlaceInLine(a.reservation, b.reservation)) : asks;
  }

  /** Whether the node has preemptions. They share a node only with each other, so the first reservation tells. */
  get hasPreemptions(): boolean {
    return this.reservations.values().next().value?.charge?.kind === 'preemption';
  }

  reserve(ask: PendingAsk, request: Resources, sign: 1 | -1): void {
    const own = this.reservedBy.get(ask) ?? new Tally();
    for (const tally of [own, this.reserved]) tally.add(request, sign);
    if (own.pods > 0) this.reservedBy.set(ask, own);
    else this.reservedBy.delete(ask);
  }

  /** What is left of `room` for a pod with that `lender`, without the room that other queues do not lend. */
  lendable(room: Resources, lender: Queue | undefined): Resources {
    if (this.unlent.size === 0) return room;
    let left = room;
    for (const [{ queue }, unlent] of this.unlent) if (!lender?.lineage.includes(queue)) left = minus(left, unlent);
    return left;
  }

  /** Whether the node meets the selectors and taints. The sorted order uses this to skip whole blocks of nodes. */
  accepts(constraints: Constraints): boolean {
    return this.spec !== undefined && barrier(constraints, this.spec) === undefined;
  }

  /** Measured use plus every pod that no sample covers, at full size. With no sample, that is every pod. */
  projected(resource: (typeof MEASURED)[number]): number {
    return (this.sample?.usage[resource] ?? 0) + this.uncovered.of(resource);
  }

  /**
   * Whether some reserved pod could start here now. A gang's reservation needs its other nodes too, and is left out.
   */
  get hasReservedRoomFree(): boolean {
    for (const pod of this.reservations)
      if (pod.charge?.kind !== 'gang' && fits(footprintOf(pod), this.free)) return true;
    return false;
  }

  /** Remembers the last score, since `/filter` compares a hundred nodes for each pod. */
  scoreBy(scoreOf: (node: Node) => number): number {
    if (this.#scoredBy !== scoreOf) this.#score = scoreOf(this);
    this.#scoredBy = scoreOf;
    return this.#score;
  }

  forgetScore(): void {
    this.#scoredBy = undefined;
  }

  refresh(): void {
    this.forgetScore();
    this.free = this.#less(this.allocatable, this.requested);
    this.room = this.reservations.size > 0 ? this.#less(this.free, this.reserved) : this.free;
  }

  refreshCapacity(): void {
    this.capacity = this.#less(this.allocatable, this.foreign);
    const contribution: Record<string, number> = {};
    for (const name in this.capacity) {
      const capacity = Math.max(0, this.capacity[name] ?? 0);
      const running = this.requested.of(name) - this.foreign.of(name);
      contribution[name] = this.spec?.closed ? Math.min(capacity, running) : capacity;
    }
    const { countsAs } = this.partition;
    this.contribution = counted(contribution, countsAs);
    const whole = this.spec?.wholeDevices;
    this.wholeContribution = whole
      ? counted(
          mapAmounts(contribution, (amount, name) => Math.min(amount, whole[name] ?? amount)),
          countsAs,
        )
      : this.contribution;
  }

  #less(from: Resources, taken: Tally): Resources {
    const left = { ...from };
    // As in `fits`, the common resources are named for speed.
    if (from.cpu !== undefined) left.cpu = from.cpu - taken.of('cpu');
    if (from.memory !== undefined) left.memory = from.memory - taken.of('memory');
    if (from.pods !== undefined) left.pods = from.pods - taken.pods;
    for (const name in taken.amounts)
      if (!isCommon(name) && name in from) left[name] = (from[name] ?? 0) - taken.of(name);
    return left;
  }
}
