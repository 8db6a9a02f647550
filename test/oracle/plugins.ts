// kube-scheduler's filter plugins (pkg/scheduler/framework/plugins, 1.34), as plainly as they can be written: no index,
// and every answer counted afresh. They judge the core and the model that ships, so they take only types from src.
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Labels, Peers, Spread } from '../../src/core/values/relations.js';
import { has, matchesLabels, matchesNode, untolerated } from './selectors.js';

export interface Snapshot {
  readonly nodes: readonly NodeSpec[];
  /** Those with a `nodeName` count, until they finish. An assumed pod is given with the node that it is assumed on. */
  readonly pods: readonly PodSpec[];
  readonly namespaces?: ReadonlyMap<string, Labels>;
  /** A constraint that Bobbin cannot see. It is tested where volume binding is. */
  readonly refuses?: (pod: PodSpec, node: NodeSpec) => boolean;
}

/** Its reasons against the node; none if it passes. */
type Plugin = (pod: PodSpec, node: NodeSpec, cluster: Snapshot) => string[];

const when = (fails: boolean, reason: string) => (fails ? [reason] : []);

const podsOn = (nodes: readonly NodeSpec[], { pods }: Snapshot) =>
  pods.filter((pod) => !pod.finished && nodes.some(({ name }) => name === pod.nodeName));

/** The nodes that share the node's value of that label. */
const domainOf = (node: NodeSpec, key: string, among: readonly NodeSpec[]) =>
  among.filter((other) => has(node.labels, key) && has(other.labels, key) && other.labels[key] === node.labels[key]);

function matchesPod(peers: Peers, pod: PodSpec, { namespaces }: Snapshot): boolean {
  const selected = peers.namespaceSelector && matchesLabels(peers.namespaceSelector, namespaces?.get(pod.namespace));
  return (peers.namespaces.includes(pod.namespace) || selected === true) && matchesLabels(peers.labels, pod.labels);
}

const nodeUnschedulable: Plugin = (pod, node) =>
  when(
    untolerated(pod, node).some(({ key }) => key === 'node.kubernetes.io/unschedulable'),
    'node(s) were unschedulable',
  );

const taintToleration: Plugin = (pod, node) =>
  when(untolerated(pod, node).length > 0, 'node(s) had untolerated taint(s)');

const nodeAffinity: Plugin = (pod, node) =>
  when(!matchesNode(pod.constraints.selectors, node), "node(s) didn't match Pod's node affinity/selector");

const nodePorts: Plugin = (pod, node, cluster) => {
  const conflicts = (pod.relations?.ports ?? []).some((wanted) =>
    podsOn([node], cluster)
      .flatMap((other) => other.relations?.ports ?? [])
      .filter(({ protocol, port }) => protocol === wanted.protocol && port === wanted.port)
      .some(({ ip }) => wanted.ip === '' || ['', wanted.ip].includes(ip)),
  );
  return when(conflicts, "node(s) didn't have free ports for the requested pod ports");
};

const nodeResourcesFit: Plugin = (pod, node, cluster) => {
  const there = podsOn([node], cluster);
  return Object.entries(pod.request).flatMap(([name, asked]) => {
    const requested = there.reduce((total, other) => total + (other.request[name] ?? 0), 0);
    const isShort = asked > 0 && asked > (node.allocatable[name] ?? 0) - requested;
    return when(isShort, name === 'pods' ? 'Too many pods' : `Insufficient ${name}`);
  });
};

const volumeBinding: Plugin = (pod, node, { refuses }) => [
  ...when(!matchesNode(pod.constraints.volumes, node), "node(s) didn't match PersistentVolume's node affinity"),
  ...when(refuses?.(pod, node) === true, "node(s) didn't find available persistent volumes to bind"),
];

const podTopologySpread: Plugin = (pod, node, cluster) => {
  const reason = "node(s) didn't match pod topology spread constraints";
  for (const spread of pod.relations?.spread ?? []) {
    if (!has(node.labels, spread.topologyKey)) return [`${reason} (missing required label)`];
    if (skewOf(spread, pod, node, cluster) > spread.maxSkew) return [reason];
  }
  return [];
};

function skewOf(spread: Spread, pod: PodSpec, node: NodeSpec, cluster: Snapshot): number {
  const { peers, topologyKey } = spread;
  const eligible = cluster.nodes
    .filter((each) => pod.relations!.spread.every((constraint) => has(each.labels, constraint.topologyKey)))
    .filter((each) => !spread.honorsSelectors || matchesNode(pod.constraints.selectors, each))
    .filter((each) => !spread.honorsTaints || untolerated(pod, each).length === 0);
  const matchNum = (around: NodeSpec) =>
    podsOn(domainOf(around, topologyKey, eligible), cluster).filter(
      (other) => peers.labels.length > 0 && other.terminatesAt === undefined && matchesPod(peers, other, cluster),
    ).length;
  const domains = new Set(eligible.map(({ labels }) => labels[topologyKey])).size;
  const minMatchNum = domains < spread.minDomains ? 0 : Math.min(...eligible.map(matchNum));
  return matchNum(node) + (matchesPod(peers, pod, cluster) ? 1 : 0) - minMatchNum;
}

const podAffinity: Plugin = (pod, node, cluster) => {
  const terms = pod.relations?.affinity ?? [];
  const reason = "node(s) didn't match pod affinity rules";
  if (terms.some(({ topologyKey }) => !has(node.labels, topologyKey))) return [reason];
  const matchesAll = (other: PodSpec) => terms.every(({ peers }) => matchesPod(peers, other, cluster));
  const matchOn = (nodes: NodeSpec[]) => podsOn(nodes, cluster).some(matchesAll);
  if (terms.every(({ topologyKey }) => matchOn(domainOf(node, topologyKey, cluster.nodes)))) return [];
  // The first of a series of pods that have affinity to themselves.
  const inSomeDomain = cluster.nodes.filter(({ labels }) => terms.some(({ topologyKey }) => has(labels, topologyKey)));
  return when(matchOn(inSomeDomain) || !matchesAll(pod), reason);
};

const podAntiAffinity: Plugin = (pod, node, cluster) =>
  when(
    (pod.relations?.antiAffinity ?? []).some(({ peers, topologyKey }) =>
      podsOn(domainOf(node, topologyKey, cluster.nodes), cluster).some((other) => matchesPod(peers, other, cluster)),
    ),
    "node(s) didn't match pod anti-affinity rules",
  );

const existingPodsAntiAffinity: Plugin = (pod, node, cluster) =>
  when(
    cluster.pods.some((other) =>
      other.relations?.antiAffinity.some(
        ({ peers, topologyKey }) =>
          matchesPod(peers, pod, cluster) &&
          podsOn(domainOf(node, topologyKey, cluster.nodes), cluster).includes(other),
      ),
    ),
    "node(s) didn't satisfy existing pods anti-affinity rules",
  );

const PLUGINS = [
  nodeUnschedulable,
  taintToleration,
  nodeAffinity,
  nodePorts,
  nodeResourcesFit,
  volumeBinding,
  podTopologySpread,
  podAffinity,
  podAntiAffinity,
  existingPodsAntiAffinity,
];

/** The reasons of the first plugin that refuses the node; none if the pod may go there. The pod itself is not counted. */
export function reasonsAgainst(pod: PodSpec, node: NodeSpec, cluster: Snapshot): string[] {
  const others = { ...cluster, pods: cluster.pods.filter(({ uid }) => uid !== pod.uid) };
  for (const plugin of PLUGINS) {
    const reasons = plugin(pod, node, others);
    if (reasons.length > 0) return reasons;
  }
  return [];
}

export function nodesFor(pod: PodSpec, cluster: Snapshot): string[] {
  return cluster.nodes.filter((node) => reasonsAgainst(pod, node, cluster).length === 0).map(({ name }) => name);
}

/** The message for a pod with no node. The nodes that pass every plugin were refused by the extender, for its reason. */
export function verdictFor(pod: PodSpec, cluster: Snapshot, extenderReason = ''): string {
  if (cluster.nodes.length === 0) return 'no nodes available to schedule pods';
  const reasons = cluster.nodes.flatMap((node) => {
    const own = reasonsAgainst(pod, node, cluster);
    return own.length > 0 ? own : [extenderReason];
  });
  const counted = [...new Set(reasons)].map(
    (reason) => `${reasons.filter((each) => each === reason).length} ${reason}`,
  );
  return `0/${cluster.nodes.length} nodes are available: ${counted.sort().join(', ')}.`;
}
