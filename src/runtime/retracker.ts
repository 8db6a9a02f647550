import type { PodSpec } from '../core/values/pod-spec.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import { nameOf } from './events/notices.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { POD_WORKERS } from './writes.js';

/**
 * Gives the Job controller's finalizer back to pods whose eviction was begun and not made, as when a leader died between
 * the two writes. It empties `untracked`, which the watch fills.
 */
export function retracker(
  untracked: Map<string, PodSpec>,
  writes: Pick<PodWrites, 'retrack'>,
  context: WorkContext,
): WorkQueue {
  function* tasks(): Generator<Task> {
    for (const pod of untracked.values()) yield { key: pod.uid, version: pod.version, run: () => write(pod) };
  }

  async function write(pod: PodSpec): Promise<TaskResult> {
    untracked.delete(pod.uid);
    const { outcome, error } = await writes.retrack(pod);
    if (outcome === 'refused')
      context.log.warn({ pod: nameOf(pod), cause: error?.message }, 'could not have its Job count the pod again');
    return outcome === 'done' ? 'done' : 'failed';
  }

  const name = 'giving pods back to their Jobs';
  return new WorkQueue({ name, interval: 1000, workers: POD_WORKERS, backoff: () => 1000, tasks }, context);
}
