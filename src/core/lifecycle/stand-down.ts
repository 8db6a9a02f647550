import { setGate } from '../ledger/backlog.js';
import type { State } from '../model/state.js';
import { chargeBound } from './bound.js';
import { forgetUnrecorded } from './overrides.js';
import { unmark } from './evictions.js';
import { endRestart, removePlaceholder } from './healing.js';
import { endMigration } from './migrations.js';
import { revoke } from './revoke.js';
import { giveUpReservation } from './reservations.js';
import { holdAgain } from './templates.js';
import { release } from './set-aside.js';
import { forgetStartBackoffs } from './start-failures.js';
import { requeue } from './waiting.js';

/** On losing leadership, drops all that the API server does not record, which leaves the state of a standby. */
export function standDown(state: State): void {
  const before = state.effects.length;
  for (const pod of [...state.granted]) if (pod.grant) revoke(state, pod);
  for (const ask of [...state.reserving]) giveUpReservation(state, ask, 'dropped');
  for (const app of [...state.restarting]) endRestart(state, app);
  for (const migration of [...state.migrations]) endMigration(state, migration);
  for (const { placeholders } of state.shortGangs)
    for (const placeholder of [...placeholders]) removePlaceholder(state, placeholder);
  for (const partition of state.partitions.values()) partition.isReservationDue = true;
  for (const ask of [...state.setAside.keys()]) release(state, ask);
  state.evictions.clear();
  for (const pod of state.nominations.keys()) state.nominations.set(pod, -Infinity);
  for (const pod of state.pods.values()) {
    pod.releasing = 'no';
    pod.needsWake = true;
    pod.dryRun = undefined;
    if (pod.gate === 'lifting') setGate(pod, 'on');
    if (pod.eviction) unmark(state, pod);
    if (pod.isPromoting) {
      pod.isPromoting = false;
      chargeBound(state, pod);
    }
    if (!pod.lapses) continue;
    pod.lapses = pod.excluded = undefined;
    requeue(state, pod);
  }
  for (const template of [...state.templates.due]) if (template.spec.expected.isHeld) holdAgain(state, template);
  forgetStartBackoffs(state);
  forgetUnrecorded(state);
  state.effects.push(...state.effects.splice(before).filter((effect) => effect.kind === 'abort-bind'));
}
