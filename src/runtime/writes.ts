import type { PodRef } from '../core/values/pod-spec.js';
import { ApiError } from '../kube/api/api-error.js';
import { PodWrites } from '../kube/api/pod-writes.js';
import type { WriteQueue } from '../kube/api/write-queue.js';
import type { Settled } from '../kube/api/writer.js';
import { nameOf } from './events/notices.js';
import type { Surroundings } from './surroundings.js';
import type { TaskResult } from './work-queue.js';

/** For a work queue that writes pods. Few enough that releases, which share the lane, do not wait behind a backlog. */
export const POD_WORKERS = 8;

/** Writes that are counted and logged attempt by attempt, and are made only while `mayWrite`. */
export function countedWrites(surroundings: Surroundings, queue: WriteQueue, mayWrite: () => boolean): PodWrites {
  const { cluster, clock, random, log, metrics } = surroundings;
  return new PodWrites({
    cluster,
    clock,
    random,
    queue,
    mayWrite,
    onAttempt(kind, error) {
      metrics.writes.inc({ kind, outcome: outcomeOf(error) });
      if (error?.transient) log[kind === 'bind' ? 'warn' : 'debug']({ kind, cause: error.message }, 'a write failed');
    },
  });
}

/** Counts a write that is not retried here, and gives its error if it fails. */
export async function writeOnce(
  kind: string,
  write: Promise<void>,
  { metrics }: Surroundings,
): Promise<ApiError | undefined> {
  const error = await write.then(
    () => undefined,
    (thrown: unknown) => ApiError.from(thrown),
  );
  metrics.writes.inc({ kind, outcome: outcomeOf(error) });
  return error;
}

/** The object has changed or gone. That needs no warning, since the watch will bring it. */
export function isStale(error?: ApiError): boolean {
  return error?.status === 404 || error?.status === 409;
}

/** Logs `warning` if the write to the pod was refused. */
export function resultOf({ outcome, error }: Settled, pod: PodRef, warning: string, { log }: Surroundings): TaskResult {
  if (outcome === 'refused' && !isStale(error)) log.warn({ pod: nameOf(pod), cause: error?.message }, warning);
  return outcome === 'done' ? 'done' : 'failed';
}

function outcomeOf(error?: ApiError): string {
  if (!error) return 'done';
  if (error.inDoubt) return 'unknown';
  if (error.status === 429 && error.transient) return 'throttled';
  return error.status === 404 ? 'gone' : 'refused';
}
