// EASY backfill on a pool of processors (Lifka, 1995). It shares no code with Bobbin or its simulator.

/** Times are milliseconds. */
export interface EasyJob {
  readonly arrival: number;
  readonly duration: number;
  readonly processors: number;
  readonly timeLimit?: number;
}

interface Running {
  readonly processors: number;
  readonly endsAt: number;
  readonly endsBy: number;
}

/**
 * Each job's wait; `jobs` are in the order of arrival. Jobs start in that order. A later one passes the first that
 * cannot start if it ends before that one's start by the limits, or takes only processors that will be spare then.
 */
export function easyWaits(jobs: readonly EasyJob[], processors: number): number[] {
  const waits = new Array<number>(jobs.length);
  let [running, waiting]: [Running[], number[]] = [[], []];
  for (let next = 0; next < jobs.length || waiting.length > 0;) {
    const now = running.reduce((first, { endsAt }) => Math.min(first, endsAt), jobs[next]?.arrival ?? Infinity);
    running = running.filter(({ endsAt }) => endsAt > now);
    while (jobs[next]?.arrival === now) waiting.push(next++);

    let free = running.reduce((left, job) => left - job.processors, processors);
    let shadow: { at: number; spare: number } | undefined;
    waiting = waiting.filter((index) => {
      const job = jobs[index];
      const endsBy = now + (job.timeLimit ?? Infinity);
      if (job.processors > free) {
        shadow ??= shadowOf(job, running, free);
        return true;
      }
      if (shadow && (endsBy > shadow.at || endsBy === Infinity)) {
        if (job.processors > shadow.spare) return true;
        shadow.spare -= job.processors;
      }
      free -= job.processors;
      running.push({ processors: job.processors, endsAt: now + job.duration, endsBy });
      waits[index] = now - job.arrival;
      return false;
    });
  }
  return waits;
}

function shadowOf(first: EasyJob, running: readonly Running[], free: number): { at: number; spare: number } {
  let [at, spare] = [0, free - first.processors];
  for (const { endsBy, processors } of running.toSorted((a, b) => a.endsBy - b.endsBy)) {
    if (spare >= 0 && endsBy > at) break;
    [at, spare] = [endsBy, spare + processors];
  }
  if (spare < 0) throw new Error('a job is larger than the machine');
  return { at, spare };
}

/** The mean of max(1, (wait + run) / max(run, 10 s)). */
export function meanBoundedSlowdown(jobs: readonly Pick<EasyJob, 'duration'>[], waits: readonly number[]): number {
  const each = jobs.map(({ duration }, index) => Math.max(1, (waits[index] + duration) / Math.max(duration, 10_000)));
  return each.reduce((a, b) => a + b) / jobs.length;
}
