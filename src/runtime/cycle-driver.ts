import type { Cancel } from './clock.js';
import type { Surroundings } from './surroundings.js';

/** Bounds the harm of a change that asked for no cycle. */
const LONGEST_WAIT = 10_000;
const AFTER_A_THROW = 1000;

/** Runs the cycle once for any number of changes, a slice at a time, with I/O between slices. */
export class CycleDriver {
  readonly #slice: () => number;
  readonly #surroundings: Surroundings;
  #cancel?: Cancel;
  #imminent = false;

  /** `slice` returns when to run it again, by the monotonic clock. */
  constructor(slice: () => number, surroundings: Surroundings) {
    this.#slice = slice;
    this.#surroundings = surroundings;
  }

  request(): void {
    if (!this.#imminent) this.#runAfter(0);
  }

  #runAfter(delay: number): void {
    this.#cancel?.();
    this.#imminent = delay <= 0;
    this.#cancel = this.#surroundings.clock.after(Math.max(0, Math.ceil(delay)), () => this.#run());
  }

  #run(): void {
    const { clock, log, metrics } = this.#surroundings;
    this.#imminent = false;
    const began = clock.monotonic();
    let delay = AFTER_A_THROW;
    try {
      delay = this.#slice() - clock.monotonic();
    } catch (err) {
      metrics.breaches.inc();
      log.error({ err }, 'the scheduling cycle failed');
    }
    metrics.cycle.observe((clock.monotonic() - began) / 1000);
    if (!this.#imminent) this.#runAfter(Math.min(delay, LONGEST_WAIT));
  }
}
