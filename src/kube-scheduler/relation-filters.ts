// The filters that depend on other pods. Each counts them once for an attempt, and then answers for a node at once.
import { ANY_NODE, barrier } from '../core/values/constraints.js';
import type { NodeSpec } from '../core/values/node-spec.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { HostPort, Spread, Term } from '../core/values/relations.js';
import type { Cache } from './cache.js';
import { countBy, isAmong, valueOf } from './domains.js';

/** Why the pod may not use the node, in kube-scheduler's words. */
export type Filter = (node: NodeSpec) => string | undefined;

const SKEWED = "node(s) didn't match pod topology spread constraints";

export function portFilters(cache: Cache, pod: PodSpec): Filter[] {
  const ports = pod.relations?.ports;
  if (!ports?.length) return [];
  const taken = new Set<string>();
  for (const { spec, node } of cache.placed.values()) {
    if (spec.relations?.ports.some((used) => ports.some((port) => clash(port, used)))) taken.add(node);
  }
  return [({ name }) => (taken.has(name) ? "node(s) didn't have free ports for the requested pod ports" : undefined)];
}

/** Spread and pod affinity, in kube-scheduler's order. None for a pod that has no relations and that no pod repels. */
export function topologyFilters(cache: Cache, pod: PodSpec): Filter[] {
  const filters: Filter[] = [];
  if (pod.relations) {
    const { spread, affinity, antiAffinity } = pod.relations;
    filters.push(...spread.map((each) => spreadFilter(cache, pod, each, spread)));
    if (affinity.length > 0) filters.push(affinityFilter(cache, pod, affinity));
    for (const { peers, topologyKey } of antiAffinity) {
      const shunned = countBy(topologyKey, cache, cache.placed.values(), (other) => isAmong(peers, other, cache));
      filters.push((node) => (shunned.around(node) ? "node(s) didn't match pod anti-affinity rules" : undefined));
    }
  }
  for (const { terms, pods } of cache.repellers.values()) {
    for (const { peers, topologyKey } of terms) {
      if (!isAmong(peers, pod, cache)) continue;
      const held = countBy(topologyKey, cache, pods, () => true);
      const reason = "node(s) didn't satisfy existing pods anti-affinity rules";
      filters.push((node) => (held.around(node) ? reason : undefined));
    }
  }
  return filters;
}

function clash(a: HostPort, b: HostPort): boolean {
  return a.port === b.port && a.protocol === b.protocol && (a.ip === b.ip || a.ip === '' || b.ip === '');
}

function spreadFilter(cache: Cache, pod: PodSpec, spread: Spread, all: readonly Spread[]): Filter {
  const { peers, topologyKey, maxSkew, minDomains, honorsSelectors, honorsTaints } = spread;
  const selectors = honorsSelectors ? pod.constraints.selectors : [];
  const inclusion = { ...ANY_NODE, selectors, tolerations: pod.constraints.tolerations };
  const eligible = new Set<NodeSpec>();
  for (const { spec } of cache.nodes.values()) {
    if (all.some((each) => valueOf(spec.labels, each.topologyKey) === undefined)) continue;
    const bar = barrier(inclusion, spec);
    if (!bar || (bar === 'taint' && !honorsTaints)) eligible.add(spec);
  }
  // An empty selector counts no pod.
  const counted = peers.labels.length > 0 ? cache.placed.values() : [];
  const domains = countBy(
    topologyKey,
    cache,
    counted,
    (other, node) => other.terminatesAt === undefined && eligible.has(node) && isAmong(peers, other, cache),
  );
  for (const node of eligible) domains.add(node, 0);
  const least = domains.counts.size < minDomains ? 0 : Math.min(...domains.counts.values());
  const most = least + maxSkew - Number(isAmong(peers, pod, cache));
  return (node) => {
    const count = domains.around(node);
    if (count === undefined) return `${SKEWED} (missing required label)`;
    return count > most ? SKEWED : undefined;
  };
}

/** Only a pod that meets every term counts. While there is none, a pod that meets them itself may go first. */
function affinityFilter(cache: Cache, pod: PodSpec, terms: readonly Term[]): Filter {
  const attracts = (other: PodSpec): boolean => terms.every(({ peers }) => isAmong(peers, other, cache));
  const counts = terms.map(({ topologyKey }) => countBy(topologyKey, cache, cache.placed.values(), attracts));
  const least = counts.every((domains) => domains.counts.size === 0) && attracts(pod) ? 0 : 1;
  return (node) =>
    counts.every((domains) => (domains.around(node) ?? -1) >= least)
      ? undefined
      : "node(s) didn't match pod affinity rules";
}
