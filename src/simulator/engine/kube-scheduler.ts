import type { Scheduler } from '../../core/scheduler.js';
import { feasibleNodes } from '../../kube-scheduler/filters.js';
import { SchedulingQueue } from '../../kube-scheduler/scheduling-queue.js';
import { bestNode } from '../../kube-scheduler/scoring.js';
import type { Cluster, Pod } from './cluster.js';

/**
 * Joins the model kube-scheduler to the core, by direct calls. It tries a pod that is created ungated, released or
 * woken.
 */
export class KubeScheduler {
  readonly #core: Scheduler;
  readonly #cluster: Cluster;
  readonly #queue = new SchedulingQueue<Pod>();
  #failures = 0;

  constructor(core: Scheduler, cluster: Cluster) {
    this.#core = core;
    this.#cluster = cluster;
  }

  enqueue(pod: Pod): void {
    const { uid, priority, nodeName, gated, foreignGate } = pod.spec;
    const entry = this.#queue.get(uid);
    if (entry) this.#queue.stir(entry);
    else if (nodeName === undefined && !gated && !foreignGate) this.#queue.add(uid, pod, priority);
  }

  /** Whether there was a pod to try. */
  run(): boolean {
    let tried = false;
    for (let entry = this.#queue.pop(); entry; entry = this.#queue.pop()) {
      this.#attempt(entry.pod);
      tried = true;
    }
    return tried;
  }

  bound(pod: Pod): void {
    this.#queue.remove(pod.spec.uid);
  }

  /** The pod waits until it is woken. */
  fail(pod: Pod): void {
    const entry = this.#queue.get(pod.spec.uid);
    if (entry) this.#queue.refused(entry);
    this.#cluster.unplace(pod);
    this.#cluster.write(pod, { verdict: `failed attempt ${++this.#failures}` });
  }

  #attempt(pod: Pod): void {
    const { spec } = pod;
    const { cache, machines } = this.#cluster;
    const offered = feasibleNodes(cache, spec);
    const answer = offered.length > 0 ? this.#core.filter(spec, offered) : undefined;
    const nodes = answer?.kind === 'nodes' ? answer.nodes : [];
    const node = bestNode(cache, nodes, nodes.length > 1 ? this.#core.prioritize(spec, nodes) : []);
    if (node === undefined) return this.fail(pod);
    if (!offered.includes(node)) throw new Error(`${spec.name} was given a node that was not offered`);
    this.#cluster.place(pod, machines.get(node));
    if (this.#core.bind(spec.uid, node).kind !== 'accepted') this.fail(pod);
  }
}
