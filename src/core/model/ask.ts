import { Heap } from '../values/heap.js';
import type { PodClass } from '../values/pod-spec.js';
import { NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { DEFAULT_SETTINGS, type NodePolicy } from '../values/settings.js';
import type { Account } from './account.js';
import type { Application } from './application.js';
import type { Ticket } from './lane.js';
import { byAge, type Pod } from './pod.js';
import type { Ranking } from './ranking.js';
import type { Read } from './read-only.js';
import type { Shape } from './shape.js';

/** Freed headroom accumulates for the ask, at each queue whose max has stopped it. An older hold outranks a newer. */
export interface Hold {
  readonly ask: PendingAsk;
  readonly size: Resources;
  readonly seq: number;
  readonly accounts: Set<Account>;
}

/** How an ask's reservation or hold is getting on. */
export interface Patience {
  /** The least that it has been short by, and since when. */
  gap: number;
  since: number;
  /** How often it has had to move. */
  moves: number;
  /** It stakes nothing before this time, so that others get through. */
  restsUntil: number;
  /** The nodes where it gained nothing. */
  readonly shunned: Set<string>;
  /** It has given a reservation up to another ask of its application. It does so once. */
  hasTraded: boolean;
}

/** Gates are one-way, so a pod that has lost its gate goes first. */
function byTurn(a: Pod, b: Pod): number {
  return Number(a.gate === 'on') - Number(b.gate === 'on') || byAge(a, b);
}

const NONE: ReadonlySet<Pod> = new Set();

/** An application's like pods that wait; or the waiting members of its gang, whatever their shapes. Never empty. */
export class PendingAsk {
  readonly key: string;
  readonly app: Application;
  readonly user: string;
  readonly class: PodClass;
  readonly priority: number;
  readonly isDriver: boolean;
  readonly neverPreempts: boolean;
  readonly gangSize: number | undefined;
  readonly #nodePolicy: NodePolicy | undefined;
  /** Its age: that of the pod that opened it. */
  since: number;
  seq: number;

  /** The pods that have reserved nothing. */
  readonly pods = new Heap<Pod>(byTurn);
  #reserved: Set<Pod> | undefined;
  /** Its place in the order of each partition that it may use. */
  tickets: Ticket[] = [];
  /** Where it is counted as pending. */
  home: Account | undefined;
  hold: Hold | undefined;
  patience: Patience | undefined;
  /** When it first had its turn and found no room on the nodes that it prefers. */
  missedAt: number | undefined;
  /** When it next reports whom it would evict. */
  observesAt = 0;
  /** The applications whose disruption budget stopped a lien of its own halfway. It evicts none of their pods again. */
  balkedBy: Set<string> | undefined;

  constructor(key: string, app: Application, first: Pod) {
    const { spec } = first;
    this.key = key;
    this.app = app;
    this.user = first.user;
    this.class = spec.class;
    this.priority = spec.priority;
    this.isDriver = spec.role === 'driver';
    this.neverPreempts = spec.neverPreempts ?? false;
    this.gangSize = spec.gangSize;
    this.#nodePolicy = spec.nodePolicy;
    // A pod whose grant has lapsed goes to the back.
    this.since = first.lapses?.until ?? spec.createdAt;
    this.seq = first.seq;
  }

  get reserved(): ReadonlySet<Pod> {
    return this.#reserved ?? NONE;
  }

  get count(): number {
    return this.pods.size + this.reserved.size;
  }

  get isGang(): boolean {
    return this.gangSize !== undefined;
  }

  /** The order of nodes for its pods of that shape. A node policy that is written, and spreads, holds for devices too. */
  rankingOf({ taste }: Shape): Ranking {
    const { queue } = this.app;
    const written = this.#nodePolicy ?? queue.nodePolicy;
    const packs = (queue.devicePolicy ?? (written && written !== 'most-allocated' ? 'none' : 'pack')) === 'pack';
    return taste.ranking(written ?? DEFAULT_SETTINGS.nodePolicy, packs);
  }

  /** The pod that is next to start. */
  get head(): Pod {
    return (this.reserved.size > 0 ? this.reserved.values().next().value : this.pods.peek()) as Pod;
  }

  get shape(): Shape {
    return this.head.shape as Shape;
  }

  /** How many pods must start together now. Members that run or have succeeded count towards a gang's size. */
  get quorum(): number {
    return this.gangSize === undefined ? 1 : Math.max(1, this.gangSize - (this.app.members?.size ?? 0));
  }

  /** What starts next, taking every member of a gang to be like the first. It is for the order, which asks often. */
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

  setReserved(pod: Pod, isReserved: boolean): void {
    if (isReserved) {
      this.pods.remove(pod);
      (this.#reserved ??= new Set()).add(pod);
    } else {
      this.#reserved?.delete(pod);
      this.pods.put(pod);
    }
  }
}

export type Ask = PendingAsk;

export function sizeOf(pods: readonly Read<Pod>[]): Resources {
  return pods.length === 1 ? (pods[0] as Read<Pod>).spec.size : sum(pods.map((pod) => pod.spec.size));
}
