// Judges budgets and pauses from the API server's pods and the run's own clock. All that it takes from the core is which
// pods have a grant or a reservation.
import { holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { WRITE_DEADLINE } from '../../src/kube/api/cluster.js';
import { lineOf, queueSettings } from '../oracle/queues.js';
import type { Job } from './plan.js';
import type { Replica } from './replica.js';
import type { Tenants } from './tenants.js';
import type { World } from './world.js';

const HOUR = 3_600_000;
/** A review drops a reservation well within this time. */
const LONGEST_RESERVED = 5000;

/** One pod's life, by the monotonic clock. */
interface Stay {
  readonly job: Job;
  /** When it was last seen with no grant. */
  waitedAt: number;
  grantSeenAt?: number;
  boundAt: number;
  mayHeal?: boolean;
  ranAt: number;
  endedAt: number;
  isLeaving: boolean;
  /** A failover may have lost its use from here on. */
  lostFrom: number;
  /** Since when it has had a reservation that it must not have. */
  reservedAt?: number;
}

export class BudgetCheck {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #renewsAt: number;
  readonly #stays = new Map<string, Stay>();
  /** Nothing is known of the use before this time, since a leader found no history. */
  #knownFrom = 0;
  #pausedAt = Infinity;

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants, renewsAt: number) {
    [this.#world, this.#replicas, this.#renewsAt] = [world, replicas, renewsAt];
    world.store.pods.subscribe(({ type, object }) => {
      const job = tenants.ownerOf(object);
      if (job) this.#follow(object, job, type === 'DELETED');
    });
  }

  get #now(): number {
    return this.#world.env.clock.monotonic();
  }

  paused(): void {
    this.#pausedAt = this.#now;
  }

  /** A new leader has read the history of that time. The manual says what may be lost with it. */
  historyRead(savedAt: number | undefined): void {
    if (savedAt === undefined) return void (this.#knownFrom = this.#now);
    for (const stay of this.#stays.values())
      if (stay.endedAt <= this.#now) stay.lostFrom = Math.min(stay.lostFrom, savedAt);
  }

  look(): void {
    const { env, settings, violated } = this.#world;
    const running = this.#replicas.map(({ bobbin }) => bobbin).filter(({ clock }) => !clock.dead);
    const leader = running.find(
      ({ responsive, runtime }) => responsive && runtime.historyStorage !== 'unread' && runtime.leading,
    );
    for (const [uid, stay] of this.#stays) {
      if (stay.boundAt < Infinity) continue;
      // The binding that a lost leader sent may still land.
      if (running.some(({ runtime }) => runtime.core.hasGrant(uid))) stay.grantSeenAt = this.#now;
      else if (this.#now > (stay.grantSeenAt ?? -Infinity) + WRITE_DEADLINE) stay.waitedAt = this.#now;
      const isOut = (path: string) =>
        queueSettings(settings, path)?.state === 'paused' || this.#usedBy(path, this.#now) >= this.#limitOf(path);
      const out = lineOf(stay.job.queue).find(isOut);
      const isWrong = out && !this.#mayHeal(stay) && leader?.runtime.core.brief(uid)?.state === 'reserved';
      if (out) env.judge('reservations of a spent or paused queue', uid);
      stay.reservedAt = isWrong ? (stay.reservedAt ?? this.#now) : undefined;
      if (this.#now - (stay.reservedAt ?? Infinity) > LONGEST_RESERVED)
        violated(`${stay.job.name} keeps a reservation, though ${out} is spent or paused`);
    }
  }

  #follow(pod: Pod, job: Job, isGone: boolean): void {
    const [uid, now] = [pod.metadata.uid!, this.#now];
    const never = { boundAt: Infinity, ranAt: Infinity, endedAt: Infinity, lostFrom: Infinity };
    const stay = this.#stays.get(uid) ?? { job, waitedAt: now, isLeaving: false, ...never };
    this.#stays.set(uid, stay);
    stay.isLeaving = pod.metadata.deletionTimestamp !== undefined;
    if (!pod.spec.nodeName) return void (isGone && this.#stays.delete(uid));
    if (pod.status.phase === 'Running') stay.ranAt = Math.min(stay.ranAt, now);
    if (isGone || !holdsRoom(pod)) stay.endedAt = Math.min(stay.endedAt, now);
    if (stay.boundAt < Infinity) return;
    stay.mayHeal = this.#mayHeal(stay);
    stay.boundAt = now;
    if (stay.mayHeal) this.#world.env.count('bind that may heal a gang');
    else this.#judge(pod.metadata.name, stay);
  }

  /** Whether its gang had started before it was granted, and is below its minimum. */
  #mayHeal({ job, waitedAt }: Stay): boolean {
    const members = [...this.#stays.values()].filter((each) => each.job === job && each.boundAt <= waitedAt);
    const staying = members.filter(({ endedAt, isLeaving }) => endedAt === Infinity && !isLeaving);
    return members.length > 0 && staying.length < (job.gangSize ?? 0);
  }

  /** Its turn came after `waitedAt`, and neither use nor a pause has gone back since then. */
  #judge(name: string, stay: Stay): void {
    const { env, settings, violated } = this.#world;
    const { job, waitedAt } = stay;
    for (const path of lineOf(job.queue)) {
      const { state, budget } = queueSettings(settings, path) ?? {};
      if (state === 'paused' && waitedAt > this.#pausedAt) violated(`${name} starts, though ${path} is paused`);
      if (budget?.whenSpent !== 'hold' || this.#periodOf(waitedAt) !== this.#periodOf(this.#now)) continue;
      const [used, limit] = [this.#usedBy(path, waitedAt), this.#limitOf(path)];
      env.judge(job.deadline ? 'time limits under a budget' : 'starts under a budget', name);
      if (used >= limit) violated(`${name} starts, though ${path} has spent its budget: ${used} of ${limit}`);
      const committed = this.#staysIn(path)
        .filter((each) => each.boundAt < Infinity && each.endedAt === Infinity && !each.mayHeal)
        .map((each) => each.job.size.cpu * Math.max(0, (each.job.deadline ?? 0) * 1000 - this.#ageOf(each, waitedAt)))
        .reduce((sum, each) => sum + each, 0);
      if (job.deadline && used + committed > limit * 1.000001)
        violated(
          `${name} starts, though the time limits in ${path} pass its budget: ${used} + ${committed} of ${limit}`,
        );
    }
  }

  /** The longest that its limit can have run. A pod's dates are rounded down to the second. */
  #ageOf({ waitedAt }: Stay, at: number): number {
    return Math.max(0, at - waitedAt + 1000 * Number(at > waitedAt));
  }

  #periodOf(time: number): number {
    return time < this.#renewsAt ? 0 : this.#renewsAt;
  }

  #limitOf(path: string): number {
    return (queueSettings(this.#world.settings, path)?.budget?.hours.cpu ?? Infinity) * HOUR;
  }

  #staysIn(path: string): Stay[] {
    return [...this.#stays.values()].filter(({ job }) => lineOf(job.queue).includes(path));
  }

  /** The least that Bobbin must have counted by then, in millicores times milliseconds. */
  #usedBy(path: string, at: number): number {
    const from = Math.max(this.#periodOf(at), this.#knownFrom);
    return this.#staysIn(path)
      .map(
        ({ job, ranAt, endedAt, lostFrom }) =>
          job.size.cpu * Math.max(0, Math.min(at, endedAt, lostFrom) - Math.max(from, ranAt)),
      )
      .reduce((sum, each) => sum + each, 0);
  }
}
