import type { Ask, Node, Pod } from '../model/read-only.js';
import { yieldsTo } from '../rules/precedence.js';
import type { LienPlan } from './lien-plan.js';
import { ownerOf } from './proposal.js';

/** The reservations that keep a lien off a node, of those that its plan has not dropped. */
export class Blockers {
  readonly #plan: LienPlan;
  /** By whose they are. A gang is asked about once, since that costs a pass over its members. */
  readonly #givesWay = new Map<Ask | Pod, boolean>();

  constructor(plan: LienPlan) {
    this.#plan = plan;
  }

  /** Whether there are none on the node. */
  isClear(node: Node): boolean {
    return this.#among(node.reservations).length === 0;
  }

  /** The reservations that must go first, there and elsewhere; undefined if one would not. */
  on(node: Node): Pod[] | undefined {
    const others = this.#among(node.reservations);
    if (!others.every((pod) => this.#yields(pod))) return undefined;
    return [...new Set(others.map(({ ask }) => ask))].flatMap((ask) => this.#among(ask?.reserved ?? []));
  }

  /** The ledger has changed, and with it perhaps who outranks whom. */
  forget(): void {
    this.#givesWay.clear();
  }

  #among(reserved: Iterable<Pod>): Pod[] {
    return [...reserved].filter((pod) => pod.charge?.kind !== 'lien' && !this.#plan.drops.has(pod));
  }

  #yields(pod: Pod): boolean {
    const { bid } = this.#plan;
    const owner = pod.ask?.isWhole ? pod.ask : pod;
    if (!this.#givesWay.has(owner))
      this.#givesWay.set(owner, pod.ask === bid.asker || yieldsTo(ownerOf(pod), bid) === 'always');
    return this.#givesWay.get(owner) === true;
  }
}
