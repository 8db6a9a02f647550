import type { Settings } from '../core/values/settings.js';
import type { Objects, Resource } from '../kube/api/cluster.js';
import type { MirrorContext, Store } from '../kube/api/mirror.js';
import { deviceClaimKey, toDeviceClaim } from '../kube/devices/claim.js';
import { toDeviceClass } from '../kube/devices/device-class.js';
import { deviceSettingsOf, NO_DEVICE_SETTINGS } from '../kube/devices/device-settings.js';
import { toNodeSpec } from '../kube/objects/node.js';
import type { DeviceStore } from './device-store.js';
import { OptionalFeed } from './optional-feed.js';
import type { Surroundings } from './surroundings.js';

type Kind = 'nodes' | 'claims' | 'slices' | 'classes';

const UNCOUNTED = 'devices taken through ResourceClaims are not counted (they need Kubernetes 1.34)';
/** A cluster that does not serve the API of devices gains it only by an upgrade, so it is seldom asked. */
const RETRY_MISSING_AFTER = 60_000;

/** Watches claims, slices and classes. Devices count once both claims and slices have been listed. */
export class DeviceFeeds {
  readonly nodes: Store<Objects['nodes']>;
  readonly #store: DeviceStore;
  readonly #log: Surroundings['log'];
  readonly #listed = new Set<Kind>();
  readonly #feeds: readonly Pick<OptionalFeed<never>, 'sync' | 'close'>[];
  /** By driver, what the log last said that it counts as. */
  readonly #reported = new Map<string, string>();
  #settings = NO_DEVICE_SETTINGS;
  #started?: Promise<unknown>;

  constructor(store: DeviceStore, context: MirrorContext, log: Surroundings['log']) {
    const { index } = store;
    this.#store = store;
    this.#log = log;
    this.nodes = this.#storeOf('nodes', nameOf, (name, node) => index.putNode(name, node && toNodeSpec(node)));
    const feed = <R extends Resource>(resource: R, kept: Store<Objects[R]>): OptionalFeed<R> =>
      new OptionalFeed(resource, kept, context, log, UNCOUNTED, {
        retryMissingAfter: RETRY_MISSING_AFTER,
        // Before 1.34 the API is missing as a rule, which is news only to someone who has mapped devices.
        mayBeMissing: () => this.#settings.mappings.length === 0,
      });
    this.#feeds = [
      feed(
        'resourceclaims',
        this.#storeOf('claims', deviceClaimKey, (key, claim) => index.putClaim(key, claim && toDeviceClaim(claim))),
      ),
      feed(
        'resourceslices',
        this.#storeOf<Objects['resourceslices']>('slices', nameOf, (name, slice) => index.putSlice(name, slice)),
      ),
      feed(
        'deviceclasses',
        this.#storeOf<Objects['deviceclasses']>('classes', nameOf, (name, each) =>
          index.putClass(name, each && toDeviceClass(each)),
        ),
      ),
    ];
  }

  get countsClaims(): boolean {
    return this.#listed.has('claims') && this.#listed.has('slices');
  }

  /** Resolves when the first lists are in, or have been denied. */
  async configure(settings: Settings): Promise<void> {
    this.#settings = deviceSettingsOf(settings);
    this.#apply();
    await (this.#started ??= Promise.all(this.#feeds.map((feed) => feed.sync())));
  }

  close(): void {
    for (const feed of this.#feeds) feed.close();
  }

  #apply(): void {
    this.#store.index.configure(this.countsClaims ? this.#settings : undefined);
    this.#flush();
  }

  #flush(): void {
    this.#store.flush();
    if (this.#settings.limited.length === 0 || !this.#listed.has('nodes') || !this.#listed.has('classes')) return;
    for (const [driver, resources] of this.#store.index.catalog.unidentified) {
      if (this.#reported.get(driver) === resources.join()) continue;
      this.#reported.set(driver, resources.join());
      const fate = resources.length > 0 ? `count as ${resources.join(' and ')}` : 'are not counted';
      this.#log.warn(
        { driver },
        `the devices of the unknown driver ${driver} ${fate}; name their resource in the config's devices`,
      );
    }
  }

  #storeOf<T>(kind: Kind, keyOf: (object: T) => string, put: (key: string, object?: T) => void): Store<T> {
    const flush = (): void => this.#flush();
    return {
      set(object) {
        const key = keyOf(object);
        put(key, object);
        flush();
        return key;
      },
      remove(object) {
        put(keyOf(object));
        flush();
      },
      keep: (keys) => {
        for (const key of this.#store.index.keysOf(kind)) if (!keys.has(key)) put(key);
        if (this.#listed.has(kind)) return flush();
        this.#listed.add(kind);
        this.#apply();
      },
    };
  }
}

function nameOf({ metadata }: { metadata?: { name?: string } }): string {
  return metadata?.name ?? '';
}
