import type { Account } from '../model/account.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Unit } from '../rules/victims.js';
import { limitOf } from '../values/ceiling.js';
import { lacking, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import type { AskBid } from './proposal.js';
import { prospect } from './room.js';

/** Something that a lien still lacks, on a node or under a queue's max. */
export interface Lack {
  readonly where: Node | Account;
  readonly names: readonly string[];
}

/** A lien in the making: the seats taken, the reservations dropped and the victims chosen so far. */
export class ClaimPlan {
  readonly bid: AskBid;
  readonly seats: Map<Pod, Node>;
  readonly drops: Set<Pod>;
  readonly units: Set<Unit>;
  /** The resources in which victims were taken for the queue's guarantee. */
  readonly owed: Set<string>;
  /** What the seats ask for, by node. */
  readonly #asked: Map<Node, Resources>;
  /** What the drops and victims give back, by node and account. */
  readonly #freed: Map<Node | Account, Resources>;
  /** The victims' part of that. */
  readonly #taken: Map<Account, Resources>;

  constructor(bid: AskBid, from?: ClaimPlan) {
    this.bid = bid;
    this.seats = new Map(from?.seats);
    this.drops = new Set(from?.drops);
    this.units = new Set(from?.units);
    this.owed = new Set(from?.owed);
    this.#asked = new Map(from && from.#asked);
    this.#freed = new Map(from && from.#freed);
    this.#taken = new Map(from && from.#taken);
  }

  get victims(): Pod[] {
    return [...this.units].flatMap((unit) => unit.pods);
  }

  readonly takenFrom = (account: Account): Resources => this.#taken.get(account) ?? NOTHING;

  seat(pod: Pod, node: Node): void {
    this.seats.set(pod, node);
    add(this.#asked, node, pod.spec.size, 1);
  }

  drop(pod: Pod): void {
    if (this.drops.has(pod) || !pod.charge) return;
    this.drops.add(pod);
    this.#free(pod.charge, 1);
  }

  take(unit: Unit, sign: 1 | -1 = 1): void {
    if (sign > 0) this.units.add(unit);
    else this.units.delete(unit);
    for (const pod of unit.pods) {
      const charge = pod.charge as Charge;
      this.#free(charge, sign);
      if (charge.kind !== 'guaranteed') continue;
      for (const account of charge.account?.lineage ?? []) add(this.#taken, account, charge.size, sign);
    }
  }

  /** What is left on the node for further seats, once every leaving pod and victim has gone. */
  roomOn(node: Node): Resources {
    return minus(plus(prospect(node), this.#freed.get(node) ?? NOTHING), this.#asked.get(node) ?? NOTHING);
  }

  lackOn(node: Node): Lack | undefined {
    const asked = this.#asked.get(node) ?? NOTHING;
    const names = lacking(asked, plus(this.roomOn(node), asked));
    return names.length > 0 ? { where: node, names } : undefined;
  }

  /** What the whole bid lacks under the lowest max that it would pass. */
  lackOfHeadroom(): Lack | undefined {
    const { account: leaf, size } = this.bid;
    for (const account of leaf.lineage) {
      const { max } = account.entitlement;
      const freed = this.#freed.get(account) ?? NOTHING;
      const isShort = (name: string): boolean =>
        (size[name] ?? 0) > 0 &&
        account.used(name) - account.leaving.of(name) - (freed[name] ?? 0) + (size[name] ?? 0) >
          (max ? limitOf(max, name) : Infinity);
      const names = Object.keys(size).filter(isShort);
      if (names.length > 0) return { where: account, names };
    }
    return undefined;
  }

  /** Spares every victim that the lien can do without, the last chosen first. The rest keep their order. */
  prune(): void {
    const chosen = [...this.units];
    const kept = new Set<Unit>();
    for (const unit of chosen.toReversed()) {
      this.take(unit, -1);
      const nodes = unit.pods.map((pod) => (pod.charge as Charge).node);
      if (!nodes.some((node) => this.lackOn(node)) && !this.lackOfHeadroom()) continue;
      this.take(unit);
      kept.add(unit);
    }
    this.units.clear();
    for (const unit of chosen) if (kept.has(unit)) this.units.add(unit);
  }

  #free({ kind, node, account, size, request }: Charge, sign: 1 | -1): void {
    add(this.#freed, node, request, sign);
    if (kind !== 'opportunistic') for (const each of account?.lineage ?? []) add(this.#freed, each, size, sign);
  }
}

function add<K>(sums: Map<K, Resources>, key: K, amounts: Resources, sign: 1 | -1): void {
  sums.set(key, plus(sums.get(key) ?? NOTHING, amounts, sign));
}
