import type { Dice } from './dice.js';
import type { VirtualClock } from './virtual-clock.js';

/** The clock and the chances of a run. It decides when faults occur, and counts all that happens. */
export class Environment {
  readonly clock: VirtualClock;
  readonly dice: Dice;
  readonly counts: Record<string, number> = {};
  /** Set when a run is replayed. Tracing draws no dice, so it changes nothing. */
  readonly trace?: (line: string) => void;
  #faultRate: number;

  constructor(clock: VirtualClock, dice: Dice, faultRate: number, print?: (line: string) => void) {
    this.clock = clock;
    this.dice = dice;
    this.#faultRate = faultRate;
    if (print) this.trace = (line) => print(`${(clock.monotonic() / 1000).toFixed(3).padStart(8)} ${line}`);
  }

  get isFaulty(): boolean {
    return this.#faultRate > 0;
  }

  /** One of these faults, or mostly none. */
  inject<Fault extends string>(faults: readonly Fault[], weight = 1): Fault | undefined {
    if (!this.isFaulty || !this.dice.chance(this.#faultRate * weight)) return undefined;
    const fault = this.dice.pick(faults);
    this.count(fault);
    return fault;
  }

  count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  stopFaults(): void {
    this.#faultRate = 0;
  }
}
