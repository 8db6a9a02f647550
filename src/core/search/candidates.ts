import type { Account, Charge } from '../model/read-only.js';
import { byPayment, type Candidate, type Rights } from '../rules/victims.js';
import { Heap } from '../values/heap.js';

type Entry = Candidate & { slot: number };

/**
 * The possible victims for one shortage, in eviction order. The order between leaves shifts as victims are taken, so
 * each leaf has its own heap. Within a leaf, taking a victim can only rule another out or make it cost more.
 */
export class Candidates {
  readonly #rights: Rights;
  readonly #judge: (charge: Charge) => Candidate | undefined;
  readonly #byLeaf = new Map<Account | undefined, Heap<Entry>>();

  /** `judge` says what evicting the charge would take now, if that is allowed and would help. */
  constructor(rights: Rights, judge: (charge: Charge) => Candidate | undefined) {
    this.#rights = rights;
    this.#judge = judge;
  }

  offer(charge: Charge): void {
    this.#add(this.#judge(charge));
  }

  first(): Candidate | undefined {
    let best: Candidate | undefined;
    for (const heap of this.#byLeaf.values()) {
      const next = this.#firstOf(heap);
      if (next && (!best || byPayment(this.#rights, next, best) < 0)) best = next;
    }
    return best;
  }

  #firstOf(heap: Heap<Entry>): Candidate | undefined {
    for (let entry = heap.peek(); entry; entry = heap.peek()) {
      const current = this.#judge(entry.charge);
      if (current?.pods === entry.pods) return entry;
      heap.remove(entry);
      this.#add(current);
    }
    return undefined;
  }

  #add(candidate: Candidate | undefined): void {
    if (!candidate) return;
    const { charge, reason, pods } = candidate;
    const heap = this.#byLeaf.get(charge.account) ?? new Heap<Entry>((a, b) => byPayment(this.#rights, a, b));
    this.#byLeaf.set(charge.account, heap);
    heap.put({ charge, reason, pods, slot: -1 });
  }
}
