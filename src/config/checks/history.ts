import type { QueueSettings, Settings } from '../../core/values/settings.js';
import type { Path, Problem } from '../problem.js';
import type { QueueTree } from '../queue-tree.js';

/** Half-lives that change nothing, or little. */
export function* checkHistory(tree: QueueTree, { placement, reclaim }: Settings): Generator<Problem> {
  for (const entry of tree.entries) {
    const hasOneChild = entry.children.length === 1 && !tree.makesLeaves(entry);
    yield* check(entry.settings, entry.path, entry.fullName, hasOneChild);
    const { policy, historyHalfLife } = entry.settings;
    if (policy !== 'fair' || !historyHalfLife || hasOneChild || tree.isLeaf(entry)) continue;
    if (!reclaim.enabled && !reclaim.observeOnly) continue;
    yield {
      path: [...entry.path, 'historyHalfLife'],
      cause: `with reclaim on, each queue under ${entry.fullName} gets its share by weight first, so history orders only the room that some of them leave unused`,
      warning: true,
    };
  }
  for (const [index, { perNamespace, queue }] of placement.entries()) {
    if (!perNamespace) continue;
    const path = ['placement', index, 'perNamespace', 'template'];
    yield* check(perNamespace.template, path, `the leaves made under ${queue}`, false);
  }
}

function* check(
  { policy, historyHalfLife }: Pick<QueueSettings, 'policy' | 'historyHalfLife'>,
  path: Path,
  whose: string,
  hasOneChild: boolean,
): Generator<Problem> {
  if (!historyHalfLife || (policy === 'fair' && !hasOneChild)) return;
  const why = policy === 'fair' ? 'there is only one child to order' : 'it needs policy: fair beside it';
  yield {
    path: [...path, 'historyHalfLife'],
    cause: `the historyHalfLife of ${whose} has no effect: ${why}, and the queues below do not inherit it`,
    warning: true,
  };
}
