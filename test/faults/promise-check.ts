import type { Effect, PodRef } from '../../src/core/values/effect.js';
import { holdsRoom, keyOf, type Pod } from '../../src/demo/cluster/objects.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import type { Job } from './plan.js';
import { lineOf, Recount } from './recount.js';
import type { Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { Check } from './monitor.js';
import type { World } from './world.js';

interface PromisedStart {
  readonly pod: PodRef;
  readonly job: Job;
  readonly leader: Runtime;
  readonly startsBy: number;
}

/** Checks, once the faults have stopped, that a pod is bound by the first time that it was given, or has an excuse. */
export class PromiseCheck implements Check {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By UID. */
  readonly #open = new Map<string, PromisedStart>();
  /** By the UID of each victim: that of the pod for which it was chosen. */
  readonly #preemptors = new Map<string, string | undefined>();

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
    world.listeners.push((effect, from) => this.#follow(effect, from));
    world.store.nodes.subscribe(({ type }) => type !== 'ADDED' && this.#excuse('a lost node'));
    world.store.pods.subscribe(({ type, object: pod }) => {
      const { uid = '' } = pod.metadata;
      const job = tenants.ownerOf(pod);
      if (pod.spec.nodeName && this.#open.delete(uid)) world.env.count('promise kept');
      else if (type === 'DELETED') this.#open.delete(uid);
      if (type === 'DELETED' && job?.drives)
        this.#excuse('its lost driver', (each) => each.job.driver?.name === job.name);
      if (pod.spec.nodeName && job && !tenants.jobOf(pod)) this.#excuse('an unmanaged pod');
    });
  }

  look(): void {
    const { env, failingPreBind, violated } = this.#world;
    const isServing = (leader: Runtime) =>
      leader.leading && this.#replicas.some((each) => each.bobbin.runtime === leader && each.isScheduling);
    this.#excuse('a failover', ({ leader }) => !isServing(leader));
    if (failingPreBind.size > 0) this.#excuse('a pod that kube-scheduler fails');
    for (const [uid, { pod, startsBy }] of this.#open) {
      if (env.clock.now() <= startsBy) continue;
      this.#open.delete(uid);
      violated(
        `${pod.name} has not started, ${(env.clock.now() - startsBy) / 1000} s after the time that it was promised`,
      );
    }
  }

  #follow(effect: Effect, leader: Runtime): void {
    const pod = this.#world.store.pods.find(keyOf(effect.pod));
    const job = pod?.metadata.uid === effect.pod.uid ? this.#tenants.jobOf(pod) : undefined;
    if (effect.kind === 'overdue') this.#excuse('a pod that outstays', (each) => each.leader === leader);
    else if (effect.kind === 'lapsed') this.#excuse('a pod that kube-scheduler fails', (each) => each.job === job);
    else if (effect.kind === 'check-eviction') {
      this.#preemptors.set(effect.pod.uid, effect.preemptor?.uid);
      if (job?.gangSize) this.#excuse('its gang losing a member', (each) => each.job === job);
    } else if (effect.kind === 'passed-over' && effect.cause === 'stuck') {
      const preemptor = this.#preemptors.get(effect.pod.uid);
      this.#excuse('a victim that outstays its grace', (each) => each.pod.uid === preemptor);
    } else if (effect.kind === 'reservation' && effect.change === 'yielded' && job) {
      const cause = this.#betterThan(job, leader);
      if (cause) this.#excuse(cause, (each) => each.job === job);
    } else if (effect.kind === 'promised' && job && !pod!.spec.nodeName && !this.#open.has(effect.pod.uid)) {
      this.#open.set(effect.pod.uid, { pod: effect.pod, job, leader, startsBy: effect.startsBy });
    }
  }

  /** What waits that a promise to the job yields to. */
  #betterThan(job: Job, { core }: Runtime): string | undefined {
    const pods = this.#world.store.pods.all();
    const jobsOf = (counts: (pod: Pod) => boolean) =>
      pods.filter(counts).flatMap((pod) => this.#tenants.jobOf(pod) ?? []);
    const rivals = jobsOf(({ spec }) => !spec.nodeName).filter((each) => each !== job && each.kind !== 'opportunistic');
    const mates = rivals.filter(({ queue }) => queue === job.queue);
    // The core's own total already holds every grant of the cycle in which the promise yielded.
    const bound = new Recount(pods, this.#tenants.jobOf);
    const isOwed = (path: string) => {
      const { guaranteed } = core.queues().find((each) => each.path === path)!;
      return !lineOf(job.queue).includes(path) && (bound.of('guaranteed', path).cpu ?? 0) < (guaranteed.cpu ?? 0);
    };
    if (mates.some(({ priority }) => priority > job.priority)) return 'a higher priority';
    if (rivals.some((each) => each.gangSize && jobsOf(holdsRoom).includes(each))) return 'a healing gang';
    return rivals.some(({ queue }) => lineOf(queue).some(isOwed)) ? 'a queue that is owed room' : undefined;
  }

  #excuse(cause: string, applies: (promise: PromisedStart) => boolean = () => true): void {
    for (const [uid, promise] of this.#open)
      if (applies(promise) && this.#open.delete(uid)) this.#world.env.count(`promise excused by ${cause}`);
  }
}
