import express from 'express';
import type { JsonLimits } from '../../kube/bounded-json.js';
import { UnreadablePod, type Verbs } from '../../runtime/verbs.js';
import type { Log } from '../../telemetry/log.js';
import type { Metrics } from '../../telemetry/metrics.js';
import { createApp } from '../app.js';
import { overLimit, RequestError } from '../errors.js';
import { jsonBody, largestBody } from '../json-body.js';
import { readBindingArgs, readExtenderArgs, readPreemptionArgs } from './arguments.js';
import { bindingResult, filterResult, preemptionResult, priorityList } from './results.js';

/** Without `nodeCacheCapable` a request holds whole Nodes: this leaves 5,000 of them 26 KiB each. */
export const MAX_BODY_BYTES = 128 * 2 ** 20;
export const MAX_BIND_BYTES = 64 * 2 ** 10;

const BIND_LIMITS: JsonLimits = { bytes: MAX_BIND_BYTES, values: 1000 };
/** Any pod that the webhook takes fits. Only whole Nodes, at 1,000 values each, and victims need more. */
const LIMITS: JsonLimits = {
  bytes: 16 * 2 ** 20,
  values: 600_000,
  bulk: { fields: /^(Nodes|NodeNameTo(Meta)?Victims)$/i, bytes: MAX_BODY_BYTES, values: 5_000_000 },
};

export type ExtenderVerbs = Pick<Verbs, 'filter' | 'prioritize' | 'bind' | 'preemptionBy'>;

/** Serves POST /filter, /prioritize, /bind and /preempt. */
export function extenderApp(verbs: ExtenderVerbs, metrics: Metrics, log: Log): express.Express {
  const answers: Record<string, (body: unknown) => object | Promise<object>> = {
    filter(body) {
      const args = readExtenderArgs(body);
      return filterResult(args, verbs.filter(args.pod, args.names));
    },
    async bind(body) {
      const { pod, node } = readBindingArgs(body);
      return bindingResult(await verbs.bind(pod, node));
    },
    prioritize(body) {
      const { pod, names } = readExtenderArgs(body);
      return priorityList(names, verbs.prioritize(pod, names));
    },
    preempt(body) {
      const { pod, victims } = readPreemptionArgs(body);
      const allows = verbs.preemptionBy(pod);
      return preemptionResult(victims.filter(([, { uids }]) => allows(uids)));
    },
  };

  return createApp(log, 'the extender serves POST /filter, /prioritize, /bind and /preempt', (app) => {
    for (const [verb, answer] of Object.entries(answers)) {
      const limits = verb === 'bind' ? BIND_LIMITS : LIMITS;
      const limit = largestBody(limits);
      const seconds = metrics.verb.labels(verb);
      const begin: express.RequestHandler = (request, response, next) => {
        const began = performance.now();
        response.once('close', () => seconds.observe((performance.now() - began) / 1000));
        // The parser has the same limit, but answers only when the whole body has arrived.
        next(Number(request.headers['content-length']) > limit ? new RequestError(413, overLimit(limit)) : undefined);
      };
      app
        .route(`/${verb}`)
        .post(begin, ...jsonBody(limits, { inflate: false }), async (request, response) => {
          try {
            const reply = JSON.stringify(await answer(request.body));
            response.setHeader('Content-Type', 'application/json').end(reply);
          } catch (error) {
            throw error instanceof UnreadablePod ? new RequestError(400, error.message) : error;
          }
        })
        .all((request, response) => {
          response.set('Allow', 'POST');
          throw new RequestError(405, `/${verb} takes POST, not ${request.method}`);
        });
    }
  });
}
