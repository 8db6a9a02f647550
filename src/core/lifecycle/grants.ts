import { removeFromAsk, setGate } from '../ledger/backlog.js';
import type { PendingAsk } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Grant, Pod } from '../model/pod.js';
import type { Shape } from '../model/shape.js';
import type { State } from '../model/state.js';
import { estimateOf } from '../rules/forecast.js';
import { reachOf } from '../rules/locality.js';
import { countedOn } from '../rules/inter-pod.js';
import { domainOf, preferredOf, requiredOf } from '../rules/topology.js';
import type { Outcome } from '../values/effect.js';
import { LEAD, spanOf } from '../values/span.js';
import { lapse, LONGEST_REST } from './lapses.js';
import { syncMember } from './members.js';
import { sendRelease } from './releases.js';
import { resume } from './resumption.js';
import { revoke, setOutstanding } from './revoke.js';
import { followRun } from './runs.js';

/** kube-scheduler waits ten minutes for a volume between `/filter` and `/bind`. */
const ASSUMED_FOR = 11 * 60_000;
/** A pod that comes to `/filter` again has failed in between. Its grant covers such retries for this long. */
const RETRIED_FOR = 30_000;
/** The delay between kube-scheduler failing a granted pod and acting on that, in case a retry is already under way. */
const AFTER_VERDICT = 250;
/** How often a pod is released again because it may have been tried before its peers. */
const MAX_WAITS = 3;

/** Grants the pods that the ledger has just charged. Several pods are a gang, and share a bind barrier. */
export function issueGrants(state: State, ask: PendingAsk, pods: readonly Pod[], wasReserved: boolean): void {
  const barrier =
    pods.length > 1 ? { pods, arrived: 0, wasSplit: pods.some(({ lapses }) => lapses?.wasAssumed) } : undefined;
  const reach = reachOf(state, ask);
  if (ask.gang && barrier) ask.gang.forming = barrier;
  for (const pod of pods) {
    const shape = pod.shape as Shape;
    shape.servedAt = state.now;
    const [ranking, allows] = [ask.rankingOf(shape), ask.isGang ? allowedMovesOf(state, pod, reach) : reach];
    removeFromAsk(state, pod);
    const backoff = barrier ? undefined : ask.app.backoffOf(pod.spec);
    if (backoff) backoff.onTrial = pod;
    const fromGate = pod.gate === 'on';
    pod.grant = {
      barrier,
      isOutstanding: false,
      fromGate,
      releasedAt: state.now,
      misses: 0,
      waits: 0,
      isSilent: false,
      isPinned: wasReserved,
      ranking,
      allows,
    };
    pod.phase = 'granted';
    pod.estimate = estimateOf(state, pod);
    state.granted.add(pod);
    followRun(state, pod);
    syncMember(state, pod);
    if (pod.template) resume(state, pod.template);
  }
  handOverOnceMade(state, pods[0] as Pod);
  watchUnmade(state, pods);
}

/**
 * A pod that is made late ends late. So while granted pods are yet to be made their ends move on, and the grant is taken
 * back once that would delay a start which was promised before it.
 */
function watchUnmade(state: State, pods: readonly Pod[]): void {
  const first = pods.find(({ run }) => run);
  const { grant, run } = first ?? {};
  if (!first || !grant || !run || !pods.some(({ template }) => template)) return;
  state.timers.set(grant, run.beganAt + 1, () => {
    if (first.grant !== grant || !pods.some(({ template }) => template)) return;
    const promises = [...state.reserving].flatMap(({ promise, reservation }) =>
      promise && (reservation?.since ?? Infinity) < (run.grantedAt ?? 0) ? [promise.at] : [],
    );
    const wouldDelay = ({ run, spec }: Pod): boolean =>
      promises.some((at) => run && run.endsAt <= at && at < state.now + LEAD + spanOf(spec));
    if (pods.some(wouldDelay)) return revoke(state, first);
    for (const pod of pods) followRun(state, pod);
    watchUnmade(state, pods);
  });
}

/** Hands a granted pod to kube-scheduler, with all that share its bind barrier, unless one of them is yet to be made. */
export function handOverOnceMade(state: State, first: Pod): void {
  const pods = first.grant?.barrier?.pods ?? [first];
  if (pods.findLast(({ template }) => template)) return;
  for (const pod of pods) {
    if (pod.phase !== 'granted') continue;
    const isSilent = pod === state.atHand || (pod.gate === 'off' && !pod.needsWake);
    (pod.grant as Grant).isSilent = isSilent;
    if (isSilent) awaitFilter(state, pod);
    else releaseGrant(state, pod);
  }
}

/**
 * The nodes that a member's grant may move to: in its partition, its narrowest domain and its peers' affinity domains.
 */
function allowedMovesOf({ settings }: State, { charge, interPod, spec }: Pod, reach: Grant['allows']): Grant['allows'] {
  const { node: from } = charge as Charge;
  const needed = interPod?.joins.filter(({ rule }) => rule.kind === 'affinity') ?? [];
  const level =
    preferredOf(settings, spec).find((each) => domainOf(each, from) !== undefined) ?? requiredOf(settings, spec);
  return (node) =>
    node.partition === from.partition &&
    reach(node) &&
    (!level || domainOf(level, node) === domainOf(level, from)) &&
    needed.every((topologyCounts) => topologyCounts.domainOf(node) === topologyCounts.domainOf(from));
}

export function releaseGrant(state: State, pod: Pod): void {
  const grant = pod.grant as Grant;
  pod.phase = 'granted';
  grant.isSilent = grant.isDoubted = false;
  setOutstanding(state, grant, true);
  state.timers.clear(pod);
  sendRelease(state, pod);
}

export function released(state: State, pod: Pod, outcome: Exclude<Outcome, 'gone'>): void {
  if (pod.releasing === 'no') return;
  const isRepeated = pod.releasing === 'again';
  pod.releasing = 'no';
  if (pod.gate === 'lifting') setGate(pod, outcome === 'done' ? 'off' : 'on');
  // With no grant, kube-scheduler will try the pod in vain and set it aside.
  if (!pod.grant) pod.needsWake = true;
  if (pod.phase !== 'granted') {
    if (outcome === 'refused' && pod.ask) pod.restsUntil = state.now + state.settings.grants.maxBackoff;
  } else if (isRepeated) sendRelease(state, pod);
  else if (outcome === 'refused') lapse(state, pod);
  else awaitFilter(state, pod);
}

/** kube-scheduler has failed to place a pod that holds a grant. */
export function noteVerdict(state: State, pod: Pod): void {
  const grant = pod.grant as Grant;
  if (pod.phase === 'binding' || pod.releasing !== 'no' || grant.isDoubted) return;
  const lapseIn = (delay: number): void => {
    grant.isDoubted = true;
    state.timers.set(pod, state.now + delay, () => lapse(state, pod));
  };
  if (grant.isSilent && pod.phase === 'granted') releaseGrant(state, pod);
  else if (pod.phase === 'granted' && grant.waits < MAX_WAITS && awaitsPeer(state, pod)) {
    grant.waits += 1;
    grant.isDoubted = true;
    state.timers.set(pod, state.now + AFTER_VERDICT, () => releaseGrant(state, pod));
  } else if (grant.misses === 0 && (grant.fromGate || (pod.phase === 'granted' && pod.spec.cause)))
    lapseIn(AFTER_VERDICT);
  // The verdict may be an old one that the watch brings late, so `/bind` gets the usual time to come.
  else if (pod.phase === 'assumed') lapseIn(state.settings.grants.lapseAfter);
}

/** Whether the pod may have been tried before a granted pod that its affinity or spread counts on. */
function awaitsPeer({ granted }: State, pod: Pod): boolean {
  const counted = pod.interPod ? countedOn(pod.interPod) : [];
  if (counted.length === 0) return false;
  for (const other of granted)
    if (other !== pod && other.interPod?.joins.some((topologyCounts) => counted.includes(topologyCounts))) return true;
  return false;
}

/** Whether the pod's grant is too old for another attempt, each of which may take `ASSUMED_FOR`. */
export function isSpent({ now }: State, { grant }: Pod): boolean {
  return now - (grant?.assumedAt ?? now) > RETRIED_FOR;
}

/** `/filter` has passed the pod. */
export function assume(state: State, pod: Pod): void {
  const grant = pod.grant as Grant;
  // Only a first attempt shows how far kube-scheduler has got through the released pods.
  if (pod.phase === 'granted') state.progress = { at: state.now, releasedAt: grant.releasedAt };
  setOutstanding(state, grant, false);
  grant.assumedAt ??= state.now;
  grant.isDoubted = false;
  pod.phase = 'assumed';
  followRun(state, pod);
  state.timers.set(pod, state.now + ASSUMED_FOR, () => lapse(state, pod));
}

/** A grant does not lapse while kube-scheduler is still working through those released before it. */
function awaitFilter(state: State, pod: Pod): void {
  const grant = pod.grant as Grant;
  grant.releasedAt = state.now;
  const check = (): void => {
    const { at, releasedAt } = state.progress;
    const until = at + state.settings.grants.lapseAfter;
    if (releasedAt <= grant.releasedAt && until > state.now) state.timers.set(pod, until, check);
    else lapse(state, pod);
  };
  // A preemptor's room cost evictions, so it is not given up merely because kube-scheduler backs off or restarts.
  const outlastsBackoff = grant.barrier?.wasSplit || (pod.promisedBy !== undefined && !pod.lapses);
  const least = pod.preemption ? RETRIED_FOR : outlastsBackoff ? LONGEST_REST : 0;
  state.timers.set(pod, state.now + Math.max(state.settings.grants.lapseAfter, least), check);
}
