import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { groupBy } from '../../../src/core/values/group-by.js';
import { isDevice } from '../../../src/core/values/resources.js';
import type { Fate } from '../../../src/simulator/engine/history.js';
import { addNodeGroup } from '../../../src/simulator/input/flags.js';
import { gangKeyOf, type Workload } from '../../../src/simulator/workload.js';
import { easyWaits, meanBoundedSlowdown } from '../backfill/easy.js';
import { replay } from '../backfill/replay.js';
import { built } from '../core/driver.js';
import { type Figure, shown } from '../figures.js';
import type { Run } from '../run.js';
import { type FirstFitJob, firstFitWaits } from './first-fit.js';
import { Guesser } from './guesser.js';
import { type Setup, type Variant, VARIANTS } from './variants.js';

const { loadWorkload } = await built('simulator/input/workload-file');
const { parseConfig } = await built('config/load');

/** The nodes of the traces that docs/performance.md reports, as `bobbin simulate --node` takes them. */
const NODES: Record<string, string> = {
  venus: '33:nvidia.com/gpu=8',
  'venus-one-team': '9:nvidia.com/gpu=8',
  philly: '44:nvidia.com/gpu=8',
  ctc: 'cpu=338,pods=100000',
  sdsc: 'cpu=128,pods=100000',
};

const MEASURES = ['mean wait', 'mean bounded slowdown', 'longest wait', 'wait of the widest 1%'];
const TARGETS = [0.9, 0.8, 0.8, 1];
const [MINUTE, HOUR] = [60_000, 3_600_000];

/** Replays traces through Bobbin and through first fit; or through EASY, where every job has a time limit. */
export function waits(run: Run): Figure[] {
  const traces = (run.options.traces ?? []).flatMap(tracesAt);
  if (traces.length === 0) throw new Error('give --traces: a folder of CSV traces, or FILE=NODES');
  const hasLimits = ({ trace }: (typeof traces)[number]) => trace.tasks.every(({ pod }) => pod.timeLimit);
  const variants = run.options.variant ?? (Object.keys(VARIANTS) as Variant[]);
  const open = traces.filter((each) => !hasLimits(each));
  return [
    ...variants.flatMap((variant) => (open.length > 0 ? againstFirstFit(run, variant, open) : [])),
    ...(run.options.guesses ? open.map((each) => guesses(run, each)) : []),
    ...(variants.includes('plain') ? traces.filter(hasLimits).flatMap((each) => againstEasy(run, each)) : []),
  ];
}

interface Trace {
  readonly name: string;
  readonly trace: Workload;
}

function tracesAt(given: string): Trace[] {
  const [, path, nodes] = /^([^=]*)(?:=(.*))?$/.exec(given)!;
  if (statSync(path).isDirectory())
    return readdirSync(path).flatMap((file) => (file.endsWith('.csv') ? tracesAt(join(path, file)) : []));
  const name = basename(path, '.csv');
  const node = nodes ?? NODES[name.replace(/-limits$/, '')];
  if (!node) throw new Error(`the nodes of ${path} are not known; give them as in ${path}=8:cpu=96`);
  return [{ name, trace: loadWorkload(path, { node: addNodeGroup(node) }) }];
}

function againstFirstFit(run: Run, variant: Variant, traces: readonly Trace[]): Figure[] {
  const results = traces.flatMap(({ name, trace }) => {
    const setup = VARIANTS[variant](trace);
    if (!setup) return [];
    const { jobs, own, packed, ...rest } = replayed(run, setup);
    const nodes = setup.nodes.map(({ allocatable }) => allocatable);
    const [ours, theirs] = [own, firstFitWaits(jobs, nodes, packed)].map((each) => measure(jobs, each, packed));
    run.note(`${name}, ${variant}: ${cells(ours)}, against ${cells(theirs)}, in ${shown(rest.seconds)} s`);
    return [{ ...rest, ratios: ours.map((value, index) => value / theirs[index]) }];
  });
  if (results.length === 0) return [];
  const isPlain = variant === 'plain';
  const total = (of: (result: (typeof results)[number]) => number) => results.reduce((sum, each) => sum + of(each), 0);
  return [
    ...MEASURES.map((name, index) => ({
      measure: `${index === 0 ? `${variant}, against first fit:` : ' '} ${name}`,
      values: [Math.exp(total(({ ratios }) => Math.log(ratios[index])) / results.length)],
      target: { atMost: isPlain ? TARGETS[index] : 1 },
    })),
    {
      measure: '  mean wait on the worst trace',
      values: [Math.max(...results.map(({ ratios }) => ratios[0]))],
      ...(isPlain && { target: { atMost: 1.4 } }),
    },
    { measure: '  promises broken', values: [total(({ broken }) => broken)], target: { atMost: 0 } },
    {
      measure: '  CPU s to simulate the slowest',
      values: [Math.max(...results.map(({ seconds }) => seconds))],
      ...(isPlain && { target: { atMost: 15 } }),
    },
  ];
}

function againstEasy(run: Run, { name, trace }: Trace): Figure[] {
  const { jobs, own, packed, broken, seconds } = replayed(run, VARIANTS.plain(trace));
  const pooled = jobs.map((job) => ({ ...job, processors: widthOf(job, packed) }));
  const processors = trace.nodes.reduce((total, { allocatable }) => total + allocatable[packed], 0);
  const [ours, theirs] = [own, easyWaits(pooled, processors)].map((each) => measure(jobs, each, packed));
  run.note(`${name}: ${cells(ours)}, against EASY's ${cells(theirs)}`);
  return [
    { measure: `${name}, against EASY: ${MEASURES[1]}`, values: [ours[1] / theirs[1]], target: { atMost: 1 } },
    { measure: '  promises broken', values: [broken], target: { atMost: 0 } },
    { measure: '  CPU s to simulate', values: [seconds], target: { atMost: 15 } },
  ];
}

function guesses(run: Run, { name, trace }: Trace): Figure {
  const setup = VARIANTS.plain(trace);
  const guesser = new Guesser();
  replay(run, settingsFor(setup), setup, { makeCore: guesser.makeCore });
  run.note(`${name}: ${guesser.asked} pods waited for over a minute`);
  return {
    measure: `${name}: % of expected starts within a factor of two`,
    values: [(100 * guesser.close) / guesser.asked],
  };
}

function settingsFor({ queues }: Setup) {
  const config = { apiVersion: 'bobbin.io/v1', queues: queues.map((name) => ({ name })) };
  return parseConfig(JSON.stringify(config), 'waits').settings;
}

/** The jobs in the order of arrival, and how long each waited under Bobbin's default settings. */
function replayed(run: Run, setup: Setup) {
  const { result, history, seconds } = replay(run, settingsFor(setup), setup);
  if (result.total.finished < setup.tasks.length) throw new Error(`only ${result.total.finished} pods finished`);
  const gangs = [...groupBy<Fate, unknown>(history.fates, (fate) => gangKeyOf(fate.task.pod) ?? fate).values()];
  gangs.sort(([a], [b]) => a.task.arrival - b.task.arrival);
  const jobs = gangs.map((fates) => {
    const { arrival, duration, pod } = fates[0].task;
    return { arrival, duration, timeLimit: pod.timeLimit, pods: fates.map(({ task }) => task.pod.size) };
  });
  const own = gangs.map((fates) => Math.max(...fates.map(({ waited }) => waited)));
  const packed = Object.keys(setup.nodes[0].allocatable).find(isDevice) ?? 'cpu';
  return { jobs, own, packed, seconds, broken: result.promises.made - result.promises.kept };
}

function widthOf({ pods }: FirstFitJob, resource: string): number {
  return pods.reduce((total, size) => total + (size[resource] ?? 0), 0);
}

/** The figures that `MEASURES` names. Jobs as wide as the narrowest of the widest 1% count among them. */
function measure(jobs: readonly FirstFitJob[], waited: readonly number[], resource: string): number[] {
  const mean = (values: readonly number[]) => values.reduce((a, b) => a + b) / values.length;
  const widths = jobs.map((job) => widthOf(job, resource));
  const wide = widths.toSorted((a, b) => b - a)[Math.ceil(jobs.length / 100) - 1];
  return [
    mean(waited) / MINUTE,
    meanBoundedSlowdown(jobs, waited),
    waited.reduce((a, b) => Math.max(a, b)) / HOUR,
    mean(waited.filter((_, index) => widths[index] >= wide)) / MINUTE,
  ];
}

function cells([mean, slowdown, longest, widest]: readonly number[]): string {
  return `${shown(mean)} min / ${shown(slowdown)} / ${shown(longest)} h / ${shown(widest)} min`;
}
