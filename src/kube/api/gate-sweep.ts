import type { PodRef } from '../../core/values/pod-spec.js';
import { GATE } from '../names.js';
import { ApiError } from './api-error.js';
import { backoff } from './backoff.js';
import { sleep } from './clock.js';
import { PodWrites } from './pod-writes.js';
import { WriteQueue } from './write-queue.js';
import type { WriterContext } from './writer.js';

type Context = Pick<WriterContext, 'cluster' | 'clock' | 'random'>;

export interface Released {
  readonly pod: PodRef;
  readonly schedulerName: string;
}

export interface StillGated {
  readonly pod: PodRef;
  readonly cause: string;
}

/** Pods may be gated while the sweep runs, so it lists again after each pass. */
const PASSES = 3;
const LIST_ATTEMPTS = 6;

/** Removes Bobbin's gate from every pod, and resolves with those that a last list still shows gated. */
export async function sweepGates(
  context: Context,
  dryRun: boolean,
  onPod: (released: Released) => void,
): Promise<StillGated[]> {
  let gated = await listGated(context);
  if (dryRun) {
    for (const each of gated) onPod(each);
    return [];
  }
  const writes = new PodWrites({
    ...context,
    queue: new WriteQueue(),
    mayWrite: () => true,
    onAttempt: () => undefined,
  });
  const causes = new Map<string, string | undefined>();
  const release = async (each: Released): Promise<void> => {
    const { outcome, error } = await writes.ungate(each.pod);
    if (outcome === 'done') onPod(each);
    else causes.set(each.pod.uid, error?.message);
  };
  for (let pass = 0; pass < PASSES && gated.length > 0; pass++) {
    await Promise.all(gated.map(release));
    gated = await listGated(context);
  }
  const newcomer = 'it was gated meanwhile; is the webhook still installed?';
  return gated.map(({ pod }) => ({ pod, cause: causes.get(pod.uid) ?? newcomer }));
}

async function listGated({ cluster, clock, random }: Context): Promise<Released[]> {
  let gated: Released[] = [];
  let next: string | undefined;
  for (let failures = 0; ;) {
    try {
      const page = await cluster.list('pods', { next });
      for (const { metadata: { uid = '', namespace = '', name = '' } = {}, spec } of page.items) {
        if (!spec?.schedulingGates?.some((gate) => gate.name === GATE)) continue;
        gated.push({ pod: { uid, namespace, name }, schedulerName: spec.schedulerName ?? 'default-scheduler' });
      }
      if (page.next === undefined) return gated;
      next = page.next;
    } catch (thrown) {
      const error = ApiError.from(thrown);
      if (error.status === 410) [gated, next] = [[], undefined];
      if (++failures >= LIST_ATTEMPTS || !(error.transient || error.status === 410)) {
        throw new Error(`cannot list pods: ${error.message}`, { cause: thrown });
      }
      await sleep(clock, backoff(failures, 5000, random, error));
    }
  }
}
