import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { Owner, PodSpec } from '../../core/values/pod-spec.js';
import { sleep } from '../../kube/api/clock.js';
import type { Clock } from '../clock.js';
import { Slicer } from '../slicer.js';
import { FairLine } from './fair-line.js';
import type { Recorder } from './recorder.js';
import { gistOf, ownerStarted, ownerWaits, podWaits } from './wait-notices.js';

const SWEEP_EVERY = 2000;
/** Sweeps of a very long backlog are further apart, which bounds their share of the CPU: 5 s behind 50,000. */
const REST_A_POD = 0.1;
/** A pod that starts sooner than this costs no Event. */
const QUIET = 3500;
/** The time between two looks at a pod that has been told. It doubles with each Event, so a flapping reason fades. */
const FIRST_GAP = 5000;
const LONGEST_GAP = 300_000;
/** The API server keeps an Event for an hour. */
const REPEAT_AFTER = 45 * 60_000;

type Source = Pick<SchedulerViews, 'waiting' | 'brief' | 'pod' | 'podSpec' | 'hasGrant'>;

/** A waiting pod, or the owner of some. */
interface Waiter {
  /** The last sweep that found it waiting. */
  sweep: number;
  /** The UID of the pod whose reason it is told: its own, or that of its oldest. */
  pod: string;
  /** When to look at its reason next. Infinity while it is in line. */
  due: number;
  told?: { readonly gist: string; readonly at: number; readonly gap: number };
  /** Only for an owner. */
  owned?: Owned;
}

/** An owner's waiting pods in one sweep. */
interface Owned {
  readonly owner: Owner;
  oldest: PodSpec;
  count: number;
  /** Some pod has waited for longer than `QUIET`. */
  isDue: boolean;
}

/**
 * Tells each waiting pod why, in an Event: soon after it begins to wait, and again when its reason or promise changes.
 * Its owner, such as a Job, is told first, once for all its pods, and again when none waits.
 */
export class WaitEvents {
  readonly #core: Source;
  readonly #recorder: Recorder;
  readonly #clock: Clock;
  /** By a pod's UID, or by `ownerKey`. */
  readonly #waiters = new Map<string, Waiter>();
  readonly #firsts = new FairLine();
  readonly #changes = new FairLine();
  #turns = 0;

  constructor(core: Source, recorder: Recorder, clock: Clock) {
    this.#core = core;
    this.#recorder = recorder;
    this.#clock = clock;
  }

  /** Runs for as long as the clock does. */
  async run(): Promise<never> {
    for (let sweep = 0; ; sweep++) {
      const next = this.#clock.monotonic() + SWEEP_EVERY;
      const slicer = new Slicer(this.#clock);
      const [pods, owners] = [[...this.#core.waiting()], new Map<string, Owned>()];
      await slicer.forEach(pods, (pod) => this.#count(pod, owners));
      await slicer.forEach(owners, ([key, owned]) => this.#visitOwner(key, owned, sweep));
      await slicer.forEach(pods, (pod) => this.#visitPod(pod, sweep));
      await slicer.forEach(this.#waiters, ([key, waiter]) => waiter.sweep === sweep || this.#leave(key, waiter));
      await this.#tellAll(slicer);
      await sleep(this.#clock, Math.max(SWEEP_EVERY / 4, pods.length * REST_A_POD, next - this.#clock.monotonic()));
    }
  }

  #count(pod: PodSpec, owners: Map<string, Owned>): void {
    const { owner } = pod;
    if (!owner) return;
    const key = ownerKey(pod, owner);
    const owned = owners.get(key) ?? { owner, oldest: pod, count: 0, isDue: false };
    if (owned.count++ === 0) owners.set(key, owned);
    if (pod.createdAt < owned.oldest.createdAt) owned.oldest = pod;
    const waiter = this.#waiters.get(pod.uid);
    if (waiter && (waiter.told || waiter.due === Infinity || waiter.due <= this.#clock.monotonic())) owned.isDue = true;
  }

  #visitOwner(key: string, owned: Owned, sweep: number): void {
    const waiter = this.#waiters.get(key) ?? (owned.isDue ? { sweep, pod: '', due: -Infinity } : undefined);
    if (!waiter) return;
    this.#waiters.set(key, Object.assign(waiter, { sweep, pod: owned.oldest.uid, owned }));
    this.#look(key, waiter);
  }

  #visitPod({ uid, expected }: PodSpec, sweep: number): void {
    const waiter = this.#waiters.get(uid);
    if (!waiter) return void this.#waiters.set(uid, { sweep, pod: uid, due: this.#clock.monotonic() + QUIET });
    waiter.sweep = sweep;
    // A held Job has no pod to tell, and is told as an owner.
    if (!expected) this.#look(uid, waiter);
  }

  /** Puts it in line if it is due, and has something new to be told. */
  #look(key: string, waiter: Waiter): void {
    const now = this.#clock.monotonic();
    if (now < waiter.due) return;
    const pod = this.#core.brief(waiter.pod);
    if (!pod?.refusal) return;
    const { told } = waiter;
    if (told?.gist === gistOf(pod) && now - told.at < REPEAT_AFTER) {
      // However long the backlog, about a thousand reasons a second are worked out.
      waiter.due = now + Math.max(FIRST_GAP, this.#waiters.size);
    } else {
      waiter.due = Infinity;
      (told ? this.#changes : this.#firsts).add(pod.queue ?? '', `${pod.namespace}/${pod.app}`, key);
    }
  }

  /** It waits no more. An owner that was told of the wait is kept until it is told of the start. */
  #leave(key: string, waiter: Waiter): void {
    const { owned, told, pod } = waiter;
    // A grant may lapse.
    if (owned && this.#core.hasGrant(pod)) return;
    const spec = owned && told ? this.#core.podSpec(pod) : undefined;
    if (!owned || !spec?.stamp) return void this.#waiters.delete(key);
    owned.count = 0;
    if (waiter.due !== Infinity) this.#changes.add(spec.stamp.queue, `${spec.namespace}/${spec.stamp.app}`, key);
    waiter.due = Infinity;
  }

  async #tellAll(slicer: Slicer): Promise<void> {
    while (this.#recorder.hasRoom) {
      // First reasons get three turns in four.
      const lines = ++this.#turns % 4 === 0 ? [this.#changes, this.#firsts] : [this.#firsts, this.#changes];
      const key = lines[0]?.take() ?? lines[1]?.take();
      if (key === undefined) return;
      this.#tell(key);
      if (slicer.spent) await slicer.pause();
    }
  }

  #tell(key: string): void {
    const waiter = this.#waiters.get(key);
    if (waiter?.due !== Infinity) return;
    const { owned } = waiter;
    if (owned?.count === 0) {
      this.#waiters.delete(key);
      return this.#recorder.record(ownerStarted(owned.oldest, owned.owner));
    }
    const now = this.#clock.monotonic();
    waiter.due = now;
    const pod = this.#core.pod(waiter.pod);
    if (!pod?.refusal) return;
    const gap = waiter.told ? Math.min(waiter.told.gap * 2, LONGEST_GAP) : FIRST_GAP;
    waiter.told = { gist: gistOf(pod), at: now, gap };
    waiter.due = now + gap;
    this.#recorder.record(owned ? ownerWaits(pod, pod.refusal, owned.owner, owned.count) : podWaits(pod, pod.refusal));
  }
}

/** A pod may name any UID as its owner's, so one namespace's pods must not be counted with another's. */
function ownerKey({ namespace }: PodSpec, { uid }: Owner): string {
  return `${namespace}/${uid}`;
}
