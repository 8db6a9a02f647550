import { promisify } from 'node:util';
import { gunzip, gunzipSync, gzip, gzipSync } from 'node:zlib';
import type { Scheduler } from '../../src/core/scheduler.js';
import type { QueueSettings, Settings } from '../../src/core/values/settings.js';
import { ApiStore } from '../../src/demo/cluster/api-store.js';
import { holdsRoom } from '../../src/demo/cluster/objects.js';
import type { BinaryData } from '../../src/kube/api/cluster.js';
import { isUnder } from '../oracle/queues.js';
import { BudgetCheck } from './budget-check.js';
import { Dice } from './dice.js';
import { DISRUPTIONS, reload } from './disruptions.js';
import { Environment } from './environment.js';
import type { FaultyCluster } from './faulty-cluster.js';
import { LimitCheck } from './limit-check.js';
import { drawPlan, type Job, type Plan } from './plan.js';
import { PreBind } from './pre-bind.js';
import { ProgressCheck } from './progress-check.js';
import { Replica } from './replica.js';
import { wrongAtRest } from './rest-check.js';
import type { Verdict } from './run.js';
import { Tenants } from './tenants.js';
import { VirtualClock } from './virtual-clock.js';
import type { Tamper, World } from './world.js';

// Real compression ends at a time of its own, and a seed would not replay.
Object.assign(gzip, { [promisify.custom]: async (data) => gzipSync(data) });
Object.assign(gunzip, { [promisify.custom]: async (data) => gunzipSync(data) });

const STEP = 500;
/** The month ends while the faults last. The budgets are removed after them, and then all that fits must start. */
const [RENEWS_AT, FAULTS_END, LIFTED_AT, LATEST_REST] = [70_000, 100_000, 120_000, 900_000];
const POSSIBLE = Object.keys(DISRUPTIONS).filter((name) => /crashes|down|freezes|deleted|cordoned/.test(name));

/** A run under budgets and a pause, with the history in a ConfigMap, through crashes, failovers and a renewal. */
export async function runBudgetSeed(
  seed: number,
  options: { tamper?: Tamper; print?: (line: string) => void } = {},
): Promise<Verdict> {
  const [dice, clock] = [new Dice(seed, 'budgets'), new VirtualClock()];
  clock.step(-RENEWS_AT);
  const [plan, origin] = [planOf(dice), clock.now()];
  const env = new Environment(clock, dice, plan.faultRate, options.print);
  const violations: string[] = [];
  const violated = (message: string) => void violations.push(`at ${clock.monotonic() / 1000} s, ${message}`);
  let stored: BinaryData = {};
  const tamper: Tamper = (given) => {
    const { log } = given;
    const cluster = given.cluster as FaultyCluster;
    let read = stored;
    const info = (fields: object, message: string) => {
      log.info(fields, message);
      if (!/^(read the|there is no) history/.test(message)) return;
      const file = read['usage.json.gz'];
      env.count(file ? 'history restored' : 'history missing');
      budgets.historyRead(
        file ? Date.parse(JSON.parse(`${gunzipSync(Buffer.from(file, 'base64'))}`).at) - origin : undefined,
      );
    };
    Object.assign(cluster, {
      binaryData: async () => (read = await cluster.call('read the history', () => stored)),
      applyBinaryData: (_, data: BinaryData) => cluster.call('save the history', () => void (stored = data)),
    });
    return { history: { namespace: 'bobbin', name: 'history' }, log: { ...log, info }, ...options.tamper?.(given) };
  };
  const budgeted = withBudgets(dice, plan.settings);
  const store = new ApiStore(clock);
  const world: World = {
    plan,
    store,
    env,
    settings: budgeted,
    preBind: new PreBind(),
    listeners: [],
    tamper,
    violated,
  };
  env.trace?.(JSON.stringify(budgeted.queues));
  for (const job of plan.jobs) env.trace?.(JSON.stringify(job));
  store.pods.subscribe(({ type, object: { metadata, spec, status } }) =>
    env.trace?.(`pod ${metadata.name} ${type} ${status.phase} ${spec.nodeName ?? ''}`),
  );
  const replicas = ['alpha', 'beta'].slice(0, plan.replicas).map((host) => new Replica(world, host));
  const tenants = new Tenants(world, replicas);
  const targets = { world, replicas, tenants, limits: new LimitCheck(world, replicas, tenants), dice };
  const budgets = new BudgetCheck(world, replicas, tenants, RENEWS_AT);

  const at = (time: number, what: string, action: () => void) =>
    clock.after(time, () => (env.count(what), env.trace?.(`DISRUPTION: ${what}`), action()));
  for (const name of dice.times(2, 9, () => dice.pick(POSSIBLE)))
    at(dice.between(0, FAULTS_END), name, () => DISRUPTIONS[name](targets));
  const [pausedAt, paused] = [dice.between(0, 60_000), dice.pick(['org', 'a', 'c'])];
  const pausing = mapQueues(budgeted, ({ name }) => (name === paused ? { state: 'paused' } : {}));
  at(pausedAt, 'a queue is paused', () => (reload(targets, pausing), budgets.paused()));
  at(pausedAt + dice.pick([5000, 40_000]), 'a queue runs again', () => reload(targets, budgeted));
  at(FAULTS_END, 'the faults end', () => env.stopFaults());
  at(LIFTED_AT, 'the budgets are removed', () => reload(targets, plan.settings));

  const progress = new ProgressCheck(world, replicas, tenants);
  try {
    while (violations.length === 0) {
      const isLifted = clock.monotonic() >= LIFTED_AT;
      await clock.advance(isLifted ? 5 * STEP : STEP);
      if (!isLifted) budgets.look();
      if (clock.monotonic() % (5 * STEP) !== 0) continue;
      for (const { host, bobbin } of replicas) {
        const { core } = bobbin.runtime;
        for (const breach of [...core.audit(), ...miscounts(core)]) violated(`${host}'s audit finds: ${breach}`);
      }
      if (!isLifted) continue;
      const isBusy = tenants.creating || store.pods.all().some((pod) => tenants.jobOf(pod) && holdsRoom(pod));
      const found = isBusy
        ? ['pods still come and go']
        : [...wrongAtRest(world, replicas, tenants.jobOf), ...progress.look()];
      if (found.length === 0) break;
      if (clock.monotonic() > LATEST_REST) found.forEach(violated);
    }
  } catch (error) {
    violated(`a timer threw ${(error as Error).stack}`);
  }
  return { seed, violations, counts: env.counts };
}

/** A budget follows the ledger by itself, and must agree with the daily totals that the next leader will read. */
function miscounts(core: Scheduler): string[] {
  const { days } = core.history();
  return [...core.budgets()].flatMap(([path, { used, since }]) => {
    const rows = days.flatMap(({ day, rows }) => (day >= since ? rows : [])).filter((row) => isUnder(path, row.queue));
    const total = rows.reduce((sum, row) => sum + (row.used.cpu ?? 0) / 3600, 0);
    return Math.abs(total - used.cpu) < 1e-6 ? [] : `${path} has used ${used.cpu}, and its daily totals say ${total}`;
  });
}

/** The usual jobs come three times over, and all end. */
function planOf(dice: Dice): Plan {
  const plan = drawPlan(dice);
  const again = (job: Job, round: number): Job => ({
    ...job,
    ...{ name: `${job.name}r${round}`, at: job.at + round * 30_000, runsFor: Math.min(job.runsFor, 30_000) },
    deadline: dice.pick([undefined, undefined, 5, 20]),
  });
  return { ...plan, steady: false, jobs: [0, 1, 2].flatMap((round) => plan.jobs.map((job) => again(job, round))) };
}

function withBudgets(dice: Dice, settings: Settings): Settings {
  return mapQueues(settings, () => {
    const hours = { cpu: (dice.pick([10, 30, 60, 150]) * 1000) / 3600 };
    const budget = { hours, period: 'month', whenSpent: dice.pick(['hold', 'hold', 'last'] as const) } as const;
    return dice.chance(0.5) ? { budget } : {};
  });
}

function mapQueues(settings: Settings, keysOf: (queue: QueueSettings) => Partial<QueueSettings>): Settings {
  const map = (queue: QueueSettings): QueueSettings => ({ ...queue, ...keysOf(queue), queues: queue.queues?.map(map) });
  return { ...settings, queues: settings.queues.map(map) };
}
