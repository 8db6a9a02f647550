import { expect } from 'vitest';
import type { Effect } from '../../src/core/values/effect.js';
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import { fits, minus, sum } from '../../src/core/values/resources.js';
import { Scheduler } from '../../src/core/scheduler.js';
import { amounts, nodeOf, type Overrides, podOf, settingsOf, type Size } from './builders.js';

/**
 * The core among a kube-scheduler, an API server and kubelets that answer at once. It checks the invariants after
 * every step. A pod's UID is its name.
 */
export class Rig {
  now = 0;
  core: Scheduler;
  readonly nodes = new Map<string, NodeSpec>();
  readonly pods = new Map<string, PodSpec>();
  readonly effects: Effect[] = [];
  /** Pods that kube-scheduler cannot place, that a disruption budget shields, and that never finish terminating. */
  readonly unplaceable = new Set<string>();
  readonly shielded = new Set<string>();
  readonly stuck = new Set<string>();
  /** Answers in place of the cluster where it returns true. */
  intercept: (effect: Effect) => boolean = () => false;
  onEvicted: (pod: PodSpec) => void = () => {};
  #version = 1;
  #made = 0;

  constructor(overrides: Overrides = {}, nodes: (Size | NodeSpec)[] = []) {
    this.core = new Scheduler(settingsOf(overrides), () => this.now);
    nodes.forEach((node, index) => this.setNode(isSpec(node) ? node : nodeOf(`n${index}`, node)));
  }

  setNode(node: NodeSpec) {
    this.nodes.set(node.name, node);
    this.core.setNode(node);
  }

  removeNode(name: string) {
    this.nodes.delete(name);
    this.core.removeNode(name);
  }

  configure(overrides: Overrides) {
    this.core.configure(settingsOf(overrides));
    return this.run();
  }

  /** Creates a pod, and does not run the cycle. */
  add(name: string, size: Size, rest: Partial<PodSpec> = {}) {
    this.#store(podOf(name, size, { createdAt: this.now, ...rest }));
    return this;
  }

  /** Creates the pods `app-0` and so on of one application. */
  addMany(app: string, count: number, size: Size, rest: Partial<PodSpec> = {}) {
    for (let index = 0; index < count; index++) this.add(`${app}-${index}`, size, { app, ...rest });
    return this;
  }

  /** Creates a pod that Bobbin bound earlier. */
  running(name: string, size: Size, nodeName: string, rest: Partial<PodSpec> = {}) {
    const { queue = 'q', app = name, user = 'ns/default', class: podClass = 'guaranteed' } = rest;
    const stamp = { queue: `root.${queue}`, app, user, class: podClass };
    return this.add(name, size, { gated: false, nodeName, stamp, startedAt: this.now, ...rest });
  }

  /** Creates a pod like that one, as its controller would. */
  recreate({ name, size, queue, app, priority, gangSize, role, user, class: podClass }: PodSpec) {
    const rest = { queue, app, priority, gangSize, role, user, class: podClass };
    this.add(`${name.split('+')[0]}+${this.#made++}`, size, rest);
  }

  patch(name: string, change: Partial<PodSpec>) {
    const pod = this.pods.get(name);
    if (pod) this.#store({ ...pod, ...change });
    return this;
  }

  remove(...names: string[]) {
    for (const name of names) {
      this.pods.delete(name);
      this.core.removePod(name);
    }
    return this;
  }

  sample(node: string, usage: Size, window = 15_000) {
    this.core.setSamples([{ node, usage: amounts(usage), from: this.now - window, to: this.now }]);
    return this;
  }

  /** A new process, which lists the cluster. */
  restart() {
    this.core = new Scheduler(this.core.settings, () => this.now);
    for (const pod of [...this.pods.values()].reverse()) this.core.setPod(pod, true);
    this.core.keepPods(new Set(this.pods.keys()), this.#version);
    for (const node of this.nodes.values()) this.core.setNode(node);
    return this;
  }

  /** Lets that many milliseconds pass, and the core do all that it will in them. */
  run(duration = 0) {
    const until = this.now + duration;
    for (let steps = 0; ; steps++) {
      expect(steps, 'the core comes to rest').toBeLessThan(50_000);
      const next = this.core.cycle();
      const effects = this.core.takeEffects();
      this.effects.push(...effects);
      for (const effect of effects) if (!this.intercept(effect)) this.#carryOut(effect);
      const breaches = this.core.audit();
      if (breaches.length > 0) throw new Error(breaches.join('\n'));
      if (effects.length > 0 || next <= this.now) continue;
      if (this.now === until) return this;
      this.now = Math.min(next, until);
    }
  }

  nodeOf = (name: string) => this.pods.get(name)?.nodeName;
  reason = (name: string) => this.core.pod(name)?.refusal;
  stateOf = (name: string) => this.core.pod(name)?.state;

  /** The names of the pods that hold room, and begin so. */
  bound(prefix = '') {
    const pods = [...this.pods.values()];
    return pods.filter((pod) => pod.nodeName && !pod.finished && pod.name.startsWith(prefix)).map((pod) => pod.name);
  }

  queue(path = 'q', partition = '') {
    const full = path === 'root' ? path : `root.${path}`;
    return this.core.queues().find((each) => each.path === full && each.partition === partition)!;
  }

  seen<K extends Effect['kind']>(kind: K) {
    return this.effects.filter((effect): effect is Extract<Effect, { kind: K }> => effect.kind === kind);
  }

  /** The pods that the effects of that kind were about, in order. */
  names(kind: Effect['kind']) {
    return this.seen(kind).map(({ pod }) => pod.name);
  }

  /** kube-scheduler tries the pod. */
  attempt(name: string) {
    const pod = this.pods.get(name);
    if (!pod || pod.nodeName || pod.gated) return;
    const offered = [...this.nodes.values()].filter((node) => this.#fits(pod, node)).map((node) => node.name);
    if (this.unplaceable.has(name) || offered.length === 0) return void this.patch(name, { verdict: 'no node' });
    const answer = this.core.filter(pod, offered);
    if (answer.kind === 'nodes') this.core.bind(name, answer.nodes[0]);
  }

  #fits(pod: PodSpec, node: NodeSpec) {
    const there = [...this.pods.values()].filter((each) => each.nodeName === node.name && !each.finished);
    return fits(pod.request, minus(node.allocatable, sum(there.map((each) => each.request))));
  }

  #store(pod: PodSpec) {
    const stored = { ...pod, version: ++this.#version };
    this.pods.set(pod.uid, stored);
    this.core.setPod(stored);
  }

  #carryOut(effect: Effect) {
    const { uid } = effect.pod;
    const pod = this.pods.get(uid);
    if (!pod) return;
    const verdict = this.shielded.has(uid) ? 'refused' : 'done';
    switch (effect.kind) {
      case 'release':
        this.patch(uid, { gated: false }).core.released(uid, 'done');
        return this.attempt(uid);
      case 'bind':
        this.core.bindSettled(uid, 'done');
        return void this.patch(uid, { nodeName: effect.node, stamp: effect.stamp, startedAt: this.now });
      case 'check-eviction':
        return this.core.evictionChecked(uid, verdict);
      case 'warn':
      case 'spare':
        return void this.patch(uid, { warned: effect.kind === 'warn' });
      case 'evict':
        this.core.evictionSettled(uid, verdict);
        if (verdict === 'refused') return;
        if (this.stuck.has(uid)) return void this.patch(uid, { terminatesAt: this.now + 30_000 });
        this.remove(uid);
        return this.onEvicted(pod);
      case 'promote':
        this.core.promotionSettled(uid, 'done');
        return void this.patch(uid, { class: 'guaranteed', request: pod.size });
      default:
    }
  }
}

function isSpec(node: Size | NodeSpec): node is NodeSpec {
  return typeof node === 'object' && 'allocatable' in node;
}
