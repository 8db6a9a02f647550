import { Heap } from '../values/heap.js';
import { footprintOf, type PodClass, type PodSpec } from '../values/pod-spec.js';
import { NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { DEFAULT_SETTINGS, type NodePolicy } from '../values/settings.js';
import { spanOf } from '../values/span.js';
import { Tally } from '../values/tally.js';
import type { Account } from './account.js';
import type { Application } from './application.js';
import type { Gang } from './gang.js';
import type { Ticket } from './lane.js';
import { byAge, type Pod } from './pod.js';
import type { Ranking } from './ranking.js';
import type { Read } from './read-only.js';
import type { Reservation, Start } from './reservation.js';
import type { Shape } from './shape.js';
import type { Showing } from './showing.js';

/** A scheduling gate cannot be put back, so an ungated pod goes first. Of one Job, the pods that exist go first. */
function byTurn(a: Pod, b: Pod): number {
  return (
    Number(a.gate === 'on') - Number(b.gate === 'on') ||
    byAge(a, b) ||
    Number(a.template !== undefined) - Number(b.template !== undefined)
  );
}

/** A gang's minimum is made of its driver and its lowest ranks. */
export function byTurnInGang(a: Pod, b: Pod): number {
  const [x, y] = [a.spec, b.spec];
  return Number(y.role === 'driver') - Number(x.role === 'driver') || (x.rank ?? -1) - (y.rank ?? -1) || byTurn(a, b);
}

/** Greater than any pod's priority. Added for a gang that needs replacements, so that it goes first. */
const HEALING = 2 ** 40;
const NONE: ReadonlySet<Pod> = new Set();

/**
 * An application's waiting pods of one shape, or the waiting members of one gang, of any shape. Never empty. The pods
 * need not exist: see `Template`.
 */
export class PendingAsk {
  readonly key: string;
  readonly app: Application;
  readonly user: string;
  readonly class: PodClass;
  readonly neverPreempts: boolean;
  readonly gang: Gang | undefined;
  readonly gangSize: number | undefined;
  /** For a gang, the lowest priority of its waiting members, which is also the one that it would be evicted by. */
  priority: number;
  #priorities: Map<number, number> | undefined;
  /** The longest that one of its pods may hold its room. */
  span: number;
  #spans: Map<number, number> | undefined;
  /** For a gang, the total size of its waiting members. */
  #waiting: Tally | undefined;
  readonly #nodePolicy: NodePolicy | undefined;
  /** The ask's age: that of its first pod, or under `shortest` that of its next pod. */
  since: number;
  seq: number;

  /** The pods that have reserved nothing. */
  readonly pods: Heap<Pod>;
  /** How many more pods it wants than `count`, as the copies of its placeholders. */
  copies = 0;
  /** The ask's place in the order of each partition that it may use. */
  tickets: Ticket[] = [];
  /** The account in which its pods are counted as pending. */
  home: Account | undefined;
  reservation: Reservation | undefined;
  /** Its pods that autoscalers can see, having no gate. */
  shown: Tally | undefined;
  showing: Showing | undefined;
  /** The ask may reserve from `reservesFrom`, and may queue behind other reservations from `linesUpFrom`. */
  reservesFrom = 0;
  linesUpFrom = 0;
  /** Under `shortest`: a copy of its expected run time, since the order keeps its keys in heaps. */
  estimate = Infinity;
  /** The ask has waited so long that `shortest` orders it by age. */
  isAged = false;
  /** When the ask first had its turn and found no room on its preferred nodes. The locality delay starts then. */
  missedAt: number | undefined;
  /** Under `observeOnly`: when the ask next reports whom it would evict. */
  observesAt = 0;
  /** By application whose disruption budget stopped this ask's preemption halfway: until when its pods are spared. */
  blockedByBudgets: Map<string, number> | undefined;

  constructor(key: string, app: Application, first: Pod) {
    const { spec } = first;
    this.key = key;
    this.app = app;
    this.user = first.user;
    this.class = spec.class;
    this.priority = spec.priority;
    this.span = spanOf(spec);
    this.gang = first.gang;
    this.pods = new Heap<Pod>(first.gang ? byTurnInGang : byTurn);
    this.neverPreempts = spec.neverPreempts ?? false;
    this.gangSize = spec.gangSize;
    this.#nodePolicy = spec.nodePolicy;
    // A pod whose grant has lapsed goes to the back.
    this.since = first.lapses?.until ?? spec.createdAt;
    this.seq = first.seq;
  }

  get reserved(): ReadonlySet<Pod> {
    return this.reservation?.pods ?? NONE;
  }

  get promise(): Start | undefined {
    const start = this.reservation?.start;
    return start?.kind === 'promised' ? start : undefined;
  }

  /** Whether nodes have begun to come for it. Its reservation may then be for a part of a gang, and lends nothing. */
  get isScalingUp(): boolean {
    return this.showing?.scaleUp !== undefined;
  }

  get count(): number {
    return this.pods.size + this.reserved.size;
  }

  get isGang(): boolean {
    return this.gangSize !== undefined;
  }

  /** Whether it is all of one held Job, and enough for a start. */
  get isHeld(): boolean {
    const { template } = this.head;
    const isAlone = template?.isHeld === true && template.placeholders.size === this.app.pods.size;
    return isAlone && this.count + this.copies >= this.quorum;
  }

  /** Whether the ask replaces members that its running gang has lost. Pods that would enlarge it wait their turn. */
  get isHealing(): boolean {
    if (!this.gang?.hasStarted || this.#missing <= 0 || this.count === 0) return false;
    const size = this.count <= this.#missing ? this.#waiting?.amounts : undefined;
    return this.gang.hasLost(size ?? sizeOf(this.batch()), this.head);
  }

  /** What starts next is a gang's minimum, or its replacements, and not one pod on its own. */
  get isWhole(): boolean {
    return this.#missing > (this.gang?.hasStarted ? 0 : 1);
  }

  /** The priority that orders the ask in its leaf. A gang that needs replacements goes before all others. */
  get urgency(): number {
    return this.isHealing ? HEALING + this.priority : this.priority;
  }

  /** A driver that starts together with its workers cannot leave them without room, so it counts as neither. */
  get role(): PodSpec['role'] {
    return this.isWhole && this.gang === this.app.driver?.gang ? undefined : this.head.spec.role;
  }

  get appMinimum(): Resources | undefined {
    return this.head.spec.appMinimum;
  }

  get #missing(): number {
    return this.gang ? (this.gangSize ?? 1) - this.gang.members : 0;
  }

  /** The order of nodes for its pods of that shape. Devices are packed, unless a spreading node policy was set. */
  rankingOf({ scoring }: Shape): Ranking {
    const { queue } = this.app;
    const written = this.#nodePolicy ?? queue.nodePolicy;
    const packs = (queue.devicePolicy ?? (written && written !== 'most-allocated' ? 'none' : 'pack')) === 'pack';
    return scoring.ranking(written ?? DEFAULT_SETTINGS.nodePolicy, packs);
  }

  /** The pod that is next to start. */
  get head(): Pod {
    return (this.reserved.size > 0 ? this.reserved.values().next().value : this.pods.peek()) as Pod;
  }

  get shape(): Shape {
    return this.head.shape as Shape;
  }

  /** How many pods must start together now. A gang that has started takes its replacements as they come. */
  get quorum(): number {
    return Math.max(1, this.gang?.hasStarted ? Math.min(this.#missing, this.count) : this.#missing);
  }

  /**
   * The size of what starts next, as if every gang member were like the first. Cheap, since ordering reads it often.
   */
  get wanted(): Resources {
    return this.isGang ? plus(NOTHING, this.head.size, this.quorum) : this.head.size;
  }

  /** The pods that start next, together. Fewer than the quorum, if the gang is incomplete. */
  batch(): Pod[] {
    if (this.gangSize === undefined) return [this.head];
    const [batch, quorum]: [Pod[], number] = [[], this.quorum];
    for (const pod of this.inOrder()) if (batch.push(pod) >= quorum) break;
    return batch;
  }

  *inOrder(): Generator<Pod> {
    yield* this.reserved;
    yield* this.pods.ordered();
  }

  /** Call `updateAsk` after it. */
  forgetNeeds(): void {
    for (const ticket of this.tickets) ticket.need = undefined;
  }

  /** Updates a gang's `priority` and `span` when a member comes or goes. */
  countMember({ spec }: Pod, sign: 1 | -1): void {
    this.forgetNeeds();
    const before = (this.#waiting ??= new Tally()).pods;
    this.#waiting.add(spec.size, sign);
    // Most gangs' members are alike, and need no counts.
    if (!this.#priorities && spec.priority === this.priority && spanOf(spec) === this.span) return;
    const alike = (value: number): Map<number, number> => new Map(before > 0 ? [[value, before]] : []);
    const priorities = count((this.#priorities ??= alike(this.priority)), spec.priority, sign);
    const spans = count((this.#spans ??= alike(this.span)), spanOf(spec), sign);
    if (priorities.length > 0) [this.priority, this.span] = [Math.min(...priorities), Math.max(...spans)];
  }
}

export function footprintOfAll(pods: readonly Read<Pod>[]): Resources {
  return pods.length === 1 ? footprintOf(pods[0] as Read<Pod>) : sum(pods.map(footprintOf));
}

export function sizeOf(pods: readonly Read<Pod>[]): Resources {
  return pods.length === 1 ? (pods[0] as Read<Pod>).spec.size : sum(pods.map((pod) => pod.spec.size));
}

/** Adjusts the count of `value`, and returns the values that still have a count. */
function count(counts: Map<number, number>, value: number, sign: 1 | -1): number[] {
  counts.set(value, (counts.get(value) ?? 0) + sign);
  if (counts.get(value) === 0) counts.delete(value);
  return [...counts.keys()];
}
