import type { Effect } from '../../src/core/values/effect.js';
import { isFinished, keyOf } from '../../src/demo/cluster/objects.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { allocated, guaranteeOf, inherited, isUnder, lineOf, partitionOf, queueSettings } from '../oracle/queues.js';
import { FAULTS_END, GPU, type Job } from './plan.js';
import { isLeaderBehind, type Replica } from './replica.js';
import { snapshotOf } from './snapshot.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

const MOST_EVICTIONS = 5;
/** An event that was delayed as the faults ended arrives within this time. */
const LAST_DELAY = 5000;
/** A surplus member that was chosen apart from its gang follows the gang within this time. */
const NEXT_REVIEW = 500;

/**
 * Checks, once the faults have stopped, that evictions do not go round in a circle, and spare pods within their
 * `minRunTime` or their queue's guarantee. A pod's replacement has its name, and a pod that has finished is not made again.
 */
export class EvictionCheck {
  /** When a pod was last evicted, or the check began. */
  lastEviction: number;
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By the names of a victim and of its preemptor. */
  readonly #times = new Map<string, number>();
  /** By UID. */
  readonly #boundAt = new Map<string | undefined, number>();
  readonly #gangEvictedAt = new Map<Job | undefined, number>();

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    const { store, env, listeners } = world;
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
    this.lastEviction = env.clock.monotonic();
    for (const { metadata, spec } of store.pods.all()) if (spec.nodeName) this.#boundAt.set(metadata.uid, -Infinity);
    store.pods.subscribe(({ object: { metadata, spec } }) => {
      if (spec.nodeName && !this.#boundAt.has(metadata.uid)) this.#boundAt.set(metadata.uid, env.clock.monotonic());
    });
    listeners.push((effect, from) => effect.kind === 'evict' && this.#check(effect, from));
  }

  #check({ pod, preemptor, reason, queue, grounds }: Extract<Effect, { kind: 'evict' }>, leader: Runtime): void {
    const { store, env, settings, violated } = this.#world;
    const current = store.pods.find(keyOf(pod));
    const isRefused = store.shielded.has(keyOf(pod)) && current?.status.phase === 'Running';
    // Bobbin reads the pod before it evicts, and leaves one that has just finished.
    if (current?.metadata.uid !== pod.uid || isRefused || isFinished(current)) return;
    this.lastEviction = env.clock.monotonic();
    env.count('eviction in the recovery');
    const cause = preemptor ? `for ${preemptor.name}` : `as ${reason}`;
    const times = (this.#times.get(`${pod.name} ${cause}`) ?? 0) + 1;
    this.#times.set(`${pod.name} ${cause}`, times);
    // The longest that PreBind fails has room for that many tries, with their back-off. The next one is not in vain.
    const preemptorJob = this.#world.plan.jobs.find(({ name }) => preemptor?.name.startsWith(`${name}-`));
    const most = MOST_EVICTIONS + Number(preemptorJob !== undefined && this.#world.preBind.hasFailed(preemptorJob));
    if (times > most) violated(`${pod.name} has been evicted ${times} times ${cause}`);
    env.judge('eviction', pod.name);
    const isBehind = env.clock.monotonic() < FAULTS_END + LAST_DELAY || isLeaderBehind(this.#replicas, leader);
    const isUnjust = reason === 'guarantee' && !this.#borrows(queue, grounds.node, preemptor?.uid, leader);
    const job = this.#tenants.ownerOf(current);
    if (grounds.together > 1) this.#gangEvictedAt.set(job, this.lastEviction);
    const isLastOfGang = grounds.together === 1 && this.lastEviction < this.#gangEvictedAt.get(job)! + NEXT_REVIEW;
    const excuses = { "its leader's watch being behind": isBehind, 'its gang having just gone': isLastOfGang };
    if (isUnjust && !env.isExcused('eviction', pod.name, excuses))
      violated(`${pod.name} is evicted for a guarantee, though its queue is within its own`);

    const least = inherited(settings, queue, 'minRunTime') ?? 0;
    if (least === 0 || (reason !== 'guarantee' && reason !== 'priority') || grounds.together > 1) return;
    env.count('eviction after a minRunTime');
    // The API server cuts a start time to whole seconds.
    const ran = env.clock.monotonic() - this.#boundAt.get(pod.uid)!;
    if (ran < least - 1000) violated(`${pod.name} is evicted ${ran / 1000} s into a minRunTime of ${least / 1000} s`);
  }

  /** A pod counts against its queue from its grant on. */
  #borrows(queue: string, nodeName: string, preemptor: string | undefined, { core }: Runtime): boolean {
    const bound = snapshotOf(this.#world, this.#tenants.jobOf);
    const pods = bound.pods.map((pod) =>
      core.hasGrant(pod.uid) ? { ...pod, nodeName: core.brief(pod.uid)?.node } : pod,
    );
    const cluster = { ...bound, pods };
    const partition = partitionOf(
      cluster.settings,
      cluster.nodes.find(({ name }) => name === nodeName),
    );
    const held = (name: string) => allocated(cluster, queue, partition, name);
    const guarantee = (name: string, path = queue) => guaranteeOf(cluster, path, partition, name, 'least') ?? 0;
    // A part of the CPUs comes with the same part of the pod slots that unmanaged pods leave. A daemon may take one.
    const unmanagedOn = (node: string) => pods.filter((pod) => !pod.leaf && pod.nodeName === node).length;
    const slots = cluster.nodes
      .filter((node) => partitionOf(cluster.settings, node) === partition && node.taints.length === 0)
      .reduce((sum, { name, allocatable }) => sum + allocatable.pods - Math.max(1, unmanagedOn(name)), 0);
    const hogsSlots = held('pods') > (slots * guarantee('cpu')) / guarantee('cpu', 'root');
    // Under `fair`, what a third queue leaves is kept only against a sibling that has as much for its weight.
    const leaf = cluster.pods.find(({ uid }) => uid === preemptor)?.leaf ?? queue;
    const rival = lineOf(leaf).find((path) => !isUnder(path, queue)) ?? queue;
    const level = (path: string, name: string) =>
      allocated(cluster, path, partition, name) / (queueSettings(cluster.settings, path)?.weight ?? 1);
    const isAboveRival = (name: string) =>
      held(name) > (guaranteeOf(cluster, queue, partition, name, 'plain') ?? 0) &&
      level(queue, name) > level(rival, name);
    return hogsSlots || ['cpu', 'memory', GPU].some((name) => held(name) > guarantee(name) || isAboveRival(name));
  }
}
