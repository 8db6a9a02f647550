import { enact } from '../lifecycle/enact.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Fit, Lane, Ticket } from '../model/lane.js';
import type { Partition } from '../model/partition.js';
import type { State } from '../model/state.js';
import { byBackfillOrder, type Passer, passerOf } from '../rules/backfill-order.js';
import { choicesBefore } from '../rules/partition-choice.js';
import { byTurnOfLeaves } from '../rules/standing.js';
import { isConfined } from '../rules/topology.js';
import { proposeBackfill, proposeGivingWay } from '../search/backfill.js';
import { requestFor } from '../search/proposal.js';
import { lendersOf } from '../search/room.js';
import { isHeldBack } from '../search/start.js';
import { footprintOf, type PodClass } from '../values/pod-spec.js';
import { fits, MEASURED, NOTHING, plus } from '../values/resources.js';
import { moveReservation } from './replan.js';

/** How often one pass tries to move a promised reservation out of a pod's way. */
const MAX_MOVES = 16;
/** Passing over this many lanes costs as much as the review's look at one. */
const LANES_A_LOOK = 32;

/** One leaf's asks that may be backfilled, the next one last. */
type Line = Passer<Ticket>[];

/**
 * Starts pods in reserved room, if they should have left by the reservation's start. Queues take turns as usual, and
 * within a leaf the order is `byBackfillOrder`. Yields the work done; the state may change at each yield.
 */
export function* backfill(state: State, partition: Partition, podClass: PodClass): Generator<number> {
  // Opportunistic pods can be evicted when a reservation starts, so only promised reservations keep them out.
  if ((podClass === 'guaranteed' ? state.reserving : partition.promised).size === 0) return;
  const lines: Line[] = [];
  let looks = 0;
  for (const { lanes } of partition.turns[podClass].leaves()) {
    const line: Line = [];
    for (const lane of [...lanes.values()]) {
      if (++looks % LANES_A_LOOK === 0) yield 1;
      if (!isViable(state, lane)) continue;
      for (const ticket of isAlike(lane) ? lane.tickets.items.slice(0, 1) : lane.tickets.items)
        line.push(passerOf(state, ticket));
      yield 1;
    }
    lines.push(line.sort(byBackfillOrder).reverse());
  }
  const pass = new Pass();
  const nextOf = (line: Line): Ticket => (line.at(-1) as Passer<Ticket>).ticket;
  for (let left = lines; (left = left.filter((line) => line.length > 0)).length > 0;) {
    if (state.outstandingGrants >= state.settings.grants.maxOutstanding) return state.changed();
    const line = left.reduce((first, each) => (byTurnOfLeaves(nextOf(each), nextOf(first)) < 0 ? each : first));
    while (line.length > 0 && !pass.mayStart(nextOf(line))) line.pop();
    if (line.length > 0) {
      const { lane } = nextOf(line);
      if (!pass.start(state, nextOf(line))) line.pop();
      else if (lane && isAlike(lane)) line.splice(-1, 1, passerOf(state, lane.tickets.peek() as Ticket));
    }
    yield 2;
  }
}

/** A lane's asks differ only in time limit. Those with no limit share one estimate, so the first stands for all. */
function isAlike({ head }: Lane): boolean {
  return head?.span === Infinity;
}

/** One backfill pass. Remembers the kinds of ask that have failed, since a longer-running ask of the kind would too. */
class Pass {
  readonly #failed = new Map<Lane | string, number>();
  #moves = MAX_MOVES;

  mayStart({ lane, ask, account }: Ticket): boolean {
    if (!lane || isHeldBack(ask) || !hasRoomInAll(account, ask)) return false;
    return !(ask.span >= (this.#failed.get(kindOf(ask, lane)) ?? NaN));
  }

  start(state: State, { lane, ask, account }: Ticket): boolean {
    const request = requestFor(ask, account);
    let proposal = proposeBackfill(state, request);
    if (!proposal && ask.class === 'guaranteed' && hasSlackFor(account, ask) && this.#moves-- > 0) {
      const move = proposeGivingWay(state, request);
      if (move && moveReservation(state, move)) proposal = proposeBackfill(state, request);
    }
    for (const better of proposal ? choicesBefore(ask, account) : []) {
      const there = proposeBackfill(state, requestFor(ask, better));
      if (there && enact(state, there)) return true;
    }
    if (proposal && enact(state, proposal)) return true;
    this.#failed.set(kindOf(ask, lane as Lane), ask.span);
    return false;
  }
}

/** Every gang has its own lane, but gangs of one size, domain, leaf and user would get the same answer. */
function kindOf(ask: PendingAsk, lane: Lane): Lane | string {
  const { app, head } = ask;
  const room = isConfined(head.spec) ? lane.fit?.gang?.key : `${ask.shape.id}|${ask.quorum}`;
  if (!room || !isUniform(ask) || app.isRunning || app.driver || head.interPod || head.spec.preferNodes) return lane;
  return `${room}|${app.queue.path}|${ask.user}|${head.spec.service}`;
}

function isUniform(ask: PendingAsk): boolean {
  return ask.isWhole && ask.pods.items.every((pod) => pod.shape === ask.shape);
}

/** Whether the lane was refused but its shortest ask may fit as backfill. Saves sorting a backlog that cannot start. */
function isViable(state: State, lane: Lane): boolean {
  const { head, signals, fit, tickets } = lane;
  const { account } = lane.branch;
  if (!head || (!signals && fit?.isOpen !== false) || !isOnOffer(account, fit)) return false;
  if (isHeldBack(head) || !hasRoomInAll(account, head)) return false;
  if (head.head.charge?.kind === 'preemption') return false;
  if (tickets.size === 1 || isAlike(lane) || hasSlackFor(account, head)) return true;
  const { ask } = tickets.items.reduce((least, each) => (each.ask.span < least.ask.span ? each : least));
  return proposeBackfill(state, requestFor(ask, account)) !== undefined;
}

/** A shape that fits no unreserved room can only be backfilled on a reserved node that has enough free. */
function isOnOffer({ partition }: Account, fit: Fit | undefined): boolean {
  if (fit?.isOpen !== false || fit.shape.interPod || fit.shape.class !== 'guaranteed') return true;
  return lendersOf(partition).some(({ free }) => fits(footprintOf(fit.shape), free));
}

/** Whether the partition has enough free in total for the ask. Counts one member of a gang whose members differ. */
function hasRoomInAll({ partition: { total }, lineage }: Account, ask: PendingAsk): boolean {
  const { allocated } = lineage.at(-1) as Account;
  const size = ask.class === 'guaranteed' ? ask.head.size : NOTHING;
  const count = isUniform(ask) ? ask.quorum : 1;
  // Queues may be charged more devices than their pods hold, so those are left to the search.
  return MEASURED.every((name) => !size[name] || size[name] * count <= total.of(name) - allocated.of(name));
}

function hasSlackFor({ partition }: Account, ask: PendingAsk): boolean {
  if (partition.promised.size === 0) return false;
  const room = ask.head.footprint ? plus(NOTHING, footprintOf(ask.head), ask.isGang ? ask.quorum : 1) : ask.wanted;
  return [...partition.promised].some(({ reservation }) => fits(room, reservation?.replanning?.slack ?? NOTHING));
}
