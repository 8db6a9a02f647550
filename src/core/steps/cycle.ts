// The scheduling loop. An ask is an application's like waiting pods, or a gang. A lane is the asks of one leaf queue that
// would all get the same answer, so only its first is tried. Room for pods that do not exist yet is kept through the same
// steps, by the placeholders of `lifecycle/placeholders.ts`.
import { refreshUsableShares } from '../ledger/entitlements.js';
import { clearNominations } from '../lifecycle/nominations.js';
import { restoreReservations } from '../lifecycle/set-aside.js';
import { retryOnDemand } from '../lifecycle/waiting.js';
import { followWindows } from '../lifecycle/windows.js';
import type { State } from '../model/state.js';
import { allocate } from './allocate.js';
import { review } from './review.js';

/** How many lanes one slice looks at, which takes a few milliseconds. */
const SLICE = 32;
const REVIEW_SLICE = 16;
/** The gap between reviews, in milliseconds. It grows with the last review's work, to bound their share of the CPU. */
const REVIEW_GAP = { least: 250, most: 2000, perWork: 0.25 };

/** The steps, in order. Starting pods comes first, and a review of those that cannot start runs beside it. */
export class Cycle {
  readonly #state: State;
  #review: Generator<number> | undefined;
  #work = 0;
  #reviewsFrom = 0;
  #sortsAt = 0;

  constructor(state: State) {
    this.#state = state;
  }

  /** Does one slice of work, and returns when the next is due. */
  run(): number {
    const state = this.#state;
    const windowsChangeAt = followWindows(state);
    state.timers.runDue(state.now);
    clearNominations(state);
    retryOnDemand(state);
    restoreReservations(state);
    this.sort();
    let isBusy = allocate(state, SLICE);
    if (this.#continueReview()) isBusy = this.#review !== undefined || allocate(state, SLICE);
    if (isBusy) return state.now;
    return Math.min(windowsChangeAt, state.timers.nextAt, Math.max(state.reviewAt, this.#reviewsFrom));
  }

  /** Re-sorts the nodes whose measured use has changed, at most once every `sortInterval`. */
  sort(): void {
    const { partitions, now, settings } = this.#state;
    if (now < this.#sortsAt) return;
    for (const { sorter } of partitions.values()) {
      if (!sorter.needsRefresh) continue;
      sorter.refresh();
      this.#sortsAt = now + settings.sortInterval;
    }
  }

  abandonReview(): void {
    this.#review = undefined;
    this.#state.changed();
  }

  /** Runs one slice of the review, starting a new review if one is due. Returns whether it did anything. */
  #continueReview(): boolean {
    const state = this.#state;
    if (!this.#review) {
      if (state.now < Math.max(state.reviewAt, this.#reviewsFrom)) return false;
      state.reviewAt = Infinity;
      refreshUsableShares(state);
      [this.#review, this.#work] = [review(state), 0];
    }
    for (const until = this.#work + REVIEW_SLICE; this.#work < until;) {
      const step = this.#review.next();
      if (step.done) {
        const { least, most, perWork } = REVIEW_GAP;
        this.#reviewsFrom = state.now + Math.min(most, Math.max(least, this.#work * perWork));
        this.#review = undefined;
        break;
      }
      this.#work += step.value;
    }
    return true;
  }
}
