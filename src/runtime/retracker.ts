import type { PodRef } from '../core/values/pod-spec.js';
import { sleep } from '../kube/api/clock.js';
import type { PodWrites } from '../kube/api/pod-writes.js';
import { nameOf } from './events/notices.js';
import type { Surroundings } from './surroundings.js';

const SWEEP_EVERY = 1000;

/**
 * Gives the Job controller's finalizer back to pods whose eviction was begun and not made, as when a leader died between
 * the two writes. It empties `untracked`, which the watch fills. Runs for as long as the clock does.
 */
export async function retrack(
  untracked: Map<string, PodRef>,
  writes: Pick<PodWrites, 'retrack'>,
  { clock, log }: Surroundings,
): Promise<never> {
  for (;;) {
    for (const pod of untracked.values()) {
      void writes.retrack(pod).then(({ outcome, error }) => {
        if (outcome === 'refused')
          log.warn({ pod: nameOf(pod), cause: error?.message }, 'could not have its Job count the pod again');
      });
    }
    untracked.clear();
    await sleep(clock, SWEEP_EVERY);
  }
}
