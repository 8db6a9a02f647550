import type { Account } from '../model/account.js';

/** The least and the most time between an ask's searches for victims, once one has failed. */
export const RETRY_AFTER = 1000;
export const RETRY_WITHIN = 60_000;
/** This many lanes of a leaf, and this many leaves, search again after the least time. */
const [PROMPT_LANES, PROMPT_LEAVES] = [2, 8];

/**
 * The lanes that one review has passed whose search for victims still fails. The more of them are ahead of a lane, the
 * longer it rests, or a backlog would fill the thread with searches. A lane that succeeds is not counted, so once there
 * are victims the lanes search in turn without delay.
 */
export class FailedSearches {
  readonly #byLeaf = new Map<Account, { readonly place: number; lanes: number }>();

  add(leaf: Account): void {
    const entry = this.#entryOf(leaf);
    entry.lanes += 1;
    this.#byLeaf.set(leaf, entry);
  }

  /** How long the leaf's next lane rests after its last search. */
  restIn(leaf: Account): number {
    const { place, lanes } = this.#entryOf(leaf);
    const times = Math.ceil((lanes + 1) / PROMPT_LANES) ** 2 * Math.ceil(place / PROMPT_LEAVES);
    return Math.min(RETRY_WITHIN, RETRY_AFTER * times);
  }

  #entryOf(leaf: Account): { readonly place: number; lanes: number } {
    return this.#byLeaf.get(leaf) ?? { place: this.#byLeaf.size + 1, lanes: 0 };
  }
}
