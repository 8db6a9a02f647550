// Which running pods stand in room that a queue with a `lendingLimit` never lends. Other queues cannot count on that room.
import type { Account, Charge, Node, Partition, Pod, Queue } from '../model/read-only.js';
import { isDevice, type Resources } from '../values/resources.js';
import { unlentRoomOf } from './quota.js';

/** The node's pods whose room may return to a queue that does not lend it to pods with that `lender`. */
export function unlendingPodsOn({ partition, pods }: Node, lender: Queue | undefined): Pod[] {
  const keepers = keepersAgainst(partition, lender);
  if (keepers.length === 0) return [];
  return [...pods].filter(({ charge }) => keepers.some((keeper) => keeper.covers(charge?.account)));
}

/** What a preemption of opportunistic pods takes. */
interface Taking {
  /** The preemptor's account and size, and the resources that it lacks. */
  readonly account: Account;
  readonly size: Resources;
  readonly lacks: readonly string[];
  /** What an account would lose, with the victim. */
  readonly lossIn: (account: Account) => Resources;
}

/**
 * Whether the preemptor would get room that the opportunistic victim's queue never lends: both what it asks for and what
 * the victims hold are more than that queue has borrowed.
 */
export function holdsUnlent({ account: leaf, node: { partition }, request }: Charge, taking: Taking): boolean {
  const { account, size, lacks, lossIn } = taking;
  return keepersAgainst(partition, account.queue.lender).some((keeper) => {
    const { queue, entitlement, allocated, opportunistic, opportunisticLeaving } = keeper;
    if (!keeper.covers(leaf) || queue.isPaused || queue.isSpent) return false;
    const reserved = unlentRoomOf(partition, (owner) => keeper.covers(owner));
    return lacks.some((name) => {
      const unlent = entitlement.unlent?.[name];
      if (unlent === undefined || !request[name]) return false;
      const beyond = allocated.of(name) + (reserved[name] ?? 0) - Math.floor(unlent);
      // Of opportunistic pods, only the devices count towards what is never lent.
      if (!isDevice(name)) return beyond < 0;
      const borrowed = beyond + opportunistic.of(name) - opportunisticLeaving.of(name);
      return borrowed < Math.min(size[name] ?? 0, lossIn(keeper)[name] ?? 0);
    });
  });
}

function keepersAgainst({ unlent }: Partition, lender: Queue | undefined): Account[] {
  return unlent.size === 0 ? [] : [...unlent.keys()].filter(({ queue }) => !lender?.lineage.includes(queue));
}
