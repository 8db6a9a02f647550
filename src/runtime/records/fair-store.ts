import { groupBy } from '../../core/values/group-by.js';

export interface Kept {
  readonly namespace: string;
  readonly user: string;
  readonly endedAt: number;
}

export interface Bounds {
  readonly count: number;
  /** Of the items as JSON. */
  readonly bytes: number;
}

interface Entry<Item> {
  readonly item: Item;
  readonly bytes: number;
  /** Its part of the store: that of the count, or of the bytes if that is larger. */
  readonly weight: number;
}

/** A namespace's part of the store, or a user's within it. Its members are in the order in which they came. */
class Share<Member> {
  readonly members = new Map<string, Member>();
  weight = 0;
}

/**
 * Keeps the latest items, within bounds. Room is made in the namespace that holds most, by dropping the oldest item of
 * the user who holds most there. So a sweep pushes out only its own, and those of tenants who hold as much.
 */
export class FairStore<Item extends Kept> {
  readonly #bounds: Bounds;
  readonly #keyOf: (item: Item) => string;
  readonly #entries = new Map<string, Entry<Item>>();
  readonly #namespaces = new Map<string, Share<Share<Entry<Item>>>>();
  #bytes = 0;

  constructor(bounds: Bounds, keyOf: (item: Item) => string) {
    this.#bounds = bounds;
    this.#keyOf = keyOf;
  }

  get(key: string): Item | undefined {
    return this.#entries.get(key)?.item;
  }

  /** In the order in which they came. */
  all(): Item[] {
    return Array.from(this.#entries.values(), ({ item }) => item);
  }

  /** Replaces any item with the same key. */
  put(item: Item): void {
    const key = this.#keyOf(item);
    this.delete(key);
    const bytes = Buffer.byteLength(JSON.stringify(item));
    const weight = Math.max(bytes, Math.floor(this.#bounds.bytes / this.#bounds.count));
    const entry = { item, bytes, weight };
    const namespace = shareIn(this.#namespaces, item.namespace);
    const user = shareIn(namespace.members, item.user);
    for (const entries of [this.#entries, user.members]) entries.set(key, entry);
    for (const share of [namespace, user]) share.weight += weight;
    this.#bytes += bytes;
    while (this.#entries.size > this.#bounds.count || this.#bytes > this.#bounds.bytes) this.#dropOne();
  }

  delete(key: string): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    const { item, bytes, weight } = entry;
    const namespace = shareIn(this.#namespaces, item.namespace);
    const user = shareIn(namespace.members, item.user);
    for (const entries of [this.#entries, user.members]) entries.delete(key);
    for (const share of [namespace, user]) share.weight -= weight;
    this.#bytes -= bytes;
    if (user.members.size === 0) namespace.members.delete(item.user);
    if (namespace.members.size === 0) this.#namespaces.delete(item.namespace);
  }

  /** Adds those items. Of two with one key, the later stays. */
  merge(items: readonly Item[]): void {
    for (const item of [...this.all(), ...items].sort((a, b) => a.endedAt - b.endedAt)) this.put(item);
  }

  /** Only looks as far as the first item that is to stay. */
  dropBefore(time: number): void {
    for (const [key, { item }] of this.#entries) {
      if (item.endedAt >= time) return;
      this.delete(key);
    }
  }

  #dropOne(): void {
    const user = heaviest(heaviest(this.#namespaces).members);
    this.delete(user.members.keys().next().value as string);
  }
}

function shareIn<Member>(shares: Map<string, Share<Member>>, name: string): Share<Member> {
  const share = shares.get(name) ?? new Share<Member>();
  shares.set(name, share);
  return share;
}

/** Of equals the one that came first, so that namespaces long unused give way to new ones. */
function heaviest<Member>(shares: ReadonlyMap<string, Share<Member>>): Share<Member> {
  let found: Share<Member> | undefined;
  for (const share of shares.values()) if (!found || share.weight > found.weight) found = share;
  return found as Share<Member>;
}

/** In an order of which any beginning is fair: each namespace's latest, then its second latest, its users in turn. */
export function inFairOrder<Item extends Kept>(items: readonly Item[]): Item[] {
  const latestFirst = items.toSorted((a, b) => b.endedAt - a.endedAt);
  const inTurn = (lists: Iterable<readonly Item[]>): Item[] => {
    const rounds: Item[][] = [];
    for (const list of lists) for (const [round, item] of list.entries()) (rounds[round] ??= []).push(item);
    return rounds.flat();
  };
  const namespaces = groupBy(latestFirst, ({ namespace }) => namespace).values();
  return inTurn(Array.from(namespaces, (own) => inTurn(groupBy(own, ({ user }) => user).values())));
}
