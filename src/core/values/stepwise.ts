/** Work that yields, after each step, how much it has done. Anything may happen before it goes on. */
export type Stepwise<T> = Generator<number, T>;

/** Does all of the work, with no pause. */
export function atOnce<T>(work: Stepwise<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Runs `work`, pausing after each `lot` of it. Gives undefined if `mayGoOn` says no after a pause. */
export function* inLots<T>(work: Stepwise<T>, lot: number, mayGoOn: () => boolean): Stepwise<T | undefined> {
  for (let done = 0; ;) {
    const step = work.next();
    if (step.done) return step.value;
    done += step.value;
    if (done < lot) continue;
    yield done;
    if (!mayGoOn()) return undefined;
    done = 0;
  }
}
