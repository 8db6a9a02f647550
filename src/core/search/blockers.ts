import type { PendingAsk, Node, Pod } from '../model/read-only.js';
import { yieldsTo } from '../rules/precedence.js';
import type { PreemptionPlan } from './preemption-plan.js';
import { ownerOf } from './proposal.js';

/** The reservations that keep a preemption off a node, leaving out those that its plan has already dropped. */
export class Blockers {
  readonly #plan: PreemptionPlan;
  /** Cached by owner, since asking about a gang costs a pass over its members. */
  readonly #givesWay = new Map<PendingAsk | Pod, boolean>();

  constructor(plan: PreemptionPlan) {
    this.#plan = plan;
  }

  /** Whether no such reservation is on the node. */
  isClear(node: Node): boolean {
    return this.#among(node.reservations).length === 0;
  }

  /** The reserved pods to drop to use the node, with their asks' others; undefined if one would not yield. */
  on(node: Node): Pod[] | undefined {
    const others = this.#among(node.reservations);
    if (!others.every((pod) => this.#yields(pod))) return undefined;
    return [...new Set(others.map(({ ask }) => ask))].flatMap((ask) => this.#among(ask?.reserved ?? []));
  }

  /** Call when the ledger has changed, since that may change who outranks whom. */
  forget(): void {
    this.#givesWay.clear();
  }

  #among(reserved: Iterable<Pod>): Pod[] {
    return [...reserved].filter((pod) => pod.charge?.kind !== 'preemption' && !this.#plan.drops.has(pod));
  }

  #yields(pod: Pod): boolean {
    const { request } = this.#plan;
    const owner = pod.ask?.isWhole ? pod.ask : pod;
    if (!this.#givesWay.has(owner))
      this.#givesWay.set(owner, pod.ask === request.asker || yieldsTo(ownerOf(pod), request) === 'always');
    return this.#givesWay.get(owner) === true;
  }
}
