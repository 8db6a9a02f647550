export interface Sleeper {
  wake(): void;
}

/** An event that sleeping lanes wait for. They are not tried again until it fires. */
export class Signal {
  #sleepers: Set<Sleeper> | undefined;

  get sleepers(): number {
    return this.#sleepers?.size ?? 0;
  }

  get isAwaited(): boolean {
    return this.sleepers > 0;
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
