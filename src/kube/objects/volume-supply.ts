import type { Requirement, Selector } from '../../core/values/constraints.js';
import { sortedSet } from './labels.js';
import { couldBind, type Need, shareSelector, type StorageClass, type Volume } from './storage.js';

/** The unbound claims that have one need, and the available volumes that could bind them. */
interface Demand {
  readonly need: Need;
  readonly claims: Set<string>;
  /** By the text of their affinity. */
  readonly places: Map<string, { readonly affinity?: Selector; volumes: number }>;
  /** Worked out when it is asked for. */
  known?: { readonly nodes?: Selector };
}

/**
 * Where an unbound `WaitForFirstConsumer` claim could get a volume: beside one that is available, or where its class
 * can make one. Each change returns the claims for which that may have changed.
 */
export class VolumeSupply {
  readonly #classes = new Map<string, StorageClass>();
  readonly #available = new Set<Volume>();
  readonly #demands = new Map<string, Demand>();

  get classNames(): string[] {
    return [...this.#classes.keys()];
  }

  setClass(name: string, storageClass: StorageClass | undefined): string[] {
    if (JSON.stringify(this.#classes.get(name)) === JSON.stringify(storageClass)) return [];
    if (storageClass) this.#classes.set(name, storageClass);
    else this.#classes.delete(name);
    return [...this.#demands.values()].filter(({ need }) => need.className === name).flatMap(outdate);
  }

  replaceVolume(old: Volume | undefined, volume: Volume | undefined): string[] {
    if (!old?.isAvailable && !volume?.isAvailable) return [];
    if (old) this.#available.delete(old);
    if (volume?.isAvailable) this.#available.add(volume);
    const changed = [...this.#demands.values()].filter((demand) =>
      [count(demand, volume, 1), count(demand, old, -1)].includes(true),
    );
    return changed.flatMap(outdate);
  }

  addClaim(claim: string, need: Need): void {
    const key = JSON.stringify(need);
    let demand = this.#demands.get(key);
    if (!demand) {
      this.#demands.set(key, (demand = { need, claims: new Set(), places: new Map() }));
      for (const volume of this.#available) count(demand, volume, 1);
    }
    demand.claims.add(claim);
  }

  removeClaim(claim: string, need: Need): void {
    const key = JSON.stringify(need);
    const claims = this.#demands.get(key)?.claims;
    if (claims?.delete(claim) && claims.size === 0) this.#demands.delete(key);
  }

  /**
   * Undefined for any node, and where the class is unknown or binds at once. A volume that is `promised` to the claim
   * hides those that are available.
   */
  nodesFor(need: Need, promised?: Volume): Selector | undefined {
    const storageClass = this.#classes.get(need.className);
    const demand = this.#demands.get(JSON.stringify(need));
    if (!storageClass?.waits || !demand) return undefined;
    const { provisions } = storageClass;
    if (promised) return anyOf([promised.affinity, provisions]);
    demand.known ??= { nodes: anyOf([...[...demand.places.values()].map(({ affinity }) => affinity), provisions]) };
    return demand.known.nodes;
  }

  provisionsOf({ className }: Need): Selector | undefined {
    return this.#classes.get(className)?.provisions;
  }
}

/** Whether a place came or went. */
function count({ need, places }: Demand, volume: Volume | undefined, change: 1 | -1): boolean {
  if (!volume || !couldBind(volume, need)) return false;
  const key = JSON.stringify(volume.affinity ?? null);
  const place = places.get(key) ?? { affinity: volume.affinity, volumes: 0 };
  place.volumes += change;
  if (place.volumes === 0) return places.delete(key);
  places.set(key, place);
  return change === 1 && place.volumes === 1;
}

function outdate(demand: Demand): string[] {
  demand.known = undefined;
  return [...demand.claims];
}

/** Local volumes name one node each, so the terms that list values of the same label become one. */
function anyOf(selectors: readonly (Selector | undefined)[]): Selector | undefined {
  if (selectors.includes(undefined)) return undefined;
  const listed = new Map<string, string[]>();
  const others = new Map<string, readonly Requirement[]>();
  for (const term of selectors.flatMap((selector) => selector ?? [])) {
    const [only] = term;
    if (term.length > 1 || only?.operator !== 'In') others.set(JSON.stringify(term), term);
    else if (!listed.get(only.key)?.push(...only.values)) listed.set(only.key, [...only.values]);
  }
  return shareSelector([
    ...sortedSet(listed.keys()).map((key): Requirement[] => [
      { key, operator: 'In', values: sortedSet(listed.get(key) ?? []) },
    ]),
    ...sortedSet(others.keys()).map((text) => others.get(text) ?? []),
  ]);
}
