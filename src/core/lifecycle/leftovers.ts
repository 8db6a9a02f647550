import type { Application } from '../model/application.js';
import type { Node } from '../model/node.js';
import type { Queue } from '../model/queue.js';
import type { State } from '../model/state.js';
import { retire } from '../model/tree.js';

/** A deleted node is remembered only while pods are charged to it. */
export function forgetIfEmpty(state: State, node: Node): void {
  if (node.spec || node.pods.size > 0 || node.reservations.size > 0 || state.nodes.get(node.name) !== node) return;
  state.nodes.delete(node.name);
}

export function removeIfOver(state: State, app: Application): void {
  const { queue } = app;
  const isAwaited = app.keepsSlot || app.gangs || app.restart || app.migrations;
  if (app.pods.size > 0 || isAwaited || queue.apps.get(app.id) !== app) return;
  queue.apps.delete(app.id);
  if (queue.apps.size === 0) noteEmptied(state, queue);
}

/** A draining queue goes with its last pod, and one made on demand when it has been idle for a while. */
export function noteEmptied(state: State, queue: Queue): void {
  const idleAfter = queue.madeBy?.perNamespace?.idleAfter;
  if (idleAfter === undefined) return state.tree.prune(queue);
  state.timers.set(queue, state.now + idleAfter, () => {
    if (queue.apps.size > 0 || !queue.madeBy) return;
    retire(queue);
    state.tree.prune(queue);
    state.hasLostLeaf = true;
  });
}
