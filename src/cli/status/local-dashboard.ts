import { randomBytes } from 'node:crypto';
import express, { type Express, type RequestHandler } from 'express';
import { createApp } from '../../http/app.js';
import { dashboardFiles, pageHeaders } from '../../http/dashboard-files.js';
import { RequestError } from '../../http/errors.js';
import { createLog } from '../../telemetry/log.js';
import { pathIn } from './namespaced.js';
import { type Get, StatusError } from './request.js';

/** Steps of a path that cannot lead out of the status API, to where the user's credentials would open more. */
const STEP = /^[^./][^/]*$/;

/** A site that points its own name at 127.0.0.1 is same-origin to the browser, but its name shows in `Host`. */
const fromOwnPage: RequestHandler = ({ hostname, headers }, _, next) => {
  const isOwnHost = hostname === '127.0.0.1' || hostname === 'localhost';
  const site = headers['sec-fetch-site'] ?? 'none';
  const isOwnCall = site === 'none' || site === 'same-origin' || headers['sec-fetch-dest'] === 'document';
  next(isOwnHost && isOwnCall ? undefined : new RequestError(403, 'the dashboard answers only its own page'));
};

function relay(get: Get, namespace: string | undefined): express.Router {
  async function read(steps: readonly string[], { url }: express.Request, within = namespace): Promise<object> {
    if (!steps.every((step) => STEP.test(step))) throw new RequestError(404, 'no such path');
    const query = new URL(url, 'http://localhost').search;
    try {
      return await get(pathIn(within, steps.map(encodeURIComponent).join('/')) + query);
    } catch (error) {
      throw error instanceof StatusError ? new RequestError(error.status ?? 502, error.message) : error;
    }
  }
  return express
    .Router()
    .get('/:list', async (request, response) => response.json(await read([request.params.list], request)))
    .get('/:kind/:owner/:name', async (request, response) => {
      const { kind, owner, name } = request.params;
      if (!STEP.test(owner)) throw new RequestError(404, 'no such path');
      const document =
        namespace === undefined ? read([kind, owner, name], request) : read([kind, name], request, owner);
      response.json(await document);
    });
}

/**
 * The page, and the one view of the status API that it reads, below a secret path. The secret keeps out other pages in
 * the browser and other users of the machine, which can all reach loopback.
 */
export function localDashboard(get: Get, namespace: string | undefined): { app: Express; path: string } {
  const secret = `/${randomBytes(16).toString('hex')}`;
  const app = createApp(createLog('error'), 'open the address that `bobbin dashboard` printed', (routes) =>
    routes.use(fromOwnPage).use(`${secret}/api/v1`, pageHeaders, relay(get, namespace)).use(secret, dashboardFiles()),
  );
  return { app, path: `${secret}/` };
}
