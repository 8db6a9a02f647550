import type { Resources } from '../../src/core/values/resources.js';
import type { Settings } from '../../src/core/values/settings.js';
import { amountsOf, holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { WRITE_DEADLINE } from '../../src/kube/api/cluster.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { lineOf, mayUse, partitionOf, queueSettings, unlentCpuOf } from '../oracle/queues.js';
import { footprintOf } from './claims.js';
import type { Job } from './plan.js';
import { classOf, isAbandoned, maxOf, queueOf, Recount } from './recount.js';
import { isLeaderBehind, leaderOf, type Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** A config that a reload replaced. The bindings that Bobbin had decided on under it may still be written. */
interface Superseded {
  readonly settings: Settings;
  readonly at: number;
  readonly granted: ReadonlySet<string | undefined>;
}

/** Checks, as each binding and each promotion lands, that it takes no queue past its max and no node past its size. */
export class LimitCheck {
  readonly #world: World;
  readonly #tenants: Tenants;
  readonly #classByUid = new Map<string | undefined, string>();
  readonly #superseded: Superseded[] = [];
  /** By UID: the config under which a promotion was last asked for. */
  readonly #promotedUnder = new Map<string | undefined, Settings>();
  /** UIDs. If their node comes back, or has and a stalled watch hides that, their queue may have been given their room already. */
  readonly #abandoned = new Set<string | undefined>();
  readonly #evicted = new Set<string | undefined>();
  /** UIDs of the pods that a reload took from Bobbin before they were bound. */
  readonly #leftBehind = new Set<string | undefined>();
  /** By node name. A deleted node's pods stay in its partition. */
  readonly #lastLabels = new Map<string | undefined, Record<string, string>>();
  /** By the UID of a pod whose node has been deleted: the processes that had listed the cluster by then. */
  readonly #witnesses = new Map<string | undefined, Runtime[]>();
  /** By UID: the process that last asked for its binding or promotion. */
  readonly #deciders = new Map<string | undefined, Runtime>();

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    this.#world = world;
    this.#tenants = tenants;
    world.listeners.push(({ kind, pod }) => kind === 'promote' && this.#promotedUnder.set(pod.uid, world.settings));
    world.listeners.push(({ kind, pod }, from) => {
      if (kind === 'evict') this.#evicted.add(pod.uid);
      if (kind === 'bind' || kind === 'promote') this.#deciders.set(pod.uid, from);
    });
    world.store.nodes.subscribe(({ type, object: { metadata } }) => {
      if (type !== 'DELETED') return;
      this.#lastLabels.set(metadata.name, metadata.labels!);
      const ready = replicas.map(({ bobbin }) => bobbin.runtime).filter((runtime) => runtime.ready);
      for (const pod of world.store.pods.all())
        if (pod.spec.nodeName === metadata.name) this.#witnesses.set(pod.metadata.uid, ready);
    });
    const mayLookAbandoned = ({ metadata, spec }: Pod) =>
      metadata.deletionTimestamp && this.#lastLabels.has(spec.nodeName) && isLeaderBehind(replicas, leaderOf(replicas));
    const noteIfAbandoned = (pod: Pod) =>
      (isAbandoned(world.store, pod) || mayLookAbandoned(pod)) && this.#abandoned.add(pod.metadata.uid);
    world.store.nodes.subscribe(() => world.store.pods.all().forEach(noteIfAbandoned));
    world.store.pods.subscribe(({ type, object: pod }) => {
      noteIfAbandoned(pod);
      this.#noteIfLeftBehind(pod);
      const job = tenants.jobOf(pod);
      if (!job || type === 'DELETED' || !holdsRoom(pod) || this.#isOutsider(pod)) return;
      const [before, now] = [this.#classByUid.get(pod.metadata.uid), classOf(pod, job)];
      if (before === now) return;
      this.#classByUid.set(pod.metadata.uid, now);
      world.env.count(before ? 'promotion' : `${job.kind} bind`);
      if (job.rule && !before) world.env.count(`bind with ${job.rule.kind}`);
      this.#check(pod, job, before ? 'promoting' : 'binding');
    });
  }

  /** To be called at a reload, with the old config and the pods that Bobbin has granted. */
  supersede(settings: Settings, granted: readonly Pod[]): void {
    const { store, env } = this.#world;
    const uids = new Set(granted.map(({ metadata }) => metadata.uid));
    this.#superseded.push({ settings, at: env.clock.monotonic(), granted: uids });
    for (const pod of store.pods.all()) this.#noteIfLeftBehind(pod);
  }

  #noteIfLeftBehind(pod: Pod): void {
    const { ownerOf, jobOf } = this.#tenants;
    if (!pod.spec.nodeName && ownerOf(pod) && !jobOf(pod)) this.#leftBehind.add(pod.metadata.uid);
  }

  /** It passed the verbs as unmanaged, so it is like a pod that someone else bound: nobody asked about limits. */
  #isOutsider({ metadata }: Pod): boolean {
    return this.#leftBehind.has(metadata.uid) && !metadata.annotations?.[CHARGED_QUEUE];
  }

  #check(pod: Pod, job: Job, act: 'binding' | 'promoting'): void {
    const { store, env, settings } = this.#world;
    const partitionOfPod = ({ spec }: Pod) => {
      const labels = store.nodes.find(spec.nodeName ?? '')?.metadata.labels ?? this.#lastLabels.get(spec.nodeName);
      return partitionOf(settings, labels && { labels });
    };
    const recountOf = (counts: (pod: Pod) => boolean) =>
      new Recount(
        store.pods.all().filter((each) => !this.#isOutsider(each) && counts(each)),
        (each) =>
          this.#abandoned.has(each.metadata.uid) || this.#tenants.isBeingMoved(each)
            ? undefined
            : this.#tenants.jobOf(each),
      );
    const isUnknown = ({ metadata }: Pod) =>
      env.isExcused('max', metadata.name, {
        'a node that went before the leader had listed it':
          settings.partitionLabel &&
          this.#witnesses.get(metadata.uid)?.includes(this.#deciders.get(pod.metadata.uid)!) === false,
      });
    const recount = recountOf((each) => partitionOfPod(each) === partitionOfPod(pod) && !isUnknown(each));
    const compare = (holder: string, size: Resources, used: Resources, limitOf: (resource: string) => number) => {
      for (const resource in size) {
        if (size[resource] === 0 || (used[resource] ?? 0) <= limitOf(resource)) continue;
        const figures = `${resource} ${used[resource]} of ${limitOf(resource)}`;
        this.#world.violated(`${act} ${pod.metadata.name} took ${holder}: ${figures}`);
      }
    };

    const stamped = pod.metadata.annotations?.[CHARGED_QUEUE];
    if (!stamped || (stamped !== job.queue && stamped !== job.movesTo?.queue))
      this.#world.violated(`${pod.metadata.name} of ${job.queue} is stamped ${stamped}`);

    const earlier = this.#superseded
      .filter(({ at, granted }) => granted.has(pod.metadata.uid) || env.clock.monotonic() <= at + WRITE_DEADLINE)
      .map((each) => each.settings);
    const configs = [
      settings,
      ...(act === 'binding' ? earlier : [this.#promotedUnder.get(pod.metadata.uid) ?? settings]),
    ];
    // A promotion adds no device to those of both classes, which a lowered max may have left above it.
    const usedIn = (count: Recount, path: string) =>
      act === 'promoting' ? count.of('guaranteed', path) : count.againstMax(classOf(pod, job), path);
    for (const path of lineOf(queueOf(pod, job))) {
      compare(`queue ${path} past its max`, job.size, usedIn(recount, path), (resource) =>
        Math.max(...configs.map((config) => maxOf(config, path)[resource] ?? Infinity)),
      );
      const totalMax = queueSettings(settings, path)?.totalMax;
      if (!totalMax) continue;
      env.count('check of a totalMax');
      const used = usedIn(
        recountOf(() => true),
        path,
      );
      compare(`queue ${path} past its totalMax`, job.size, used, (resource) => totalMax[resource] ?? Infinity);
    }

    const unlent = unlentCpuOf(settings, 'root.c');
    if (unlent > 0 && queueOf(pod, job) !== 'root.c' && classOf(pod, job) === 'guaranteed') {
      env.count('check of a lendingLimit');
      // Room that a victim is leaving may be the part that is kept.
      const staying = recountOf(({ metadata }) => !this.#evicted.has(metadata.uid));
      const lendable = this.#world.plan.nodes.reduce((sum, { size }) => sum + size.cpu, -unlent);
      compare('room that is never lent', { cpu: job.size.cpu }, staying.of('guaranteed', 'root.org'), () => lendable);
    }

    const node = store.nodes.find(pod.spec.nodeName ?? '');
    if (!node) return;
    if (act === 'binding' && !mayUse(settings, queueOf(pod, job), partitionOfPod(pod)!))
      this.#world.violated(`${pod.metadata.name} was bound to ${node.metadata.name}, outside its partitionOrder`);
    const [name, allocatable] = [node.metadata.name, amountsOf(node.status.allocatable)];
    const requested = recountOf(({ spec }) => spec.nodeName === name).of('requested', name);
    compare(`node ${name} past its allocatable`, footprintOf(pod), requested, (resource) => allocatable[resource] ?? 0);
  }
}
