import type { SchedulerViews } from '../core/scheduler-views.js';
import type { DueLimit, PodSpec } from '../core/values/pod-spec.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import { nameOf } from './events/notices.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { POD_WORKERS, resultOf } from './writes.js';

/**
 * Writes the time limit of each waiting pod that lacks it: one that missed the webhook, or whose queue has gained a
 * limit since. The core parks such a pod until the watch shows the field.
 */
export function limitWriter(
  core: Pick<SchedulerViews, 'unwrittenLimits'>,
  writes: Pick<PodWrites, 'limit'>,
  context: WorkContext,
): WorkQueue {
  // A limit cannot be taken back, so each is read from the core just before it is written: the settings may change.
  function* tasks(): Generator<Task> {
    for (const { spec, due } of core.unwrittenLimits())
      yield { key: spec.uid, version: spec.version, run: () => write(spec, due) };
  }

  async function write(spec: PodSpec, due: DueLimit): Promise<TaskResult> {
    const settled = await writes.limit(spec, spec.version, due);
    if (settled.outcome === 'done')
      context.log.info({ pod: nameOf(spec), seconds: due.limit / 1000 }, 'wrote the time limit');
    return resultOf(settled, spec, 'could not write the time limit', context);
  }

  const backoff = (failures: number): number => Math.min(300_000, 1000 * 2 ** failures);
  return new WorkQueue({ name: 'writing time limits', interval: 500, workers: POD_WORKERS, backoff, tasks }, context);
}
