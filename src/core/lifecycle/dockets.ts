import { charge, uncharge } from '../ledger/ledger.js';
import type { Docket } from '../model/dockets.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { ruledDestinationOf } from '../rules/placement.js';
import { docketKeyOf, isLive, ruled } from '../rules/rulings.js';
import { include } from '../values/include.js';
import type { PodSpec } from '../values/pod-spec.js';
import { join, leafOf, leave, REMEMBERED_FOR, userIn } from './applications.js';
import { callOff } from './evictions.js';
import { syncMember } from './members.js';

/** Gives a known pod another spec. */
export type Update = (state: State, pod: Pod, spec: PodSpec) => void;

/** Follows a change of the pod's spec. An override that is new, or has live pods again, spreads to its application. */
export function syncDocket(state: State, pod: Pod, update: Update): void {
  include(state.dockets.petitioners, pod, pod.spec.petitions !== undefined);
  if (enter(state, pod)) spreadRulings(state, update, pod.spec.namespace);
}

export function forgetDocket(state: State, pod: Pod): void {
  state.dockets.petitioners.delete(pod);
  exit(state, pod);
}

/**
 * Forgets overrides that were granted but not written, as the next leader may deny them. The list at the start of the
 * next term restores the pods' specs.
 */
export function forgetUnrecorded(state: State): void {
  for (const docket of state.dockets.byKey.values()) {
    if (docket.isRecorded) continue;
    for (const pod of docket.pods) {
      state.dockets.byPod.delete(pod);
      pod.spec = { ...pod.spec, ruling: undefined, isUnrecorded: undefined };
    }
    state.timers.clear(docket);
    state.dockets.byKey.delete(docket.key);
  }
}

/** Applies to every pod, or to those of one namespace, the override of its application. */
export function spreadRulings(state: State, update: Update, namespace?: string): void {
  if (state.dockets.byKey.size === 0) return;
  const specs = new Map<Pod, PodSpec>();
  for (const pod of state.pods.values()) {
    const spec = namespace === undefined || pod.spec.namespace === namespace ? ruled(state, pod.spec) : pod.spec;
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
    if (pod.grant && (spec.ruling?.queue ?? pod.queuePath) === pod.queuePath) pod.spec = spec;
    else update(state, pod, spec);
    if (pod.phase === 'binding') recharge(state, pod);
    if (enter(state, pod)) namespace = spec.namespace;
  }
  if (namespace !== undefined) spreadRulings(state, update, namespace);
}

/** A Binding in flight cannot be recalled, so its pod is charged to the new queue now and restamped later. */
function recharge(state: State, pod: Pod): void {
  const { app, charge: entry, spec } = pod;
  const destination = ruledDestinationOf(state, spec);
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
  const { ruling, namespace, controllerUid } = pod.spec;
  if (!ruling) return false;
  const { byKey, byPod } = state.dockets;
  const key = docketKeyOf(namespace, ruling);
  const known = byKey.get(key);
  const docket: Docket = known ?? {
    key,
    ruling,
    isRecorded: false,
    pods: new Set(),
    live: new Set(),
    controllers: new Set(),
  };
  const isLater = ruling.serial > docket.ruling.serial;
  const isWider = isLive(pod.spec) || (controllerUid !== undefined && !docket.controllers.has(controllerUid));
  const isNews = !known || isLater || (docket.live.size === 0 && isWider);
  if (byPod.get(pod) !== docket) exit(state, pod);
  if (isLater) [docket.ruling, docket.isRecorded] = [ruling, false];
  docket.isRecorded ||= !pod.spec.isUnrecorded && !pod.spec.finished;
  byKey.set(key, docket);
  byPod.set(pod, docket);
  docket.pods.add(pod);
  include(docket.live, pod, isLive(pod.spec));
  if (controllerUid !== undefined) docket.controllers.add(controllerUid);
  state.timers.clear(docket);
  return isNews;
}

function exit(state: State, pod: Pod): void {
  const { byKey, byPod } = state.dockets;
  const docket = byPod.get(pod);
  if (!docket) return;
  byPod.delete(pod);
  docket.pods.delete(pod);
  docket.live.delete(pod);
  if (docket.pods.size > 0) return;
  if (docket.controllers.size === 0) byKey.delete(docket.key);
  else state.timers.set(docket, state.now + REMEMBERED_FOR, () => byKey.delete(docket.key));
}
