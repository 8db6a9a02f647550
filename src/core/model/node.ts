import { barrier, type Constraints } from '../values/constraints.js';
import type { NodeSpec, Sample } from '../values/node-spec.js';
import { footprintOf } from '../values/pod-spec.js';
import { mapAmounts, fits, isCommon, type MEASURED, NOTHING, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { Ask } from './ask.js';
import type { Partition } from './partition.js';
import type { Pod } from './pod.js';
import { byPlaceInLine } from './reservation.js';

export class Node {
  readonly name: string;
  /** Absent while only pods speak of the node: it is deleted, or not seen yet. Nothing is placed there. */
  spec: NodeSpec | undefined;
  /** The names of the devices that it has. */
  devices: readonly string[] = [];
  partition: Partition;
  /** Only a fresh one. */
  sample: Sample | undefined;

  /** The pods charged here, reservations apart. */
  readonly pods = new Set<Pod>();
  readonly reservations = new Set<Pod>();
  /** How much each ask has reserved here. */
  readonly reservedBy = new Map<Ask, Tally>();
  /** The real requests of all those pods, and the parts of that which are unmanaged, leaving and vacancies. */
  readonly requested = new Tally();
  readonly foreign = new Tally();
  readonly leaving = new Tally();
  readonly vacant = new Tally();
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
  /** The same in whole devices. */
  wholeContribution: Resources = NOTHING;

  /** Nobody is evicted here for a lien before this time. */
  coolsUntil = 0;
  /** How many samples in a row have had CPU above `evictAbove`. */
  hotSamples = 0;
  /** Only a sample taken after this time may shed pods. */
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
  get line(): Ask[] {
    const asks = [...this.reservedBy.keys()];
    return asks.length > 1 ? asks.sort((a, b) => byPlaceInLine(a.reservation, b.reservation)) : asks;
  }

  /** Liens share a node only with each other. */
  get hasLiens(): boolean {
    return this.reservations.values().next().value?.charge?.kind === 'lien';
  }

  reserve(ask: Ask, request: Resources, sign: 1 | -1): void {
    const own = this.reservedBy.get(ask) ?? new Tally();
    for (const tally of [own, this.reserved]) tally.add(request, sign);
    if (own.pods > 0) this.reservedBy.set(ask, own);
    else this.reservedBy.delete(ask);
  }

  /** For the order of nodes, which skips those that a search could never take. */
  accepts(constraints: Constraints): boolean {
    return this.spec !== undefined && barrier(constraints, this.spec) === undefined;
  }

  /** Measured use plus every pod that no sample covers, at full size. With no sample, that is every pod. */
  projected(resource: (typeof MEASURED)[number]): number {
    return (this.sample?.usage[resource] ?? 0) + this.uncovered.of(resource);
  }

  /** Whether some pod that reserved here alone, or has a lien here, could start now. */
  get isRipe(): boolean {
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
    this.contribution = contribution;
    const whole = this.spec?.wholeDevices;
    this.wholeContribution = whole
      ? mapAmounts(contribution, (amount, name) => Math.min(amount, whole[name] ?? amount))
      : contribution;
  }

  #less(from: Resources, taken: Tally): Resources {
    const left = { ...from };
    // As in `fits`, the common resources are named.
    if (from.cpu !== undefined) left.cpu = from.cpu - taken.of('cpu');
    if (from.memory !== undefined) left.memory = from.memory - taken.of('memory');
    if (from.pods !== undefined) left.pods = from.pods - taken.pods;
    for (const name in taken.amounts)
      if (!isCommon(name) && name in from) left[name] = (from[name] ?? 0) - taken.of(name);
    return left;
  }
}
