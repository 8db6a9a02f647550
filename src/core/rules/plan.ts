import type { Count, Horizon } from '../model/topology-counts.js';
import { isReservation } from '../model/charge.js';
import type { Charge, Node, Pod } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { footprintOf, type PodClass } from '../values/pod-spec.js';
import { mapAmounts, type MEASURED, minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { forecastOf } from './forecast.js';
import { PeerChanges } from './peer-changes.js';

const ASSIGNED: Count = { now: 1, soon: 1, ever: 1, reserved: 0 };

/** What a plan changes on one node. */
interface NodeChange {
  /** The real room that the plan's drops and victims give back, and that its assignments take. */
  freed: Resources;
  seated: Resources;
  /** The full sizes of the opportunistic pods that the plan assigns here. */
  projected: Resources;
  unreserved: Resources;
  /** How many preemptions the plan drops here. */
  preemptions: number;
}

/** A tentative change, laid over the ledger: pods assigned, charges dropped and victims chosen. Each can be undone. */
export class Plan {
  readonly horizon: Horizon;
  /**
   * The horizon for inter-pod constraints. `alone` counts only unmanaged pods and the plan's own, so what fails then
   * will always fail. So it skips spread and unlent room, which other pods may change. `unchanging` is as `alone` where
   * no other pod will come or go, and skips nothing.
   */
  readonly rulesAt: Horizon | 'alone' | 'unchanging';
  /** Set for backfill: how long the pods that the plan places will stay. */
  stay: Stay | undefined;
  /** What the plan changes in each topology count. */
  readonly peers = new PeerChanges();
  /** The assignments of pods to nodes, in the order in which they were made. */
  readonly assignments = new Map<Pod, Node>();
  /** The charges that count as gone: reservations and grants that are given up, and victims. */
  readonly gone = new Map<Pod, Charge>();
  readonly #nodes = new Map<Node, NodeChange>();

  constructor(horizon: Horizon, gone: Iterable<Pod> = [], rulesAt: Plan['rulesAt'] = horizon) {
    this.horizon = horizon;
    this.rulesAt = rulesAt;
    for (const pod of gone) this.remove(pod);
  }

  get isAlone(): boolean {
    return this.rulesAt === 'alone' || this.rulesAt === 'unchanging';
  }

  /** The horizon at which topology counts are read. */
  get countsAt(): Horizon {
    return this.isAlone ? 'ever' : (this.rulesAt as Horizon);
  }

  /** Assigns the pod to the node. This cannot be undone if the class is not the pod's own, as in a promotion. */
  assign(pod: Pod, node: Node, isOpportunistic = pod.class === 'opportunistic'): void {
    this.assignments.set(pod, node);
    this.#postAssignment(pod, node, 1, isOpportunistic);
  }

  unassign(pod: Pod): void {
    const node = this.assignments.get(pod);
    if (node && this.assignments.delete(pod)) this.#postAssignment(pod, node, -1, pod.class === 'opportunistic');
  }

  /** Does nothing for a pod with no charge. */
  remove(pod: Pod): void {
    if (!pod.charge || this.gone.has(pod)) return;
    this.gone.set(pod, pod.charge);
    this.#postRemoval(pod.charge, 1);
  }

  restore(pod: Pod): void {
    const charge = this.gone.get(pod);
    if (charge && this.gone.delete(pod)) this.#postRemoval(charge, -1);
  }

  /**
   * The real room on the node for a further pod of that class. An opportunistic pod may use reserved room, except that
   * of a preemption, which would evict it at once, or of a promise. A reservation lends only what it should not miss.
   */
  roomOn(node: Node, podClass: PodClass = 'guaranteed'): Resources {
    const change = this.#nodes.size > 0 ? this.#nodes.get(node) : undefined;
    if (this.horizon === 'ever') return change ? minus(node.capacity, change.seated) : node.capacity;
    let room = node.reservations.size > 0 ? this.#besideReservations(node, podClass, change) : node.free;
    if (this.horizon === 'soon' && node.leaving.pods > 0) room = plus(room, node.leaving.amounts);
    if (node.keptFor && this.horizon === 'now' && !change?.preemptions) room = minus(room, sum(node.keptFor.values()));
    return change ? minus(plus(room, change.freed), change.seated) : room;
  }

  #besideReservations(node: Node, podClass: PodClass, change: NodeChange | undefined): Resources {
    if (node.hasPreemptions) {
      // Preemptors on one node start as room comes free: each preemption that the plan drops may use it for one pod.
      const isServed =
        podClass === 'guaranteed' && this.horizon === 'now' && (change?.preemptions ?? 0) > (change?.seated.pods ?? 0);
      return isServed ? node.free : change ? plus(node.room, change.unreserved) : node.room;
    }
    let [room, unreserved] = [node.free, node.free];
    for (const ask of node.line) {
      // A plan that drops a reservation takes its place in line, ahead of those that came later.
      if (this.gone.has(ask.head)) break;
      const start = this.stay || podClass === 'opportunistic' ? ask.reservation?.start : undefined;
      if (podClass === 'opportunistic' && !ask.promise) continue;
      if (this.stay && ask.reservation?.lendsTo(this.stay)) continue;
      unreserved = minus(unreserved, node.reservedBy.get(ask)?.amounts ?? NOTHING);
      const freed =
        start &&
        forecastOf(start)
          .timelineOn(node)
          .freedBy(ask.promise ? start.at : start.until);
      const spare = freed ? plus(unreserved, freed) : unreserved;
      room = mapAmounts(room, (amount, name) => Math.min(amount, spare[name] ?? 0));
    }
    return room;
  }

  /** The room on the node as kube-scheduler would see it, which knows of no reservation. */
  freeOn(node: Node): Resources {
    const change = this.#nodes.get(node);
    return change ? minus(plus(node.free, change.freed), change.seated) : node.free;
  }

  /** The real room that the plan's assignments take on the node. */
  assignedTo(node: Node): Resources {
    return this.#nodes.get(node)?.seated ?? NOTHING;
  }

  /** The node's projected use of a resource, with the plan carried out. */
  projectedOn(node: Node, name: (typeof MEASURED)[number]): number {
    return node.projected(name) + (this.#nodes.get(node)?.projected[name] ?? 0);
  }

  #postAssignment({ spec, interPod }: Pod, node: Node, sign: 1 | -1, isOpportunistic: boolean): void {
    if (interPod) for (const topologyCounts of interPod.joins) this.peers.post(topologyCounts, node, ASSIGNED, sign);
    const change = this.#changeOn(node);
    const isShaped = isOpportunistic && this.horizon !== 'ever';
    change.seated = plus(change.seated, isShaped ? spec.request : footprintOf(spec), sign);
    if (isShaped) change.projected = plus(change.projected, spec.size, sign);
  }

  #postRemoval(charge: Charge, sign: 1 | -1): void {
    const { kind, node, request, joins } = charge;
    if (joins)
      for (const topologyCounts of joins)
        this.peers.post(topologyCounts, node, topologyCounts.weightOf(charge), sign > 0 ? -1 : 1);
    const change = this.#changeOn(node);
    if (kind === 'preemption') change.preemptions += sign;
    if (isReservation(kind)) change.unreserved = plus(change.unreserved, request, sign);
    else change.freed = plus(change.freed, request, sign);
  }

  #changeOn(node: Node): NodeChange {
    let change = this.#nodes.get(node);
    if (!change) {
      change = { freed: NOTHING, seated: NOTHING, projected: NOTHING, unreserved: NOTHING, preemptions: 0 };
      this.#nodes.set(node, change);
    }
    return change;
  }
}

/** A plan that may be queried, but not changed. */
export type Outlook = Omit<Plan, 'assign' | 'unassign' | 'remove' | 'restore'>;

/** The ledger as it is, at each horizon. */
export const NOW: Outlook = new Plan('now');
export const SOON: Outlook = new Plan('soon');
export const EVER: Outlook = new Plan('ever', [], 'alone');
