import express, { type RequestHandler } from 'express';
import { type JsonLimits, parseBounded } from '../kube/bounded-json.js';

/** Reads the body as JSON within these limits, whatever its Content-Type. Every route that takes a body uses this. */
export function jsonBody(limits: JsonLimits, { inflate }: { inflate: boolean }): RequestHandler[] {
  const parse: RequestHandler = (request, _response, next) => {
    request.body = request.body ? parseBounded(request.body as string, limits) : undefined;
    next();
  };
  return [express.text({ limit: largestBody(limits), type: () => true, inflate }), parse];
}

export function largestBody(limits: JsonLimits): number {
  return (limits.bulk ?? limits).bytes;
}
