import { ApiStore } from '../../src/demo/cluster/api-store.js';
import type { Change } from '../../src/demo/cluster/collection.js';
import { holdsRoom, type Pod } from '../../src/demo/cluster/objects.js';
import { TOOK_OVER } from '../../src/kube/names.js';
import { deadlockWatch } from './deadlock-watch.js';
import { Dice } from './dice.js';
import { GangWatch } from './gang-watch.js';
import { PreemptionWatch } from './preemption-watch.js';
import { LimitWatch } from './limit-watch.js';
import { looseEnds } from './loose-ends.js';
import { drawPlan, type Plan, STORM } from './plan.js';
import { PromiseWatch } from './promise-watch.js';
import { Replica } from './replica.js';
import { Tenants } from './tenants.js';
import { withThemes } from './themes.js';
import { planUpsets } from './upsets.js';
import { Vigil } from './vigil.js';
import { VirtualClock } from './virtual-clock.js';
import { Weather } from './weather.js';
import type { Tamper, World } from './world.js';

const STEP = 2500;
/** How long after the last fault, or the last pod to start or be evicted, the cluster may take to come right. */
const PATIENCE = 120_000;
/** Steady demand is at rest once nothing has been evicted for this long. */
const QUIET = 30_000;

export interface Verdict {
  readonly seed: number;
  /** Empty when every promise held. */
  readonly violations: readonly string[];
  /** How often each fault struck, and each kind of work was done. */
  readonly counts: Readonly<Record<string, number>>;
}

/**
 * One run: a storm of faults; a calm, in which the cluster must come right with its long-lived pods still running; and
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
  const weather = new Weather(clock, dice, plan.faultRate, options.print);
  const violations: string[] = [];
  const violated = (message: string) => {
    weather.trace?.(`VIOLATION: ${message}`);
    violations.push(`at ${clock.monotonic() / 1000} s, ${message}`);
  };
  const world: World = {
    plan,
    store,
    weather,
    settings: plan.settings,
    failingPreBind: new Set(),
    listeners: [],
    tamper: options.tamper,
    violated,
  };
  if (weather.trace) narrate(world, weather.trace);

  store.pods.subscribe(({ object }) => object.metadata.annotations?.[TOOK_OVER] && weather.count('takeover mark'));

  const replicas = ['alpha', 'beta'].slice(0, plan.replicas).map((host) => new Replica(world, host));
  const tenants = new Tenants(world, replicas);
  const { jobOf } = tenants;
  const gangs = new GangWatch(world, tenants);
  planUpsets({ world, replicas, tenants, limits: new LimitWatch(world, tenants), dice });

  const step = async () => {
    await clock.advance(STEP);
    for (const { host, bobbin } of replicas) {
      if (bobbin.runtime.core.queues()[0]?.reserved.pods) weather.count('reservation');
      for (const breach of bobbin.runtime.core.audit()) violated(`${host}'s audit finds: ${breach}`);
    }
  };
  const comeToRest = async (stage: string, vigil: Vigil, lasting: (pod: Pod) => boolean) => {
    weather.trace?.(`STAGE: ${stage}`);
    for (let since = clock.monotonic(); violations.length === 0;) {
      await step();
      const busy =
        tenants.creating ||
        world.failingPreBind.size > 0 ||
        store.pods.all().some((pod) => jobOf(pod) && holdsRoom(pod) && !lasting(pod));
      const found = busy ? ['pods still come and go'] : [...looseEnds(world, replicas, jobOf), ...vigil.pending];
      if (found.length === 0 && (!plan.steady || clock.monotonic() - vigil.lastEviction >= QUIET)) return;
      if (clock.monotonic() < 10 * PATIENCE) since = Math.max(since, busy ? clock.monotonic() : vigil.lastEviction);
      if (clock.monotonic() - since > PATIENCE) for (const each of found) violated(`in the ${stage}, ${each}`);
    }
  };

  try {
    while (clock.monotonic() < STORM && violations.length === 0) await step();
    weather.calm();
    const promises = new PromiseWatch(world, replicas, tenants);
    const lookouts = [new PreemptionWatch(world, tenants), gangs, deadlockWatch(world, tenants), promises];
    const vigil = new Vigil(world, replicas, tenants, lookouts);
    await comeToRest('calm', vigil, (pod) => jobOf(pod)?.runsFor === Infinity && !pod.metadata.deletionTimestamp);
    if (violations.length === 0) tenants.windDown();
    await comeToRest('wind-down', vigil, () => false);
  } catch (error) {
    violated(`a timer threw ${(error as Error).stack}`);
  }
  return { seed, violations, counts: weather.counts };
}

export function planOf(seed: number, dice = new Dice(seed, 'faults')): Plan {
  return withThemes(new Dice(seed, 'themes'), drawPlan(dice));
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
