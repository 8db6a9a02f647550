import { addToAsk } from '../ledger/backlog.js';
import { uncharge } from '../ledger/ledger.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { appNameOf, type Destination, destinationOf, isOursToPlace } from '../rules/placement.js';
import { timeLimitRefusal } from '../rules/time-limits.js';
import type { Refusal } from '../values/refusal.js';
import { join, leafOf, leave, userIn } from './applications.js';
import { excludeFailingNodes, expireExcluded } from './excluded-nodes.js';
import { backoffOf } from './causes.js';
import { syncDriver, syncMember } from './members.js';
import { claimPlaceholder } from './migrations.js';
import { leaveAsk } from './reservations.js';

/** Files a pod that is idle, unbound and uncharged: in an ask, or as parked with its reason, or nowhere. */
export function enqueue(state: State, pod: Pod): void {
  fileWaiting(state, pod);
  if (pod.app?.driver === pod) syncDriver(state, pod.app);
}

function fileWaiting(state: State, pod: Pod): void {
  const { spec, lapses } = pod;
  const destination = destinationFor(state, pod);
  const queue = spec.flaw ? undefined : leafOf(state, destination, spec.namespace);
  const name = appNameOf(state, spec);
  if (queue !== pod.app?.queue || (pod.app && pod.app.name !== name)) {
    leave(state, pod);
    if (queue) join(state, pod, queue, name, userIn(queue, spec));
  } else if (queue) pod.user = userIn(queue, spec);
  syncMember(state, pod);
  if (pod.app?.migrations) claimPlaceholder(pod);
  if (destination.kind === 'unmanaged') return parkIfGated(state, pod);
  // Room may have been kept for the pod while it was another scheduler's.
  uncharge(state, pod);
  if (spec.flaw) return park(state, pod, spec.flaw);
  if (destination.kind === 'refused') return park(state, pod, destination.refusal);
  const untimely = timeLimitRefusal(state, spec, destination);
  if (untimely) return park(state, pod, untimely);
  if (spec.foreignGate) return park(state, pod, { kind: 'foreign-gate' });
  if (spec.awaitsClaim) return park(state, pod, { kind: 'no-claim', ...spec.awaitsClaim });
  if (lapses && lapses.endsAt > state.now) {
    state.timers.set(pod, lapses.endsAt, () => requeue(state, pod));
    return park(state, pod, backoffOf(pod, lapses));
  }
  const failed = state.startBackoffs.get(spec.controllerUid ?? '');
  if (failed?.backoff.holdsAt(state.now)) {
    const { until, failures } = failed.backoff;
    state.timers.set(pod, until, () => requeue(state, pod));
    return park(state, pod, { kind: 'start-backoff', until, failures, startError: failed.startError });
  }
  pod.phase = 'pending';
  excludeFailingNodes(state, pod);
  if (pod.app) addToAsk(state, pod, pod.app);
  expireExcluded(state, pod);
}

/** Leaves a parked, pending or reserved pod idle. It keeps its application. */
export function dequeue(state: State, pod: Pod): void {
  leaveAsk(state, pod);
  state.parked.delete(pod);
  state.timers.clear(pod);
  pod.refusal = undefined;
  pod.phase = 'idle';
}

export function requeue(state: State, pod: Pod): void {
  dequeue(state, pod);
  enqueue(state, pod);
}

/** Files the pod anew if it now belongs elsewhere. Otherwise it keeps its place and its reservation. */
export function refile(state: State, pod: Pod): void {
  const destination = destinationFor(state, pod);
  const queue = destination.kind === 'leaf' ? destination.queue : undefined;
  const isHome = queue && queue === pod.app?.queue && pod.app.name === appNameOf(state, pod.spec);
  const isUntimely = destination.kind === 'leaf' && timeLimitRefusal(state, pod.spec, destination) !== undefined;
  if (!pod.ask || !isHome || isUntimely || pod.user !== userIn(queue, pod.spec)) requeue(state, pod);
}

/** Retries the pods refused as `too-many-queues`, once a leaf made on demand has gone. */
export function retryOnDemand(state: State): void {
  if (!state.hasLostLeaf) return;
  state.hasLostLeaf = false;
  for (const pod of [...state.parked]) if (pod.refusal?.kind === 'too-many-queues') requeue(state, pod);
}

export function isManaged(state: State, pod: Pod): boolean {
  return destinationFor(state, pod).kind !== 'unmanaged';
}

function destinationFor(state: State, { spec }: Pod): Destination {
  const isDemand = spec.terminatesAt === undefined && isOursToPlace(state, spec);
  return isDemand ? destinationOf(state, spec) : { kind: 'unmanaged' };
}

/** Parks an unmanaged pod with its gate on: the new settings may be a mistake, or this replica's may be out of date. */
function parkIfGated(state: State, pod: Pod): void {
  const { gated, terminatesAt, schedulerName } = pod.spec;
  if (!gated || terminatesAt !== undefined) return;
  park(state, pod, { kind: 'unmanaged', ...(!isOursToPlace(state, pod.spec) && { schedulerName }) });
}

function park(state: State, pod: Pod, refusal: Refusal): void {
  pod.phase = 'parked';
  pod.refusal = refusal;
  state.parked.add(pod);
}
