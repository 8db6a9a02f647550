import type { Charge } from '../model/charge.js';
import { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { leafRefusal, limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { outranks, owedOf } from '../rules/standing.js';
import {
  byPayment,
  type Candidate,
  payersOf,
  reasonToEvict,
  type Rights,
  type Unit,
  withGang,
} from '../rules/victims.js';
import { fits, type Resources } from '../values/resources.js';
import { ClaimPlan, type Lack } from './claim-plan.js';
import { seatsOf } from './gang.js';
import { largestFirst } from './packing.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { isShunned, yieldingTo } from './reserve.js';
import { nodesWithRoom } from './room.js';

/** How many possible victims one search looks at. The next goes on where it stopped. */
export const SEARCH_WIDTH = 256;
/** How many workable nodes are compared. */
const COMPARED = 8;

export interface LienProposal extends Proposal {
  readonly units: readonly Unit[];
  readonly owed: readonly string[];
}

export interface Search {
  readonly proposal?: LienProposal;
  /** There are possible victims that it did not look at. */
  readonly isPartial: boolean;
}

/** Looks for victims whose going makes the bid fit. Without `reclaims`, only opportunistic pods are considered. */
export function proposeLien(state: State, bid: AskBid, reclaims: boolean, skip = 0): Search {
  const own = bid.pods.filter((pod) => pod.charge);
  if ((reclaims ? leafRefusal : limitRefusal)(bid, own)) return { isPartial: false };
  const width = SEARCH_WIDTH + 4 * bid.pods.length;
  const pool = slice(possibleVictims(bid, reclaims), skip, width);
  const plan = pool.length > 0 ? new VictimSearch(state, bid, reclaims, pool).plan() : undefined;
  const proposal = plan && {
    ask: bid.asker,
    drops: [...plan.drops],
    seats: seatsOf(plan.seats, 'lien'),
    victims: plan.victims,
    units: [...plan.units],
    owed: [...plan.owed],
  };
  return { proposal, isPartial: pool.length === width };
}

function* possibleVictims({ asker, account, size }: AskBid, reclaims: boolean): Generator<Charge> {
  for (const { charge } of account.partition.opportunists) {
    if (charge && !charge.isLeaving && lacksOn(charge, size)) yield charge;
  }
  if (!reclaims) return;
  const owed = Object.keys(size).filter((name) => owedOf(account, size, [name]).length > 0);
  for (const payer of owed.length > 0 ? payersOf(account, owed) : []) {
    if (payer.queue.has('preemptible')) yield* payer.charges.ordered();
  }
  for (const charge of account.queue.has('preemptible') ? account.charges.ordered() : []) {
    if (charge.pod.spec.priority < asker.priority) yield charge;
    // Drivers come last, whatever their priority.
    else if (charge.isDriver || account.drivers.pods === 0 || asker.priority <= 0) return;
  }
}

/** Whether the charge holds something that its node is short of for `size`. */
function lacksOn({ node, request }: Charge, size: Resources): boolean {
  return Object.keys(size).some((name) => (request[name] ?? 0) > 0 && (size[name] ?? 0) > (node.room[name] ?? 0));
}

function slice<T>(items: Iterable<T>, skip: number, count: number): T[] {
  const taken: T[] = [];
  let index = 0;
  for (const item of items) if (index++ >= skip && taken.push(item) >= count) break;
  return taken;
}

/** One search. It seats the members one by one, each on the node where that costs least. */
class VictimSearch {
  readonly #state: State;
  readonly #bid: AskBid;
  readonly #reclaims: boolean;
  readonly #pool: readonly Charge[];

  constructor(state: State, bid: AskBid, reclaims: boolean, pool: readonly Charge[]) {
    this.#state = state;
    this.#bid = bid;
    this.#reclaims = reclaims;
    this.#pool = pool;
  }

  plan(): ClaimPlan | undefined {
    const { pods, account } = this.#bid;
    let plan: ClaimPlan | undefined = new ClaimPlan(this.#bid);
    for (const pod of pods) plan.drop(pod);
    const nodes = this.#nodes();
    for (const pod of largestFirst(pods, account.partition.size)) plan &&= this.#seat(plan, pod, nodes);
    if (!plan || !this.#makeHeadroom(plan)) return undefined;
    plan.prune();
    return plan;
  }

  #nodes(): Node[] {
    const { asker: ask, pods, account } = this.#bid;
    const { partition } = account;
    const allows = reachOf(this.#state, ask);
    const shapes = new Set(pods.flatMap((pod) => pod.shape ?? []));
    const nodes = new Set([
      ...[...shapes].flatMap((shape) => nodesWithRoom(this.#state, ask, partition, shape, pods.length, allows)),
      ...slice(partition.emptying, 0, SEARCH_WIDTH),
      ...this.#pool.map((charge) => charge.node),
    ]);
    const usable = [...nodes].filter((node) => node.coolsUntil <= this.#state.now && allows(node));
    return usable.sort((a, b) => Number(isShunned(ask, a)) - Number(isShunned(ask, b)));
  }

  #seat(plan: ClaimPlan, pod: Pod, nodes: readonly Node[]): ClaimPlan | undefined {
    const { size, constraints } = pod.spec;
    const usable = nodes.filter((node) => fits(size, node.capacity) && node.accepts(constraints));
    const ready = usable.find((node) => fits(size, plan.roomOn(node)) && this.#blockers(plan, node)?.length === 0);
    if (ready) {
      plan.seat(pod, ready);
      return plan;
    }
    const options: ClaimPlan[] = [];
    for (const node of usable) {
      const blockers = this.#blockers(plan, node);
      if (!blockers) continue;
      const option = new ClaimPlan(this.#bid, plan);
      for (const blocker of blockers) option.drop(blocker);
      option.seat(pod, node);
      const charges = [...node.pods].flatMap((each) => each.charge ?? []);
      if (!this.#relieve(option, () => option.lackOn(node), charges)) continue;
      if (this.#bid.pods.length > 1) return option;
      option.prune();
      if (options.push(option) >= COMPARED) break;
    }
    return options.sort((a, b) => this.#byCost(a, b))[0];
  }

  /** The reservations that must go before the node can hold a lien; undefined if one would not. */
  #blockers(plan: ClaimPlan, node: Node): Pod[] | undefined {
    const others = [...node.reservations].filter((pod) => pod.charge?.kind !== 'lien' && !plan.drops.has(pod));
    const yields = (pod: Pod): boolean => pod.ask === this.#bid.asker || outranks(this.#bid, ownerOf(pod));
    return others.every(yields) ? others.flatMap((pod) => [...(pod.ask?.reserved ?? [])].filter(hasNoLien)) : undefined;
  }

  /** Reservations go before pods do. */
  #makeHeadroom(plan: ClaimPlan): boolean {
    for (const pods of plan.lackOfHeadroom() ? yieldingTo(this.#bid, true) : []) {
      const lack = plan.lackOfHeadroom();
      if (lack && pods.some(({ charge }) => charge && relieves(charge, lack))) for (const pod of pods) plan.drop(pod);
    }
    return this.#relieve(plan, () => plan.lackOfHeadroom(), this.#pool);
  }

  /** Takes victims from `charges`, in the order of payment, until nothing is lacking. */
  #relieve(plan: ClaimPlan, lackOf: () => Lack | undefined, charges: readonly Charge[]): boolean {
    const left = new Set(charges);
    for (const { charge } of plan.victims) left.delete(charge as Charge);
    const rights = this.#rights(plan, lackOf()?.names ?? []);
    for (let lack = lackOf(); lack; lack = lackOf()) {
      let best: Candidate | undefined;
      for (const charge of left) {
        const reason = relieves(charge, lack) && reasonToEvict(this.#state, rights, charge);
        if (reason && (!best || byPayment(rights, { charge, reason }, best) < 0)) best = { charge, reason };
      }
      if (!best) return false;
      const pods = withGang(this.#state, best.charge.pod);
      for (const { charge } of pods ?? [best.charge.pod]) left.delete(charge as Charge);
      if (pods) plan.take({ pods, reason: best.reason });
      if (pods && best.reason === 'guarantee') for (const name of rights.owed) plan.owed.add(name);
    }
    return true;
  }

  #rights(plan: ClaimPlan, lacks: readonly string[]): Rights {
    const { account, size } = this.#bid;
    const owed = owedOf(account, size, [...new Set([...lacks, ...plan.owed])]);
    return { bid: this.#bid, reclaims: this.#reclaims, owed, takenFrom: plan.takenFrom };
  }

  /** The plan whose dearest victim pays sooner is the cheaper; among equals, the one with fewer victims. */
  #byCost(a: ClaimPlan, b: ClaimPlan): number {
    const rights = { ...this.#rights(new ClaimPlan(this.#bid), []), owed: [...a.owed, ...b.owed] };
    const dearest = ({ units }: ClaimPlan): Candidate | undefined =>
      [...units]
        .map(({ pods, reason }) => ({ charge: pods[0]?.charge as Charge, reason }))
        .sort((x, y) => byPayment(rights, y, x))[0];
    const [x, y] = [dearest(a), dearest(b)];
    const fewer = a.victims.length - b.victims.length;
    if (!x || !y) return fewer;
    const tierOf = ({ charge, reason }: Candidate): string =>
      [reason, charge.isDriver, charge.account?.queue.path, charge.pod.spec.priority].join();
    return (tierOf(x) === tierOf(y) ? fewer : 0) || byPayment(rights, x, y);
  }
}

function hasNoLien(pod: Pod): boolean {
  return pod.charge?.kind !== 'lien';
}

/** Whether the charge holds something of what is lacking, where it is lacking. */
function relieves(charge: Charge, { where, names }: Lack): boolean {
  const isThere = where instanceof Node || (charge.kind !== 'opportunistic' && where.covers(charge.account));
  return isThere && names.some((name) => (charge.request[name] ?? 0) > 0);
}
