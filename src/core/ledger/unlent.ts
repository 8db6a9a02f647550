import type { Account } from '../model/account.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import { writable } from '../model/read-only.js';
import type { UnlentReservation } from '../model/reservation.js';
import type { State } from '../model/state.js';
import { proposeUnlent } from '../search/unlent-room.js';
import { equal, fits, isDevice, mapAmounts, NOTHING, type Resources, sum } from '../values/resources.js';

/** Room that could be no better placed is still looked at this often, in case it now splits an otherwise empty node. */
const RECHECK_AFTER = 10_000;

/**
 * Reserves the guarantee that each queue neither uses nor lends. It runs before any pod is placed, so room that has
 * just come free goes here first.
 */
export function reserveUnlent(state: State, partition: Partition): void {
  for (const [account, reservation] of partition.unlent) {
    if (reservation.version === partition.version && state.now < reservation.rechecksAt) continue;
    const amounts = unusedOf(account);
    const isDue = state.now >= reservation.rechecksAt || (!reservation.isBest && partition.gained.size > 0);
    const isStale = isDue || !equal(amounts, reservation.amounts) || !holds(reservation, partition);
    if (isStale) {
      const { rooms, isBest } = proposeUnlent(account, amounts);
      Object.assign(reservation, { amounts, isBest, rechecksAt: Infinity });
      post(state, account, reservation, writable<ReadonlyMap<Node, Resources>>(rooms));
    } else if (reservation.rechecksAt === Infinity && reservation.rooms.size > 0) {
      reservation.rechecksAt = state.now + RECHECK_AFTER;
      state.changesAt(reservation.rechecksAt);
    }
    reservation.version = partition.version;
  }
}

/** Follows a change of the partition's shares. `accounts` are all of its accounts, parents first. */
export function followLendingLimits(state: State, partition: Partition, accounts: readonly Account[]): void {
  const before = new Map(partition.unlent);
  partition.unlent.clear();
  for (const account of accounts.filter(({ entitlement }) => entitlement.unlent).reverse()) {
    const fresh = { amounts: NOTHING, rooms: new Map(), isBest: true, version: -1, rechecksAt: Infinity };
    partition.unlent.set(account, before.get(account) ?? fresh);
  }
  for (const [account, reservation] of before)
    if (!partition.unlent.has(account)) post(state, account, reservation, new Map());
}

/** What the queues below it reserve counts towards a parent's amounts, as their pods do. */
function unusedOf(account: Account): Resources {
  const { entitlement, allocated, opportunistic, partition, queue } = account;
  if (queue.isPaused || queue.isSpent) return NOTHING;
  const others = queue.isLeaf ? [] : [...partition.unlent];
  const below = sum(
    others.filter(([each]) => each !== account && account.covers(each)).map(([, { amounts }]) => amounts),
  );
  const unused = mapAmounts(entitlement.unlent ?? NOTHING, (amount, name) =>
    Math.floor(amount - allocated.of(name) - (isDevice(name) ? opportunistic.of(name) : 0) - (below[name] ?? 0)),
  );
  return Object.fromEntries(Object.entries(unused).filter(([, amount]) => amount > 0));
}

/** Whether the nodes are still open, and no pod of another scheduler has taken the room. */
function holds({ rooms, amounts, isBest }: UnlentReservation, partition: Partition): boolean {
  return [...rooms.keys()].every((node) => {
    const all = sum(node.unlent.values());
    const needed = isBest ? all : mapAmounts(amounts, (_, name) => all[name] ?? 0);
    return partition.nodes.has(node) && !node.spec?.closed && fits(needed, node.free);
  });
}

function post(
  state: State,
  account: Account,
  reservation: UnlentReservation,
  rooms: ReadonlyMap<Node, Resources>,
): void {
  for (const node of new Set([...reservation.rooms.keys(), ...rooms.keys()])) {
    const [before, after] = [node.unlent.get(account) ?? NOTHING, rooms.get(node)];
    if (equal(before, after ?? NOTHING)) continue;
    if (after) node.unlent.set(account, after);
    else node.unlent.delete(account);
    node.partition.nodeChanged(node, { gained: !fits(before, after ?? NOTHING), capacity: false });
    state.changed();
  }
  reservation.rooms = rooms;
}
