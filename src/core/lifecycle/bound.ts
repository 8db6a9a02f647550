import { charge, isLeaving, uncharge, updateCoverage } from '../ledger/ledger.js';
import type { ChargeKind } from '../model/charge.js';
import { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { State } from '../model/state.js';
import { appIdOf, appNameOf, destinationOfBound } from '../rules/placement.js';
import { counted } from '../values/counts-as.js';
import { footprintOf } from '../values/pod-spec.js';
import { equal } from '../values/resources.js';
import { join, keepSlot, leafOf, leave, linger, noteDeparture, queueAt, userIn } from './applications.js';
import { syncMember } from './members.js';
import { followAge, followRun } from './runs.js';
import { followStart } from './start-failures.js';
import { watchOutstayers } from './windows.js';

interface Home {
  readonly queue: Queue;
  readonly app: string;
  readonly user: string;
}

/** Brings a bound pod's charge in line with its spec. It changes nothing if they agree. */
export function chargeBound(state: State, pod: Pod): void {
  const { spec } = pod;
  pod.phase = 'bound';
  pod.isStamped = spec.stamp !== undefined;
  if (spec.class === 'guaranteed') pod.isPromoting = false;
  const node = nodeNamed(state, spec.nodeName as string);
  noteTermination(state, pod);
  const home = isAbandoned(state, pod, node) ? undefined : homeOf(state, pod);
  const isHome =
    home?.queue === pod.app?.queue &&
    (!home || (pod.app?.id === appIdOf(spec.namespace, home.app) && pod.user === home.user));
  if (!isHome) {
    const { app } = pod;
    uncharge(state, pod);
    rehome(state, pod, home);
    if (app) linger(state, app);
  }
  if (pod.app?.queue.isRevived && !spec.stamp?.preemptible) protect(pod.app.queue);
  const kind = kindOf(pod);
  if (pod.charge && isChargedAs(pod, node, kind)) {
    if (updateCoverage(state, pod.charge)) noteProjection(node);
  } else charge(state, pod, node, kind);
  // The pod may have become evictable or promotable with no change to its charge.
  state.changed();
  syncMember(state, pod);
  keepSlot(state, pod);
  followRun(state, pod);
  followAge(state, pod);
  followStart(state, pod);
  watchTermination(state, pod);
  watchOutstayers(state, node);
}

/** A gang member that has succeeded holds no room, but still counts towards its gang's size. */
export function countSucceeded(state: State, pod: Pod): void {
  const { stamp, namespace, controller } = pod.spec;
  if (stamp && controller !== undefined && !pod.app) noteDeparture(state, stamp.queue, appIdOf(namespace, stamp.app));
  if (pod.spec.gangSize === undefined || !pod.hasSucceeded) return leave(state, pod);
  const home = homeOf(state, pod);
  if (home?.queue !== pod.app?.queue) rehome(state, pod, home);
  syncMember(state, pod);
}

/** The node, known or not: a pod may be listed before its node, or outlive it. */
export function nodeNamed(state: State, name: string): Node {
  let node = state.nodes.get(name);
  if (!node) state.nodes.set(name, (node = new Node(name, state.defaultPartition)));
  return node;
}

/** Call when the node's projected use has changed, though no charge has. */
export function noteProjection(node: Node): void {
  node.forgetScore();
  node.partition.sorter.resampled(node);
  node.partition.version += 1;
  node.partition.isResampled = true;
}

/**
 * Whether the pod is past its termination grace on a node that takes no pods. No kubelet may ever finish the deletion,
 * and nobody else could use the room, so the pod is charged to its node alone.
 */
function isAbandoned(state: State, pod: Pod, node: Node): boolean {
  const { termination } = pod;
  if (!termination) return false;
  if (node.spec?.closed === false) return false;
  if (state.now < termination.at)
    state.timers.set(termination, termination.at, () => pod.phase === 'bound' && chargeBound(state, pod));
  return state.now >= termination.at;
}

function homeOf(state: State, { spec }: Pod): Home | undefined {
  const { stamp, namespace } = spec;
  if (stamp) {
    // A replacement joins its owner's application, which an older stamp does not name.
    const app = spec.gangSize === undefined ? stamp.app : appNameOf(state, { ...spec, app: stamp.app });
    return { queue: queueAt(state, stamp.queue, namespace), app, user: stamp.user };
  }
  const queue = leafOf(state, destinationOfBound(state, spec), namespace);
  return queue && { queue, app: appNameOf(state, spec), user: userIn(queue, spec) };
}

function rehome(state: State, pod: Pod, home: Home | undefined): void {
  leave(state, pod);
  if (!home) return;
  // Leaving may have emptied, and so removed, the very queue that the pod joins.
  const queue = state.tree.get(home.queue.path) ?? state.tree.revive(home.queue.path);
  join(state, pod, queue, home.app, home.user);
}

/** An eviction cannot be undone, so one pod that may have started as non-preemptible protects its whole queue. */
function protect(queue: Queue): void {
  queue.settings = { ...queue.settings, preemptible: false };
}

/** Only a stamp makes a pod opportunistic: whoever else placed it counted its real requests. */
function kindOf({ app, spec, isStamped, isPromoting }: Pod): ChargeKind {
  if (!app) return 'foreign';
  return isStamped && !isPromoting ? spec.class : 'guaranteed';
}

function isChargedAs(pod: Pod, node: Node, kind: ChargeKind): boolean {
  const { charge: entry, spec } = pod;
  if (entry?.node !== node || entry.kind !== kind || entry.isLeaving !== isLeaving(pod)) return false;
  if (entry.isPromoting !== pod.isPromoting || entry.isTerminating !== (spec.terminatesAt !== undefined)) return false;
  if (entry.priority !== spec.priority || entry.isExpected) return false;
  const size = pod.isStamped ? spec.size : counted(spec.request, node.partition.countsAs);
  const request = pod.isStamped && kind !== 'opportunistic' ? footprintOf(spec) : spec.request;
  return equal(entry.size, size) && equal(entry.request, request);
}

function noteTermination(state: State, pod: Pod): void {
  const { terminatesAt } = pod.spec;
  if (terminatesAt === undefined) return;
  if (pod.termination?.date !== terminatesAt)
    pod.termination = { date: terminatesAt, at: state.time.fromDate(terminatesAt) };
  pod.isLingering = state.now < lingersUntil(state, pod.termination.at);
  // The pod's owner has deleted it just before the eviction did, with a longer grace. It may be chosen again.
  if (pod.isLingering && pod.eviction?.isFinal && !pod.isGraceCut) pod.eviction = undefined;
}

function lingersUntil({ settings: { reclaim } }: State, terminatesAt: number): number {
  return terminatesAt - reclaim.maxTerminationGrace - reclaim.stuckAfter;
}

/** Preemptions count on a terminating pod's room from when its end is near, until it is well past its grace. */
function watchTermination(state: State, pod: Pod): void {
  const { termination } = pod;
  if (!termination || pod.isStuck) return;
  if (pod.isLingering) return state.timers.set(pod, lingersUntil(state, termination.at), () => chargeBound(state, pod));
  const app = pod.eviction?.preemptors[0]?.app;
  // Later victims get longer, or pods that are only slow would be passed over one after another.
  state.timers.set(pod, termination.at + state.settings.reclaim.stuckAfter * (app?.hasStalled ? 4 : 1), () => {
    pod.isStuck = true;
    if (app) app.hasStalled = true;
    if (app && pod.app) pod.app.stuckAt = state.now;
    if (pod.eviction) state.emit({ kind: 'passed-over', pod: pod.ref, queue: pod.queuePath, cause: 'stuck' });
    chargeBound(state, pod);
  });
}
