import type { Clock } from '../../src/kube/api/clock.js';
import type { Dice } from './dice.js';
import type { VirtualClock } from './virtual-clock.js';

/** The clock and the chances of a run. It decides when faults occur, and counts all that happens. */
export class Environment {
  readonly clock: VirtualClock;
  readonly dice: Dice;
  readonly counts: Record<string, number> = {};
  /** The watches that have stopped without a word, and that their process has not given up yet. */
  readonly stalledWatches = new Set<{ readonly process: Clock }>();
  /** Set when a run is replayed. Tracing draws no dice, so it changes nothing. */
  readonly trace?: (line: string) => void;
  readonly #countedPods = new Set<string>();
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

  /** Counts a pod that a check has had to judge. */
  judge(check: string, pod: string): void {
    this.#countOnce(`${check}: pods judged`, pod);
  }

  /** Whether any of the excuses holds for the pod. The first that does is counted. */
  isExcused(check: string, pod: string, excuses: Readonly<Record<string, unknown>>): boolean {
    const cause = Object.keys(excuses).find((each) => excuses[each]);
    if (cause === undefined) return false;
    this.judge(check, pod);
    this.#countOnce(`${check}: pods excused by ${cause}`, pod);
    return true;
  }

  #countOnce(what: string, pod: string): void {
    if (this.#countedPods.has(`${what} ${pod}`)) return;
    this.#countedPods.add(`${what} ${pod}`);
    this.count(what);
    this.trace?.(`${what}: ${pod}`);
  }

  stopFaults(): void {
    this.#faultRate = 0;
  }
}
