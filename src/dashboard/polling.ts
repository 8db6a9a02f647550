import { useEffect, useState } from 'preact/hooks';
import type { ErrorStatus } from '../telemetry/status-documents.js';

const INTERVAL_MS = 2000;
const LATE_MS = 2500;
const TIMEOUT_MS = 30_000;

export interface Failure {
  readonly message: string;
  /** Set if the answer came from Bobbin itself, and not from a proxy on the way. */
  readonly status?: number;
}

export interface Polled<Document> {
  /** The last good answer, which is kept through failures and changes of path. */
  readonly data?: Document;
  /** When that came, by the browser's clock. */
  readonly readAt?: number;
  readonly failure?: Failure;
  /** `loading`: this path has had no answer yet. `stale`: its next answer is late. */
  readonly state: 'loading' | 'live' | 'stale' | 'failed';
}

async function read<Document>(path: string, signal: AbortSignal): Promise<Polled<Document>> {
  const failed = (failure: Failure): Polled<Document> => ({ state: 'failed', failure });
  try {
    // Relative, since the page may be served below a path, as `bobbin dashboard` does.
    const response = await fetch(`api/v1/${path}`, {
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    if (response.ok) return { state: 'live', data: (await response.json()) as Document, readAt: Date.now() };
    const body = (await response.json().catch(() => ({}))) as Partial<ErrorStatus & { message: string }>;
    if (body.error) return failed({ message: body.error, status: response.status });
    return failed({ message: body.message ?? `HTTP ${response.status}` });
  } catch {
    return failed({ message: 'Bobbin is unreachable' });
  }
}

/** Lets typing settle before a changed path is read. */
const SETTLE_MS = 150;

/** Reads a document again and again while the tab is visible. */
export function usePolled<Document>(path: string): Polled<Document> {
  const [polled, setPolled] = useState<Polled<Document> & { path?: string }>({ state: 'loading' });
  useEffect(() => {
    const stop = new AbortController();
    const markLate = (): void => setPolled((last) => (last.state === 'live' ? { ...last, state: 'stale' } : last));
    async function poll(first: boolean): Promise<void> {
      timer = setTimeout(markLate, LATE_MS);
      const answer = first || !document.hidden ? await read<Document>(path, stop.signal) : undefined;
      if (stop.signal.aborted) return;
      clearTimeout(timer);
      if (answer) setPolled(({ data, readAt }) => ({ data, readAt, ...answer, path }));
      timer = setTimeout(() => void poll(false), answer ? INTERVAL_MS : 250);
    }
    let timer = setTimeout(() => void poll(true), polled.path === undefined ? 0 : SETTLE_MS);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [path]);
  return polled.path === path ? polled : { data: polled.data, readAt: polled.readAt, state: 'loading' };
}
