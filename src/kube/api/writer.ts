import type { V1Pod } from '@kubernetes/client-node';
import type { Outcome } from '../../core/values/effect.js';
import type { PodRef } from '../../core/values/pod-spec.js';
import { ApiError } from './api-error.js';
import { backoff } from './backoff.js';
import { type Clock, sleep } from './clock.js';
import { type Cluster, WRITE_DEADLINE } from './cluster.js';
import type { WritePriority, WriteQueue } from './write-queue.js';

export type WriteKind =
  | 'nominate'
  | 'clear-nomination'
  | 'ungate'
  | 'limit'
  | 'restamp'
  | 'wake'
  | 'bind'
  | 'check-eviction'
  | 'evict'
  | 'retrack'
  | 'warn'
  | 'spare'
  | 'resize'
  | 'event';

export interface Settled {
  /** `abandoned`: the right to write ended first, so nothing is known. */
  readonly outcome: Outcome | 'abandoned';
  /** The last failure. */
  readonly error?: ApiError;
  /** The pod as it was read to learn the truth. */
  readonly current?: V1Pod;
}

export interface Write {
  readonly kind: WriteKind;
  readonly pod: PodRef;
  readonly attempts: number;
  send(): Promise<void>;
  /** Whether the pod shows the write. With it, an outcome in doubt is settled by reading the pod. */
  shows?(current: V1Pod): boolean;
}

export interface WriterContext {
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly random: () => number;
  readonly queue: WriteQueue;
  /** Asked right before each attempt. Once false, it stays false. */
  mayWrite(): boolean;
  onAttempt(kind: WriteKind, error?: ApiError): void;
}

const LONGEST_BACKOFF = 5000;
const ABANDONED: Settled = { outcome: 'abandoned' };

/** Carries a write through to a known outcome. */
export class Writer {
  readonly #context: WriterContext;

  constructor(context: WriterContext) {
    this.#context = context;
  }

  async settle(write: Write): Promise<Settled> {
    const { clock, random } = this.#context;
    /** Until then, an earlier attempt may still be applied. */
    let doubtUntil: number | undefined;
    for (let attempt = 1; ; attempt++) {
      const error = await this.#attempt(write);
      if (error === 'abandoned') return ABANDONED;
      if (!error) return { outcome: 'done' };
      if (error.inDoubt) doubtUntil = clock.monotonic() + WRITE_DEADLINE;
      if (error.transient && attempt < write.attempts) {
        await sleep(clock, backoff(attempt, LONGEST_BACKOFF, random, error));
        continue;
      }
      if (write.kind === 'event') return { outcome: error.status === 409 ? 'done' : 'refused', error };
      // A 404 from pods/resize may mean that there is no such subresource.
      if (error.status === 404 && write.kind !== 'resize') return { outcome: 'gone', error };
      const ambiguous = [404, 409, 422].includes(error.status) || (write.shows && doubtUntil !== undefined);
      return ambiguous ? this.#learn(write, error, doubtUntil) : { outcome: 'refused', error };
    }
  }

  /** The pod with that UID, read until the API server answers or `attempts` are spent. */
  async read(pod: PodRef, attempts: number): Promise<Settled> {
    const { cluster, clock, random } = this.#context;
    for (let attempt = 1; this.#context.mayWrite(); attempt++) {
      try {
        const current = await cluster.getPod(pod);
        return current.metadata?.uid === pod.uid ? { outcome: 'done', current } : { outcome: 'gone' };
      } catch (thrown) {
        const error = ApiError.from(thrown);
        if (error.status === 404) return { outcome: 'gone' };
        if (attempt >= attempts) return { outcome: 'refused', error };
        await sleep(clock, backoff(attempt, LONGEST_BACKOFF, random, error));
      }
    }
    return ABANDONED;
  }

  async #learn(write: Write, error: ApiError, doubtUntil = -Infinity): Promise<Settled> {
    const { clock } = this.#context;
    for (;;) {
      const doubt = write.shows ? doubtUntil - clock.monotonic() : 0;
      const { outcome, current } = await this.read(write.pod, write.shows ? Infinity : 1);
      if (!current) return { outcome, error };
      if (write.shows?.(current)) return { outcome: 'done', current };
      if (doubt <= 0) return { outcome: 'refused', error, current };
      await sleep(clock, doubt);
    }
  }

  #attempt(write: Write): Promise<ApiError | 'abandoned' | undefined> {
    return this.#context.queue.run(laneOf(write.kind), async () => {
      if (!this.#context.mayWrite()) return 'abandoned';
      const error = await write.send().then(
        () => undefined,
        (thrown: unknown) => ApiError.from(thrown),
      );
      this.#context.onAttempt(write.kind, error);
      return error;
    });
  }
}

function laneOf(kind: WriteKind): WritePriority {
  return kind === 'bind' || kind === 'event' ? kind : 'pod';
}
