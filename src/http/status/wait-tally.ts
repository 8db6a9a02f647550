import type { PodView } from '../../core/views/view.js';
import type { WaitStatus } from '../../telemetry/status-documents.js';

/** Counts the pods that wait, by queue, partition, reason and starvation. */
export class WaitTally {
  readonly #counts = new Map<string, WaitStatus & { pods: number }>();

  add({ queue = '', partition, refusal, unmade }: PodView): void {
    if (!refusal) return;
    const starved = 'starved' in refusal;
    const key = `${queue}\0${partition ?? '\0'}\0${refusal.kind}\0${starved}`;
    const count = this.#counts.get(key);
    const pods = unmade?.pods ?? 1;
    if (count) count.pods += pods;
    else this.#counts.set(key, { queue, partition, reason: refusal.kind, starved, pods });
  }

  get counts(): WaitStatus[] {
    return [...this.#counts.values()];
  }
}
