/**
 * Whole amounts by resource name: `cpu` in millicores, every other resource in its base unit. A name that is absent
 * is zero. `pods` counts pod slots: a node has some, and every pod's size holds one. Only `countsAs` makes fractions.
 */
export type Resources = Readonly<Record<string, number>>;

export const NOTHING: Resources = Object.freeze({});

/** The most that one pod or node may have of one resource (1 PiB of memory), so that arithmetic stays exact. */
export const MAX_AMOUNT = 2 ** 50;

/** The resources whose use is measured, and so the only ones that are ever over-allocated. */
export const MEASURED = ['cpu', 'memory'] as const;

export function plus(a: Resources, b: Resources, times = 1): Resources {
  // As in `fits`, the common resources are named for speed.
  const sum: Record<string, number> = {};
  if (a.cpu !== undefined || b.cpu !== undefined) sum.cpu = (a.cpu ?? 0) + (b.cpu ?? 0) * times;
  if (a.memory !== undefined || b.memory !== undefined) sum.memory = (a.memory ?? 0) + (b.memory ?? 0) * times;
  for (const name in a) if (!isCommon(name)) sum[name] = a[name] ?? 0;
  for (const name in b) if (!isCommon(name)) sum[name] = (sum[name] ?? 0) + (b[name] ?? 0) * times;
  if (a.pods !== undefined || b.pods !== undefined) sum.pods = (a.pods ?? 0) + (b.pods ?? 0) * times;
  return sum;
}

export function minus(a: Resources, b: Resources): Resources {
  return plus(a, b, -1);
}

export function sum(parts: Iterable<Resources>): Resources {
  let total = NOTHING;
  for (const part of parts) total = plus(total, part);
  return total;
}

/** The larger amount of each resource. */
export function larger(a: Resources, b: Resources): Resources {
  const most = { ...a };
  for (const name in b) most[name] = Math.max(most[name] ?? 0, b[name] ?? 0);
  return most;
}

export function mapAmounts(resources: Resources, change: (amount: number, name: string) => number): Resources {
  const changed: Record<string, number> = {};
  for (const name in resources) changed[name] = change(resources[name] ?? 0, name);
  return changed;
}

/** Whether `room` holds `size`. Room may be negative in a resource that `size` does not ask for. */
export function fits(size: Resources, room: Resources): boolean {
  // This is the hottest function, and named properties are read several times faster than computed keys.
  const { cpu = 0, memory = 0, pods = 0 } = size;
  if (cpu > 0 && cpu > (room.cpu ?? 0)) return false;
  if (memory > 0 && memory > (room.memory ?? 0)) return false;
  if (pods > 0 && pods > (room.pods ?? 0)) return false;
  for (const name in size) {
    if (isCommon(name)) continue;
    const asked = size[name] ?? 0;
    if (asked > 0 && asked > (room[name] ?? 0)) return false;
  }
  return true;
}

/** The resources that nearly every pod asks for. */
export function isCommon(name: string): boolean {
  return name === 'cpu' || name === 'memory' || name === 'pods';
}

/** The resources of `size` that `room` is short of. */
export function lacking(size: Resources, room: Resources): string[] {
  return Object.keys(size).filter((name) => lacks(size, room, name));
}

/** The first resource that `lacking` would give. It builds no list, since it runs for every node. */
export function firstLacking(size: Resources, room: Resources): string | undefined {
  if (fits(size, room)) return undefined;
  for (const name in size) if (lacks(size, room, name)) return name;
  return undefined;
}

function lacks(size: Resources, room: Resources, name: string): boolean {
  return (size[name] ?? 0) > Math.max(0, room[name] ?? 0);
}

export function equal(a: Resources, b: Resources): boolean {
  if (a === b) return true;
  for (const name in a) if (a[name] !== (b[name] ?? 0)) return false;
  for (const name in b) if (b[name] !== (a[name] ?? 0)) return false;
  return true;
}

/** The largest fraction of `total` that `used` takes in any one resource. Pod slots are not weighed. */
export function dominantShare(used: Resources, total: Resources): number {
  let share = Math.max(0, fractionOf(used.cpu, total.cpu), fractionOf(used.memory, total.memory));
  for (const name in used) if (!isCommon(name)) share = Math.max(share, fractionOf(used[name], total[name]));
  return share;
}

function fractionOf(part = 0, whole = 0): number {
  return whole > 0 ? part / whole : 0;
}

/** Equal for equal resources. */
export function keyOf(resources: Resources): string {
  return Object.keys(resources)
    .filter((name) => resources[name] !== 0)
    .sort()
    .map((name) => `${name}=${resources[name]}`)
    .join();
}

/** The form that people and Prometheus read: CPU in cores. */
export function inBaseUnits(resources: Resources): Resources {
  return mapAmounts(resources, (amount, name) =>
    name === 'cpu' ? amount / 1000 : Number.isInteger(amount) ? amount : Number(amount.toFixed(5)),
  );
}

/** Followed by the name of a DeviceClass, this is the extended resource that Kubernetes gives every class. */
export const CLASS_RESOURCE = 'deviceclass.resource.kubernetes.io/';

/** An extended resource, such as `nvidia.com/gpu`. */
export function isDevice(name: string): boolean {
  return name.includes('/') && (!name.includes('kubernetes.io/') || name.startsWith(CLASS_RESOURCE));
}

/** How many times `room` holds `size`. */
export function timesIn(size: Resources, room: Resources): number {
  let times = Infinity;
  for (const name in size) {
    const asked = size[name] ?? 0;
    if (asked > 0) times = Math.min(times, Math.floor(Math.max(0, room[name] ?? 0) / asked));
  }
  return times;
}
