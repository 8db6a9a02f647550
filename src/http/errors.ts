import type { ErrorRequestHandler } from 'express';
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

/** Answers every error as `{ error }`. One that is not the caller's fault is logged, and its text is not sent. */
export function answerErrors(log: Log): ErrorRequestHandler {
  return (error: HttpError, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status = 500 } = error;
    if (status < 500 || error instanceof RequestError)
      return void response.status(status).json({ error: cause(error) });
    log.error({ err: error, path: request.path }, 'a request failed');
    response.status(500).json({ error: "internal error; Bobbin's log has the cause" });
  };
}

export function overLimit(limit: number): string {
  return `the body is over the limit of ${limit} bytes`;
}

function cause({ type, limit, message }: HttpError): string {
  return type === 'entity.too.large' ? overLimit(limit ?? 0) : message;
}
