/** No penalty lasts longer than this, so a cause that has passed never holds work up for good. */
const LONGEST_PENALTY = 86_400_000;
/** How long a refusal by kube-scheduler or by a disruption budget is remembered when further evictions are planned. */
export const REFUSAL_REMEMBERED = 3_600_000;

/** Exponential backoff: `first`, doubled `times` times, and at most `most`. */
export function doubled(first: number, times: number, most = LONGEST_PENALTY): number {
  return Math.min(most, first * 2 ** times);
}

/** Counts the failures of something that is retried, and holds the time of the next retry. */
export class Backoff {
  failures = 0;
  until = -Infinity;
  readonly #free: number;

  /** The first `free` failures cost no time. */
  constructor(free = 0) {
    this.#free = free;
  }

  holdsAt(now: number): boolean {
    return now < this.until;
  }

  /** Notes a failure, and returns until when the next try must wait. */
  fail(now: number, first: number, most?: number): number {
    const counted = this.failures++ - this.#free;
    return (this.until = counted < 0 ? now : now + doubled(first, counted, most));
  }
}
