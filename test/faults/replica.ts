import { KubeScheduler, type Extender, type Offer } from '../../src/demo/cluster/kube-scheduler.js';
import { podManifest } from '../../src/demo/cluster/manifests.js';
import { keyOf } from '../../src/demo/cluster/objects.js';
import { sleep } from '../../src/kube/api/clock.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { BobbinProcess, LEASE } from './bobbin-process.js';
import { ProcessClock } from './virtual-clock.js';
import type { World } from './world.js';

const LEASE_SECONDS = 9;
const RENEW_EVERY = 2000;

interface LeaseSpec {
  readonly holderIdentity?: string;
  readonly acquireTime?: string;
  readonly renewTime?: string;
  readonly leaseTransitions?: number;
}

/** A host with a model kube-scheduler, which takes part in the election, and a real Bobbin beside it. */
export class Replica {
  readonly host: string;
  bobbin: BobbinProcess;
  readonly #world: World;
  #clock!: ProcessClock;
  #lives = 0;
  /** As in client-go, a Lease expires by when its last change was seen, not by the date in it. */
  #leaseChangedAt = 0;
  /** Set while this host's kube-scheduler believes that it leads. */
  #scheduler?: KubeScheduler;

  constructor(world: World, host: string) {
    this.host = host;
    this.#world = world;
    if (world.plan.hasOwnPods) world.store.createPod(podManifest({ namespace: LEASE.namespace, name: host }, {}));
    world.store.leases.subscribe(() => (this.#leaseChangedAt = world.env.clock.monotonic()));
    this.bobbin = new BobbinProcess(world, host);
    this.#startScheduler(0);
  }

  /** Its kube-scheduler leads, and its Bobbin answers. */
  get isScheduling(): boolean {
    return this.#scheduler !== undefined && !this.#clock.frozen && this.bobbin.responsive;
  }

  /** Its Bobbin has a stalled watch or has just been frozen, so it may act on an old view. */
  get isBehind(): boolean {
    const { clock } = this.bobbin;
    return clock.isCatchingUp || [...this.#world.env.stalledWatches].some(({ process }) => process === clock);
  }

  get #identity(): string {
    return `${this.host}_${this.#lives}`;
  }

  get #lease(): LeaseSpec {
    return this.#world.store.leases.find(keyOf(LEASE))?.spec ?? {};
  }

  crashBobbin(downFor: number): void {
    if (this.bobbin.clock.dead) return;
    this.bobbin.crash();
    this.#world.env.clock.after(downFor, () => (this.bobbin = new BobbinProcess(this.#world, this.host)));
  }

  /** One that is told to stop gives the Lease up; one that crashes leaves it to expire. */
  restartScheduler(downFor: number, gracefully = false): void {
    if (gracefully && this.#lease.holderIdentity === this.#identity) this.#writeLease('');
    this.#scheduler?.stop();
    this.#scheduler = undefined;
    this.#clock.kill();
    this.#startScheduler(downFor);
  }

  /** Both processes stop dead, and later go on as if nothing had happened. */
  freeze(duration: number): void {
    this.#clock.freeze(duration);
    this.bobbin.clock.freeze(duration);
  }

  #startScheduler(delay: number): void {
    this.#lives++;
    this.#clock = new ProcessClock(this.#world.env.clock);
    this.#clock.after(delay, () => (this.#world.plan.replicas > 1 ? this.#campaign() : this.#schedule()));
  }

  #campaign(): void {
    this.#clock.after(RENEW_EVERY, () => this.#campaign());
    const { holderIdentity } = this.#lease;
    const expired = this.#clock.monotonic() > this.#leaseChangedAt + LEASE_SECONDS * 1000;
    if (!holderIdentity || expired || holderIdentity === this.#identity) {
      this.#writeLease(this.#identity);
      if (!this.#scheduler) this.#schedule();
    } else if (this.#scheduler) {
      // A deposed kube-scheduler goes on for a while before it notices and exits.
      this.#clock.after(RENEW_EVERY - 1, () => this.restartScheduler(1000));
    }
  }

  #writeLease(holderIdentity: string): void {
    const { holderIdentity: last, leaseTransitions = -1, acquireTime } = this.#lease;
    const passes = holderIdentity !== last && holderIdentity !== '';
    const now = new Date(this.#clock.now()).toISOString();
    if (passes) this.#world.env.count('election');
    if (holderIdentity !== last) this.#world.env.trace?.(`the Lease passes to ${holderIdentity || 'nobody'}`);
    const spec = {
      holderIdentity,
      leaseDurationSeconds: holderIdentity ? LEASE_SECONDS : 1,
      acquireTime: holderIdentity === last ? acquireTime : now,
      renewTime: now,
      leaseTransitions: leaseTransitions + Number(passes),
    };
    this.#world.store.leases.put({ metadata: LEASE, spec });
  }

  #schedule(): void {
    const { store, claims, settings, plan, env, preBind } = this.#world;
    const clock = this.#clock;
    const extender: Extender = {
      filter: (pod, nodes) => this.bobbin.extenderFor(clock).filter(pod, nodes),
      prioritize: (pod, nodes) => this.bobbin.extenderFor(clock).prioritize(pod, nodes),
      bind: async (pod, node) => {
        claims?.allocate(pod, node);
        if (!preBind.fails(pod.metadata.name)) return this.bobbin.extenderFor(clock).bind(pod, node);
        env.count('failed PreBind');
        await sleep(clock, 200);
        throw new Error('running PreBind plugin "VolumeBinding": binding volumes: provisioning failed');
      },
    };
    const lastSkipped = new Map<string, string>();
    const offer: Offer = (pod, feasible) => {
      const { refusedOn } = plan.jobs.find(({ name }) => name === pod.name.split('-')[0]) ?? {};
      const fitting = feasible(plan.offers === 'careless' ? { ...pod, request: {} } : pod);
      const passing = claims?.nodesWithDevicesFor(pod, fitting) ?? fitting;
      const withRoom = passing.filter((node) => !refusedOn?.includes(node));
      if (withRoom.length < passing.length) env.count('unseen refusal');
      if (plan.offers !== 'sample' || withRoom.length < 2) return withRoom;
      // kube-scheduler's sample moves on with each attempt, so it does not miss one node for long.
      const skipped = env.dice.pick(withRoom.filter((node) => node !== lastSkipped.get(pod.uid)));
      lastSkipped.set(pod.uid, skipped);
      return withRoom.filter((node) => node !== skipped);
    };
    this.#scheduler = new KubeScheduler(store, clock, extender, settings.schedulerName, offer);
  }
}

export function isLeaderBehind(replicas: readonly Replica[], leader: Runtime | undefined): boolean {
  return replicas.some(({ bobbin, isBehind }) => bobbin.runtime === leader && isBehind);
}

export function leaderOf(replicas: readonly Replica[]): Runtime | undefined {
  return replicas.find(({ bobbin }) => bobbin.responsive && bobbin.runtime.leading)?.bobbin.runtime;
}
