import type { V1Pod } from '@kubernetes/client-node';
import { ApiError } from '../kube/api/api-error.js';
import type { ObjectName } from '../kube/api/cluster.js';
import { TOOK_OVER } from '../kube/names.js';
import type { Surroundings } from './surroundings.js';

const PATIENCE = 2000;

/**
 * Proves that the watch of pods is up to date, at a cost that does not grow with the cluster. Events keep the order of
 * their writes, so once a mark on Bobbin's own pod has come back, so has every write before it.
 */
export class WatchMarker {
  readonly #surroundings: Surroundings;
  readonly #lookouts = new Set<(pod: V1Pod) => void>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  /** To be called with each pod that the watch brings, once the core has it. */
  note(pod: V1Pod): void {
    for (const lookout of this.#lookouts) lookout(pod);
  }

  /** Resolves with nothing if the mark comes back in time, and otherwise with why it did not. */
  roundTrip(own: ObjectName): Promise<string | undefined> {
    const { cluster, clock } = this.#surroundings;
    const mark = new Date(clock.now()).toISOString();
    return new Promise((resolve) => {
      let uid: string | undefined;
      const end = (failure?: string): void => {
        this.#lookouts.delete(lookout);
        cancelTimer();
        resolve(failure);
      };
      const lookout = ({ metadata }: V1Pod): void => {
        if (metadata?.uid === uid && metadata?.annotations?.[TOOK_OVER] === mark) end();
      };
      const write = async (): Promise<void> => {
        uid = (await cluster.getPod(own)).metadata?.uid ?? '';
        await cluster.annotate({ ...own, uid }, { [TOOK_OVER]: mark });
      };
      const cancelTimer = clock.after(PATIENCE, () => end(`the watch did not show the mark in ${PATIENCE / 1000} s`));
      this.#lookouts.add(lookout);
      write().catch((error: unknown) =>
        end(`cannot mark pod ${own.namespace}/${own.name}: ${ApiError.from(error).message}`),
      );
    });
  }
}
