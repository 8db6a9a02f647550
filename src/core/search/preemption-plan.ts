import type { Account, TopologyCounts, Charge, Gang, Node, Pod } from '../model/read-only.js';
import type { BudgetCheck } from '../rules/budgets.js';
import { roomFor } from '../rules/eligibility.js';
import { Plan } from '../rules/plan.js';
import { countedIn, headroom, sumElsewhere } from '../rules/quota.js';
import { brokenRule, isInTheWay } from '../rules/inter-pod.js';
import type { Unit } from '../rules/victims.js';
import { countedNamesOf } from '../values/counts-as.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, isDevice, lacking, mapAmounts, NOTHING, plus, type Resources } from '../values/resources.js';
import type { Stepwise } from '../values/stepwise.js';
import type { AskRequest } from './proposal.js';
import { AssignmentRules } from './assignment-rules.js';

/** Something that a preemption still lacks: room on a node, an inter-pod constraint, or headroom under a max. */
export interface Lack {
  /** Where it is lacking. */
  readonly at: Node | TopologyCounts | Account;
  readonly names: readonly string[];
  /** Whether the charge holds some of it. */
  readonly isHeldBy: (charge: Charge) => boolean;
}

/**
 * A preemption being planned: which of the pods that the plan removes are victims, and what that frees in each queue.
 */
export class PreemptionPlan extends Plan {
  readonly request: AskRequest;
  /** The reservations that give way. */
  readonly drops = new Set<Pod>();
  /** The victims in the order chosen, each with the resources of the guarantee that it was taken for. */
  readonly units = new Map<Unit, readonly string[]>();
  /** What the drops and victims give back. */
  readonly #freed = new Map<Account, Resources>();
  /** What the guaranteed victims hold, and what the opportunistic ones do. */
  readonly #taken = new Map<Account, Resources>();
  readonly #opportunistic = new Map<Account, Resources>();

  /** In how many units each victim is: a surplus member may be in its own, and in its whole gang's. */
  readonly #victims = new Map<Pod, { readonly units: number; readonly gang: Gang | undefined }>();
  readonly #byGang = new Map<Gang | undefined, number>();
  /** How many units were taken for each resource. */
  readonly #owed = new Map<string, number>();

  readonly #budgets: BudgetCheck | undefined;

  constructor(request: AskRequest, budgets?: BudgetCheck) {
    super('soon');
    this.request = request;
    this.#budgets = budgets?.fork();
    for (const pod of request.own) this.drop(pod);
  }

  get victimCount(): number {
    return this.#victims.size;
  }

  /** Whether the disruption budgets would let these pods go as well. */
  affords(pods: readonly Pod[]): boolean {
    return this.#budgets?.allows(pods.filter((pod) => !this.#victims.has(pod))) ?? true;
  }

  /** How many members of the pod's gang are victims, less the preemptors if they are of the same gang. */
  takenBeside({ gang }: Pod): number {
    return (this.#byGang.get(gang) ?? 0) - (gang === this.request.asker.gang ? this.request.pods.length : 0);
  }

  /** The resources in which victims were taken for the queue's guarantee. */
  get owed(): string[] {
    return [...this.#owed].flatMap(([name, units]) => (units > 0 ? name : []));
  }

  readonly takenFrom = (account: Account): Resources => this.#taken.get(account) ?? NOTHING;

  readonly opportunisticIn = (account: Account): Resources => this.#opportunistic.get(account) ?? NOTHING;

  drop(pod: Pod): void {
    if (this.drops.has(pod) || !pod.charge) return;
    this.drops.add(pod);
    this.#free(pod, 1);
  }

  keep(pod: Pod): void {
    if (this.drops.delete(pod)) this.#free(pod, -1);
  }

  take(unit: Unit, owed: readonly string[] = []): void {
    this.units.set(unit, owed);
    this.#countUnit(unit, owed, 1);
  }

  spare(unit: Unit): void {
    const owed = this.units.get(unit);
    if (owed && this.units.delete(unit)) this.#countUnit(unit, owed, -1);
  }

  /** Call when the ledger has changed. Spares the victims that have changed, and keeps reservations that moved. */
  catchUp(): void {
    const isStale = (pod: Pod): boolean => pod.charge !== this.gone.get(pod);
    for (const unit of this.units.keys()) {
      const { pods } = unit;
      if (pods.some(isStale) || (pods.length > 1 && pods[0]?.gang?.placed.size !== pods.length)) this.spare(unit);
    }
    // A reservation that has moved may no longer be in the way, and an ask's reservations are dropped all or none.
    const moved = new Set([...this.drops].filter(isStale).map(({ ask }) => ask));
    for (const pod of moved.size > 0 ? [...this.drops] : []) if (moved.has(pod.ask)) this.keep(pod);
    for (const pod of this.request.own) this.drop(pod);
  }

  /** What the node lacks for that pod: first the removal of pods that break its inter-pod constraints, then room. */
  lackOn(node: Node, pod: Pod): Lack | undefined {
    const [size, { interPod }] = [footprintOf(pod), pod];
    const topologyCounts = brokenRule(pod, node, this);
    if (topologyCounts)
      return {
        at: topologyCounts,
        names: Object.keys(size),
        isHeldBy: (charge) => isInTheWay(charge, topologyCounts, node),
      };
    const names = lacking(size, roomFor(pod, node, this));
    const isLastPeer = ({ joins }: Charge): boolean =>
      interPod?.needs.some(
        (each) => joins?.includes(each) && this.peers.in(each, each.domainOf(node) ?? '', 'soon') <= 1,
      ) ?? false;
    return names.length > 0
      ? {
          at: node,
          names: names.some(isDevice) ? [...new Set([...names, ...countedNamesOf(pod.spec)])] : names,
          isHeldBy: (charge) => charge.node === node && holdsAny(charge.request, names) && !isLastPeer(charge),
        }
      : undefined;
  }

  /** What the whole request lacks under the lowest max that it would exceed. */
  lackOfHeadroom(): Lack | undefined {
    const { account: leaf, size } = this.request;
    for (const account of leaf.lineage) {
      const freed = this.#freed.get(account) ?? NOTHING;
      const elsewhere = sumElsewhere(account, (each) => this.#freed.get(each));
      const names = lacking(
        size,
        mapAmounts(
          size,
          (_, name) => headroom(account, 'occupiedAfterEvictions', name, elsewhere) + (freed[name] ?? 0),
        ),
      );
      if (names.length === 0) continue;
      return {
        at: account,
        names,
        isHeldBy: ({ account: leaf, kind, size: held }) =>
          account.countsAgainstMax(leaf) && holdsAny(countedIn(account, kind === 'opportunistic', held), names),
      };
    }
    return undefined;
  }

  /** Spares every victim that the preemption can do without, the last chosen first. The rest keep their order. */
  *prune(): Stepwise<void> {
    const chosen = [...this.units];
    const constrained = new AssignmentRules(this);
    // A gang's surplus members are redundant once all of it goes, and needed again if it is spared: so gangs go first.
    for (const [unit, owed] of chosen
      .toReversed()
      .sort(([a], [b]) => Number(b.pods.length > 1) - Number(a.pods.length > 1))) {
      if (!this.units.has(unit)) continue;
      this.spare(unit);
      const isNeeded = unit.pods.some(({ charge }) => this.isOverfull((charge as Charge).node));
      if (isNeeded || constrained.areBrokenBy(unit.pods) || this.lackOfHeadroom()) this.take(unit, owed);
      yield 1 / 4 + constrained.takeWork();
    }
    for (const [unit, owed] of chosen) if (this.units.delete(unit)) this.units.set(unit, owed);
  }

  /** Whether the node has less room than the pods that the plan assigns to it need. */
  isOverfull(node: Node): boolean {
    const seated = this.assignedTo(node);
    return !fits(seated, plus(roomFor(this.request.pods[0] as Pod, node, this), seated));
  }

  #countUnit({ pods }: Unit, owed: readonly string[], sign: 1 | -1): void {
    for (const name of owed) this.#owed.set(name, (this.#owed.get(name) ?? 0) + sign);
    for (const pod of pods) this.#count(pod, sign);
  }

  #count(pod: Pod, sign: 1 | -1): void {
    const { units: before, gang } = this.#victims.get(pod) ?? { units: 0, gang: pod.gang };
    const units = before + sign;
    if (units > 0) this.#victims.set(pod, { units, gang });
    else this.#victims.delete(pod);
    if (units !== (sign > 0 ? 1 : 0)) return;
    this.#byGang.set(gang, (this.#byGang.get(gang) ?? 0) + sign);
    this.#budgets?.spend([pod], sign);
    this.#free(pod, sign);
  }

  #free(pod: Pod, sign: 1 | -1): void {
    const { kind, account, size } = (this.gone.get(pod) ?? pod.charge) as Charge;
    if (sign > 0) this.remove(pod);
    else this.restore(pod);
    for (const each of account?.lineage ?? []) {
      const counted = countedIn(each, kind === 'opportunistic', size);
      this.#freed.set(each, plus(this.#freed.get(each) ?? NOTHING, counted, sign));
      if (kind === 'guaranteed') this.#taken.set(each, plus(this.takenFrom(each), size, sign));
      if (kind === 'opportunistic') this.#opportunistic.set(each, plus(this.opportunisticIn(each), size, sign));
    }
  }
}

function holdsAny(request: Resources, names: readonly string[]): boolean {
  return names.some((name) => (request[name] ?? 0) > 0);
}
