import { DEFAULT_SCHEDULER, type PodRef } from '../../core/values/pod-spec.js';
import { GATE } from '../names.js';
import { listPicked, type SweepContext } from './listing.js';
import { PodWrites } from './pod-writes.js';
import { WriteQueue } from './write-queue.js';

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

/** Removes Bobbin's gate from every pod, and resolves with those that a last list still shows gated. */
export async function sweepGates(
  context: SweepContext,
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

function listGated(context: SweepContext): Promise<Released[]> {
  return listPicked(context, 'pods', ({ metadata: { uid = '', namespace = '', name = '' } = {}, spec }) =>
    spec?.schedulingGates?.some((gate) => gate.name === GATE)
      ? { pod: { uid, namespace, name }, schedulerName: spec.schedulerName ?? DEFAULT_SCHEDULER }
      : undefined,
  );
}
