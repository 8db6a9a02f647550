import { once } from 'node:events';
import { type IncomingHttpHeaders, request as send } from 'node:http';
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import type { Request, RequestHandler } from 'express';
import { API_PATH } from '../telemetry/api-group.js';
import { RequestError } from './errors.js';
import { keyShownBy, type ServingCertificate } from './serving-certificate.js';

/** Marks a request that a standby has passed on. It is never passed on again. */
export const FORWARDED = 'x-bobbin-forwarded';
const SILENCE_LIMIT = 10_000;
const SILENCE = `no reply within ${SILENCE_LIMIT / 1000} s`;

export interface Leadership {
  readonly ready: boolean;
  readonly leading: boolean;
  /** The IP address of the replica that leads, if it is another. Rejects with why there is none. */
  leaderAddress(): Promise<string>;
}

/** How a standby reaches the leader's status API. */
export interface LeaderRoute {
  readonly path: string;
  connect(host: string, request: Request, signal: AbortSignal): Promise<Socket>;
}

/** To the leader's status port, which must then be open to the network. By default it has this replica's number. */
export function plainRoute(port?: number): LeaderRoute {
  return {
    path: '/api/v1',
    async connect(host, request, signal) {
      const socket = connect({ host, port: port ?? request.socket.localPort ?? 0 });
      return opened(socket, 'connect', signal);
    },
  };
}

/** To the leader's TLS port. Each end proves that it holds the key that the replicas share. */
export function mutualTlsRoute(certificate: ServingCertificate, port: number): LeaderRoute {
  return {
    path: API_PATH,
    async connect(host, _, signal) {
      for (const { id, context } of certificate.recent) {
        // No authority is consulted: the leader's key is compared below, before anything is sent.
        const options = { host, port, servername: id, secureContext: context, rejectUnauthorized: false };
        const socket = await opened(connectTls(options), 'secureConnect', signal);
        if (keyShownBy(socket) === id) return socket;
        socket.destroy();
      }
      throw new Error("it does not have this replica's TLS key");
    },
  };
}

async function opened<S extends Socket>(socket: S, event: string, signal: AbortSignal): Promise<S> {
  try {
    await once(socket, event, { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? new Error(SILENCE) : error;
  }
}

/** On a standby, answers a read with the leader's reply: only the leader knows grants, reservations and reasons. */
export function forwardToLeader(leadership: Leadership, route: LeaderRoute): RequestHandler {
  return async (request, response, next) => {
    if (leadership.leading || !leadership.ready || !['GET', 'HEAD'].includes(request.method)) return next();
    const unavailable = (cause: string): void => {
      response.set('Retry-After', '1');
      next(new RequestError(503, `this replica is a standby, and ${cause}`));
    };
    if (request.headers[FORWARDED]) return unavailable('another took it for the leader: leadership is changing hands');
    let host: string;
    try {
      host = await leadership.leaderAddress();
    } catch (error) {
      return unavailable((error as Error).message);
    }
    let socket: Socket;
    try {
      socket = await route.connect(host, request, AbortSignal.timeout(SILENCE_LIMIT));
    } catch (error) {
      return unavailable(`the leader does not answer: ${(error as Error).message}`);
    }
    const upstream = send({
      createConnection: () => socket,
      method: request.method,
      path: route.path + request.url.replace(/^\w+:\/\/[^/]*/, ''),
      headers: { [FORWARDED]: '1', 'accept-encoding': request.headers['accept-encoding'] ?? 'identity' },
    });
    response.once('close', () => upstream.destroy());
    upstream
      .setTimeout(SILENCE_LIMIT, () => upstream.destroy(new Error(SILENCE)))
      .on('error', ({ message }) => {
        if (!response.headersSent) unavailable(`the leader does not answer: ${message}`);
      })
      .on('response', (reply) => {
        pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers)), () => undefined);
      })
      .end();
  };
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const hopByHop = ['connection', 'keep-alive', 'transfer-encoding'];
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.includes(name)));
}
