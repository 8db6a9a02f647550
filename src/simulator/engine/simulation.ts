import type { Effect } from '../../core/values/effect.js';
import { DAY } from '../../core/values/history.js';
import { MOVED_AT_MOST_EVERY } from '../../core/rules/movable.js';
import { Scheduler } from '../../core/scheduler.js';
import type { QueueSettings, Settings } from '../../core/values/settings.js';
import type { Workload } from '../workload.js';
import { Agenda, ORIGIN } from './agenda.js';
import { Autoscaler } from './autoscaler.js';
import { Cluster } from './cluster.js';
import { History } from './history.js';
import { KubeScheduler } from './kube-scheduler.js';
import { Lifecycle, type World } from './lifecycle.js';
import { MetricsServer } from './metrics-server.js';
import { Promises } from './promises.js';
import { windowsPassBy } from './windows.js';

export interface SimulationOptions {
  /** Stop this long after the start, and not when the last pod ends. */
  readonly until?: number;
  /** Told how many tasks are over. */
  readonly onProgress?: (tasks: number) => void;
  /** Leave out no usage sample: the slow way, which the fast one is checked against. */
  readonly everySample?: boolean;
  readonly makeCore?: (settings: Settings, clock: () => number) => Scheduler;
}

/** The core broke one of its invariants, so the run says nothing about the config. */
export class SimulationBreach extends Error {
  override readonly name = 'SimulationBreach';

  constructor(breaches: readonly string[], elapsed: number) {
    super(
      `the scheduler broke an invariant ${elapsed / 1000}s into the simulation:\n${breaches.slice(0, 20).join('\n')}`,
    );
  }
}

/** Rounds of cycle, effects and attempts at one instant, past which the core is taken to be going in circles. */
const MOST_ROUNDS = 1_000_000;

/** Runs the production core on a workload. The clock jumps from one event to the next, and API calls take no time. */
export function simulate(settings: Settings, workload: Workload, options: SimulationOptions = {}): History {
  const { until = Infinity, makeCore = (...given) => new Scheduler(...given, ['kube-system']) } = options;
  const agenda = new Agenda();
  const core = makeCore(settings, () => agenda.now);
  const cluster = new Cluster(core, workload.nodes);
  const metrics = new MetricsServer(core, cluster, options.everySample ?? false);
  const history = new History(ORIGIN);
  const kubeScheduler = new KubeScheduler(core, cluster);
  const world = { core, agenda, cluster, metrics, history, kubeScheduler, promises: new Promises(history) };
  const lifecycle = new Lifecycle(world, workload.tasks);
  const autoscaler = new Autoscaler(world, workload.scalingGroups ?? []);

  const patience = patienceFor(settings);
  for (;;) {
    metrics.catchUp(agenda.now);
    const wake = settle(world, lifecycle);
    if (lifecycle.waitingPods > 0) autoscaler.watch();
    options.onProgress?.(lifecycle.settledTasks);
    // With no pod to place, shed or promote, the core's timers can wait for the next event.
    const mayOutstay = settings.windows !== undefined && agenda.next < Infinity;
    const idle = lifecycle.waitingPods + lifecycle.opportunisticPods === 0 && !mayOutstay;
    const next = Math.min(agenda.next, idle ? Infinity : wake, metrics.next(lifecycle.opportunisticPods));
    const isOver = (): boolean =>
      next > (lifecycle.waitingPods > 0 ? windowsPassBy(settings, history.end) : history.end) + patience;
    if (agenda.next === Infinity && isOver() && !awaitsRenewal(core, next - history.end)) break;
    if (next > ORIGIN + until) {
      history.stoppedAt = ORIGIN + until;
      break;
    }
    agenda.now = next;
  }

  const breaches = core.audit();
  if (breaches.length > 0) throw new SimulationBreach(breaches, agenda.now - ORIGIN);
  history.unusedNodes = history.bought.filter(({ name }) => !cluster.used.has(name)).length;
  if (until !== Infinity) history.end = ORIGIN + until;
  for (const { fate, spec, period } of cluster.pods.values()) {
    if (spec.nodeName !== undefined) continue;
    fate.refusal = core.pod(spec.uid)?.refusal;
    fate.isCutShort = history.stoppedAt !== undefined;
    fate.waited += history.end - period.from;
  }
  return history;
}

/** Does all that is due now. Returns when the core next wants a cycle. */
function settle(world: World, lifecycle: Lifecycle): number {
  const { agenda, core, kubeScheduler } = world;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    agenda.runDue();
    const wake = core.cycle();
    const effects = core.takeEffects();
    for (const effect of effects) carryOut(effect, world, lifecycle);
    const attempted = kubeScheduler.run();
    if (!attempted && effects.length === 0 && wake > agenda.now) return Math.ceil(wake);
  }
  throw new SimulationBreach(['it never comes to rest'], agenda.now - ORIGIN);
}

function carryOut(effect: Effect, world: World, lifecycle: Lifecycle): void {
  const { cluster, core, history, kubeScheduler, promises } = world;
  const { uid } = effect.pod;
  const pod = cluster.pods.get(uid);
  const outcome = pod ? 'done' : 'gone';
  switch (effect.kind) {
    case 'release':
      if (pod?.spec.gated) cluster.write(pod, { gated: false });
      if (pod) kubeScheduler.enqueue(pod);
      return core.released(uid, outcome);
    case 'bind':
      core.bindSettled(uid, outcome);
      return pod && lifecycle.bind(pod, { nodeName: effect.node, stamp: effect.stamp });
    case 'abort-bind':
      return pod && kubeScheduler.fail(pod);
    case 'check-eviction':
      return core.evictionChecked(uid, outcome);
    case 'warn':
      return pod && cluster.write(pod, { warned: true });
    case 'spare':
      history.counts.sparedVictims++;
      return pod && cluster.write(pod, { warned: false });
    case 'evict':
      core.evictionSettled(uid, outcome);
      return pod && lifecycle.evict(pod, effect.reason, effect.grace);
    case 'promote':
      return core.promotionSettled(uid, pod && !lifecycle.promote(pod) ? 'refused' : outcome);
    case 'reservation':
      if (effect.change === 'made') history.counts.reservations++;
      return;
    case 'promised':
      return pod && promises.made(pod.spec, effect.startsBy);
    case 'overdue':
      history.counts.overdue++;
      return;
    case 'outstays-window':
      history.counts.outstayedWindows++;
      return;
    case 'lapsed':
      history.counts.lapsedGrants++;
      return;
    case 'would-evict':
      history.counts.wouldEvict++;
      return;
    case 'clear-nomination':
    case 'started':
    case 'passed-over':
    case 'limit-waived':
    case 'start-failed':
    case 'rejected':
    case 'gang-short':
  }
}

/** Whether a pod waits for a budget that has yet to renew, that long after the last start or end. */
function awaitsRenewal(core: Scheduler, quietFor: number): boolean {
  return quietFor <= 31 * DAY && [...core.waitGroups()].some(({ reason }) => reason.startsWith('budget-'));
}

/** With no pod left to arrive or end, how long the core's own timers may go on changing nothing before the run ends. */
function patienceFor(settings: Settings): number {
  const { reservations, reclaim, locality, gangs, grants, opportunistic, topology, queues } = settings;
  const delays = [reservations.after, reservations.moveAfter, reclaim.grace, gangs.timeout, grants.maxBackoff];
  return (
    2 *
    [
      ...delays,
      topology.wait * Math.max(1, topology.levels.length),
      locality.nodeDelay,
      locality.rackDelay,
      opportunistic.warmUp,
      longestMinRunTime(queues),
      settings.defragment.enabled ? MOVED_AT_MOST_EVERY : 0,
    ].reduce((a, b) => a + b)
  );
}

function longestMinRunTime(queues: readonly QueueSettings[] = []): number {
  return queues.reduce((most, queue) => Math.max(most, queue.minRunTime ?? 0, longestMinRunTime(queue.queues)), 0);
}
