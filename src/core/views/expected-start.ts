import { byTurnInLeaf } from '../model/lane.js';
import type { PendingAsk, Pod, State, Ticket } from '../model/read-only.js';
import { byEstimatesAt, estimateOf, stayIfStarted } from '../rules/forecast.js';
import { headroomExpectedAt } from '../rules/start-time.js';
import { requestFor } from '../search/proposal.js';
import { proposeReservation } from '../search/reserve.js';
import type { Refusal } from '../values/refusal.js';
import { dominantShare } from '../values/resources.js';

/** The reasons that clear as pods end. Any other waits for a person, or for something that Bobbin cannot foresee. */
const PASSING: readonly Refusal['kind'][] = ['reserved', 'no-room', 'gang-no-room', 'queue-max', 'headroom-held'];
/** An estimate further off than this is not reported. */
const FURTHEST = 365 * 86_400_000;

/** The date by which the pod's reservation is expected to be met, if it has an estimate. Needs no search. */
export function expectedStartOfReserved(state: State, pod: Pod): number | undefined {
  const { ask, charge } = pod;
  const start = ask?.reservation?.start;
  return charge && start?.kind === 'estimated' ? dated(state, start.at) : undefined;
}

/**
 * Estimates when a pod that has reserved no node will start: once its room should have freed, and the work that is ahead
 * of it in its leaf has been done at the leaf's present rate. It costs a search, and a pass over the leaf's asks.
 */
export function expectedStartInLine(state: State, pod: Pod, refusal: Refusal): number | undefined {
  const { ask, charge } = pod;
  const ticket = ask?.tickets.find(({ account }) => account === ask.home);
  if (!ask || !ticket || charge || ask.class !== 'guaranteed' || !PASSING.includes(refusal.kind)) return undefined;
  const { account } = ticket;
  const request = requestFor(ask, account);
  const yielding = [...state.reserving].flatMap(({ reserved }) => [...reserved]);
  const forecast = byEstimatesAt(state.now);
  const [unreserved, any] = [[], yielding].map((each) =>
    proposeReservation(state, request, forecast, { yielding: each }),
  );
  // Room that others have reserved is open to the pod only as backfill, or after they have started.
  const stay = stayIfStarted(state, request.pods);
  const others = new Set(any?.assignments.flatMap(({ node }) => node.line));
  for (const { quotaReservers } of account.lineage) for (const other of quotaReservers) others.add(other);
  const keptUntil = [...others].flatMap(({ reservation }) =>
    reservation?.start && reservation !== ask.reservation && !reservation.lendsTo(stay) ? [reservation.start.at] : [],
  );
  const roomAt = Math.min(
    refusal.kind === 'headroom-held' ? Infinity : (unreserved?.freeAt ?? Infinity),
    Math.max(any?.freeAt ?? Infinity, ...keptUntil),
  );
  const freeAt = Math.max(
    state.now,
    roomAt,
    ...account.lineage.map((each) => headroomExpectedAt(state, each, request.size)),
  );
  const held = Math.max(
    ...[account.allocated.amounts, request.size].map((each) => dominantShare(each, account.partition.size)),
  );
  return dated(state, freeAt + (held > 0 ? areaAhead(state, ticket, pod) / held : 0));
}

/** The expected run times of the pods that go before this one, each times its share of the partition. */
function areaAhead(state: State, ticket: Ticket, pod: Pod): number {
  const { size: whole } = ticket.account.partition;
  const areaOf = ({ head }: PendingAsk): number => estimateOf(state, head) * dominantShare(head.size, whole);
  const own = areaOf(ticket.ask) * ticket.ask.quorum;
  let total = 0;
  for (const { tickets } of ticket.lane?.branch.lanes.values() ?? []) {
    for (const other of tickets.items) {
      const { ask } = other;
      // A larger job of the same priority is passed by backfill, unless it has reserved. A service frees nothing.
      const isPassed =
        other.priority === ticket.priority && !state.reserving.has(ask) && areaOf(ask) * ask.quorum > own;
      if (byTurnInLeaf(other, ticket) < 0 && !isPassed && areaOf(ask) < Infinity) total += areaOf(ask) * ask.count;
    }
  }
  if (ticket.ask.isWhole || own === Infinity) return total;
  for (const each of ticket.ask.inOrder()) {
    if (each === pod) break;
    total += own;
  }
  return total;
}

function dated({ now, time }: State, at: number): number | undefined {
  return at <= now + FURTHEST ? time.toDate(Math.max(now, at)) : undefined;
}
