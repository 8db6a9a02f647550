import { expect } from 'vitest';
import type { Effect } from '../../src/core/values/effect.js';
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Labels } from '../../src/core/values/relations.js';
import { Scheduler } from '../../src/core/scheduler.js';
import { KubeScheduler } from '../oracle/kube-scheduler.js';
import { nodesFor } from '../oracle/plugins.js';
import { amounts, nodeOf, type Overrides, podOf, settingsOf, type Size } from './builders.js';

/** What a controller's pods have in common. */
const TEMPLATE: readonly (keyof PodSpec)[] = [
  ...(['namespace', 'labels', 'constraints', 'relations', 'softPreferences', 'neverPreempts', 'priority'] as const),
  ...(['queue', 'app', 'role', 'user', 'statedUser', 'class', 'gangSize', 'nodePolicy', 'preferNodes'] as const),
  ...(['gang', 'rank', 'topologyRequired', 'topologyPreferred', 'appMinimum', 'controller', 'controllerUid'] as const),
  ...(['timeLimit', 'grace'] as const),
];

/**
 * The core among a kube-scheduler, an API server and kubelets that answer at once. It checks the invariants after
 * every step, and that each binding is one that kube-scheduler allows. A pod's UID is its name.
 */
export class Rig {
  now = 0;
  core: Scheduler;
  readonly nodes = new Map<string, NodeSpec>();
  readonly pods = new Map<string, PodSpec>();
  readonly namespaces = new Map<string, Labels>();
  readonly effects: Effect[] = [];
  /** Pods that a disruption budget shields, and that never finish terminating. */
  readonly shielded = new Set<string>();
  readonly stuck = new Set<string>();
  /** By pod or application: the nodes that kube-scheduler refuses it, for a cause that Bobbin cannot see. */
  readonly refusals = new Map<string, readonly string[] | 'all'>();
  /** Whether kube-scheduler tries a failed pod again unasked: after a change of the cluster, and every five minutes. */
  retries = false;
  /** Answers in place of the cluster where it returns true. */
  intercept: (effect: Effect) => boolean = () => false;
  onEvicted: (pod: PodSpec) => void = () => {};
  /** Called between two slices of the cycle, when it has more to do at once. */
  onPause: () => void = () => {};
  readonly #kubeScheduler = new KubeScheduler(this);
  #version = 1;
  #made = 0;

  constructor(overrides: Overrides = {}, nodes: (Size | NodeSpec)[] = []) {
    this.core = new Scheduler(settingsOf(overrides), () => this.now);
    nodes.forEach((node, index) => this.setNode(isSpec(node) ? node : nodeOf(`n${index}`, node)));
  }

  setNode(node: NodeSpec) {
    this.nodes.set(node.name, node);
    this.core.setNode(node);
    this.#kubeScheduler.stir();
  }

  removeNode(name: string) {
    this.nodes.delete(name);
    this.core.removeNode(name);
    this.#kubeScheduler.stir();
  }

  setNamespace(name: string, labels: Labels) {
    this.namespaces.set(name, labels);
    this.core.setNamespace(name, labels);
    return this;
  }

  /** From now on kube-scheduler refuses those nodes, or all, to the pod or application of that name. */
  refuse(name: string, nodes: readonly string[] | 'all' = 'all') {
    this.refusals.set(name, nodes);
    return this;
  }

  refuses({ name, app }: PodSpec, node: NodeSpec) {
    const refused = [this.refusals.get(name), this.refusals.get(app)];
    return refused.some((nodes) => nodes === 'all' || nodes?.includes(node.name));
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
  recreate(pod: PodSpec) {
    const rest = Object.fromEntries(TEMPLATE.filter((key) => key in pod).map((key) => [key, pod[key]]));
    this.add(`${pod.name.split('+')[0]}+${this.#made++}`, pod.size, rest);
  }

  patch(name: string, change: Partial<PodSpec>) {
    const pod = this.pods.get(name);
    if (pod) this.#store({ ...pod, ...change });
    return this;
  }

  remove(...names: string[]) {
    for (const name of names) {
      if (this.pods.get(name)?.nodeName) this.#kubeScheduler.stir();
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
  restart(listFirst = () => {}) {
    this.core = new Scheduler(this.core.settings, () => this.now);
    listFirst();
    for (const [name, labels] of this.namespaces) this.core.setNamespace(name, labels);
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
      const wake = this.core.cycle();
      const effects = this.core.takeEffects();
      this.effects.push(...effects);
      for (const effect of effects) if (!this.intercept(effect)) this.#carryOut(effect);
      const next = Math.min(wake, this.retries ? this.#kubeScheduler.retry() : Infinity);
      const breaches = this.core.audit();
      if (breaches.length > 0) throw new Error(breaches.join('\n'));
      if (wake <= this.now) this.onPause();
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
    this.#kubeScheduler.attempt(name);
  }

  /** The nodes that kube-scheduler would offer for the pod now. */
  offered(name: string) {
    return nodesFor(this.pods.get(name)!, this.#kubeScheduler.snapshot);
  }

  #store(pod: PodSpec) {
    const stored = { ...pod, version: ++this.#version };
    this.pods.set(pod.uid, stored);
    this.core.setPod(stored);
    if (pod.nodeName) this.#kubeScheduler.stir();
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
        this.#kubeScheduler.checkBinding(pod, effect.node);
        this.core.bindSettled(uid, 'done');
        return void this.patch(uid, { nodeName: effect.node, stamp: effect.stamp, startedAt: this.now });
      case 'abort-bind':
        return this.#kubeScheduler.bindFailed(pod, effect.refusal);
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
