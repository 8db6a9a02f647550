import { charge, uncharge } from '../ledger/ledger.js';
import type { OverriddenApp } from '../model/overridden-apps.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { overriddenDestinationOf } from '../rules/placement.js';
import { overrideKeyOf, isLive, overridden } from '../rules/overrides.js';
import { include } from '../values/include.js';
import type { PodSpec } from '../values/pod-spec.js';
import { join, leafOf, leave, REMEMBERED_FOR, userIn } from './applications.js';
import { callOff } from './evictions.js';
import { syncMember } from './members.js';

/** Gives a known pod another spec. */
export type Update = (state: State, pod: Pod, spec: PodSpec) => void;

/** Follows a change of the pod's spec. An override that is new, or has live pods again, spreads to its application. */
export function syncOverride(state: State, pod: Pod, update: Update): void {
  include(state.overriddenApps.requesters, pod, pod.spec.overrideRequests !== undefined);
  if (enter(state, pod)) spreadOverrides(state, update, pod.spec.namespace);
}

export function forgetOverride(state: State, pod: Pod): void {
  state.overriddenApps.requesters.delete(pod);
  exit(state, pod);
}

/**
 * Forgets overrides that were granted but not written, as the next leader may deny them. The list at the start of the
 * next term restores the pods' specs.
 */
export function forgetUnrecorded(state: State): void {
  for (const overriddenApp of state.overriddenApps.byKey.values()) {
    if (overriddenApp.isRecorded) continue;
    for (const pod of overriddenApp.pods) {
      state.overriddenApps.byPod.delete(pod);
      pod.spec = { ...pod.spec, override: undefined, isUnrecorded: undefined };
    }
    state.timers.clear(overriddenApp);
    state.overriddenApps.byKey.delete(overriddenApp.key);
  }
}

/** Applies to every pod, or to those of one namespace, the override of its application. */
export function spreadOverrides(state: State, update: Update, namespace?: string): void {
  if (state.overriddenApps.byKey.size === 0) return;
  const specs = new Map<Pod, PodSpec>();
  for (const pod of state.pods.values()) {
    const spec = namespace === undefined || pod.spec.namespace === namespace ? overridden(state, pod.spec) : pod.spec;
    if (spec !== pod.spec) specs.set(pod, spec);
  }
  impose(state, specs, update);
}

/** Gives the pods these specs, which differ from their own by an override. */
export function impose(state: State, specs: ReadonlyMap<Pod, PodSpec>, update: Update): void {
  let namespace: string | undefined;
  // Succeeded members move last, since a gang would otherwise go on counting them after they left.
  const line = [...specs].sort(([a], [b]) => Number(a.hasSucceeded) - Number(b.hasSucceeded));
  for (const [pod, spec] of line) {
    const { eviction } = pod;
    // The victim was chosen for its old queue or priority. If it should still go, it is chosen again.
    if (eviction && !eviction.isFinal && ['guarantee', 'priority'].includes(eviction.reason)) callOff(state, eviction);
    // A granted pod keeps its grant if only its priority changes.
    if (pod.grant && (spec.override?.queue ?? pod.queuePath) === pod.queuePath) pod.spec = spec;
    else update(state, pod, spec);
    if (pod.phase === 'binding') recharge(state, pod);
    if (enter(state, pod)) namespace = spec.namespace;
  }
  if (namespace !== undefined) spreadOverrides(state, update, namespace);
}

/** A Binding in flight cannot be recalled, so its pod is charged to the new queue now and restamped later. */
function recharge(state: State, pod: Pod): void {
  const { app, charge: entry, spec } = pod;
  const destination = overriddenDestinationOf(state, spec);
  const queue = destination && leafOf(state, destination, spec.namespace);
  if (!app || !entry || !queue || queue === app.queue) return;
  uncharge(state, pod);
  leave(state, pod);
  join(state, pod, queue, app.name, userIn(queue, spec));
  charge(state, pod, entry.node, entry.kind);
  syncMember(state, pod);
}

/** Files the pod under its override. Returns whether the override may now have to spread to other pods. */
function enter(state: State, pod: Pod): boolean {
  const { override, namespace, controllerUid } = pod.spec;
  if (!override) {
    // Only a Binding that disproves the override takes it from a pod, so no later pod may have it either.
    state.overriddenApps.byPod.get(pod)?.controllers.clear();
    exit(state, pod);
    return false;
  }
  const { byKey, byPod } = state.overriddenApps;
  const key = overrideKeyOf(namespace, override);
  const known = byKey.get(key);
  const overriddenApp: OverriddenApp = known ?? {
    key,
    override,
    isRecorded: false,
    pods: new Set(),
    live: new Set(),
    controllers: new Set(),
  };
  const isLater = override.serial > overriddenApp.override.serial;
  const isWider = isLive(pod.spec) || (controllerUid !== undefined && !overriddenApp.controllers.has(controllerUid));
  const isNews = !known || isLater || (overriddenApp.live.size === 0 && isWider);
  if (byPod.get(pod) !== overriddenApp) exit(state, pod);
  if (isLater) [overriddenApp.override, overriddenApp.isRecorded] = [override, false];
  overriddenApp.isRecorded ||= !pod.spec.isUnrecorded && !pod.spec.finished;
  byKey.set(key, overriddenApp);
  byPod.set(pod, overriddenApp);
  overriddenApp.pods.add(pod);
  include(overriddenApp.live, pod, isLive(pod.spec));
  if (controllerUid !== undefined) overriddenApp.controllers.add(controllerUid);
  state.timers.clear(overriddenApp);
  return isNews;
}

function exit(state: State, pod: Pod): void {
  const { byKey, byPod } = state.overriddenApps;
  const overriddenApp = byPod.get(pod);
  if (!overriddenApp) return;
  byPod.delete(pod);
  overriddenApp.pods.delete(pod);
  overriddenApp.live.delete(pod);
  if (overriddenApp.pods.size > 0) return;
  if (overriddenApp.controllers.size === 0) byKey.delete(overriddenApp.key);
  else state.timers.set(overriddenApp, state.now + REMEMBERED_FOR, () => byKey.delete(overriddenApp.key));
}
