import { type ChargeKind, isReservation } from '../model/charge.js';
import type { Account, Charge, Node, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import type { PodClass } from '../values/pod-spec.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';
import { mayUse, objection, untied } from './eligibility.js';
import { lentIn, timedIn } from './headroom-in-time.js';
import { NOW, type Outlook, Plan } from './plan.js';
import { countedIn, hasCeiling, overMax, overOnceStarted } from './quota.js';

export interface Seat {
  readonly pod: Pod;
  readonly node: Node;
  readonly kind: Exclude<ChargeKind, 'foreign' | 'vacancy'>;
}

/** A change to the ledger, to be applied whole or not at all. Building one changes nothing. */
export interface Change {
  /** The pods whose charges are released. A pod in `seats` that already has a charge must be among them. */
  readonly drops: readonly Pod[];
  readonly seats: readonly Seat[];
  /** The pods to evict for the preemptions in `seats`. */
  readonly victims?: readonly Pod[];
  /** For backfill: how long the pods that it starts will stay. */
  readonly stay?: Stay;
  /** For a reservation with a start time, which counts against a `max` only from then. */
  readonly startsAt?: number;
}

/** Whether the change is sound against the ledger as it is now. */
export function isSound(state: State, change: Change): boolean {
  const { drops, seats, victims = [] } = change;
  const only = seats.length === 1 && victims.length === 0 && change.stay === undefined ? seats[0] : undefined;
  // Fast path: nearly every change starts or moves one pod, and frees nothing on its new node, so it needs no plan.
  if (only && !isReservation(only.kind) && only.pod.app) {
    const { charge, ties } = only.pod;
    if (!charge && drops.length === 0) return mayStart(state, only, drops, NOW) && isWithinMax(only);
    if (!ties && charge?.node !== only.node && isShift(change)) return mayStart(state, only, drops, NOW);
  }
  if (drops.some((pod) => !pod.charge) || victims.some((pod) => pod.charge?.isLeaving !== false)) return false;
  const plan = new Plan('now', drops);
  plan.stay = change.stay;
  if (plan.gone.size < drops.length || new Set(seats.map(({ pod }) => pod)).size < seats.length) return false;
  if (seats.some(({ pod }) => !pod.app || (pod.charge && !plan.gone.has(pod)))) return false;
  if (!startsFit(state, change, plan)) return false;
  return isShift(change) || (reservationsFit(state, change, plan.gone) && queuesFit(change));
}

/**
 * Whether the change only moves one started pod to another node of its partition, as `/filter` often does. No queue's
 * total changes then.
 */
export function isShift({ drops, seats, victims }: Change): boolean {
  const only = seats.length === 1 && drops.length === 1 && !victims?.length ? seats[0] : undefined;
  const held = only?.pod.charge;
  return (
    !!only &&
    drops[0] === only.pod &&
    held?.kind === only.kind &&
    !isReservation(held.kind) &&
    held.node.partition === only.node.partition
  );
}

function startsFit(state: State, { seats, drops }: Change, plan: Plan): boolean {
  return seats.every((seat) => {
    if (isReservation(seat.kind)) return true;
    if (!mayStart(state, seat, drops, plan)) return false;
    plan.seat(seat.pod, seat.node, seat.kind === 'opportunistic');
    return true;
  });
}

function mayStart(state: State, seat: Seat, drops: readonly Pod[], plan: Outlook): boolean {
  const { pod, node, kind } = seat;
  const need =
    kind !== pod.class
      ? { ...pod.spec, class: kind as PodClass }
      : pod.ties && isStandIn(seat, drops)
        ? untied(pod)
        : pod;
  // `busy` passes: measured use only guides the searches, and a pod that trades places adds nothing to it.
  return (objection(state, need, node, plan) ?? 'busy') === 'busy';
}

function isWithinMax({ pod, node, kind }: Seat): boolean {
  const lineage = pod.app?.queue.accountIn(node.partition).lineage ?? [];
  return lineage.every((account) => !overOnceStarted(account, kind as PodClass, pod.size));
}

/** Whether the pod replaces one with the same inter-pod constraints on that node, so that no topology count changes. */
function isStandIn({ pod: { ties }, node }: Seat, drops: readonly Pod[]): boolean {
  const isLike = ({ charge, ties: theirs }: Pod): boolean =>
    charge?.node === node && !isReservation(charge.kind) && theirs?.key === ties?.key;
  return ties !== undefined && drops.length <= 2 && drops.some(isLike);
}

function reservationsFit(state: State, { seats, victims = [], startsAt }: Change, dropped: Plan['gone']): boolean {
  if (!seats.some(({ kind }) => isReservation(kind))) return true;
  const plan = new Plan(
    'ever',
    [...dropped.keys(), ...victims],
    seats.some(({ kind }) => kind === 'lien') ? 'soon' : 'ever',
  );
  return seats.every((seat) => {
    const { pod, node, kind } = seat;
    if (!isReservation(kind)) return true;
    if (!mayUse(state, pod, node, plan) || !mayShare(seat, startsAt !== undefined, dropped)) return false;
    plan.seat(pod, node);
    return true;
  });
}

/** Preemptions share a node only with each other, and at most one reservation on a node has a promise. */
function mayShare({ pod, node, kind }: Seat, isPromised: boolean, dropped: Plan['gone']): boolean {
  for (const other of node.reservations) {
    if (dropped.has(other)) continue;
    if ((other.charge?.kind === 'lien') !== (kind === 'lien')) return false;
    if (isPromised && other.ask !== pod.ask && other.ask?.promise) return false;
  }
  return true;
}

interface Net {
  placed: Resources;
  held: Resources;
  occupied: Resources;
  opportunistic: Resources;
}

function queuesFit({ drops, seats, victims = [], stay, startsAt }: Change): boolean {
  const nets = new Map<Account, Net>();
  const note = (leaf: Account | undefined, kind: ChargeKind, size: Resources, sign: 1 | -1): void => {
    for (const account of leaf?.lineage ?? []) {
      if (!hasCeiling(account)) continue;
      let net = nets.get(account);
      if (!net)
        nets.set(account, (net = { placed: NOTHING, held: NOTHING, occupied: NOTHING, opportunistic: NOTHING }));
      if (kind === 'opportunistic') net.opportunistic = plus(net.opportunistic, size, sign);
      else net.held = plus(net.held, size, sign);
      const counted = countedIn(account, kind === 'opportunistic', size);
      net.occupied = plus(net.occupied, counted, sign);
      if (kind === 'guaranteed' || kind === 'opportunistic') net.placed = plus(net.placed, counted, sign);
    }
  };
  for (const { pod, node, kind } of seats) note(pod.app?.queue.accountIn(node.partition), kind, pod.spec.size, 1);
  for (const pod of [...drops, ...victims]) {
    const { account, kind, size } = pod.charge as Charge;
    note(account, kind, size, -1);
  }

  // A preemption is charged before its victims have gone, so it is checked against the totals after the evictions.
  const isLien = seats.some(({ kind }) => kind === 'lien');
  for (const [account, { placed, held, occupied, opportunistic }] of nets) {
    const [basis, used] = isLien ? (['occupiedAfterEvictions', occupied] as const) : (['held', held] as const);
    const short =
      (startsAt === undefined
        ? overMax(account, basis, used, stay ? plus(timedIn(account), lentIn(account, stay, drops)) : NOTHING)
        : undefined) ??
      overMax(account, 'placed', placed) ??
      overMax(account, 'opportunistic', opportunistic);
    if (short) return false;
  }
  return true;
}
