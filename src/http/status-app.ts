import express, { type Express, type RequestHandler, type Router } from 'express';
import type { Runtime } from '../runtime/runtime.js';
import type { Log } from '../telemetry/log.js';
import type { Metrics } from '../telemetry/metrics.js';
import { visitInSlices } from '../telemetry/slices.js';
import { StateGauges } from '../telemetry/state-gauges.js';
import { createApp } from './app.js';
import { dashboardFiles } from './dashboard-files.js';
import { forwardToLeader, type LeaderRoute, plainRoute } from './forwarding.js';
import { statusApi } from './status/router.js';

/** What a replica's listeners share. */
export interface StatusRoutes {
  /** The probes and the metrics, which name no user or pod. */
  readonly monitoring: Router;
  /** The status API, below its version. A standby passes requests on to the leader. */
  readonly api: RequestHandler[];
}

function monitoringRouter(runtime: Runtime, metrics: Metrics): Router {
  const gauges = new StateGauges(metrics, runtime);
  const router = express.Router();
  // Liveness only: a restart cures neither an API server that is down nor a Lease that is held elsewhere.
  router.get('/healthz', (_, response) => response.type('text').send('ok\n'));
  router.get('/readyz', (_, response) => {
    if (runtime.ready) response.type('text').send('ok\n');
    else response.status(503).type('text').send('not ready: the first full lists are not in\n');
  });
  return router.get('/metrics', async (_, response) => {
    const parts = await gauges.scrape();
    response.setHeader('Content-Type', metrics.registry.contentType);
    await visitInSlices(parts, (part) => response.write(part));
    response.end();
  });
}

export function statusRoutes(runtime: Runtime, metrics: Metrics, toLeader: LeaderRoute = plainRoute()): StatusRoutes {
  const options = {
    ready: () => runtime.ready,
    historyStorage: () => runtime.historyStorage,
    records: runtime.records,
  };
  return {
    monitoring: monitoringRouter(runtime, metrics),
    api: [forwardToLeader(runtime, toLeader), statusApi(runtime.core, options)],
  };
}

/** Serves everything, with no login: the probes, the metrics, the whole status API and the dashboard. */
export function statusApp({ monitoring, api }: StatusRoutes, log: Log): Express {
  return createApp(log, 'this port serves /, /api/v1, /metrics, /healthz and /readyz', (app) =>
    app.use(monitoring).use('/api/v1', api).use(dashboardFiles()),
  );
}

/** Serves what the whole network may read. */
export function metricsApp({ monitoring }: StatusRoutes, log: Log): Express {
  const serves =
    'this address serves only /metrics, /healthz and /readyz. ' +
    'Status is served by the APIService v1.status.bobbin.io, which `bobbin dashboard` uses, and through `kubectl port-forward`';
  return createApp(log, serves, (app) => app.use(monitoring));
}
