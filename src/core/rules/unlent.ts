// Which running pods stand in room that a queue with a `lendingLimit` never lends. Other queues cannot count on that room.
import type { Account, Charge, Node, Partition, Pod } from '../model/read-only.js';
import { isDevice, NOTHING, type Resources } from '../values/resources.js';
import { unlentRoomOf } from './quota.js';

/** The node's pods whose room may return to a queue that does not lend it to the account. */
export function unlendingPodsOn({ partition, pods }: Node, account: Account): Pod[] {
  const keepers = keepersAgainst(partition, account);
  if (keepers.length === 0) return [];
  return [...pods].filter(({ charge }) => keepers.some((keeper) => keeper.covers(charge?.account)));
}

/**
 * Whether evicting the opportunistic pod for the account would leave the pod's queue with less than it never lends, in one
 * of the resources named. `freedIn` is what the victims chosen so far give back.
 */
export function holdsUnlent(
  { account: leaf, node: { partition }, size, request }: Charge,
  account: Account,
  names: readonly string[],
  freedIn: (account: Account) => Resources = () => NOTHING,
): boolean {
  return keepersAgainst(partition, account).some((keeper) => {
    if (!keeper.covers(leaf)) return false;
    const { entitlement, allocated, opportunistic, opportunisticLeaving } = keeper;
    const reserved = unlentRoomOf(partition, (owner) => keeper.covers(owner));
    return names.some((name) => {
      // Of an opportunistic pod, only the devices count towards what is never lent.
      const others = isDevice(name) ? opportunistic.of(name) - opportunisticLeaving.of(name) - (size[name] ?? 0) : 0;
      const kept = allocated.of(name) + (reserved[name] ?? 0) + others - (freedIn(keeper)[name] ?? 0);
      return (request[name] ?? 0) > 0 && kept < Math.floor(entitlement.unlent?.[name] ?? -Infinity);
    });
  });
}

/** The accounts that keep room from this one. */
function keepersAgainst({ unlent }: Partition, account: Account): Account[] {
  return [...unlent.keys()].filter((keeper) => !keeper.covers(account));
}
