import type { Subject } from '../values/history.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';

/**
 * Decayed usage: what a queue or a user has held on average, each moment counting half as much as one a half-life
 * later. Holdings are constant between changes, so the integral has a closed form and nothing is sampled.
 */
export class DecayedUsage {
  readonly subject: Subject;
  readonly held = new Tally();
  halfLife: number;
  /** Only these resources are tracked. */
  readonly #names: ReadonlySet<string>;
  #average = NOTHING;
  #at = 0;

  constructor(subject: Subject, halfLife: number, names: ReadonlySet<string>) {
    this.subject = subject;
    this.halfLife = halfLife;
    this.#names = names;
  }

  averageAt(now: number): Resources {
    const recent = this.#weightOf(now - this.#at);
    const average: Record<string, number> = {};
    for (const name of this.#names) {
      const amount = (this.#average[name] ?? 0) * (1 - recent) + this.held.of(name) * recent;
      if (amount > 0 && name !== 'pods') average[name] = amount;
    }
    return average;
  }

  /** Changes the half-life. The average is kept, and decays at the new rate from now on. */
  follow(halfLife: number, now: number): void {
    if (halfLife === this.halfLife) return;
    this.settle(now);
    this.halfLife = halfLife;
  }

  /** To be called before `held` changes. */
  settle(now: number): void {
    if (now !== this.#at) this.reset(this.averageAt(now), now);
  }

  reset(average: Resources, at: number): void {
    this.#average = average;
    this.#at = at;
  }

  /** Takes the average of an earlier time, as if nothing had been held since. */
  restore(average: Resources, from: number, now: number): void {
    this.reset(plus(NOTHING, average, 1 - this.#weightOf(now - from)), now);
  }

  /** Adds what has been held since `from`, and has not been counted. */
  credit(size: Resources, from: number, now: number): void {
    this.reset(plus(this.averageAt(now), size, this.#weightOf(now - from)), now);
  }

  /** How much of the average the last `duration` makes up. */
  #weightOf(duration: number): number {
    return duration > 0 ? -Math.expm1((-Math.LN2 * duration) / this.halfLife) : 0;
  }
}
