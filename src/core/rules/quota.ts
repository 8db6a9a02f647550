import type { Account, Partition } from '../model/read-only.js';
import { type Ceiling, limitOf, shortfall } from '../values/ceiling.js';
import type { PodClass } from '../values/pod-spec.js';
import type { Shortfall } from '../values/refusal.js';
import { isDevice, mapAmounts, NOTHING, plus, type Resources, sum } from '../values/resources.js';

/** What counts against a ceiling. Every use of a queue's `max` names one of these. */
const BASES = {
  /** The pods that are placed: guaranteed ones, and the devices of opportunistic ones. */
  placed: (account, name) => account.allocated.of(name) + lent(account, name),
  /** Guaranteed pods and reservations. Opportunistic pods keep nobody from reserving, since they can be evicted. */
  held,
  /** `held`, plus the devices of opportunistic pods. A pod can start only if it fits beside all of that. */
  occupied: (account, name) => held(account, name) + lent(account, name),
  /** What is held, less the pods that are leaving. */
  staying,
  /** What is occupied, less the pods that are leaving. */
  occupiedAfterEvictions: (account, name) =>
    staying(account, name) +
    (countsBothClasses(account, name) ? lent(account, name) - account.opportunisticLeaving.of(name) : 0),
  /** What is placed, and all that waits. */
  asked: (account, name) => account.allocated.of(name) + lent(account, name) + account.pending.of(name),
  /** Guaranteed pods, and the waiting pods that autoscalers can see. */
  shown: (account, name) => account.allocated.of(name) + account.queue.shown.of(name),
  /** Opportunistic pods, which have a ceiling of their own. */
  opportunistic: (account, name) => account.opportunistic.of(name),
} satisfies Record<string, (account: Account, name: string) => number>;

export type Basis = keyof typeof BASES;

function held(account: Account, name: string): number {
  return account.allocated.of(name) + account.reserved.of(name);
}

function staying(account: Account, name: string): number {
  return held(account, name) - account.leaving.of(name);
}

/** How much opportunistic pods hold of a resource, if both classes count it against the account's `max`. */
export function lent(account: Account, name: string): number {
  return countsBothClasses(account, name) ? account.opportunistic.of(name) - account.promoting.of(name) : 0;
}

/** A device is never over-allocated, so a second ceiling for opportunistic pods would double what a queue can take. */
function countsBothClasses({ entitlement }: Account, name: string): boolean {
  return isDevice(name) && entitlement.countedApart?.[name] === undefined;
}

/** The part of a pod's size that counts against the account's `max`. */
export function countedIn(account: Account, isOpportunistic: boolean, size: Resources): Resources {
  return isOpportunistic ? mapAmounts(size, (amount, name) => (countsBothClasses(account, name) ? amount : 0)) : size;
}

/** Where a pod of that class would take the account's placed pods past one of its ceilings. */
export function overOnceStarted(account: Account, podClass: PodClass, size: Resources): Shortfall | undefined {
  if (!hasCeiling(account)) return undefined;
  const counted = countedIn(account, podClass === 'opportunistic', size);
  return overMax(account, basisOf(podClass), size) ?? overMax(account, 'placed', counted);
}

/** The basis on which a pod of that class starts. */
export function basisOf(podClass: PodClass): Basis {
  return podClass === 'guaranteed' ? 'held' : 'opportunistic';
}

/** What the account's own ceilings leave of a resource: Infinity if it has none, and below zero if it is over. */
export function headroom(account: Account, basis: Basis, name: string, freedElsewhere = NOTHING): number {
  const [ceiling, total] = [ceilingOf(account, basis), account.queue.settings.totalMax?.[name]];
  const here = ceiling ? limitOf(ceiling, name) - BASES[basis](account, name) : Infinity;
  return total === undefined
    ? here
    : Math.min(here, total - usedInAll(account, basis, name) + (freedElsewhere[name] ?? 0));
}

/**
 * Where `size` would pass the account's own ceiling or its queue's `totalMax`, with `freed` counted as gone and `added`
 * as there. `freedElsewhere` is what the queue gives back in other partitions.
 */
export function overMax(
  account: Account,
  basis: Basis,
  size: Resources,
  freed = NOTHING,
  added = NOTHING,
  freedElsewhere = NOTHING,
): Shortfall | undefined {
  const here = overMaxHere(account, basis, size, freed, added);
  if (!account.queue.settings.totalMax) return here;
  const total = overTotalMax(account, basis, size, plus(freed, freedElsewhere), added);
  return total && (!here || total.asked > total.limit) ? total : here;
}

/** As `overMax`, for the `totalMax` alone. */
export function overTotalMax(
  account: Account,
  basis: Basis,
  size: Resources,
  freed = NOTHING,
  added = NOTHING,
): Shortfall | undefined {
  return overTotalMaxWith(
    account,
    size,
    (name) => usedInAll(account, basis, name) - (freed[name] ?? 0) + (added[name] ?? 0),
  );
}

function overTotalMaxWith({ queue }: Account, size: Resources, used: (name: string) => number): Shortfall | undefined {
  const amounts = queue.settings.totalMax;
  const short = amounts && shortfall(size, { amounts, rest: Infinity }, used);
  return short && { ...short, isTotal: true };
}

/** The sum over the queue's accounts in the other partitions that a `totalMax` counts together with this one. */
export function sumElsewhere(account: Account, amountsOf: (each: Account) => Resources | undefined): Resources {
  return sum(account.counterparts.map((each) => amountsOf(each) ?? NOTHING));
}

function usedInAll(account: Account, basis: Basis, name: string): number {
  // Shown pods are counted by queue, so they are in the account's own figure already.
  const usedIn = BASES[basis === 'shown' ? 'placed' : basis];
  return account.counterparts.reduce((used, each) => used + usedIn(each, name), BASES[basis](account, name));
}

/** As `overMax`, for the ceiling in the account's partition alone. */
export function overMaxHere(
  account: Account,
  basis: Basis,
  size: Resources,
  freed = NOTHING,
  added = NOTHING,
): Shortfall | undefined {
  const ceiling = ceilingOf(account, basis);
  return (
    ceiling && shortfall(size, ceiling, (name) => BASES[basis](account, name) - (freed[name] ?? 0) + (added[name] ?? 0))
  );
}

/** Where `size` would pass the account's own ceiling even if its queue held nothing but `elsewhere`, in other partitions. */
export function overMaxAlone(
  account: Account,
  basis: Basis,
  size: Resources,
  elsewhere = NOTHING,
): Shortfall | undefined {
  const ceiling = ceilingOf(account, basis);
  return (
    (ceiling && shortfall(size, ceiling, () => 0)) ?? overTotalMaxWith(account, size, (name) => elsewhere[name] ?? 0)
  );
}

/** As `overMax`, for what the partition's nodes offer in all. */
export function overTotal(root: Account, basis: Basis, size: Resources, added = NOTHING): Shortfall | undefined {
  const total = { amounts: root.partition.total.amounts, rest: 0 };
  return shortfall(size, total, (name) => BASES[basis](root, name) + (added[name] ?? 0));
}

/** What a queue could still be given: the least that its ceiling, any above it, or the partition leaves. */
export function headroomOf(account: Account): Resources {
  const root = account.lineage.at(-1) as Account;
  const unlent = unlentRoomOf(account.partition, (owner) => !owner.covers(account));
  return mapAmounts(account.partition.whole.amounts, (total, name) => {
    let least = total - held(root, name) - (unlent[name] ?? 0);
    for (const each of account.lineage) least = Math.min(least, headroom(each, 'held', name));
    return Math.max(0, least);
  });
}

/** The room that is reserved for the accounts that `counts` accepts, since they do not lend it. */
export function unlentRoomOf({ unlent }: Partition, counts: (owner: Account) => boolean): Resources {
  return sum([...unlent].flatMap(([owner, { rooms }]) => (counts(owner) ? [...rooms.values()] : [])));
}

export function hasCeiling({ entitlement, queue }: Account): boolean {
  return (entitlement.max ?? entitlement.opportunisticMax ?? queue.settings.totalMax) !== undefined;
}

function ceilingOf({ entitlement }: Account, basis: Basis): Ceiling | undefined {
  return basis === 'opportunistic' ? entitlement.opportunisticMax : entitlement.max;
}
