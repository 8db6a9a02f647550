// A naive search for waiting pods that could start now. It takes only types from src. It is greedy, so it may miss a
// start, but one that it finds exists.
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { Resources } from '../../src/core/values/resources.js';
import { reasonsAgainst } from './plugins.js';
import {
  allocated,
  type Cluster,
  isDevice,
  isUnder,
  lineOf,
  mayUse,
  partitionOf,
  podsOf,
  type QueuedPod,
  queueSettings,
  runs,
  total,
  unlentCpuOf,
} from './queues.js';

/** Waiting pods that start together: one, or what a gang lacks of its minimum. */
export interface Ask {
  readonly pods: QueuedPod[];
  readonly leaf: string;
  /** The members of its gang that run. */
  readonly members: readonly QueuedPod[];
  /** Its application's other waiting pods of the same kind, whose reserved room it may use. */
  readonly uids: readonly string[];
  /** Its gang has too few pods, or its driver waits. */
  readonly isIncomplete: boolean;
}

export function asksOf({ pods }: Cluster): Ask[] {
  const kindOf = ({ namespace, app, leaf, role, class: podClass, gangSize, size }: QueuedPod) =>
    JSON.stringify([namespace, app, leaf, role, podClass, gangSize ?? size]);
  const waiting = pods.filter((pod) => pod.leaf && !pod.nodeName && !pod.finished && pod.terminatesAt === undefined);
  const kinds = new Map<string, QueuedPod[]>();
  for (const pod of waiting) kinds.set(kindOf(pod), [...(kinds.get(kindOf(pod)) ?? []), pod]);
  return [...kinds].map(([kind, like]) => {
    const [{ app, role, gangSize, leaf }] = like;
    const gang = gangSize ? pods.filter((pod) => pod.nodeName && kindOf(pod) === kind) : [];
    const members = gang.filter((pod) => runs(pod) && pod.terminatesAt === undefined);
    const succeeded = gang.filter(({ finished }) => finished === 'succeeded');
    const count = Math.max(1, (gangSize ?? 1) - members.length - succeeded.length);
    const awaitsDriver = role === 'worker' && waiting.some((pod) => pod.app === app && pod.role === 'driver');
    const uids = like.map(({ uid }) => uid);
    return {
      pods: like.slice(0, count),
      leaf: leaf!,
      members,
      uids,
      isIncomplete: like.length < count || awaitsDriver,
    };
  });
}

/** Whether a limit within its leaf may be what holds the ask. The search does not work those limits out. */
export function mayBeLimited({ settings, pods, reserved }: Cluster, { leaf, uids, pods: [first] }: Ask): boolean {
  const { maxRunningApps, minUserLimitPercent, userLimitFactor, maxPerApp } = queueSettings(settings, leaf) ?? {};
  const holders = [...pods.filter(runs), ...reserved].filter((pod) => pod.leaf && !uids.includes(pod.uid));
  const mates = holders.filter((pod) => pod.leaf === leaf);
  const otherApps = new Set(mates.map(({ app }) => app).filter((app) => app !== first.app));
  return (
    maxPerApp !== undefined ||
    otherApps.size >= (maxRunningApps ?? Infinity) ||
    ((minUserLimitPercent ?? userLimitFactor) !== undefined && mates.some(({ user }) => user === first.user)) ||
    (first.role === 'driver' && holders.some(({ role }) => role === 'driver'))
  );
}

/** Each set of nodes within which the ask could lie: a partition, or a required domain of one. */
export function areasOf(
  { settings, nodes }: Cluster,
  { pods: [{ topologyRequired }], members, leaf }: Ask,
): NodeSpec[][] {
  const areaOf = (node?: NodeSpec) => `${partitionOf(settings, node)} ${node?.labels[topologyRequired ?? '']}`;
  const taken = members.map(({ nodeName }) => areaOf(nodes.find(({ name }) => name === nodeName)));
  return [...new Set(nodes.filter((node) => mayUse(settings, leaf, partitionOf(settings, node))).map(areaOf))]
    .filter((area) => taken.every((each) => each === area))
    .map((area) => nodes.filter((node) => areaOf(node) === area));
}

/** What other queues neither use nor lend. The search cannot tell which node has it, so it counts on each. */
function unusedUnlentOf(cluster: Cluster, leaf = ''): Resources {
  const others = cluster.settings.queues.map(({ name }) => `root.${name}`).filter((path) => !isUnder(path, leaf));
  const unused = others.map((path) => {
    const unlent = unlentCpuOf(cluster.settings, path);
    return unlent && Math.max(0, unlent - allocated(cluster, path, '', 'cpu'));
  });
  const cpu = unused.reduce((sum, each) => sum + each, 0);
  return { cpu, pods: Number(cpu > 0) };
}

/** The resources of which the node has too little for the pod, beside the pods that run or have reserved there. */
export function lackingOn(cluster: Cluster, { size, leaf }: QueuedPod, node: NodeSpec): string[] {
  const { pods, reserved } = cluster;
  const there = [...pods, ...reserved].filter((pod) => pod.nodeName === node.name && !pod.finished);
  const unlent = unusedUnlentOf(cluster, leaf);
  const requested = (name: string) => there.reduce((sum, { request }) => sum + (request[name] ?? 0), 0);
  return Object.keys(size).filter(
    (name) => size[name] > 0 && requested(name) + (unlent[name] ?? 0) + size[name] > (node.allocatable[name] ?? 0),
  );
}

/** A reserved pod keeps others away, but no affinity or spread may rely on it. */
export function fitsOn(cluster: Cluster, pod: QueuedPod, node: NodeSpec): boolean {
  if (lackingOn(cluster, pod, node).length > 0) return false;
  const lendable = node.allocatable.cpu - unusedUnlentOf(cluster, pod.leaf).cpu;
  if (pod.class === 'opportunistic' && pod.size.cpu * 100 > lendable * cluster.settings.opportunistic.admitBelow)
    return false;
  const withReserved = { ...cluster, pods: [...cluster.pods, ...cluster.reserved] };
  return [cluster, withReserved].every((each) => reasonsAgainst(pod, node, each).length === 0);
}

export function placed(cluster: Cluster, pod: QueuedPod, { name }: NodeSpec): Cluster {
  const others = cluster.pods.filter(({ uid }) => uid !== pod.uid);
  return { ...cluster, pods: [...others, { ...pod, nodeName: name, request: pod.size }] };
}

/** The first queue of the ask's line that it would take past a max, beside `held`, and in which resources. */
export function pastMax(cluster: Cluster, { pods, leaf }: Ask, partition: string, held: readonly QueuedPod[] = []) {
  for (const path of lineOf(leaf)) {
    const past = (max: Resources, placed: QueuedPod[]) =>
      Object.keys(max).filter((name) => {
        const running = placed.filter((pod) => pod.class === 'guaranteed' || isDevice(name));
        const all = [...running, ...held.filter((pod) => isUnder(path, pod.leaf)), ...pods];
        return total(pods, name) > 0 && total(all, name) > max[name];
      });
    const everywhere = cluster.pods.filter((pod) => runs(pod) && isUnder(path, pod.leaf));
    const names = [
      ...past(cluster.maxOf(path, partition), podsOf(cluster, path, partition)),
      ...past(queueSettings(cluster.settings, path)?.totalMax ?? {}, everywhere),
    ];
    if (names.length > 0) return { path, names };
  }
  return undefined;
}

/** Whether the ask fits beside every reservation but its own, with headroom left for `held`. */
export function canStart(cluster: Cluster, ask: Ask, held: readonly QueuedPod[] = []): boolean {
  const reserved = cluster.reserved.filter(({ uid }) => !ask.uids.includes(uid));
  const fitsIn = (area: NodeSpec[]) => {
    let now: Cluster = { ...cluster, reserved };
    return ask.pods.every((pod) => {
      const node = area.find((each) => fitsOn(now, pod, each));
      return node && (now = placed(now, pod, node));
    });
  };
  return areasOf(cluster, ask).some(
    (area) => !pastMax(cluster, ask, partitionOf(cluster.settings, area[0]), held) && fitsIn(area),
  );
}

/** The pods for which headroom may be gathering: those that have reserved nodes, and those of each blocked ask. */
export function headroomHeldFor(cluster: Cluster, ask: Ask, blocked: readonly Ask[]): QueuedPod[] {
  const { settings, nodes, reserved } = cluster;
  const partitions = [...new Set(nodes.map((node) => partitionOf(settings, node)))];
  const mayReserve = (each: Ask) =>
    settings.reservations.enabled &&
    each.pods[0].class === 'guaranteed' &&
    partitions.some((partition) => !pastMax({ ...cluster, pods: [] }, each, partition));
  const pods = [...reserved, ...blocked.filter(mayReserve).flatMap((each) => each.pods)];
  return [...new Map(pods.map((pod) => [pod.uid, pod])).values()].filter(({ uid }) => !ask.uids.includes(uid));
}

/** The asks that cannot start now, or of which the search cannot tell. */
export function blockedAmong(cluster: Cluster, asks: readonly Ask[], isExcused: (ask: Ask) => boolean): Ask[] {
  return asks.filter(
    (ask) => ask.isIncomplete || !canStart(cluster, ask) || mayBeLimited(cluster, ask) || isExcused(ask),
  );
}

/**
 * The asks that wait beside room which they could use without delaying any reservation. Whether there is idle room for
 * an opportunistic pod is only known while no queued pod runs.
 */
export function waitingBesideRoom(cluster: Cluster, asks: readonly Ask[], blocked: readonly Ask[]): Ask[] {
  const isIdle = !cluster.pods.some((pod) => pod.leaf && runs(pod));
  return asks.filter((ask) => {
    if (blocked.includes(ask) || (ask.pods[0].class === 'opportunistic' && !isIdle)) return false;
    return canStart(cluster, ask, headroomHeldFor(cluster, ask, blocked));
  });
}
