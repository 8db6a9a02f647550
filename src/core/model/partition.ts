import { include } from '../values/include.js';
import type { PodClass } from '../values/pod-spec.js';
import { NOTHING, type Resources } from '../values/resources.js';
import type { CountsAs } from '../values/settings.js';
import { Tally } from '../values/tally.js';
import type { Account } from './account.js';
import type { PendingAsk } from './ask.js';
import { NO_ENTITLEMENT, type Shares } from './entitlement.js';
import type { Node } from './node.js';
import type { Pod } from './pod.js';
import type { UnlentReservation } from './reservation.js';
import type { Shape } from './shape.js';
import { Signal } from './signal.js';
import { SortingService } from './sorting-service.js';
import { TaintedRoom } from './tainted-room.js';
import { TurnOrder } from './turn-order.js';

/** The nodes that share a value of the partition label. Each has its own totals, shares and order of turns. */
export class Partition {
  readonly name: string;
  countsAs: CountsAs | undefined;
  readonly sorter = new SortingService();
  /** What its nodes offer to managed pods. */
  readonly total = new Tally();
  /** As `total`, but a device counts once, however many pods could share it. */
  readonly whole = new Tally();
  /** What percentages divide: the total, or the configured cluster size where that is larger. */
  size: Resources = NOTHING;
  readonly tainted = new TaintedRoom();
  /** The part of `size` that taints keep from pods, and the shares without it, if there is any. */
  unusable: Resources = NOTHING;
  usableShares: Shares | undefined;
  shares: Shares = () => NO_ENTITLEMENT;
  turns: Readonly<Record<PodClass, TurnOrder>> = this.#newTurns(false);

  /** The version of the queue tree that its shares were computed for; -1 once they are out of date. */
  sharesFor = -1;
  /** The same for the keys of `unlent`. */
  lendersFor = -1;
  /** From when a change of its shares may again wake the lanes that wait for a limit. */
  easesAt = -Infinity;
  /** Grows with every charge and release. */
  version = 0;
  /** Oldest first. */
  #gains: Gain[] = [];
  /** Grows whenever what a node could ever hold changes. */
  topology = 0;

  /** The nodes that have gained room since the last cycle, and the signal that the cycle fires for them. */
  readonly gained = new Set<Node>();
  readonly anyGain = new Signal();
  /** As `anyGain`, but only if one of those nodes has enough free for the shape, reserved or not. */
  readonly gainsFor = new Map<Shape, Signal>();
  /** Projected use has changed on some node since the last cycle, which matters to opportunistic asks alone. */
  isResampled = false;
  /** The nodes with a reservation that could be met now. */
  readonly withReservedRoomFree = new Set<Node>();
  /** The nodes with pods that are leaving. */
  readonly emptying = new Set<Node>();
  /** The reservations of single pods, which count against `reservations.maxNodes`. */
  readonly reservations = new Set<Pod>();
  /** The gangs that have reserved room here. */
  readonly gangs = new Set<PendingAsk>();
  /** For each queue that has a `lendingLimit` here, children first. */
  readonly unlent = new Map<Account, UnlentReservation>();
  /** The asks whose reservation here has a promise. */
  readonly promised = new Set<PendingAsk>();
  /** The next ask in turn should reserve at once, since an ask that had reserved has started, or a new leader has. */
  isReservationDue = true;
  /** How many queues have been ranked since, to find that ask. */
  queuesRanked = 0;
  /** How many of the charges here have an end. */
  ending = 0;
  /** The drivers that are charged here. */
  readonly drivers = new Set<Pod>();
  /** The opportunistic pods that are granted or bound. */
  readonly opportunisticPods = new Set<Pod>();

  constructor(name: string) {
    this.name = name;
  }

  get nodes(): ReadonlySet<Node> {
    return this.sorter.nodes;
  }

  get awaitsPromise(): boolean {
    return this.isReservationDue && this.ending > 0;
  }

  clearReservationDue(): void {
    [this.isReservationDue, this.queuesRanked] = [false, 0];
  }

  resetTurns(reclaims: boolean): void {
    this.turns = this.#newTurns(reclaims);
  }

  /** Brings everything that is derived from the node's tallies up to date. */
  nodeChanged(node: Node, change: { readonly gained: boolean; readonly capacity: boolean }): void {
    this.version += 1;
    node.refresh();
    if (change.capacity || node.spec?.closed) {
      this.#count(node, -1);
      node.refreshCapacity();
      this.#count(node, 1);
      this.topology += 1;
      this.sharesFor = -1;
    }
    this.tainted.nodeChanged(node);
    if (node.spec) this.sorter.put(node);
    else this.sorter.remove(node);
    include(this.withReservedRoomFree, node, node.hasReservedRoomFree);
    include(this.emptying, node, node.spec !== undefined && node.leaving.pods > 0);
    if (change.gained) this.#noteGain(node);
    if (change.gained || !node.spec) include(this.gained, node, node.spec !== undefined);
  }

  #count({ contribution, wholeContribution }: Node, sign: 1 | -1): void {
    this.total.add(contribution, sign);
    this.whole.add(wholeContribution, sign);
  }

  #newTurns(reclaims: boolean): Record<PodClass, TurnOrder> {
    return { guaranteed: new TurnOrder('guaranteed', reclaims), opportunistic: new TurnOrder('opportunistic') };
  }

  /** Its nodes that have gained room since that version, the latest first; and earlier ones to make up `least`. */
  *gainedSince(version: number, least: number): Generator<Node> {
    for (let index = this.#gains.length - 1, count = 0; index >= 0; index--) {
      const gain = this.#gains[index] as Gain;
      if (gain.version <= version && count >= least) return;
      if (!this.#isLatest(gain)) continue;
      count += 1;
      yield gain.node;
    }
  }

  #noteGain(node: Node): void {
    node.gainedAt = this.version;
    if (this.#gains.push({ node, version: this.version }) > 2 * this.nodes.size)
      this.#gains = this.#gains.filter((gain) => this.#isLatest(gain));
  }

  #isLatest({ node, version }: Gain): boolean {
    return node.gainedAt === version && this.nodes.has(node);
  }
}

interface Gain {
  readonly node: Node;
  readonly version: number;
}
