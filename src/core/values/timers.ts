import { Heap } from './heap.js';

interface Timer {
  slot: number;
  readonly owner: object;
  at: number;
  run: () => void;
}

/** Things to do at a later time, one for each owner. Nothing runs until `runDue` is called. */
export class Timers {
  readonly #heap = new Heap<Timer>((a, b) => a.at - b.at);
  readonly #byOwner = new Map<object, Timer>();

  get nextAt(): number {
    return this.#heap.peek()?.at ?? Infinity;
  }

  /** Replaces the owner's timer. */
  set(owner: object, at: number, run: () => void): void {
    let timer = this.#byOwner.get(owner);
    if (timer) this.#heap.remove(timer);
    else this.#byOwner.set(owner, (timer = { slot: -1, owner, at, run }));
    timer.at = at;
    timer.run = run;
    this.#heap.put(timer);
  }

  clear(owner: object): void {
    const timer = this.#byOwner.get(owner);
    if (!timer) return;
    this.#byOwner.delete(owner);
    this.#heap.remove(timer);
  }

  runDue(now: number): void {
    for (let timer = this.#heap.peek(); timer && timer.at <= now; timer = this.#heap.peek()) {
      this.clear(timer.owner);
      timer.run();
    }
  }
}
