import { commit } from '../ledger/commit.js';
import { refreshRanks } from '../ledger/history-ranks.js';
import type { PendingAsk } from '../model/ask.js';
import { type Charge, isReservation } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { Reservation } from '../model/reservation.js';
import type { State } from '../model/state.js';
import type { Proposal } from '../search/proposal.js';
import { issueGrants } from './grants.js';
import { removePlaceholder } from './healing.js';
import { split } from './placeholders.js';
import { closeNodes, dropQuota, noteReserved, noteUnreserved, rest, setPromise } from './reservations.js';

/** Commits the proposal, and moves its pods on to match. Returns false, with nothing changed, if it does not hold. */
export function enact(state: State, proposal: Proposal): boolean {
  const { others = 'yielded' } = proposal;
  const { ask, drops, assignments } = writable<{
    ask: PendingAsk;
    drops: Pod[];
    assignments: Pick<Charge, 'pod' | 'node' | 'kind'>[];
  }>(proposal);
  const dropped = drops.map((pod) => ({ pod, node: pod.charge?.node as Node }));
  const [hadReserved, { promise: last }] = [state.reserving.has(ask), ask];
  for (const { pod } of assignments) split(state, pod);
  if (!commit(state, proposal)) return false;
  refreshRanks(state);

  const starts = assignments.filter(({ kind }) => !isReservation(kind));
  const startsOn = new Map(starts.map(({ pod, node }) => [pod, node]));
  const yielders = new Set<PendingAsk>();
  for (const { pod, node } of dropped) {
    const owner = pod.ask;
    if (!owner) {
      removePlaceholder(state, pod, node);
      continue;
    }
    if (owner === ask) {
      const start = startsOn.get(pod);
      noteUnreserved(state, pod, node, start === node ? 'fulfilled' : start ? 'traded' : 'moved');
      continue;
    }
    noteUnreserved(state, pod, node, others);
    yielders.add(owner);
  }
  for (const owner of yielders) {
    const reservation = owner.reservation as Reservation;
    reservation.yields += 1;
    reservation.hasTraded ||= others === 'traded';
    rest(state, owner);
  }
  for (const { pod, node, kind } of assignments) if (isReservation(kind)) noteReserved(state, pod, node);
  const reserver = assignments.find(({ kind }) => isReservation(kind))?.pod.ask;
  if (reserver) closeNodes(state, reserver);
  if (proposal.startsAt !== undefined) setPromise(state, ask, proposal.startsAt, last);
  if (starts.length === 0) return true;

  dropQuota(state, ask);
  if (hadReserved) for (const { node } of starts) node.partition.isReservationDue = true;
  // A reservation passed to the next pod keeps its age, or its trust in estimates would restart at each start.
  const heir = reserver?.reservation;
  if (heir && ask.reservation) heir.since = ask.reservation.since;
  else if (hadReserved) rest(state, ask);
  if (!ask.reservation?.holdsAnything) ask.reservation = undefined;
  issueGrants(
    state,
    ask,
    [...startsOn.keys()],
    dropped.some(({ pod }) => startsOn.has(pod)),
  );
  return true;
}
