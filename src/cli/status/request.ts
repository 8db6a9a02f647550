import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';

/** A failure that the user can act on: it is shown as one line, without a stack. */
export class StatusError extends Error {
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, status: number): error is StatusError {
  return error instanceof StatusError && error.status === status;
}

export type Get = (path: string) => Promise<object>;

function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

function parseObject(body: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(body);
    return typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** GETs a JSON object from Bobbin or from the API server. `timeout`, in milliseconds, covers the body too. */
export async function getJson(url: URL, options: https.RequestOptions, timeout: number): Promise<object> {
  const signal = AbortSignal.timeout(timeout);
  const headers = { ...(options.headers as http.OutgoingHttpHeaders), 'accept-encoding': 'gzip' };
  let response: http.IncomingMessage;
  let body: string;
  try {
    response = await new Promise((resolve, reject) => {
      (url.protocol === 'https:' ? https : http).get(url, { ...options, headers, signal }, resolve).on('error', reject);
    });
    const bytes = await buffer(response);
    body = (response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
  } catch (error) {
    const cause = signal.aborted ? `no answer in ${timeout / 1000}s` : causeOf(error);
    throw new StatusError(`cannot reach ${url.origin}: ${cause}`);
  }

  const document = parseObject(body);
  const status = response.statusCode;
  if (status === 200 && document) return document;
  // Bobbin names the cause in `error`, and the API server in `message`.
  const cause = document?.error ?? document?.message;
  if (typeof cause === 'string') {
    throw new StatusError(
      status === 401 && !document?.error ? `${url.origin} refused the credentials: ${cause}` : cause,
      status,
    );
  }
  throw new StatusError(`${url.origin}${url.pathname} is not Bobbin's status API: it answered ${status}`, status);
}
