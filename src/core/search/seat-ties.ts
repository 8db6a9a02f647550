import type { Census, Charge, Pod } from '../model/read-only.js';
import type { Plan } from '../rules/plan.js';
import { brokenTie, countedOn } from '../rules/ties.js';

/** The cost of placing one member again, in units of making room for one. */
const RESEATING = 1 / 8;

/**
 * The inter-pod constraints of a plan's pods, indexed so that checking one victim seldom costs a pass over them all.
 */
export class SeatTies {
  readonly #plan: Plan;
  /** For each topology count, the domains in which an assigned pod must not meet the pods counted. */
  readonly #avoided = new Map<Census, Set<string | undefined>>();
  /** The topology counts of affinity and spread, where a pod in one domain affects assignments in others. */
  readonly #weighed = new Set<Census>();
  #work = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
    for (const [{ ties }, node] of plan.seats) {
      if (!ties) continue;
      for (const census of ties.avoids)
        this.#avoided.set(census, (this.#avoided.get(census) ?? new Set()).add(census.domainOf(node)));
      for (const census of countedOn(ties)) this.#weighed.add(census);
    }
  }

  /** Whether these pods, which the plan now keeps, break an inter-pod constraint of an assigned pod. */
  areBrokenBy(pods: readonly Pod[]): boolean {
    let isWeighed = false;
    for (const { joins = [], node } of pods.map(({ charge }) => charge as Charge)) {
      for (const census of joins) {
        const domain = census.domainOf(node);
        if (domain !== undefined && this.#avoided.get(census)?.has(domain)) return true;
        isWeighed ||= this.#weighed.has(census);
      }
    }
    return isWeighed && this.#isAnyBroken();
  }

  /** The work done since this was last called. */
  takeWork(): number {
    const work = this.#work;
    this.#work = 0;
    return work;
  }

  #isAnyBroken(): boolean {
    const plan = this.#plan;
    const seats = [...plan.seats];
    for (const [pod] of seats) plan.unseat(pod);
    let isBroken = false;
    for (const [pod, node] of seats) {
      isBroken ||= pod.ties !== undefined && brokenTie(pod.ties, node, plan) !== undefined;
      plan.seat(pod, node);
    }
    this.#work += RESEATING * seats.length;
    return isBroken;
  }
}
