import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(`${status} ${message}`);
    this.status = status;
  }
}

export interface Credentials {
  readonly server: string;
  readonly ca: string;
  readonly token: string;
}

const CLUSTER_WIDE =
  /^(APIService|Node|NodeMetrics|FlowSchema|Namespace|PersistentVolume|ClusterRole.*|CustomResourceDefinition|ResourceSlice|(Device|Priority|Runtime|Storage)Class|.*WebhookConfiguration|ValidatingAdmissionPolicy.*)$/;

/** The path of an object's collection. A namespaced object that names no namespace is in `default`. */
export function collectionOf({ apiVersion, kind, metadata }: any): string {
  const regular = `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
  const scope = CLUSTER_WIDE.test(kind) ? '' : `/namespaces/${metadata.namespace ?? 'default'}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${kind === 'NodeMetrics' ? 'nodes' : regular}`;
}

/** A path as it is, or the path of an object. Add a subresource or a query with `${pathOf(pod)}/status`. */
export function pathOf(target: any): string {
  return typeof target === 'string' ? target : `${collectionOf(target)}/${target.metadata.name}`;
}

/** Raw JSON over kept-alive connections. A target is a path or an object. Any status past 299 throws an ApiError. */
export class ApiClient {
  readonly credentials: Credentials;
  readonly #agent: Agent;

  constructor(credentials: Credentials) {
    this.credentials = credentials;
    this.#agent = new Agent({ keepAlive: true, maxSockets: 32, ca: credentials.ca });
  }

  get(target: any): Promise<any> {
    return this.request('GET', pathOf(target));
  }

  /** The items of a collection, each with its `apiVersion` and `kind`. */
  async list(path: string): Promise<any[]> {
    return itemsOf(await this.get(path));
  }

  create(object: any, { dryRun = false } = {}): Promise<any> {
    return this.request('POST', collectionOf(object) + (dryRun ? '?dryRun=All' : ''), object);
  }

  /** Server-side apply, refusing unknown fields. */
  apply(object: any): Promise<any> {
    const query = 'fieldManager=harness&force=true&fieldValidation=Strict';
    return this.request('PATCH', `${pathOf(object)}?${query}`, object, 'application/apply-patch+yaml');
  }

  patch(target: any, body: any, type: 'merge' | 'strategic-merge' | 'json' = 'merge'): Promise<any> {
    return this.request('PATCH', pathOf(target), body, `application/${type}-patch+json`);
  }

  /** Deletes an object or a collection, if it is there. `{ gracePeriodSeconds: 0 }` waits for no kubelet. */
  async delete(target: any, options: object = {}): Promise<void> {
    try {
      await this.request('DELETE', pathOf(target), options);
    } catch (error: any) {
      if (error.status !== 404) throw error;
    }
  }

  async request(method: string, path: string, body?: unknown, type = 'application/json'): Promise<any> {
    const response = await this.#send(method, path, body, type);
    const raw = await text(response);
    const reply = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
    const status = response.statusCode ?? 0;
    if (status > 299) throw new ApiError(status, `${method} ${path}: ${reply.message ?? raw}`);
    return reply;
  }

  /** Reports each object of a collection and then each change, listing again after a break. Gives a stop function. */
  async watch(path: string, onEvent: (type: string, object: any) => void): Promise<() => void> {
    const abort = new AbortController();
    const list = async () => {
      const reply = await this.get(path);
      for (const item of itemsOf(reply)) onEvent('ADDED', item);
      return reply.metadata.resourceVersion;
    };
    const follow = async (version: string) => {
      const url = `${path}${path.includes('?') ? '&' : '?'}watch=1&resourceVersion=${version}`;
      const input = await this.#send('GET', url, undefined, 'application/json', abort.signal);
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line);
        if (!type || type === 'ERROR') return void input.destroy();
        onEvent(type, object);
      }
    };
    let version = await list();
    void (async () => {
      while (!abort.signal.aborted) {
        try {
          await follow(version ?? (await list()));
        } catch {
          // The API server is restarting, or the watch was stopped.
        }
        version = undefined;
        await sleep(100);
      }
    })();
    return () => abort.abort();
  }

  close(): void {
    this.#agent.destroy();
  }

  #send(method: string, path: string, body: unknown, type: string, signal?: AbortSignal): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.credentials.token}`,
      'content-type': type,
      'content-length': Buffer.byteLength(payload),
    };
    return new Promise((resolve, reject) => {
      request(this.credentials.server + path, { method, headers, agent: this.#agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }
}

function itemsOf({ apiVersion, kind, items }: any): any[] {
  return items.map((item: any) => ({ apiVersion, kind: kind.replace(/List$/, ''), ...item }));
}
