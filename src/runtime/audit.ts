import type { SchedulerViews } from '../core/scheduler-views.js';
import { sleep } from '../kube/api/clock.js';
import { Slicer } from './slicer.js';
import type { Surroundings } from './surroundings.js';

export const AUDIT_INTERVAL = 60_000;
const LOGGED_BREACHES = 20;

/** Recounts the core's totals for as long as the clock runs. Drift is reported, never mended. */
export async function keepAuditing(
  core: Pick<SchedulerViews, 'auditSteps'>,
  { clock, log, metrics }: Surroundings,
): Promise<never> {
  for (;;) {
    await sleep(clock, AUDIT_INTERVAL);
    const breaches: string[] = [];
    await new Slicer(clock).forEach(core.auditSteps(), (found) => {
      for (const breach of found) breaches.push(breach);
    });
    metrics.drift.set(breaches.length);
    metrics.breaches.inc(breaches.length);
    if (breaches.length > 0) {
      const fields = { count: breaches.length, breaches: breaches.slice(0, LOGGED_BREACHES) };
      log.error(fields, 'the audit found totals that differ from a recount; a restart rebuilds them');
    }
  }
}
