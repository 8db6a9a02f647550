import { byTurnInLeaf } from '../model/lane.js';
import type { Ask, Charge, Node, Pod } from '../model/read-only.js';
import type { Seat } from '../rules/change.js';
import { leafRefusal, limitRefusal } from '../rules/limits.js';
import { isOwedUnderPressure } from '../rules/standing.js';
import { plus } from '../values/resources.js';
import { type AskBid, bidOf, type Proposal } from './proposal.js';

/**
 * When pods start elsewhere than on their reserved nodes, passes the reservation to the next pod of their ask, or to
 * the next ask of their leaf with the same shape, if limits allow. The room that has freed so far is then not lost.
 */
export function passingOn(bid: AskBid, start: Proposal): Proposal {
  const { asker: ask, pods, account } = bid;
  const kind = ask.isWhole ? 'gang' : 'wait';
  if (pods[0]?.charge?.kind !== kind || bid.parts || ask.isGang !== ask.isWhole) return start;
  const taken = new Set(start.seats.map(({ node }) => node));
  // A node that other asks have reserved too is left to them.
  const isKept = (node: Node): boolean => !taken.has(node) && node.reservedBy.size === 1;
  if (pods.some(({ charge, ties }) => !charge || ties || !isKept(charge.node))) return start;
  const heir = !ask.isGang && ask.pods.size > 0 ? ask : nextLike(bid);
  if (!heir || limitRefusal(bid) || (heir !== ask && leafRefusal(bidOf(heir, account), [], bid.size))) return start;
  const heirs = heir === ask ? [ask.pods.peek() as Pod] : heir.batch();
  if (heirs.some(({ ties }) => ties)) return start;
  const seats = heirs.map((pod, index): Seat => ({ pod, node: (pods[index]?.charge as Charge).node, kind }));
  return { ...start, seats: [...start.seats, ...seats] };
}

/** The next ask of the same shape. Only for a queue that is owed room, whose pods would otherwise just swap places. */
function nextLike(bid: AskBid): Ask | undefined {
  const { asker: ask, account, pods } = bid;
  if (ask.isHealing || !isOwedUnderPressure({ ...bid, size: plus(bid.size, bid.size) })) return undefined;
  const lanes = ask.tickets.find((ticket) => ticket.account === account)?.lane?.branch.lanes.values() ?? [];
  const isLike = (other: Ask | undefined): boolean =>
    other?.gangSize === ask.gangSize &&
    other?.reserved.size === 0 &&
    other.quorum === pods.length &&
    other.count >= pods.length &&
    !other.gang?.forming &&
    !other.gang?.hasStarted &&
    other.batch().every(({ shape, spec }, index) => shape === pods[index]?.shape && !spec.preferNodes);
  return [...lanes].filter(({ head }) => isLike(head)).sort(byTurnInLeaf)[0]?.head;
}
