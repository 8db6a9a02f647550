import type { Ask, Node, Partition, State } from '../model/read-only.js';
import type { Search } from '../model/sorted-nodes.js';
import { bestOf } from '../model/sorting-service.js';
import { mayUse, type Need } from '../rules/eligibility.js';
import { placesOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { fits, NOTHING } from '../values/resources.js';

/** Whether the node holds a reservation that could be met now, by this need as well as by its owner. */
export function isRipeFor(state: State, node: Node, need: Need): boolean {
  if (need.class !== 'guaranteed' || node.reservations.size === 0 || !fits(need.size, node.free)) return false;
  const owners = [...node.reservations];
  return owners.some(({ spec }) => fits(spec.size, need.size)) && mayUse(state, need, node, new Plan('now', owners));
}

/** The best `count` nodes of the partition that the need may use now, by the ask's policy. */
export function nodesWithRoom(
  state: State,
  ask: Ask,
  partition: Partition,
  need: Need,
  count: number,
  allows: (node: Node) => boolean,
): readonly Node[] {
  return partition.sorter.findSome(
    ask.nodePolicy,
    searchFor(need),
    count,
    (node) => allows(node) && mayUse(state, need, node),
  );
}

/** The best node with room, in the nearest of the places that the ask may use by now. */
export function findNode(state: State, ask: Ask, partition: Partition, need: Need): Node | undefined {
  for (const { nodes, allows } of placesOf(state, ask)) {
    const isOpen = (node: Node): boolean => node.partition === partition && mayUse(state, need, node);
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
  for (const node of partition.ripe) if (isRipeFor(state, node, need)) return true;
  return (
    partition.sorter.find(state.settings.nodePolicy, searchFor(need), (node) => mayUse(state, need, node)) !== undefined
  );
}
