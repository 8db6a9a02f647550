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
  /** The last good answer to this path, which is kept through failures. */
  readonly data?: Document;
  /** When that came, by the browser's clock. */
  readonly readAt?: number;
  /** The last good answer to any path, for the parts of it that no filter changes. */
  readonly latest?: Document;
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
    if (response.ok) {
      const data = (await response.json()) as Document;
      return { state: 'live', data, latest: data, readAt: Date.now() };
    }
    const body = (await response.json().catch(() => ({}))) as Partial<ErrorStatus & { message: string }>;
    if (body.error) return failed({ message: body.error, status: response.status });
    return failed({ message: body.message ?? `HTTP ${response.status}` });
  } catch {
    return failed({ message: 'Bobbin is unreachable' });
  }
}

/** Lets typing settle before a changed path is read. */
const SETTLE_MS = 150;

/** For this long the last path's answer stands in for the next, so that a list does not blink at each keystroke. */
const STAND_IN_MS = 600;

type Reading<Document> = Polled<Document> & { readonly path?: string };

/** What is known of a path. An answer to another must not pass for it, since titles and filters have moved on. */
function readingOf<Document>(path: string, last: Reading<Document>): Reading<Document> {
  return last.path === path ? last : { path, state: 'loading', latest: last.latest };
}

/** Reads a document again and again while the tab is visible. Without a path it reads nothing. */
export function usePolled<Document>(path: string | undefined, interval = INTERVAL_MS): Polled<Document> {
  const [polled, setPolled] = useState<Reading<Document>>({ state: 'loading' });
  useEffect(() => {
    if (path === undefined) return undefined;
    const stop = new AbortController();
    const markLate = (): void => setPolled((last) => (last.state === 'live' ? { ...last, state: 'stale' } : last));
    const poll = async (first: boolean): Promise<void> => {
      timer = setTimeout(markLate, LATE_MS);
      const answer = first || !document.hidden ? await read<Document>(path, stop.signal) : undefined;
      if (stop.signal.aborted) return;
      clearTimeout(timer);
      if (answer) setPolled((last) => ({ ...readingOf(path, last), failure: undefined, ...answer }));
      timer = setTimeout(() => void poll(false), answer ? (answer.failure ? INTERVAL_MS : interval) : 250);
    };
    let timer = setTimeout(() => void poll(true), polled.path === undefined ? 0 : SETTLE_MS);
    const standIn = setTimeout(() => setPolled((last) => readingOf(path, last)), STAND_IN_MS);
    return () => {
      stop.abort();
      clearTimeout(timer);
      clearTimeout(standIn);
    };
  }, [path]);
  if (path === undefined) return { state: 'loading' };
  if (polled.path === path) return polled;
  return { ...readingOf(path, polled), data: polled.state === 'live' ? polled.data : undefined };
}
