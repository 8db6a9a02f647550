import { barrier } from '../../core/values/constraints.js';
import { dominantShare, fits, minus } from '../../core/values/resources.js';
import type { Scheduler } from '../../core/scheduler.js';
import type { Cluster, Machine, Pod } from './cluster.js';

/** Tries a pod when it is created ungated, released or woken, and calls the core's verbs as the extender protocol does. */
export class KubeScheduler {
  readonly #core: Scheduler;
  readonly #cluster: Cluster;
  #active = new Set<Pod>();
  #failures = 0;

  constructor(core: Scheduler, cluster: Cluster) {
    this.#core = core;
    this.#cluster = cluster;
  }

  enqueue(pod: Pod): void {
    this.#active.add(pod);
  }

  /** Whether there was a pod to try. */
  run(): boolean {
    const active = this.#active;
    if (active.size === 0) return false;
    this.#active = new Set();
    for (const pod of active) if (!pod.machine && !pod.spec.gated && !pod.spec.foreignGate) this.#attempt(pod);
    return true;
  }

  /** The pod waits until it is woken. */
  fail(pod: Pod): void {
    this.#cluster.unseat(pod);
    this.#cluster.write(pod, { verdict: `failed attempt ${++this.#failures}` });
  }

  #attempt(pod: Pod): void {
    const { spec } = pod;
    const feasible: string[] = [];
    for (const machine of this.#cluster.machines.values()) {
      if (fits(spec.request, machine.free) && !barrier(spec.constraints, machine.spec))
        feasible.push(machine.spec.name);
    }
    const answer = feasible.length > 0 ? this.#core.filter(spec, feasible) : undefined;
    const machine = answer?.kind === 'nodes' ? this.#choose(pod, answer.nodes) : undefined;
    if (!machine) return this.fail(pod);
    if (!feasible.includes(machine.spec.name)) throw new Error(`${spec.name} was given a node that was not offered`);
    this.#cluster.seat(pod, machine);
    if (this.#core.bind(spec.uid, machine.spec.name).kind !== 'accepted') this.fail(pod);
  }

  /** The core's scores decide; among equals the least requested node does, as with the stock scoring. */
  #choose(pod: Pod, names: readonly string[]): Machine | undefined {
    const scores = names.length > 1 ? this.#core.prioritize(pod.spec, names) : [];
    let best: Machine | undefined;
    let most = -Infinity;
    names.forEach((name, index) => {
      const machine = this.#cluster.machines.get(name);
      if (!machine) return;
      const { allocatable } = machine.spec;
      const score = (scores[index] ?? 0) - dominantShare(minus(allocatable, machine.free), allocatable);
      if (score > most) [best, most] = [machine, score];
    });
    return best;
  }
}
