import type { NodeSpec } from '../core/values/node-spec.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import { Cache } from './cache.js';
import { filterFor } from './filters.js';

/** Gives the node that a group would add as its `index`th, or nothing if the group may not grow so far. */
export type NodeGroup = (index: number) => NodeSpec | undefined;

export interface Purchase {
  readonly node: NodeSpec;
  /** Its group's place in the list. */
  readonly group: number;
  /** The pod that fitted nowhere else. */
  readonly pod: PodSpec;
}

export interface Sight {
  /** The nodes that exist or have been ordered. */
  readonly nodes: Iterable<NodeSpec>;
  readonly placed: Iterable<{ readonly spec: PodSpec; readonly node: string }>;
  /** The pods with no gate that kube-scheduler has failed to place. */
  readonly unschedulable: readonly PodSpec[];
}

/**
 * One scan of a node autoscaler. Like Cluster Autoscaler it goes pod by pod with kube-scheduler's filters alone, so it
 * knows nothing of queues, gangs or reservations. `sizes` says how many nodes each group has or has ordered.
 */
export function purchasesFor(sight: Sight, groups: readonly NodeGroup[], sizes: readonly number[]): Purchase[] {
  const cache = new Cache();
  for (const node of sight.nodes) cache.setNode(node);
  for (const { spec, node } of sight.placed) cache.place(spec, node);
  const [purchases, counts]: [Purchase[], number[]] = [[], [...sizes]];
  const place = (pod: PodSpec): boolean => {
    const node = [...cache.nodes.values()].find(filterFor(cache, pod));
    if (node) cache.place(pod, node.spec.name);
    return node !== undefined;
  };
  for (const pod of sight.unschedulable.filter((each) => !place(each))) {
    if (place(pod)) continue;
    for (const [group, nodeAt] of groups.entries()) {
      const node = nodeAt(counts[group] ?? 0);
      if (!node) continue;
      cache.setNode(node);
      if (!place(pod)) {
        cache.nodes.delete(node.name);
        continue;
      }
      counts[group] = (counts[group] ?? 0) + 1;
      purchases.push({ node, group, pod });
      break;
    }
  }
  return purchases;
}
