import type { Effect } from '../../../src/core/values/effect.js';
import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { randomStream } from '../../../src/simulator/random.js';
import { podOf, ZONE } from '../../core/builders.js';
import { Driver } from '../core/driver.js';
import type { Run } from '../run.js';
import { type Mix, NODES, PODS_A_JOB, QUIET } from './mix.js';

/** Seconds. The first are left out of the figures: they hold the first look at the backlog. */
const [SETTLING, MEASURED] = [6, 10];
const QUIET_PODS_A_SECOND = 10;
const UNREACHABLE = [{ key: 'node.kubernetes.io/unreachable', value: '', effect: 'NoSchedule' }];

export interface Outcome {
  /** Milliseconds in the core: for each pod of the backlog as it is taken in, and for each event after that. */
  readonly intake: number;
  readonly anEvent: number;
  /** Of each of the quiet queue's pods, from its creation to its binding. Infinity if it was never bound. */
  readonly waits: readonly number[];
  readonly longestStall: number;
}

/**
 * A full cluster with a backlog, under a fixed stream of events. It plays the API server, the Job controller and a
 * kube-scheduler that takes every granted node. The clock runs while the core does, so a full thread makes pods wait.
 */
export class Load {
  readonly #mix: Mix;
  readonly #run: Run;
  readonly #driver: Driver;
  readonly #random: () => number;
  /** By application: the jobs' pods that are bound. */
  readonly #running = new Map<string, Set<string>>();
  readonly #waits = new Map<string, number>();
  #made = 0;
  #jobs = 0;
  #longestStall = 0;

  constructor(mix: Mix, run: Run) {
    [this.#mix, this.#run] = [mix, run];
    this.#random = randomStream(mix.seed, 'events');
    const nodes = Array.from({ length: NODES }, (_, index) => mix.node(index));
    this.#driver = new Driver({ config: mix.config, nodes }, run);
  }

  measure(): Outcome {
    const driver = this.#driver;
    for (let index = 0; index < NODES; index++) this.#hold(index);
    gc!();
    const before = driver.spent;
    while (this.#jobs < this.#mix.backlog) this.#submit();
    const intake = (driver.spent - before) / (this.#mix.backlog * PODS_A_JOB);
    this.#play(this.#eventsOf(SETTLING), SETTLING);
    this.#waits.clear();
    this.#longestStall = 0;
    const [events, settled] = [[...this.#eventsOf(MEASURED), ...this.#lossOfZone()], driver.spent];
    this.#play(events, MEASURED);
    const [anEvent, longestStall] = [(driver.spent - settled) / events.length, this.#longestStall];
    this.#play([], 1);
    driver.audit();
    return { intake, anEvent, waits: [...this.#waits.values()], longestStall };
  }

  /** Each second a job ends and one is submitted, and ten small pods come and go; as do five unmanaged ones. */
  #eventsOf(seconds: number): Event[] {
    const events: Event[] = [];
    const some = (aSecond: number) => Array.from({ length: aSecond * seconds }, () => this.#random() * seconds * 1000);
    const visit = (after: number, create: (uid: string, at: number) => void) => {
      const uid = `pod-${this.#made++}`;
      events.push({ after, happen: (at) => create(uid, at) });
      events.push({ after: after + 1000, happen: () => this.#waits.get(uid) !== Infinity && this.#remove(uid) });
    };
    for (const after of some(1)) events.push({ after, happen: () => this.#endJob() });
    for (const after of some(1)) events.push({ after, happen: () => this.#submit() });
    for (const after of some(QUIET_PODS_A_SECOND)) {
      visit(after, (uid, createdAt) => {
        this.#waits.set(uid, Infinity);
        this.#set(podOf(uid, { cpu: 100 }, { queue: QUIET, createdAt }));
      });
    }
    for (const after of this.#mix.has('churn') ? some(5) : []) {
      const where = { nodeName: `node-${Math.floor(this.#random() * NODES)}`, gated: false, queue: undefined };
      visit(after, (uid) => this.#set(podOf(uid, { cpu: 50 }, { ...where, schedulerName: 'default-scheduler' })));
    }
    return events;
  }

  #lossOfZone(): Event[] {
    const lost = this.#mix.has('lost-zone') ? this.#driver.nodes.filter(({ labels }) => labels[ZONE] === 'zone-0') : [];
    return lost.map((node, index) => ({
      after: 3000 + 10 * index,
      happen: () => this.#call((core) => core.setNode({ ...node, closed: true, taints: UNREACHABLE })),
    }));
  }

  /** As the service does, it takes in all that has come between two slices of the cycle. */
  #play(events: readonly Event[], seconds: number): void {
    const driver = this.#driver;
    const [began, left] = [driver.now, events.toSorted((a, b) => b.after - a.after)];
    const nextAt = () => began + Math.ceil(left.at(-1)?.after ?? seconds * 1000);
    while (left.length > 0 || driver.now < nextAt()) {
      this.#run.checkTime();
      while (left.length > 0 && nextAt() <= driver.now) {
        const at = nextAt();
        left.pop()!.happen(at);
      }
      const dueAt = this.#call((core) => core.cycle());
      if (!this.#answer()) driver.skip(Math.max(0, Math.min(dueAt, nextAt()) - driver.now));
    }
  }

  /** Whether there was anything to answer. */
  #answer(): boolean {
    const { core } = this.#driver;
    const resumed = core.jobsToResume();
    for (const template of resumed) this.#open(template, false);
    let any = resumed.length > 0;
    for (let effects = core.takeEffects(); effects.length > 0; effects = core.takeEffects()) {
      for (const effect of effects) this.#carryOut(effect);
      any = true;
    }
    return any;
  }

  #carryOut(effect: Effect): void {
    const [{ core, now }, { uid }] = [this.#driver, effect.pod];
    const old = core.podSpec(uid);
    if (!old) return;
    const spec = { ...old, version: old.version + 1, gated: false };
    if (effect.kind === 'release') {
      this.#call(() => core.released(uid, 'done'));
      this.#set(spec);
      const node = core.hasGrant(uid) ? core.pod(uid)?.node : undefined;
      if (node && this.#call(() => core.filter(spec, [node])).kind === 'nodes') this.#call(() => core.bind(uid, node));
    } else if (effect.kind === 'bind') {
      this.#call(() => core.bindSettled(uid, 'done'));
      this.#start({ ...spec, nodeName: effect.node, stamp: effect.stamp, startedAt: now, acceptedAt: now });
    } else if (effect.kind === 'check-eviction') this.#call(() => core.evictionChecked(uid, 'done'));
    else if (effect.kind === 'evict') {
      this.#call(() => core.evictionSettled(uid, 'done'));
      this.#running.get(old.app)?.delete(uid);
      this.#remove(uid);
    }
  }

  #hold(index: number): void {
    const { size, ...job } = this.#mix.holder(index);
    const stamp = { queue: job.queue!, app: job.app!, user: job.user!, class: 'guaranteed' } as const;
    const at = this.#driver.now - Math.floor(this.#random() * 3_000_000);
    const times = { createdAt: at, startedAt: at, acceptedAt: at };
    for (let rank = 0; rank < PODS_A_JOB; rank++) {
      const nodeName = `node-${(index + 7 * rank) % NODES}`;
      this.#start(podOf(`${job.app}-${rank}`, size, { ...job, ...times, stamp, nodeName, gated: false }));
    }
  }

  #submit(): void {
    const { size, ...job } = this.#mix.job(this.#jobs++);
    const own = { uid: job.app, controller: 'Job', controllerUid: job.app, createdAt: this.#driver.now };
    const template = podOf(`job/${job.app}`, size, { ...job, ...own });
    this.#open(template, this.#mix.has('held-jobs') && this.#call((core) => core.holdsJob(template, PODS_A_JOB)));
  }

  #open(job: PodSpec, isHeld: boolean): void {
    if (isHeld || job.expected) this.#set({ ...job, expected: { count: PODS_A_JOB, isHeld, hasDeadline: false } });
    for (let rank = 0; !isHeld && rank < PODS_A_JOB; rank++) {
      const name = `${job.app}-${rank}`;
      this.#set({ ...job, uid: name, name, expected: undefined, createdAt: this.#driver.now });
    }
  }

  #start(spec: PodSpec): void {
    this.#set(spec);
    if (spec.queue !== QUIET)
      this.#running.set(spec.app, (this.#running.get(spec.app) ?? new Set<string>()).add(spec.uid));
    else if (this.#waits.has(spec.uid)) this.#waits.set(spec.uid, this.#driver.now - spec.createdAt);
  }

  /** Run times are learnt from pods that succeed, and not from those that are deleted. */
  #endJob(): void {
    const [app, pods] = [...this.#running][Math.floor(this.#random() * this.#running.size)];
    this.#running.delete(app);
    if (this.#driver.core.podSpec(app)) this.#remove(app);
    for (const uid of pods) {
      if (this.#mix.has('estimates')) this.#set({ ...this.#driver.core.podSpec(uid)!, finished: 'succeeded' });
      this.#remove(uid);
    }
  }

  #set(spec: PodSpec): void {
    this.#call((core) => core.setPod(spec));
  }

  #remove(uid: string): void {
    this.#call((core) => core.removePod(uid));
  }

  #call<T>(call: (core: Driver['core']) => T): T {
    const before = this.#driver.spent;
    const result = this.#driver.timed(call);
    this.#longestStall = Math.max(this.#longestStall, this.#driver.spent - before);
    return result;
  }
}

interface Event {
  /** Milliseconds from the start of the stream. */
  readonly after: number;
  readonly happen: (at: number) => unknown;
}
