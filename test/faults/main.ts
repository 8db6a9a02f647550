// `npm run test:faults`: runs many seeds on every core, or replays one with a trace.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Command, InvalidArgumentError, Option } from 'commander';
import { runBudgetSeed } from './budget-run.js';
import { runJobSeed } from './job-run.js';
import { describeFailure, planOf, runSeed, type Verdict } from './run.js';

const SHOWN_FAILURES = 50;

const whole = (least: number) => (text: string) => {
  if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

const { count, first, jobs, only, heldJobs, budgets, autoscaled, replay, stride } = new Command(
  'npm run test:faults --',
)
  .description('Run the runtime and the core through seeded faults')
  .option('--count <seeds>', 'how many seeds to run', whole(1), 100_000)
  .option('--first <seed>', 'the first seed', whole(0), 1)
  .option('--jobs <processes>', 'how many to run at once', whole(1), availableParallelism())
  .option('--only <variant>', 'skip the seeds that lack that variant, such as deadNode')
  .option('--held-jobs', 'run Jobs behind a backlog, in place of bare pods')
  .option('--budgets', 'run under budgets and a pause, with a saved history')
  .option('--autoscaled', 'start with no GPU node, under an autoscaler')
  .option('--replay <seed>', 'run one seed and print all that happens', whole(0))
  .addOption(new Option('--stride <seeds>').argParser(whole(1)).hideHelp())
  .parse()
  .opts<{
    count: number;
    first: number;
    jobs: number;
    only?: string;
    heldJobs?: true;
    budgets?: true;
    autoscaled?: true;
    replay?: number;
    stride?: number;
  }>();

const runAutoscaled: typeof runSeed = (seed, options) => runSeed(seed, { ...options, isAutoscaled: true });
const [run, flags] = heldJobs
  ? [runJobSeed, '--held-jobs ']
  : budgets
    ? [runBudgetSeed, '--budgets ']
    : autoscaled
      ? [runAutoscaled, '--autoscaled ']
      : [runSeed, ''];

if (replay !== undefined) await replayOne(replay);
else if (stride !== undefined) await work(stride);
else await supervise();

async function replayOne(seed: number) {
  const verdict = await run(seed, { print: console.log });
  console.log(verdict.violations.length > 0 ? describeFailure(verdict, flags) : `seed ${seed} passes`);
  if (verdict.violations.length > 0) process.exitCode = 1;
}

async function work(stride: number) {
  let escaped: string[] = [];
  process.on('unhandledRejection', (error: Error) => escaped.push(`nothing handled ${error.stack}`));
  process.on('disconnect', () => process.exit());
  for (let seed = first; seed < first + count; seed += stride) {
    const isSkipped = only !== undefined && !planOf(seed).variants?.includes(only);
    const verdict = isSkipped ? { seed, violations: [], counts: { 'skipped seed': 1 } } : await run(seed);
    await setImmediate();
    await new Promise((sent) => process.send!({ ...verdict, violations: [...verdict.violations, ...escaped] }, sent));
    escaped = [];
  }
  process.disconnect();
}

async function supervise() {
  const began = performance.now();
  const seconds = () => ((performance.now() - began) / 1000).toFixed(1);
  const totals = new Map<string, number>();
  const failed: number[] = [];
  let done = 0;
  const record = (verdict: Verdict) => {
    for (const [what, times] of Object.entries(verdict.counts)) totals.set(what, (totals.get(what) ?? 0) + times);
    if (verdict.violations.length > 0 && failed.push(verdict.seed) <= SHOWN_FAILURES)
      console.log(describeFailure(verdict, flags));
    if (++done % 5000 === 0 && done < count)
      console.log(`${done} of ${count} seeds, ${failed.length} failed, ${seconds()} s`);
  };
  const workers = Array.from({ length: Math.min(jobs, count) }, async (_, index) => {
    const range = ['--first', first + index, '--count', count - index, '--stride', jobs].map(String);
    if (only !== undefined) range.push('--only', only);
    if (flags) range.push(flags.trim());
    let next = first + index;
    const worker = fork(fileURLToPath(import.meta.url), range).on('message', (verdict: Verdict) => {
      next = verdict.seed + jobs;
      record(verdict);
    });
    await Promise.all([once(worker, 'exit'), once(worker, 'disconnect')]);
    if (next < first + count) record({ seed: next, violations: ['its process died'], counts: {} });
  });
  await Promise.all(workers);

  // What each check judged and excused has a colon, and comes last.
  const rows = [...totals].sort(([a], [b]) => +a.includes(':') - +b.includes(':') || a.localeCompare(b));
  for (const [what, times] of rows) console.log(`${String(times).padStart(10)}  ${what}`);
  console.log(
    `${done - (totals.get('skipped seed') ?? 0)} seeds from ${first} in ${seconds()} s: ${failed.length} failed`,
  );
  if (failed.length > 0)
    console.log(
      `Failed: ${failed
        .sort((a, b) => a - b)
        .slice(0, 200)
        .join(' ')}`,
    );
  if (failed.length > 0) process.exitCode = 1;
}
