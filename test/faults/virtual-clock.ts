import TinyQueue from 'tinyqueue';
import type { Cancel, Clock } from '../../src/kube/api/clock.js';

export const EPOCH = Date.UTC(2030, 0, 1);
/** No sound run comes near this many timers within one virtual second. */
const SPIN_LIMIT = 20_000;

interface Timer {
  readonly at: number;
  readonly order: number;
  action?: () => void;
}

/** Time that passes only in `advance`. The promises that one timer settles all run before the next timer. */
export class VirtualClock implements Clock {
  readonly #timers = new TinyQueue<Timer>([], (a, b) => a.at - b.at || a.order - b.order);
  #epoch = EPOCH;
  #time = 0;
  #order = 0;
  #second = { start: 0, timers: 0 };

  now(): number {
    return this.#epoch + this.#time;
  }

  /** Moves the wall clock alone. */
  step(by: number): void {
    this.#epoch += by;
  }

  monotonic(): number {
    return this.#time;
  }

  after(delay: number, action: () => void): Cancel {
    const timer: Timer = { at: this.#time + Math.max(0, Math.ceil(delay)), order: this.#order++, action };
    this.#timers.push(timer);
    return () => (timer.action = undefined);
  }

  async advance(duration: number): Promise<void> {
    const end = this.#time + duration;
    await promisesSettled();
    while ((this.#timers.peek()?.at ?? Infinity) <= end) {
      const { at, action } = this.#timers.pop()!;
      if (!action) continue;
      this.#time = at;
      if (at - this.#second.start > 1000) this.#second = { start: at, timers: 0 };
      if (++this.#second.timers > SPIN_LIMIT) throw new Error(`something spins: ${SPIN_LIMIT} timers in a second`);
      action();
      await promisesSettled();
    }
    this.#time = end;
  }
}

/** A tick that is queued from a microtask runs once no microtask is left. */
function promisesSettled(): Promise<void> {
  return new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
}

/** One process's view of time. Everything that reaches the process goes through `after`, so it can be frozen or killed. */
export class ProcessClock implements Clock {
  readonly #clock: Clock;
  #frozenUntil = 0;
  #dead = false;
  /** What fell due while it was frozen, in order. */
  readonly #overdue: (() => void)[] = [];

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get dead(): boolean {
    return this.#dead;
  }

  /** What fell due while it was frozen has not all run yet. */
  get isCatchingUp(): boolean {
    return this.#overdue.length > 0;
  }

  get frozen(): boolean {
    return this.monotonic() < this.#frozenUntil;
  }

  now(): number {
    return this.#clock.now();
  }

  monotonic(): number {
    return this.#clock.monotonic();
  }

  after(delay: number, action: () => void): Cancel {
    let cancelled = false;
    const run = () => void (cancelled || this.#dead || action());
    const cancel = this.#clock.after(delay, () => {
      if (!this.frozen && this.#overdue.length === 0) return run();
      this.#overdue.push(run);
      this.#thawLater();
    });
    return () => {
      cancelled = true;
      cancel();
    };
  }

  freeze(duration: number): void {
    this.#frozenUntil = Math.max(this.#frozenUntil, this.monotonic() + duration);
  }

  kill(): void {
    this.#dead = true;
  }

  #thawLater(): void {
    this.#clock.after(this.#frozenUntil - this.monotonic(), () => {
      if (this.frozen) this.#thawLater();
      else this.#overdue.shift()?.();
    });
  }
}
