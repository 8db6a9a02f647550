import { include } from '../values/include.js';
import { labelOf, type Labels } from '../values/relations.js';
import type { Pod } from './pod.js';

/** How many label keys are indexed at once. The least recently used is dropped. */
const MAX_KEYS = 16;

/** Sets of items by a label's value. An empty set is not kept. */
export class ByValue<T> {
  readonly #sets = new Map<string, Set<T>>();

  get isEmpty(): boolean {
    return this.#sets.size === 0;
  }

  of(value: string | undefined): ReadonlySet<T> | undefined {
    return value === undefined ? undefined : this.#sets.get(value);
  }

  include(value: string | undefined, item: T, isIn: boolean): void {
    if (value === undefined) return;
    const set = this.#sets.get(value) ?? new Set<T>();
    include(set, item, isIn);
    if (set.size > 0) this.#sets.set(value, set);
    else this.#sets.delete(value);
  }
}

/**
 * Pods by their labels. A key is indexed when it is first asked for, so a cluster with no selectors indexes nothing.
 */
export class LabelIndex {
  readonly #pods: ReadonlyMap<string, Pod>;
  readonly #keys = new Map<string, ByValue<Pod>>();

  constructor(pods: ReadonlyMap<string, Pod>) {
    this.#pods = pods;
  }

  by(key: string): ByValue<Pod> {
    let index = this.#keys.get(key);
    if (!index) {
      index = new ByValue();
      for (const pod of this.#pods.values()) index.include(labelOf(pod.labels, key), pod, true);
      if (this.#keys.size >= MAX_KEYS) this.#keys.delete(this.#keys.keys().next().value as string);
    }
    this.#keys.delete(key);
    this.#keys.set(key, index);
    return index;
  }

  /** Sets `pod.labels`, and updates the indexes. */
  put(pod: Pod, labels: Labels | undefined): void {
    for (const [key, index] of this.#keys) {
      const [before, after] = [labelOf(pod.labels, key), labelOf(labels, key)];
      if (before === after) continue;
      index.include(before, pod, false);
      index.include(after, pod, true);
    }
    pod.labels = labels;
  }
}
