/** An item stores its index, so it can be moved or removed in logarithmic time. It is in at most one heap. */
export interface Slotted {
  /** -1 when in no heap. */
  slot: number;
}

/** A binary heap, least first. Change the key of one item at a time, and `put` it again after each. */
export class Heap<T extends Slotted> {
  #items: T[] = [];
  readonly #compare: (a: T, b: T) => number;
  /** Cache for `ordered`: the items given since the last change, and the iterator that gives the rest. */
  #order: { readonly known: T[]; readonly rest: Iterator<T, undefined> } | undefined;

  constructor(compare: (a: T, b: T) => number) {
    this.#compare = compare;
  }

  get size(): number {
    return this.#items.length;
  }

  /** In no set order. */
  get items(): readonly T[] {
    return this.#items;
  }

  peek(): T | undefined {
    return this.#items[0];
  }

  /** Adds the item, or moves it to where its key now belongs. */
  put(item: T): void {
    this.#order = undefined;
    // Many heaps never hold a second item, and a first `push` would make room for 17.
    if (this.#items.length === 0) [this.#items, item.slot] = [[item], 0];
    else this.#settle(item, item.slot < 0 ? this.#items.push(item) - 1 : item.slot);
  }

  remove(item: T): void {
    if (item.slot < 0) return;
    this.#order = undefined;
    const last = this.#items.pop();
    if (last && last !== item) this.#settle(last, item.slot);
    item.slot = -1;
  }

  /**
   * Least first, lazily: k items cost O(k log k), then O(k) until the next change. Do not change the heap while
   * iterating.
   */
  *ordered(): Generator<T> {
    const { known, rest } = (this.#order ??= { known: [], rest: this.#walk() });
    for (let index = 0; ; index++) {
      const item = known[index] ?? rest.next().value;
      if (!item) return;
      yield (known[index] = item);
    }
  }

  *#walk(): Generator<T, undefined> {
    const frontier = new Heap<{ slot: number; item: T }>((a, b) => this.#compare(a.item, b.item));
    const offer = (item: T | undefined): void => item && frontier.put({ slot: -1, item });
    offer(this.#items[0]);
    for (let next = frontier.peek(); next; next = frontier.peek()) {
      frontier.remove(next);
      yield next.item;
      offer(this.#items[2 * next.item.slot + 1]);
      offer(this.#items[2 * next.item.slot + 2]);
    }
  }

  #settle(item: T, from: number): void {
    const items = this.#items;
    let at = from;
    while (at > 0) {
      const parent = items[(at - 1) >> 1] as T;
      if (this.#compare(item, parent) >= 0) break;
      items[at] = parent;
      parent.slot = at;
      at = (at - 1) >> 1;
    }
    for (let left = 2 * at + 1; at >= from && left < items.length; left = 2 * at + 1) {
      const right = left + 1;
      const least = right < items.length && this.#compare(items[right] as T, items[left] as T) < 0 ? right : left;
      const child = items[least] as T;
      if (this.#compare(child, item) >= 0) break;
      items[at] = child;
      child.slot = at;
      at = least;
    }
    items[at] = item;
    item.slot = at;
  }
}
