import { ANY_NODE, barrier } from '../core/values/constraints.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import { fits, lacking } from '../core/values/resources.js';
import type { Cache, NodeInfo } from './cache.js';
import { portFilters, topologyFilters } from './relation-filters.js';

const CORDON = 'node.kubernetes.io/unschedulable';

/** Whether a node passes every filter, for the cluster as it is now. */
export function filterFor(cache: Cache, pod: PodSpec): (node: NodeInfo) => boolean {
  const { request, constraints } = pod;
  const filters = [...portFilters(cache, pod), ...topologyFilters(cache, pod)];
  return ({ spec, free }) =>
    fits(request, free) && !barrier(constraints, spec) && (filters.length === 0 || !filters.some((each) => each(spec)));
}

export function feasibleNodes(cache: Cache, pod: PodSpec): string[] {
  const passes = filterFor(cache, pod);
  const names: string[] = [];
  for (const node of cache.nodes.values()) if (passes(node)) names.push(node.spec.name);
  return names;
}

/** The message for a pod with no node. `otherwise` gives the reason of a node that passes every filter. */
export function verdictOf(cache: Cache, pod: PodSpec, otherwise: (node: string) => string): string {
  if (cache.nodes.size === 0) return 'no nodes available to schedule pods';
  const reasonsOn = reasonsFor(cache, pod);
  const counts = new Map<string, number>();
  for (const [name, node] of cache.nodes) {
    for (const reason of reasonsOn(node) ?? [otherwise(name)]) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  const parts = Array.from(counts, ([reason, count]) => `${count} ${reason}`).sort();
  return `0/${cache.nodes.size} nodes are available: ${parts.join(', ')}.`;
}

/** Those of the first filter that a node fails, in kube-scheduler's order. */
function reasonsFor(cache: Cache, pod: PodSpec): (node: NodeInfo) => string[] | undefined {
  const { request, constraints } = pod;
  const [ports, topology] = [portFilters(cache, pod), topologyFilters(cache, pod)];
  const tolerant = { ...ANY_NODE, tolerations: constraints.tolerations };
  const selective = { ...constraints, volumes: [] };
  return ({ spec, free }) => {
    const cordons = spec.taints.filter(({ key }) => key === CORDON);
    if (barrier(tolerant, { ...spec, taints: cordons })) return ['node(s) were unschedulable'];
    if (barrier(tolerant, spec)) return ['node(s) had untolerated taint(s)'];
    if (barrier(selective, spec)) return ["node(s) didn't match Pod's node affinity/selector"];
    const port = ports[0]?.(spec);
    if (port) return [port];
    const short = lacking(request, free);
    if (short.length > 0) return short.map((name) => (name === 'pods' ? 'Too many pods' : `Insufficient ${name}`));
    if (barrier(constraints, spec)) return ["node(s) didn't match PersistentVolume's node affinity"];
    const reason = topology.map((filter) => filter(spec)).find((each) => each !== undefined);
    return reason === undefined ? undefined : [reason];
  };
}
