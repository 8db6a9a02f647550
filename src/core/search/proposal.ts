import { sizeOf } from '../model/ask.js';
import type { Account, Ask, Pod } from '../model/read-only.js';
import type { Change } from '../rules/change.js';
import type { LimitRefusal } from '../rules/limits.js';
import type { Bid } from '../rules/standing.js';
import type { ReservationChange } from '../values/effect.js';

/** A change on behalf of one ask. Making one changes nothing. */
export interface Proposal extends Change {
  readonly ask: Ask;
  /** What becomes of the reservations of other asks among the drops. Default: they have yielded. */
  readonly others?: ReservationChange;
}

/** An ask's bid for the pods that are to start next. */
export interface AskBid extends Bid {
  readonly asker: Ask;
  readonly pods: readonly Pod[];
}

export function bidOf(ask: Ask, account: Account, pods: readonly Pod[] = ask.batch()): AskBid {
  return { asker: ask, account, pods, size: sizeOf(pods) };
}

/** The bid that a reservation stands for. */
export function ownerOf({ ask, charge }: Pod): AskBid {
  return bidOf(ask as Ask, charge?.account as Account);
}

/** Why there is no proposal: the gang is not all there, a limit refuses, or no node has the room. */
export type Obstacle = { readonly kind: 'incomplete' } | { readonly kind: 'room' } | LimitRefusal;

export const NO_ROOM: Obstacle = { kind: 'room' };

export function isProposal(answer: Proposal | Obstacle): answer is Proposal {
  return 'seats' in answer;
}
