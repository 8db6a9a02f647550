import type { Account, Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import type { BudgetCheck } from '../rules/budgets.js';
import { mayClearDomains } from '../rules/closed-nodes.js';
import { mayUse, suits } from '../rules/eligibility.js';
import { reachOf } from '../rules/locality.js';
import { repellents, restsOnGrants } from '../rules/inter-pod.js';
import { obstacleTo, type Scope } from '../rules/shields.js';
import {
  type Candidate,
  debtIn,
  isSingle,
  type Powers,
  reasonToEvict,
  type Rights,
  type Unit,
  unitOf,
} from '../rules/victims.js';
import { isOvertakenByWindow } from '../rules/windows.js';
import { memoize } from '../values/memoize.js';
import { footprintOf } from '../values/pod-spec.js';
import { mapAmounts, NOTHING, plus, type Resources } from '../values/resources.js';
import { atOnce, type Stepwise } from '../values/stepwise.js';
import { type Area, isStillIn, nodesIn } from './areas.js';
import { Blockers } from './blockers.js';
import { Candidates } from './candidates.js';
import { type MadeRoom, assignWithVictims } from './assign-with-victims.js';
import { membersOf } from './gang.js';
import { type Lack, PreemptionPlan } from './preemption-plan.js';
import type { AskRequest } from './proposal.js';
import { isAvoided } from './reserve.js';
import { makingWayFor, yieldingTo } from './rivals.js';
import { gapOn } from './soonest.js';
import { byCost, unhelpful, type Units } from './victim-cost.js';
import { nodesToSearch } from './victim-pool.js';
import { victimsBySize } from './victims-by-size.js';

/** How many workable nodes are compared: this many in the victims' eviction order, and as many nearest to fitting. */
const COMPARED = 8;
/** The cost of weighing one node or one possible victim, in units of making room for one member. */
const GLANCE = 1 / 16;

/** What one search works with. */
export interface SearchInputs extends Powers {
  readonly request: AskRequest;
  readonly pool: readonly Charge[];
  readonly area: Area;
  /** Whether a gang may go whole. Otherwise only single pods and surplus members do. */
  readonly takesGangs: boolean;
  readonly scope: Scope;
  /** There are borrowers to evict or a deadlock to break, so reservations that it does not outrank make way too. */
  readonly setsAside: boolean;
  readonly budgets: BudgetCheck;
  readonly onTrial: ReadonlyMap<Account, Resources>;
  /** A further check of each way to place a member, given the plan with that member and its victims. */
  readonly accepts?: ((plan: PreemptionPlan) => boolean) | undefined;
}

type Taken = Map<Unit, readonly string[]>;

/** One way to place a member: the node, the reservations that give way, and the victims. */
interface Option {
  readonly node: Node;
  readonly drops: readonly Pod[];
  readonly units: Units;
}

/**
 * One search for victims. It places the members one by one, each on the node where that costs least. The ledger may
 * change between steps if the request does not: victims that changed are spared, and `mend` repairs the assignments.
 */
export class VictimSearch {
  readonly #state: State;
  readonly #inputs: SearchInputs;
  readonly #plan: PreemptionPlan;
  readonly #blockers: Blockers;
  /** The state's count of changes when the search began, and when its plan last caught up. */
  readonly #beganAt: number;
  #caughtUpAt: number;

  /** `taken` are victims from the start. */
  constructor(state: State, inputs: SearchInputs, taken: Units = new Map()) {
    this.#state = state;
    this.#inputs = inputs;
    this.#plan = new PreemptionPlan(inputs.request, inputs.budgets);
    this.#blockers = new Blockers(this.#plan, inputs.setsAside);
    this.#beganAt = this.#caughtUpAt = state.changes;
    for (const [unit, owed] of taken) this.#plan.take(unit, owed);
  }

  /** Returns whether it placed every member. */
  *run(): Stepwise<boolean> {
    const steps = this.#assign(membersOf(this.#inputs.request));
    for (;;) {
      const step = steps.next();
      if (step.done) return step.value;
      yield step.value;
      this.#catchUp();
    }
  }

  /** The plan so far, with only the victims that are still as they were chosen. */
  plan(): PreemptionPlan {
    this.#catchUp();
    return this.#plan;
  }

  /** Replaces, without pausing, the victims and assignments lost during the search. Returns whether the plan holds. */
  mend(): boolean {
    if (this.#beganAt === this.#state.changes) return true;
    const plan = this.plan();
    this.#spareThoseWhoMayStay();
    const { area, request } = this.#inputs;
    const isOpen = (pod: Pod, node: Node): boolean =>
      this.#blockers.isClear(node) && isStillIn(area, request, pod.shape as Shape, node) && suits(pod, node);
    const doubted = [...plan.assignments].filter(
      ([pod, node]) => pod.interPod || plan.isOverfull(node) || !isOpen(pod, node),
    );
    for (const [pod] of doubted) plan.unassign(pod);
    const lost: Pod[] = [];
    for (const [pod, node] of doubted) {
      if (isOpen(pod, node) && mayUse(this.#state, pod, node, plan)) plan.assign(pod, node);
      else lost.push(pod);
    }
    return (lost.length === 0 && !plan.lackOfHeadroom()) || atOnce(this.#assign(lost));
  }

  /**
   * Spares the victims that may no longer be evicted, because their queue or gang has since lost other pods. If the
   * last one chosen from a queue or gang may still go, so may those chosen before it.
   */
  #spareThoseWhoMayStay(): void {
    const [state, plan] = [this.#state, this.#plan];
    const upheld = new Set<object | undefined>();
    for (const [unit, owed] of [...plan.units].reverse()) {
      const pod = unit.pods[0] as Pod;
      const group = pod.gang ?? pod.charge?.account;
      if (upheld.has(group)) continue;
      plan.spare(unit);
      const rights = this.#rightsFor([...(unit.lacks ?? owed)]);
      const mayGo = unit.pods.some(({ charge }) => reasonToEvict(state, rights, charge as Charge));
      if (!mayGo || (unit.pods.length === 1 && !isSingle(pod, plan.takenBeside(pod)))) continue;
      plan.take(unit, owed);
      upheld.add(group);
    }
  }

  #rightsFor(lacks: string[]): Rights {
    const { request, reclaims, deadlocked, movable, onTrial } = this.#inputs;
    const takenFrom = (account: Account): Resources =>
      plus(this.#plan.takenFrom(account), onTrial.get(account) ?? NOTHING);
    return { request, reclaims, deadlocked, movable, lacks, takenFrom, opportunisticIn: this.#plan.opportunisticIn };
  }

  #catchUp(): void {
    if (this.#caughtUpAt === this.#state.changes) return;
    this.#caughtUpAt = this.#state.changes;
    this.#plan.catchUp();
    this.#blockers.forget();
  }

  *#assign(members: readonly Pod[]): Stepwise<boolean> {
    const { request, area, pool } = this.#inputs;
    const anywhere = nodesToSearch(this.#state, request, this.#plan, pool);
    const nodesOf = memoize((shape: Shape) => this.#usable(nodesIn(area, request, shape) ?? anywhere, shape));
    const openTo = memoize((shape: Shape) => new Set(nodesOf(shape)));
    yield anywhere.length * GLANCE;
    const isAssigned = yield* assignWithVictims(this.#state, this.#plan, members, {
      nodesFor: (shape) => nodesOf(shape).filter((node) => this.#blockers.isClear(node)),
      makeRoom: (pod) => this.#makeRoom(pod, openTo(pod.shape as Shape)),
    });
    if (!isAssigned || !(yield* this.#makeHeadroom())) return false;
    yield* this.#plan.prune();
    return true;
  }

  #usable(nodes: readonly Node[], shape: Shape): Node[] {
    const { interPod } = shape;
    const { area, request } = this.#inputs;
    const allows = reachOf(this.#state, request.asker);
    const usable = nodes.filter(
      (node) =>
        isStillIn(area, request, shape, node) &&
        node.coolsUntil <= this.#state.now &&
        allows(node) &&
        !isOvertakenByWindow(this.#state, shape, node) &&
        !(interPod && restsOnGrants(interPod, node)),
    );
    const dislike = memoize((node: Node) => this.#dislike(node));
    return usable.sort((a, b) => dislike(a) - dislike(b));
  }

  #dislike(node: Node): number {
    const ask = this.#inputs.request.asker;
    return (
      4 * Number(this.#blockers.isContested(node)) +
      2 * Number(ask.rankingOf(ask.shape).avoids(node)) +
      Number(isAvoided(this.#state, ask, node))
    );
  }

  /** Makes room on the cheapest node. Removes from `open` the nodes where no evictions would help, now or later. */
  #makeRoom(pod: Pod, open: Set<Node>): MadeRoom | undefined {
    const compared = Math.max(
      1,
      Math.floor(Math.min(COMPARED, (COMPARED * COMPARED) / this.#inputs.request.pods.length)),
    );
    const gaps = new Map(
      compared > 1 ? [...open].map((node) => [node, gapOn(node, footprintOf(pod), this.#plan.roomOn(node))]) : [],
    );
    const nearest = [...gaps.keys()].sort((a, b) => (gaps.get(a) ?? 0) - (gaps.get(b) ?? 0));
    const options = new Map<Node, Option>();
    for (const order of [open, nearest]) {
      let found = 0;
      for (const node of order) {
        const option = options.get(node) ?? (open.has(node) && suits(pod, node) && this.#optionOn(pod, node));
        if (option) options.set(node, option);
        else open.delete(node);
        if (option && ++found >= compared) break;
      }
    }
    const lack = this.#plan.lackOfHeadroom();
    const byOption = (a: Option, b: Option): number =>
      this.#dislike(a.node) - this.#dislike(b.node) ||
      (lack && unhelpful(a.units, lack) - unhelpful(b.units, lack)) ||
      byCost(this.#inputs.request, a.units, b.units, this.#plan.takenFrom);
    const [best] = [...options.values()].sort(byOption);
    if (!best) return undefined;
    for (const each of best.drops) this.#plan.drop(each);
    for (const [unit, owed] of best.units) this.#plan.take(unit, owed);
    const gone = [...best.drops, ...[...best.units.keys()].flatMap(({ pods }) => pods)];
    return { node: best.node, gone: gone.flatMap(({ charge }) => charge ?? []), compared: options.size };
  }

  /** What it would take to place the pod on the node. Leaves the plan as it was. */
  #optionOn(pod: Pod, node: Node): Option | undefined {
    const plan = this.#plan;
    const drops = this.#blockers.on(node);
    if (!drops || !mayClearDomains(this.#state, plan, pod, node)) return undefined;
    for (const each of drops) plan.drop(each);
    const near = (pod.interPod ? repellents(pod.interPod) : []).flatMap((each) => [...each.podsIn(node)]);
    const units = new Map<Unit, readonly string[]>();
    const charges = [...node.pods, ...near].flatMap((each) => each.charge ?? []);
    const isRelieved = atOnce(this.#relieve(() => plan.lackOn(node, pod), charges, units));
    for (const [unit, owed] of isRelieved && units.size > 1 ? [...units].reverse() : []) {
      plan.spare(unit);
      if (plan.lackOn(node, pod)) plan.take(unit, owed);
      else units.delete(unit);
    }
    const isAccepted = isRelieved && this.#accepts(pod, node);
    for (const unit of units.keys()) plan.spare(unit);
    for (const each of drops) plan.keep(each);
    return isAccepted ? { node, drops, units } : undefined;
  }

  #accepts(pod: Pod, node: Node): boolean {
    const [plan, { accepts }] = [this.#plan, this.#inputs];
    if (!accepts) return true;
    plan.assign(pod, node);
    const isAccepted = accepts(plan);
    plan.unassign(pod);
    return isAccepted;
  }

  /** Frees headroom under the max, dropping reservations before evicting pods. */
  *#makeHeadroom(): Stepwise<boolean> {
    const plan = this.#plan;
    const { request, setsAside, pool } = this.#inputs;
    if (!plan.lackOfHeadroom()) return true;
    for (const pods of [...yieldingTo(request, true), ...(setsAside ? makingWayFor(this.#state, request) : [])]) {
      const lack = plan.lackOfHeadroom();
      if (lack && pods.some(({ charge }) => charge && lack.isHeldBy(charge))) for (const pod of pods) plan.drop(pod);
    }
    return yield* this.#relieve(() => plan.lackOfHeadroom(), pool, new Map());
  }

  /** Takes victims from `charges` until nothing is lacking, and notes them in `taken`. */
  *#relieve(lackOf: () => Lack | undefined, charges: readonly Charge[], taken: Taken): Stepwise<boolean> {
    const plan = this.#plan;
    const rights = this.#rightsFor([...new Set([...(lackOf()?.names ?? []), ...plan.owed])]);
    if (yield* this.#takeInOrder(rights, lackOf, charges, taken)) return true;
    const undo = (): void => {
      for (const unit of taken.keys()) plan.spare(unit);
      taken.clear();
    };
    const lack = taken.size > 0 ? (undo(), lackOf()) : undefined;
    if (!lack) return false;
    const isPossible = ({ pod }: Charge): boolean => !plan.gone.has(pod);
    const possible = charges.filter((each) => isPossible(each) && this.#judge(rights, lack, each));
    const lacked = mapAmounts(this.#inputs.request.size, (amount, name) => (lack.names.includes(name) ? amount : 0));
    const found = victimsBySize(possible, lacked, (victims) => {
      undo();
      const isTaken = (each: Charge): boolean => {
        const candidate = isPossible(each) && this.#judge(rights, lack, each);
        return !isPossible(each) || (!!candidate && this.#take(rights, candidate, taken));
      };
      return !victims.every(isTaken) ? 'refused' : lackOf() ? 'short' : 'enough';
    });
    return found !== undefined;
  }

  *#takeInOrder(
    rights: Rights,
    lackOf: () => Lack | undefined,
    charges: readonly Charge[],
    taken: Taken,
  ): Stepwise<boolean> {
    const plan = this.#plan;
    const left = new Set(charges.filter(({ pod }) => !plan.gone.has(pod)));
    let known: { lack: Lack; candidates: Candidates } | undefined;
    for (let lack = lackOf(); lack; lack = lackOf()) {
      if (lack.at !== known?.lack.at || lack.names.join() !== known.lack.names.join()) {
        const current = lack;
        const judge = (charge: Charge): Candidate | undefined =>
          left.has(charge) ? this.#judge(rights, current, charge) : undefined;
        known = { lack, candidates: new Candidates(rights, judge) };
        for (const charge of left) {
          known.candidates.offer(charge);
          yield GLANCE;
        }
        continue;
      }
      const best = known.candidates.first();
      if (!best) return false;
      const { pod } = best.charge;
      for (const each of unitOf(this.#state, pod, plan.takenBeside(pod)) ?? [pod]) left.delete(each.charge as Charge);
      if (this.#take(rights, best, taken)) yield 1 / 2;
    }
    return true;
  }

  /** What evicting the charge would take now, if that is allowed and would help. */
  #judge(rights: Rights, lack: Lack, charge: Charge): Candidate | undefined {
    const { pod } = charge;
    const reason = pod.charge === charge && lack.isHeldBy(charge) && reasonToEvict(this.#state, rights, charge);
    if (!reason) return undefined;
    const pods = isSingle(pod, this.#plan.takenBeside(pod)) ? 1 : (pod.gang?.placed.size ?? 1);
    return this.#inputs.takesGangs || pods === 1 ? { charge, reason, pods } : undefined;
  }

  /** Makes the candidate a victim, with its gang if that must go too. Returns whether all of them may be. */
  #take(rights: Rights, { charge, reason }: Candidate, taken: Taken): boolean {
    const [state, plan, { request, scope, budgets }] = [this.#state, this.#plan, this.#inputs];
    const pods = unitOf(state, charge.pod, plan.takenBeside(charge.pod));
    if (!pods || pods.some((each) => obstacleTo(state, scope, budgets, each.charge as Charge))) return false;
    const isMixed = reason === 'in-the-way' && pods.some((each) => each.charge?.kind !== 'opportunistic');
    // A gang that evicted all of its own members would have to start over, and so lose its preemption.
    const isOwnGang = charge.pod.gang !== undefined && charge.pod.gang === request.asker.gang;
    const isAllOfOwn = isOwnGang && pods.length + plan.victimCount >= (charge.pod.gang?.placed.size ?? 0);
    if (isMixed || isAllOfOwn || !plan.affords(pods)) return false;
    const { owed = [], borrowed } = (reason === 'guarantee' && debtIn(state, rights, charge)) || {};
    const unit = { pods, reason, lacks: rights.lacks, borrowed };
    plan.take(unit, owed);
    taken.set(unit, owed);
    return true;
  }
}
