import { sizeOf } from '../model/ask.js';
import type { Account, PendingAsk, Pod, Shape } from '../model/read-only.js';
import type { Change } from '../rules/change.js';
import type { LimitRefusal } from '../rules/limits.js';
import type { Request } from '../rules/standing.js';
import type { ReservationChange } from '../values/effect.js';
import { equal } from '../values/resources.js';
import { partsOf } from './parts.js';

/** A change to the ledger on behalf of one ask. Nothing changes until it is enacted. */
export interface Proposal extends Change {
  readonly ask: PendingAsk;
  /** What becomes of the reservations of other asks among the drops. Default: they have yielded. */
  readonly others?: ReservationChange;
}

/** An ask's request for the pods that are to start next. */
export interface AskRequest extends Request {
  readonly asker: PendingAsk;
  readonly pods: readonly Pod[];
  /** What the ask already has for these pods, and gives up as they start: reservations and placeholders. */
  readonly own: readonly Pod[];
  readonly parts?: readonly AskRequest[] | undefined;
}

const NO_PODS: readonly Pod[] = [];

export function requestFor(ask: PendingAsk, account: Account, pods: readonly Pod[] = ask.batch()): AskRequest {
  const own = ownOf(ask, pods);
  const parts = ask.tickets.length > 1 && pods.length > 1 ? partsOf(ask, account, pods, own) : undefined;
  return { asker: ask, account, pods, own, parts, size: parts?.[0]?.size ?? sizeOf(pods) };
}

function ownOf(ask: PendingAsk, pods: readonly Pod[]): readonly Pod[] {
  if (ask.isWhole) return [...ask.reserved, ...placeholdersFor(ask, pods)];
  const reserved = ask.reserved.size > 0 ? pods.filter(({ charge }) => charge) : NO_PODS;
  return pods[0]?.placeholder?.charge ? [...reserved, pods[0].placeholder] : reserved;
}

/** At most one placeholder for each of the pods, preferring those of the same size. */
function placeholdersFor({ gang }: PendingAsk, pods: readonly Pod[]): Pod[] {
  const isUnlike = ({ size }: Pod): number => Number(!pods.some((pod) => equal(pod.size, size)));
  return [...(gang?.placeholders ?? [])].sort((a, b) => isUnlike(a) - isUnlike(b)).slice(0, pods.length);
}

/** The part of the request that has the members of that shape. */
export function partFor(request: AskRequest, shape: Shape): AskRequest {
  return request.parts?.find(({ pods }) => pods.some((pod) => pod.shape === shape)) ?? request;
}

/** The request that a reserved pod belongs to. */
export function ownerOf({ ask, charge }: Pod): AskRequest {
  const owner = ask as PendingAsk;
  return requestFor(owner, (owner.isWhole ? owner.head.charge?.account : undefined) ?? (charge?.account as Account));
}

/** Why there is no proposal: the gang is not all there, a limit refuses, or no node has the room. */
export type Obstacle = { readonly kind: 'incomplete' } | { readonly kind: 'room' } | LimitRefusal;

export const NO_ROOM: Obstacle = { kind: 'room' };

export function isProposal(answer: Proposal | Obstacle): answer is Proposal {
  return 'assignments' in answer;
}

/** One of the request's pods that has that shape. */
export function memberOf({ pods }: AskRequest, shape: Shape): Pod {
  return pods.find((pod) => pod.shape === shape) as Pod;
}
