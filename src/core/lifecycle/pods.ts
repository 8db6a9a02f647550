import { reshape, setGate, shorten } from '../ledger/backlog.js';
import { uncharge } from '../ledger/ledger.js';
import { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { overridden } from '../rules/overrides.js';
import { waivedLimitOf } from '../rules/time-limits.js';
import { countedSpec } from '../values/counts-as.js';
import { isOnlyShorter, isSameDemand } from '../values/demand.js';
import { include } from '../values/include.js';
import type { PodSpec } from '../values/pod-spec.js';
import { equal } from '../values/resources.js';
import { leave, linger } from './applications.js';
import { chargeBound, countSucceeded } from './bound.js';
import { noteCause } from './causes.js';
import { keepRoomFor } from './unmanaged-pods.js';
import { noteRejection } from './failing-nodes.js';
import { forgetOverride, spreadOverrides, syncOverride } from './overrides.js';
import { noteVerdict } from './grants.js';
import { addPlaceholder } from './healing.js';
import { forgetIfEmpty } from './leftovers.js';
import { noteLostDriver, noteTimeUp, syncMember } from './members.js';
import { noteNomination } from './nominations.js';
import { closeGrant, revoke, ungrant } from './revoke.js';
import { endRun, learnRunTime } from './runs.js';
import { syncRules } from './inter-pod.js';
import { dequeue, enqueue, isManaged, refile } from './waiting.js';

/** Where a spec comes from. A list outranks versions, which start again when the cluster's store is restored. */
export type Source = 'watch' | 'list' | 'verb';

export function setPod(state: State, spec: PodSpec, source: Source): Pod | undefined {
  const known = state.pods.get(spec.uid);
  if (!known) return source !== 'list' && isGone(state, spec) ? undefined : addPod(state, podOf(state, spec, source));
  if (source !== 'verb') known.isUnwatched = false;
  const isNewer = source === 'verb' ? spec.version > known.spec.version : spec.version >= known.spec.version;
  if (source === 'list' || isNewer) changePod(state, known, spec);
  return known;
}

export function changePod(state: State, pod: Pod, given: PodSpec): void {
  const spec = countedSpec(given, state.settings.countsAs);
  const before = pod.spec;
  update(state, pod, overridden(state, pod.queuedAt === undefined ? spec : { ...spec, createdAt: pod.queuedAt }));
  syncRules(state, pod);
  noteNomination(state, pod, before);
  keepRoomFor(state, pod);
  syncOverride(state, pod, update);
}

/** Whether an unknown pod is gone: its deletion was seen, or a list no older than this spec did not have it. */
export function isGone(state: State, { uid, version }: PodSpec): boolean {
  return state.gone.has(uid) || (version > 0 && version <= state.listedVersion);
}

export function removePod(state: State, uid: string): void {
  state.gone.add(uid);
  const pod = state.pods.get(uid);
  if (pod) forget(state, pod);
}

export function keepPods(state: State, uids: ReadonlySet<string>, version: number): void {
  state.listedVersion = version;
  for (const [uid, pod] of state.pods) {
    if (uids.has(uid) || pod.template) continue;
    if (pod.spec.version <= version) removePod(state, uid);
    else if (!pod.isUnwatched) forget(state, pod);
  }
  refileAll(state);
}

/** Where a pod belongs may depend on the settings, and on pods that were seen after it. */
export function refileAll(state: State, isSettled: (running: Pod) => boolean = () => false): void {
  const pods: Pod[] = [];
  for (const pod of state.pods.values()) if (pod.phase !== 'bound' || !isSettled(pod)) pods.push(pod);
  for (const pod of pods) {
    if (pod.phase === 'bound') chargeBound(state, pod);
    else if (pod.spec.finished) countSucceeded(state, pod);
  }
  // No `/bind` will come for a pod that is no longer managed. A bind already under way is completed.
  for (const pod of pods) if (pod.grant && pod.phase !== 'binding' && !isManaged(state, pod)) revoke(state, pod);
  for (const pod of pods) if (pod.phase !== 'bound' && !pod.spec.finished && !pod.grant) refile(state, pod);
  spreadOverrides(state, update);
}

function podOf(state: State, spec: PodSpec, source: Source): Pod {
  const pod = new Pod(spec, state.nextSeq(), Math.min(state.time.fromDate(spec.createdAt), state.now));
  pod.isUnwatched = source === 'verb';
  pod.hasSucceeded = isSuccess(spec);
  pod.needsWake = source === 'list' || spec.verdict !== undefined;
  return pod;
}

export function addPod(state: State, pod: Pod): Pod {
  pod.spec = overridden(state, countedSpec(pod.spec, state.settings.countsAs));
  state.pods.set(pod.spec.uid, pod);
  syncRules(state, pod);
  file(state, pod);
  noteNomination(state, pod);
  keepRoomFor(state, pod);
  syncOverride(state, pod, update);
  if (pod.ask && pod.gate === 'off') state.passes.redeem(pod.queuePath);
  return pod;
}

function isSuccess({ finished, terminatesAt }: PodSpec): boolean {
  return finished === 'succeeded' && terminatesAt === undefined;
}

function file(state: State, pod: Pod): void {
  if (pod.spec.finished) return countSucceeded(state, pod);
  if (pod.spec.nodeName === undefined) return enqueue(state, pod);
  // A victim's warning may not have been written yet, so its absence does not count.
  if (pod.spec.warned || !pod.eviction) include(state.warned, pod, pod.spec.warned === true);
  if (pod.spec.warned) state.changed();
  chargeBound(state, pod);
}

export function update(state: State, pod: Pod, given: PodSpec): void {
  const old = pod.spec;
  // The reply to a bind may come before the watch has caught up with what went before it.
  const isBehind = old.nodeName !== undefined && given.nodeName === undefined;
  const spec = isBehind ? { ...given, nodeName: old.nodeName, stamp: old.stamp } : given;
  if (!spec.gated) setGate(pod, 'off');
  if (spec.finished) {
    if (!old.finished) pod.hasSucceeded = isSuccess(spec);
    noteRejection(state, pod, spec);
    stop(state, pod, !pod.hasSucceeded);
    pod.spec = spec;
    countSucceeded(state, pod);
  } else if (spec.nodeName !== undefined) noteBound(state, pod, spec);
  else if (pod.phase === 'reserved' && isOnlyShorter(old, spec)) {
    shorten(pod, spec);
    if (pod.shape?.tenure) reshape(state, pod);
  } else if (isSameDemand(old, spec) || (pod.phase === 'binding' && !pod.grant?.barrier)) {
    pod.spec = spec;
    if (spec.gangDone !== old.gangDone) syncMember(state, pod);
    if (pod.refusal?.kind === 'unmanaged' && !spec.gated) dequeue(state, pod);
    if (spec.verdict === old.verdict || spec.verdict === undefined) return;
    noteCause(pod);
    if (pod.grant) noteVerdict(state, pod);
    else pod.needsWake = true;
  } else {
    stop(state, pod);
    pod.spec = spec;
    pod.needsWake = true;
    if (spec.app !== old.app || spec.role !== old.role) leave(state, pod);
    enqueue(state, pod);
  }
}

/** Records that the pod is bound, by Bobbin or not. Safe to repeat. */
export function noteBound(state: State, pod: Pod, spec: PodSpec): void {
  const { nodeName: node, stamp } = spec;
  const barrier = pod.grant?.barrier;
  if (pod.phase === 'binding' && !barrier && node !== undefined && stamp) {
    if (pod.preemption && pod.app) pod.app.hasStalled = false;
    const sincePreemption = pod.preemption && { sincePreemption: state.now - pod.preemption.at };
    const promise = pod.promisedBy !== undefined && { lateBy: Math.max(0, state.now - pod.promisedBy) };
    const waited = state.now - pod.since;
    state.emit({ kind: 'started', pod: pod.ref, node, stamp, waited, ...sincePreemption, ...promise });
    const waived = pod.app && waivedLimitOf(spec, pod.app.queue);
    if (waived) state.emit({ kind: 'limit-waived', pod: pod.ref, queue: stamp.queue, ...waived });
  }
  const before = pod.charge?.node;
  if (barrier) ungrant(state, pod);
  else if (pod.grant) closeGrant(state, pod);
  else if (pod.phase !== 'bound') dequeue(state, pod);
  else if (!equal(pod.spec.size, spec.size)) state.passes.redeem(spec.uid);
  pod.spec = spec;
  pod.lapses = pod.excluded = undefined;
  file(state, pod);
  if (before) forgetIfEmpty(state, before);
}

/** Leaves the pod idle and uncharged, whatever it was. It keeps its application. `isLost`: it may be replaced. */
function stop(state: State, pod: Pod, isLost = false): void {
  const held = pod.phase === 'bound' ? pod.charge : undefined;
  if (pod.grant) return ungrant(state, pod);
  const node = pod.charge?.node;
  if (held) learnRunTime(state, pod);
  dequeue(state, pod);
  uncharge(state, pod);
  endRun(state, pod);
  if (held && isLost) {
    if (!pod.eviction) addPlaceholder(state, held);
    noteLostDriver(state, pod);
    noteTimeUp(state, held);
  }
  if (held && pod.app) linger(state, pod.app);
  if (node && pod.eviction?.reason === 'node-hot') node.shedAt = state.now;
  pod.eviction = undefined;
  pod.isPromoting = false;
  include(state.warned, pod, false);
  state.failingToStart.delete(pod);
  if (node) forgetIfEmpty(state, node);
}

export function forget(state: State, pod: Pod): void {
  stop(state, pod, true);
  leave(state, pod);
  state.nominations.delete(pod);
  state.expected.delete(pod);
  forgetOverride(state, pod);
  state.interPodIndex.forget(pod);
  state.pods.delete(pod.spec.uid);
}
