import http from 'node:http';
import https from 'node:https';
import type { KubeConfig, V1Status } from '@kubernetes/client-node';
import { MANAGER } from '../names.js';
import { ApiError, NO_REPLY } from './api-error.js';
import type { Cancel } from './clock.js';
import { Credentials } from './credentials.js';

export interface Call {
  readonly method: string;
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Milliseconds until the end of the reply. */
  readonly deadline: number;
}

/** Takes a 2xx reply's body as it arrives. `end` is called once, unless the call is cancelled first. */
export interface Reader {
  start(body: http.IncomingMessage): void;
  end(error?: ApiError): void;
}

/** Idle connections are closed before the API server (90 s) or a load balancer (often 60 s) closes them. */
const AGENT = { keepAlive: true, timeout: 45_000, noDelay: true };

/** HTTP to the API server, over kept connections, with the kubeconfig's credentials and a deadline on every call. */
export class Transport {
  readonly #credentials: Credentials;
  readonly #protocol: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(load: () => KubeConfig) {
    this.#credentials = new Credentials(load);
    this.#protocol = this.server.startsWith('http:') ? http : https;
    this.#agent = new this.#protocol.Agent(AGENT);
  }

  get server(): string {
    return this.#credentials.server;
  }

  /** Resolves with the body of a 2xx reply. */
  send(call: Call): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      this.stream(call, {
        start: (body) => body.on('data', (chunk: Buffer) => chunks.push(chunk)),
        end: (error) => (error ? reject(error) : resolve(Buffer.concat(chunks))),
      });
    });
  }

  stream(call: Call, reader: Reader): Cancel {
    const expiry = performance.now() + call.deadline;
    let request: http.ClientRequest | undefined;
    let over = false;
    let answered = false;
    const finish = (): void => {
      over = true;
      clearTimeout(timer);
    };
    const end = (error?: ApiError): void => {
      if (over) return;
      finish();
      if (error?.status === NO_REPLY) request?.destroy();
      if (error?.status === 401) this.#credentials.reject();
      reader.end(error);
    };
    const fail = (error: unknown): void => end(ApiError.from(error));
    const expire = (): void => {
      this.#dropIdleConnections();
      end(new ApiError(NO_REPLY, `no reply within ${call.deadline} ms`));
    };
    // A process that was stopped may handle I/O before its timers, and must send nothing that is overdue.
    const expireIfLate = (): void => (performance.now() < expiry ? undefined : expire());
    const timer = setTimeout(expire, call.deadline);

    const open = (options: https.RequestOptions): void => {
      expireIfLate();
      if (over) return;
      const headers = { ...options.headers, Accept: 'application/json', 'User-Agent': MANAGER, ...call.headers };
      request = this.#protocol.request(call.url, { agent: this.#agent, ...options, method: call.method, headers });
      request.on('error', fail).on('response', (response) => {
        answered = true;
        response.on('error', fail);
        if (Math.floor((response.statusCode ?? 0) / 100) === 2) reader.start(response.on('end', () => end()));
        else readFailure(response, end);
      });
      if (!request.reusedSocket) {
        request.once('socket', (socket) => socket.prependOnceListener('secureConnect', expireIfLate));
      }
      request.end(call.body);
    };
    this.#credentials.current().then(open).catch(fail);

    return () => {
      if (over) return;
      finish();
      request?.destroy();
      if (!answered) this.#dropIdleConnections();
    };
  }

  close(): void {
    this.#agent.destroy();
  }

  /** When one connection has gone silent its neighbours often have too, and each would cost a deadline to find out. */
  #dropIdleConnections(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}

export function errorOfStatus(code: number, status: V1Status, retryAfter = 0): ApiError {
  return new ApiError(code, `${code} ${status.message ?? http.STATUS_CODES[code] ?? ''}`, {
    retryAfter: (retryAfter || (status.details?.retryAfterSeconds ?? 0)) * 1000,
    causes: status.details?.causes?.map(({ reason }) => reason ?? ''),
  });
}

function readFailure(response: http.IncomingMessage, end: (error: ApiError) => void): void {
  let text = '';
  response.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
  response.on('end', () => {
    end(errorOfStatus(response.statusCode ?? NO_REPLY, statusIn(text), Number(response.headers['retry-after'])));
  });
}

/** Proxies, and the API server's own throttling, answer in plain text. */
function statusIn(text: string): V1Status {
  try {
    const status = JSON.parse(text) as V1Status;
    if (status.kind === 'Status') return status;
  } catch {
    // It is not JSON.
  }
  return { message: text.trim().slice(0, 200) || undefined };
}
