import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname } from 'node:os';
import { json } from 'node:stream/consumers';
import { until } from '../../e2e/harness/index.js';
import { nodeObject, podObject } from '../objects.js';
import type { Placed } from '../workload.js';

export interface Contents {
  readonly nodes: number;
  readonly pods: number;
  readonly jobs?: number;
  pod(index: number): object;
  job?(index: number): object;
}

/**
 * Lists nodes and pods that it makes up page by page, and accepts every write without applying it. A real API server
 * would take the better part of an hour over a million pods.
 */
export class ApiServer {
  /** The size of the pods' list, as last served. */
  podBytes = 0;
  hasListedJobs = false;
  /** Bobbin runs in a pod, whose changes the watch shows. */
  hasOwnPod = false;
  onWrite: (path: string) => void = () => {};
  readonly #contents: Contents;
  readonly #server = createServer((request, response) => {
    const url = new URL(request.url!, 'http://bench');
    if (url.pathname.endsWith(`/pods/${hostname()}`)) void this.#serveOwnPod(request, response);
    else if (request.method === 'GET') this.#read(url, response);
    else request.resume().on('end', () => (this.onWrite(url.pathname), response.end('{}')));
  });
  readonly #watches = new Map<string, ServerResponse>();
  #version = 1;

  constructor(contents: Contents) {
    this.#contents = contents;
    this.#server.keepAliveTimeout = 120_000;
  }

  /** Gives its URL. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }

  emit(type: 'ADDED' | 'DELETED', { app, number, node }: Placed): Promise<void> {
    return this.show(type, (version) => podObject(app, number, node, version));
  }

  show(type: 'ADDED' | 'MODIFIED' | 'DELETED', podAt: (version: number) => object): Promise<void> {
    return this.#send('pods', type, podAt(++this.#version));
  }

  /** As this host's kube-scheduler does. */
  renewLease(): Promise<void> {
    const spec = { holderIdentity: `${hostname()}_1`, leaseDurationSeconds: 15, renewTime: new Date() };
    return this.#send('leases', 'MODIFIED', { metadata: { resourceVersion: `${++this.#version}` }, spec });
  }

  /** Sends a watch event, no faster than it is read. */
  async #send(resource: string, type: string, object: object): Promise<void> {
    const open = () => this.#watches.get(resource);
    while (!open()) await until(`a watch of the ${resource}`, open, { interval: 5 });
    const watch = open()!;
    if (watch.write(`${JSON.stringify({ type, object })}\n`)) return;
    await new Promise<void>((resolve) => {
      const go = () => (watch.off('drain', go).off('close', go), resolve());
      watch.on('drain', go).on('close', go);
    });
  }

  async #serveOwnPod(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!this.hasOwnPod) return void response.writeHead(404).end('{}');
    const patch: any = request.method === 'PATCH' && (await json(request));
    const metadata = { name: hostname(), uid: 'own', resourceVersion: `${++this.#version}`, ...patch.metadata };
    const pod = { metadata, spec: { containers: [] } };
    response.end(JSON.stringify(pod));
    if (patch) await this.#send('pods', 'MODIFIED', pod);
  }

  #read({ pathname, searchParams: query }: URL, response: ServerResponse): void {
    const resource = pathname.endsWith('/leases') ? 'leases' : pathname.replace(/^\/(api|apis\/batch)\/v1\//, '');
    if (query.has('watch')) return this.#watch(resource, Number(query.get('timeoutSeconds')), response);
    if (resource.includes('metrics.k8s.io')) return void response.end(JSON.stringify({ items: this.#usage() }));
    const total =
      resource === 'pods' || resource === 'nodes' || resource === 'jobs' ? (this.#contents[resource] ?? 0) : 0;
    const from = Number(query.get('continue'));
    const to = Math.min(total, from + Number(query.get('limit')));
    const items = Array.from({ length: to - from }, (_, index) => this.#item(resource, from + index));
    const page = JSON.stringify({ metadata: { resourceVersion: '1', continue: to < total ? `${to}` : '' }, items });
    if (resource === 'pods') this.podBytes = (from === 0 ? 0 : this.podBytes) + page.length;
    if (resource === 'jobs' && to === total) this.hasListedJobs = true;
    response.end(page);
  }

  #item(resource: string, index: number): object {
    if (resource === 'nodes') return nodeObject(index);
    return resource === 'jobs' ? this.#contents.job!(index) : this.#contents.pod(index);
  }

  #usage(): object[] {
    const timestamp = new Date().toISOString();
    return Array.from({ length: this.#contents.nodes }, (_, index) => ({
      metadata: { name: nodeObject(index).metadata.name },
      timestamp,
      window: '15s',
      usage: { cpu: `${20 + (index % 40)}`, memory: '100Gi' },
    }));
  }

  #watch(resource: string, seconds: number, response: ServerResponse): void {
    const end = () => {
      clearTimeout(timer);
      if (this.#watches.get(resource) === response) this.#watches.delete(resource);
      response.end();
    };
    const timer = setTimeout(end, seconds * 1000);
    response.on('close', end).flushHeaders();
    this.#watches.set(resource, response);
  }
}
