/** Remembers at least the last `capacity` keys, and at most twice as many. */
export class RecentSet {
  readonly #capacity: number;
  #newer = new Set<string>();
  #older = new Set<string>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  add(key: string): void {
    this.#newer.add(key);
    if (this.#newer.size >= this.#capacity) [this.#older, this.#newer] = [this.#newer, new Set()];
  }

  has(key: string): boolean {
    return this.#newer.has(key) || this.#older.has(key);
  }
}
