import type { Effect } from '../../src/core/values/effect.js';
import { keyOf, type Pod } from '../../src/demo/cluster/objects.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { asksOf, canStart } from '../oracle/starts.js';
import type { Check } from './monitor.js';
import type { Job } from './plan.js';
import { isLeaderBehind, type Replica } from './replica.js';
import { snapshotOf } from './snapshot.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** A replacement's room is ready, so this only covers kube-scheduler's back-off. */
const LONGEST_WAIT = 15_000;
const HOUR = 3_600_000;

interface Move {
  readonly uid: string;
  readonly job: Job | undefined;
  readonly at: number;
  readonly leader: Runtime;
}

/**
 * Checks, once the faults have stopped, that defragmentation moves only single pods with a controller, none of them twice
 * in an hour, and that each replacement starts at once. A controller's pods are alike, so any new one is a replacement.
 */
export class DefragmentCheck implements Check {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By namespace and name: the last move, and the moves whose replacement has not been bound. */
  readonly #moves = new Map<string, Move>();
  readonly #open = new Set<string>();
  /** By UID. */
  readonly #createdAt = new Map<string | undefined, number>();
  readonly #bound = new Set<string | undefined>();
  /** By the UID of each replacement. */
  readonly #movedAt = new Map<string | undefined, number>();
  #unmanagedBoundAt = -Infinity;

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => {
      if (effect.kind === 'evict' && effect.reason === 'defragment') this.#check(effect, from);
    });
    for (const { metadata, spec } of world.store.pods.all()) if (spec.nodeName) this.#bound.add(metadata.uid);
    world.store.pods.subscribe(({ type, object }) => {
      if (type === 'ADDED') this.#createdAt.set(object.metadata.uid, world.env.clock.monotonic());
      this.#follow(object);
    });
  }

  look(note: (what: string, limit: number) => void): void {
    const { store, env, preBind } = this.#world;
    for (const key of this.#open) {
      const [pod, { uid, leader, at }] = [store.pods.find(key), this.#moves.get(key)!];
      const job = pod && this.#tenants.jobOf(pod);
      if (!job || pod.metadata.uid === uid) continue;
      const excuses = {
        'a failover': !leader.leading,
        "another scheduler's pod taking room": this.#unmanagedBoundAt >= at && !this.#hasRoomFor(job),
        'its PreBind failing': preBind.isFailing(job),
        'nodes that refuse it for an unseen cause': job.refusedOn,
      };
      if (env.isExcused('defragment', key, excuses)) this.#open.delete(key);
      // The time counts from when the leader can know of the replacement.
      else if (!isLeaderBehind(this.#replicas, leader))
        note(`${pod.metadata.name} was moved, and its replacement waits`, LONGEST_WAIT);
    }
  }

  #hasRoomFor({ name }: Job): boolean {
    const cluster = snapshotOf(this.#world, this.#tenants.jobOf);
    return asksOf(cluster).some((ask) => ask.pods[0].labels?.job === name && canStart(cluster, ask));
  }

  #check({ pod: ref }: Extract<Effect, { kind: 'evict' }>, leader: Runtime): void {
    const { store, env, settings, violated } = this.#world;
    const [key, now] = [keyOf(ref), env.clock.monotonic()];
    const pod = store.pods.find(key);
    if (pod?.metadata.uid !== ref.uid || store.shielded.has(key)) return;
    const job = this.#tenants.ownerOf(pod);
    env.judge('defragment', key);
    if (!settings.defragment.enabled) violated(`${ref.name} is moved, though defragmentation is off`);
    if (!job?.hasReplicaSet || job.gangSize)
      violated(`${ref.name} is moved, though it is in a gang or has no controller`);
    if (now < (this.#movedAt.get(ref.uid) ?? -Infinity) + HOUR) violated(`${ref.name} is moved twice in an hour`);
    this.#moves.set(key, { uid: ref.uid, job, at: now, leader });
    this.#open.add(key);
  }

  #follow(pod: Pod): void {
    const { metadata, spec } = pod;
    if (!spec.nodeName || this.#bound.has(metadata.uid)) return;
    this.#bound.add(metadata.uid);
    if (!this.#tenants.jobOf(pod)) this.#unmanagedBoundAt = this.#world.env.clock.monotonic();
    const job = this.#tenants.ownerOf(pod);
    const key = [...this.#open].find((each) => {
      const move = this.#moves.get(each)!;
      return move.job === job && (each === keyOf(metadata) || this.#createdAt.get(metadata.uid)! >= move.at);
    });
    if (!key) return;
    this.#open.delete(key);
    this.#movedAt.set(metadata.uid, this.#moves.get(key)!.at);
    this.#world.env.count('moved pod that started again');
  }
}
