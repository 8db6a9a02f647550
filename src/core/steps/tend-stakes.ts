import { liftBarsWithRoom } from '../lifecycle/bars.js';
import { dropHold, noteGain, patienceOf, rest, unreserve, unstake } from '../lifecycle/stakes.js';
import type { Account } from '../model/account.js';
import type { Ask } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Partition } from '../model/partition.js';
import type { Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { workerRefusal } from '../rules/drivers.js';
import { timedIn } from '../rules/headroom-in-time.js';
import { allowanceOf, idleOf, idleShareOf } from '../rules/idleness.js';
import { leafRefusal } from '../rules/limits.js';
import { Plan } from '../rules/plan.js';
import { headroom, overMax, overMaxAlone } from '../rules/quota.js';
import { isInOneDomain } from '../rules/topology.js';
import { deadlockOf } from '../search/deadlock.js';
import { bidOf } from '../search/proposal.js';
import { seatsHold } from '../search/seating.js';
import { gapOn } from '../search/soonest.js';
import { isTiedOff } from '../search/too-large.js';
import { dominantShare, equal, fits, mapAmounts, plus } from '../values/resources.js';
import { retime } from './replan.js';

/** Drops the reservations, liens and holds that can no longer be met, and moves those that gain nothing. */
export function tendStakes(state: State): void {
  // A start time may make a stake tenable, but none is given to a stake that is about to go.
  for (const ask of state.staked) if (ask.start) retime(state, ask);
  // The newest go first, where two liens count on room that will only do for one.
  for (const ask of [...state.staked].reverse()) {
    // Room can never gather in a deadlock.
    const { kind, account } = ask.head.charge ?? {};
    if (account && kind !== 'lien' && ask.app.driver && deadlockOf(state, bidOf(ask, account)))
      unstake(state, ask, 'dropped');
    if (ask.isWhole && !mayStay(state, [...ask.reserved])) unstake(state, ask, 'dropped');
    for (const pod of [...ask.reserved].reverse()) {
      if (pod.phase !== 'reserved' || isTenable(state, ask, pod)) continue;
      if (ask.isWhole || pod.charge?.kind === 'gang') unstake(state, ask, 'dropped');
      else unreserve(state, pod, 'dropped');
    }
    if (ask.hold && !isHoldTenable(state, ask)) dropHold(state, ask);
  }
  for (const ask of [...state.staked]) if (!ask.start) retime(state, ask);
  for (const ask of [...state.staked].reverse()) if (isOpenEnded(state, ask)) checkProgress(state, ask);
  meterIdleness(state);
}

/** Room or headroom gathers for it, with no time by which it will have. */
function isOpenEnded(state: State, ask: Ask): boolean {
  return state.staked.has(ask) && ask.head.charge?.kind !== 'lien' && !ask.start;
}

function meterIdleness(state: State): void {
  const { now } = state;
  const rates = new Map([...state.partitions.values()].map((partition) => [partition, { all: 0, first: 0 }]));
  for (const ask of state.staked) {
    let share = 0;
    for (const [partition, idle] of isOpenEnded(state, ask) ? idleOf(ask) : []) {
      const [rate, part] = [rates.get(writable<Partition>(partition)), dominantShare(idle, partition.size)];
      share = Math.max(share, idleShareOf(ask, partition, idle));
      if (rate) rate.all += part;
      if (rate && !ask.patience?.dues) rate.first += part;
    }
    ask.patience?.idle.set(now, share);
  }
  for (const [{ idle, firstTries }, { all, first }] of rates) {
    idle.set(now, all);
    const { at, rate, spentUntil } = firstTries;
    const spent = (rate * (now - at)) / allowanceOf(state);
    Object.assign(firstTries, { at: now, rate: first, spentUntil: Math.max(spentUntil, at) + spent });
  }
}

export function mayStake({ settings }: State, ask: Ask): boolean {
  return settings.reservations.enabled && ask.class === 'guaranteed' && ask.app.queue.has('reservations');
}

/** Whether the pods could still take the seats that they have reserved together. */
function mayStay(state: State, pods: readonly Pod[]): boolean {
  const plan = new Plan(pods[0]?.charge?.kind === 'lien' ? 'soon' : 'ever', pods);
  return (
    isInOneDomain(state, pods) &&
    seatsHold(
      state,
      plan,
      pods.map((pod) => [pod, (pod.charge as Charge).node]),
    )
  );
}

function isTenable(state: State, ask: Ask, pod: Pod): boolean {
  const { kind, size, account } = pod.charge as Charge;
  if (!ask.isWhole && !mayStay(state, [pod])) return false;
  if (workerRefusal(ask)) return false;
  if (ask.isWhole ? kind === 'wait' || ask.reserved.size !== ask.quorum : kind === 'gang') return false;
  // A lien is charged before its victims have gone, and a reservation with a start time before its headroom is free.
  const basis = kind === 'lien' ? 'occupiedAfterEvictions' : 'staying';
  const isOver = (each: Account): boolean =>
    overMax(each, basis, size, size) !== undefined &&
    overMax(each, basis, size, plus(size, timedIn(each))) !== undefined;
  if (!ask.start && account?.lineage.some(isOver)) return false;
  return kind === 'lien' || mayStake(state, ask);
}

function isHoldTenable(state: State, ask: Ask): boolean {
  const { size, accounts } = ask.hold as NonNullable<Ask['hold']>;
  if (ask.tickets.every(({ account }) => isTiedOff(state, bidOf(ask, account)))) return false;
  return [...accounts].every((account) => {
    const parts = ask.tickets.flatMap((ticket) => bidOf(ask, ticket.account).parts ?? []);
    const bid =
      parts.find((part) => part.account.partition === account.partition) ??
      bidOf(ask, ask.app.queue.accountIn(account.partition));
    const isPossible =
      account.entitlement.max !== undefined && !overMaxAlone(account, 'held', size) && ask.count >= ask.quorum;
    return isPossible && equal(bid.size, size) && mayStake(state, ask) && !leafRefusal(bid);
  });
}

/**
 * The time allowed doubles with each move, so a pod outwaits its neighbours however long they run. The next pod of its
 * shape begins with what that one needed, while `maxIdle` covers all that is idle.
 */
function checkProgress(state: State, ask: Ask): void {
  const patience = patienceOf(state, ask);
  const gap = gapOf(ask);
  if (gap < patience.gap) noteGain(state, patience, gap);
  const { gangs, reservations } = state.settings;
  const first = ask.isWhole ? gangs.timeout : reservations.moveAfter;
  const isCheap = (ask.home?.partition.idle.rate ?? 0) <= allowanceOf(state);
  const allowed = Math.max(first * 2 ** patience.moves, isCheap ? 2 * ask.shape.lull : 0);
  patience.isStalled = state.now >= patience.since + first;
  if (state.now < patience.since + allowed)
    return state.reviewBy(patience.since + (patience.isStalled ? allowed : first));
  patience.moves += 1;
  for (const { charge } of ask.reserved) {
    if (charge && !fits(charge.node.reserved.amounts, charge.node.free)) patience.shunned.add(charge.node.name);
  }
  unstake(state, ask, 'moved');
  rest(state, ask, allowed);
  liftBarsWithRoom(state, ask);
}

function gapOf({ reserved, hold }: Ask): number {
  let gap = 0;
  for (const node of new Set([...reserved].flatMap(({ charge }) => charge?.node ?? []))) {
    gap += gapOn(node, node.reserved.amounts);
  }
  for (const account of hold?.accounts ?? []) {
    const over = mapAmounts(hold?.size ?? {}, (asked, name) => asked - headroom(account, 'held', name));
    gap += dominantShare(over, account.partition.size);
  }
  return gap;
}
