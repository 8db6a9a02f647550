import type { V1Job } from '@kubernetes/client-node';
import { isHeld, RESUME } from '../objects/held-job.js';
import { ApiError } from './api-error.js';
import { listPicked, type SweepContext } from './listing.js';
import { WriteQueue } from './write-queue.js';

export interface StillHeld {
  /** `namespace/name`. */
  readonly job: string;
  readonly cause: string;
}

/** A Job may change between the list and the write, so the sweep lists again after each pass. */
const PASSES = 5;

/** Resumes every Job that Bobbin holds, and resolves with those that a last list still shows held. */
export async function sweepJobs(
  context: SweepContext,
  dryRun: boolean,
  onJob: (job: string) => void,
): Promise<StillHeld[]> {
  const list = (): Promise<ReturnType<typeof versionOf>[]> =>
    listPicked(context, 'jobs', (job) => (isHeld(job) ? versionOf(job) : undefined));
  let held = await list();
  if (dryRun) {
    for (const { title } of held) onJob(title);
    return [];
  }
  const [queue, causes] = [new WriteQueue(), new Map<string, string>()];
  for (let pass = 0; pass < PASSES && held.length > 0; pass++) {
    const writes = held.map((job) =>
      queue
        .run('pod', () => context.cluster.patchJob(job, job.version, RESUME))
        .then(
          () => onJob(job.title),
          (thrown: unknown) => void causes.set(job.uid, ApiError.from(thrown).message),
        ),
    );
    await Promise.all(writes);
    held = await list();
  }
  const newcomer = 'it was held meanwhile; is the webhook still installed?';
  return held.map(({ uid, title }) => ({ job: title, cause: causes.get(uid) ?? newcomer }));
}

function versionOf({ metadata }: V1Job): Record<'uid' | 'namespace' | 'name' | 'title' | 'version', string> {
  const { uid = '', namespace = '', name = '', resourceVersion: version = '' } = metadata ?? {};
  return { uid, namespace, name, title: `${namespace}/${name}`, version };
}
