import express, { type ErrorRequestHandler, type Express, type Request, type Response } from 'express';
import { ApiError } from '../../kube/api/api-error.js';
import { parseBounded } from '../../kube/bounded-json.js';
import type { ApiStore, Binding, Eviction } from '../cluster/api-store.js';
import type { Collection } from '../cluster/collection.js';
import { keyOf, type ApiObject } from '../cluster/objects.js';

const POD = '/api/v1/namespaces/:namespace/pods/:name';
const LIMITS = { bytes: 100 * 2 ** 10, values: 10_000 };
const SUCCESS = { kind: 'Status', apiVersion: 'v1', status: 'Success', code: 201 };
/** What can be listed and watched. */
const GROUPS = {
  pods: '/api/v1',
  nodes: '/api/v1',
  namespaces: '/api/v1',
  limitranges: '/api/v1',
  resourcequotas: '/api/v1',
  persistentvolumeclaims: '/api/v1',
  persistentvolumes: '/api/v1',
  storageclasses: '/apis/storage.k8s.io/v1',
  poddisruptionbudgets: '/apis/policy/v1',
};

/** The model's HTTP face: the calls that Bobbin makes without a Lease, in the API server's wire form. */
export function apiServer(store: ApiStore): Express {
  const app = express().use(express.text({ limit: LIMITS.bytes, type: ['application/json', 'application/*+json'] }));
  const { pods } = store;
  for (const [resource, group] of Object.entries(GROUPS)) {
    const collection = store[resource as keyof typeof GROUPS];
    app.get(`${group}/${collection.resource}`, (request, response) => {
      const query = new URL(request.url, 'http://model').searchParams;
      if (query.get('watch') === 'true') watch<ApiObject>(collection, query, response);
      else response.json(collection.list(Number(query.get('limit')) || Infinity, query.get('continue') ?? undefined));
    });
  }
  app.get('/apis/metrics.k8s.io/v1beta1/nodes', (_, response) => response.json(store.nodeMetrics.list()));
  app.get(POD, ({ params }, response) => response.json(pods.get(keyOf(params))));
  app.patch(POD, (request, response) => response.json(store.patchPod(keyOf(request.params), bodyOf(request))));
  app.patch(`${POD}/resize`, (request, response) =>
    response.json(store.resize(keyOf(request.params), bodyOf(request))),
  );
  app.post(`${POD}/binding`, (request, response) => {
    store.bind(keyOf(request.params), bodyOf<Binding>(request));
    response.status(201).json(SUCCESS);
  });
  app.post(`${POD}/eviction`, (request, response) => {
    store.evict(keyOf(request.params), bodyOf<Eviction>(request));
    response.status(201).json(SUCCESS);
  });
  app.post('/apis/events.k8s.io/v1/namespaces/:namespace/events', (request, response) => {
    response.status(201).json(store.createEvent(bodyOf<ApiObject>(request)));
  });
  app.use(({ method, path }) => {
    throw new ApiError(404, `the demo's cluster does not serve ${method} ${path}`);
  });
  return app.use(sendFailure);
}

function watch<T extends ApiObject>(
  collection: Pick<Collection<T>, 'since' | 'subscribe'>,
  query: URLSearchParams,
  response: Response,
): void {
  const send = (event: object): void => void response.write(`${JSON.stringify(event)}\n`);
  response.type('json').flushHeaders();
  try {
    collection.since(Number(query.get('resourceVersion'))).forEach(send);
  } catch (error) {
    // A real API server also reports lost history inside a 200.
    send({ type: 'ERROR', object: statusOf(ApiError.from(error)) });
    return void response.end();
  }
  const unsubscribe = collection.subscribe(send);
  const end = (): void => {
    unsubscribe();
    clearTimeout(timer);
    response.end();
  };
  const timer = setTimeout(end, (Number(query.get('timeoutSeconds')) || 1800) * 1000);
  response.on('close', end);
}

function bodyOf<T extends object>(request: Pick<Request, 'body'>): T {
  if (request.body === undefined) throw new ApiError(415, 'the body must be JSON');
  const body = parseBounded(request.body as string, LIMITS);
  if (typeof body !== 'object' || body === null || Array.isArray(body))
    throw new ApiError(400, 'the body must be an object');
  return body as T;
}

function statusOf({ status, message, causes }: ApiError): object {
  const details = { causes: causes.map((reason) => ({ reason })) };
  return { kind: 'Status', apiVersion: 'v1', status: 'Failure', message, details, code: status };
}

const sendFailure: ErrorRequestHandler = (thrown: Error & { status?: number }, _request, response, next) => {
  if (response.headersSent) return next(thrown);
  const error = thrown instanceof ApiError ? thrown : new ApiError(thrown.status ?? 500, thrown.message);
  response.status(error.status).json(statusOf(error));
};
