import { updateEnd } from '../ledger/ledger.js';
import type { Pod, Run } from '../model/pod.js';
import type { State } from '../model/state.js';
import { estimateOf } from '../rules/forecast.js';
import { protectedUntil } from '../rules/victims.js';
import { include } from '../values/include.js';
import { LEAD, OVERDUE_AFTER, spanOf } from '../values/span.js';

/** While nodes drain for a window, the pods that wait are judged by a new run time within this time. */
const ESTIMATES_HOLD = 10_000;

/** Updates when a granted or bound pod will end, from what is known of its start, and watches for it to be overdue. */
export function followRun(state: State, pod: Pod): void {
  const { spec, charge } = pod;
  if (spec.timeLimit === undefined || !charge) return;
  const { now } = state;
  const isBound = pod.phase === 'bound';
  const run = (pod.run ??= {
    grantedAt: isBound ? undefined : now,
    beganAt: now + LEAD,
    hasBegun: false,
    endsAt: Infinity,
    isOverdue: false,
  });
  const began = spec.acceptedAt ?? spec.startedAt;
  // The time limit runs from the pod's start, however late that is.
  if (!run.hasBegun && run.beganAt < now && began === undefined) run.beganAt = now + LEAD;
  if (isBound && !run.hasBegun) {
    run.hasBegun = began !== undefined;
    // The date is the node's, whose clock may be off.
    const seen = began === undefined ? run.beganAt : Math.min(now, state.time.fromDate(began));
    run.beganAt = Math.max(seen, run.grantedAt ?? -Infinity);
  }
  const endsAt = run.beganAt + spanOf(spec);
  if (endsAt === run.endsAt) return;
  run.endsAt = endsAt;
  run.isOverdue &&= endsAt + OVERDUE_AFTER <= now;
  include(state.overdue, pod, run.isOverdue);
  updateEnd(state, charge);
  if (!run.isOverdue) state.timers.set(run, endsAt + OVERDUE_AFTER, () => noteOverdue(state, pod, run));
}

function noteOverdue(state: State, pod: Pod, run: Run): void {
  run.isOverdue = true;
  state.overdue.add(pod);
  if (pod.charge) updateEnd(state, pod.charge);
  state.emit({ kind: 'overdue', pod: pod.ref, queue: pod.queuePath, endedBy: state.time.toDate(run.endsAt) });
}

/** Notes since when a bound pod runs, and has reclaim look again when its `minRunTime` is over. */
export function followAge(state: State, pod: Pod): void {
  const { startedAt, terminatesAt } = pod.spec;
  if (!pod.hasRun && startedAt !== undefined) {
    pod.hasRun = true;
    pod.runsSince = Math.min(state.now, state.time.fromDate(startedAt));
  }
  pod.runsSince ??= state.now;
  if (pod.app) pod.estimate ||= estimateOf(state, pod);
  const until = protectedUntil(pod);
  if (until > state.now && terminatesAt === undefined) state.timers.set(pod, until, () => state.changed());
}

/**
 * Learns the run time of a bound pod that has ended; for a gang, once its last member has. Skips pods that Bobbin
 * evicted, which would have run longer, and services, which end only when replaced.
 */
export function learnRunTime(state: State, pod: Pod): void {
  const { runTimes, now } = state;
  const { app, gang, spec, eviction, hasRun, runsSince = now } = pod;
  const isLast = !gang || gang.running.size <= Number(gang.running.has(pod));
  if (!app || !hasRun || !isLast || spec.service || eviction?.isFinal) return;
  runTimes.learn(pod, now - runsSince);
  // An estimate may have become short enough for a node that drains.
  const { windowsHold: hold } = state;
  if (hold.isDraining) hold.until = Math.min(hold.until, state.time.toDate(now) + ESTIMATES_HOLD);
}

/** Stops tracking the end of a pod that no longer holds room. */
export function endRun(state: State, pod: Pod): void {
  if (!pod.run) return;
  state.timers.clear(pod.run);
  state.overdue.delete(pod);
  pod.run = undefined;
}
