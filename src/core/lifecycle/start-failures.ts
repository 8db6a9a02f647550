import type { Application } from '../model/application.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { Backoff, REFUSAL_REMEMBERED } from '../values/backoff.js';
import type { StartError } from '../values/start-error.js';
import { keepOff } from './failing-nodes.js';
import { requeue } from './waiting.js';

/** As Kueue's, the back-off doubles from a minute to an hour. */
const BACKOFF = { first: 60_000, most: 3_600_000 };

/** Notes since when the kubelet has reported that a bound pod cannot start. */
export function followStart(state: State, pod: Pod): void {
  const { startError, terminatesAt } = pod.spec;
  if (!startError || !pod.app || terminatesAt !== undefined) state.failingToStart.delete(pod);
  else if (!state.failingToStart.has(pod))
    state.failingToStart.set(pod, { since: state.now, isReported: false, isObserved: false });
}

/**
 * Called for the pods that are evicted together because some failed to start. If other pods of a failing pod's
 * controller have run, its node is the likelier cause, and is excluded. The controller backs off unless such pods stay.
 */
export function backOffAfter(state: State, evicted: readonly Pod[]): void {
  const ran = new Set(evicted.filter(({ hasRun }) => hasRun).map(({ spec }) => spec.controllerUid));
  for (const { app, charge, spec } of evicted) {
    const { controllerUid: uid, startError } = spec;
    if (!app || !charge || !startError || uid === undefined) continue;
    const isBackingOff = state.startBackoffs.get(uid)?.backoff.holdsAt(state.now);
    const runsOn = !isBackingOff && runsPodOf(app, uid);
    if (runsOn || ran.has(uid)) keepOff(state, app, charge.node);
    if (!runsOn && !isBackingOff) backOffController(state, app, uid, startError);
  }
}

function runsPodOf({ pods }: Application, controllerUid: string): boolean {
  for (const { spec, hasRun, phase, eviction } of pods)
    if (hasRun && phase === 'bound' && !eviction && spec.controllerUid === controllerUid) return true;
  return false;
}

function backOffController(state: State, app: Application, uid: string, startError: StartError): void {
  const { startTimeout } = state.settings.jobs;
  const backoff = state.startBackoffs.get(uid)?.backoff ?? new Backoff();
  const until = backoff.fail(state.now, Math.min(BACKOFF.first, startTimeout), BACKOFF.most);
  state.startBackoffs.set(uid, { backoff, startError });
  state.timers.set(backoff, until + startTimeout + REFUSAL_REMEMBERED, () => state.startBackoffs.delete(uid));
  for (const pod of [...app.pods]) if (pod.ask && pod.spec.controllerUid === uid) requeue(state, pod);
}

/** Called on losing leadership, since a standby knows of no back-off. */
export function forgetStartBackoffs(state: State): void {
  for (const { backoff } of state.startBackoffs.values()) state.timers.clear(backoff);
  state.startBackoffs.clear();
  for (const pod of [...state.parked]) if (pod.refusal?.kind === 'start-backoff') requeue(state, pod);
}
