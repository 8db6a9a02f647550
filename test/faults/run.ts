import { ApiStore } from '../../src/demo/cluster/api-store.js';
import type { Change } from '../../src/demo/cluster/collection.js';
import { holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { TOOK_OVER } from '../../src/kube/names.js';
import { deadlockCheck } from './deadlock-check.js';
import { Dice } from './dice.js';
import { GangCheck } from './gang-check.js';
import { PreemptionCheck } from './preemption-check.js';
import { LimitCheck } from './limit-check.js';
import { wrongAtRest } from './rest-check.js';
import { drawPlan, type Plan, FAULTS_END } from './plan.js';
import { PromiseCheck } from './promise-check.js';
import { Replica } from './replica.js';
import { Tenants } from './tenants.js';
import { withVariants } from './variants.js';
import { planDisruptions } from './disruptions.js';
import { Monitor } from './monitor.js';
import { VirtualClock } from './virtual-clock.js';
import { Environment } from './environment.js';
import type { Tamper, World } from './world.js';

const STEP = 2500;
/** How long after the last fault, or the last pod to start or be evicted, the cluster may take to come right. */
const RECOVER_WITHIN = 120_000;
/** Steady demand is at rest once nothing has been evicted for this long. */
const QUIET = 30_000;

export interface Verdict {
  readonly seed: number;
  /** Empty when every promise held. */
  readonly violations: readonly string[];
  /** How often each fault occurred, and each kind of work was done. */
  readonly counts: Readonly<Record<string, number>>;
}

/**
 * One run: half a minute of faults; a recovery, in which the cluster must come right with its long-lived pods still running; and
 * a wind-down, in which those end and every pod that could ever fit must start. It stops at the first violation.
 */
export async function runSeed(
  seed: number,
  options: { tamper?: Tamper; print?: (line: string) => void } = {},
): Promise<Verdict> {
  const dice = new Dice(seed, 'faults');
  const clock = new VirtualClock();
  const plan = planOf(seed, dice);
  const store = new ApiStore(clock);
  const env = new Environment(clock, dice, plan.faultRate, options.print);
  const violations: string[] = [];
  const violated = (message: string) => {
    env.trace?.(`VIOLATION: ${message}`);
    violations.push(`at ${clock.monotonic() / 1000} s, ${message}`);
  };
  const world: World = {
    plan,
    store,
    env,
    settings: plan.settings,
    failingPreBind: new Set(),
    listeners: [],
    tamper: options.tamper,
    violated,
  };
  if (env.trace) narrate(world, env.trace);

  store.pods.subscribe(({ object }) => object.metadata.annotations?.[TOOK_OVER] && env.count('takeover mark'));

  const replicas = ['alpha', 'beta'].slice(0, plan.replicas).map((host) => new Replica(world, host));
  const tenants = new Tenants(world, replicas);
  const { jobOf } = tenants;
  const gangs = new GangCheck(world, tenants);
  planDisruptions({ world, replicas, tenants, limits: new LimitCheck(world, tenants), dice });

  const step = async () => {
    await clock.advance(STEP);
    for (const { host, bobbin } of replicas) {
      if (bobbin.runtime.core.queues()[0]?.reserved.pods) env.count('reservation');
      for (const breach of bobbin.runtime.core.audit()) violated(`${host}'s audit finds: ${breach}`);
    }
  };
  const comeToRest = async (stage: string, monitor: Monitor, lasting: (pod: Pod) => boolean) => {
    env.trace?.(`STAGE: ${stage}`);
    for (let since = clock.monotonic(); violations.length === 0;) {
      await step();
      const busy =
        tenants.creating ||
        world.failingPreBind.size > 0 ||
        store.pods.all().some((pod) => jobOf(pod) && holdsRoom(pod) && !lasting(pod));
      const found = busy ? ['pods still come and go'] : [...wrongAtRest(world, replicas, jobOf), ...monitor.pending];
      if (found.length === 0 && (!plan.steady || clock.monotonic() - monitor.lastEviction >= QUIET)) return;
      if (clock.monotonic() < 10 * RECOVER_WITHIN)
        since = Math.max(since, busy ? clock.monotonic() : monitor.lastEviction);
      if (clock.monotonic() - since > RECOVER_WITHIN) for (const each of found) violated(`in the ${stage}, ${each}`);
    }
  };

  try {
    while (clock.monotonic() < FAULTS_END && violations.length === 0) await step();
    env.stopFaults();
    const promises = new PromiseCheck(world, replicas, tenants);
    const checks = [new PreemptionCheck(world, tenants), gangs, deadlockCheck(world, tenants), promises];
    const monitor = new Monitor(world, replicas, tenants, checks);
    await comeToRest('recovery', monitor, (pod) => jobOf(pod)?.runsFor === Infinity && !pod.metadata.deletionTimestamp);
    if (violations.length === 0) tenants.windDown();
    await comeToRest('wind-down', monitor, () => false);
  } catch (error) {
    violated(`a timer threw ${(error as Error).stack}`);
  }
  return { seed, violations, counts: env.counts };
}

export function planOf(seed: number, dice = new Dice(seed, 'faults')): Plan {
  return withVariants(new Dice(seed, 'themes'), drawPlan(dice));
}

export function describeFailure({ seed, violations }: Verdict): string {
  const lines = violations.slice(0, 5).map((violation) => `  ${violation}`);
  return [`seed ${seed} fails:`, ...lines, `  Replay it with: npm run test:faults -- --replay ${seed}`].join('\n');
}

function narrate({ plan, store, listeners }: World, trace: (line: string) => void): void {
  listeners.push(({ kind, pod, ...rest }) => trace(`effect ${kind} ${pod.name} ${JSON.stringify(rest)}`));
  const { jobs, nodes, ...rest } = plan;
  for (const part of [rest, ...nodes, ...jobs]) trace(JSON.stringify(part));
  store.nodes.subscribe(({ type, object }) =>
    trace(`node ${object.metadata.name} ${type} ${JSON.stringify(object.spec)}`),
  );
  store.pods.subscribe(({ type, object: { metadata, spec, status } }: Change<Pod>) => {
    const marks = [spec.schedulingGates && 'gated', spec.nodeName, metadata.deletionTimestamp && 'terminating'];
    trace(
      `pod ${metadata.name} v${metadata.resourceVersion} ${type} ${status.phase} ${marks.filter(Boolean).join(' ')}`,
    );
  });
}
