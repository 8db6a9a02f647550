import type { PendingAsk, Node, Pod } from '../model/read-only.js';
import { makesWayFor, yieldsTo } from '../rules/precedence.js';
import type { PreemptionPlan } from './preemption-plan.js';
import { type AskRequest, ownerOf, requestFor } from './proposal.js';

/** A reservation `yields` to a preemption that outranks it, and is `set aside` for a guarantee or a deadlock. */
type Answer = 'yields' | 'set aside' | 'stays';

/** The reservations that keep a preemption off a node, leaving out those that its plan has already dropped. */
export class Blockers {
  readonly #plan: PreemptionPlan;
  readonly #setsAside: boolean;
  /** Cached by owner, since asking about a gang costs a pass over its members. */
  readonly #answers = new Map<PendingAsk | Pod, Answer>();

  /** `setsAside`: the preemptor may evict borrowers, or the pods of a deadlock. */
  constructor(plan: PreemptionPlan, setsAside: boolean) {
    this.#plan = plan;
    this.#setsAside = setsAside;
  }

  /** Whether no such reservation is on the node. */
  isClear(node: Node): boolean {
    return this.#among(node.reservations).length === 0 && !this.#keptOn(node).includes('stays');
  }

  /** Whether the node is reserved for an ask that the preemptor does not outrank, and so is the last to try. */
  isContested(node: Node): boolean {
    if (node.reservations.size === 0 && !node.keptFor) return false;
    const answers = this.#among(node.reservations).map((pod) => this.#answerOf(pod));
    return [...answers, ...this.#keptOn(node)].some((answer) => answer !== 'yields');
  }

  /** The reserved pods to drop to use the node, with their asks' others; undefined if one would not give way. */
  on(node: Node): Pod[] | undefined {
    const others = this.#among(node.reservations);
    if (others.some((pod) => this.#answerOf(pod) === 'stays') || this.#keptOn(node).includes('stays')) return undefined;
    return [...new Set(others.map(({ ask }) => ask))].flatMap((ask) => this.#among(ask?.reserved ?? []));
  }

  /** Call when the ledger has changed, since that may change who outranks whom. */
  forget(): void {
    this.#answers.clear();
  }

  #among(reserved: Iterable<Pod>): Pod[] {
    return [...reserved].filter((pod) => pod.charge?.kind !== 'preemption' && !this.#plan.drops.has(pod));
  }

  #keptOn({ keptFor, partition }: Node): Answer[] {
    if (!keptFor) return [];
    return [...keptFor.keys()]
      .filter(({ count }) => count > 0)
      .map((ask) => this.#answer(ask, () => requestFor(ask, ask.app.queue.accountIn(partition))));
  }

  #answerOf(pod: Pod): Answer {
    return this.#answer(pod.ask?.isWhole ? pod.ask : pod, () => ownerOf(pod));
  }

  #answer(owner: PendingAsk | Pod, holderOf: () => AskRequest): Answer {
    let answer = this.#answers.get(owner);
    if (answer) return answer;
    const [{ request }, holder] = [this.#plan, holderOf()];
    if (holder.asker === request.asker || yieldsTo(holder, request) === 'always') answer = 'yields';
    else answer = this.#setsAside && makesWayFor(holder.asker, request) ? 'set aside' : 'stays';
    this.#answers.set(owner, answer);
    return answer;
  }
}
