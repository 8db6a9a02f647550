import type { V1ResourceSlice } from '@kubernetes/client-node';
import { barrier, type Constraints, type Selector, selects } from '../../core/values/constraints.js';
import type { NodeSpec } from '../../core/values/node-spec.js';
import { isDevice, type Resources } from '../../core/values/resources.js';
import { Memo } from '../memo.js';
import { Catalog } from './catalog.js';
import { Pools } from './pools.js';
import { type Stock, stocksOf } from './stock.js';

/** How a node gives a device. A claim cannot take one from a plugin, nor an ordinary request one from a slice. */
export type Source = 'plugin' | 'slices';

/** The fewest and the most that any one node has, of those that have some. Both are 0 if none has. */
export interface Span {
  readonly fewest: number;
  readonly most: number;
}

/** Only the core sees these labels. */
const sourceLabel = (resource: string): string => `bobbin.io/source-of:${resource}`;
const lackLabel = (deviceClass: string): string => `bobbin.io/lacks-class:${deviceClass}`;

/** Keeps a pod off the nodes whose devices are of none of these classes, as a node of MIG slices has no whole GPU. */
export function needing(classes: readonly string[]): Selector {
  return classes.map((name) => [{ key: lackLabel(name), operator: 'DoesNotExist', values: [] }]);
}

/** Keeps a pod off the nodes that have the resource from that source alone. */
export function avoiding(resource: string, source: Source): Selector {
  return [[{ key: sourceLabel(resource), operator: 'NotIn', values: [source] }]];
}

/** The devices of each node. */
export class Supply {
  readonly #pools = new Pools();
  readonly #nodes = new Map<string, NodeSpec>();
  /** By extended resource, how many nodes have it from a device plugin. */
  readonly #plugins = new Map<string, number>();
  /** By place. */
  readonly #stocks = new Map<string, ReadonlyMap<string, Stock>>();
  /** For each place of network-attached devices, the one node that adds them to its partition's size. */
  #homes = new Map<string, string | undefined>();
  #catalog = new Catalog();
  #spans?: Memo<Span>;

  get catalog(): Catalog {
    return this.#catalog;
  }

  set catalog(catalog: Catalog) {
    this.#catalog = catalog;
    this.#stocks.clear();
    this.#spans = undefined;
  }

  get nodeNames(): string[] {
    return [...this.#nodes.keys()];
  }

  get sliceNames(): string[] {
    return this.#pools.names;
  }

  get drivers(): string[] {
    return this.#pools.drivers;
  }

  get plugins(): string[] {
    return [...this.#plugins.keys()].sort();
  }

  /** The resources of which some device is network-attached. */
  get attached(): string[] {
    return [...new Set([...this.#pools.attached.keys()].flatMap((place) => [...this.#stocksAt(place).keys()]))].sort();
  }

  /** `undefined` forgets the node. Returns the nodes whose devices, or whose place in a `spanOf`, may have changed. */
  putNode(name: string, spec: NodeSpec | undefined): string[] {
    const old = this.#nodes.get(name);
    if (spec) this.#nodes.set(name, spec);
    else this.#nodes.delete(name);
    const [before, after] = [pluginsOf(old), pluginsOf(spec)];
    const hasDevices = before.length + after.length + this.#pools.at(name).length + this.#pools.attached.size > 0;
    if (!hasDevices || JSON.stringify(old) === JSON.stringify(spec)) return [];
    for (const resource of before) this.#countPlugin(resource, -1);
    for (const resource of after) this.#countPlugin(resource, 1);
    this.#spans = undefined;
    return [name, ...this.#findHomes()];
  }

  /** Returns the nodes whose devices may have changed. */
  putSlice(name: string, slice: V1ResourceSlice | undefined): string[] {
    const devices = this.#pools.put(name, slice);
    const places = new Set(devices.map(({ place }) => place));
    for (const place of places) this.#stocks.delete(place);
    if (places.size > 0) this.#spans = undefined;
    if (!devices.some(({ reach }) => reach)) return [...places];
    this.#findHomes();
    return this.nodeNames;
  }

  /** Over the nodes that meet the constraints. */
  spanOf(resource: string, constraints: Constraints): Span {
    return (this.#spans ??= new Memo(1024)).get(resource + constraints.key, () => {
      let [fewest, most] = [0, 0];
      for (const node of this.#nodes.values()) {
        const count = this.#stockOn(node, resource).published;
        if (count && !barrier(constraints, node))
          [fewest, most] = [Math.min(fewest || count, count), Math.max(most, count)];
      }
      return { fewest, most };
    });
  }

  /**
   * The node with its devices, less those `taken`. A plugin and a slice on one node describe the same devices. Only
   * kube-scheduler knows how many claims a shareable device can hold, so a node with one has room for each of its pods.
   */
  specOf(name: string, taken: Resources): NodeSpec | undefined {
    const node = this.#nodes.get(name);
    if (!node || this.#catalog.resources.size === 0) return node;
    const [allocatable, labels] = [{ ...this.#catalog.renamed(node.allocatable, 'least') }, { ...node.labels }];
    for (const deviceClass of this.#catalog.classesWithout(this.#pools.at(name))) {
      const isMetOtherwise = (resource: string): boolean =>
        Boolean(allocatable[resource]) || this.attached.includes(resource);
      if (!this.#catalog.ofClass(deviceClass).least.some(isMetOtherwise)) labels[lackLabel(deviceClass)] = '';
    }
    const wholeDevices: Record<string, number> = {};
    for (const resource of this.#catalog.resources) {
      const plugin = allocatable[resource] ?? 0;
      const { published, whole, hasShareable } = this.#stockOn(node, resource);
      if (plugin > 0 !== published > 0)
        labels[sourceLabel(resource)] = (plugin > 0 ? 'plugin' : 'slices') satisfies Source;
      if (published === 0) continue;
      const offered = Math.max(plugin, published + (hasShareable ? (allocatable.pods ?? 0) : 0));
      allocatable[resource] = Math.max(0, offered - (taken[resource] ?? 0));
      if (Math.max(plugin, whole) < offered) wholeDevices[resource] = Math.max(plugin, whole);
    }
    return { ...node, allocatable, labels, ...(Object.keys(wholeDevices).length > 0 && { wholeDevices }) };
  }

  /** The node's own devices, and the network-attached ones that it reaches. */
  #stockOn(node: NodeSpec, resource: string): Stock {
    let total = this.#stocksAt(node.name).get(resource) ?? { published: 0, whole: 0, hasShareable: false };
    for (const [place, reach] of this.#pools.attached) {
      const stock = this.#stocksAt(place).get(resource);
      if (!stock || !reaches(reach, node)) continue;
      total = {
        published: total.published + stock.published,
        whole: total.whole + (this.#homes.get(place) === node.name ? stock.whole : 0),
        hasShareable: total.hasShareable || stock.hasShareable,
      };
    }
    return total;
  }

  #stocksAt(place: string): ReadonlyMap<string, Stock> {
    let stocks = this.#stocks.get(place);
    if (stocks) return stocks;
    stocks = stocksOf(this.#pools.at(place), this.#catalog, this.#pools.counters);
    if (stocks.size > 0) this.#stocks.set(place, stocks);
    return stocks;
  }

  /** Returns the nodes that have become a home, or have ceased to be one. */
  #findHomes(): string[] {
    const before = this.#homes;
    this.#homes = new Map([...this.#pools.attached].map(([place, reach]) => [place, this.#firstReached(reach)]));
    return [...this.#homes]
      .flatMap(([place, home]) => (home === before.get(place) ? [] : [home, before.get(place)]))
      .filter((name) => name !== undefined);
  }

  #firstReached(reach: Selector | 'all'): string | undefined {
    for (const node of this.#nodes.values()) if (!node.closed && reaches(reach, node)) return node.name;
    return undefined;
  }

  #countPlugin(resource: string, change: number): void {
    const count = (this.#plugins.get(resource) ?? 0) + change;
    if (count > 0) this.#plugins.set(resource, count);
    else this.#plugins.delete(resource);
  }
}

function reaches(reach: Selector | 'all', node: NodeSpec): boolean {
  return reach === 'all' || selects(reach, node);
}

function pluginsOf(node: NodeSpec | undefined): string[] {
  return Object.keys(node?.allocatable ?? {}).filter((name) => isDevice(name) && node?.allocatable[name] !== 0);
}
