import { HOUR } from '../values/history.js';
import { mapAmounts, NOTHING, plus, type Resources } from '../values/resources.js';
import type { QueueBudget } from '../values/settings.js';
import type { Charge } from './charge.js';
import { Signal } from './signal.js';

/** What a pod with a time limit may yet use: its size times its limit, which runs down from the pod's grant. */
export interface Commitment {
  readonly size: Resources;
  /** When the limit ends; for a reservation, which uses nothing yet, how long the limit is. */
  readonly time: number;
  readonly isRunning: boolean;
}

/** What a queue, with those below it, has used of its budget in this period. In amounts times milliseconds. */
export class Spending {
  readonly budget: QueueBudget;
  readonly limit: Resources;
  /** The dates at which the period begins and ends. */
  readonly from: number;
  readonly to: number;
  /** The resource whose budget is used up. Only a timer sets it, since the order of turns has copies. */
  spentIn: string | undefined;
  /** False while the saved history is unread, and earlier use may be missing. */
  isKnown = true;
  /** Fires when the budget is counted anew, which alone ends its being spent or unknown. */
  readonly replaced = new Signal();
  readonly commitments = new Map<Charge, Commitment>();
  readonly #clock: { readonly now: number };
  #used = NOTHING;
  #held = NOTHING;
  #at: number;
  /** Over the commitments: the sum of size times `time`, and the sum of the sizes of those that run. */
  #committed = NOTHING;
  #timed = NOTHING;

  constructor(budget: QueueBudget, period: { from: number; to: number }, clock: { readonly now: number }) {
    this.budget = budget;
    this.limit = plus(NOTHING, budget.hours, HOUR);
    [this.from, this.to] = [period.from, period.to];
    this.#clock = clock;
    this.#at = clock.now;
  }

  usedOf(name: string): number {
    return (this.#used[name] ?? 0) + (this.#held[name] ?? 0) * (this.#clock.now - this.#at);
  }

  committedOf(name: string): number {
    return Math.max(0, (this.#committed[name] ?? 0) - (this.#timed[name] ?? 0) * this.#clock.now);
  }

  /** When that resource's budget runs out, if the queue goes on holding what it does. */
  runsOutAt(name: string): number {
    const left = (this.limit[name] ?? 0) - this.usedOf(name);
    return this.#clock.now + (left <= 0 ? 0 : Math.ceil(left / Math.max(0, this.#held[name] ?? 0)));
  }

  addUsed(used: Resources, times: number): void {
    this.#used = this.#plus(this.#used, used, times);
  }

  hold(size: Resources, sign: 1 | -1): void {
    this.addUsed(this.#held, this.#clock.now - this.#at);
    this.#at = this.#clock.now;
    this.#held = this.#plus(this.#held, size, sign);
  }

  commit(charge: Charge, commitment: Commitment): void {
    this.commitments.set(charge, commitment);
    this.#post(commitment, 1);
  }

  /** Does nothing for a charge with no commitment. */
  release(charge: Charge): void {
    const commitment = this.commitments.get(charge);
    if (commitment && this.commitments.delete(charge)) this.#post(commitment, -1);
    // Sums of such large products are rounded.
    if (this.commitments.size === 0) this.#committed = this.#timed = NOTHING;
  }

  #post({ size, time, isRunning }: Commitment, sign: 1 | -1): void {
    this.#committed = this.#plus(this.#committed, size, sign * time);
    if (isRunning) this.#timed = this.#plus(this.#timed, size, sign);
  }

  /** As `plus`, in the budget's resources only. */
  #plus(total: Resources, added: Resources, times: number): Resources {
    return mapAmounts(this.limit, (_, name) => (total[name] ?? 0) + (added[name] ?? 0) * times);
  }
}
