import { HISTORY_LIMITS, type SavedEstimate } from '../values/history.js';
import type { PodSpec } from '../values/pod-spec.js';
import { sizeKey } from './shape.js';

/** The estimate for a job when none has finished yet. */
const FIRST_ESTIMATE = 600_000;
/** The newest run counts for at least this much, so that an estimate follows a change of habits within a few jobs. */
const LEAST_WEIGHT = 1 / 4;
/** Kubernetes dates a pod's start in whole seconds, so a shorter run is not known to be shorter. */
const SHORTEST_RUN = 1000;

/** A moving average of the logarithms of run times. A plain mean would be ruled by the rare job that runs for weeks. */
class Average {
  jobs = 0;
  logarithm = 0;
  runTime = FIRST_ESTIMATE;

  add(runTime: number): void {
    this.jobs += 1;
    this.logarithm += (Math.log(runTime) - this.logarithm) * Math.max(1 / this.jobs, LEAST_WEIGHT);
    this.runTime = Math.round(Math.exp(this.logarithm));
  }

  restore({ jobs, runTime }: SavedEstimate): void {
    [this.jobs, this.runTime, this.logarithm] = [jobs, runTime, Math.log(runTime)];
  }
}

interface UserAverages {
  readonly all: Average;
  readonly bySize: Map<string, Average>;
}

/** What run times are grouped by: a job's user and size. */
export interface JobKind {
  readonly user: string;
  readonly spec: Pick<PodSpec, 'size' | 'gangSize'>;
}

/**
 * How long finished jobs ran, by user and size. Each user has a bounded number of sizes, so one tenant's sweep over
 * many sizes pushes out only that tenant's own.
 */
export class RunTimes {
  /** Least recently used first, as are the sizes of each user. */
  readonly #byUser = new Map<string, UserAverages>();
  #overUsers: number | undefined;

  /** From the jobs of that user and size, else from that user's, else from the other users'. */
  estimate({ user, spec }: JobKind): number {
    const own = this.#byUser.get(user);
    return own ? (own.bySize.get(sizeNameOf(spec)) ?? own.all).runTime : (this.#overUsers ??= this.#meanOverUsers());
  }

  learn({ user, spec }: JobKind, ran: number): void {
    if (user.length > HISTORY_LIMITS.userLength) return;
    const runTime = Math.max(SHORTEST_RUN, ran);
    this.#averageOf(user).add(runTime);
    this.#averageOf(user, sizeNameOf(spec)).add(runTime);
  }

  /** Most valuable first, so the list can be cut: users' averages, then sizes'; each latest first. */
  saved(): SavedEstimate[] {
    const users = [...this.#byUser].reverse();
    return [
      ...users.map(([user, { all }]) => ({ user, jobs: all.jobs, runTime: all.runTime })),
      ...users.flatMap(([user, { bySize }]) =>
        [...bySize].reverse().map(([size, { jobs, runTime }]) => ({ user, size, jobs, runTime })),
      ),
    ];
  }

  restore(saved: readonly SavedEstimate[]): void {
    this.#byUser.clear();
    this.#overUsers = undefined;
    for (const each of saved.toReversed()) this.#averageOf(each.user, each.size).restore(each);
  }

  /** Each user counts once, so that one user's many short jobs do not set the estimate for every newcomer. */
  #meanOverUsers(): number {
    let total = 0;
    for (const { all } of this.#byUser.values()) total += all.logarithm;
    return this.#byUser.size > 0 ? Math.round(Math.exp(total / this.#byUser.size)) : FIRST_ESTIMATE;
  }

  #averageOf(user: string, size?: string): Average {
    const { estimatedUsers, sizesOfUser } = HISTORY_LIMITS;
    this.#overUsers = undefined;
    const own = touch(this.#byUser, user, estimatedUsers, () => ({
      all: new Average(),
      bySize: new Map<string, Average>(),
    }));
    return size === undefined ? own.all : touch(own.bySize, size, sizesOfUser, () => new Average());
  }
}

/** A gang is keyed by its number of members alone, since they may differ and any of them may be the last to end. */
function sizeNameOf({ size, gangSize = 1 }: JobKind['spec']): string {
  return gangSize > 1 ? `gang=${gangSize}` : sizeKey(size);
}

/** Least-recently-used cache: gives the key's value, made if need be, and drops the oldest entry if the map is full. */
function touch<Value>(map: Map<string, Value>, key: string, most: number, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.delete(key);
  if (map.size >= most) map.delete(map.keys().next().value as string);
  map.set(key, value);
  return value;
}
