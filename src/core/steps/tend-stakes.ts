import { dropHold, patienceOf, rest, unreserve, unstake } from '../lifecycle/stakes.js';
import type { Ask } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { leafRefusal } from '../rules/limits.js';
import { Plan } from '../rules/plan.js';
import { headroom, overMax, overMaxAlone } from '../rules/quota.js';
import { isInOneDomain } from '../rules/topology.js';
import { deadlockOf } from '../search/deadlock.js';
import { bidOf } from '../search/proposal.js';
import { gapOn } from '../search/reserve.js';
import { seatsHold } from '../search/seating.js';
import { isTiedOff } from '../search/too-large.js';
import { dominantShare, equal, fits, mapAmounts } from '../values/resources.js';

/** Drops the reservations, liens and holds that can no longer be met, and moves those that gain nothing. */
export function tendStakes(state: State): void {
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
    if (state.staked.has(ask) && ask.head.charge?.kind !== 'lien') checkProgress(state, ask);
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
  if (ask.role === 'worker' && ask.app.awaitedDriver !== undefined) return false;
  if (ask.isWhole ? kind === 'wait' || ask.reserved.size !== ask.quorum : kind === 'gang') return false;
  // A lien is charged before its victims have gone.
  if (account?.lineage.some((each) => overMax(each, 'staying', size, size))) return false;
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

/** The time allowed doubles with each move, so a pod outwaits its neighbours however long they run. */
function checkProgress(state: State, ask: Ask): void {
  const patience = patienceOf(state, ask);
  const gap = gapOf(ask);
  if (gap < patience.gap) [patience.gap, patience.since] = [gap, state.now];
  const { gangs, reservations } = state.settings;
  const deadline = patience.since + (ask.isWhole ? gangs.timeout : reservations.moveAfter) * 2 ** patience.moves;
  if (state.now < deadline) return state.reviewBy(deadline);
  patience.moves += 1;
  for (const { charge } of ask.reserved) {
    if (charge && !fits(charge.node.reserved.amounts, charge.node.free)) patience.shunned.add(charge.node.name);
  }
  unstake(state, ask, 'moved');
  rest(state, ask);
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
