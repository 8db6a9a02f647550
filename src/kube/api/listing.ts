import { ApiError } from './api-error.js';
import { backoff } from './backoff.js';
import { sleep } from './clock.js';
import type { Objects, Resource } from './cluster.js';
import type { WriterContext } from './writer.js';

export type SweepContext = Pick<WriterContext, 'cluster' | 'clock' | 'random'>;

const ATTEMPTS = 6;

/** What `pick` keeps of one whole list, which is tried a few times. The error that it throws has the last as its cause. */
export async function listPicked<R extends Resource, T>(
  { cluster, clock, random }: SweepContext,
  resource: R,
  pick: (object: Objects[R]) => T | undefined,
  namespace?: string,
): Promise<T[]> {
  let picked: T[] = [];
  let next: string | undefined;
  for (let failures = 0; ;) {
    try {
      const page = await cluster.list(resource, { namespace, next });
      picked.push(...page.items.map(pick).filter((each) => each !== undefined));
      if (page.next === undefined) return picked;
      next = page.next;
    } catch (thrown) {
      const error = ApiError.from(thrown);
      if (error.status === 410) [picked, next] = [[], undefined];
      if (++failures >= ATTEMPTS || !(error.transient || error.status === 410)) {
        throw new Error(`cannot list ${resource}: ${error.message}`, { cause: thrown });
      }
      await sleep(clock, backoff(failures, 5000, random, error));
    }
  }
}

/** Catches the failure of `listPicked` for a resource that may not be listed, or is not served. */
export function emptyIfDenied(error: Error): never[] {
  if ([403, 404].includes(ApiError.from(error.cause).status)) return [];
  throw error;
}
