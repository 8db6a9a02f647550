import { reorder } from '../ledger/backlog.js';
import { bindMemories } from '../ledger/history.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { State } from '../model/state.js';
import type { Settings } from '../values/settings.js';
import { queueAt } from './applications.js';
import { repartition } from './nodes.js';
import { refileAll } from './pods.js';
import { expireSamples } from './samples.js';
import { dropHold } from './stakes.js';

/** Applies the settings whole. Pods that run stay charged where they are; those that wait follow the new rules. */
export function configure(state: State, settings: Settings): void {
  const { tree } = state;
  const before = new Map(tree.all().map((queue) => [queue, termsOf(state, queue)]));
  state.settings = settings;
  for (const ask of [...state.staked]) dropHold(state, ask);
  tree.configure(settings);
  for (const queue of tree.all()) {
    queue.stoppedAt =
      queue.settings.state === 'stopped' ? (queue.stoppedAt ?? state.time.toDate(state.now)) : undefined;
    // A leaf made on demand is in no configuration, and lives on if a rule would still make it.
    if (queue.isDraining && queue.apps.size > 0) queueAt(state, queue.path, queue.settings.name);
  }
  repartition(state);
  const unchanged = new Set(tree.all().filter((queue) => before.get(queue) === termsOf(state, queue)));
  // A gang's member follows its owner's application, and the owner may have become managed.
  const isSettled = ({ isStamped, app, gang, spec }: Pod): boolean =>
    isStamped && app !== undefined && unchanged.has(app.queue) && !(gang && spec.ownerUid !== undefined);
  refileAll(state, isSettled);
  for (const queue of tree.all()) tree.prune(queue);
  bindMemories(state);
  reorder(state);
  for (const ask of state.asks) ask.observesAt = 0;
  expireSamples(state);
  state.changed();
}

/** The settings that bear on a pod whose stamps say that it runs in the queue. Most reloads change none of them. */
function termsOf({ settings: { opportunistic, reclaim } }: State, { minRunTime, settings }: Queue): string {
  return `${minRunTime} ${settings.maxRunningApps} ${opportunistic.warmUp} ${reclaim.stuckAfter}`;
}
