import type { Ticket } from '../model/lane.js';
import type { State } from '../model/state.js';
import { waitWorthLeaving } from '../rules/estimated-start.js';
import { byChoiceOf } from '../rules/partition-choice.js';
import { isFutile } from '../rules/standing.js';
import { chooseReservation } from '../search/choose-reservation.js';
import type { AskRequest } from '../search/proposal.js';
import { isAtCap, rivalsOf } from '../search/rivals.js';
import { moveReservation, retime } from './replan.js';

/**
 * Moves an ask's reservation from another partition to the ticket's, if room should free here much sooner; or no later,
 * if the ask would rather run here. A promise moves only to another promise. Returns whether it searched.
 */
export function changePartition(state: State, ticket: Ticket, request: AskRequest): boolean {
  const { ask, account } = ticket;
  const [start, from] = [ask.reservation?.start, ask.head.charge?.account];
  if (!start || !from || from === account || request.parts || ask.reserved.size !== ask.quorum) return false;
  const { now, settings } = state;
  const isDue = now >= ticket.comparesAt;
  if (isDue) ticket.comparesAt = now + settings.reservations.moveAfter;
  // An estimate changes with no event.
  if (!isDue || !ask.promise) state.reviewBy(ticket.comparesAt);
  if (!isDue || rivalsOf(state, request).length > 0 || isFutile(state, request)) return false;
  if (!ask.isWhole && isAtCap(state, request, [])) return false;

  const found = chooseReservation(state, request, []);
  // Room that is free is given out in turn, not reserved.
  if (!found || found.freeAt <= now || (ask.promise && found.startsAt === undefined)) return true;
  const isBetter =
    byChoiceOf(request.pods)(account, from) < 0
      ? found.freeAt <= start.at
      : found.freeAt - now < waitWorthLeaving(state, ask, start.at - now);
  if (isBetter && moveReservation(state, found)) retime(state, ask);
  return true;
}
