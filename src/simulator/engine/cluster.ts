import type { NodeSpec } from '../../core/values/node-spec.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { minus, NOTHING, plus, type Resources } from '../../core/values/resources.js';
import type { Scheduler } from '../../core/scheduler.js';
import type { Fate, Period } from './history.js';

export interface Machine {
  readonly spec: NodeSpec;
  /** What requests leave, as kube-scheduler counts it. */
  free: Resources;
  usage: Resources;
}

export interface Pod {
  spec: PodSpec;
  readonly fate: Fate;
  /** Its wait, and then its stay. */
  period: Period;
  /** Where its request is counted: from kube-scheduler's choice until it is gone. */
  machine?: Machine;
}

/** The API server's objects. Every change of a pod reaches the core at once, as a watch with no delay would bring it. */
export class Cluster {
  readonly machines: ReadonlyMap<string, Machine>;
  readonly pods = new Map<string, Pod>();
  readonly #core: Scheduler;
  #version = 0;

  constructor(core: Scheduler, nodes: readonly NodeSpec[]) {
    this.#core = core;
    this.machines = new Map(nodes.map((spec) => [spec.name, { spec, free: spec.allocatable, usage: NOTHING }]));
    for (const spec of nodes) core.setNode(spec);
  }

  write(pod: Pod, change: Partial<PodSpec> = {}): void {
    pod.spec = { ...pod.spec, ...change, version: ++this.#version };
    this.pods.set(pod.spec.uid, pod);
    this.#core.setPod(pod.spec);
  }

  delete(pod: Pod): void {
    this.unseat(pod);
    this.pods.delete(pod.spec.uid);
    this.#core.removePod(pod.spec.uid);
  }

  seat(pod: Pod, machine: Machine | undefined): void {
    this.unseat(pod);
    pod.machine = machine;
    if (machine) machine.free = minus(machine.free, pod.spec.request);
  }

  unseat(pod: Pod): void {
    if (pod.machine) pod.machine.free = plus(pod.machine.free, pod.spec.request);
    pod.machine = undefined;
  }
}
