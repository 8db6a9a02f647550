import { reorder, reshape } from '../ledger/backlog.js';
import { bindUsages } from '../ledger/history.js';
import { followBudgets } from '../ledger/spending.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { State } from '../model/state.js';
import type { QueueSettings, Settings } from '../values/settings.js';
import { queueAt } from './applications.js';
import { repartition } from './nodes.js';
import { changePod, refileAll } from './pods.js';
import { expireSamples } from './samples.js';
import { dropQuota, giveUpReservation } from './reservations.js';
import { selectWindows } from './windows.js';

/** Applies the settings whole. Pods that run stay charged where they are; those that wait follow the new rules. */
export function configure(state: State, settings: Settings): void {
  const { tree } = state;
  const [before, { countsAs, windows }] = [termsOf(state), state.settings];
  state.settings = settings;
  state.shapes.windows = settings.windows;
  tree.configure(settings);
  for (const queue of tree.all()) {
    queue.stoppedAt =
      queue.settings.state === 'stopped' ? (queue.stoppedAt ?? state.time.toDate(state.now)) : undefined;
    // A leaf made on demand is in no configuration, and lives on if a rule would still make it.
    if (queue.isDraining && queue.apps.size > 0) queueAt(state, queue.path, queue.settings.name);
  }
  for (const ask of [...state.reserving]) {
    const isBarred = [...ask.reserved].some(
      ({ charge }) => charge && !ask.app.queue.mayUse(charge.node.partition.name),
    );
    if (isBarred) giveUpReservation(state, ask, 'dropped');
    else dropQuota(state, ask);
  }
  repartition(state);
  if (JSON.stringify(countsAs) !== JSON.stringify(settings.countsAs))
    for (const pod of [...state.pods.values()]) changePod(state, pod, pod.spec);
  const unchanged = new Set<Queue>();
  for (const [queue, terms] of termsOf(state))
    if (before.get(queue) === terms && (!queue.parent || unchanged.has(queue.parent))) unchanged.add(queue);
  // A gang's member follows its owner's application, and the owner may have become managed.
  const isSettled = ({ isStamped, app, gang, spec }: Pod): boolean =>
    isStamped && app !== undefined && unchanged.has(app.queue) && !(gang && spec.ownerUid !== undefined);
  refileAll(state, isSettled);
  for (const queue of tree.all()) tree.prune(queue);
  bindUsages(state);
  followBudgets(state, 'tree');
  const hasWindows = (windows ?? settings.windows) !== undefined;
  for (const pod of state.pods.values())
    if (pod.shape && (hasWindows || pod.shape.lender !== pod.lender)) reshape(state, pod);
  for (const node of hasWindows ? [...state.nodes.values()] : []) selectWindows(state, node);
  state.windowsHold.until = -Infinity;
  reorder(state);
  for (const ask of state.asks) ask.observesAt = 0;
  expireSamples(state);
  state.changed();
}

/** Config keys known not to affect a running pod that has stamps. Any other key is assumed to. */
const HARMLESS = new Set<string>([
  'queues',
  'placement',
  'defaultQueue',
  'clusterSize',
  'windows',
  'capacity',
  'max',
  'opportunisticMax',
  'partitions',
  'partitionOrder',
  'totalMax',
  'lendingLimit',
  'weight',
  'priority',
  'policy',
  'namespaces',
  'state',
  'budget',
] satisfies (keyof Settings | keyof QueueSettings)[]);

/** Each queue's own settings that may bear on its running pods, parents first. Most reloads change none of them. */
function termsOf({ settings, tree }: State): Map<Queue, string> {
  const termsIn = (written: object): string =>
    JSON.stringify(Object.entries(written).filter(([key]) => !HARMLESS.has(key)));
  return new Map(tree.all().map((queue) => [queue, termsIn(queue.parent ? queue.settings : settings)]));
}
