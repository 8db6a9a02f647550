import { NOTHING, plus, type Resources } from '../values/resources.js';

/** What a pod gives back, and when. */
export type Ending = readonly [time: number, freed: Resources];

/** What has been freed by each time to come, on a node or under a queue's `max`. */
export class Timeline {
  readonly #times: number[] = [];
  /** Running totals: entry i is the sum of the first i endings. */
  readonly #freed: Resources[] = [NOTHING];

  constructor(endings: readonly Ending[]) {
    for (const [time, freed] of endings.filter(([time]) => time < Infinity).sort(([a], [b]) => a - b)) {
      this.#times.push(time);
      this.#freed.push(plus(this.#freed.at(-1) as Resources, freed));
    }
  }

  freedBy(time: number): Resources {
    const times = this.#times;
    return this.#freed[firstIndex(times.length, (index) => (times[index] as number) > time)] as Resources;
  }

  /** The first end at which `holds` is true, or Infinity. This is a binary search, so `holds` must then stay true. */
  firstWhen(holds: (freed: Resources, time: number) => boolean): number {
    const times = this.#times;
    const isMet = (index: number): boolean => holds(this.#freed[index + 1] as Resources, times[index] as number);
    return times[firstIndex(times.length, isMet)] ?? Infinity;
  }
}

function firstIndex(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
