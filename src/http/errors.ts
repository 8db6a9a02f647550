import type { ErrorRequestHandler, Response } from 'express';
import { API_PATH } from '../telemetry/api-group.js';
import type { Log } from '../telemetry/log.js';

/** A request that is turned down. The message names the cause, and is sent to the caller. */
export class RequestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** What express's body parser throws. */
interface HttpError extends Error {
  readonly status?: number;
  readonly type?: string;
  readonly limit?: number;
}

/** Answers with `{ error }`. Below the APIService it is a Kubernetes Status too, so that kubectl prints the cause. */
export function fail(response: Response, code: number, error: string): void {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', message: error, code };
  response.status(code).json({ error, ...(response.req.originalUrl.startsWith(API_PATH) && status) });
}

/** Answers every error as `{ error }`. One that is not the caller's fault is logged, and its text is not sent. */
export function answerErrors(log: Log): ErrorRequestHandler {
  return (error: HttpError, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status = 500 } = error;
    if (status < 500 || error instanceof RequestError) return fail(response, status, cause(error));
    log.error({ err: error, path: request.path }, 'a request failed');
    fail(response, 500, "internal error; Bobbin's log has the cause");
  };
}

export function overLimit(limit: number): string {
  return `the body is over the limit of ${limit} bytes`;
}

function cause({ type, limit, message }: HttpError): string {
  return type === 'entity.too.large' ? overLimit(limit ?? 0) : message;
}
