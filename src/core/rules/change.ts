import { type ChargeKind, isReservation } from '../model/charge.js';
import type { Account, Charge, Node, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import type { PodClass } from '../values/pod-spec.js';
import { minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { mayUse, objection, withoutRules } from './eligibility.js';
import { lentIn, timedIn } from './headroom-in-time.js';
import { NOW, type Outlook, Plan } from './plan.js';
import { type Basis, countedIn, hasCeiling, overMax, overOnceStarted, sumElsewhere } from './quota.js';

export interface Assignment {
  readonly pod: Pod;
  readonly node: Node;
  readonly kind: Exclude<ChargeKind, 'foreign' | 'placeholder'>;
}

/** A change to the ledger, to be applied whole or not at all. Building one changes nothing. */
export interface Change {
  /** The pods whose charges are released. A pod in `assignments` that already has a charge must be among them. */
  readonly drops: readonly Pod[];
  readonly assignments: readonly Assignment[];
  /** The pods to evict for the preemptions in `assignments`. */
  readonly victims?: readonly Pod[];
  /** For backfill: how long the pods that it starts will stay. */
  readonly stay?: Stay;
  /** For a reservation with a start time, which counts against a `max` only from then. */
  readonly startsAt?: number;
}

/** Whether the change is sound against the ledger as it is now. */
export function isSound(state: State, change: Change): boolean {
  const { drops, assignments, victims = [] } = change;
  const only =
    assignments.length === 1 && victims.length === 0 && change.stay === undefined ? assignments[0] : undefined;
  // Fast path: nearly every change starts or moves one pod, and frees nothing on its new node, so it needs no plan.
  if (only && !isReservation(only.kind) && only.pod.app) {
    const { charge, interPod } = only.pod;
    if (!charge && drops.length === 0) return mayStart(state, only, drops, NOW) && isWithinMax(only);
    if (!interPod && charge?.node !== only.node && isShift(change)) return mayStart(state, only, drops, NOW);
  }
  if (drops.some((pod) => !pod.charge) || victims.some((pod) => pod.charge?.isLeaving !== false)) return false;
  const plan = new Plan('now', drops);
  plan.stay = change.stay;
  if (plan.gone.size < drops.length || new Set(assignments.map(({ pod }) => pod)).size < assignments.length)
    return false;
  if (assignments.some(({ pod }) => !pod.app || (pod.charge && !plan.gone.has(pod)))) return false;
  if (!startsFit(state, change, plan)) return false;
  return isShift(change) || (reservationsFit(state, change, plan.gone) && queuesFit(change));
}

/**
 * Whether the change only moves one started pod to another node of its partition, as `/filter` often does. No queue's
 * total changes then.
 */
export function isShift({ drops, assignments, victims }: Change): boolean {
  const only = assignments.length === 1 && drops.length === 1 && !victims?.length ? assignments[0] : undefined;
  const held = only?.pod.charge;
  return (
    !!only &&
    drops[0] === only.pod &&
    held?.kind === only.kind &&
    !isReservation(held.kind) &&
    held.node.partition === only.node.partition
  );
}

function startsFit(state: State, { assignments, drops }: Change, plan: Plan): boolean {
  return assignments.every((assignment) => {
    if (isReservation(assignment.kind)) return true;
    if (!mayStart(state, assignment, drops, plan)) return false;
    plan.assign(assignment.pod, assignment.node, assignment.kind === 'opportunistic');
    return true;
  });
}

function mayStart(state: State, assignment: Assignment, drops: readonly Pod[], plan: Outlook): boolean {
  const { pod, node, kind } = assignment;
  const need =
    kind !== pod.class
      ? { ...pod.spec, class: kind as PodClass, lender: pod.lender }
      : pod.interPod && isStandIn(assignment, drops)
        ? withoutRules(pod)
        : pod;
  // `busy` passes: measured use only guides the searches, and a pod that trades places adds nothing to it.
  return (objection(state, need, node, plan) ?? 'busy') === 'busy';
}

function isWithinMax({ pod, node, kind }: Assignment): boolean {
  const lineage = pod.app?.queue.accountIn(node.partition).lineage ?? [];
  return lineage.every((account) => !overOnceStarted(account, kind as PodClass, pod.size));
}

/** Whether the pod replaces one with the same inter-pod constraints on that node, so that no topology count changes. */
function isStandIn({ pod: { interPod }, node }: Assignment, drops: readonly Pod[]): boolean {
  const isLike = ({ charge, interPod: theirs }: Pod): boolean =>
    charge?.node === node && !isReservation(charge.kind) && theirs?.key === interPod?.key;
  return interPod !== undefined && drops.length <= 2 && drops.some(isLike);
}

function reservationsFit(
  state: State,
  { assignments, victims = [], startsAt }: Change,
  dropped: Plan['gone'],
): boolean {
  if (!assignments.some(({ kind }) => isReservation(kind))) return true;
  const plan = new Plan(
    'ever',
    [...dropped.keys(), ...victims],
    assignments.some(({ kind }) => kind === 'preemption') ? 'soon' : 'ever',
  );
  return assignments.every((assignment) => {
    const { pod, node, kind } = assignment;
    if (!isReservation(kind)) return true;
    if (!mayUse(state, pod, node, plan) || !mayShare(assignment, startsAt !== undefined, dropped)) return false;
    plan.assign(pod, node);
    return true;
  });
}

/** Preemptions share a node only with each other, and at most one reservation on a node has a promise. */
function mayShare({ pod, node, kind }: Assignment, isPromised: boolean, dropped: Plan['gone']): boolean {
  for (const other of node.reservations) {
    if (dropped.has(other)) continue;
    if ((other.charge?.kind === 'preemption') !== (kind === 'preemption')) return false;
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

function queuesFit({ drops, assignments, victims = [], stay, startsAt }: Change): boolean {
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
  for (const { pod, node, kind } of assignments) note(pod.app?.queue.accountIn(node.partition), kind, pod.spec.size, 1);
  for (const pod of [...drops, ...victims]) {
    const { account, kind, size } = pod.charge as Charge;
    note(account, kind, size, -1);
  }

  // A preemption is charged before its victims have gone, so it is checked against the totals after the evictions.
  const isPreemption = assignments.some(({ kind }) => kind === 'preemption');
  for (const [account, net] of nets) {
    const isOver = (basis: Basis, total: keyof Net, freed = NOTHING): boolean => {
      const elsewhere = sumElsewhere(account, (each) => nets.get(each)?.[total]);
      return overMax(account, basis, net[total], freed, NOTHING, minus(NOTHING, elsewhere)) !== undefined;
    };
    const [basis, total] = isPreemption
      ? (['occupiedAfterEvictions', 'occupied'] as const)
      : (['held', 'held'] as const);
    const lent = stay ? plus(timedIn(account), lentIn(account, stay, drops)) : NOTHING;
    if (startsAt === undefined && isOver(basis, total, lent)) return false;
    if (isOver('placed', 'placed') || isOver('opportunistic', 'opportunistic')) return false;
  }
  return true;
}
