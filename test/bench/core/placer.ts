import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { Cache, type NodeInfo } from '../../../src/kube-scheduler/cache.js';
import { filterFor } from '../../../src/kube-scheduler/filters.js';
import { topologyFilters } from '../../../src/kube-scheduler/relation-filters.js';
import type { Driver } from './driver.js';

const SAMPLE = 100;

/**
 * Joins the model kube-scheduler to the core, and plays the API server. It offers the nominated node if that is feasible,
 * and else a rotating sample of 100 that are. A pod's rules may select only pods of its own application.
 */
export class Placer {
  /** Oldest first. */
  readonly running = new Map<string, PodSpec>();
  readonly #driver: Driver;
  readonly #cache = new Cache();
  /** By application, for those with rules: the model passes over every pod that it is given, at every attempt. */
  readonly #peers = new Map<string, Cache>();
  readonly #nodes: NodeInfo[];
  #cursor = 0;

  constructor(driver: Driver) {
    this.#driver = driver;
    this.#nodes = driver.nodes.map((node) => this.#cache.setNode(node));
  }

  /** Takes every waiting pod through release, `/filter`, `/bind` and its watch events. */
  placeAll(): void {
    const driver = this.#driver;
    for (let waits = 0; driver.core.summary().waitingPods > 0 || driver.core.summary().outstandingGrants > 0;) {
      const { more } = driver.slice();
      if (this.#carryOut() || more) continue;
      if (++waits > 600) throw new Error(`${driver.core.summary().waitingPods} pods were never placed`);
      driver.skip(1000);
    }
  }

  /** Places what can be placed without time passing. */
  settle(): void {
    for (let busy = true; busy;) {
      const { more } = this.#driver.slice();
      busy = this.#carryOut() || more;
    }
  }

  end({ uid, app }: PodSpec): void {
    this.#peers.get(app)?.placed.delete(uid);
    this.#cache.forget(uid);
    this.running.delete(uid);
    this.#driver.timed((core) => core.removePod(uid));
  }

  #carryOut(): boolean {
    const driver = this.#driver;
    let any = false;
    for (let effects = driver.effects(); effects.length > 0; effects = driver.effects()) {
      for (const effect of effects) {
        if (effect.kind === 'release') this.#schedule(driver.core.podSpec(effect.pod.uid)!, effect.hint);
        if (effect.kind !== 'bind') continue;
        const spec = driver.core.podSpec(effect.pod.uid)!;
        const bound = { ...spec, version: spec.version + 1, nodeName: effect.node, stamp: effect.stamp };
        this.running.set(bound.uid, bound);
        driver.timed((core) => {
          core.bindSettled(bound.uid, 'done');
          core.setPod(bound);
        });
      }
      any = true;
    }
    return any;
  }

  #schedule(waiting: PodSpec, nominated?: string): void {
    const spec = { ...waiting, version: waiting.version + 1, gated: undefined };
    const offered = this.#sample(spec, nominated);
    const node = this.#driver.timed((core) => {
      core.released(spec.uid, 'done');
      core.setPod(spec);
      const answer = offered.length > 0 ? core.filter(spec, offered) : undefined;
      return answer?.kind === 'nodes' && core.bind(spec.uid, answer.nodes[0]).kind === 'accepted' && answer.nodes[0];
    });
    if (!node) return;
    if (!offered.includes(node)) throw new Error(`${spec.name} was bound to ${node}, which was not offered`);
    this.#cache.place(spec.relations ? { ...spec, relations: undefined } : spec, node);
    if (spec.relations) this.#peersOf(spec).placed.set(spec.uid, { spec, node });
  }

  #peersOf({ app }: PodSpec): Cache {
    if (!this.#peers.has(app)) this.#peers.set(app, Object.assign(new Cache(), { nodes: this.#cache.nodes }));
    return this.#peers.get(app)!;
  }

  #sample(spec: PodSpec, nominated?: string): string[] {
    const nodes = this.#nodes;
    const fits = filterFor(this.#cache, { ...spec, relations: undefined });
    const rules = spec.relations ? topologyFilters(this.#peersOf(spec), spec) : [];
    const passes = (node: NodeInfo) => fits(node) && !rules.some((rule) => rule(node.spec));
    if (nominated !== undefined && passes(this.#cache.nodes.get(nominated)!)) return [nominated];
    const offered: string[] = [];
    for (let tried = 0; tried < nodes.length && offered.length < SAMPLE; tried++) {
      const node = nodes[(this.#cursor = (this.#cursor + 1) % nodes.length)];
      if (passes(node)) offered.push(node.spec.name);
    }
    return offered;
  }
}
