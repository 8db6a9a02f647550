import { Backoff } from '../values/backoff.js';
import { include } from '../values/include.js';
import { equal, NOTHING, type Resources } from '../values/resources.js';
import type { PendingAsk } from './ask.js';
import type { Node } from './node.js';
import type { Queue } from './queue.js';

/** How long a node is waited for. Cluster Autoscaler gives up on one after the same time. */
export const NODE_WAIT = 900_000;

/** The nodes for a shown ask have begun to come. */
export interface ScaleUp {
  /** The latest of them. */
  node: Node;
  /** When it expires, unless more come. */
  until: number;
  /** A node has come, and the ask's reservation has yet to follow. */
  isNew: boolean;
  /** The most members of its gang that have had free room at once. */
  seated: number;
  /** What its shown pods will count against every `max`. It is kept for them, whatever becomes of their reservation. */
  quota: Resources;
}

/** What is known of an ask that autoscalers can see. */
export class Showing {
  /** When the ask was shown, or a node last came for it. */
  since: number;
  scaleUp: ScaleUp | undefined;
  /** Counts the scale-ups that have expired. While it holds, new nodes are not kept for the ask. */
  readonly backoff = new Backoff();

  constructor(since: number) {
    this.since = since;
  }
}

const NONE: ReadonlySet<PendingAsk> = new Set();

/** The asks that have a `Showing`, by queue. */
export class ShownAsks {
  /** Those with a `ScaleUp`, and the gangs among them. */
  readonly scalingUp = new Set<PendingAsk>();
  readonly gangsScalingUp = new Set<PendingAsk>();
  /** A node has come for one of them since the last cycle. */
  hasArrivals = false;
  /** Those that have lost a pod or a node since the last cycle, and so reserve the wrong quota or none. */
  readonly shrunk = new Set<PendingAsk>();
  readonly #byQueue = new Map<Queue, Set<PendingAsk>>();

  /** Those of the queue and all below it. */
  in(queue: Queue): ReadonlySet<PendingAsk> {
    return this.#byQueue.get(queue) ?? NONE;
  }

  add(ask: PendingAsk, now: number): void {
    if (ask.showing) return;
    ask.showing = new Showing(now);
    for (const queue of ask.app.queue.lineage)
      this.#byQueue.set(queue, (this.#byQueue.get(queue) ?? new Set<PendingAsk>()).add(ask));
  }

  remove(ask: PendingAsk): void {
    if (!ask.showing) return;
    this.setScaleUp(ask, undefined);
    ask.showing = undefined;
    for (const queue of ask.app.queue.lineage) {
      const asks = this.#byQueue.get(queue);
      if (asks?.delete(ask) && asks.size === 0) this.#byQueue.delete(queue);
    }
  }

  setQuota(ask: PendingAsk, quota: Resources): void {
    const scaleUp = ask.showing?.scaleUp;
    if (!scaleUp || equal(scaleUp.quota, quota)) return;
    scaleUp.quota = quota;
    for (const { accounts } of ask.app.queue.lineage) for (const { freed } of accounts) freed.fire();
  }

  setScaleUp(ask: PendingAsk, scaleUp: ScaleUp | undefined): void {
    if (!scaleUp) this.setQuota(ask, NOTHING);
    (ask.showing as Showing).scaleUp = scaleUp;
    for (const queue of ask.app.queue.lineage) include(queue.scalingUp, ask, scaleUp !== undefined);
    include(this.scalingUp, ask, scaleUp !== undefined);
    include(this.gangsScalingUp, ask, scaleUp !== undefined && ask.isGang);
  }
}
