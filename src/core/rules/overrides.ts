import type { OverriddenApp } from '../model/overridden-apps.js';
import type { Read, State } from '../model/read-only.js';
import type { PodSpec } from '../values/pod-spec.js';
import type { Override } from '../values/override.js';
import { appIdOf, appNameOf, destinationOf, overriddenDestinationOf } from './placement.js';

/** Bounds the walk up a pod's owners, since forged owner references may form a cycle. */
const MAX_OWNERS = 8;

/** The application that an override is for. */
export type Subject = Pick<Override, 'app' | 'isNamed'>;

export function overrideKeyOf(namespace: string, { app, isNamed }: Subject): string {
  return `${Number(isNamed)} ${appIdOf(namespace, app)}`;
}

export function subjectOf(state: State, spec: PodSpec): Subject {
  const { app, isNamed } = spec.override ?? {
    app: spec.stamp ? spec.app : appNameOf(state, spec),
    isNamed: givesOwnName(state, spec),
  };
  return { app, isNamed };
}

/** Whether the pod, or an owner whose application it takes, has `bobbin.io/app`. */
function givesOwnName(state: State, spec: PodSpec, depth = 0): boolean {
  if (spec.namesApp || depth > MAX_OWNERS) return true;
  const owner = spec.ownerUid === undefined ? undefined : state.pods.get(spec.ownerUid);
  return (
    owner?.app !== undefined && owner.spec.namespace === spec.namespace && givesOwnName(state, owner.spec, depth + 1)
  );
}

export function isLive({ finished, terminatesAt }: PodSpec): boolean {
  return !finished && terminatesAt === undefined;
}

/** Whether the pod is managed in its own right. An override never brings an unmanaged pod into a queue. */
export function isQueued(state: State, spec: PodSpec): boolean {
  return spec.stamp !== undefined || destinationOf(state, spec).kind !== 'unmanaged';
}

/**
 * The spec with its application's override applied. The override covers new pods while one of its pods lives, and after
 * that only pods of the same controllers, so that the next run under the same name starts afresh.
 */
export function overridden(state: State, spec: PodSpec): PodSpec {
  const { byKey } = state.overriddenApps;
  if (byKey.size === 0 && !spec.override) return spec;
  const had = spec.override ?? state.pods.get(spec.uid)?.spec.override;
  const overriddenApp = byKey.get(overrideKeyOf(spec.namespace, had ?? subjectOf(state, spec)));
  if (!overriddenApp) return spec.override ? under(state, spec, spec.override) : spec;
  const joins = overriddenApp.live.size > 0 || overriddenApp.controllers.has(spec.controllerUid ?? '');
  if (!had && !(joins && isQueued(state, spec))) return spec;
  if (had && isDisproved(state, overriddenApp, spec)) return spec;
  return under(
    state,
    spec,
    spec.override && spec.override.serial >= overriddenApp.override.serial ? spec.override : overriddenApp.override,
  );
}

/**
 * A list shows a new run's pod before it shows that the last run has gone, so the pod may have joined an override that
 * had ended. Its Binding tells: the leader stamped another queue, and no pod carries the override.
 */
function isDisproved(state: State, { override, isRecorded, pods }: Read<OverriddenApp>, spec: PodSpec): boolean {
  const { stamp, uid } = spec;
  if (!stamp || spec.override || override.queue === undefined || override.queue === stamp.queue) return false;
  const isJustBound = state.pods.get(uid)?.spec.nodeName === undefined;
  return isJustBound && isRecorded && [...pods].every((pod) => pod.spec.isUnrecorded);
}

/** Applies the override. The stamp is kept if it was written with this override, or if the override's queue is gone. */
export function under(state: State, spec: PodSpec, override: Override): PodSpec {
  const priority = override.priority ?? spec.priority;
  if (spec.override === override) return priority === spec.priority ? spec : { ...spec, priority };
  // Pods that finished before the first override are not written to, since a Job may keep thousands of them.
  const isUnrecorded = !spec.finished || spec.override !== undefined || state.pods.get(spec.uid)?.spec.isUnrecorded;
  const next = { ...spec, override, priority, isUnrecorded };
  const { stamp } = spec;
  const { queue } = override;
  const destination = stamp && stamp.queue !== queue && overriddenDestinationOf(state, next);
  if (!destination || queue === undefined) return next;
  const preemptible =
    destination.kind === 'leaf'
      ? destination.queue.has('preemptible')
      : (destination.rule.perNamespace?.template.preemptible ?? destination.parent.has('preemptible'));
  return { ...next, stamp: { ...stamp, queue, preemptible: preemptible || undefined } };
}
