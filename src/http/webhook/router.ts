import express, { type ErrorRequestHandler, type Router } from 'express';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { describeResizeRefusal } from '../../telemetry/resize-text.js';
import { jsonBody } from '../json-body.js';
import type { Admitter, Decision } from './admission.js';
import { checkConfigMap } from './config-map.js';
import { decideCreation } from './creation.js';
import { holdingPatch } from './holding.js';
import type { PatchOperation } from './json-patch.js';
import { decideResize } from './resize.js';
import { type AdmissionRequest, MalformedReview, readRequest, readReview, type Review } from './review.js';
import { fieldsOf, typosIn } from './typos.js';
import { templateRefusals } from './template-refusals.js';

/** A review holds two pods at most, and the API server takes no request over 3 MiB. */
export const MAX_REVIEW_BYTES = 8 * 2 ** 20;
export const MAX_REVIEW_VALUES = 500_000;
/** A refusal may quote a pod that nothing has validated yet. */
const MAX_REFUSAL_LENGTH = 8192;

export type AdmissionResult = Decision['result'] | 'malformed';

export interface WebhookDeps extends Admitter {
  /** Whether the history is saved, which a budget needs. Default: it is. */
  readonly hasHistory?: boolean;
  /** Told of every request, for metrics. */
  onResult?(result: AdmissionResult): void;
}

/**
 * Serves AdmissionReview v1: POST /mutate for new pods and pods/resize, /hold for new Jobs, /warn for other writes of
 * workloads, and /config for its ConfigMap.
 */
export function webhookRouter(deps: WebhookDeps): Router {
  const router = express.Router();
  const body = jsonBody({ bytes: MAX_REVIEW_BYTES, values: MAX_REVIEW_VALUES }, { inflate: true });
  router.post('/mutate', ...body, async (request, response) => {
    const review = readReview(request.body);
    const decision = await decide(review, deps);
    deps.onResult?.(decision.result);
    const typos = review.kind === 'create' ? typosIn(review.pod) : [];
    const warnings = [...typos, ...('refusal' in decision ? [] : (decision.warnings ?? []))];
    response.json(answer(review.uid, { ...toResponse(decision), ...(warnings.length > 0 && { warnings }) }));
  });
  router.post('/warn', ...body, (request, response) => {
    const review = readRequest(request.body);
    response.json(answer(review.uid, { allowed: true, warnings: warningsOf(review, deps) }));
  });
  router.post('/hold', ...body, (request, response) => {
    const review = readRequest(request.body);
    const warnings = warningsOf(review, deps);
    response.json(
      answer(review.uid, { ...allowing(holdingPatch(review, deps)), ...(warnings.length > 0 && { warnings }) }),
    );
  });
  router.post('/config', ...body, (request, response) => {
    const { uid, object } = readRequest(request.body);
    const { fault, warnings } = checkConfigMap(object, deps.hasHistory ?? true);
    response.json(answer(uid, fault === undefined ? { allowed: true, warnings } : denial(fault)));
  });
  router.use(['/mutate', '/warn', '/hold', '/config'], refuseMalformed(deps));
  return router;
}

/** Nobody reads a controller's warnings, and what it copies was judged on the owner. */
function warningsOf(review: AdmissionRequest, { scheduler }: Admitter): string[] {
  const { ownerReferences: owners } = fieldsOf(fieldsOf(review.object).metadata);
  if (Array.isArray(owners) && owners.some((owner) => fieldsOf(owner).controller === true)) return [];
  return [...typosIn(review.object), ...templateRefusals(review, scheduler)];
}

function answer(uid: string, response: object): object {
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response: { uid, ...response } };
}

async function decide(review: Review, admitter: Admitter): Promise<Decision> {
  switch (review.kind) {
    case 'create':
      return decideCreation(review.pod, review.dryRun, admitter, await admitter.translate?.(review.pod));
    case 'resize':
      return decideResize(review.pod, review.old, review.dryRun, admitter);
    case 'other':
      return { result: 'unmanaged' };
  }
}

function denial(cause: string): object {
  return { allowed: false, status: { code: 403, reason: 'Forbidden', message: cause.slice(0, MAX_REFUSAL_LENGTH) } };
}

function toResponse(decision: Decision): object {
  if ('refusal' in decision) {
    const text = decision.result === 'resize-refused' ? describeResizeRefusal : describeRefusal;
    return denial(text(decision.refusal));
  }
  return allowing(decision.patch ?? []);
}

function allowing(patch: readonly PatchOperation[]): object {
  return {
    allowed: true,
    ...(patch.length > 0 && { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') }),
  };
}

/** Any other error is Bobbin's own, and is left to the server. */
function refuseMalformed(deps: WebhookDeps): ErrorRequestHandler {
  return (error: Error & { status?: number }, _request, response, next) => {
    const status = error instanceof MalformedReview ? 400 : (error.status ?? 500);
    if (status >= 500) return next(error);
    deps.onResult?.('malformed');
    const cause = status === 413 ? `the body is over the limit of ${MAX_REVIEW_BYTES} bytes` : error.message;
    response.status(status).json({ error: `not an AdmissionReview: ${cause}` });
  };
}
