import { type Entitlement, NO_ENTITLEMENT, type Shares } from '../model/entitlement.js';
import type { Queue } from '../model/read-only.js';
import { type Ceiling, limitOf, lower, NO_CEILING, portionOf, roundDown } from '../values/ceiling.js';
import { memoize } from '../values/memoize.js';
import { mapAmounts, minus, NOTHING, type Resources } from '../values/resources.js';
import type { Portion, Quota } from '../values/settings.js';
import { fairShares } from './fair-share.js';

/** What the shares of one partition follow from. Guarantees leave `unusable` out, and limits do not. */
export interface ShareInputs {
  readonly childrenOf: (parent: Queue) => Children;
  readonly size: Ceiling;
  readonly isActive: (queue: Queue) => boolean;
  readonly reclaims: boolean;
  readonly unusable: Resources;
}

/**
 * Every share and limit in one partition. Any unmanaged pod changes them all, so each is worked out only when it is
 * first read, from its parent's.
 */
export function computeShares(inputs: ShareInputs): Shares {
  const everything = { ...minus(inputs.size.amounts, inputs.unusable) };
  delete everything.pods;
  const root: Entitlement = {
    guarantee: everything,
    amounts: NOTHING,
    nominal: everything,
    unrounded: { guarantee: everything, nominal: everything },
    yardstick: everything,
    reach: NO_CEILING,
    whole: inputs.size,
  };
  const below = memoize((parent: Queue): Shares => sharesBelow(parent, shares(parent), inputs));
  const shares: Shares = memoize((queue: Queue) => (queue.parent ? below(queue.parent)(queue) : root));
  return shares;
}

interface Child {
  readonly queue: Queue;
  readonly quota: Quota;
  readonly weight: number;
}

/** What the config says of a parent's children in one partition, with the totals of their capacities. */
export interface Children {
  readonly byQueue: ReadonlyMap<Queue, Child>;
  readonly amounts: Resources;
  readonly percents: number;
  /** Of those with no `capacity`. */
  readonly weights: number;
  /** Whether every child's `capacity` is in amounts, so that none has a part of the resources that those leave out. */
  readonly areAllAmounts: boolean;
}

export function childrenIn(partition: string, parent: Queue): Children {
  const children = parent.children.map((queue) => describe(queue, partition));
  const amounts: Record<string, number> = {};
  let [percents, weights] = [0, 0];
  for (const { quota, weight } of children) {
    if (!quota.capacity) weights += weight;
    else if ('percent' in quota.capacity) percents += quota.capacity.percent;
    else
      for (const [name, amount] of Object.entries(quota.capacity.amounts))
        amounts[name] = (amounts[name] ?? 0) + amount;
  }
  const areAllAmounts = children.every(({ quota: { capacity } }) => capacity && 'amounts' in capacity);
  return { byQueue: new Map(children.map((child) => [child.queue, child])), amounts, percents, weights, areAllAmounts };
}

function sharesBelow(parent: Queue, own: Entitlement, { childrenOf, size, isActive, reclaims }: ShareInputs): Shares {
  const children = childrenOf(parent);
  const isFair = parent.policy === 'fair';
  const pots = own.unrounded;
  const divider = (counts: (queue: Queue) => boolean, maxOf: MaxOf): Divider =>
    isFair ? fairly(pots.guarantee, children, counts, maxOf) : byCapacity(pots.guarantee, children, maxOf);
  const writtenMaxOf: MaxOf = memoize(({ quota: { max } }) => max && portionOf(max, own.whole));
  const leastOf = divider(() => true, writtenMaxOf);
  const maxOf: MaxOf = (child) =>
    mayNotBorrow(child) ? { amounts: mapAmounts(leastOf(child), roundDown), rest: Infinity } : writtenMaxOf(child);
  const guaranteeOf = divider(isActive, maxOf);
  const nominalOf = !isFair && pots.nominal === pots.guarantee ? undefined : byCapacity(pots.nominal, children, maxOf);
  const contested: Record<string, number> = {};
  for (const name in own.guarantee)
    if (isFair || !children.areAllAmounts || name in children.amounts) contested[name] = 0;
  return (queue) => {
    const child = children.byQueue.get(queue);
    if (!child) return NO_ENTITLEMENT;
    const { lendingLimit } = child.quota;
    const share = guaranteeOf(child);
    const unrounded = { guarantee: share, nominal: nominalOf?.(child) ?? share };
    const guarantee = mapAmounts(share, roundDown);
    const nominal = nominalOf ? mapAmounts(unrounded.nominal, roundDown) : guarantee;
    const max = maxOf(child);
    const reach = max ? lower(own.reach, max) : own.reach;
    return {
      guarantee,
      nominal,
      unrounded,
      amounts: amountsOf(child.quota.capacity),
      unlent: lendingLimit && unlentOf(nominal, lendingLimit),
      yardstick: isFair ? guarantee : { ...contested, ...guarantee },
      floor: parent.historyHalfLife && !reclaims ? floorOf(pots.guarantee, children, child) : undefined,
      max,
      opportunisticMax: child.quota.opportunisticMax ? portionOf(child.quota.opportunisticMax, own.whole) : max,
      countedApart: amountsOf(child.quota.opportunisticMax),
      reach,
      whole: max ? { amounts: { ...size.amounts, ...reach.amounts }, rest: size.rest } : own.whole,
    };
  };
}

type MaxOf = (child: Child) => Ceiling | undefined;
/** Gives a child's part of its parent's guarantee, not yet rounded. */
type Divider = (child: Child) => Resources;

/**
 * A non-preemptible queue with no `max` may not borrow, since nothing could be taken back. It is capped at what it is
 * owed when all its siblings are active.
 */
function mayNotBorrow({ queue, quota }: Child): boolean {
  return !quota.max && !queue.has('preemptible');
}

function byCapacity(pots: Resources, children: Children, maxOf: MaxOf): Divider {
  return (child) => {
    const max = maxOf(child) ?? NO_CEILING;
    const guarantee: Record<string, number> = {};
    for (const name in pots) {
      const part = partOf(pots[name] ?? 0, name, children, child);
      if (part !== undefined) guarantee[name] = Math.min(part, limitOf(max, name));
    }
    return guarantee;
  };
}

/** The active children share each pot by weight, and each gets at least its `capacity`. */
function fairly(pots: Resources, children: Children, isActive: (queue: Queue) => boolean, maxOf: MaxOf): Divider {
  let known: { places: ReadonlyMap<Child, number>; parts: ReadonlyMap<string, number[]> } | undefined;
  const divide = (): NonNullable<typeof known> => {
    const active = [...children.byQueue.values()].filter(({ queue }) => isActive(queue));
    const maxes = active.map((child) => maxOf(child) ?? NO_CEILING);
    const parts = Object.entries(pots).map(([name, pot]): [string, number[]] => {
      const sharers = active.map((child, place) => ({
        min: child.quota.capacity ? (partOf(pot, name, children, child) ?? 0) : 0,
        max: limitOf(maxes[place] as Ceiling, name),
        weight: child.weight,
      }));
      return [name, fairShares(pot, sharers)];
    });
    return { places: new Map(active.map((child, place) => [child, place])), parts: new Map(parts) };
  };
  return (child) => {
    const { places, parts } = (known ??= divide());
    const place = places.get(child);
    return mapAmounts(pots, (_, name) => (place === undefined ? 0 : (parts.get(name)?.[place] ?? 0)));
  };
}

/** What the child's written `capacity` comes to. */
function floorOf(pots: Resources, children: Children, child: Child): Resources {
  const parts = child.quota.capacity ? byCapacity(pots, children, () => undefined)(child) : NOTHING;
  return Object.fromEntries(Object.entries(mapAmounts(parts, roundDown)).filter(([, amount]) => amount > 0));
}

function describe(queue: Queue, partition: string): Child {
  const { partitions, weight = 1 } = queue.settings;
  const override = partitions && Object.hasOwn(partitions, partition) ? partitions[partition] : undefined;
  const {
    capacity = queue.settings.capacity,
    max = queue.settings.max,
    opportunisticMax = queue.settings.opportunisticMax,
    lendingLimit = queue.settings.lendingLimit,
  } = override ?? {};
  // A guarantee that the queue may not use would only shrink its siblings'.
  const isOpen = queue.mayUse(partition);
  const quota = { capacity: isOpen ? capacity : { percent: 0 }, max, opportunisticMax, lendingLimit };
  return { queue, quota, weight: isOpen ? weight : 0 };
}

function unlentOf(guarantee: Resources, limit: Portion): Resources {
  const lent = portionOf(limit, { amounts: guarantee, rest: Infinity });
  return mapAmounts(guarantee, (amount, name) => Math.max(0, amount - limitOf(lent, name)));
}

function amountsOf(portion: Portion | undefined): Resources {
  return portion && 'amounts' in portion ? portion.amounts : NOTHING;
}

/** Amounts first (scaled down if the pot is too small), then percentages of what remains, then weights. */
function partOf(
  pot: number,
  name: string,
  children: Children,
  { quota: { capacity }, weight }: Child,
): number | undefined {
  const { amounts, percents, weights } = children;
  const written = amounts[name] ?? 0;
  const remainder = Math.max(0, pot - written);
  if (!capacity) return weight > 0 ? (remainder * Math.max(0, 100 - percents) * weight) / weights / 100 : 0;
  if ('percent' in capacity) return (remainder * capacity.percent) / 100;
  const amount = capacity.amounts[name];
  return amount === undefined || written <= pot ? amount : (amount * pot) / written;
}
