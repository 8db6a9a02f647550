import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import express from 'express';
import { listen } from '../../http/status/fixture.js';

export function service(namespace: string, name: string, port = 'status') {
  return { metadata: { namespace, name }, spec: { ports: [{ name: port, port: 9080 }] } };
}

export interface Rights {
  readonly services?: ReturnType<typeof service>[];
  /** Where the user may list Services: in these namespaces, or by default in all. */
  readonly listIn?: string[];
  /** Serves the APIService, of which the user may read the paths that match. */
  readonly mayRead?: RegExp;
}

/** A mock of the API server's Service list, service proxy and APIService, below a path prefix, with a kubeconfig for it. */
export async function mockApiServer(status: express.RequestHandler, rights: Rights = {}) {
  const { services = [service('bobbin-system', 'bobbin')], listIn, mayRead } = rights;
  const proxied: string[] = [];
  const api = express.Router();
  api.use((request, response, next) => {
    if (request.headers.authorization === 'Bearer test-token') next();
    else response.status(401).json({ message: 'Unauthorized' });
  });
  api.get('{/namespaces/:namespace}/services', ({ params: { namespace }, query }, response) => {
    if (listIn && !listIn.includes(namespace!)) return response.status(403).json({ message: 'services is forbidden' });
    const labelled = query.labelSelector === 'app.kubernetes.io/name=bobbin' ? services : [];
    response.json({ items: labelled.filter(({ metadata }) => !namespace || metadata.namespace === namespace) });
  });
  api.use('/namespaces/:namespace/services/:target/proxy', (request, response, next) => {
    const { namespace, target } = request.params;
    if (!services.some(({ metadata }) => metadata.namespace === namespace && `${metadata.name}:status` === target)) {
      return response.status(404).json({ message: `services "${target}" not found` });
    }
    proxied.push(`${namespace}/${target}`);
    status(request, response, next);
  });
  const apiService: express.RequestHandler = (request, response, next) => {
    if (!mayRead) return next();
    if (request.url === '/') return void response.json({ kind: 'APIResourceList' });
    if (!mayRead.test(request.url)) return void response.status(403).json({ message: `${request.path} is forbidden` });
    proxied.push(request.path);
    request.url = `/api/v1${request.url}`;
    status(request, response, next);
  };
  const server = await listen(
    express.Router().use('/clusters/one/api/v1', api).use('/clusters/one/apis/status.bobbin.io/v1', apiService),
  );

  const folder = mkdtempSync(join(tmpdir(), 'bobbin-kubeconfig-'));
  const kubeconfig = join(folder, 'config');
  const users = ['test', 'expired'];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'mock', cluster: { server: `${server.url}/clusters/one/`, 'insecure-skip-tls-verify': true } }],
    users: users.map((name) => ({ name, user: { token: `${name}-token` } })),
    contexts: [
      ...users.map((name) => ({ name, context: { cluster: 'mock', user: name } })),
      { name: 'data', context: { cluster: 'mock', user: 'test', namespace: 'data' } },
    ],
    'current-context': 'test',
  };
  writeFileSync(kubeconfig, JSON.stringify(config));
  const close = () => {
    server.close();
    rmSync(folder, { recursive: true });
  };
  return { kubeconfig, proxied, close };
}
