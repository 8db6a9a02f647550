import { DEFAULT_SCHEDULER } from '../../core/values/pod-spec.js';
import type { Problem } from '../problem.js';
import type { QueueTree } from '../queue-tree.js';
import type { ConfigFile } from '../schema/config.js';
import { Fault } from '../schema/scalars.js';

export function* checkAdopt({ adopt }: ConfigFile, tree: QueueTree): Generator<Problem> {
  for (const [name, queue] of Object.entries(adopt.localQueues)) {
    const leaf = tree.find(queue, 'leaf');
    if (leaf instanceof Fault) yield { path: ['adopt', 'localQueues', name], cause: `${name}: ${leaf.cause}` };
  }
  if (Object.keys(adopt.localQueues).length > 0 && !adopt.from.includes('kueue')) {
    const cause = 'adopt.localQueues has no effect until adopt.from lists kueue';
    yield { path: ['adopt', 'localQueues'], cause, warning: true };
  }
  const stock = adopt.schedulerNames.indexOf(DEFAULT_SCHEDULER);
  if (stock >= 0) {
    const cause =
      'adopt.schedulerNames cannot hold default-scheduler; to take every pod, write a placement rule for "*"';
    yield { path: ['adopt', 'schedulerNames', stock], cause };
  }
}
