import { updateApp, updateGang } from '../ledger/backlog.js';
import type { Application } from '../model/application.js';
import type { Charge } from '../model/charge.js';
import { Gang } from '../model/gang.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { include } from '../values/include.js';
import type { JobTail } from '../values/job-tail.js';
import { followRestart, removePlaceholder, hasHadItsTime, REPLACED_WITHIN } from './healing.js';

/** Brings the pod's gang, and what its application knows of its driver, in line with the pod. */
export function syncMember(state: State, pod: Pod): void {
  const { app, spec } = pod;
  if (app?.driver === pod) syncDriver(state, app);
  if (app?.restart) followRestart(state, app, pod);
  const name = app && spec.gangSize !== undefined ? (spec.gang ?? '') : undefined;
  if (pod.gang && (pod.gang.app !== app || pod.gang.name !== name)) leaveGang(state, pod, pod.gang);
  if (!app || name === undefined) return;
  const gang = (pod.gang ??= gangNamed(state, app, name));
  const before = [gang.members, gang.surplus].join();
  gang.put(pod);
  const tail = state.jobTails.get(spec.controllerUid);
  if (tail) gang.setTail(spec.controllerUid, tail);
  const isPlaced =
    (pod.grant !== undefined || pod.phase === 'bound') &&
    spec.terminatesAt === undefined &&
    !pod.eviction &&
    !pod.run?.isUp;
  gang.setPlaced(pod, isPlaced);
  gang.setRunning(pod, isPlaced && pod.phase === 'bound');

  if (before !== [gang.members, gang.surplus].join()) syncGang(state, gang);
}

/** A Job's status tells of members that succeeded and were deleted before this process began. */
export function setJobTail(state: State, uid: string, tail: JobTail | undefined): boolean {
  if (tail?.left) state.jobTails.set(uid, tail);
  else state.jobTails.delete(uid);
  const gang = state.gangsByController.get(uid);
  const before = gang?.succeeded;
  gang?.setTail(uid, tail);
  if (!gang || gang.succeeded === before) return false;
  syncGang(state, gang);
  return true;
}

/** When a member ends at its time limit, stops counting the others whose time is up, so that no new pod joins them. */
export function noteTimeUp(state: State, ended: Charge): void {
  if (!hasHadItsTime(state, ended)) return;
  for (const pod of [...(ended.pod.gang?.running ?? [])]) {
    if (!pod.run || !pod.charge || !hasHadItsTime(state, pod.charge)) continue;
    pod.run.isUp = true;
    syncMember(state, pod);
  }
}

export function syncDriver(state: State, app: Application): void {
  const { driver } = app;
  const waits = driver?.phase === 'parked' || driver?.ask !== undefined;
  if (waits || driver?.grant) app.lostDriver = undefined;
  const awaited = waits ? driver?.title : app.lostDriver?.title;
  if (awaited === app.awaitedDriver) return;
  app.awaitedDriver = awaited;
  updateApp(app);
  state.changed();
}

/** Holds back a lost driver's workers for a while, as the next driver will need the room that this one left. */
export function noteLostDriver(state: State, pod: Pod): void {
  const { app, title } = pod;
  if (app?.driver !== pod || app.pods.size === 1) return;
  const lost = (app.lostDriver = { title });
  syncDriver(state, app);
  state.timers.set(lost, state.now + REPLACED_WITHIN, () => {
    if (app.lostDriver === lost) app.lostDriver = undefined;
    syncDriver(state, app);
  });
}

function gangNamed(state: State, app: Application, name: string): Gang {
  let gang = (app.gangs ??= new Map<string, Gang>()).get(name);
  if (!gang) app.gangs.set(name, (gang = new Gang(app, name, state.gangsByController)));
  return gang;
}

/** A gang ends with its last pod; but if a controller will replace that one, it remembers those that succeeded. */
function leaveGang(state: State, pod: Pod, gang: Gang): void {
  gang.remove(pod);
  pod.gang = undefined;
  syncGang(state, gang);
  if (gang.pods.size > 0 || gang.placeholders.size > 0) return;
  if (gang.succeeded > 0 && !pod.hasSucceeded && pod.spec.controller !== undefined) return;
  gang.app.gangs?.delete(gang.name);
  if (gang.app.gangs?.size === 0) gang.app.gangs = undefined;
}

/** Whether all running members are marked as victims but not yet evicted. If spared, the gang was short all along. */
function mayBeSpared({ hasStarted, pods }: Gang): boolean {
  return !hasStarted && [...pods].some(({ eviction }) => eviction?.isFinal === false);
}

function syncGang(state: State, gang: Gang): void {
  const isShort = gang.hasStarted && gang.surplus < 0;
  if (isShort) gang.short ??= { since: state.now, isReported: false };
  else if (gang.short && !mayBeSpared(gang)) gang.short = undefined;
  include(state.shortGangs, gang, isShort);
  const wanted = gang.hasStarted ? Math.max(0, gang.size - gang.members) : gang.app.restart ? Infinity : 0;
  if (gang.placeholders.size > wanted)
    for (const placeholder of [...gang.placeholders].slice(wanted)) removePlaceholder(state, placeholder);
  updateGang(gang);
  state.changed();
}
