import { counted, resourcesText } from '../../telemetry/amount-text.js';
import type { PodFigures, Report, Result } from './result.js';
import { secondsText } from './time-text.js';

/** A table of the report, for the terminal and the page alike. The first `labels` columns are text, the rest figures. */
export interface Section {
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly string[])[];
  readonly labels: number;
}

/** Of queues, groups and reasons. JSON has them all. */
export const MOST_ROWS = 40;

export function workloadLine({ workload: { file, pods, nodes, allocatable } }: Report): string {
  return `${file}: ${counted(pods, 'pod')} on ${counted(nodes, 'node')} (${resourcesText(allocatable)})`;
}

/** Runs are A and B where two are compared. */
export function runLetter(index: number): string {
  return String.fromCharCode(65 + index);
}

type Measure = readonly [name: string, value: (run: Result) => number | undefined, text: (value: number) => string];

const slowdownText = (value: number): string => value.toFixed(1);
const percentText = (value: number): string => `${value.toFixed(1)}%`;

const PROMISE_MEASURES: Measure[] = [
  ['Starts promised', (run) => run.promises.made, String],
  ['Promises kept', (run) => run.promises.kept, String],
  ['Promises broken', (run) => run.promises.broken, String],
];

export function summarySection({ runs }: Report): Section {
  const resources = [...new Set(runs.flatMap((run) => Object.keys(run.utilization)))];
  const reasons = [...new Set(runs.flatMap((run) => Object.keys(run.evictions)))] as (keyof Result['evictions'])[];
  const ifAny = (...measure: Measure): Measure[] => (runs.some((run) => measure[1](run)) ? [measure] : []);
  const measures: Measure[] = [
    ['Simulated time', (run) => run.seconds, secondsText],
    ['Pods finished', (run) => run.total.finished, String],
    ...ifAny('Pods stopped at their time limit', (run) => run.total.timedOut, String),
    ['Pods never started', (run) => run.total.neverStarted - run.total.stillWaiting, String],
    ...ifAny('Pods still waiting', (run) => run.total.stillWaiting, String),
    ...ifAny('Pods yet to arrive', (run) => run.counts.notArrived, String),
    ...ifAny('Pending pods of other schedulers', (run) => run.counts.unmanaged, String),
    ...(['mean', 'p50', 'p99', 'max'] as const).map((key): Measure => [
      `Wait, ${key}`,
      (run) => run.total.wait?.[key],
      secondsText,
    ]),
    ['Jobs ended', (run) => run.total.jobs.ended, String],
    ['Wait of a job, mean', (run) => run.total.jobs.wait?.mean, secondsText],
    ['Bounded slowdown, mean', (run) => run.total.jobs.meanBoundedSlowdown ?? undefined, slowdownText],
    ...resources.flatMap((name): Measure[] => [
      [`${name} allocated`, (run) => run.utilization[name]?.guaranteed ?? 0, percentText],
      ...ifAny(`${name} opportunistic`, (run) => run.utilization[name]?.opportunistic ?? 0, percentText),
      ...ifAny(`${name} used`, (run) => run.utilization[name]?.used ?? 0, percentText),
    ]),
    ...ifAny('Nodes bought', (run) => run.autoscaler?.bought, String),
    ...ifAny('Nodes bought and never used', (run) => run.autoscaler?.unused, String),
    ['Reservations made', (run) => run.counts.reservations, String],
    ...(runs.some((run) => run.promises.made > 0) ? PROMISE_MEASURES : []),
    ...ifAny('Longest miss of a promise', (run) => run.promises.worst?.lateSeconds, secondsText),
    ...ifAny('Pods overdue', (run) => run.counts.overdue, String),
    ...ifAny('Pods that outstayed a window', (run) => run.counts.outstayedWindows, String),
    ...ifAny('Promotions', (run) => run.counts.promotions, String),
    ['Evictions', (run) => run.total.evictions, String],
    ...reasons.map((reason): Measure => [`Evictions, ${reason}`, (run) => run.evictions[reason] ?? 0, String]),
    ...ifAny('Run time lost to evictions', (run) => run.counts.lostSeconds, secondsText),
    ...ifAny('Evicted and not replaced', (run) => run.counts.notReplaced, String),
    ...ifAny('Warned and spared', (run) => run.counts.sparedVictims, String),
    ...ifAny('Evictions only observed', (run) => run.counts.wouldEvict, String),
    ...ifAny('Grants lapsed', (run) => run.counts.lapsedGrants, String),
  ];
  const rows = measures.map(([name, value, text]) => {
    const values = runs.map(value);
    const cells = values.map((each) => (each === undefined ? '-' : text(each)));
    return [name, ...cells, ...(runs.length > 1 ? [changeText(values, text)] : [])];
  });
  const header = runs.length > 1 ? [...runs.map((_, index) => runLetter(index)), 'Change'] : ['Value'];
  return { title: 'Summary', header: ['Measure', ...header], rows, labels: 1 };
}

function changeText([before, after]: (number | undefined)[], text: (value: number) => string): string {
  if (before === undefined || after === undefined) return '';
  const change = text(Math.abs(after - before));
  return change === text(0) ? '' : `${after > before ? '+' : '-'}${change}`;
}

/** The names to show, in their order: all of them, or those with the longest waits. */
export function namesShown(runs: readonly Result[], key: 'queues' | 'groups'): { names: string[]; of: number } {
  const all = runs.flatMap((run) => run[key]);
  const names = [...new Set(all.map(({ name }) => name))];
  const worst = all.toSorted((a, b) => (b.wait?.max ?? Number.MAX_VALUE) - (a.wait?.max ?? Number.MAX_VALUE));
  const kept = new Set([...new Set(worst.map(({ name }) => name))].slice(0, MOST_ROWS));
  return { names: names.filter((name) => kept.has(name)), of: names.length };
}

export function waitSection({ runs }: Report, key: 'queues' | 'groups'): Section {
  const noun = key === 'queues' ? 'Queue' : 'Group';
  const compared = runs.length > 1;
  const { names, of } = namesShown(runs, key);
  const isCut = runs.some(({ total }) => total.stillWaiting > 0);
  const rows = names.flatMap((name) =>
    runs.map((run, index) => [
      index === 0 ? name : '',
      ...(compared ? [runLetter(index)] : []),
      ...figureCells(
        run[key].find((figures) => figures.name === name),
        isCut,
      ),
    ]),
  );
  const cut = names.length < of ? ` (the ${names.length} of ${of} with the longest; JSON has all)` : '';
  return {
    title: `Waits by ${noun.toLowerCase()}${cut}`,
    header: [
      noun,
      ...(compared ? ['Run'] : []),
      'Pods',
      ...(isCut ? ['Never started', 'Still waiting'] : ['Unstarted']),
      ...FIGURE_NAMES,
    ],
    rows,
    labels: compared ? 2 : 1,
  };
}

const FIGURE_NAMES = ['Evictions', 'Mean', 'p50', 'p90', 'p99', 'Max', 'Slowdown'];

function figureCells(figures: PodFigures | undefined, isCut: boolean): string[] {
  const { pods = 0, neverStarted = 0, stillWaiting = 0, evictions = 0, wait } = figures ?? {};
  const waits = (['mean', 'p50', 'p90', 'p99', 'max'] as const).map((key) => (wait ? secondsText(wait[key]) : '-'));
  const slowdown = figures?.jobs.meanBoundedSlowdown;
  const unstarted = isCut ? [neverStarted - stillWaiting, stillWaiting] : [neverStarted];
  return [...[pods, ...unstarted, evictions].map(String), ...waits, slowdown ? slowdownText(slowdown) : '-'];
}
