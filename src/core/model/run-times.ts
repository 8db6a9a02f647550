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
  #logarithm = 0;
  runTime = FIRST_ESTIMATE;

  add(runTime: number): void {
    this.jobs += 1;
    this.#logarithm += (Math.log(runTime) - this.#logarithm) * Math.max(1 / this.jobs, LEAST_WEIGHT);
    this.runTime = Math.round(Math.exp(this.#logarithm));
  }

  restore({ jobs, runTime }: SavedEstimate): void {
    [this.jobs, this.runTime, this.#logarithm] = [jobs, runTime, Math.log(runTime)];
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
  #all = new Average();
  /** Least recently used first, as are the sizes of each user. */
  readonly #byUser = new Map<string, UserAverages>();

  /** From the jobs of that user and size, else from that user's, else from everybody's. */
  estimate({ user, spec }: JobKind): number {
    const own = this.#byUser.get(user);
    return (own ? (own.bySize.get(sizeNameOf(spec)) ?? own.all) : this.#all).runTime;
  }

  learn({ user, spec }: JobKind, ran: number): void {
    const runTime = Math.max(SHORTEST_RUN, ran);
    this.#all.add(runTime);
    if (user.length > HISTORY_LIMITS.userLength) return;
    this.#averageOf(user).add(runTime);
    this.#averageOf(user, sizeNameOf(spec)).add(runTime);
  }

  /** Most valuable first, so the list can be cut: the overall average, then users', then sizes'; each latest first. */
  saved(): SavedEstimate[] {
    const savedOf = ({ jobs, runTime }: Average): SavedEstimate => ({ jobs, runTime });
    const users = [...this.#byUser].reverse();
    return [
      ...(this.#all.jobs > 0 ? [savedOf(this.#all)] : []),
      ...users.map(([user, { all }]) => ({ user, ...savedOf(all) })),
      ...users.flatMap(([user, { bySize }]) =>
        [...bySize].reverse().map(([size, average]) => ({ user, size, ...savedOf(average) })),
      ),
    ];
  }

  restore(saved: readonly SavedEstimate[]): void {
    this.#all = new Average();
    this.#byUser.clear();
    for (const each of saved.toReversed())
      (each.user === undefined ? this.#all : this.#averageOf(each.user, each.size)).restore(each);
  }

  #averageOf(user: string, size?: string): Average {
    const { estimatedUsers, sizesOfUser } = HISTORY_LIMITS;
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
