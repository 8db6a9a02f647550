import { formatDuration as time } from '../../core/values/duration.js';
import type { QueueSettings, Settings } from '../../core/values/settings.js';
import type { Path, Problem } from '../problem.js';
import { lineage, type QueueEntry, type QueueTree } from '../queue-tree.js';
import { Fault } from '../schema/scalars.js';

/** A default may not be written above the max that holds there. One that is inherited is cut to it. */
export function* checkTimeLimits(tree: QueueTree, { placement }: Settings): Generator<Problem> {
  for (const entry of tree.entries) yield* checkDefault(entry.settings, entry.path, entry);
  for (const [index, { queue, perNamespace }] of placement.entries()) {
    if (perNamespace?.template.defaultTimeLimit === undefined) continue;
    const parent = tree.find(queue, 'parent');
    if (parent instanceof Fault) continue;
    yield* checkDefault(perNamespace.template, ['placement', index, 'perNamespace', 'template'], parent);
  }
}

function* checkDefault(keys: Partial<QueueSettings>, path: Path, within: QueueEntry): Generator<Problem> {
  const { defaultTimeLimit, maxTimeLimit } = keys;
  if (defaultTimeLimit === undefined) return;
  const giver = maxTimeLimit ? undefined : lineage(within).find(({ settings }) => settings.maxTimeLimit);
  const max = maxTimeLimit ?? giver?.settings.maxTimeLimit ?? Infinity;
  if (defaultTimeLimit <= max) return;
  const whose = giver ? `the maxTimeLimit of ${giver.fullName}` : 'maxTimeLimit';
  const cause = `defaultTimeLimit (${time(defaultTimeLimit)}) is over ${whose} (${time(max)})`;
  yield { path: [...path, 'defaultTimeLimit'], cause };
}
