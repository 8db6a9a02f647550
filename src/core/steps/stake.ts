import { enact } from '../lifecycle/enact.js';
import { hold } from '../lifecycle/stakes.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { holderOf, type LimitRefusal, limitRefusal } from '../rules/limits.js';
import { isFutile, outranks, owedOf } from '../rules/standing.js';
import type { AskBid } from '../search/proposal.js';
import { isAtCap, proposeGangReservation, proposeReservation, proposeTakeover, yieldingTo } from '../search/reserve.js';
import { tooLarge } from '../search/too-large.js';

/** How many asks a review lets challenge the reservations of other queues, and how many owners each may. */
const MAX_CHALLENGES = 32;

/** What one review of one partition keeps from ask to ask. */
export class Round {
  challenges = MAX_CHALLENGES;
  /** A gang waits for other reservations to be met. New ones would keep it waiting for ever. */
  isClosed = false;
}

/** Has room or headroom gather for an ask that cannot start, or gives it what has gathered for a lesser one. */
export function stake(
  state: State,
  round: Round,
  bid: AskBid,
  refusal: LimitRefusal | undefined,
  mayReserve: boolean,
): void {
  const { asker: ask, account } = bid;
  if (refusal && refusal.kind !== 'queue-max' && refusal.kind !== 'user-limit') return;
  if (
    !everFits(ask.shape, account.partition) ||
    (refusal && refusal.asked > refusal.limit && refusal.kind === 'queue-max')
  )
    return;
  const isAcross =
    account.partition.reservations.size + Number(account.partition.gang !== undefined) > 0 &&
    round.challenges > 0 &&
    owedOf(account, bid.size).length > 0;
  if (isAcross) round.challenges -= 1;
  const yielding = yieldingTo(bid, isAcross).slice(0, MAX_CHALLENGES);
  for (const pods of yielding) {
    const takeover = proposeTakeover(state, bid, pods);
    if (takeover && enact(state, takeover)) return;
  }
  if (!mayReserve || ask.reserved.size > 0 || !hasWaited(state, ask, refusal === undefined)) return;
  if (isFutile(bid) || (bid.pods.length > 1 && tooLarge(state, bid))) return;

  const isFree = !refusal && !round.isClosed && (bid.pods.length > 1 ? !account.partition.gang : !isAtCap(state, bid));
  if (isFree && reserve(state, bid, [])) return;
  if (isFree && bid.pods.length > 1 && proposeGangReservation(state, bid, [...account.partition.reservations]))
    round.isClosed = true;
  for (const pods of yielding) {
    const takesItsPlace =
      bid.pods.length > 1
        ? !account.partition.gang || pods[0]?.ask === account.partition.gang
        : pods[0]?.charge?.kind === 'wait' && !isAtCap(state, bid, pods);
    if (takesItsPlace && !limitRefusal(bid, pods) && reserve(state, bid, pods)) return;
  }
  if (refusal?.kind === 'queue-max') holdHeadroom(state, bid, refusal.queue);
}

function reserve(state: State, bid: AskBid, drops: AskBid['pods']): boolean {
  const proposal = (bid.pods.length > 1 ? proposeGangReservation : proposeReservation)(state, bid, drops);
  return proposal !== undefined && enact(state, proposal);
}

/** While pods of its shape are being served, an ask waits for its turn, not for room to gather. */
function hasWaited(state: State, ask: Read<Ask>, lacksRoom: boolean): boolean {
  const { after } = state.settings.reservations;
  const servedAt = lacksRoom && ask.quorum === 1 ? ask.shape.servedAt : -Infinity;
  const from = Math.max(ask.head.since + after, servedAt + after, ask.patience?.restsUntil ?? 0);
  if (state.now < from) state.reviewBy(from);
  return state.now >= from;
}

function holdHeadroom(state: State, bid: AskBid, path: string): void {
  const { asker: ask, account: leaf } = bid;
  const account = leaf.lineage.find(({ queue }) => queue.path === path);
  const isElsewhere = [...(ask.hold?.accounts ?? [])].some(({ partition }) => partition !== leaf.partition);
  if (!account || isElsewhere || account.hold?.ask === ask) return;
  if (!account.hold || outranks(bid, holderOf(account.hold, account)))
    hold(state, writable<Ask>(ask), writable<Account>(account), bid.size);
}
