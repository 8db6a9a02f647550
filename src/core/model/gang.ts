import { Heap } from '../values/heap.js';
import { include } from '../values/include.js';
import { type JobTail, membersEndedOf } from '../values/job-tail.js';
import { fits, larger, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import type { Application } from './application.js';
import { byAge, type BindBarrier, type Pod } from './pod.js';

/** The gang members that one controller has made. */
interface ControllerPods {
  live: number;
  /** Deleted ones included. */
  succeeded: number;
  /** The date by which all the members that succeeded had started. */
  startedBy: number;
  tail?: JobTail | undefined;
}

/** A member that has not succeeded, with the gang size and the controller that it came with. */
interface LiveMember {
  readonly pod: Pod;
  readonly size: number;
  readonly controller: string | undefined;
  slot: number;
}

/** The gangs of a long backlog have never run, so they share one empty set in place of three each. */
const NONE: ReadonlySet<Pod> = new Set();

function including(set: ReadonlySet<Pod>, pod: Pod, isIn: boolean): ReadonlySet<Pod> {
  if (set === NONE) return isIn ? new Set([pod]) : set;
  include(set as Set<Pod>, pod, isIn);
  return set;
}

/**
 * Pods of one application, of which a minimum number start together and are evicted together. Surplus members start and
 * go one by one. A gang counts as started while a member runs, which a restarted Bobbin can tell from the stamps.
 */
export class Gang {
  readonly app: Application;
  readonly name: string;
  readonly pods = new Set<Pod>();
  /** The members that are granted or bound, and not leaving; and the bound ones among them. */
  placed = NONE;
  running = NONE;
  /** The members that have been granted together, and have not all reached `/bind`. */
  forming: BindBarrier | undefined;
  /** Placeholders for lost members, which keep their room for the replacements. */
  placeholders = NONE;
  /** Set while the gang runs below its minimum: since when, whether it was reported, and when it was last spared. */
  short: { readonly since: number; isReported: boolean; isObserved?: boolean; sparedAt?: number } | undefined;
  readonly #live = new Map<Pod, LiveMember>();
  /** How many live members give each gang size. They are put in order of age only once they disagree. */
  readonly #sizes = new Map<number, number>();
  #newestFirst: Heap<LiveMember> | undefined;
  readonly #index: Map<string | undefined, Gang>;
  readonly #byController = new Map<string | undefined, ControllerPods>();
  /** The sizes of the placed members; their sum; and what that was when the gang last had its minimum. */
  #placedSizes: Map<Pod, Resources> | undefined;
  #held: Tally | undefined;
  #heldWhenWhole: Resources | undefined;
  #sizeWhenWhole: number | undefined;
  #succeeded: number | undefined;
  #doneByOwner = 0;
  /** Whether `#doneByOwner` counts the old pods of a rollout, which may be members as well. */
  #isService = false;

  /** The gang lists itself in `index` under each controller of its live members. */
  constructor(app: Application, name: string, index: Map<string | undefined, Gang>) {
    this.#index = index;
    this.app = app;
    this.name = name;
  }

  /** The gang's minimum, as its newest pod gives it. */
  get size(): number {
    if (this.#sizes.size <= 1) return this.#sizes.keys().next().value ?? 1;
    if (!this.#newestFirst) {
      this.#newestFirst = new Heap((a, b) => byAge(b.pod, a.pod));
      for (const member of this.#live.values()) this.#newestFirst.put(member);
    }
    return (this.#newestFirst.peek() as LiveMember).size;
  }

  /** The gang sizes that its live members give. Those that wait have an ask for each. */
  get sizes(): Iterable<number> {
    return this.#sizes.keys();
  }

  get succeeded(): number {
    return Math.max(this.#succeededByControllers(), this.#doneByOwner);
  }

  /**
   * Counts the successes of this run only, since a later run may reuse the gang's name. A success counts if a live
   * member has the same controller, or already existed when that controller's successful members had all started.
   */
  #succeededByControllers(): number {
    if (this.#succeeded !== undefined) return this.#succeeded;
    const isCurrent = ({ live, startedBy }: ControllerPods): boolean => {
      if (live > 0 || this.#live.size === 0) return true;
      for (const { spec } of this.#live.keys()) if (spec.createdAt <= startedBy) return true;
      return false;
    };
    let total = 0;
    for (const controller of this.#byController.values()) {
      const { succeeded, tail } = controller;
      const count = Math.max(succeeded, tail ? membersEndedOf(tail, this.size) : 0);
      if (count > 0 && isCurrent(controller)) total += count;
    }
    return (this.#succeeded = total);
  }

  /** How many members count towards the minimum. */
  get members(): number {
    return this.placed.size + this.succeeded;
  }

  /**
   * How many members the gang could lose and keep its minimum; negative if it is short. Grants may lapse, so they do
   * not count.
   */
  get surplus(): number {
    const own = this.running.size - this.size;
    // A rollout's old pods may be counted twice, so they can make up a shortfall but not a surplus.
    return this.#isService ? Math.min(own + this.succeeded, Math.max(0, own)) : own + this.succeeded;
  }

  get hasStarted(): boolean {
    return this.running.size > 0;
  }

  /** Adds the pod, or updates the counts after it succeeds or gives another gang size. */
  put(pod: Pod): void {
    const { gangSize = 1, startedAt = 0, createdAt } = pod.spec;
    if (!pod.hasSucceeded) this.#doneByOwner = pod.spec.gangDone ?? 0;
    this.#isService = pod.spec.service === 'replica';
    const isCounted =
      this.pods.has(pod) && (pod.hasSucceeded ? !this.#live.has(pod) : this.#live.get(pod)?.size === gangSize);
    if (isCounted) return;
    this.#setLive(pod, undefined);
    this.pods.add(pod);
    if (!pod.hasSucceeded) return this.#setLive(pod, gangSize);
    const controller = this.#podsOfController(pod.spec.controllerUid);
    controller.succeeded += 1;
    controller.startedBy = Math.max(controller.startedBy, startedAt, createdAt);
    this.#succeeded = undefined;
  }

  setTail(controllerUid: string | undefined, tail: JobTail | undefined): void {
    const controller = this.#byController.get(controllerUid);
    if (controller && controller.tail !== tail) [controller.tail, this.#succeeded] = [tail, undefined];
  }

  remove(pod: Pod): void {
    this.pods.delete(pod);
    this.setRunning(pod, false);
    this.#setLive(pod, undefined);
    this.setPlaced(pod, false);
  }

  setRunning(pod: Pod, isRunning: boolean): void {
    this.running = including(this.running, pod, isRunning);
  }

  setPlaceholder(pod: Pod, isKept: boolean): void {
    this.placeholders = including(this.placeholders, pod, isKept);
  }

  setPlaced(pod: Pod, isPlaced: boolean): void {
    const [before, size] = [this.#placedSizes?.get(pod), isPlaced ? pod.size : undefined];
    if (before === size) return;
    this.#held ??= new Tally();
    this.#placedSizes ??= new Map();
    if (before) this.#held.add(before, -1);
    if (size) this.#held.add(size, 1);
    if (size) this.#placedSizes.set(pod, size);
    else this.#placedSizes.delete(pod);
    this.placed = including(this.placed, pod, isPlaced);
    if (this.members >= this.size) [this.#heldWhenWhole, this.#sizeWhenWhole] = [this.#held.copy(), this.size];
  }

  /** Whether the gang is below the minimum that it ran with, and not only below one that was raised since. */
  get hasLostMembers(): boolean {
    const left = this.running.size + this.succeeded;
    if (this.#sizeWhenWhole !== undefined) return left < this.#sizeWhenWhole;
    return [...this.running].every(({ spec }) => left < (spec.gangSize ?? 1));
  }

  /** Whether waiting members of that total size, `first` among them, would only take back room that the gang lost. */
  hasLost(size: Resources, first: Pod): boolean {
    if (this.#heldWhenWhole && this.#held) return fits(size, minus(this.#heldWhenWhole, this.#held.amounts));
    // After a restart only the survivors tell: the lost members were like them, or were there when they started.
    let [largest, minimum, startedAt] = [NOTHING, Infinity, Infinity];
    for (const { isStamped, spec } of this.running) {
      if (!isStamped) continue;
      largest = larger(largest, spec.size);
      minimum = Math.min(minimum, spec.gangSize ?? 1);
      startedAt = Math.min(startedAt, spec.startedAt ?? Infinity);
    }
    const lost = minimum - this.members;
    if (lost <= 0 || lost === Infinity) return false;
    return first.spec.createdAt <= startedAt || fits(size, plus(NOTHING, largest, lost));
  }

  #setLive(pod: Pod, size: number | undefined): void {
    const [entry, sign] =
      size === undefined ? [this.#live.get(pod), -1] : [{ pod, size, controller: pod.spec.controllerUid, slot: -1 }, 1];
    if (!entry) return;
    if (size === undefined) this.#live.delete(pod);
    else this.#live.set(pod, entry);
    this.#newestFirst?.[sign > 0 ? 'put' : 'remove'](entry);
    this.#sizes.set(entry.size, (this.#sizes.get(entry.size) ?? 0) + sign);
    if (this.#sizes.get(entry.size) === 0) this.#sizes.delete(entry.size);
    const controller = this.#podsOfController(entry.controller);
    controller.live += sign;
    if (controller.live > 0) this.#index.set(entry.controller, this);
    else if (this.#index.get(entry.controller) === this) this.#index.delete(entry.controller);
    if (controller.live + controller.succeeded === 0) this.#byController.delete(entry.controller);
    this.#succeeded = undefined;
  }

  #podsOfController(controllerUid: string | undefined): ControllerPods {
    if (!this.#byController.has(controllerUid))
      this.#byController.set(controllerUid, { live: 0, succeeded: 0, startedBy: -Infinity });
    return this.#byController.get(controllerUid) as ControllerPods;
  }
}
