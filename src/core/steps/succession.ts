import type { PendingAsk } from '../model/ask.js';
import type { Lane } from '../model/lane.js';
import type { Partition } from '../model/partition.js';
import type { State } from '../model/state.js';
import { limitRefusal } from '../rules/limits.js';
import { delayOf } from '../rules/locality.js';
import { splitsGang } from '../rules/partition-choice.js';
import { requestFor, isProposal } from '../search/proposal.js';
import { isHeldBack, proposeStart } from '../search/start.js';
import { Round, reserveFor } from './reserve.js';
import { mayReserve } from './tend-reservations.js';

/** How many lanes are looked at for one that can reserve. */
const MAX_LOOKS = 8;
/** Gangs are left to the review, which can pause, once failed searches have passed over this many nodes. */
const MAX_NODES_IN_VAIN = 1000;
/** So is every ask once this many queues have been ranked in vain, or each pod of a burst would cost a walk of the tree. */
const MAX_QUEUES_IN_VAIN = 10_000;

/**
 * Called when an ask that had reserved has started and `lane` is about to. The first blocked ask ahead of `lane` reserves now: by
 * the next review, a pod that passed it could have taken its room for hours. Returns whether an ask reserved.
 */
export function reserveNext(state: State, partition: Partition, lane: Lane): boolean {
  // Every lane ahead of `lane` has been tried, and so is asleep if it is blocked.
  if (!partition.turns.guaranteed.hasSleepers) return false;
  const [tried, round] = [new Set<Lane>(), new Round()];
  const isCandidate = (each: Lane): boolean =>
    each === lane || (!tried.has(each) && each.head?.reserved.size === 0 && !isHeldBack(each.head));
  let isReserving = false;
  while (!isReserving && tried.size < MAX_LOOKS) {
    const first = partition.turns.guaranteed.first(isCandidate) ?? lane;
    if (first === lane) {
      partition.queuesRanked += partition.turns.guaranteed.queues;
      if (partition.queuesRanked < MAX_QUEUES_IN_VAIN) return false;
      break;
    }
    tried.add(first);
    const [ask, { account }] = [first.head as PendingAsk, first.branch];
    const isTooCostly = ask.isWhole && round.failingGangs * partition.nodes.size >= MAX_NODES_IN_VAIN;
    if (isTooCostly || isProposal(proposeStart(state, ask, account))) continue;
    const request = requestFor(ask, account);
    if (splitsGang(request)) continue;
    const hadQuota = state.reserving.has(ask);
    reserveFor(
      state,
      round,
      request,
      limitRefusal(request, request.own),
      mayReserve(state, ask) && !delayOf(state, ask),
    );
    isReserving = ask.reserved.size > 0 || ask.count === 0;
    // Reserved quota may rule `lane` out, so it is judged again. Another ask may still be due to reserve nodes.
    if (!isReserving && !hadQuota && state.reserving.has(ask)) return true;
  }
  partition.clearReservationDue();
  return isReserving;
}
