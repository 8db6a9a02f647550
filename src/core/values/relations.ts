import { meets, type Requirement } from './constraints.js';

export type Labels = Readonly<Record<string, string>>;

/**
 * A selection of pods: their labels meet every requirement, and their namespace is listed or meets every requirement of
 * `namespaceSelector`. With no namespace and no such selector, it selects no pod.
 */
export interface Peers {
  readonly labels: readonly Requirement[];
  readonly namespaces: readonly string[];
  readonly namespaceSelector?: readonly Requirement[];
}

export const NOBODY: Peers = { labels: [], namespaces: [] };

/** Peers, counted by domain: the nodes that share a value of the label `topologyKey`. */
export interface Term {
  readonly peers: Peers;
  readonly topologyKey: string;
}

/** A `DoNotSchedule` spread constraint. */
export interface Spread extends Term {
  readonly maxSkew: number;
  readonly minDomains: number;
  /** Whether only the nodes that meet the pod's own selectors count; and only those whose taints it tolerates. */
  readonly honorsSelectors: boolean;
  readonly honorsTaints: boolean;
}

export interface HostPort {
  readonly protocol: string;
  /** '' for every address of the node. */
  readonly ip: string;
  readonly port: number;
}

/** A pod's inter-pod constraints. */
export interface Relations {
  /** Equal for equal relations. */
  readonly key: string;
  readonly ports: readonly HostPort[];
  readonly affinity: readonly Term[];
  readonly antiAffinity: readonly Term[];
  readonly spread: readonly Spread[];
}

/** Undefined for a pod with no inter-pod constraints, which is the common case. */
export function relationsOf(parts: Partial<Omit<Relations, 'key'>>): Relations | undefined {
  const { ports = [], affinity = [], antiAffinity = [], spread = [] } = parts;
  if (ports.length + affinity.length + antiAffinity.length + spread.length === 0) return undefined;
  return { key: JSON.stringify([ports, affinity, antiAffinity, spread]), ports, affinity, antiAffinity, spread };
}

/** One inter-pod constraint, as a reason names it. `repelled`: another pod has anti-affinity to this one. */
export interface InterPodRule {
  readonly kind: 'host-port' | 'affinity' | 'anti-affinity' | 'repelled' | 'spread';
  /** The port, or the peers' labels as `kubectl --selector` takes them. */
  readonly subject: string;
  readonly topologyKey?: string;
}

export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

export function meetsAll(requirements: readonly Requirement[], labels: Labels | undefined): boolean {
  return requirements.every((each) => meets(each, labelOf(labels, each.key)));
}

export function isPeer(peers: Peers, labels: Labels | undefined, namespace: string, namespaceLabels?: Labels): boolean {
  const { namespaces, namespaceSelector } = peers;
  const isInScope =
    namespaces.includes(namespace) || (namespaceSelector && meetsAll(namespaceSelector, namespaceLabels));
  return isInScope === true && meetsAll(peers.labels, labels);
}

export function subjectOf(peers: readonly Peers[]): string {
  const parts = peers.flatMap(({ labels }) =>
    labels.map(({ key, operator, values }) => {
      if (values.length === 0) return operator === 'Exists' ? key : `!${key}`;
      if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values.join()}`;
      return `${key} ${operator.toLowerCase()} (${values.join()})`;
    }),
  );
  return [...new Set(parts)].join();
}
