import { ApiError, NO_REPLY } from './api-error.js';
import { backoff } from './backoff.js';
import { type Cancel, type Clock, sleep } from './clock.js';
import type { Cluster, ObjectName, Objects, Resource, WatchEvent } from './cluster.js';

/** Where a mirror puts what it sees. The mirror itself keeps no object. */
export interface Store<T> {
  /** Returns the object's key. */
  set(object: T, listed: boolean): string;
  remove(object: T): void;
  /** A full list has ended: whatever it did not hold is gone. */
  keep(keys: ReadonlySet<string>, version: string): void;
  /** A list waits for this between two pages. */
  pause?(): Promise<void>;
}

export interface MirrorContext {
  readonly cluster: Cluster;
  readonly clock: Clock;
  readonly random: () => number;
  /** A list or a watch failed, and is tried again. */
  onFault(resource: Resource, error: ApiError): void;
  /** The store threw on one object. The rest go on. */
  onBadObject(resource: Resource, name: string, error: unknown): void;
}

export interface MirrorOptions {
  readonly only?: ObjectName;
  /** A watch that is silent for this long is opened anew. */
  readonly stallAfter?: number;
  readonly longestBackoff?: number;
  /** The wait after a 404, in place of the back-off. */
  readonly retryMissingAfter?: number;
}

/** A watch that ends sooner than this without an event counts as a failure, so that it is not reopened in a spin. */
const HEALTHY_AFTER = 1000;

/** Keeps a store equal to one resource: list page by page, watch from there, and list again when history is lost. */
export class Mirror<R extends Resource> {
  readonly #resource: R;
  readonly #store: Store<Objects[R]>;
  readonly #context: MirrorContext;
  readonly #options: MirrorOptions;
  /** Each run of the loop has a number. One that finds a later number has been replaced, and touches nothing more. */
  #run = 0;
  #closed = false;
  #cancelWatch?: Cancel;
  #awaitingList: (() => void)[] = [];

  constructor(resource: R, store: Store<Objects[R]>, context: MirrorContext, options: MirrorOptions = {}) {
    this.#resource = resource;
    this.#store = store;
    this.#context = context;
    this.#options = options;
  }

  /** Starts, or starts over. Resolves when the store holds a full list that was begun after this call. */
  sync(): Promise<void> {
    this.#abandonRun();
    const listed = new Promise<void>((resolve) => this.#awaitingList.push(resolve));
    if (!this.#closed) void this.#follow(this.#run);
    return listed;
  }

  /** For good: a later `sync()` does nothing. */
  close(): void {
    this.#closed = true;
    this.#abandonRun();
  }

  #abandonRun(): void {
    this.#run++;
    this.#cancelWatch?.();
  }

  async #follow(run: number): Promise<void> {
    const { clock, random } = this.#context;
    const position: { version?: string } = {};
    let failures = 0;
    while (run === this.#run) {
      let fault: ApiError | undefined;
      try {
        position.version ??= await this.#list(run);
        if (run !== this.#run) return;
        const [from, openedAt] = [position.version, clock.monotonic()];
        fault = await this.#watch(position);
        if (position.version !== from || clock.monotonic() - openedAt >= HEALTHY_AFTER) failures = 0;
        else fault ??= new ApiError(NO_REPLY, 'the watch ended at once');
      } catch (error) {
        fault = ApiError.from(error);
      }
      if (!fault || run !== this.#run) continue;
      // The server's history starts after this version or, restored from a backup, ends before it.
      if (fault.status === 410 || fault.causes.includes('ResourceVersionTooLarge')) position.version = undefined;
      this.#context.onFault(this.#resource, fault);
      const { longestBackoff = 5000, retryMissingAfter } = this.#options;
      const wait = fault.status === 404 ? retryMissingAfter : undefined;
      await sleep(clock, wait ?? backoff(++failures, longestBackoff, random, fault));
    }
  }

  async #list(run: number): Promise<string | undefined> {
    const { cluster, clock, random } = this.#context;
    const keys = new Set<string>();
    let next: string | undefined;
    for (let failures = 0; run === this.#run;) {
      const page = await cluster.list(this.#resource, { only: this.#options.only, next }).catch((error: unknown) => {
        // Under throttling, a long list that started over at each failed page might never end.
        if (next === undefined || !ApiError.from(error).transient) throw error;
        return ApiError.from(error);
      });
      if (run !== this.#run) break;
      if (page instanceof ApiError) {
        this.#context.onFault(this.#resource, page);
        await sleep(clock, backoff(++failures, 5000, random, page));
        continue;
      }
      failures = 0;
      for (const object of page.items) this.#guarded(object, () => keys.add(this.#store.set(object, true)));
      next = page.next;
      if (next !== undefined) {
        await this.#store.pause?.();
        continue;
      }
      this.#store.keep(keys, page.version);
      for (const resolve of this.#awaitingList.splice(0)) resolve();
      return page.version;
    }
    return undefined;
  }

  #watch(position: { version?: string }): Promise<ApiError | undefined> {
    const { cluster, clock } = this.#context;
    const { only, stallAfter = 40_000 } = this.#options;
    return new Promise((resolve) => {
      let heardAt = clock.monotonic();
      const checkStall = (): void => {
        const left = heardAt + stallAfter - clock.monotonic();
        if (left > 0) cancelTimer = clock.after(left, checkStall);
        else end(new ApiError(NO_REPLY, `the watch was silent for ${stallAfter / 1000} s`));
      };
      const end = (error?: ApiError): void => {
        cancelTimer();
        cancelStream();
        resolve(error);
      };
      const event = ({ type, object }: WatchEvent<Objects[R]>): void => {
        heardAt = clock.monotonic();
        position.version = object.metadata?.resourceVersion ?? position.version;
        if (type === 'DELETED') this.#guarded(object, () => this.#store.remove(object));
        else if (type !== 'BOOKMARK') this.#guarded(object, () => this.#store.set(object, false));
      };
      let cancelTimer = clock.after(stallAfter, checkStall);
      let cancelStream: Cancel = () => undefined;
      cancelStream = cluster.watch(this.#resource, { only, version: position.version ?? '' }, { event, end });
      this.#cancelWatch = end;
    });
  }

  #guarded(object: Objects[R], apply: () => void): void {
    try {
      apply();
    } catch (error) {
      const { namespace, name } = object.metadata ?? {};
      this.#context.onBadObject(this.#resource, [namespace, name].filter(Boolean).join('/'), error);
    }
  }
}
