import type { Express } from 'express';
import type { Runtime } from '../runtime/runtime.js';
import type { Log } from '../telemetry/log.js';
import type { Metrics } from '../telemetry/metrics.js';
import { createApp } from './app.js';
import { type AdmissionResult, webhookRouter } from './webhook/router.js';

const RESULTS: Record<AdmissionResult, true> = {
  unmanaged: true,
  gated: true,
  ungated: true,
  refused: true,
  resized: true,
  'resize-refused': true,
  malformed: true,
};

export function webhookApp(runtime: Runtime, metrics: Metrics, log: Log): Express {
  for (const result of Object.keys(RESULTS)) metrics.admissions.inc({ result }, 0);
  const router = webhookRouter({
    scheduler: {
      admit: (spec, dryRun) => runtime.admit(spec, dryRun),
      admitResize: (spec, dryRun) => runtime.admitResize(spec, dryRun),
      manages: (spec) => runtime.core.manages(spec),
      get settings() {
        return runtime.core.settings;
      },
    },
    ready: () => runtime.ready,
    countsClaims: () => runtime.countsClaims,
    limitRanges: (namespace) => runtime.limitRanges(namespace),
    resourceQuotas: (namespace) => runtime.resourceQuotas(namespace),
    translate: (pod) => runtime.translate(pod),
    holdsJob: (job) => runtime.holdsJob(job),
    hasHistory: runtime.historyStorage !== 'off',
    onResult: (result) => metrics.admissions.inc({ result }),
  });
  return createApp(log, 'the webhook serves POST /mutate and /warn', (app) => app.use(router));
}
