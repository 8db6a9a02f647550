import type { Requirement } from './constraints.js';

export type Labels = Readonly<Record<string, string>>;

/**
 * Some pods: those whose labels meet every requirement, in a namespace that is listed or whose own labels meet every
 * requirement of `namespaceSelector`. With no namespace and no such selector, it is no pod.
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

/** What a pod requires of the other pods around it. */
export interface Relations {
  /** Equal for equal relations. */
  readonly key: string;
  readonly ports: readonly HostPort[];
  readonly affinity: readonly Term[];
  readonly antiAffinity: readonly Term[];
  readonly spread: readonly Spread[];
}

/** Undefined for a pod that has none, as most have. */
export function relationsOf(parts: Partial<Omit<Relations, 'key'>>): Relations | undefined {
  const { ports = [], affinity = [], antiAffinity = [], spread = [] } = parts;
  if (ports.length + affinity.length + antiAffinity.length + spread.length === 0) return undefined;
  return { key: JSON.stringify([ports, affinity, antiAffinity, spread]), ports, affinity, antiAffinity, spread };
}
