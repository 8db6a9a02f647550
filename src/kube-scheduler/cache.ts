import type { NodeSpec } from '../core/values/node-spec.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { Labels, Term } from '../core/values/relations.js';
import { minus, plus, type Resources } from '../core/values/resources.js';

export interface NodeInfo {
  readonly spec: NodeSpec;
  /** What requests leave. */
  free: Resources;
}

export interface Placed {
  readonly spec: PodSpec;
  readonly node: string;
}

/** The placed pods that have the same anti-affinity. */
export interface Repellers {
  readonly terms: readonly Term[];
  readonly pods: Set<Placed>;
}

/** What kube-scheduler knows of the cluster. A pod is placed from the moment it is assumed until it ends. */
export class Cache {
  readonly nodes = new Map<string, NodeInfo>();
  /** By UID. Their node may be unknown. */
  readonly placed = new Map<string, Placed>();
  /** By the key of their relations. */
  readonly repellers = new Map<string, Repellers>();
  readonly namespaces = new Map<string, Labels>();

  setNode(spec: NodeSpec): NodeInfo {
    const info = { spec, free: spec.allocatable };
    for (const { spec: pod, node } of this.placed.values()) {
      if (node === spec.name) info.free = minus(info.free, pod.request);
    }
    this.nodes.set(spec.name, info);
    return info;
  }

  /** Replaces what was known of the pod. */
  place(spec: PodSpec, node: string): Placed {
    this.forget(spec.uid);
    const placed = { spec, node };
    this.placed.set(spec.uid, placed);
    const info = this.nodes.get(node);
    if (info) info.free = minus(info.free, spec.request);
    if (spec.relations?.antiAffinity.length) {
      const { key, antiAffinity } = spec.relations;
      const repellers = this.repellers.get(key) ?? { terms: antiAffinity, pods: new Set() };
      repellers.pods.add(placed);
      this.repellers.set(key, repellers);
    }
    return placed;
  }

  /** Whether the pod was placed. */
  forget(uid: string): boolean {
    const placed = this.placed.get(uid);
    if (!placed) return false;
    const { request, relations } = placed.spec;
    const info = this.nodes.get(placed.node);
    if (info) info.free = plus(info.free, request);
    if (relations) {
      const pods = this.repellers.get(relations.key)?.pods;
      if (pods?.delete(placed) && pods.size === 0) this.repellers.delete(relations.key);
    }
    return this.placed.delete(uid);
  }
}
