import type { Requirement } from '../values/constraints.js';
import { include } from '../values/include.js';
import { isPeer, type Labels, type Peers } from '../values/relations.js';
import type { TopologyCounts } from './topology-counts.js';
import { ByValue, LabelIndex } from './label-index.js';
import type { Pod } from './pod.js';

/** How many of a selector's labels are compared to find the rarest, by which it is indexed. */
const MAX_ANCHORS = 4;

/** An inter-pod constraint in use. It lasts while any pod has it. */
export interface Watch {
  readonly id: number;
  readonly key: string;
  /** A pod that all of these select is counted in `topologyCounts`. If there are none, pods join it by their own host ports. */
  readonly peers: readonly Peers[];
  readonly topologyCounts: TopologyCounts;
  /** For anti-affinity: the pods that have the rule, which its peers must avoid in turn. */
  readonly owners?: TopologyCounts;
  /** Set if its peers are those that an anti-affinity spares: the rule without that exception, and what they avoid. */
  readonly exception?: { readonly to: Watch; readonly otherOwners: TopologyCounts };
  /** The label by which the constraint is indexed. Without one, it is tried on every pod. */
  anchor?: Requirement;
  users: number;
}

export type NewWatch = Pick<Watch, 'peers' | 'topologyCounts' | 'owners' | 'exception'>;

/** The inter-pod constraints in use, indexed so that a new pod or constraint is not compared with all the others. */
export class Watches {
  readonly namespaces = new Map<string, Labels>();
  readonly labels: LabelIndex;
  readonly #pods: ReadonlyMap<string, Pod>;
  readonly #byKey = new Map<string, Watch>();
  readonly #anchored = new Map<string, ByValue<Watch>>();
  readonly #unindexed = new Set<Watch>();
  #made = 0;

  constructor(pods: ReadonlyMap<string, Pod>) {
    this.#pods = pods;
    this.labels = new LabelIndex(pods);
  }

  get size(): number {
    return this.#byKey.size;
  }

  all(): Watch[] {
    return [...this.#byKey.values()];
  }

  /** Takes a reference to the constraint. If it is new, the pods that it selects are added to `selected`. */
  acquire(key: string, make: () => NewWatch, selected: Set<Pod>): Watch {
    let watch = this.#byKey.get(key);
    if (!watch) {
      watch = { ...make(), id: this.#made++, key, users: 0 };
      watch.anchor = this.#rarest(watch.peers);
      this.#file(watch, true);
      for (const pod of this.#candidates(watch)) if (this.#selects(watch, pod)) selected.add(pod);
    }
    watch.users += 1;
    return watch;
  }

  release(watch: Watch): void {
    if (--watch.users === 0) this.#file(watch, false);
  }

  /** The constraints that select the pod, the oldest first. */
  selecting(pod: Pod): Watch[] {
    const watches = [...this.#unindexed];
    for (const key in pod.labels) watches.push(...(this.#anchored.get(key)?.of(pod.labels[key]) ?? []));
    return watches.filter((watch) => this.#selects(watch, pod)).sort((a, b) => a.id - b.id);
  }

  #selects({ peers }: Watch, { labels, spec: { namespace, finished } }: Pod): boolean {
    return !finished && peers.every((each) => isPeer(each, labels, namespace, this.namespaces.get(namespace)));
  }

  #candidates({ peers, anchor }: Watch): Iterable<Pod> {
    if (!anchor) return peers.length > 0 ? this.#pods.values() : [];
    return anchor.values.flatMap((value) => [...(this.labels.by(anchor.key).of(value) ?? [])]);
  }

  #rarest(peers: readonly Peers[]): Requirement | undefined {
    const cost = ({ key, values }: Requirement): number =>
      values.reduce(
        (total, value) =>
          total + (this.labels.by(key).of(value)?.size ?? 0) + (this.#anchored.get(key)?.of(value)?.size ?? 0),
        0,
      );
    const anchors = peers.flatMap(({ labels }) => labels).filter(({ operator }) => operator === 'In');
    return anchors.slice(0, MAX_ANCHORS).sort((a, b) => cost(a) - cost(b))[0];
  }

  #file(watch: Watch, isIn: boolean): void {
    const { key, anchor, peers } = watch;
    if (isIn) this.#byKey.set(key, watch);
    else this.#byKey.delete(key);
    if (!anchor) return include(this.#unindexed, watch, isIn && peers.length > 0);
    const index = this.#anchored.get(anchor.key) ?? new ByValue<Watch>();
    for (const value of anchor.values) index.include(value, watch, isIn);
    if (index.isEmpty) this.#anchored.delete(anchor.key);
    else this.#anchored.set(anchor.key, index);
  }
}
