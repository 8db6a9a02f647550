import type { Entitlement } from '../model/entitlement.js';
import type { Queue } from '../model/read-only.js';
import { type Ceiling, limitOf, lower, NO_CEILING, percentOf, portionOf } from '../values/ceiling.js';
import { mapAmounts, minus, NOTHING, type Resources } from '../values/resources.js';
import type { Portion, Quota } from '../values/settings.js';
import { fairShares } from './fair-share.js';

/**
 * Every share and limit in one partition, from the configuration, the partition's size and which queues are active.
 * It changes nothing, and equal inputs give equal results. Guarantees leave `unusable` out, and limits do not.
 */
export function computeShares(
  root: Queue,
  partition: string,
  size: Ceiling,
  isActive: (queue: Queue) => boolean,
  reclaims = false,
  unusable = NOTHING,
): Map<Queue, Entitlement> {
  const shares = new Map<Queue, Entitlement>();
  const visit = (parent: Queue, own: Entitlement): void => {
    shares.set(parent, own);
    const children = parent.children.map((queue) => describe(queue, partition, own));
    if (children.some(mayNotBorrow)) {
      const least = guaranteesOf(parent, own.guarantee, children, () => true);
      for (const [child, amounts] of least) if (mayNotBorrow(child)) child.max = { amounts, rest: Infinity };
    }
    const guarantees = guaranteesOf(parent, own.guarantee, children, isActive);
    const isNominal = parent.policy !== 'fair' && own.nominal === own.guarantee;
    const nominals = isNominal ? guarantees : guaranteesOf(undefined, own.nominal, children, isActive);
    const contested: Record<string, number> = {};
    for (const guarantee of guarantees.values()) for (const name in guarantee) contested[name] = 0;
    const floors = parent.historyHalfLife && !reclaims ? floorsOf(own.guarantee, children) : [];
    for (const [index, [child, guarantee]] of [...guarantees].entries()) {
      const nominal = nominals.get(child) as Resources;
      const unlent = child.quota.lendingLimit && { unlent: unlentOf(nominal, child.quota.lendingLimit) };
      const [entitlement, floor] = [
        { ...entitle(child, guarantee, contested, own, size), nominal, ...unlent },
        floors[index],
      ];
      visit(child.queue, floor ? { ...entitlement, floor } : entitlement);
    }
  };
  const everything = { ...minus(size.amounts, unusable) };
  delete everything.pods;
  visit(root, {
    guarantee: everything,
    amounts: NOTHING,
    nominal: everything,
    yardstick: everything,
    reach: NO_CEILING,
    whole: size,
  });
  return shares;
}

interface Child {
  readonly queue: Queue;
  readonly quota: Quota;
  readonly weight: number;
  max: Ceiling | undefined;
}

/**
 * A non-preemptible queue with no `max` may not borrow, since nothing could be taken back. It is capped at what it is
 * owed when all its siblings are active.
 */
function mayNotBorrow({ queue, quota }: Child): boolean {
  return !quota.max && !queue.has('preemptible');
}

/** With no parent, divides as under the policy `capacity`. */
function guaranteesOf(
  parent: Queue | undefined,
  pots: Resources,
  children: readonly Child[],
  isActive: (queue: Queue) => boolean,
): Map<Child, Resources> {
  const guarantees = new Map(children.map((child): [Child, Record<string, number>] => [child, {}]));
  for (const name in pots) {
    const pot = pots[name] ?? 0;
    const parts = parent?.policy === 'fair' ? divideFairly(pot, name, children, isActive) : divide(pot, name, children);
    let index = 0;
    for (const [{ max = NO_CEILING }, guarantee] of guarantees) {
      const part = parts[index++];
      if (part !== undefined) guarantee[name] = Math.min(part, limitOf(max, name));
    }
  }
  return guarantees;
}

/** What each child's written `capacity` comes to. */
function floorsOf(pots: Resources, children: readonly Child[]): Resources[] {
  const parts = Object.entries(pots).map(([name, pot]) => [name, divide(pot, name, children)] as const);
  return children.map(({ quota }, index) =>
    Object.fromEntries(
      parts.flatMap(([name, amounts]) => (quota.capacity && amounts[index] ? [[name, amounts[index]]] : [])),
    ),
  );
}

function describe(queue: Queue, partition: string, parent: Entitlement): Child {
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
  return { queue, quota, weight: isOpen ? weight : 0, max: max && portionOf(max, parent.whole) };
}

function entitle(
  { quota, max }: Child,
  guarantee: Resources,
  contested: Resources,
  parent: Entitlement,
  size: Ceiling,
): Omit<Entitlement, 'nominal'> {
  const reach = max ? lower(parent.reach, max) : parent.reach;
  return {
    guarantee,
    amounts: amountsOf(quota.capacity),
    yardstick: { ...contested, ...guarantee },
    max,
    opportunisticMax: quota.opportunisticMax ? portionOf(quota.opportunisticMax, parent.whole) : max,
    countedApart: amountsOf(quota.opportunisticMax),
    reach,
    whole: max ? { amounts: { ...size.amounts, ...reach.amounts }, rest: size.rest } : parent.whole,
  };
}

function unlentOf(guarantee: Resources, limit: Portion): Resources {
  const lent = portionOf(limit, { amounts: guarantee, rest: Infinity });
  return mapAmounts(guarantee, (amount, name) => Math.max(0, amount - limitOf(lent, name)));
}

function amountsOf(portion: Portion | undefined): Resources {
  return portion && 'amounts' in portion ? portion.amounts : NOTHING;
}

/** Amounts first (scaled down if the pot is too small), then percentages of what remains, then weights. */
function divide(pot: number, name: string, children: readonly Child[]): (number | undefined)[] {
  let [amounts, percents, weights] = [0, 0, 0];
  for (const { quota, weight } of children) {
    if (!quota.capacity) weights += weight;
    else if ('percent' in quota.capacity) percents += quota.capacity.percent;
    else amounts += quota.capacity.amounts[name] ?? 0;
  }
  const remainder = Math.max(0, pot - amounts);
  return children.map(({ quota: { capacity }, weight }) => {
    if (!capacity) return weight > 0 ? percentOf(remainder, (Math.max(0, 100 - percents) * weight) / weights) : 0;
    if ('percent' in capacity) return percentOf(remainder, capacity.percent);
    const amount = amountsOf(capacity)[name];
    return amount === undefined || amounts <= pot ? amount : Math.floor((amount * pot) / amounts);
  });
}

/** The active children share the pot by weight, and each gets at least its `capacity`. */
function divideFairly(
  pot: number,
  name: string,
  children: readonly Child[],
  isActive: (queue: Queue) => boolean,
): number[] {
  const floors = divide(pot, name, children);
  return fairShares(
    pot,
    children.map(({ queue, quota, weight, max = NO_CEILING }, index) => ({
      min: quota.capacity ? (floors[index] ?? 0) : 0,
      max: isActive(queue) ? limitOf(max, name) : 0,
      weight,
    })),
  );
}
