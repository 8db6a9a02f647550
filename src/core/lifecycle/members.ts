import { updateApp } from '../ledger/backlog.js';
import type { Application } from '../model/application.js';
import { Gang } from '../model/gang.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { include } from '../values/include.js';
import { closeVacancy } from './healing.js';

/** Brings the pod's gang, and what its application knows of its driver, in line with the pod. */
export function syncMember(state: State, pod: Pod): void {
  const { app, spec } = pod;
  if (app?.driver === pod) syncDriver(state, app);
  const name = app && spec.gangSize !== undefined ? (spec.gang ?? '') : undefined;
  if (pod.gang && (pod.gang.app !== app || pod.gang.name !== name)) leaveGang(state, pod, pod.gang);
  if (!app || name === undefined) return;
  const gang = pod.gang ?? joinGang(pod, app, name);
  const before = [gang.members, gang.surplus].join();
  const isPlaced =
    (pod.grant !== undefined || pod.phase === 'bound') && spec.terminatesAt === undefined && !pod.eviction;
  include(gang.placed, pod, isPlaced);
  include(gang.running, pod, isPlaced && pod.phase === 'bound');
  include(gang.succeeded, pod, spec.finished === 'succeeded');
  if (before !== [gang.members, gang.surplus].join()) syncGang(state, gang);
}

export function syncDriver(state: State, app: Application): void {
  const phase = app.driver?.phase;
  const awaits = phase === 'parked' || phase === 'pending' || phase === 'reserved';
  if (awaits === app.awaitsDriver) return;
  app.awaitsDriver = awaits;
  updateApp(app);
  state.changed();
}

function joinGang(pod: Pod, app: Application, name: string): Gang {
  let gang = (app.gangs ??= new Map<string, Gang>()).get(name);
  if (!gang) app.gangs.set(name, (gang = new Gang(app, name)));
  gang.pods.add(pod);
  gang.size = pod.spec.gangSize ?? 1;
  return (pod.gang = gang);
}

/** A gang ends with its last pod; but if that one did not succeed, it remembers those that did for the replacement. */
function leaveGang(state: State, pod: Pod, gang: Gang): void {
  const hasSucceeded = gang.succeeded.delete(pod);
  gang.retired += Number(hasSucceeded);
  for (const set of [gang.pods, gang.placed, gang.running]) set.delete(pod);
  pod.gang = undefined;
  syncGang(state, gang);
  if (gang.pods.size > 0 || (gang.retired > 0 && !hasSucceeded)) return;
  gang.app.gangs?.delete(gang.name);
  if (gang.app.gangs?.size === 0) gang.app.gangs = undefined;
}

function syncGang(state: State, gang: Gang): void {
  const isShort = gang.hasStarted && gang.surplus < 0;
  gang.short = isShort ? (gang.short ?? { since: state.now, isReported: false }) : undefined;
  include(state.shortGangs, gang, isShort);
  const wanted = gang.hasStarted ? Math.max(0, gang.size - gang.members) : 0;
  if (gang.vacancies.size > wanted)
    for (const vacancy of [...gang.vacancies].slice(wanted)) closeVacancy(state, vacancy);
  updateApp(gang.app);
  state.changed();
}
