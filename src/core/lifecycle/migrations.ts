// A pod that defragmentation moves is evicted, and its controller makes it again. A placeholder keeps its new place, from
// before the pod is warned until the replacement starts there.
import { charge } from '../ledger/ledger.js';
import type { Application } from '../model/application.js';
import type { Node } from '../model/node.js';
import type { Eviction, Migration, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { placeholderFor, removePlaceholder } from './healing.js';
import { removeIfOver } from './leftovers.js';

/** Reserves the node for the replacement of a pod that has just been marked as a victim. */
export function beginMigration(state: State, pod: Pod, node: Node): void {
  const [app, placeholder] = [pod.app as Application, placeholderFor(state, pod)];
  const migration = { pod, eviction: pod.eviction as Eviction, placeholder, seq: state.nextSeq(), until: Infinity };
  (app.migrations ??= new Set()).add(migration);
  state.migrations.add(migration);
  charge(state, placeholder, node, 'placeholder');
}

/** If the pod is the first that its controller has made since it lost one to a move, gives it that one's placeholder. */
export function claimPlaceholder(pod: Pod): void {
  for (const migration of pod.placeholder ? [] : (pod.app?.migrations ?? [])) {
    const { eviction, placeholder, replacement, seq } = migration;
    if (!eviction.isFinal || replacement?.app || pod.seq < seq) continue;
    if (pod.spec.controllerUid !== placeholder.spec.controllerUid) continue;
    [migration.replacement, pod.placeholder] = [pod, placeholder];
    return;
  }
}

export function endMigration(state: State, migration: Migration): void {
  const app = migration.placeholder.app as Application;
  removePlaceholder(state, migration.placeholder);
  state.migrations.delete(migration);
  if (app.migrations?.delete(migration) && app.migrations.size === 0) app.migrations = undefined;
  removeIfOver(state, app);
}
