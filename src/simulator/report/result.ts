import type { EvictionReason } from '../../core/values/effect.js';
import { inBaseUnits, type Resources, sum } from '../../core/values/resources.js';
import type { Fate, History } from '../engine/history.js';
import type { Workload } from '../workload.js';
import { sortedGroups } from './grouping.js';
import { endedJobs, slowdownOf } from './jobs.js';
import { type PromiseFigures, promiseFiguresOf } from './promises.js';
import { isStillWaiting, isUnstarted, NO_QUEUE, type Stranded, strandedOf } from './stranded.js';
import { type Timeline, timelineOf, type Utilization, utilizationOf } from './timeline.js';

/** In seconds, by nearest rank. */
export type Percentiles = Readonly<Record<'mean' | 'p50' | 'p90' | 'p99' | 'max', number>>;

export interface PodFigures {
  readonly name: string;
  readonly pods: number;
  readonly finished: number;
  /** Stopped at their time limit. */
  readonly timedOut: number;
  /** Did not start during the run. */
  readonly neverStarted: number;
  /** Of those, the ones that may have started after the run was cut short. */
  readonly stillWaiting: number;
  readonly evictions: number;
  /** Of the pods that started during the run; null if none did. */
  readonly wait: Percentiles | null;
  readonly jobs: JobFigures;
}

/** Of the jobs that started and ended during the run. A job is a gang, or a pod that is in none. */
export interface JobFigures {
  readonly ended: number;
  readonly meanBoundedSlowdown: number | null;
  readonly wait: Percentiles | null;
}

/** One config's run. */
export interface Result {
  readonly config: string;
  readonly seconds: number;
  readonly total: PodFigures;
  readonly queues: readonly PodFigures[];
  readonly groups: readonly PodFigures[];
  readonly utilization: Readonly<Record<string, Utilization>>;
  readonly evictions: Readonly<Partial<Record<EvictionReason, number>>>;
  readonly counts: History['counts'] &
    Readonly<Record<'lostSeconds' | 'notReplaced' | 'notArrived' | 'unmanaged', number>>;
  /** Present if a group of nodes has `autoscale`. `unused`: the nodes bought that ran no pod. */
  readonly autoscaler?: { readonly bought: number; readonly unused: number };
  readonly promises: PromiseFigures;
  readonly neverStarted: readonly Stranded[];
  readonly timeline: Timeline;
}

export interface Report {
  readonly workload: {
    readonly file: string;
    readonly pods: number;
    readonly nodes: number;
    readonly allocatable: Resources;
  };
  readonly assumptions: readonly string[];
  readonly runs: readonly Result[];
}

export function reportOf(
  file: string,
  workload: Workload,
  runs: readonly { config: string; history: History }[],
): Report {
  const allocatable = sum(workload.nodes.map((node) => node.allocatable));
  return {
    workload: {
      file,
      pods: workload.tasks.length,
      nodes: workload.nodes.length,
      allocatable: inBaseUnits(allocatable),
    },
    assumptions: workload.assumptions,
    runs: runs.map(({ config, history }) => ({
      ...resultOf(config, history, sum([allocatable, ...history.bought.map((node) => node.allocatable)])),
      ...(workload.scalingGroups?.length && {
        autoscaler: { bought: history.bought.length, unused: history.unusedNodes },
      }),
    })),
  };
}

function resultOf(config: string, history: History, allocatable: Resources): Result {
  const { fates } = history;
  const managed = fates.filter(({ queue, state }) => queue !== undefined || state === 'rejected');
  const count = (state: Fate['state']): number => fates.filter((fate) => fate.state === state).length;
  const figuresBy = (key: (fate: Fate) => string): PodFigures[] =>
    sortedGroups(managed, key).map(([name, members]) => figuresOf(name, members));
  const evictions = sortedGroups(
    fates.flatMap((fate) => fate.evictions),
    String,
  );
  return {
    config,
    seconds: (history.end - history.start) / 1000,
    total: figuresOf('all', managed),
    queues: figuresBy((fate) => fate.queue ?? NO_QUEUE),
    groups: figuresBy((fate) => fate.task.group),
    utilization: utilizationOf(history, allocatable),
    evictions: Object.fromEntries(evictions.map(([reason, { length }]) => [reason, length])),
    counts: {
      ...history.counts,
      lostSeconds: fates.reduce((total, fate) => total + fate.lostTime, 0) / 1000,
      notReplaced: count('lost'),
      notArrived: count('future'),
      unmanaged: count('unmanaged'),
    },
    promises: promiseFiguresOf(history),
    neverStarted: strandedOf(managed),
    timeline: timelineOf(history, allocatable),
  };
}

function figuresOf(name: string, fates: readonly Fate[]): PodFigures {
  const jobs = endedJobs(fates);
  return {
    name,
    pods: fates.length,
    finished: fates.filter(({ state }) => state === 'finished').length,
    timedOut: fates.filter(({ state }) => state === 'timed-out').length,
    neverStarted: fates.filter(isUnstarted).length,
    stillWaiting: fates.filter(isStillWaiting).length,
    evictions: fates.reduce((total, fate) => total + fate.evictions.length, 0),
    wait: percentilesOf(fates.filter(({ started }) => started).map(({ waited }) => waited / 1000)),
    jobs: {
      ended: jobs.length,
      meanBoundedSlowdown: slowdownOf(jobs),
      wait: percentilesOf(jobs.map(({ waited }) => waited / 1000)),
    },
  };
}

export function percentilesOf(values: readonly number[]): Percentiles | null {
  if (values.length === 0) return null;
  const sorted = Float64Array.from(values).sort();
  const at = (percent: number): number => sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? 0;
  const mean = Math.round((1000 * sorted.reduce((a, b) => a + b)) / sorted.length) / 1000;
  return { mean, p50: at(50), p90: at(90), p99: at(99), max: at(100) };
}
