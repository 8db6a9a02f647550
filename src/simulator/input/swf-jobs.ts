import { ConfigError } from '../../config/problem.js';
import { formatDuration } from '../../core/values/duration.js';
import { counted } from '../../telemetry/amount-text.js';
import { SIMULATION_LIMITS } from '../limits.js';
import type { SwfLog, SwfRecord } from './swf-log.js';

/** Times are milliseconds, and the first job arrives at 0. */
export interface SwfJob extends Pick<SwfRecord, 'number' | 'processors' | 'user' | 'group'> {
  readonly arrival: number;
  /** At most its limit. */
  readonly duration: number;
  readonly timeLimit?: number;
}

/** What can be replayed of a log, in the order of arrival. */
export interface SwfJobs {
  readonly processors: number;
  readonly jobs: readonly SwfJob[];
  readonly assumptions: readonly string[];
}

export interface SwfSelection {
  /** The size of the machine, in place of the header's. */
  readonly processors?: number;
  readonly skipJobs?: number;
  readonly maxJobs?: number;
}

/** The statuses of a line that holds one part of a checkpointed job. Another line sums the job up. */
const PARTS = [2, 3, 4];

/** Cleans a log as studies of backfill do, and says what that changed. */
export function jobsOf(log: SwfLog, file: string, selection: SwfSelection = {}): SwfJobs {
  const { skipJobs = 0, maxJobs = Infinity } = selection;
  const { processors, source } = machineOf(log, selection);
  const { usable, leftOut } = sift(log.records, processors);
  if (usable.length === 0) throw new ConfigError(file, `has no job that can be replayed. ${leftOut.join(' ')}`);
  const kept = usable.toSorted((a, b) => a.submitted - b.submitted).slice(skipJobs, skipJobs + maxJobs);
  const first = kept[0]?.submitted;
  if (first === undefined) throw new ConfigError(file, `has ${counted(usable.length, 'job')}; --skip-jobs leaves none`);
  if (kept.some(({ submitted }) => submitted - first > SIMULATION_LIMITS.time)) {
    throw new ConfigError(file, `spans more than ${formatDuration(SIMULATION_LIMITS.time)}; are its times in seconds?`);
  }

  const jobs = kept.map(({ number, submitted, ran, processors, requested, user, group }): SwfJob => {
    const timeLimit = requested > 0 ? Math.min(requested, SIMULATION_LIMITS.time) : undefined;
    const duration = Math.min(ran, timeLimit ?? ran);
    return { number, processors, user, group, arrival: submitted - first, duration, timeLimit };
  });
  const overran = kept.filter(({ ran, requested }) => requested > 0 && ran > requested).length;
  const unlimited = jobs.filter(({ timeLimit }) => timeLimit === undefined).length;
  const assumptions = [
    `The machine has ${counted(processors, 'processor')}, ${source}.`,
    ...leftOut,
    kept.length < usable.length &&
      `Only jobs ${skipJobs + 1} to ${skipJobs + kept.length} of ${usable.length} are used.`,
    overran > 0 && `Cut to the time requested: ${counted(overran, 'job')} that ran longer.`,
    unlimited > 0 && `No time limit, unless the queue gives one: ${counted(unlimited, 'job')} that requested no time.`,
  ];
  return { processors, jobs, assumptions: assumptions.filter((sentence) => sentence !== false) };
}

function machineOf({ machine, records }: SwfLog, { processors }: SwfSelection): { processors: number; source: string } {
  if (processors !== undefined) return { processors, source: 'as --processors says' };
  if (machine) return { processors: machine.processors, source: `as the header ${machine.header} says` };
  return {
    processors: records.reduce((most, record) => Math.max(most, record.processors), 1),
    source: 'the size of the largest job, since no header gives it; --processors does',
  };
}

function sift(records: readonly SwfRecord[], size: number): { usable: readonly SwfRecord[]; leftOut: string[] } {
  const flaws: [noun: string, which: string, test: (record: SwfRecord) => boolean][] = [
    ['line', 'for part of a checkpointed job', ({ status }) => PARTS.includes(status)],
    ['job', 'with no run time, as when cancelled in the queue', ({ ran }) => ran <= 0],
    ['job', 'with no submit time', ({ submitted }) => submitted < 0],
    ['job', 'with no processors', ({ processors }) => processors <= 0],
    ['job', 'larger than the machine', ({ processors }) => processors > size],
  ];
  let usable = records;
  const leftOut: string[] = [];
  for (const [noun, which, test] of flaws) {
    const before = usable.length;
    usable = usable.filter((record) => !test(record));
    if (usable.length < before) leftOut.push(`Left out: ${counted(before - usable.length, noun)} ${which}.`);
  }
  return { usable, leftOut };
}
