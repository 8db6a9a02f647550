import type { Pod, State } from '../model/read-only.js';
import type { Budget } from '../values/budget.js';
import { groupBy } from '../values/group-by.js';
import { meetsAll } from '../values/relations.js';

/**
 * Counts victims against disruption budgets. A dry run shows only that one pod may go, so without this a budget could
 * stop a gang's eviction halfway.
 */
export class BudgetCheck {
  #byNamespace: ReadonlyMap<string, readonly Budget[]>;
  #covering = new Map<Pod, readonly Budget[]>();
  #spent = new Map<Budget, number>();

  /** `marked` are the pods already chosen as victims. */
  constructor({ budgets }: Pick<State, 'budgets'>, marked: Iterable<Pod> = []) {
    this.#byNamespace = groupBy(budgets.values(), ({ namespace }) => namespace);
    if (budgets.size > 0) this.spend(marked);
  }

  /** A copy whose further spending does not affect this check. */
  fork(): BudgetCheck {
    const fork = new BudgetCheck({ budgets: new Map() });
    [fork.#byNamespace, fork.#covering, fork.#spent] = [this.#byNamespace, this.#covering, new Map(this.#spent)];
    return fork;
  }

  /** Counts the pods against their budgets. A sign of -1 undoes that. */
  spend(pods: Iterable<Pod>, sign: 1 | -1 = 1): void {
    for (const pod of pods)
      for (const budget of this.#of(pod)) this.#spent.set(budget, (this.#spent.get(budget) ?? 0) + sign);
  }

  /** Whether these pods, not yet counted, may be evicted too. A budget's first victim is left to its dry run. */
  allows(pods: readonly Pod[]): boolean {
    const covered = groupBy(
      pods.flatMap((pod) => this.#of(pod)),
      (budget) => budget,
    );
    return [...covered].every(
      ([budget, { length }]) => length + (this.#spent.get(budget) ?? 0) <= Math.max(1, budget.allowed),
    );
  }

  /** What the known budgets say of evicting the pod, if any covers it. The API server refuses a pod that two cover. */
  verdictOn(pod: Pod): 'open' | 'closed' | undefined {
    const [first, second] = this.#of(pod);
    return first && (second || first.allowed === 0 ? 'closed' : 'open');
  }

  /** The budgets that cover the pod. None unless it runs, since the API server then lets it go regardless. */
  #of(pod: Pod): readonly Budget[] {
    const { namespace, labels, startedAt, terminatesAt } = pod.spec;
    const budgets = this.#byNamespace.get(namespace);
    if (!budgets || startedAt === undefined || terminatesAt !== undefined) return [];
    if (!this.#covering.has(pod)) {
      this.#covering.set(
        pod,
        budgets.filter((each) => meetsAll(each.labels, labels)),
      );
    }
    return this.#covering.get(pod) ?? [];
  }
}

/** The victims that can still be spared. */
export function* markedPods({ evictions }: State): Generator<Pod> {
  for (const eviction of evictions) yield* eviction.pods.filter((pod) => pod.eviction === eviction);
}
