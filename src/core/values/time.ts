/** Milliseconds. */
export interface Clocks {
  /** Since the epoch. It may step either way. */
  now(): number;
  /** Since any start. It never steps. */
  monotonic(): number;
}

/** The two clocks are not read at one instant, so a smaller difference does not count as a step of the wall clock. */
const LEAST_STEP = 50;

/**
 * The core's time: whole milliseconds that start at the date, and then follow the monotonic clock. Every duration runs
 * on it. A date is what the cluster writes and people read; the two differ once the wall clock has stepped.
 */
export class Time {
  readonly #clock: Clocks | (() => number);
  readonly #origin: number;
  #stepped = 0;

  /** A single clock serves as both. */
  constructor(clock: Clocks | (() => number)) {
    this.#clock = clock;
    this.#origin = typeof clock === 'function' ? 0 : Math.floor(clock.now()) - Math.floor(clock.monotonic());
  }

  read(): number {
    const clock = this.#clock;
    if (typeof clock === 'function') return clock();
    const now = this.#origin + Math.floor(clock.monotonic());
    const stepped = Math.floor(clock.now()) - now;
    if (Math.abs(stepped - this.#stepped) >= LEAST_STEP) this.#stepped = stepped;
    return now;
  }

  /** By the wall clock as it stood at the last `read`. Convert a date once, when it is first seen. */
  fromDate(date: number): number {
    return date - this.#stepped;
  }

  toDate(time: number): number {
    return time + this.#stepped;
  }

  /** What the monotonic clock, or the single one, will show when that time has come. */
  toMonotonic(time: number): number {
    return typeof this.#clock === 'function' ? time : Math.ceil(time) - this.#origin;
  }
}
