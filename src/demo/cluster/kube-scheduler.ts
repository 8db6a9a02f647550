import { isDeepStrictEqual } from 'node:util';
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { Cache } from '../../kube-scheduler/cache.js';
import { feasibleNodes, verdictOf } from '../../kube-scheduler/filters.js';
import { SchedulingQueue, type Entry } from '../../kube-scheduler/scheduling-queue.js';
import { bestNode } from '../../kube-scheduler/scoring.js';
import type { Clock } from '../../kube/api/clock.js';
import { toNodeSpec } from '../../kube/objects/node.js';
import { toPodSpec } from '../../kube/objects/pod.js';
import type { ApiStore } from './api-store.js';
import type { Change } from './collection.js';
import { isFinished, keyOf, type Node, type Pod } from './objects.js';

/** The extender's verbs. Each rejects when the call fails or its answer holds an error. */
export interface Extender {
  filter(pod: Pod, nodes: readonly string[]): Promise<{ readonly nodes: readonly string[]; readonly reason?: string }>;
  prioritize(pod: Pod, nodes: readonly string[]): Promise<readonly number[]>;
  bind(pod: Pod, node: string): Promise<void>;
}

/** Picks the nodes to offer the extender. `feasible` gives those that pass the filters. */
export type Offer = (spec: PodSpec, feasible: (spec: PodSpec) => string[]) => readonly string[];

const NOT_OFFERED = "node(s) didn't find available persistent volumes to bind";

/**
 * Joins the model kube-scheduler to the store and to an extender. It takes one pod at a time through `/filter` and
 * `/prioritize`, and binds in the background with the pod assumed.
 */
export class KubeScheduler {
  readonly #store: ApiStore;
  readonly #clock: Clock;
  readonly #extender: Extender;
  readonly #name: string;
  readonly #offer: Offer;
  readonly #cache = new Cache();
  readonly #queue: SchedulingQueue<Pod>;
  readonly #subscriptions: (() => void)[];
  #busy = false;
  #stopped = false;

  constructor(store: ApiStore, clock: Clock, extender: Extender, name: string, offer: Offer = (pod, all) => all(pod)) {
    this.#store = store;
    this.#clock = clock;
    this.#extender = extender;
    this.#name = name;
    this.#offer = offer;
    this.#queue = new SchedulingQueue(() => {
      if (this.#busy) return;
      this.#busy = true;
      clock.after(0, () => void this.#drain());
    });
    for (const object of store.nodes.all()) this.#followNode({ type: 'ADDED', object });
    for (const object of store.pods.all()) this.#followPod({ type: 'ADDED', object });
    this.#subscriptions = [
      store.pods.subscribe((change) => this.#followPod(change)),
      store.nodes.subscribe((change) => this.#followNode(change)),
    ];
  }

  stop(): void {
    this.#stopped = true;
    for (const unsubscribe of this.#subscriptions) unsubscribe();
  }

  #followNode({ type, object }: Change<Node>): void {
    if (type === 'DELETED') this.#cache.nodes.delete(object.metadata.name);
    else this.#cache.setNode(toNodeSpec(object as V1Node));
    this.#queue.stirAll();
  }

  #followPod({ type, object: pod }: Change<Pod>): void {
    const { uid = '', annotations } = pod.metadata;
    const { nodeName, schedulerName, schedulingGates, priority = 0 } = pod.spec;
    const entry = this.#queue.get(uid);
    if (type === 'DELETED' || isFinished(pod)) {
      this.#queue.remove(uid);
      if (this.#cache.forget(uid)) this.#queue.stirAll();
    } else if (nodeName !== undefined) {
      this.#queue.remove(uid);
      this.#cache.place(specOf(pod), nodeName);
    } else if (entry) {
      const { metadata, spec } = entry.pod;
      entry.pod = pod;
      if (!isDeepStrictEqual([metadata.annotations, spec], [annotations, pod.spec])) this.#queue.stir(entry);
    } else if (schedulerName === this.#name && !schedulingGates?.length) {
      this.#queue.add(uid, pod, priority);
    }
  }

  async #drain(): Promise<void> {
    for (let entry = this.#queue.pop(); entry && !this.#stopped; entry = this.#queue.pop()) {
      try {
        await this.#attempt(entry);
      } catch (error) {
        this.#fail(entry, error);
      }
    }
    this.#busy = false;
  }

  async #attempt(entry: Entry<Pod>): Promise<void> {
    const [{ pod }, cache] = [entry, this.#cache];
    const spec = specOf(pod);
    const offered = this.#offer(spec, (each) => feasibleNodes(cache, each));
    const { nodes, reason = '' } = offered.length > 0 ? await this.#extender.filter(pod, offered) : { nodes: [] };
    const node = bestNode(cache, nodes, nodes.length > 1 ? await this.#extender.prioritize(pod, nodes) : []);
    if (this.#stopped) return;
    if (node === undefined) {
      this.#queue.refused(entry);
      const verdict = verdictOf(cache, spec, (name) => (offered.includes(name) ? reason : NOT_OFFERED));
      return this.#report(pod, 'Unschedulable', verdict);
    }
    const assumed = this.#unbound(pod) && cache.place(spec, node);
    this.#extender.bind(pod, node).catch((error: unknown) => {
      if (cache.placed.get(spec.uid) === assumed && cache.forget(spec.uid)) this.#queue.stirAll();
      this.#fail(entry, error);
    });
  }

  #fail(entry: Entry<Pod>, error: unknown): void {
    if (this.#stopped) return;
    this.#queue.failed(entry, (delay, action) => this.#clock.after(delay, action));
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

function specOf(pod: Pod): PodSpec {
  return toPodSpec(pod as unknown as V1Pod);
}
