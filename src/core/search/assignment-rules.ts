import type { TopologyCounts, Charge, Pod } from '../model/read-only.js';
import type { Plan } from '../rules/plan.js';
import { brokenRule, countedOn } from '../rules/inter-pod.js';

/** The cost of placing one member again, in units of making room for one. */
const REASSIGNING = 1 / 8;

/**
 * The inter-pod constraints of a plan's pods, indexed so that checking one victim seldom costs a pass over them all.
 */
export class AssignmentRules {
  readonly #plan: Plan;
  /** For each topology count, the domains in which an assigned pod must not meet the pods counted. */
  readonly #avoided = new Map<TopologyCounts, Set<string | undefined>>();
  /** The topology counts of affinity and spread, where a pod in one domain affects assignments in others. */
  readonly #weighed = new Set<TopologyCounts>();
  #work = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
    for (const [{ interPod }, node] of plan.assignments) {
      if (!interPod) continue;
      for (const topologyCounts of interPod.avoids)
        this.#avoided.set(
          topologyCounts,
          (this.#avoided.get(topologyCounts) ?? new Set()).add(topologyCounts.domainOf(node)),
        );
      for (const topologyCounts of countedOn(interPod)) this.#weighed.add(topologyCounts);
    }
  }

  /** Whether these pods, which the plan now keeps, break an inter-pod constraint of an assigned pod. */
  areBrokenBy(pods: readonly Pod[]): boolean {
    let isWeighed = false;
    for (const { joins = [], node } of pods.map(({ charge }) => charge as Charge)) {
      for (const [topologyCounts, domains] of this.#avoided) {
        const domain = topologyCounts.domainOf(node);
        if (domain !== undefined && domains.has(domain) && topologyCounts.includes(joins)) return true;
      }
      isWeighed ||= joins.some((topologyCounts) => this.#weighed.has(topologyCounts));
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
    const assignments = [...plan.assignments];
    for (const [pod] of assignments) plan.unassign(pod);
    let isBroken = false;
    for (const [pod, node] of assignments) {
      isBroken ||= brokenRule(pod, node, plan) !== undefined;
      plan.assign(pod, node);
    }
    this.#work += REASSIGNING * assignments.length;
    return isBroken;
  }
}
