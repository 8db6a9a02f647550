import type { Scheduler } from '../../src/core/scheduler.js';
import type { NodeSpec } from '../../src/core/values/node-spec.js';
import type { PodSpec } from '../../src/core/values/pod-spec.js';
import type { Refusal } from '../../src/core/values/refusal.js';
import type { Labels } from '../../src/core/values/relations.js';
import { reasonOf } from '../../src/http/extender/results.js';
import { causeIn, SIGNATURE } from '../../src/kube/objects/pod-status.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { nodesFor, reasonsAgainst, type Snapshot, verdictFor } from './plugins.js';

const FIRST_BACKOFF = 1000;
const MAX_BACKOFF = 10_000;
const RETRY_AFTER = 5 * 60_000;

/** What it reads and writes. */
export interface Surroundings {
  readonly now: number;
  readonly core: Scheduler;
  readonly nodes: ReadonlyMap<string, NodeSpec>;
  readonly pods: ReadonlyMap<string, PodSpec>;
  readonly namespaces: ReadonlyMap<string, Labels>;
  refuses(pod: PodSpec, node: NodeSpec): boolean;
  patch(uid: string, change: Partial<PodSpec>): unknown;
}

/** A kube-scheduler made of the plain plugins, which calls the core directly. */
export class KubeScheduler {
  readonly #world: Surroundings;
  /** By UID: the node of each pod whose `/bind` call is open. */
  readonly #assumed = new Map<string, string>();
  /** By UID: the pods whose last attempt failed. */
  readonly #failed = new Map<string, { at: number; times: number; stirred: boolean }>();

  constructor(world: Surroundings) {
    this.#world = world;
  }

  /** The cluster as it sees it, with the assumed pods on their nodes. */
  get snapshot(): Snapshot {
    const world = this.#world;
    const pods = [...world.pods.values()].map((pod) =>
      !pod.nodeName && this.#isAssumed(pod.uid) ? { ...pod, nodeName: this.#assumed.get(pod.uid) } : pod,
    );
    const refuses = (pod: PodSpec, node: NodeSpec) => world.refuses(pod, node);
    return { nodes: [...world.nodes.values()], pods, namespaces: world.namespaces, refuses };
  }

  attempt(uid: string): void {
    const { core, pods } = this.#world;
    const pod = pods.get(uid);
    if (!pod || !isWaiting(pod) || this.#isAssumed(uid)) return;
    const { snapshot } = this;
    const offered = nodesFor(pod, snapshot);
    if (offered.length === 0) return this.#fail(pod, verdictFor(pod, snapshot));
    const answer = core.filter(pod, offered);
    if (answer.kind === 'refused') return this.#fail(pod, verdictFor(pod, snapshot, reasonOf(answer)));
    if (answer.kind === 'unmanaged') return;
    const stray = answer.nodes.find((node) => !offered.includes(node));
    if (stray) throw new Error(`/filter passed ${pod.name} for ${stray}, which was not offered`);
    this.#assumed.set(uid, answer.nodes[0]);
    const bound = core.bind(uid, answer.nodes[0]);
    if (bound.kind === 'refused') this.bindFailed(pod, bound.refusal);
  }

  bindFailed(pod: PodSpec, refusal: Refusal): void {
    if (!this.#assumed.delete(pod.uid)) return;
    this.stir();
    if (!pod.nodeName) this.#fail(pod, SIGNATURE + describeRefusal(refusal));
  }

  /** Throws unless the pod was assumed on that node or, where a test called `/bind` itself, may go there now. */
  checkBinding(pod: PodSpec, name: string): void {
    const assumed = this.#assumed.get(pod.uid);
    if (assumed === name) return;
    const node = this.#world.nodes.get(name);
    const reasons = node ? reasonsAgainst(pod, node, this.snapshot) : ['there is no such node'];
    if (assumed) reasons.push(`it was assumed on ${assumed}`);
    if (reasons.length > 0) throw new Error(`${pod.name} is bound to ${name}, but: ${reasons.join(', ')}`);
  }

  /** The cluster has changed in a way that may help a pod that failed. */
  stir(): void {
    for (const failure of this.#failed.values()) failure.stirred = true;
  }

  /** Tries again the pods whose time has come. Returns when to call it next, which is now if it tried any. */
  retry(): number {
    const { now, pods } = this.#world;
    let next = Infinity;
    for (const [uid, failure] of [...this.#failed]) {
      const pod = pods.get(uid);
      if (!pod || !isWaiting(pod)) this.#failed.delete(uid);
      if (!this.#failed.has(uid) || this.#isAssumed(uid)) continue;
      const backoff = Math.min(MAX_BACKOFF, FIRST_BACKOFF * 2 ** (failure.times - 1));
      const due = failure.at + (failure.stirred ? backoff : RETRY_AFTER);
      next = Math.min(next, Math.max(now, due));
      if (due > now) continue;
      Object.assign(failure, { at: now, stirred: false });
      this.attempt(uid);
    }
    return next;
  }

  /** A call also ends with no answer, as when the core restarts, or with one that a test gave in the cluster's place. */
  #isAssumed(uid: string): boolean {
    return this.#assumed.has(uid) && this.#world.core.pod(uid)?.state === 'binding';
  }

  #fail(pod: PodSpec, verdict: string): void {
    const times = (this.#failed.get(pod.uid)?.times ?? 0) + 1;
    this.#assumed.delete(pod.uid);
    this.#failed.set(pod.uid, { at: this.#world.now, times, stirred: false });
    if (verdict !== pod.verdict) this.#world.patch(pod.uid, { verdict, cause: causeIn(verdict) });
  }
}

function isWaiting({ nodeName, gated, foreignGate, terminatesAt, finished }: PodSpec): boolean {
  return !nodeName && !gated && !foreignGate && terminatesAt === undefined && !finished;
}
