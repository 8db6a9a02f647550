import type { Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import { type Need, suits, untied } from '../rules/eligibility.js';
import { leafRefusal, limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { outranks, owedOf } from '../rules/standing.js';
import { repellents } from '../rules/ties.js';
import {
  byPayment,
  type Candidate,
  payersOf,
  reasonToEvict,
  type Rights,
  type Unit,
  withGang,
} from '../rules/victims.js';
import type { Resources } from '../values/resources.js';
import { type Area, areasOf } from './areas.js';
import { type Lack, LienPlan } from './lien-plan.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { isShunned, yieldingTo } from './reserve.js';
import { nodesWithRoom } from './room.js';
import { largestFirst, seat, seatsOf } from './seating.js';

/** How many possible victims one search looks at. The next goes on where it stopped. */
export const SEARCH_WIDTH = 256;
/** How many workable nodes are compared. */
const COMPARED = 8;

export interface LienProposal extends Proposal {
  readonly units: readonly Unit[];
  readonly owed: readonly string[];
}

export interface LienSearch {
  readonly proposal?: LienProposal;
  /** There are possible victims that it did not look at. */
  readonly isPartial: boolean;
}

/** Looks for victims whose going makes the bid fit. Without `reclaims`, only opportunistic pods are considered. */
export function proposeLien(state: State, bid: AskBid, reclaims: boolean, skip = 0): LienSearch {
  const own = bid.pods.filter((pod) => pod.charge);
  if ((reclaims ? leafRefusal : limitRefusal)(bid, own)) return { isPartial: false };
  const width = SEARCH_WIDTH + 4 * bid.pods.length;
  const pool = slice(possibleVictims(bid, reclaims), skip, width);
  let plan: LienPlan | undefined;
  for (const area of pool.length > 0 ? slice(areasOf(bid), 0, COMPARED) : []) {
    plan ??= new VictimSearch(state, bid, reclaims, pool).plan(area);
  }
  const proposal = plan && {
    ask: bid.asker,
    drops: [...plan.drops],
    seats: seatsOf(plan, 'lien'),
    victims: plan.victims,
    units: [...plan.units.keys()],
    owed: plan.owed,
  };
  return { proposal, isPartial: pool.length === width };
}

function* possibleVictims({ asker, account, size, pods }: AskBid, reclaims: boolean): Generator<Charge> {
  const repelled = new Set(pods.flatMap(({ ties }) => (ties ? repellents(ties) : [])));
  for (const { charge } of account.partition.opportunists) {
    if (charge && !charge.isLeaving && (lacksOn(charge, size) || charge.joins?.some((each) => repelled.has(each))))
      yield charge;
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

/** One way to seat a member: the reservations that give way, and the victims. */
interface Option {
  readonly node: Node;
  readonly drops: readonly Pod[];
  readonly units: ReadonlyMap<Unit, readonly string[]>;
}

/** One search. It seats the members one by one, each on the node where that costs least. */
class VictimSearch {
  readonly #state: State;
  readonly #bid: AskBid;
  readonly #reclaims: boolean;
  readonly #pool: readonly Charge[];
  readonly #plan: LienPlan;

  constructor(state: State, bid: AskBid, reclaims: boolean, pool: readonly Charge[]) {
    this.#state = state;
    this.#bid = bid;
    this.#reclaims = reclaims;
    this.#pool = pool;
    this.#plan = new LienPlan(bid);
  }

  plan(area: Area): LienPlan | undefined {
    const { pods, account } = this.#bid;
    const nodes = this.#nodes(area);
    const seated = seat(this.#state, this.#plan, largestFirst(pods, account.partition.size), {
      nodesFor: () => nodes.filter((node) => this.#blockers(node)?.length === 0),
      makeRoom: (pod) => this.#makeRoom(pod, nodes),
    });
    if (seated < pods.length || !this.#makeHeadroom()) return undefined;
    this.#plan.prune();
    return this.#plan;
  }

  #nodes(area: Area): Node[] {
    const { asker: ask, pods, account } = this.#bid;
    const { partition } = account;
    const allows = reachOf(this.#state, ask);
    const shapes = new Set(pods.flatMap((pod) => pod.shape ?? []));
    const withRoom = (shape: Shape, need: Need, count: number): readonly Node[] =>
      nodesWithRoom(this.#state, this.#bid, shape, count, allows, need);
    const nodes = new Set(
      area.nodes ?? [
        ...[...shapes].flatMap((shape) => withRoom(shape, shape, pods.length)),
        ...[...shapes].flatMap((shape) =>
          shape.ties ? withRoom(shape, untied(shape), SEARCH_WIDTH + pods.length) : [],
        ),
        ...slice(partition.emptying, 0, SEARCH_WIDTH),
        ...this.#pool.map((charge) => charge.node),
      ],
    );
    const usable = [...nodes].filter((node) => node.coolsUntil <= this.#state.now && allows(node));
    return usable.sort((a, b) => this.#dislike(a) - this.#dislike(b));
  }

  #dislike(node: Node): number {
    const ask = this.#bid.asker;
    return 2 * Number(ask.rankingOf(ask.shape).shuns(node)) + Number(isShunned(ask, node));
  }

  #makeRoom(pod: Pod, nodes: readonly Node[]): Node | undefined {
    const options: Option[] = [];
    for (const node of nodes) {
      const option = suits(pod, node) && this.#optionOn(pod, node);
      if (option && options.push(option) >= (this.#bid.pods.length > 1 ? 1 : COMPARED)) break;
    }
    const [best] = options.sort((a, b) => this.#dislike(a.node) - this.#dislike(b.node) || this.#byCost(a, b));
    for (const each of best?.drops ?? []) this.#plan.drop(each);
    for (const [unit, owed] of best?.units ?? []) this.#plan.take(unit, owed);
    return best?.node;
  }

  /** What it would take to seat the pod there. It leaves the plan as it was. */
  #optionOn(pod: Pod, node: Node): Option | undefined {
    const plan = this.#plan;
    const drops = this.#blockers(node);
    if (!drops) return undefined;
    const before = plan.units.size;
    for (const each of drops) plan.drop(each);
    const near = (pod.ties ? repellents(pod.ties) : []).flatMap((census) => [
      ...(census.domains.get(census.domainOf(node) ?? '')?.pods ?? []),
    ]);
    const charges = [...node.pods, ...near].flatMap((each) => each.charge ?? []);
    const isRelieved = this.#relieve(() => plan.lackOn(node, pod), charges);
    if (isRelieved && this.#bid.pods.length === 1) {
      plan.seat(pod, node);
      plan.prune();
      plan.unseat(pod);
    }
    const units = new Map([...plan.units].slice(before));
    for (const unit of units.keys()) plan.spare(unit);
    for (const each of drops) plan.keep(each);
    return isRelieved ? { node, drops, units } : undefined;
  }

  /** The reservations that must go before the node can hold a lien; undefined if one would not. */
  #blockers(node: Node): Pod[] | undefined {
    const isLeft = (pod: Pod): boolean => pod.charge?.kind !== 'lien' && !this.#plan.drops.has(pod);
    const others = [...node.reservations].filter(isLeft);
    const yields = (pod: Pod): boolean => pod.ask === this.#bid.asker || outranks(this.#bid, ownerOf(pod));
    return others.every(yields) ? others.flatMap((pod) => [...(pod.ask?.reserved ?? [])].filter(isLeft)) : undefined;
  }

  /** Reservations go before pods do. */
  #makeHeadroom(): boolean {
    const plan = this.#plan;
    for (const pods of plan.lackOfHeadroom() ? yieldingTo(this.#bid, true) : []) {
      const lack = plan.lackOfHeadroom();
      if (lack && pods.some(({ charge }) => charge && lack.isHeldBy(charge))) for (const pod of pods) plan.drop(pod);
    }
    return this.#relieve(() => plan.lackOfHeadroom(), this.#pool);
  }

  /** Takes victims from `charges`, in the order of payment, until nothing is lacking. */
  #relieve(lackOf: () => Lack | undefined, charges: readonly Charge[]): boolean {
    const plan = this.#plan;
    const left = new Set(charges.filter(({ pod }) => !plan.gone.has(pod)));
    const rights = this.#rights(lackOf()?.names ?? []);
    for (let lack = lackOf(); lack; lack = lackOf()) {
      let best: Candidate | undefined;
      for (const charge of left) {
        const reason = lack.isHeldBy(charge) && reasonToEvict(this.#state, rights, charge);
        if (reason && (!best || byPayment(rights, { charge, reason }, best) < 0)) best = { charge, reason };
      }
      if (!best) return false;
      const pods = withGang(this.#state, best.charge.pod);
      for (const { charge } of pods ?? [best.charge.pod]) left.delete(charge as Charge);
      if (pods) plan.take({ pods, reason: best.reason }, best.reason === 'guarantee' ? rights.owed : []);
    }
    return true;
  }

  #rights(lacks: readonly string[]): Rights {
    const { account, size } = this.#bid;
    const owed = owedOf(account, size, [...new Set([...lacks, ...this.#plan.owed])]);
    return { bid: this.#bid, reclaims: this.#reclaims, owed, takenFrom: this.#plan.takenFrom };
  }

  /** The option whose dearest victim pays sooner is the cheaper; among equals, the one with fewer victims. */
  #byCost(a: Option, b: Option): number {
    const rights = { ...this.#rights([]), owed: [...a.units.values(), ...b.units.values()].flat() };
    const dearest = ({ units }: Option): Candidate | undefined =>
      [...units.keys()]
        .map(({ pods, reason }) => ({ charge: pods[0]?.charge as Charge, reason }))
        .sort((x, y) => byPayment(rights, y, x))[0];
    const count = ({ units }: Option): number => [...units.keys()].reduce((total, { pods }) => total + pods.length, 0);
    const [x, y] = [dearest(a), dearest(b)];
    const fewer = count(a) - count(b);
    if (!x || !y) return fewer;
    const tierOf = ({ charge, reason }: Candidate): string =>
      [reason, charge.isDriver, charge.account?.queue.path, charge.pod.spec.priority].join();
    return (tierOf(x) === tierOf(y) ? fewer : 0) || byPayment(rights, x, y);
  }
}
