import { keyOf } from '../../src/demo/cluster/objects.js';
import { HELD } from '../../src/kube/names.js';
import { Dice } from './dice.js';
import { DISRUPTIONS } from './disruptions.js';
import { Environment } from './environment.js';
import { JobController, StoreWithJobs } from './job-controller.js';
import { drawPlan, FAULTS_END, type Job, LEAVES, type Plan } from './plan.js';
import { PreBind } from './pre-bind.js';
import { Replica } from './replica.js';
import type { Verdict } from './run.js';
import { Tenants } from './tenants.js';
import { VirtualClock } from './virtual-clock.js';
import type { Tamper, World } from './world.js';

const STEP = 2500;
/** The longest that the cluster may go without a pod starting: a stalled watch, and then room kept for late pods. */
const LONGEST_LULL = 240_000;
/** These leave the queues and the nodes as they are, so that every Job can run in the end. */
const POSSIBLE = Object.keys(DISRUPTIONS).filter((name) => /crashes|steps|freezes|pods are deleted/.test(name));

/** What an owner may do to a Job. One that gives true means the Job to stay suspended. */
const EDITS: Record<string, (jobs: JobController, job: Job) => boolean | void> = {
  'a Job is deleted': (jobs, job) => jobs.delete(job),
  'a Job is resumed by its owner': (jobs, job) => jobs.edit(job, { spec: { suspend: false } }),
  'a Job grows': (jobs, job) => jobs.edit(job, { spec: { parallelism: job.pods + 1 } }),
  'a Job is kept suspended by its owner': (jobs, job) => {
    jobs.edit(job, { metadata: { annotations: { [HELD]: null } }, spec: { suspend: true } });
    return true;
  },
};

/**
 * A run of Jobs behind a backlog, under the same faults as a run of pods. Every Job must complete, so none stays
 * suspended that could run. Bobbin must resume none that its owner suspended, and must be left holding nothing.
 */
export async function runJobSeed(
  seed: number,
  options: { tamper?: Tamper; print?: (line: string) => void } = {},
): Promise<Verdict> {
  const [dice, clock] = [new Dice(seed, 'jobs'), new VirtualClock()];
  const plan = planOf(dice);
  const store = new StoreWithJobs(clock);
  const env = new Environment(clock, dice, plan.faultRate, options.print);
  const violations: string[] = [];
  const violated = (message: string) => void violations.push(`at ${clock.monotonic() / 1000} s, ${message}`);
  const { settings } = plan;
  const world: World = { plan, store, env, settings, preBind: new PreBind(), listeners: [], ...options, violated };
  const replicas = ['alpha', 'beta'].slice(0, plan.replicas).map((host) => new Replica(world, host));
  const tenants = new Tenants(world, replicas);
  const jobs = new JobController(world, replicas);
  const keptSuspended = new Set<string>();
  let lastStart = FAULTS_END;
  store.pods.subscribe(({ object }) => {
    if (object.status.phase === 'Running') lastStart = Math.max(lastStart, clock.monotonic());
  });
  store.jobs.subscribe(({ type, object: { metadata, spec, status } }) => {
    env.trace?.(`job ${metadata.name} ${type} ${JSON.stringify([metadata.annotations, spec.suspend, status])}`);
    if (keptSuspended.has(metadata.name) && !spec.suspend) violated(`${metadata.name} is resumed against its owner`);
  });

  const during = (what: string, action: () => void) =>
    clock.after(dice.between(0, FAULTS_END), () => (env.count(what), env.trace?.(`DISRUPTION: ${what}`), action()));
  for (const job of dice.times(10, 20, (index) => jobOf(dice, `j${index}`))) {
    clock.after(job.at, () => jobs.submit(job, dice.chance(0.2) ? { activeDeadlineSeconds: 86_400 } : {}));
    if (!dice.chance(0.3)) continue;
    const edit = dice.pick(Object.keys(EDITS));
    during(edit, () => {
      if (jobs.open.has(job.name) && EDITS[edit](jobs, job)) keptSuspended.add(job.name);
    });
  }
  for (const name of dice.times(1, 6, () => dice.pick(POSSIBLE)))
    during(name, () => DISRUPTIONS[name]({ world, replicas, tenants, dice } as any));

  const leftovers = (): string[] => [
    ...[...jobs.open.values()]
      .filter(({ name }) => !keptSuspended.has(name))
      .map((job) => `${job.name} ${store.jobs.get(keyOf(job)).spec.suspend ? 'stays suspended' : 'does not complete'}`),
    ...store.jobs
      .all()
      .flatMap(({ metadata }) => (metadata.annotations?.[HELD] ? `${metadata.name} stays marked` : [])),
    ...replicas.flatMap(({ host, bobbin: { runtime } }) => {
      const { allocated, reserved, pending } = runtime.core.queues()[0];
      const isEmpty = runtime.ready && !allocated.pods && !reserved.pods && !pending.pods;
      return isEmpty ? [] : `${host} counts ${JSON.stringify({ allocated, reserved, pending })}`;
    }),
  ];
  try {
    while (violations.length === 0) {
      await clock.advance(STEP);
      for (const { host, bobbin } of replicas)
        for (const breach of bobbin.runtime.core.audit()) violated(`${host}'s audit finds: ${breach}`);
      if (clock.monotonic() <= FAULTS_END) continue;
      env.stopFaults();
      const found = leftovers();
      if (found.length === 0) break;
      if (clock.monotonic() - lastStart > LONGEST_LULL) found.forEach(violated);
    }
  } catch (error) {
    violated(`a timer threw ${(error as Error).stack}`);
  }
  return { seed, violations, counts: env.counts };
}

function planOf(dice: Dice): Plan {
  const plan = drawPlan(dice);
  const jobs = { ...plan.settings.jobs, podsAhead: dice.pick([0, 2, 4]) };
  return { ...plan, jobs: [], webhook: true, settings: { ...plan.settings, jobs } };
}

/** Small enough for the lowest `max` that a plan has. */
function jobOf(dice: Dice, name: string): Job {
  const pods = dice.between(2, 4);
  const isGang = dice.chance(0.4);
  return {
    ...{ name, at: dice.between(0, FAULTS_END - 5000), queue: dice.pick(LEAVES.slice(0, 2)), namespace: 'red' },
    ...{ pods, size: { cpu: isGang ? 500 : 2000, pods: 1 }, priority: 0, runsFor: dice.between(2000, 12_000) },
    ...(isGang ? { kind: 'gang', gangSize: pods } : { kind: 'plain' }),
    deadline: dice.chance(0.3) ? 20 : undefined,
  } as Job;
}
