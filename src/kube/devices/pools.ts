import type { V1Counter, V1Device, V1ResourceSlice } from '@kubernetes/client-node';
import type { Selector } from '../../core/values/constraints.js';
import { include } from '../../core/values/include.js';
import type { Resources } from '../../core/values/resources.js';
import { intern } from '../memo.js';
import { toSelector } from '../objects/selector.js';
import { parseQuantity } from '../quantity.js';

export interface Device {
  readonly driver: string;
  /** Its string attributes, as one text: a large cluster has too many devices to keep an object for each. */
  readonly attributes: string;
  /** Its node. For a network-attached device, which several nodes reach, a key that equals no node's name. */
  readonly place: string;
  /** The nodes that reach a network-attached device. */
  readonly reach?: Selector | 'all';
  /** Several claims may hold it at once. */
  readonly isShareable: boolean;
  /** For a partition of a larger device: what it takes of the counters that it shares with the others. */
  readonly consumes?: Resources;
}

interface Slice {
  /** With its driver. */
  readonly pool: string;
  readonly generation: number;
  readonly devices: readonly Device[];
  readonly counters: Resources;
}

/** The devices that ResourceSlices publish. Only the newest generation of a pool counts. */
export class Pools {
  /** The places of network-attached devices, each with the nodes that reach it. */
  readonly attached = new Map<string, Selector | 'all'>();
  /** The size of each shared counter, named as in `Device.consumes`. */
  readonly counters = new Map<string, number>();
  readonly #slices = new Map<string, Slice>();
  readonly #byPool = new Map<string, Set<Slice>>();
  readonly #byPlace = new Map<string, Set<Device>>();
  readonly #byDriver = new Map<string, number>();

  get names(): string[] {
    return [...this.#slices.keys()];
  }

  get drivers(): string[] {
    return [...this.#byDriver.keys()].sort();
  }

  at(place: string): Device[] {
    return [...(this.#byPlace.get(place) ?? [])];
  }

  /** `undefined` forgets the slice. Returns the devices that have come or gone, or whose counters have. */
  put(name: string, object: V1ResourceSlice | undefined): Device[] {
    const [old, slice] = [this.#slices.get(name), object && toSlice(object)];
    if (JSON.stringify(old) === JSON.stringify(slice)) return [];
    const pools = [...new Set([old?.pool, slice?.pool])].filter((pool) => pool !== undefined);
    const before = pools.flatMap((pool) => this.#publish(pool, false));
    if (old) file(this.#byPool, old.pool, old, false);
    if (slice) file(this.#byPool, slice.pool, slice, true);
    if (slice) this.#slices.set(name, slice);
    else this.#slices.delete(name);
    return [...before, ...pools.flatMap((pool) => this.#publish(pool, true))];
  }

  #publish(pool: string, isIn: boolean): Device[] {
    const slices = [...(this.#byPool.get(pool) ?? [])];
    const newest = slices.reduce((most, { generation }) => Math.max(most, generation), -Infinity);
    return slices.flatMap(({ generation, devices, counters }) => {
      if (generation < newest) return [];
      for (const [name, size] of Object.entries(counters)) assign(this.counters, name, isIn ? size : undefined);
      for (const device of devices) {
        const { driver, place, reach } = device;
        file(this.#byPlace, place, device, isIn);
        assign(this.attached, place, this.#byPlace.has(place) ? reach : undefined);
        assign(this.#byDriver, driver, (this.#byDriver.get(driver) ?? 0) + (isIn ? 1 : -1) || undefined);
      }
      return devices;
    });
  }
}

/** `wanted` is by `domain/name`. */
export function hasAttributes({ attributes }: Device, wanted: Readonly<Record<string, string>>): boolean {
  return Object.entries(wanted).every(([name, value]) => attributes.includes(attributeText(name, value)));
}

function attributeText(name: string, value: string): string {
  return `\n${name}=${value}\n`;
}

function assign<T>(map: Map<string, T>, key: string, value: T | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}

function file<T>(groups: Map<string, Set<T>>, key: string, item: T, isIn: boolean): void {
  const group = groups.get(key) ?? new Set<T>();
  include(group, item, isIn);
  assign(groups, key, group.size > 0 ? group : undefined);
}

function toSlice({ spec }: V1ResourceSlice): Slice {
  const driver = intern(spec.driver);
  const pool = `${driver}/${spec.pool.name}`;
  const countersOf = (set: string, counters: Record<string, V1Counter> = {}): [string, number][] =>
    Object.entries(counters).map(([name, { value }]) => [`${pool}/${set}/${name}`, parseQuantity(name, value) ?? 0]);
  const toDevice = (device: V1Device): Device => {
    const { nodeName, nodeSelector } = spec.perDeviceNodeSelection ? device : spec;
    const reach = nodeName ? undefined : nodeSelector ? toSelector(nodeSelector) : 'all';
    const consumes = (device.consumesCounters ?? []).flatMap(({ counterSet, counters }) =>
      countersOf(counterSet, counters),
    );
    const attributes = Object.entries(device.attributes ?? {}).map(([name, { string }]) =>
      string === undefined ? '' : attributeText(name.includes('/') ? name : `${driver}/${name}`, string),
    );
    return {
      driver,
      attributes: attributes.join(''),
      place: intern(nodeName || JSON.stringify(reach)),
      reach,
      isShareable: device.allowMultipleAllocations === true,
      consumes: consumes.length > 0 ? Object.fromEntries(consumes) : undefined,
    };
  };
  return {
    pool,
    generation: spec.pool.generation,
    devices: (spec.devices ?? []).map(toDevice),
    counters: Object.fromEntries(
      (spec.sharedCounters ?? []).flatMap(({ name, counters }) => countersOf(name, counters)),
    ),
  };
}
