import type { Requirement } from '../core/values/constraints.js';
import type { NodeSpec } from '../core/values/node-spec.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { Labels, Peers } from '../core/values/relations.js';
import type { Cache, Placed } from './cache.js';

/** A count of pods for each value of one node label. */
export class Domains {
  readonly counts = new Map<string, number>();
  readonly #key: string;

  constructor(topologyKey: string) {
    this.#key = topologyKey;
  }

  add(node: NodeSpec, pods = 1): void {
    const value = valueOf(node.labels, this.#key);
    if (value !== undefined) this.counts.set(value, (this.counts.get(value) ?? 0) + pods);
  }

  /** The count in the node's domain; undefined if it is in none. */
  around(node: NodeSpec): number | undefined {
    const value = valueOf(node.labels, this.#key);
    return value === undefined ? undefined : (this.counts.get(value) ?? 0);
  }
}

/** Counts the pods that pass `test`, on the nodes that are known. */
export function countBy(
  topologyKey: string,
  cache: Cache,
  pods: Iterable<Placed>,
  test: (pod: PodSpec, node: NodeSpec) => boolean,
): Domains {
  const domains = new Domains(topologyKey);
  for (const { spec, node } of pods) {
    const info = cache.nodes.get(node);
    if (info && test(spec, info.spec)) domains.add(info.spec);
  }
  return domains;
}

export function isAmong({ labels, namespaces, namespaceSelector }: Peers, pod: PodSpec, cache: Cache): boolean {
  const isInScope =
    namespaces.includes(pod.namespace) ||
    (namespaceSelector !== undefined && meetsAll(namespaceSelector, cache.namespaces.get(pod.namespace)));
  return isInScope && meetsAll(labels, pod.labels);
}

export function valueOf(labels: Labels, key: string): string | undefined {
  return Object.hasOwn(labels, key) ? labels[key] : undefined;
}

/** A label selector has neither `Gt` nor `Lt`. */
function meetsAll(requirements: readonly Requirement[], labels: Labels = {}): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = valueOf(labels, key);
    if (operator === 'Exists' || operator === 'DoesNotExist') return (value !== undefined) === (operator === 'Exists');
    return (value !== undefined && values.includes(value)) === (operator === 'In');
  });
}
