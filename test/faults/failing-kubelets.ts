import { holdsRoom, keyOf, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { type Check, LONGEST_UNTRACKED } from './monitor.js';
import { FAULTS_END, type Job } from './plan.js';
import type { World } from './world.js';

type Failure = 'wrong image' | 'refusal';

const REFUSED = { phase: 'Failed', reason: 'UnexpectedAdmissionError' };

export const isRefused = ({ status }: Pod) => (status as typeof REFUSED).reason === REFUSED.reason;

/**
 * Fails the pods that are bound with a wrong image, or to a node that refuses pods. Checks that the first give their
 * room back, and that a replica which has seen a refusal sends none of that job's later pods there for a while.
 */
export class FailingKubelets implements Check {
  readonly #world: World;
  readonly #ownerOf: (pod: Pod) => Job | undefined;
  /** By UID. */
  readonly #failures = new Map<string | undefined, Failure | undefined>();
  readonly #createdAt = new Map<string | undefined, number>();
  /** By application and node: when the replica first saw a refusal. */
  readonly #refusals = new WeakMap<Runtime, Map<string, number>>();

  constructor(world: World, ownerOf: (pod: Pod) => Job | undefined) {
    const { store, env, listeners } = world;
    this.#world = world;
    this.#ownerOf = ownerOf;
    store.pods.subscribe(({ object: { metadata } }) => {
      if (!this.#createdAt.has(metadata.uid)) this.#createdAt.set(metadata.uid, env.clock.monotonic());
    });
    listeners.push((effect, from) => {
      if (effect.kind === 'evict' && effect.reason === 'start-failed') env.count('failed start');
      if (effect.kind !== 'rejected' && effect.kind !== 'bind') return;
      const [seen, now] = [this.#refusals.get(from) ?? new Map<string, number>(), env.clock.monotonic()];
      const job = world.plan.jobs.find(({ name }) => effect.pod.name.startsWith(`${name}-`));
      const key = `${job?.driver?.name ?? job?.name} ${effect.node}`;
      const since = seen.get(key);
      if (effect.kind === 'rejected') this.#refusals.set(from, seen.set(key, since ?? now));
      else if (since !== undefined && !job?.movesTo && this.#createdAt.get(effect.pod.uid)! > since) {
        if (now < since + 5 * world.settings.grants.maxBackoff)
          world.violated(`${effect.pod.name} is bound to ${effect.node}, which has just refused a pod of its job`);
      }
    });
  }

  /** Whether the pod, which is bound, will never start. The first call for such a pod sets its failure off. */
  fails(pod: Pod): boolean {
    const { uid } = pod.metadata;
    if (!this.#failures.has(uid)) {
      const failure = this.#failureOf(pod);
      this.#failures.set(uid, failure);
      if (failure) this.#world.env.clock.after(100, () => this.#report(pod, failure));
    }
    return this.#failures.get(uid) !== undefined;
  }

  look(note: (what: string, limit: number) => void): void {
    const { store, settings } = this.#world;
    for (const pod of store.pods.all()) {
      const { uid, name, deletionTimestamp, annotations } = pod.metadata;
      if (this.#failures.get(uid) !== 'wrong image' || deletionTimestamp || !annotations?.[CHARGED_QUEUE]) continue;
      note(`${name} (${uid}) cannot start, and holds room`, settings.jobs.startTimeout + LONGEST_UNTRACKED);
    }
  }

  #failureOf(pod: Pod): Failure | undefined {
    const { env, plan } = this.#world;
    const [job, now] = [this.#ownerOf(pod), env.clock.monotonic()];
    // Only a pod that Bobbin bound is evicted, so any other would hold up the run.
    if (!job || !pod.metadata.annotations?.[CHARGED_QUEUE] || now > FAULTS_END) return undefined;
    if (plan.nodes.some(({ name, refusesPods }) => refusesPods && name === pod.spec.nodeName)) return 'refusal';
    return job.hasWrongImage ? 'wrong image' : undefined;
  }

  #report({ metadata }: Pod, failure: Failure): void {
    const { store, env } = this.#world;
    const current = () => [store.pods.find(keyOf(metadata))].find((pod) => pod?.metadata.uid === metadata.uid);
    const pod = current();
    if (!pod || !holdsRoom(pod)) return;
    env.count(failure === 'refusal' ? 'refusal by a kubelet' : failure);
    const waiting = { containerStatuses: [{ name: 'main', state: { waiting: { reason: 'ImagePullBackOff' } } }] };
    const status = failure === 'refusal' ? REFUSED : waiting;
    store.pods.put({ ...pod, status: { ...pod.status, ...status } as Pod['status'] });
    // Its controller replaces a pod that was refused.
    if (failure === 'refusal') env.clock.after(500, () => current() && store.pods.remove(keyOf(metadata)));
  }
}
