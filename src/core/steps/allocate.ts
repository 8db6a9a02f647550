import { updateAsk } from '../ledger/backlog.js';
import { refreshShares } from '../ledger/entitlements.js';
import { enact } from '../lifecycle/enact.js';
import { splitGang } from '../lifecycle/placeholders.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import { writable } from '../model/read-only.js';
import { signalsOfRules } from '../model/topology-counts.js';
import type { Fit, Lane, Ticket } from '../model/lane.js';
import type { Partition } from '../model/partition.js';
import { Signal } from '../model/signal.js';
import type { State } from '../model/state.js';
import type { TurnOrder } from '../model/turn-order.js';
import { byBackfillOrder, passerOf } from '../rules/backfill-order.js';
import { mayUse, withoutRules } from '../rules/eligibility.js';
import { delayOf } from '../rules/locality.js';
import { choicesBefore } from '../rules/partition-choice.js';
import { isAhead } from '../rules/standing.js';
import { DomainGauge } from '../search/domains.js';
import { gangNeedOf, isOfOneShape, mayHold } from '../search/gang-room.js';
import { type AskRequest, requestFor, isProposal, type Obstacle } from '../search/proposal.js';
import { hasReservedRoomFor, mayFit } from '../search/room.js';
import { proposeStart } from '../search/start.js';
import { footprintOf, POD_CLASSES } from '../values/pod-spec.js';
import { fits } from '../values/resources.js';
import { replanForGains } from './replan.js';
import { followScaleUp, followShrunk, reserveGains } from './scale-up.js';
import { reserveNext } from './succession.js';

/** Up to this many nodes or shapes are looked at one by one. Beyond it, a fresh search is cheaper. */
const FEW = 32;
/** How many of a leaf's oldest lanes are compared to choose the one that passes a reservation. */
const MOST_PASSERS = 256;

/** A queue whose budget is spent goes after the others' pods of both classes, in every partition. */
const PASSES = [false, true].flatMap((takesLast) => POD_CLASSES.map((podClass) => ({ podClass, takesLast })));

/** Grants pods in turn, looking at `most` lanes. Returns whether there may be more to do now. */
export function allocate(state: State, most: number): boolean {
  refreshShares(state);
  state.interPodIndex.wakeAfterNodeChanges();
  let left = most;
  for (const { podClass, takesLast } of state.history.budgeted.size > 0 ? PASSES : PASSES.slice(-2)) {
    // The partitions take turns, so that a busy one does not use up `grants.maxOutstanding` alone.
    for (let isBusy = true; isBusy;) {
      isBusy = false;
      for (const partition of state.partitions.values()) {
        if (state.outstandingGrants >= state.settings.grants.maxOutstanding) return false;
        followShrunk(state);
        noteGains(state, partition);
        const lane = partition.turns[podClass].next();
        if (!lane || (!takesLast && lane.branch.account.queue.isSpent)) continue;
        if (left-- === 0) return true;
        serve(state, lane);
        isBusy = true;
      }
    }
  }
  return false;
}

/** Reopens the shapes that may fit on the nodes that have gained room, and wakes the lanes that wait for them. */
function noteGains(state: State, partition: Partition): void {
  const { gained, isResampled } = partition;
  if (gained.size === 0 && !isResampled) return;
  if (gained.size > 0 && state.tree.shown.scalingUp.size > 0) reserveGains(state, partition);
  if (gained.size > 0 && partition.promised.size + partition.gangs.size > 0) replanForGains(state, partition);
  const nodes = gained.size <= FEW ? [...gained] : undefined;
  const classes = gained.size > 0 ? POD_CLASSES : (['opportunistic'] as const);
  gained.clear();
  partition.isResampled = false;
  for (const podClass of classes) {
    const turns = partition.turns[podClass];
    for (const fit of turns.fits) {
      if (fit.isOpen && !fit.gained.isAwaited) continue;
      const shape = fit.gang ? withoutRules(fit.shape) : fit.shape;
      const isAny = !nodes || (isResampled && podClass === 'opportunistic');
      if (!isAny && !nodes.some((node) => mayUse(state, shape, node) || hasReservedRoomFor(state, node, shape)))
        continue;
      if (fit.isOpen || !fit.gang || mayServe(state, partition, fit)) turns.reopen(fit);
    }
  }
  for (const [shape, signal] of partition.gainsFor) {
    if (isResampled || (nodes?.some(({ free }) => fits(footprintOf(shape), free)) ?? true)) signal.fire();
    if (!signal.isAwaited) partition.gainsFor.delete(shape);
  }
  partition.anyGain.fire();
}

/** `waiting` are the partitions whose turn waits for this one: see `serveBetterChoice`. */
function serve(state: State, lane: Lane, waiting: readonly Partition[] = [], isChosen = false): void {
  const { fit, branch } = lane;
  const ask = lane.head as PendingAsk;
  const { partition } = branch.account;
  const turns = partition.turns[ask.class];
  if (fit && !fit.isOpen) return turns.sleep(lane, [fit.gained]);
  if (splitGang(state, ask)) return;
  const answer = proposeStart(state, ask, branch.account);
  if (!isProposal(answer) && ask.gang && !ask.isWhole && ask.pods.items.some(({ shape }) => shape !== ask.shape)) {
    // A gang's surplus members may differ in shape and so in obstacle: wake on room and on limits alike.
    turns.sleep(lane, [...signalsOfRoom(ask), ...signalsOfLimits(lane), ask.app.queue.eased]);
  } else if (isProposal(answer)) {
    if (serveBetterChoice(state, ask, branch.account, waiting)) return;
    if (partition.isReservationDue && ask.class === 'guaranteed' && reserveNext(state, partition, lane)) return;
    // `reserveNext` may have granted this very ask while it tried to reserve.
    if (lane.head !== ask) return;
    const first = isChosen ? lane : firstToPass(state, lane);
    if (first !== lane) return serve(state, first, waiting, true);
    // Reserved room may be free while the queue is still over a max, until victims on other nodes have left.
    if (!enact(state, answer)) turns.sleep(lane, [...signalsOfRoom(ask), ...signalsOfLimits(lane)]);
  } else if (answer.kind === 'room') {
    noteMiss(state, ask, branch.account);
    const isClosed = lane.fit !== undefined && close(state, partition, turns, lane.fit);
    if (!isClosed) turns.sleep(lane, signalsOfRoom(ask));
  } else turns.sleep(lane, signalsOf(lane, answer));
  followScaleUp(state, ask);
}

/**
 * If a partition that the ask would rather use has room for it, serves whoever is next there, and returns true. The ask
 * keeps its turn here meanwhile, so it loses nothing if those ahead of it there take that room.
 */
function serveBetterChoice(state: State, ask: PendingAsk, account: Account, waiting: readonly Partition[]): boolean {
  for (const better of choicesBefore(ask, account)) {
    const { partition } = writable<Account>(better);
    const answer = proposeStart(state, ask, better);
    if (!isProposal(answer)) continue;
    if (partition.gained.size > 0) {
      noteGains(state, partition);
      return true;
    }
    // Two asks may each be next in the partition that the other would rather use. Then neither waits.
    const next = waiting.includes(partition) ? undefined : partition.turns[ask.class].next();
    if (next) serve(state, next, [...waiting, account.partition]);
    if (next || enact(state, answer)) return true;
  }
  return false;
}

/**
 * Under `fifo`, an ask that passes a reservation with an estimated start counts as backfill, even in unreserved room.
 * So the awake lane that is first by `byBackfillOrder` goes in place of the oldest.
 */
function firstToPass(state: State, lane: Lane): Lane {
  const { account, awake } = lane.branch;
  const ask = lane.head as PendingAsk;
  if (awake.size === 1 || account.queue.policy !== 'fifo' || ask.class !== 'guaranteed') return lane;
  if (ask.isHealing || state.reserving.has(ask) || !passesAnEstimate(ask, account)) return lane;
  let first = passerOf(state, lane.tickets.peek() as Ticket);
  for (const { fit, tickets } of awake.items.slice(0, MOST_PASSERS) as Lane[]) {
    const other = fit?.isOpen === false ? first : passerOf(state, tickets.peek() as Ticket);
    if (byBackfillOrder(other, first) < 0) first = other;
  }
  return first.ticket.lane as Lane;
}

function passesAnEstimate(ask: PendingAsk, account: Account): boolean {
  const isPassed = (other: PendingAsk | undefined): boolean =>
    other?.reservation?.start?.kind === 'estimated' &&
    other.app.queue === account.queue &&
    isAhead(other, account, ask);
  for (const pod of account.reservations) if (isPassed(pod.ask)) return true;
  for (const gang of account.partition.gangs) if (isPassed(gang)) return true;
  return account.lineage.some(({ quotaReservers }) => [...quotaReservers].some(isPassed));
}

/** Closes the shape if no node could take it. Then checks the other open shapes, whose room has likely gone too. */
function close(state: State, partition: Partition, turns: TurnOrder, fit: Fit): boolean {
  if (mayServe(state, partition, fit)) return false;
  turns.setOpen(fit, false);
  for (const other of turns.openFits.size <= FEW ? [...turns.openFits] : []) {
    if (other.awake > 0 && !mayServe(state, partition, other)) turns.setOpen(other, false);
  }
  return true;
}

function mayServe(state: State, partition: Partition, { shape, gang }: Fit): boolean {
  return gang ? mayHold(state, partition, shape, gang) : mayFit(state, partition, shape);
}

/**
 * Notes how much room a gang needs, so that its lane sleeps until all of that may be free. Starts the ask's wait for its
 * preferred nodes or domain, and sets a timer for when it may look further afield.
 */
export function noteMiss(state: State, ask: PendingAsk, account: Account, request?: AskRequest): void {
  const whole = ask.gang && !ask.gang.hasStarted ? (request ?? requestFor(ask, account)) : undefined;
  const ladder = whole && DomainGauge.of(state, whole)?.ladder();
  const need = whole && gangNeedOf(state, whole, ladder);
  const ticket = ask.tickets.find((each) => each.account === account);
  if (ticket && need?.key !== ticket.need?.key) {
    ticket.need = need;
    account.partition.turns[ask.class].put(ticket);
  }
  const until = Math.min(delayOf(state, ask)?.until ?? Infinity, ladder?.widensAt ?? Infinity);
  if (until === Infinity) return;
  ask.missedAt ??= state.now;
  state.timers.set(ask, until, () => {
    ask.forgetNeeds();
    updateAsk(ask);
    state.changed();
    if (ask.home) noteMiss(state, ask, ask.tickets.some((ticket) => ticket.account === account) ? account : ask.home);
  });
}

function signalsOf(lane: Lane, obstacle: Exclude<Obstacle, { kind: 'room' }>): Signal[] {
  if (obstacle.kind === 'incomplete' || obstacle.kind === 'driver-waits') return [];
  // No pod's end eases these. A pause ends with a reload, which wakes every lane.
  if (obstacle.kind === 'paused-queue' || obstacle.kind === 'budget-spent' || obstacle.kind === 'budget-unknown')
    return lane.branch.account.queue.lineage.flatMap(({ spending }) => spending?.replaced ?? []);
  const isNamed = ({ account }: Ticket): boolean =>
    'partition' in obstacle && account.partition.name === obstacle.partition;
  const { account } = lane.head?.tickets.find(isNamed) ?? lane.branch;
  // Drivers of any queue may fill the nodes that this driver could use, so wake when any ancestor frees room.
  if (obstacle.kind === 'driver-share' || obstacle.kind === 'app-minimum')
    return [...account.lineage.map(({ freed }) => freed), account.queue.eased];
  const binding = account.lineage.find(({ queue }) => queue.path === obstacle.queue) ?? account;
  const isMax = obstacle.kind === 'queue-max' || obstacle.kind === 'opportunistic-max';
  const signals = isMax ? [binding.freed] : [binding.freed, account.queue.eased];
  // An ask at its limit may still start in free room if its application gives up a reservation, or take over a
  // reservation whose room is all free. A gang's minimum does neither.
  if (lane.head?.isWhole && !lane.head.reservation) return signals;
  const mayTrade = lane.head?.app.hasReservations === true || binding.reserved.pods > 0;
  return mayTrade ? [...signals, lane.fit?.gained ?? account.partition.anyGain] : signals;
}

/** A gang may need room in any of its partitions. */
function signalsOfRoom(ask: PendingAsk): Signal[] {
  const interPod = [...new Set(ask.batch().map(({ shape }) => shape?.interPod))];
  const lacksMembersRoom = isOfOneShape(ask) && ask.gang?.members === 0 && ask.gang.placeholders.size === 0;
  const gainIn = ({ anyGain, gainsFor }: Partition): Signal => {
    if (lacksMembersRoom && !gainsFor.has(ask.shape)) gainsFor.set(ask.shape, new Signal());
    return (lacksMembersRoom && gainsFor.get(ask.shape)) || anyGain;
  };
  return [...ask.tickets.map(({ account }) => gainIn(account.partition)), ...interPod.flatMap(signalsOfRules)];
}

function signalsOfLimits({ branch: { account } }: Lane): Signal[] {
  return account.lineage.map((each) => each.freed);
}
