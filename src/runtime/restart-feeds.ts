import type { Scheduler } from '../core/scheduler.js';
import { include } from '../core/values/include.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import { type Kind, resourceOf } from '../kube/adoption/kinds.js';
import { restarterKindOf, restartKeyOf, restartOf } from '../kube/adoption/restarts.js';
import type { MirrorContext, Store } from '../kube/api/mirror.js';
import type { Workload } from '../kube/adoption/parts.js';
import { OptionalFeed } from './optional-feed.js';
import type { Surroundings } from './surroundings.js';

/** Tells the core which owners would make their pods again. A kind is watched from when Bobbin runs a pod of one. */
export class RestartFeeds {
  readonly #core: Scheduler;
  readonly #context: MirrorContext;
  readonly #log: Surroundings['log'];
  readonly #changed: () => void;
  readonly #feeds = new Map<Kind, { close(): void }>();
  #isClosed = false;

  constructor(core: Scheduler, context: MirrorContext, log: Surroundings['log'], changed: () => void) {
    this.#core = core;
    this.#context = context;
    this.#log = log;
    this.#changed = changed;
  }

  notePod(spec: PodSpec | undefined): void {
    // The chart lets Bobbin read these owners only under `gangs.autoSize`.
    const kind = spec?.stamp && this.#core.settings.gangs.autoSize ? restarterKindOf(spec) : undefined;
    if (!kind || this.#isClosed || this.#feeds.has(kind)) return;
    const loss = `the room of a ${kind.name} that restarts is not kept`;
    const feed = new OptionalFeed(resourceOf(kind), this.#storeOf(kind), this.#context, this.#log, loss);
    this.#feeds.set(kind, feed);
    void feed.sync();
  }

  close(): void {
    this.#isClosed = true;
    for (const feed of this.#feeds.values()) feed.close();
  }

  #storeOf(kind: Kind): Store<Workload> {
    const known = new Set<string>();
    const forget = (key: string): void => {
      known.delete(key);
      if (this.#core.setRestart(key, undefined)) this.#changed();
    };
    return {
      set: (owner) => {
        const [key, restart] = [restartKeyOf(kind, owner.metadata), restartOf(kind, owner)];
        include(known, key, restart !== undefined);
        if (this.#core.setRestart(key, restart)) this.#changed();
        return key;
      },
      remove: ({ metadata }) => forget(restartKeyOf(kind, metadata)),
      keep: (keys) => [...known].filter((key) => !keys.has(key)).forEach(forget),
    };
  }
}
