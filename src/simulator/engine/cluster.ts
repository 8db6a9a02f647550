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
  readonly machines = new Map<string, Machine>();
  readonly pods = new Map<string, Pod>();
  /** The names of the nodes that have had a pod. */
  readonly used = new Set<string>();
  readonly #core: Scheduler;
  #version = 0;

  constructor(core: Scheduler, nodes: readonly NodeSpec[]) {
    this.#core = core;
    for (const spec of nodes) this.addNode(spec);
  }

  /** Grows with every write of a pod. */
  get version(): number {
    return this.#version;
  }

  addNode(spec: NodeSpec): void {
    this.machines.set(spec.name, { node: this.cache.setNode(spec), usage: NOTHING });
    this.#core.setNode(spec);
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
    if (!machine) return;
    this.cache.place(pod.spec, machine.node.spec.name);
    this.used.add(machine.node.spec.name);
  }

  unplace(pod: Pod): void {
    this.cache.forget(pod.spec.uid);
    pod.machine = undefined;
  }
}
