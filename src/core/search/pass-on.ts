import { byTurnInLeaf } from '../model/lane.js';
import type { PendingAsk, Charge, Node, Pod } from '../model/read-only.js';
import type { Assignment } from '../rules/change.js';
import { leafRefusal, limitRefusal } from '../rules/limits.js';
import { isOwedUnderPressure } from '../rules/standing.js';
import { plus } from '../values/resources.js';
import { type AskRequest, requestFor, type Proposal } from './proposal.js';

/**
 * When pods start elsewhere than on their reserved nodes, passes the reservation to the next pod of their ask, or to
 * the next ask of their leaf with the same shape, if limits allow. The room that has freed so far is then not lost.
 */
export function passingOn(request: AskRequest, start: Proposal): Proposal {
  const { asker: ask, pods, account } = request;
  const kind = ask.isWhole ? 'gang' : 'wait';
  if (pods[0]?.charge?.kind !== kind || request.parts || ask.isGang !== ask.isWhole) return start;
  const taken = new Set(start.assignments.map(({ node }) => node));
  // A node that other asks have reserved too is left to them.
  const isKept = (node: Node): boolean => !taken.has(node) && node.reservedBy.size === 1;
  if (pods.some(({ charge, interPod }) => !charge || interPod || !isKept(charge.node))) return start;
  const heir = !ask.isGang && ask.pods.size > 0 ? ask : nextLike(request);
  if (!heir || limitRefusal(request) || (heir !== ask && leafRefusal(requestFor(heir, account), [], request.size)))
    return start;
  const heirs = heir === ask ? [ask.pods.peek() as Pod] : heir.batch();
  // The quota of an ask that is scaling up is for its shown pods only.
  if (heirs.some(({ interPod, gate }) => interPod !== undefined || (ask.isScalingUp && gate === 'on'))) return start;
  const assignments = heirs.map((pod, index): Assignment => ({
    pod,
    node: (pods[index]?.charge as Charge).node,
    kind,
  }));
  return { ...start, assignments: [...start.assignments, ...assignments] };
}

/** The next ask of the same shape. Only for a queue that is owed room, whose pods would otherwise just swap places. */
function nextLike(request: AskRequest): PendingAsk | undefined {
  const { asker: ask, account, pods } = request;
  if (ask.isHealing || !isOwedUnderPressure({ ...request, size: plus(request.size, request.size) })) return undefined;
  const lanes = ask.tickets.find((ticket) => ticket.account === account)?.lane?.branch.lanes.values() ?? [];
  const isLike = (other: PendingAsk | undefined): boolean =>
    other?.gangSize === ask.gangSize &&
    other?.reserved.size === 0 &&
    other.quorum === pods.length &&
    other.count >= pods.length &&
    !other.gang?.forming &&
    !other.gang?.hasStarted &&
    other.batch().every(({ shape, spec }, index) => shape === pods[index]?.shape && !spec.preferNodes);
  return [...lanes].filter(({ head }) => isLike(head)).sort(byTurnInLeaf)[0]?.head;
}
