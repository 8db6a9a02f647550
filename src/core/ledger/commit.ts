import type { Account } from '../model/account.js';
import { type Charge, type ChargeKind, isReservation } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { shortfall } from '../values/ceiling.js';
import { fits, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { charge, shift, uncharge } from './ledger.js';

export interface Seat {
  readonly pod: Pod;
  readonly node: Node;
  readonly kind: Exclude<ChargeKind, 'foreign'>;
}

/** A change to the ledger, to be made whole or not at all. Making one changes nothing. */
export interface Change {
  /** The pods whose charges go. A pod that is placed and has a charge must be among them. */
  readonly drops: readonly Pod[];
  readonly seats: readonly Seat[];
  /** The pods that are to be evicted for the liens among the seats. */
  readonly victims?: readonly Pod[];
}

/**
 * Applies the change if it holds against the ledger as it is now; otherwise changes nothing and returns false.
 *
 * Whoever proposes has looked already, but binds and watch events come between a look and its use, and proposers
 * are many. So nothing is trusted: this one place keeps queues within their max and nodes within their allocatable.
 */
export function commit(state: State, change: Change): boolean {
  if (!holds(change)) return false;
  for (const pod of change.drops) uncharge(state, pod);
  for (const { pod, node, kind } of change.seats) charge(state, pod, node, kind);
  return true;
}

/** As `commit`, for one grant that changes its node. Most do at `/filter`, and then only the two nodes are touched. */
export function commitMove(state: State, { pod, node, kind }: Seat): boolean {
  const held = pod.charge;
  const isPlain = held?.kind === kind && held.node.partition === node.partition && node.reservations.size === 0;
  if (!isPlain) return commit(state, { drops: [pod], seats: [{ pod, node, kind }] });
  if (!node.accepts(pod.spec.constraints) || !fits(held.request, node.free)) return false;
  shift(state, held, node);
  return true;
}

export function holds(change: Change): boolean {
  const { drops, seats, victims = [] } = change;
  if (drops.some((pod) => !pod.charge) || victims.some((pod) => pod.charge?.isLeaving !== false)) return false;
  const dropped = new Set(drops);
  if (dropped.size < drops.length || new Set(seats.map(({ pod }) => pod)).size < seats.length) return false;
  if (seats.some(({ pod }) => !pod.app || (pod.charge && !dropped.has(pod)))) return false;
  return nodesHold(change, dropped) && queuesHold(change);
}

function nodesHold({ drops, seats }: Change, dropped: ReadonlySet<Pod>): boolean {
  const free = new Map<Node, Resources>();
  const reserved = new Map<Node, Resources>();
  for (const { kind, node, request } of drops.map((pod) => pod.charge as Charge)) {
    if (isReservation(kind)) reserved.set(node, minus(reserved.get(node) ?? node.reserved.amounts, request));
    else free.set(node, plus(free.get(node) ?? node.free, request));
  }
  const reservers = new Map<Node, Seat>();
  return seats.every((seat, index) => {
    const { pod, node, kind } = seat;
    if (!node.accepts(pod.spec.constraints)) return false;
    if (isReservation(kind)) {
      const kept = [...node.reservations].find((each) => !dropped.has(each))?.charge;
      const other = reservers.get(node) ?? kept;
      reservers.set(node, seat);
      return fits(pod.spec.size, node.capacity) && (!other || mayShare(seat, other));
    }
    const request = kind === 'opportunistic' ? pod.spec.request : pod.spec.size;
    const left = free.get(node) ?? node.free;
    if (index < seats.length - 1) free.set(node, minus(left, request));
    // Liens on one node are served as they come, and opportunistic pods may use reserved room meanwhile.
    const isEntitled = kind === 'opportunistic' || (pod.charge?.kind === 'lien' && pod.charge.node === node);
    const isKept = !isEntitled && node.reservations.size > 0 && !hasLienOf(node, dropped);
    return fits(request, isKept ? minus(left, reserved.get(node) ?? node.reserved.amounts) : left);
  });
}

/** A node holds one pod's reservation, or one gang's, or liens. */
export function mayShare(a: Seat | Charge, b: Seat | Charge): boolean {
  return a.kind === b.kind && (a.kind === 'lien' || (a.kind === 'gang' && a.pod.app === b.pod.app));
}

function hasLienOf(node: Node, dropped: ReadonlySet<Pod>): boolean {
  return [...node.reservations].some((pod) => pod.charge?.kind === 'lien' && dropped.has(pod));
}

interface Net {
  allocated: Resources;
  used: Resources;
  opportunistic: Resources;
}

function queuesHold({ drops, seats, victims = [] }: Change): boolean {
  const nets = new Map<Account, Net>();
  const note = (leaf: Account | undefined, kind: ChargeKind, size: Resources, sign: 1 | -1): void => {
    for (const account of leaf?.lineage ?? []) {
      if (!account.entitlement.max && !account.entitlement.opportunisticMax) continue;
      let net = nets.get(account);
      if (!net) nets.set(account, (net = { allocated: NOTHING, used: NOTHING, opportunistic: NOTHING }));
      if (kind === 'opportunistic') net.opportunistic = plus(net.opportunistic, size, sign);
      else net.used = plus(net.used, size, sign);
      if (kind === 'guaranteed') net.allocated = plus(net.allocated, size, sign);
    }
  };
  for (const { pod, node, kind } of seats) note(pod.app?.queue.accountIn(node.partition), kind, pod.spec.size, 1);
  for (const pod of [...drops, ...victims]) {
    const { account, kind, size } = pod.charge as Charge;
    note(account, kind, size, -1);
  }

  const isLien = seats.some(({ kind }) => kind === 'lien');
  for (const [account, net] of nets) {
    const { max, opportunisticMax } = account.entitlement;
    const used = (name: string): number => account.used(name) - (isLien ? account.leaving.of(name) : 0);
    if (max && shortfall(net.used, max, used)) return false;
    if (max && shortfall(net.allocated, max, (name) => account.allocated.of(name))) return false;
    if (opportunisticMax && shortfall(net.opportunistic, opportunisticMax, (name) => account.opportunistic.of(name))) {
      return false;
    }
  }
  return true;
}
