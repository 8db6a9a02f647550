import { sleep } from '../kube/api/clock.js';
import type { Surroundings } from './surroundings.js';

export const PAUSE_AFTER_BUG = 10_000;

/** Runs a loop that only observes, and starts it again if it throws: its bug must not stop the scheduling. */
export async function supervise(name: string, loop: () => Promise<never>, surroundings: Surroundings): Promise<never> {
  for (;;) {
    await loop().catch((err: unknown) => reportBug(name, err, surroundings));
    await sleep(surroundings.clock, PAUSE_AFTER_BUG);
  }
}

export function reportBug(name: string, err: unknown, { log, metrics }: Surroundings): void {
  metrics.breaches.inc();
  log.error({ err }, `${name} failed, and will start again`);
}
