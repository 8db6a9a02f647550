import type { Resources } from '../../src/core/values/resources.js';
import type { Settings } from '../../src/core/values/settings.js';
import { amountsOf, holdsRoom, requestsOf, type Pod } from '../../src/demo/cluster/objects.js';
import { WRITE_DEADLINE } from '../../src/kube/api/cluster.js';
import { CHARGED_QUEUE } from '../../src/kube/names.js';
import type { Job } from './plan.js';
import { classOf, lineOf, maxOf, Recount } from './recount.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

/** A config that a reload replaced. What Bobbin had decided under it may still be written. */
interface Superseded {
  readonly settings: Settings;
  readonly at: number;
  readonly decided: ReadonlySet<string | undefined>;
}

/** Checks, as each binding and each promotion lands, that it takes no queue past its max and no node past its size. */
export class LimitCheck {
  readonly #world: World;
  readonly #tenants: Tenants;
  readonly #classByUid = new Map<string | undefined, string>();
  readonly #superseded: Superseded[] = [];
  /** UIDs of the pods that a reload took from Bobbin before they were bound. */
  readonly #leftBehind = new Set<string | undefined>();

  constructor(world: World, tenants: Tenants) {
    this.#world = world;
    this.#tenants = tenants;
    world.store.pods.subscribe(({ type, object: pod }) => {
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

  /** To be called at a reload, with the old config and the pods that Bobbin has granted or may be promoting. */
  supersede(settings: Settings, decided: readonly Pod[]): void {
    const { store, env } = this.#world;
    const uids = new Set(decided.map(({ metadata }) => metadata.uid));
    this.#superseded.push({ settings, at: env.clock.monotonic(), decided: uids });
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

  #check(pod: Pod, job: Job, act: string): void {
    const { store, env, settings } = this.#world;
    const recount = new Recount(
      store.pods.all().filter((each) => !this.#isOutsider(each)),
      this.#tenants.jobOf,
    );
    const compare = (holder: string, size: Resources, used: Resources, limitOf: (resource: string) => number) => {
      for (const resource in size) {
        if (size[resource] === 0 || used[resource] <= limitOf(resource)) continue;
        const figures = `${resource} ${used[resource]} of ${limitOf(resource)}`;
        this.#world.violated(`${act} ${pod.metadata.name} took ${holder}: ${figures}`);
      }
    };

    const stamped = pod.metadata.annotations?.[CHARGED_QUEUE];
    if (stamped !== job.queue) this.#world.violated(`${pod.metadata.name} of ${job.queue} is stamped ${stamped}`);

    const configs = this.#superseded
      .filter(({ at, decided }) => decided.has(pod.metadata.uid) || env.clock.monotonic() <= at + WRITE_DEADLINE)
      .map((each) => each.settings)
      .concat(settings);
    for (const path of lineOf(job.queue)) {
      compare(`queue ${path} past its max`, job.size, recount.againstMax(classOf(pod, job), path), (resource) =>
        Math.max(...configs.map((config) => maxOf(config, path)[resource] ?? Infinity)),
      );
    }

    const node = store.nodes.find(pod.spec.nodeName ?? '');
    if (!node) return;
    const [name, allocatable] = [node.metadata.name, amountsOf(node.status.allocatable)];
    const requested = recount.of('requested', name);
    compare(`node ${name} past its allocatable`, requestsOf(pod), requested, (resource) => allocatable[resource] ?? 0);
  }
}
