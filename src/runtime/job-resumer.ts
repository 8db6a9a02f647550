import type { SchedulerViews } from '../core/scheduler-views.js';
import type { JobPatch } from '../kube/api/cluster.js';
import { RESUME } from '../kube/objects/held-job.js';
import { jobOf } from '../kube/objects/job-template.js';
import { nameOf } from './events/notices.js';
import type { JobStore, JobVersion } from './job-store.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { isStale, POD_WORKERS, writeOnce } from './writes.js';

/** Resumes the held Jobs that the core wants pods of, and takes Bobbin's mark off those that others have resumed. */
export function jobResumer(
  core: Pick<SchedulerViews, 'jobsToResume'>,
  { staleMarks }: Pick<JobStore, 'staleMarks'>,
  context: WorkContext,
): WorkQueue {
  const taskOf = (job: JobVersion, patch: JobPatch): Task => ({
    key: job.uid,
    version: job.version,
    run: () => patchJob('resume', job, patch, context),
  });
  function* tasks(): Generator<Task> {
    for (const spec of core.jobsToResume()) yield taskOf({ ...spec, ...jobOf(spec) }, RESUME);
    for (const job of staleMarks.values()) yield taskOf(job, { annotations: RESUME.annotations });
  }
  const backoff = (failures: number): number => Math.min(30_000, 250 * 2 ** failures);
  return new WorkQueue({ name: 'resuming Jobs', interval: 20, workers: POD_WORKERS, backoff, tasks }, context);
}

/** Writes only at the version that was seen, since the Job's owner may have taken it over since. */
export async function patchJob(
  kind: string,
  job: JobVersion,
  patch: JobPatch,
  context: WorkContext,
): Promise<TaskResult> {
  const error = await writeOnce(kind, context.cluster.patchJob(job, String(job.version), patch), context);
  if (error && !isStale(error))
    context.log.warn({ job: nameOf(job), cause: error.message }, `could not ${kind} the Job`);
  return error ? 'failed' : 'done';
}
