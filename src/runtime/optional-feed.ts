import type { Objects, Resource } from '../kube/api/cluster.js';
import { Mirror, type MirrorContext, type MirrorOptions, type Store } from '../kube/api/mirror.js';
import type { Surroundings } from './surroundings.js';

/** Not permitted, or not served. */
export const DENIED = [403, 404];

interface Options extends MirrorOptions {
  /** Whether a cluster that does not serve the resource is nothing to warn of. */
  readonly mayBeMissing?: () => boolean;
}

/** A mirror that Bobbin can schedule without. If it is denied, that is logged once and it goes on trying. */
export class OptionalFeed<R extends Resource> {
  readonly #mirror: Mirror<R>;
  #isDenied = false;
  #giveUp?: () => void;

  /** `loss` says what follows from doing without it. */
  constructor(
    resource: R,
    store: Store<Objects[R]>,
    context: MirrorContext,
    log: Pick<Surroundings['log'], 'info' | 'warn'>,
    loss: string,
    options: Options = {},
  ) {
    const noting: Store<Objects[R]> = {
      set: (object, listed) => store.set(object, listed),
      remove: (object) => store.remove(object),
      keep: (keys, version) => {
        if (this.#isDenied) log.info({ resource }, `${resource} can be read now`);
        this.#isDenied = false;
        store.keep(keys, version);
      },
    };
    this.#mirror = new Mirror(
      resource,
      noting,
      {
        ...context,
        onFault: (_, error) => {
          if (!DENIED.includes(error.status)) return context.onFault(resource, error);
          if (!this.#isDenied && !(error.status === 404 && options.mayBeMissing?.())) {
            const advice =
              error.status === 404
                ? 'this cluster does not serve them'
                : "let Bobbin's ClusterRole list and watch them";
            const message = `cannot read ${resource}, so ${loss}; ${advice}`;
            log.warn({ resource, cause: error.message }, message);
          }
          this.#isDenied = true;
          this.#giveUp?.();
        },
      },
      options,
    );
  }

  get isDenied(): boolean {
    return this.#isDenied;
  }

  /** Resolves when the first list is in, or has been denied. */
  sync(): Promise<void> {
    return Promise.race([new Promise<void>((resolve) => (this.#giveUp = resolve)), this.#mirror.sync()]);
  }

  close(): void {
    this.#mirror.close();
  }
}
