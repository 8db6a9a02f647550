import type { TLSSocket } from 'node:tls';
import type { Express, RequestHandler } from 'express';
import type { FrontProxyTrust } from '../runtime/front-proxy.js';
import { API_GROUP, API_PATH } from '../telemetry/api-group.js';
import type { Log } from '../telemetry/log.js';
import { createApp } from './app.js';
import { fail } from './errors.js';
import type { ServingCertificate } from './serving-certificate.js';

const KINDS = {
  apps: 'AppStatus',
  jobs: 'JobStatus',
  nodes: 'NodeStatus',
  pods: 'PodStatus',
  queues: 'QueueStatus',
  records: 'RecordStatus',
  reservations: 'ReservationStatus',
  summary: 'SummaryStatus',
  usage: 'UsageStatus',
  users: 'UserStatus',
  windows: 'WindowStatus',
};

/** The documents are not Kubernetes objects, so `list` is not advertised: backup and GitOps tools would fetch them all. */
const DISCOVERY = {
  kind: 'APIResourceList',
  apiVersion: 'v1',
  groupVersion: `${API_GROUP}/v1`,
  resources: Object.entries(KINDS).map(([name, kind]) => ({
    name,
    singularName: '',
    namespaced: true,
    kind,
    verbs: ['get'],
  })),
};

/** An empty OpenAPI document. Without one, the API server logs an error at each attempt to fetch it. */
const OPENAPI = { swagger: '2.0', info: { title: API_GROUP, version: 'v1' }, paths: {} };

export interface Callers {
  /** Every replica has this certificate's key, and nobody else has. */
  readonly certificate: Pick<ServingCertificate, 'isShownBy'>;
  readonly frontProxy: { readonly trust: FrontProxyTrust | undefined };
}

/** Why the connection is neither the API server's nor a replica's. Only its client certificate counts, never a header. */
function distrustOf(socket: TLSSocket, { certificate, frontProxy: { trust } }: Callers): string | undefined {
  if (certificate.isShownBy(socket)) return undefined;
  if (!trust) {
    return "Bobbin knows no authority for the API server's client certificate: it needs requestheader-client-ca-file in the ConfigMap kube-system/extension-apiserver-authentication";
  }
  // A resumed TLS session counts as authorized even with no certificate, so the certificate is required as well.
  const name = socket.authorized && socket.getPeerCertificate().subject;
  if (name && (trust.names.length === 0 || trust.names.includes(String(name.CN)))) return undefined;
  return "Bobbin answers only the API server, and this request came without the API server's proxy client certificate";
}

/**
 * Serves the APIService. The API server has checked the user's login and RBAC for the path before it calls, so all that
 * remains is to be sure that it is the API server, or a standby that has made sure of that.
 */
export function apiServiceApp(api: RequestHandler[], callers: Callers, log: Log): Express {
  const guard: RequestHandler = (request, response, next) => {
    const distrust = distrustOf(request.socket as TLSSocket, callers);
    if (distrust === undefined) next();
    // A new connection is verified anew, against an authority that may have come meanwhile.
    else fail(response.set('Connection', 'close'), 401, distrust);
  };
  return createApp(log, `the APIService serves ${API_PATH}`, (app) => {
    // Discovery is public, and needs no leader: while it fails, no namespace in the cluster can be deleted.
    app.get(API_PATH, (_, response) => response.json(DISCOVERY));
    app.get('/openapi/v2', (_, response) => response.json(OPENAPI));
    app.use(API_PATH, guard, api);
  });
}
