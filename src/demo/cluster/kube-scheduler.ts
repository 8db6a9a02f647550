import { fits, minus, type Resources } from '../../core/values/resources.js';
import type { Clock } from '../../kube/api/clock.js';
import type { ApiStore } from './api-store.js';
import type { Change } from './collection.js';
import { amountsOf, holdsRoom, isFinished, keyOf, requestsOf, type Node, type Pod } from './objects.js';
import { SchedulingQueue, type Entry } from './scheduling-queue.js';

/** The extender's verbs. Each rejects when the call fails or its answer holds an error. */
export interface Extender {
  filter(pod: Pod, nodes: readonly string[]): Promise<{ readonly nodes: readonly string[]; readonly reason?: string }>;
  prioritize(pod: Pod, nodes: readonly string[]): Promise<readonly number[]>;
  bind(pod: Pod, node: string): Promise<void>;
}

/** Picks the nodes to offer the extender, from those that a pod may use and those of them that have room. */
export type Offer = (withRoom: readonly string[], allowed: readonly string[], pod: Pod) => readonly string[];

/**
 * A model of the stock kube-scheduler with an extender. It filters by cordon, node selector and requests, takes one
 * pod at a time through `/filter` and `/prioritize`, and binds in the background with the pod's room assumed.
 */
export class KubeScheduler {
  readonly #store: ApiStore;
  readonly #extender: Extender;
  readonly #name: string;
  readonly #offer: Offer;
  readonly #queue: SchedulingQueue;
  readonly #subscriptions: (() => void)[];
  /** By UID: the pods that hold room, bound or assumed. */
  readonly #placed = new Map<string | undefined, { readonly node?: string; readonly requests: Resources }>();
  #busy = false;
  #stopped = false;

  constructor(store: ApiStore, clock: Clock, extender: Extender, name: string, offer: Offer = (nodes) => nodes) {
    this.#store = store;
    this.#extender = extender;
    this.#name = name;
    this.#offer = offer;
    this.#queue = new SchedulingQueue(clock, () => {
      if (this.#busy) return;
      this.#busy = true;
      clock.after(0, () => void this.#drain());
    });
    for (const object of store.pods.all()) this.#follow({ type: 'ADDED', object });
    this.#subscriptions = [
      store.pods.subscribe((change) => this.#follow(change)),
      store.nodes.subscribe(() => this.#queue.stirAll()),
    ];
  }

  stop(): void {
    this.#stopped = true;
    for (const unsubscribe of this.#subscriptions) unsubscribe();
  }

  #follow({ type, object: pod }: Change<Pod>): void {
    const { uid } = pod.metadata;
    const { nodeName, schedulerName, schedulingGates } = pod.spec;
    if (type === 'DELETED' || isFinished(pod)) {
      this.#queue.remove(pod);
      if (this.#placed.delete(uid)) this.#queue.stirAll();
    } else if (holdsRoom(pod)) {
      this.#queue.remove(pod);
      this.#placed.set(uid, { node: nodeName, requests: requestsOf(pod) });
    } else if (schedulerName === this.#name && !schedulingGates?.length) {
      this.#queue.set(pod);
    }
  }

  async #drain(): Promise<void> {
    for (let entry = this.#queue.pop(); entry && !this.#stopped; entry = this.#queue.pop()) {
      try {
        await this.#schedule(entry);
      } catch (error) {
        this.#fail(entry, error);
      }
    }
    this.#busy = false;
  }

  async #schedule(entry: Entry): Promise<void> {
    const { pod } = entry;
    const offered = this.#feasible(pod);
    const { nodes, reason } =
      offered.length > 0 ? await this.#extender.filter(pod, offered) : { nodes: [], reason: 'insufficient room' };
    const scores = nodes.length > 1 ? await this.#extender.prioritize(pod, nodes) : [0];
    const node = nodes[scores.indexOf(Math.max(...scores))];
    if (this.#stopped) return;
    if (node === undefined) {
      this.#queue.refused(entry);
      return this.#report(pod, 'Unschedulable', `0/${this.#store.nodes.size} nodes are available: ${reason}.`);
    }
    const assumed = { node, requests: requestsOf(pod) };
    if (this.#unbound(pod)) this.#placed.set(pod.metadata.uid, assumed);
    this.#extender.bind(pod, node).catch((error: unknown) => {
      if (this.#placed.get(pod.metadata.uid) === assumed) {
        this.#placed.delete(pod.metadata.uid);
        this.#queue.stirAll();
      }
      this.#fail(entry, error);
    });
  }

  #feasible(pod: Pod): readonly string[] {
    const allowed = this.#store.nodes.all().filter((node) => allows(node, pod));
    const room = new Map<string | undefined, Resources>(
      allowed.map(({ metadata, status }) => [metadata.name, amountsOf(status.allocatable)]),
    );
    for (const { node, requests } of this.#placed.values()) {
      const left = room.get(node);
      if (left) room.set(node, minus(left, requests));
    }
    const names = allowed.map(({ metadata }) => metadata.name);
    return this.#offer(
      names.filter((name) => fits(requestsOf(pod), room.get(name) ?? {})),
      names,
      pod,
    );
  }

  #fail(entry: Entry, error: unknown): void {
    if (this.#stopped) return;
    this.#queue.failed(entry);
    this.#report(entry.pod, 'SchedulerError', error instanceof Error ? error.message : String(error));
  }

  #report(tried: Pod, reason: string, message: string): void {
    const pod = this.#unbound(tried);
    if (!pod || pod.status.conditions?.[0]?.message === message) return;
    const conditions = [{ type: 'PodScheduled', status: 'False', reason, message }];
    this.#store.pods.put({ ...pod, status: { ...pod.status, conditions } });
  }

  /** The pod as it is now, unless it is bound or gone. */
  #unbound({ metadata }: Pod): Pod | undefined {
    const pod = this.#store.pods.find(keyOf(metadata));
    return pod?.metadata.uid === metadata.uid && !pod?.spec.nodeName ? pod : undefined;
  }
}

function allows({ metadata, spec }: Node, pod: Pod): boolean {
  const selector = Object.entries(pod.spec.nodeSelector ?? {});
  return !spec.unschedulable && selector.every(([label, value]) => metadata.labels?.[label] === value);
}
