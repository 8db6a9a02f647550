import compression from 'compression';
import express from 'express';
import type { SchedulerViews } from '../../core/scheduler-views.js';
import { toRecordStatus } from '../../runtime/records/record.js';
import type { RecordList } from '../../telemetry/record-documents.js';
import type { HistoryStorage, UsageReport } from '../../telemetry/usage-documents.js';
import { dashboardFiles, pageHeaders } from '../dashboard-files.js';
import { fail } from '../errors.js';
import { timestamp } from './documents.js';
import { jobStatus } from './job.js';
import { listRouter } from './lists.js';
import { BadQuery, parseQuery } from './parameters.js';
import { podStatus } from './pod.js';
import { recordQuery, searchRecords } from './record-search.js';
import { NO_RECORDS, type RecordSource } from './record-source.js';
import { usageQuery, usageReport } from './usage.js';
import { type View, viewsOf } from './views.js';

export interface StatusOptions {
  /** While it is false the API answers 503. The dashboard is served regardless, and shows that. */
  readonly ready?: () => boolean;
  readonly historyStorage?: () => HistoryStorage;
  readonly records?: { readonly book: RecordSource; readonly storage: HistoryStorage };
  readonly now?: () => number;
  /** Times how long a reading is kept. By default it is `now`, if that is given. */
  readonly monotonic?: () => number;
}

type PodRequest = express.Request<{ namespace: string; name: string }>;

/** The documents of one view. `named` is the end of a pod's or a Job's path. */
function viewRouter(viewOf: (request: express.Request) => View, named: string, options: StatusOptions): express.Router {
  const api = express.Router({ mergeParams: true });

  api.get('/summary', async (request, response) => response.json(await viewOf(request).readings.summary.get()));
  for (const list of ['queues', 'windows'] as const) {
    api.get(`/${list}`, async (request, response) => {
      response.type('json').send(await viewOf(request).readings[list].get());
    });
  }
  api.get('/nodes', async (request, response) => {
    const { overview, nodes } = viewOf(request).readings;
    response.type('json').send(await (request.query.queues === 'true' ? overview : nodes).get());
  });

  api.use(listRouter(viewOf));

  api.get('/usage', async (request, response) => {
    const { namespace, readings, source, paced } = viewOf(request);
    const query = parseQuery(usageQuery, request.query);
    const history = await readings.history.get();
    const report = await paced(() =>
      usageReport(history, { ...query, namespace: query.namespace || namespace }, source),
    );
    response.json({ storage: options.historyStorage?.() ?? 'off', ...report } satisfies UsageReport);
  });

  api.get('/records', async (request, response) => {
    const { source, records, paced } = viewOf(request);
    const query = parseQuery(recordQuery, request.query);
    // A queue that has been removed keeps its records.
    const queue = query.queue && (source.queuePath(query.queue) ?? query.queue.replace(/^(?!root\.)/, 'root.'));
    const list = await paced(async (): Promise<RecordList> => {
      const { total, page } = await searchRecords(records.finished(), { ...query, queue });
      const [asOf, storage] = [timestamp((options.now ?? Date.now)()), options.records?.storage ?? 'off'];
      return { asOf, storage, total, items: page.map(toRecordStatus) };
    });
    response.json(list);
  });

  api.get(`/jobs/${named}`, async (request: PodRequest, response) => {
    const [view, { namespace, name }] = [viewOf(request), request.params];
    const job = await view.paced(() => jobStatus(view, namespace, name));
    const causes = 'it does not exist, is suspended, is not managed, its pods were refused, or it ended long ago';
    if (job) response.json(job);
    else fail(response, 404, `job ${namespace}/${name} has no pod or record under Bobbin: ${causes}`);
  });

  api.get(`/pods/${named}`, async (request: PodRequest, response) => {
    const [view, { namespace, name }] = [viewOf(request), request.params];
    const explanation = await view.paced(() => podStatus(view, namespace, name));
    if (explanation) response.json(explanation);
    else
      fail(
        response,
        404,
        `pod ${namespace}/${name} does not exist, is not managed by Bobbin, or is no longer on record`,
      );
  });

  return api.use((_, response) => {
    const end = named.replaceAll(':', '').toUpperCase();
    const paths = `summary, queues, nodes, windows, apps, users, usage, records, reservations, pods, pods/${end} and jobs/${end}`;
    fail(response, 404, `no such path; this view has ${paths}`);
  });
}

/**
 * The status API, below its version. The path alone decides the view, since that is what the API server has checked
 * the caller's rights to: whatever starts with /namespaces/NAME is answered from that namespace's.
 */
export function statusApi(core: SchedulerViews, options: StatusOptions = {}): express.Router {
  const { ready = () => true, now = Date.now, monotonic = options.now ?? (() => performance.now()) } = options;
  const viewOf = viewsOf(core, options.records?.book ?? NO_RECORDS, now, monotonic);
  const api = express.Router().use(compression({ level: 1 }), pageHeaders);

  api.use((request, response, next) => {
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      fail(response.set('Allow', 'GET, HEAD'), 405, `the status API is read-only: ${request.method} is not allowed`);
    } else if (!ready()) {
      fail(response.set('Retry-After', '1'), 503, 'Bobbin is not ready: it is still listing the cluster');
    } else next();
  });

  const namespaced = viewRouter(({ params }) => viewOf(String(params.namespace)), ':name', options);
  api.use('/namespaces/:namespace', namespaced);
  api.use(viewRouter(() => viewOf(), ':namespace/:name', options));

  return api.use(((error, _, response, next) => {
    if (error instanceof URIError) fail(response, 400, 'the path holds a malformed percent-escape');
    else if (error instanceof BadQuery) fail(response, 400, error.message);
    else next(error);
  }) satisfies express.ErrorRequestHandler);
}

/** Serves /api/v1, and the dashboard at /. Other paths are passed on. */
export function statusRouter(core: SchedulerViews, options: StatusOptions = {}): express.Router {
  return express.Router().use('/api/v1', statusApi(core, options)).use(dashboardFiles());
}
