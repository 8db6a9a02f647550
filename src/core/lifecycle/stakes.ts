import { removeFromAsk, updateAsk } from '../ledger/backlog.js';
import { uncharge } from '../ledger/ledger.js';
import type { Account } from '../model/account.js';
import type { Ask, Patience } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import type { ReservationChange } from '../values/effect.js';
import { include } from '../values/include.js';
import type { Resources } from '../values/resources.js';

export function patienceOf({ now }: State, ask: Ask): Patience {
  return (ask.patience ??= {
    gap: Infinity,
    since: now,
    moves: 0,
    restsUntil: 0,
    shunned: new Set(),
    hasTraded: false,
  });
}

/** The ask stakes nothing for a while, so that others get through. */
export function rest(state: State, ask: Ask): void {
  patienceOf(state, ask).restsUntil = state.now + state.settings.reservations.after;
}

/** Follows the ledger, which has charged the pod's reservation. */
export function noteReserved(state: State, pod: Pod, node: Node): void {
  const ask = pod.ask as Ask;
  pod.phase = 'reserved';
  ask.setReserved(pod, true);
  if (pod.charge?.kind === 'gang') node.partition.gangs.add(ask);
  dropHold(state, ask);
  begin(state, ask);
  report(state, pod, node, 'made');
}

/** Follows the ledger, which has released the pod's reservation. */
export function noteUnreserved(state: State, pod: Pod, node: Node, change: ReservationChange): void {
  const ask = pod.ask as Ask;
  pod.phase = 'pending';
  ask.setReserved(pod, false);
  if (ask.gang && ask.reserved.size === 0) for (const { gangs } of state.partitions.values()) gangs.delete(ask);
  restake(state, ask);
  report(state, pod, node, change);
}

export function unreserve(state: State, pod: Pod, change: ReservationChange): void {
  const node = pod.charge?.node;
  if (pod.phase !== 'reserved' || !node) return;
  uncharge(state, pod);
  pod.lien = undefined;
  noteUnreserved(state, pod, node, change);
}

export function unstake(state: State, ask: Ask, change: ReservationChange): void {
  for (const pod of [...ask.reserved]) unreserve(state, pod, change);
  dropHold(state, ask);
}

/** Keeps the account's freed headroom for the ask, in place of any other that it was kept for. */
export function hold(state: State, ask: Ask, account: Account, size: Resources): void {
  if (account.hold) dropHold(state, account.hold.ask);
  ask.hold ??= { ask, size, seq: state.nextSeq(), accounts: new Set() };
  ask.hold.accounts.add(account);
  account.hold = ask.hold;
  begin(state, ask);
}

export function dropHold(state: State, ask: Ask): void {
  if (!ask.hold) return;
  const { accounts } = ask.hold;
  ask.hold = undefined;
  for (const account of accounts) {
    account.hold = undefined;
    account.freed.fire();
  }
  restake(state, ask);
}

/** Takes a waiting pod out of its ask. */
export function leaveAsk(state: State, pod: Pod): void {
  const { ask } = pod;
  if (!ask) return;
  unreserve(state, pod, 'dropped');
  if (ask.count === 1) dropHold(state, ask);
  removeFromAsk(state, pod);
}

function begin(state: State, ask: Ask): void {
  Object.assign(patienceOf(state, ask), { gap: Infinity, since: state.now });
  restake(state, ask);
}

function restake(state: State, ask: Ask): void {
  include(state.staked, ask, ask.reserved.size > 0 || ask.hold !== undefined);
  updateAsk(ask);
  state.changed();
}

function report(state: State, pod: Pod, node: Node, change: ReservationChange): void {
  state.emit({ kind: 'reservation', change, pod: pod.ref, queue: pod.queuePath, node: node.name });
}
