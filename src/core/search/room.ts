import type { Ask } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import type { Search } from '../model/sorted-nodes.js';
import { bestOf } from '../model/sorting-service.js';
import type { State } from '../model/state.js';
import { placesOf } from '../rules/locality.js';
import type { PodSpec } from '../values/pod-spec.js';
import { fits, MEASURED, minus, NOTHING, plus, type Resources } from '../values/resources.js';

/** What a pod spec and a shape have in common. */
export type Need = Pick<PodSpec, 'size' | 'request' | 'class' | 'constraints'>;

/** The room for full sizes that opportunistic pods may take: idle CPU and memory, and free devices. */
export function idleRoom({ settings }: State, node: Node): Resources {
  const room = { ...node.free };
  for (const name of MEASURED) {
    room[name] = ((node.allocatable[name] ?? 0) * settings.opportunistic.admitBelow) / 100 - node.projected(name);
  }
  return room;
}

export function hasRoom(state: State, node: Node, need: Need): boolean {
  if (need.class === 'guaranteed') return fits(need.size, node.room) && node.accepts(need.constraints);
  if (!fits(need.request, node.free)) return false;
  const room = idleRoom(state, node);
  return MEASURED.every((name) => (need.size[name] ?? 0) <= (room[name] ?? 0)) && node.accepts(need.constraints);
}

/** Whether the node holds a reservation that could be met now, by this need as well as by its owner. */
export function isRipeFor(node: Node, need: Need): boolean {
  if (need.class !== 'guaranteed' || node.reservations.size === 0 || !fits(need.size, node.free)) return false;
  return [...node.reservations].some(({ spec }) => fits(spec.size, need.size)) && node.accepts(need.constraints);
}

/** What will be free on the node, and not reserved, once the pods that are leaving have left. */
export function prospect(node: Node): Resources {
  return minus(plus(node.free, node.leaving.amounts), node.reserved.amounts);
}

/** The best `count` nodes of the partition that have room, by the ask's policy. */
export function nodesWithRoom(
  state: State,
  ask: Ask,
  partition: Partition,
  need: Need,
  count: number,
  allows: (node: Node) => boolean = () => true,
): Node[] {
  return partition.sorter.findSome(
    ask.nodePolicy,
    searchFor(need),
    count,
    (node) => allows(node) && hasRoom(state, node, need),
  );
}

/** The best node with room, in the nearest of the places that the ask may use by now. */
export function findNode(state: State, ask: Ask, partition: Partition, need: Need): Node | undefined {
  for (const { nodes, allows } of placesOf(state, ask)) {
    const isOpen = (node: Node): boolean => node.partition === partition && hasRoom(state, node, need);
    const node = nodes
      ? bestOf(ask.nodePolicy, nodes, isOpen)
      : nodesWithRoom(state, ask, partition, need, 1, allows)[0];
    if (node) return node;
  }
  return undefined;
}

/** An opportunistic pod needs no unreserved room. */
function searchFor(need: Need): Search {
  return need.class === 'guaranteed' ? need : { size: NOTHING, constraints: need.constraints };
}

/** Whether any ask at all could start a pod of this need in the partition. */
export function mayFit(state: State, partition: Partition, need: Need): boolean {
  for (const node of partition.ripe) if (isRipeFor(node, need)) return true;
  return (
    partition.sorter.find(state.settings.nodePolicy, searchFor(need), (node) => hasRoom(state, node, need)) !==
    undefined
  );
}
