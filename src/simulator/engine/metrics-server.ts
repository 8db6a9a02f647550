import { mapAmounts, plus, type Resources } from '../../core/values/resources.js';
import type { Scheduler } from '../../core/scheduler.js';
import type { Cluster, Machine } from './cluster.js';

/** After a change and the warm-up, this many samples are enough for the core to call a node hot. */
const SETTLING_SAMPLES = 6;

/**
 * Samples nodes on a grid of `metricsInterval`, leaving out the samples that cannot change a decision. Usage only
 * moves when a pod starts or stops, so the last sample before an event can be worked out when the event comes. The
 * clock stops for a sample only while opportunistic pods wait for things to settle. An idle node is sampled once:
 * when that goes stale its requests stand in, and they are as little.
 */
export class MetricsServer {
  readonly #core: Scheduler;
  readonly #watched: Set<Machine>;
  readonly #everySample: boolean;
  #sampledAt = -Infinity;
  #settledAt = -Infinity;

  constructor(core: Scheduler, cluster: Cluster, everySample: boolean) {
    this.#core = core;
    this.#watched = new Set(cluster.machines.values());
    this.#everySample = everySample;
  }

  /** When the clock must stop for a sample, if nothing else happens first. */
  next(opportunisticPods: number): number {
    const tick = this.#sampledAt + this.#core.settings.metricsInterval;
    return this.#everySample || (opportunisticPods > 0 && tick <= this.#settledAt) ? tick : Infinity;
  }

  /** Gives the core the last sample due. Call it before anything else happens at `now`. */
  catchUp(now: number): void {
    const interval = this.#core.settings.metricsInterval;
    const to = now - (now % interval);
    if (to <= this.#sampledAt) return;
    this.#sampledAt = to;
    const samples = [...this.#watched].map((machine) => {
      const [{ spec, free }, usage] = [machine.node, machine.usage];
      if (free.pods === spec.allocatable.pods && !this.#everySample) this.#watched.delete(machine);
      const most = (name: string): number => Math.min(usage[name] ?? 0, spec.allocatable[name] ?? 0);
      return {
        node: spec.name,
        usage: mapAmounts({ cpu: 0, memory: 0 }, (_, name) => most(name)),
        from: to - interval,
        to,
      };
    });
    this.#core.setSamples(samples);
  }

  /** A pod starts (1) or stops (-1) using this much. */
  change(machine: Machine | undefined, usage: Resources, sign: 1 | -1, now: number): void {
    if (!machine) return;
    machine.usage = plus(machine.usage, usage, sign);
    this.#watched.add(machine);
    this.unsettle(now);
  }

  unsettle(now: number): void {
    const { metricsInterval, opportunistic } = this.#core.settings;
    this.#settledAt = now + opportunistic.warmUp + SETTLING_SAMPLES * metricsInterval;
  }
}
