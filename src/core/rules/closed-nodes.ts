// A waiting pod's anti-affinity and host ports can close whole nodes or zones, however small the pod is. Its queue must
// be able to pay for those from its guarantee, or any tenant could keep the others off an idle cluster.
import { footprintOfAll } from '../model/ask.js';
import type { Account, Node, Pod, State } from '../model/read-only.js';
import { groupBy } from '../values/group-by.js';
import { labelOf } from '../values/relations.js';
import { dominantShare, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import type { Outlook } from './plan.js';

/** A pod that takes this much of its node's CPU, memory or devices has paid for the node with its own size. */
export const FILLS_A_NODE = 1 / 2;

/** A pod and the node that it has reserved, or would reserve. */
export type Place = readonly [Pod, Node];
/** The room of closed nodes, by the name of their partition. */
type ClosedRoom = ReadonlyMap<string, Resources>;

/** Whether one of the pods has anti-affinity or a host port of its own. */
export function closesNodes(places: readonly Place[]): boolean {
  return places.some(([{ interPodGroup }]) => interPodGroup?.joins.length);
}

/**
 * The room that one ask's pods would close beyond the nodes that they fill, if their queue's guarantee covers that on
 * top of all that the queue holds and closes already.
 */
export function paidRoomOf(state: State, places: readonly Place[]): ClosedRoom | undefined {
  const { app, ask } = places[0]?.[0] ?? {};
  const paid = new Map<string, Resources>();
  for (const [partition, nodes] of groupBy(closedBy(state, places), (node) => node.partition)) {
    const account = app?.queue.accountIn(partition);
    const room = sum(nodes.map(({ contribution }) => contribution));
    const others = [...state.reserving]
      .filter((other) => other !== ask && other.app.queue === app?.queue)
      .map(({ reservation }) => reservation?.closes?.get(partition.name) ?? NOTHING);
    if (!account || !covers(account, nodes, plus(room, sum(others)))) return undefined;
    paid.set(partition.name, room);
  }
  return paid;
}

/**
 * Whether the pod may preempt the pods that its anti-affinity forbids near the node. Unless its queue pays for the
 * domains, it may take only one pod of another queue, from the node itself: as many as its own room could cost.
 */
export function mayClearDomains(state: State, plan: Outlook, pod: Pod, node: Node): boolean {
  const others = new Set<Pod>();
  for (const topologyCounts of pod.interPodGroup?.avoids ?? []) {
    if (topologyCounts.rule.kind !== 'anti-affinity') continue;
    for (const other of topologyCounts.podsIn(node)) {
      const isStaying = other.phase === 'bound' && !other.charge?.isLeaving && !plan.gone.has(other);
      if (isStaying && other.app?.queue !== pod.app?.queue && others.add(other).size > 1) break;
    }
  }
  const isSlight = others.size <= 1 && [...others].every(({ charge }) => charge?.node === node);
  return isSlight || paidRoomOf(state, [...plan.assignments, [pod, node]]) !== undefined;
}

function covers({ entitlement, allocated, partition }: Account, nodes: readonly Node[], room: Resources): boolean {
  const owed = Object.entries(entitlement.guarantee).filter(([name]) => name !== 'pods' && (room[name] ?? 0) > 0);
  return (
    nodes.every(({ allocatable }) => owed.some(([name]) => (allocatable[name] ?? 0) > 0)) &&
    owed.every(([name, amount]) => Math.min(allocated.of(name) + (room[name] ?? 0), partition.total.of(name)) <= amount)
  );
}

function closedBy(state: State, places: readonly Place[]): Set<Node> {
  const domains = new Set<readonly Node[]>();
  for (const [{ interPodGroup }, node] of places) {
    for (const { rule } of interPodGroup?.joins ?? [])
      domains.add(rule.topologyKey === undefined ? [node] : nodesBeside(state, node, rule.topologyKey));
  }
  const closed = new Set([...domains].flat().filter(({ spec }) => spec?.closed === false));
  for (const [node, own] of groupBy(places, ([, each]) => each))
    if (dominantShare(footprintOfAll(own.map(([pod]) => pod)), node.capacity) >= FILLS_A_NODE) closed.delete(node);
  return closed;
}

/** How many topology keys are indexed at once. Tenants choose them. */
const MAX_KEYS = 64;
const indexes = new WeakMap<State, { version: number; byKey: Map<string, Map<string | undefined, Node[]>> }>();

/** The nodes that share the node's value of the label. */
function nodesBeside(state: State, node: Node, key: string): readonly Node[] {
  const value = labelOf(node.spec?.labels, key);
  if (value === undefined) return [];
  let index = indexes.get(state);
  if (index?.version !== state.nodesVersion || index.byKey.size > MAX_KEYS)
    indexes.set(state, (index = { version: state.nodesVersion, byKey: new Map() }));
  if (!index.byKey.has(key))
    index.byKey.set(
      key,
      groupBy(state.nodes.values(), ({ spec }) => labelOf(spec?.labels, key)),
    );
  return index.byKey.get(key)?.get(value) ?? [];
}
