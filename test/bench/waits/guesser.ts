import type { Scheduler as Core } from '../../../src/core/scheduler.js';
import type { Settings } from '../../../src/core/values/settings.js';
import { built } from '../core/driver.js';

const { Scheduler } = await built('core/scheduler');

const ASKS_AFTER = 60_000;

/** Asks `explain` about each pod once it has waited a minute, as its owner might, and compares that with its start. */
export class Guesser {
  asked = 0;
  /** The rest of the wait was from half to twice what was expected. A pod that was given no guess does not count. */
  close = 0;
  readonly #seen = new Set<string>();
  readonly #guesses = new Map<string, { at: number; wait: number }>();

  readonly makeCore = (settings: Settings, clock: () => number): Core => {
    const core: Core = new Scheduler(settings, clock);
    const [cycle, bindSettled] = [core.cycle.bind(core), core.bindSettled.bind(core)];
    core.cycle = () => Math.min(cycle(), this.#ask(core, clock()));
    core.bindSettled = (uid, outcome) => {
      this.#judge(uid, clock());
      bindSettled(uid, outcome);
    };
    return core;
  };

  /** Returns when the next pod is to be asked about. */
  #ask(core: Core, now: number): number {
    let next = Infinity;
    for (const { uid, namespace, name, createdAt } of core.waiting()) {
      if (this.#seen.has(uid)) continue;
      if (now < createdAt + ASKS_AFTER) {
        next = Math.min(next, createdAt + ASKS_AFTER);
        continue;
      }
      this.#seen.add(uid);
      this.asked += 1;
      const expected = core.explain(namespace, name)?.expectedStart;
      if (expected !== undefined) this.#guesses.set(uid, { at: now, wait: expected - now });
    }
    return next;
  }

  #judge(uid: string, now: number): void {
    const guess = this.#guesses.get(uid);
    if (guess && now - guess.at >= guess.wait / 2 && now - guess.at <= 2 * guess.wait) this.close += 1;
  }
}
