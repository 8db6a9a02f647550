import type { Charge, Node, Partition, Pod, Shape, State } from '../model/read-only.js';
import { scoringInputsOf } from '../model/ranking.js';
import type { Search } from '../model/sorted-nodes.js';
import { bestOf } from '../model/sorting-service.js';
import { mayUse, type Need } from '../rules/eligibility.js';
import { placesOf } from '../rules/locality.js';
import { NOW, type Outlook, Plan } from '../rules/plan.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, NOTHING } from '../values/resources.js';
import type { AskRequest } from './proposal.js';

/** Whether the node has a reservation whose room is all free, and this need could use that room instead. */
export function hasReservedRoomFor(state: State, node: Node, need: Need): boolean {
  if (need.class !== 'guaranteed' || node.reservations.size === 0 || !fits(footprintOf(need), node.free)) return false;
  const owners = [...node.reservations];
  return (
    owners.some((owner) => fits(footprintOf(owner), footprintOf(need))) &&
    mayUse(state, need, node, new Plan('now', owners))
  );
}

/** The best `count` nodes of the partition that a pod of the shape may use now. `need` may ask less than the shape. */
export function nodesWithRoom(
  state: State,
  { asker: ask, account }: Pick<AskRequest, 'asker' | 'account'>,
  shape: Shape,
  count: number,
  allows: (node: Node) => boolean,
  need: Need = shape,
  plan: Outlook = NOW,
): readonly Node[] {
  const accept = (node: Node): boolean => allows(node) && mayUse(state, need, node, plan);
  return account.partition.sorter.findSome(ask.rankingOf(shape), searchFor(need), count, accept, need.request);
}

/** The best node with room, in the nearest of the places that the ask may use by now. */
export function findNode(state: State, request: AskRequest): Node | undefined {
  const { asker: ask, account } = request;
  const pod = request.pods[0] as Pod;
  const shape = pod.shape as Shape;
  // The pod's own reservation must not count against its inter-pod constraints.
  const plan = pod.interPod && pod.charge ? new Plan('now', [pod]) : NOW;
  for (const { nodes, allows } of placesOf(state, ask)) {
    const isOpen = (node: Node): boolean => node.partition === account.partition && mayUse(state, shape, node, plan);
    const node = nodes
      ? bestOf(ask.rankingOf(shape), pod.request, nodes, isOpen)
      : nodesWithRoom(state, request, shape, 1, allows, shape, plan)[0];
    if (node) return node;
  }
  return undefined;
}

/** The fullest node with room for a pod that is in no ask, among those that `isOpen` accepts. */
export function fullestNodeFor(pod: Pod, { sorter }: Partition, isOpen: (node: Node) => boolean): Node | undefined {
  return sorter.findSome(scoringInputsOf(pod).ranking('most-allocated', true), searchFor(pod), 1, isOpen)[0];
}

/** An opportunistic pod needs no unreserved room. */
export function searchFor(need: Need): Search {
  return { size: need.class === 'guaranteed' ? footprintOf(need) : NOTHING, constraints: need.constraints };
}

/** Whether any ask at all could start a pod of this need in the partition. */
export function mayFit(state: State, partition: Partition, need: Need): boolean {
  for (const node of partition.withReservedRoomFree) if (hasReservedRoomFor(state, node, need)) return true;
  return partition.sorter.has(searchFor(need), (node) => mayUse(state, need, node));
}

const lenders = new WeakMap<Partition, { readonly version: number; readonly nodes: readonly Node[] }>();

/** The nodes of the partition that are reserved, other than by preemptions. */
export function lendersOf(partition: Partition): readonly Node[] {
  let known = lenders.get(partition);
  if (known?.version !== partition.version) {
    const reserved = [...partition.reservations, ...[...partition.gangs].flatMap((gang) => [...gang.reserved])];
    const all = reserved.map(({ charge }) => (charge as Charge).node);
    const nodes = [...new Set(all)].filter((node) => node.partition === partition);
    lenders.set(partition, (known = { version: partition.version, nodes }));
  }
  return known.nodes;
}

/** The nodes of the partition on which the plan drops or evicts something. */
export function nodesFreedBy({ gone }: Outlook, partition: Partition): Node[] {
  return [...gone.values()].flatMap(({ node }) => (node.partition === partition ? [node] : []));
}
