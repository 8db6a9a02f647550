// A naive search for victims that would start an ask within its guarantee. It takes only types from src.
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import {
  againstGuarantee,
  allocated,
  guaranteeOf,
  isDevice,
  isUnder,
  lineOf,
  partitionOf,
  podsOf,
  runs,
  total,
  type Cluster,
  type QueuedPod,
} from './queues.js';
import { areasOf, fitsOn, headroomHeldFor, lackingOn, pastMax, placed, type Ask } from './starts.js';

/** Pods that are evicted together: one, or all of a gang. */
type Unit = readonly QueuedPod[];

interface Search {
  readonly cluster: Cluster;
  readonly ask: Ask;
  readonly partition: string;
  /** The ask's leaf, or a queue above it, that would stay within its guarantee; and the resources which that names. */
  readonly owner: string;
  readonly owed: readonly string[];
}

/**
 * The pods whose eviction would start the ask within a guarantee: an empty list if it only needs room that is
 * free, or that has been reserved beyond a guarantee. `isEvictable` rules out pods that are shielded.
 */
export function victimsFor(
  cluster: Cluster,
  ask: Ask,
  blocked: readonly Ask[],
  isEvictable: (pod: QueuedPod) => boolean,
): QueuedPod[] | undefined {
  if (ask.pods[0].class !== 'guaranteed') return undefined;
  const units = unitsOf(cluster, isEvictable);
  const searches = areasOf(cluster, ask).flatMap((area) => {
    const partition = partitionOf(cluster.settings, area[0]);
    // A parent's guarantee does not say which of its leaves goes first, so it counts only if no other waits.
    const isAlone = (path: string) =>
      cluster.pods.every(({ leaf, nodeName }) => nodeName || leaf === ask.leaf || !isUnder(path, leaf));
    return lineOf(ask.leaf)
      .slice(1)
      .filter(isAlone)
      .flatMap((owner) => {
        const { isOwed, within } = againstGuarantee(cluster, owner, partition, ask.pods, 'least');
        return isOwed ? [{ cluster, ask, partition, owner, owed: within, area }] : [];
      });
  });
  for (const { area, ...search } of searches) {
    const victims = victimsIn(search, area, (pod) => stands(search, pod));
    // Room that is free already is rightly kept for an older job of the same leaf, or a stream of small pods would starve
    // it. It is also kept against an ask that is only owed what a sibling leaves under `fair`.
    const { isOwed } = againstGuarantee(cluster, search.owner, search.partition, ask.pods, 'plain');
    const isKept = (pod: QueuedPod) => stands(search, pod) || isOfLeaf(pod) || (!isOwed && !ask.uids.includes(pod.uid));
    if (victims && (victims.length > 0 || victimsIn(search, area, isKept)?.length === 0)) return victims;
  }
  return undefined;

  function isOfLeaf({ uid, leaf }: QueuedPod): boolean {
    return leaf === ask.leaf && !ask.uids.includes(uid);
  }

  function victimsIn(search: Search, area: NodeSpec[], holds: (pod: QueuedPod) => boolean): QueuedPod[] | undefined {
    const reserved = cluster.reserved.filter(holds).map((pod) => asPaidFor(search, pod));
    const held = headroomHeldFor(cluster, ask, blocked).filter(holds);
    let now: Cluster | undefined = { ...cluster, reserved };
    for (const pod of ask.pods) now &&= placeOne(search, now, pod, area, units);
    now &&= makeHeadroom(search, { ...now, pods: now.pods.filter(({ uid }) => !ask.uids.includes(uid)) }, held, units);
    return now && cluster.pods.filter((pod) => runs(pod) && !now.pods.includes(pod));
  }
}

/** A gang's surplus goes pod by pod, and the rest only if it has none. Without reclaim only opportunistic pods go. */
function unitsOf({ pods, settings }: Cluster, isEvictable: (pod: QueuedPod) => boolean): Unit[] {
  const gangs = new Map<string, QueuedPod[]>();
  for (const pod of pods.filter((each) => each.leaf && runs(each))) {
    const key = pod.gangSize ? `${pod.namespace}/${pod.app}` : pod.uid;
    gangs.set(key, [...(gangs.get(key) ?? []), pod]);
  }
  const units = [...gangs.values()].flatMap((members) => {
    const { gangSize = 1 } = members[0];
    const surplus = members.filter(({ terminatesAt }) => terminatesAt === undefined).slice(gangSize);
    return members.length > gangSize ? surplus.map((pod) => [pod]) : [members];
  });
  const mayGo = (pod: QueuedPod) =>
    pod.stamp !== undefined &&
    pod.terminatesAt === undefined &&
    (settings.reclaim.enabled || pod.class === 'opportunistic') &&
    isEvictable(pod);
  return units
    .filter((unit) => unit.every(mayGo))
    .sort((a, b) => total(b, 'cpu') - total(a, 'cpu') || a[0].app.localeCompare(b[0].app));
}

/** Whether what is kept for a waiting pod holds against the ask. It does within a guarantee. */
function stands({ cluster, ask, partition }: Search, pod: QueuedPod): boolean {
  if (ask.uids.includes(pod.uid)) return false;
  if (pod.leaf === ask.leaf && !cluster.settings.reclaim.enabled) return true;
  const together = pod.gangSize ? cluster.reserved.filter(({ app }) => app === pod.app) : [];
  return lineOf(pod.leaf!)
    .filter((path) => path === pod.leaf || !isUnder(path, ask.leaf))
    .some((path) => againstGuarantee(cluster, path, partition, together.length > 0 ? together : [pod], 'most').isOwed);
}

/** A reserved pod's anti-affinity keeps others off a domain only if its queue is guaranteed all of that domain. */
function asPaidFor({ cluster, partition }: Search, pod: QueuedPod): QueuedPod {
  if (!pod.relations) return pod;
  const own = cluster.nodes.find(({ name }) => name === pod.nodeName);
  const antiAffinity = pod.relations.antiAffinity.filter(({ topologyKey: key }) => {
    const domain = cluster.nodes.filter(({ labels }) => labels[key] === own?.labels[key]);
    const cpus = domain.reduce((sum, { allocatable }) => sum + allocatable.cpu, 0);
    return domain.length === 1 || cpus <= (guaranteeOf(cluster, pod.leaf!, partition, 'cpu', 'most') ?? 0);
  });
  return { ...pod, relations: { ...pod.relations, antiAffinity } };
}

const without = (cluster: Cluster, gone: Unit): Cluster => ({
  ...cluster,
  pods: cluster.pods.filter((pod) => !gone.includes(pod)),
});

function placeOne(search: Search, now: Cluster, pod: QueuedPod, area: NodeSpec[], units: Unit[]): Cluster | undefined {
  const free = area.find((node) => fitsOn(now, pod, node));
  if (free) return placed(now, pod, free);
  for (const node of area) {
    const there = units.filter((unit) => unit.some((each) => each.nodeName === node.name && now.pods.includes(each)));
    if (!fitsOn(without(now, there.flat()), pod, node)) continue;
    const cleared = evictUntil(search, now, there, (cluster) => {
      if (fitsOn(cluster, pod, node)) return undefined;
      const lacks = lackingOn(cluster, pod, node);
      // A pod slot comes back with any pod that has borrowed.
      if (lacks.join() === 'pods') return [...search.owed];
      return lacks.filter((name) => search.owed.includes(name) || comesWithDevices(search, pod, node, name));
    });
    if (cleared) return placed(cleared, pod, node);
  }
  return undefined;
}

/** A pod that is owed devices is owed their share of the node. */
function comesWithDevices({ owed }: Search, { size }: QueuedPod, { allocatable }: NodeSpec, name: string): boolean {
  return owed.some(
    (device) => isDevice(device) && size[name] / allocatable[name] <= size[device] / allocatable[device],
  );
}

function makeHeadroom(search: Search, now: Cluster, held: QueuedPod[], units: Unit[]): Cluster | undefined {
  const { ask, partition, owed } = search;
  const { path = ask.leaf } = pastMax(now, ask, partition, held) ?? {};
  const under = units.filter(([first]) => podsOf(now, path, partition).includes(first));
  if (pastMax(without(now, under.flat()), ask, partition, held)) return undefined;
  return evictUntil(search, now, under, (cluster) =>
    pastMax(cluster, ask, partition, held)?.names.filter((name) => owed.includes(name)),
  );
}

/** Tries every set of the units, until `lacks` gives nothing. Units that are alike are tried once. */
function evictUntil(
  search: Search,
  now: Cluster,
  units: readonly Unit[],
  lacks: (cluster: Cluster) => string[] | undefined,
): Cluster | undefined {
  const names = lacks(now);
  if (!names) return now;
  for (const [index, unit] of units.entries()) {
    if (units[index - 1]?.[0].app === unit[0].app || !names.some((name) => isBorrowed(search, now, unit, name)))
      continue;
    const found = evictUntil(search, without(now, unit), units.slice(index + 1), lacks);
    if (found) return found;
  }
  return undefined;
}

/** Whether the unit holds some of the resource, and each of its queues that the ask is not in is over in that. */
function isBorrowed({ cluster, ask, partition, owner }: Search, now: Cluster, unit: Unit, name: string): boolean {
  const [{ leaf = '', class: podClass, request }] = unit;
  if (!request[name]) return false;
  if (podClass === 'opportunistic') return true;
  // The ask counts as asked for, since under `fair` it lowers the others' shares.
  const node = cluster.nodes.find((each) => partitionOf(cluster.settings, each) === partition)!;
  const asked = ask.pods.reduce((last, pod) => placed(last, pod, node), cluster);
  const isOver = (path: string) =>
    allocated(now, path, partition, name) > (guaranteeOf(asked, path, partition, name, 'most') ?? 0);
  const payers = lineOf(leaf).filter((path) => !isUnder(path, ask.leaf));
  return !isUnder(owner, leaf) && payers.every(isOver);
}
