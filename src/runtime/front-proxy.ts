import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { V1ConfigMap } from '@kubernetes/client-node';
import { z } from 'zod';
import { Mirror } from '../kube/api/mirror.js';
import { StoppableClock } from './clock.js';
import { mirrorContext } from './feeds.js';
import type { Surroundings } from './surroundings.js';

/** Where the API server publishes how to recognize it when it passes a request on to an APIService. */
const CONFIG_MAP = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };

export interface FrontProxyTrust {
  /** The authorities of the API server's proxy client certificate, as PEM. */
  readonly ca: string;
  /** The common names that the certificate may have. Empty allows any. */
  readonly names: readonly string[];
}

function trustOf({ data }: V1ConfigMap): FrontProxyTrust | undefined {
  const ca = data?.['requestheader-client-ca-file'];
  const names: unknown = JSON.parse(data?.['requestheader-allowed-names'] || '[]');
  return ca ? { ca, names: z.array(z.string()).nullable().parse(names) ?? [] } : undefined;
}

/** Follows whom to trust as the API server, through rotations. Emits `change`. */
export class FrontProxy extends EventEmitter {
  /** Undefined while it is not known, and then nobody is trusted. */
  trust: FrontProxyTrust | undefined;
  readonly #mirror: Mirror<'configmaps'>;
  readonly #clock: StoppableClock;

  constructor(surroundings: Surroundings) {
    super();
    const update = (configMap: V1ConfigMap): string => {
      const before = this.trust;
      this.trust = undefined;
      try {
        this.trust = trustOf(configMap);
      } catch {
        surroundings.log.warn(CONFIG_MAP, 'requestheader-allowed-names is not a list, so the APIService trusts nobody');
      }
      if (!isDeepStrictEqual(before, this.trust)) this.emit('change');
      return CONFIG_MAP.name;
    };
    const store = {
      set: update,
      remove: () => update({}),
      keep: (keys: ReadonlySet<string>) => keys.size === 0 && update({}),
    };
    const clock = (this.#clock = new StoppableClock(surroundings.clock));
    this.#mirror = new Mirror('configmaps', store, mirrorContext({ ...surroundings, clock }), { only: CONFIG_MAP });
  }

  start(): void {
    void this.#mirror.sync();
  }

  stop(): void {
    this.#mirror.close();
    this.#clock.stop();
  }
}
