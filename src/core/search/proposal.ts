import type { Change } from '../ledger/commit.js';
import type { Account } from '../model/account.js';
import { type Ask, sizeOf } from '../model/ask.js';
import type { Pod } from '../model/pod.js';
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
