import type { Effect, PodRef } from '../../src/core/values/effect.js';
import { holdsRoom, keyOf, type Pod } from '../../src/demo/cluster/objects.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { againstGuarantee, allocated, guaranteeOf, isUnder, lineOf, partitionOf } from '../oracle/queues.js';
import { asksOf } from '../oracle/starts.js';
import type { Check } from './monitor.js';
import type { Job } from './plan.js';
import { outstays, queueOf, shareMax } from './recount.js';
import { isLeaderBehind, type Replica } from './replica.js';
import { snapshotOf } from './snapshot.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** Without faults, the members of a gang that starts are bound within this time. */
const BOUND_TOGETHER = 1000;

interface PromisedStart {
  readonly pod: PodRef;
  readonly job: Job;
  readonly queue: string;
  readonly leader: Runtime;
  readonly startsBy: number;
  /** Each node that its job has reserved since. It has none if it only waits for headroom. */
  readonly nodes: Set<string | undefined>;
  /** What has happened since that may break a promise. */
  readonly excuses: Record<string, boolean>;
}

/**
 * Checks, once the faults have stopped, that a pod is bound by the first time that it was given. An excuse must be seen
 * in the cluster, and concern the pod's own job, the nodes that it has reserved or a max over it.
 */
export class PromiseCheck implements Check {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By UID. */
  readonly #open = new Map<string, PromisedStart>();
  readonly #boundAt = new Map<string | undefined, number>();

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    for (const { metadata } of world.store.pods.all().filter(holdsRoom)) this.#boundAt.set(metadata.uid, -Infinity);
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => this.#follow(effect, from));
    world.store.nodes.subscribe(({ type, object: { metadata, spec } }) => {
      if (type === 'DELETED' || spec.unschedulable || 'taints' in spec)
        this.#note('losing its node', (each) => countsOn(each, metadata.name));
    });
    world.store.pods.subscribe(({ type, object: pod }) => {
      const { uid = '' } = pod.metadata;
      const job = tenants.ownerOf(pod);
      if (pod.spec.nodeName && this.#open.delete(uid)) world.env.count('promise kept');
      else if (type === 'DELETED') this.#open.delete(uid);
      if (job?.movesTo) this.#note('a move', (each) => each.job === job && each.queue !== queueOf(pod, job));
      if (type === 'DELETED' && job?.drives)
        this.#note('losing its driver', (each) => each.job.driver?.name === job.name);
      if (pod.metadata.deletionTimestamp && job?.gangSize) this.#note('losing a member', (each) => each.job === job);
      if (pod.metadata.deletionTimestamp && job?.hasWrongImage && pod.status.containerStatuses?.[0]?.state?.waiting)
        this.#note("its job's wrong image", (each) => each.job === job);
      if (job?.gangSize && this.#heals(pod, job)) this.#note('a healing gang', (each) => this.#isInTheWay(pod, each));
      if (holdsRoom(pod) && !tenants.jobOf(pod))
        this.#note('an unmanaged pod on its node', (each) => countsOn(each, pod.spec.nodeName));
    });
  }

  look(): void {
    const { env, store, preBind, violated } = this.#world;
    if (this.#open.size === 0) return;
    const isServing = (leader: Runtime) =>
      leader.leading && this.#replicas.some((each) => each.bobbin.runtime === leader && each.isScheduling);
    for (const promise of this.#open.values()) this.#addNodes(promise);
    this.#note('a failover', ({ leader }) => !isServing(leader));
    this.#note("its leader's watch being behind", ({ leader }) => isLeaderBehind(this.#replicas, leader));
    this.#note('its PreBind failing', ({ job }) => preBind.isFailing(job));
    this.#note('nodes that refuse it for an unseen cause', ({ job }) => job.refusedOn !== undefined);
    for (const pod of store.pods.all().filter((each) => outstays(each, env.clock.now())))
      this.#note('a pod in its way that outstays its end', (each) => this.#isInTheWay(pod, each));
    for (const pod of store.pods.all().filter(({ metadata }) => preBind.isFailingPod(metadata.name))) {
      const grantOf = ({ core }: Runtime, uid = '') => (core.hasGrant(uid) ? core.brief(uid)?.node : undefined);
      this.#note('a pod in its way that PreBind delays', (each) => {
        const node = grantOf(each.leader, pod.metadata.uid);
        return node !== undefined && this.#isInTheWay(pod, each, node);
      });
    }
    for (const [uid, { pod, startsBy, excuses }] of this.#open) {
      const late = env.clock.now() - startsBy;
      if (late <= 0) continue;
      this.#open.delete(uid);
      if (!env.isExcused('promise', pod.name, excuses))
        violated(`${pod.name} has not started, ${late / 1000} s after the time that it was promised`);
    }
  }

  #follow(effect: Effect, leader: Runtime): void {
    const pod = this.#world.store.pods.find(keyOf(effect.pod));
    const job = pod?.metadata.uid === effect.pod.uid ? this.#tenants.jobOf(pod) : undefined;
    if (!job) return;
    if (effect.kind === 'reservation' && effect.change === 'yielded') {
      const cause = this.#betterThan(job, queueOf(pod!, job));
      if (cause) this.#note(cause, (each) => each.job === job);
    } else if (effect.kind === 'promised' && !pod!.spec.nodeName && !this.#open.has(effect.pod.uid)) {
      const { startsBy, queue } = effect;
      const promise = { pod: effect.pod, job, queue, leader, startsBy, nodes: new Set<string>(), excuses: {} };
      this.#open.set(effect.pod.uid, promise);
      this.#addNodes(promise);
      this.#world.env.judge('promise', effect.pod.name);
    }
  }

  /** Whether the pod has just been bound, to a gang whose other members had been running below its minimum. */
  #heals(pod: Pod, job: Job): boolean {
    const { store, env } = this.#world;
    if (!pod.spec.nodeName || this.#boundAt.has(pod.metadata.uid)) return false;
    this.#boundAt.set(pod.metadata.uid, env.clock.monotonic());
    const others = store.pods
      .all()
      .filter((each) => each !== pod && holdsRoom(each) && this.#tenants.ownerOf(each) === job);
    const ranBefore = ({ metadata }: Pod) => this.#boundAt.get(metadata.uid)! < env.clock.monotonic() - BOUND_TOGETHER;
    return others.length < job.gangSize! && others.some(ranBefore);
  }

  #addNodes({ job, leader, nodes }: PromisedStart): void {
    for (const { name, reservedFor } of leader.core.nodes())
      if (reservedFor.some((pod) => pod.name.startsWith(`${job.name}-`))) nodes.add(name);
  }

  #isInTheWay(pod: Pod, promise: PromisedStart, node = pod.spec.nodeName): boolean {
    const job = this.#tenants.jobOf(pod);
    const sharesMax = job && shareMax(this.#world.settings, promise.queue, queueOf(pod, job));
    return sharesMax || countsOn(promise, node);
  }

  /** What waits that a promise to the job yields to. */
  #betterThan(job: Job, queue: string): string | undefined {
    const cluster = snapshotOf(this.#world, this.#tenants.jobOf);
    const rivals = asksOf(cluster).filter(
      ({ pods: [pod] }) => pod.labels?.job !== job.name && pod.class === 'guaranteed',
    );
    const mates = rivals.filter(({ leaf }) => leaf === queue);
    if (mates.some(({ pods }) => pods[0].priority > job.priority)) return 'a higher priority';
    if (rivals.some(({ members }) => members.length > 0)) return 'a healing gang';
    const partitions = [...new Set(cluster.nodes.map((node) => partitionOf(cluster.settings, node)))];
    const isOwed = rivals.some(({ leaf, pods }) =>
      lineOf(leaf)
        .filter((path) => !isUnder(path, queue))
        .some((path) => partitions.some((each) => againstGuarantee(cluster, path, each, pods, 'most').within.length)),
    );
    if (isOwed) return 'a queue that is owed room';
    const isOwedMate = (partition: string) =>
      mates.some(({ pods }) =>
        lineOf(queue)
          .slice(1)
          .some((path) => againstGuarantee(cluster, path, partition, pods, 'most').within.length),
      ) &&
      cluster.pods.some((pod) => {
        if (!pod.leaf || pod.leaf === queue || !pod.nodeName) return false;
        return (
          allocated(cluster, pod.leaf, partition, 'cpu') >
          (guaranteeOf(cluster, pod.leaf, partition, 'cpu', 'least') ?? 0)
        );
      });
    const reclaims = cluster.settings.reclaim.enabled && partitions.some(isOwedMate);
    return reclaims ? 'a pod of its queue that reclaims from a borrower' : undefined;
  }

  #note(cause: string, applies: (promise: PromisedStart) => boolean): void {
    for (const promise of this.#open.values()) if (applies(promise)) promise.excuses[cause] = true;
  }
}

/** A pod that only waits for headroom counts on finding any node. */
function countsOn({ nodes }: PromisedStart, node?: string): boolean {
  return nodes.size === 0 || nodes.has(node);
}
