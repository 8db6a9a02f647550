export interface Sleeper {
  wake(): void;
}

/** Something that may happen, and the lanes that are not worth another look until it does. */
export class Signal {
  #sleepers: Set<Sleeper> | undefined;

  get isAwaited(): boolean {
    return (this.#sleepers?.size ?? 0) > 0;
  }

  add(sleeper: Sleeper): void {
    (this.#sleepers ??= new Set()).add(sleeper);
  }

  delete(sleeper: Sleeper): void {
    this.#sleepers?.delete(sleeper);
  }

  fire(): void {
    const sleepers = this.#sleepers;
    if (!sleepers) return;
    this.#sleepers = undefined;
    for (const sleeper of sleepers) sleeper.wake();
  }
}
