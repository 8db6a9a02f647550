import type { Account, Partition, Pod } from '../model/read-only.js';
import { type Ceiling, limitOf, portionOf, shortfall } from '../values/ceiling.js';
import type { Refusal } from '../values/refusal.js';
import { fits, keyOf, mapAmounts, minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { limitIn, sizeCharged } from './charged.js';
import { fixedObjection, type Need } from './eligibility.js';
import type { Asker, Request } from './standing.js';

const DEFAULT_DRIVER_SHARE = 50;

type DriverRefusal = Extract<Refusal, { kind: 'driver-share' | 'app-minimum' }>;

/** A worker takes no room while its driver waits. */
export function workerRefusal({
  role,
  app,
}: Pick<Asker, 'role' | 'app'>): Extract<Refusal, { kind: 'driver-waits' }> | undefined {
  if (role !== 'worker' || app.awaitedDriver === undefined) return undefined;
  return { kind: 'driver-waits', queue: app.queue.path, driver: app.awaitedDriver };
}

/**
 * Whether this worker is exempt from the user limit. It is if the user, who holds `used`, runs only drivers, which
 * would otherwise wait for ever; or if its application has started workers but is still below its app minimum.
 */
export function isFirstWorker({ role, app, user }: Asker, account: Account, used: Resources): boolean {
  if (role !== 'worker') return false;
  const driver = app.driver?.charge;
  if (driver?.appMinimum && app.placed > 1) return !fits(plus(driver.appMinimum, driver.size), app.allocated.amounts);
  const drivers = [...account.partition.drivers].filter((pod) => pod.charge?.account === account && pod.user === user);
  return drivers.length > 0 && drivers.length >= (used.pods ?? 0);
}

/**
 * A driver starts only if its workers still could. The limit binds in the leaf, in each ancestor (which several leaves
 * could fill with drivers), under each `totalMax`, and on the nodes that the driver may use. The first driver always passes.
 */
export function driverRefusal(request: Request, drops: readonly Pod[]): DriverRefusal | undefined {
  const { asker, account: leaf } = request;
  if (asker.role !== 'driver') return undefined;
  const share = leaf.queue.settings.maxDriverShare ?? DEFAULT_DRIVER_SHARE;
  const shared = Math.max(share, DEFAULT_DRIVER_SHARE);
  for (const account of leaf.lineage) {
    const crowdingOf = (accounts: readonly Account[], whole: Ceiling): DriverRefusal | undefined => {
      const own = drops.filter(
        ({ charge }) => charge?.isDriver && accounts.some((each) => each.covers(charge.account)),
      );
      const held = minus(
        sum(accounts.map(({ drivers }) => drivers.amounts)),
        sizeCharged(own, () => true),
      );
      const minimums = minus(sum(accounts.map(({ appMinimums }) => appMinimums.amounts)), minimumsOf(own));
      return crowding(request, account, whole, account === leaf ? share : shared, held, minimums);
    };
    const here = crowdingOf([account], account.entitlement.whole);
    if (here) return here;
    const amounts = account.queue.settings.totalMax;
    const total = amounts && crowdingOf([account, ...account.counterparts], { amounts, rest: Infinity });
    if (total) return { ...total, isTotal: true };
  }
  const { head } = asker;
  const amounts = head && usableBy(head, leaf.partition);
  if (!amounts) return undefined;
  const rivals = [...leaf.partition.drivers].filter((pod) => !drops.includes(pod) && isRival(pod, head));
  const refusal = crowding(
    request,
    leaf,
    { amounts, rest: 0 },
    shared,
    sizeCharged(rivals, () => true),
    minimumsOf(rivals),
  );
  return refusal?.kind === 'driver-share' ? { ...refusal, ofUsableNodes: true } : refusal;
}

function crowding(
  { asker, size }: Request,
  account: Account,
  whole: Ceiling,
  percent: number,
  held: Resources,
  minimums: Resources,
): DriverRefusal | undefined {
  if (!held.pods) return undefined;
  const short = shortfall(size, portionOf({ percent }, whole), (name) => held[name] ?? 0);
  if (short) return { kind: 'driver-share', ...limitIn(account, short) };
  if (!asker.appMinimum && keyOf(minimums) === '') return undefined;
  // Resources that this partition lacks are ignored, since the workers may find them in another.
  const asked = mapAmounts(plus(size, asker.appMinimum ?? NOTHING), (amount, name) =>
    limitOf(whole, name) > 0 ? amount : 0,
  );
  const over = shortfall(asked, whole, (name) => (held[name] ?? 0) + (minimums[name] ?? 0));
  return over && { kind: 'app-minimum', ...limitIn(account, over) };
}

function minimumsOf(drivers: readonly Pod[]): Resources {
  return sum(drivers.map(({ charge }) => charge?.appMinimum ?? NOTHING));
}

/**
 * Whether a running driver competes with the new one: its node suits the new driver and, as far as is known, its own
 * workers. A node pool that only drivers use may fill up.
 */
function isRival({ charge, app }: Pod, need: Need): boolean {
  if (!charge || fixedObjection(need, charge.node)) return false;
  for (const pod of app?.pods ?? []) if (pod.spec.role === 'worker') return !fixedObjection(pod.spec, charge.node);
  return true;
}

const usable = new WeakMap<Partition, { topology: number; totals: Map<string, Resources | undefined> }>();
const MAX_TOTALS = 1024;

/** The total of the nodes that the pod may use; undefined if that is every node, or none. */
function usableBy(need: Need, partition: Partition): Resources | undefined {
  let known = usable.get(partition);
  if (known?.topology !== partition.topology || known.totals.size >= MAX_TOTALS) {
    usable.set(partition, (known = { topology: partition.topology, totals: new Map() }));
  }
  const { key } = need.constraints;
  if (!known.totals.has(key)) {
    const nodes = [...partition.nodes].filter((node) => node.accepts(need.constraints));
    const isSome = nodes.length > 0 && nodes.length < partition.nodes.size;
    known.totals.set(key, isSome ? sum(nodes.map(({ contribution }) => contribution)) : undefined);
  }
  return known.totals.get(key);
}
