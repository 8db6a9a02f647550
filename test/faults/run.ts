import { ApiStore } from '../../src/demo/cluster/api-store.js';
import type { Change } from '../../src/demo/cluster/collection.js';
import { holdsRoom, isFinished, type Pod } from '../../src/demo/cluster/objects.js';
import { TOOK_OVER } from '../../src/kube/names.js';
import { autoscaled, runAutoscaler } from './autoscaler.js';
import { StoreWithClaims } from './claims.js';
import { deadlockCheck } from './deadlock-check.js';
import { Dice } from './dice.js';
import { defaultScheduler } from './default-scheduler.js';
import { DefragmentCheck } from './defragment-check.js';
import { EvictionCheck } from './eviction-check.js';
import { isRefused } from './failing-kubelets.js';
import { GangCheck } from './gang-check.js';
import { PreemptionCheck } from './preemption-check.js';
import { LimitCheck } from './limit-check.js';
import { wrongAtRest } from './rest-check.js';
import { drawPlan, type Plan, FAULTS_END } from './plan.js';
import { PreBind } from './pre-bind.js';
import { ProgressCheck, reasonOf } from './progress-check.js';
import { PromiseCheck } from './promise-check.js';
import { leaderOf, Replica } from './replica.js';
import { Tenants } from './tenants.js';
import { withVariants } from './variants.js';
import { planDisruptions } from './disruptions.js';
import { Monitor } from './monitor.js';
import { VirtualClock } from './virtual-clock.js';
import { Environment } from './environment.js';
import { WindowCheck } from './window-check.js';
import type { Tamper, World } from './world.js';

const STEP = 2500;
/** How long after the last fault, or the last pod to start or be evicted, the cluster may take to come right. */
const RECOVER_WITHIN = 120_000;
/** While pods come and go, the naive searches run in one step of so many. */
const SEARCH_EVERY = 4;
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
  options: { isAutoscaled?: boolean; tamper?: Tamper; print?: (line: string) => void } = {},
): Promise<Verdict> {
  const dice = new Dice(seed, 'faults');
  const clock = new VirtualClock();
  const plan = options.isAutoscaled ? autoscaled(seed, drawPlan(dice)) : planOf(seed, dice);
  const claims = plan.hasClaims ? new StoreWithClaims(clock, plan.nodes) : undefined;
  const store = claims ?? new ApiStore(clock);
  const env = new Environment(clock, dice, plan.faultRate, options.print);
  const violations: string[] = [];
  const violated = (message: string) => {
    env.trace?.(`VIOLATION: ${message}`);
    if (env.trace && violations.length === 0) narratePods(world, replicas, env.trace);
    violations.push(`at ${clock.monotonic() / 1000} s, ${message}`);
  };
  const world: World = {
    plan,
    store,
    claims,
    env,
    settings: plan.settings,
    preBind: new PreBind(),
    listeners: [],
    tamper: options.tamper,
    violated,
  };
  if (env.trace) narrate(world, env.trace);
  for (const variant of plan.variants ?? []) env.count(`variant ${variant}`);

  store.pods.subscribe(({ object }) => object.metadata.annotations?.[TOOK_OVER] && env.count('takeover mark'));

  const replicas = ['alpha', 'beta'].slice(0, plan.replicas).map((host) => new Replica(world, host));
  const tenants = new Tenants(world, replicas);
  const { jobOf } = tenants;
  if (options.isAutoscaled) runAutoscaler(world, tenants);
  const gangs = new GangCheck(world, tenants);
  const windows = new WindowCheck(world, jobOf);
  const urgent = defaultScheduler(world, replicas);
  planDisruptions({ world, replicas, tenants, limits: new LimitCheck(world, replicas, tenants), dice });

  const step = async () => {
    await clock.advance(STEP);
    for (const { host, bobbin } of replicas) {
      if (bobbin.runtime.core.queues()[0]?.reserved.pods) env.count('reservation');
      for (const breach of bobbin.runtime.core.audit()) violated(`${host}'s audit finds: ${breach}`);
    }
  };
  const recover = async () => {
    const checks = [new PreemptionCheck(world, replicas, tenants), new PromiseCheck(world, replicas, tenants)];
    const monitor = new Monitor(world, replicas, tenants, [
      ...checks,
      gangs,
      tenants.failingKubelets,
      deadlockCheck(world, tenants),
      new DefragmentCheck(world, replicas, tenants),
      urgent,
      windows,
    ]);
    const [evictions, progress] = [
      new EvictionCheck(world, replicas, tenants),
      new ProgressCheck(world, replicas, tenants),
    ];
    // A pod that has run to its end is not made again, so a run whose pods still finish is only long.
    let lastFinish = 0;
    store.pods.subscribe(({ type, object }) => {
      if (type === 'MODIFIED' && isFinished(object) && !isRefused(object)) lastFinish = clock.monotonic();
    });
    const comeToRest = async (stage: string, isLasting: (pod: Pod) => boolean) => {
      env.trace?.(`STAGE: ${stage}`);
      for (let [since, steps] = [clock.monotonic(), 1]; violations.length === 0; steps++) {
        await step();
        const now = clock.monotonic();
        const busy =
          tenants.creating ||
          windows.isAwaited ||
          now < (plan.urgent?.at ?? 0) + STEP ||
          world.preBind.failing.size > 0 ||
          store.pods.all().some((pod) => jobOf(pod) && holdsRoom(pod) && !isLasting(pod));
        const found = busy ? ['pods still come and go'] : [...wrongAtRest(world, replicas, jobOf), ...monitor.pending];
        const mayRest = found.length === 0 && (!plan.steady || now - evictions.lastEviction >= QUIET);
        const waits = mayRest || steps % SEARCH_EVERY === 0 ? progress.look() : [];
        if (mayRest && waits.length === 0) return;
        if (now < 10 * RECOVER_WITHIN) since = Math.max(since, busy ? now : evictions.lastEviction);
        since = Math.max(since, lastFinish);
        if (now - since > RECOVER_WITHIN) for (const each of found) violated(`in the ${stage}, ${each}`);
        if (now - since > 3 * RECOVER_WITHIN)
          for (const each of waits) violated(`in the ${stage}, again and again ${each}`);
      }
    };
    await comeToRest('recovery', (pod) => tenants.isLasting(pod));
    if (violations.length === 0) tenants.windDown();
    await comeToRest('wind-down', () => false);
  };

  try {
    while (clock.monotonic() < FAULTS_END && violations.length === 0) await step();
    env.stopFaults();
    claims?.deallocateFor((pod) => !pod.spec.nodeName && !jobOf(pod));
    await recover();
  } catch (error) {
    violated(`a timer threw ${(error as Error).stack}`);
  }
  return { seed, violations, counts: env.counts };
}

export function planOf(seed: number, dice = new Dice(seed, 'faults')): Plan {
  return withVariants(seed, drawPlan(dice));
}

export function describeFailure({ seed, violations }: Verdict, flags = ''): string {
  const lines = violations.slice(0, 5).map((violation) => `  ${violation}`);
  return [`seed ${seed} fails:`, ...lines, `  Replay it with: npm run test:faults -- ${flags}--replay ${seed}`].join(
    '\n',
  );
}

/** Where each pod runs, or why the leader says that it waits. */
function narratePods({ store }: World, replicas: readonly Replica[], trace: (line: string) => void): void {
  for (const { metadata, spec } of store.pods.all().filter((pod) => !isFinished(pod)))
    trace(`STATE: ${metadata.name} ${spec.nodeName ?? reasonOf(metadata.uid!, leaderOf(replicas))}`);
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
