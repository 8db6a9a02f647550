// A job that cannot run gives its room back, whether or not reclaim is on.
import type { Gang, Pod, State } from '../model/read-only.js';
import type { EvictionReason } from '../values/effect.js';
import { isReclaiming } from '../values/settings.js';

/** These controllers end their step or their application when its pod is deleted. */
const MAKE_NO_REPLACEMENT: ReadonlySet<string> = new Set(['Workflow', 'TaskRun', 'SparkApplication']);

/**
 * Whether the pod's queue lets it be evicted, and its controller would make it again. With reclaim on, a broken gang
 * needs no controller, as no victim of reclaim does.
 */
export function mayGiveBack(
  { settings }: State,
  { app, isStamped, spec: { controller } }: Pod,
  reason: EvictionReason,
): boolean {
  const isMadeAgain = controller !== undefined && !MAKE_NO_REPLACEMENT.has(controller);
  const isReclaimed = reason === 'broken-gang' && isReclaiming(settings);
  return (isMadeAgain || isReclaimed) && isStamped && app?.queue.has('preemptible') === true;
}

/** From when a gang that runs below its minimum may be evicted, to gather anew. */
export function brokenAt({ settings }: State, gang: Gang): number {
  const { short, app } = gang;
  // A gang whose size was raised still runs as it did, so it is left alone unless reclaim is on.
  const isBroken = short && (gang.hasLostMembers || isReclaiming(settings)) && app.queue.has('preemptible');
  return isBroken ? short.since + settings.gangs.timeout : Infinity;
}

/** When the pod will have failed to start for `jobs.startTimeout`; Infinity if it is not failing. */
export function startTimesOutAt({ failingToStart, settings: { jobs } }: State, pod: Pod): number {
  return jobs.startTimeout > 0 ? (failingToStart.get(pod)?.since ?? Infinity) + jobs.startTimeout : Infinity;
}
