// `npm run bench`: runs the parts named, or all, and prints each figure beside its target.
import { cpus } from 'node:os';
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { JOB_FORMS } from '../../src/simulator/input/swf-workload.js';
import { backfill, POLICIES } from './backfill/backfill.js';
import { stuckGang } from './backfill/stuck-gang.js';
import { gangRate } from './cluster/gang-rate.js';
import { handOff } from './cluster/hand-off.js';
import { mixed } from './cluster/mixed.js';
import { pieces } from './cluster/pieces.js';
import { status } from './cluster/status.js';
import { throughput } from './cluster/throughput.js';
import { allocation } from './core/allocation.js';
import { blocked } from './core/blocked.js';
import { churn } from './core/churn.js';
import { closeness } from './core/closeness.js';
import { constraints } from './core/constraints.js';
import { defragment } from './core/defragment.js';
import { packing } from './core/packing.js';
import { reclaim } from './core/reclaim.js';
import { gangPlacement } from './core/gang-placement.js';
import { stalls } from './core/stalls.js';
import { crossed } from './crossed/crossed.js';
import { FEATURES } from './crossed/mix.js';
import { tableOf } from './figures.js';
import { FEWEST_JOBS } from './jobs/backlog.js';
import { HOLDS, JOB_MEASURES, jobs } from './jobs/jobs.js';
import { type Options, type Part, Run } from './run.js';
import { filter } from './service/filter.js';
import { heldJobs } from './service/held-jobs.js';
import { memory } from './service/memory.js';
import { owners } from './service/owners.js';
import { start } from './service/start.js';
import { takeover } from './service/takeover.js';
import { VARIANTS } from './waits/variants.js';
import { waits } from './waits/waits.js';

const PARTS: Record<string, Part> = {
  throughput,
  pieces,
  'gang-rate': gangRate,
  'hand-off': handOff,
  mixed,
  jobs,
  status,
  allocation,
  constraints,
  packing,
  defragment,
  'gang-placement': gangPlacement,
  closeness,
  reclaim,
  stalls,
  crossed,
  backfill,
  waits,
  'stuck-gang': stuckGang,
  blocked,
  churn,
  filter,
  start,
  takeover,
  memory,
  owners,
  'held-jobs': heldJobs,
};

function whole(text: string): number {
  if (/^[1-9]\d{0,7}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, 1 or more.');
}

function jobCount(text: string): number {
  if (whole(text) >= FEWEST_JOBS) return Number(text);
  throw new InvalidArgumentError(`Give ${FEWEST_JOBS} or more, or no Job waits.`);
}

const wholes = (text: string) => text.split(',').map(whole);

const command = new Command('npm run bench --')
  .description('Measure Bobbin against its targets; see docs/performance.md')
  .addArgument(
    new Argument(
      '[parts...]',
      'default: all; packing and defragment only with --openb, waits only with --traces',
    ).choices(Object.keys(PARTS)),
  )
  .option('--rounds <count>', 'how often each figure is taken', whole, 3)
  .option(
    '--nodes <counts>',
    'throughput: the sizes of the cluster; pieces and gang-rate take the least',
    wholes,
    [1000, 5000],
  )
  .option('--pods <count>', 'those three: the pods of one burst', whole, 2000)
  .option('--waiting <counts>', 'hand-off: the sizes of the backlog', wholes, [20, 2000, 20_000])
  .option('--load-minutes <count>', 'mixed: how long Jobs are submitted', whole, 20)
  .option('--jobs <count>', 'jobs: how many are submitted', jobCount, 500)
  .addOption(new Option('--hold <settings...>', 'jobs: the settings of jobs.hold').choices(HOLDS).default(HOLDS))
  .option('--pods-ahead <count>', 'jobs: the setting jobs.podsAhead', whole)
  .addOption(new Option('--job-measure <names...>', 'jobs: only these').choices(JOB_MEASURES))
  .option('--held <count>', 'held-jobs: how many Jobs are held', whole, 50_000)
  .option('--size <nodes>', 'the other parts: nodes, which queues and pods follow', whole, 5000)
  .option('--churn <pods>', 'churn and memory: the pods that come and go', whole, 1_000_000)
  .option('--seeds <numbers>', 'crossed: each draws features and sizes', wholes, [1, 2, 3, 4, 5])
  .addOption(new Option('--features <names...>', 'crossed: these, whatever the seed draws').choices(FEATURES))
  .option('--openb <folder>', 'packing and defragment: where the two CSV files of the openb trace are')
  .option('--swf <file>', 'backfill: a log in the Standard Workload Format (default: a synthetic one)')
  .option('--traces <paths...>', 'waits: folders of CSV traces, or FILE=NODES as in my.csv=8:cpu=96')
  .addOption(new Option('--variant <names...>', 'waits: only these variants').choices(Object.keys(VARIANTS)))
  .option('--guesses', 'waits: also replay each trace to compare `expectedStart` with the real start')
  .option('--log-seed <number>', 'backfill: which synthetic log', whole, 1)
  .option('--skip-jobs <count>', 'backfill: leave out the first jobs', whole)
  .option('--max-jobs <count>', 'backfill: keep only this many jobs', whole)
  .addOption(new Option('--jobs-as <form>', 'backfill: only this form').choices(JOB_FORMS))
  .addOption(new Option('--policy <policy>', 'backfill: only this policy').choices(Object.keys(POLICIES)))
  .option('--cpu-time', "the core's parts: count this process's CPU time, for a machine that has other work")
  .option('--minutes <limit>', 'give up after this long', whole, 90)
  .option('--profile <folder>', 'write a CPU profile of each `bobbin serve` there')
  .parse();

const run = new Run(command.opts<Options>());
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
const lacksInput: Record<string, boolean> = {
  packing: !run.options.openb,
  defragment: !run.options.openb,
  waits: !run.options.traces,
};
const possible = Object.keys(PARTS).filter((name) => !lacksInput[name]);
for (const name of command.args.length > 0 ? command.args : possible) {
  const began = performance.now();
  try {
    const figures = await run.part(PARTS[name]);
    console.log(`\n${name} (${Math.round((performance.now() - began) / 1000)} s)\n${tableOf(figures)}`);
  } catch (error) {
    console.error(`\n${name} failed:`, error);
    process.exitCode = 1;
  }
}
// A part that was cut short may have left timers behind.
process.exit();
