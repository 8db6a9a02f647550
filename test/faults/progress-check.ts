import { keyOf } from '../../src/demo/cluster/objects.js';
import type { Runtime } from '../../src/runtime/runtime.js';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { victimsFor } from '../oracle/guarantees.js';
import { inherited, queueSettings, runs, type Cluster, type QueuedPod } from '../oracle/queues.js';
import { asksOf, blockedAmong, mayBeLimited, waitingBesideRoom, type Ask } from '../oracle/starts.js';
import { LONGEST_UNTRACKED } from './monitor.js';
import { leaderOf, type Replica } from './replica.js';
import { jobNamed, snapshotOf } from './snapshot.js';
import type { Tenants } from './tenants.js';
import { isOvertaken } from './window-check.js';
import type { World } from './world.js';

/** A stalled watch, and then the victims' warning and their slowest exit. */
const LONGEST_WAIT = LONGEST_UNTRACKED + 20_000;
/** Under `maxRunningApps`, an application whose next pod waits keeps its place for this long. */
const SLOT_KEPT = 300_000;

/**
 * Checks, once the faults have stopped, that three kinds of waiting end: beside room that the pod could use; within a
 * guarantee that evictions would bring back; and, for an isolated job, any waiting at all.
 */
export class ProgressCheck {
  readonly #world: World;
  readonly #replicas: readonly Replica[];
  readonly #tenants: Tenants;
  /** By kind of waiting and UID: since when it has been seen without a break. */
  #since = new Map<string, number>();

  constructor(world: World, replicas: readonly Replica[], tenants: Tenants) {
    this.#world = world;
    this.#replicas = replicas;
    this.#tenants = tenants;
  }

  /** Returns what is wrong now, though not yet for too long. */
  look(): string[] {
    const { env, store, violated } = this.#world;
    const [now, before] = [env.clock.monotonic(), this.#since];
    this.#since = new Map();
    if (store.pods.all().every(({ spec }) => spec.nodeName)) return [];
    const leader = leaderOf(this.#replicas);
    const found: string[] = [];
    const cluster = snapshotOf(this.#world, this.#tenants.jobOf, leader);
    this.#search(cluster, (kind, [pod], what) => {
      const key = `${kind} ${pod.uid}`;
      const since = before.get(key) ?? now;
      this.#since.set(key, since);
      env.judge(kind, pod.name);
      found.push(`${pod.name} ${what}`);
      if (now - since > (mayLackSlot(cluster, pod) ? SLOT_KEPT + 20_000 : LONGEST_WAIT))
        violated(`${found.at(-1)}, for ${(now - since) / 1000} s; Bobbin says: ${reasonOf(pod.uid, leader)}`);
    });
    return found;
  }

  #search(cluster: Cluster, note: (kind: string, pods: QueuedPod[], what: string) => void): void {
    const world = this.#world;
    const { env, preBind } = world;
    const asks = asksOf(cluster);
    const jobOf = ({ pods }: Ask) => jobNamed(world, pods[0])!;
    const isExcused = (kind: string, { pods }: Ask, excuses: Record<string, unknown>) =>
      env.isExcused(kind, pods[0].name, excuses);
    const blocked = blockedAmong(cluster, asks, (ask) => preBind.isFailing(jobOf(ask)));

    for (const { pods } of waitingBesideRoom(cluster, asks, blocked))
      note('free room', pods, 'could be placed and is not');

    for (const ask of asks.filter(({ isIncomplete }) => !isIncomplete)) {
      const victims = victimsFor(cluster, ask, blocked, (pod) => this.#isEvictable(pod));
      if (!victims) continue;
      const excuses = {
        'a limit within its leaf': mayBeLimited(cluster, ask),
        'its PreBind failing': preBind.isFailing(jobOf(ask)),
        'evictions that its PreBind wasted': victims.length > 0 && preBind.hasFailed(jobOf(ask)),
        'nodes that refuse it for an unseen cause': jobOf(ask).refusedOn,
        'a window that may come before its slow victims have left': victims.some((pod) => isOvertaken(world, pod)),
      };
      if (isExcused('guarantee', ask, excuses)) continue;
      const cost = victims.length > 0 ? `evicting ${victims.map(({ name }) => name)}` : 'room that is free';
      note('guarantee', ask.pods, `waits within its guarantee, though ${cost} would start it`);
    }

    // kube-scheduler itself keeps pods away from a running pod's anti-affinity.
    const isRepelled = cluster.pods.some((pod) => runs(pod) && pod.relations?.antiAffinity.length);
    for (const ask of asks.filter((each) => jobOf(each).isIsolated && !each.isIncomplete)) {
      if (!isExcused('isolation', ask, { "a running pod's anti-affinity": isRepelled }))
        note('isolation', ask.pods, 'is kept waiting by a neighbour');
    }
  }

  /** A `minRunTime` is shorter than the wait that is allowed, and reclaim cuts a long grace short. */
  #isEvictable(pod: QueuedPod): boolean {
    const { store, settings } = this.#world;
    const isPreemptible = pod.class === 'opportunistic' || inherited(settings, pod.leaf!, 'preemptible') !== false;
    return isPreemptible && !store.shielded.has(keyOf(pod));
  }
}

/** Whether the leaf's other applications, running or between two pods, may have all its places. */
function mayLackSlot({ settings, pods }: Cluster, { leaf, app }: QueuedPod): boolean {
  const others = pods.filter(
    (pod) => pod.leaf === leaf && pod.app !== app && (runs(pod) || (pod.controller && !pod.finished)),
  );
  return new Set(others.map((pod) => pod.app)).size >= (queueSettings(settings, leaf!)?.maxRunningApps ?? Infinity);
}

export function reasonOf(uid: string, leader?: Runtime): string {
  const view = leader?.core.pod(uid);
  return view?.refusal ? describeRefusal(view.refusal) : (view?.state ?? 'it knows no such pod');
}
