import { NOTHING, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { Queue } from './queue.js';

/** Long enough for an admitted change to arrive by the watch. One that the API server refused never arrives. */
const LIFETIME = 2000;

interface Pass {
  readonly key: string;
  readonly queue: Queue;
  readonly size: Resources;
  readonly until: number;
}

/**
 * What the webhook has admitted and the watch has not shown yet. Without it, each pod of a burst sees the same room.
 */
export class Passes {
  /** The oldest first. */
  readonly #all = new Set<Pass>();
  readonly #byKey = new Map<string, Set<Pass>>();
  readonly #totals = new Map<Queue, Tally>();

  /** The total of the queue and all below it. */
  of(queue: Queue): Resources {
    return this.#totals.get(queue)?.amounts ?? NOTHING;
  }

  add(key: string, queue: Queue, size: Resources, now: number): void {
    const pass = { key, queue, size, until: now + LIFETIME };
    this.#all.add(pass);
    this.#byKey.set(key, (this.#byKey.get(key) ?? new Set<Pass>()).add(pass));
    this.#count(pass, 1);
  }

  /** The watch has shown one of the objects admitted under `key`, so it is no longer counted here. */
  redeem(key: string): void {
    const pass = this.#byKey.get(key)?.values().next().value;
    if (pass) this.#remove(pass);
  }

  expire(now: number): void {
    for (const pass of this.#all) {
      if (pass.until > now) return;
      this.#remove(pass);
    }
  }

  #remove(pass: Pass): void {
    this.#all.delete(pass);
    const like = this.#byKey.get(pass.key);
    if (like?.delete(pass) && like.size === 0) this.#byKey.delete(pass.key);
    this.#count(pass, -1);
  }

  #count({ queue: leaf, size }: Pass, sign: 1 | -1): void {
    for (const queue of leaf.lineage) {
      const total = this.#totals.get(queue) ?? new Tally();
      total.add(size, sign);
      if (Object.values(total.amounts).some((amount) => amount !== 0)) this.#totals.set(queue, total);
      else this.#totals.delete(queue);
    }
  }
}
