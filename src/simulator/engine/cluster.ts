import type { NodeSpec } from '../../core/values/node-spec.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { NOTHING, type Resources } from '../../core/values/resources.js';
import type { Scheduler } from '../../core/scheduler.js';
import { Cache, type NodeInfo } from '../../kube-scheduler/cache.js';
import type { Fate, Period } from './history.js';

export interface Machine {
  readonly node: Readonly<NodeInfo>;
  usage: Resources;
}

export interface Pod {
  spec: PodSpec;
  readonly fate: Fate;
  /** The pod's current period: first its wait, and then its time on a node. */
  period: Period;
  /** Where its request is counted: from kube-scheduler's choice until it is gone. */
  machine?: Machine;
}

/** The API server's objects. Every change of a pod reaches the core at once, as a watch with no delay would bring it. */
export class Cluster {
  /** kube-scheduler's view of them, which never lags. */
  readonly cache = new Cache();
  readonly machines: ReadonlyMap<string, Machine>;
  readonly pods = new Map<string, Pod>();
  readonly #core: Scheduler;
  #version = 0;

  constructor(core: Scheduler, nodes: readonly NodeSpec[]) {
    this.#core = core;
    this.machines = new Map(nodes.map((spec) => [spec.name, { node: this.cache.setNode(spec), usage: NOTHING }]));
    for (const spec of nodes) core.setNode(spec);
  }

  write(pod: Pod, change: Partial<PodSpec> = {}): void {
    pod.spec = { ...pod.spec, version: ++this.#version, ...change };
    this.pods.set(pod.spec.uid, pod);
    if (pod.machine) this.place(pod, pod.machine);
    this.#core.setPod(pod.spec);
  }

  delete(pod: Pod): void {
    this.unplace(pod);
    this.pods.delete(pod.spec.uid);
    this.#core.removePod(pod.spec.uid);
  }

  place(pod: Pod, machine: Machine | undefined): void {
    pod.machine = machine;
    if (machine) this.cache.place(pod.spec, machine.node.spec.name);
  }

  unplace(pod: Pod): void {
    this.cache.forget(pod.spec.uid);
    pod.machine = undefined;
  }
}
