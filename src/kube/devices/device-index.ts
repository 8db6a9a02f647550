import type { V1ResourceSlice } from '@kubernetes/client-node';
import { include } from '../../core/values/include.js';
import type { NodeSpec } from '../../core/values/node-spec.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { sum } from '../../core/values/resources.js';
import { Catalog } from './catalog.js';
import type { Allocation, ClaimRef, DeviceClaim } from './claim.js';
import { claimingSpec } from './claiming-spec.js';
import { dependsOnNodes } from './cost.js';
import type { DeviceClass } from './device-class.js';
import type { DeviceSettings } from './device-settings.js';
import { isBound, ridersOf } from './payers.js';
import { Supply } from './supply.js';

/** A pod as it is written, with no regard to devices, and the claims that it names. */
export interface PlainPod {
  readonly spec: PodSpec;
  readonly refs: readonly ClaimRef[];
}

/** What is known under one claim's key. */
interface Entry {
  claim?: DeviceClaim;
  readonly users: Set<string>;
  riders?: ReadonlySet<string>;
  /** Its allocation, while no pod names it. */
  stray?: Allocation;
}

/**
 * Turns claims, slices and classes into the resources of pods and nodes. They may come in any order, and `undefined`
 * forgets one. `takeStale` then tells whose specs may have changed.
 */
export class DeviceIndex {
  /** The keys of the claims that hold devices for pods of which none is bound. */
  readonly unused = new Set<string>();
  readonly #supply = new Supply();
  readonly #classes = new Map<string, DeviceClass>();
  /** Those that have not ended, and have a claim or an extended resource. */
  readonly #pods = new Map<string, PlainPod>();
  readonly #entries = new Map<string, Entry>();
  /** The keys of the claims whose estimates follow the nodes. */
  readonly #elastic = new Set<string>();
  /** By node. */
  readonly #strays = new Map<string, Set<Allocation>>();
  #settings?: DeviceSettings;
  /** The drivers and plugins that the catalog was made for. */
  #suppliers = '';
  #stale = { pods: new Set<string>(), nodes: new Set<string>() };

  get catalog(): Catalog {
    return this.#supply.catalog;
  }

  /** Without settings, claims are left to kube-scheduler. */
  configure(settings: DeviceSettings | undefined): void {
    if (!settings !== !this.#settings) this.#touch(this.#pods.keys());
    this.#settings = settings;
    this.#recatalog();
  }

  keysOf(kind: 'pods' | 'nodes' | 'claims' | 'slices' | 'classes'): string[] {
    if (kind === 'nodes') return this.#supply.nodeNames;
    if (kind === 'slices') return this.#supply.sliceNames;
    return [...{ pods: this.#pods, claims: this.#entries, classes: this.#classes }[kind].keys()];
  }

  putClass(name: string, deviceClass: DeviceClass | undefined): void {
    if (deviceClass) this.#classes.set(name, deviceClass);
    else this.#classes.delete(name);
    this.#recatalog();
  }

  putNode(name: string, spec: NodeSpec | undefined): void {
    this.#stale.nodes.add(name);
    this.#supplyChanged(this.#supply.putNode(name, spec));
  }

  putSlice(name: string, slice: V1ResourceSlice | undefined): void {
    const attached = this.#supply.attached.join();
    this.#supplyChanged(this.#supply.putSlice(name, slice));
    if (attached !== this.#supply.attached.join()) this.#touch(this.#pods.keys());
  }

  putClaim(key: string, claim: DeviceClaim | undefined): void {
    const entry = this.#entryOf(key);
    if (demandOf(entry.claim) !== demandOf(claim)) this.#touch(entry.users);
    entry.claim = claim;
    if (this.#pods.has(key)) this.#touch([key]);
    this.#settle(key);
  }

  /** The pod's own spec is not made stale. */
  putPod(uid: string, pod: PlainPod | undefined): void {
    const old = this.#pods.get(uid);
    const kept = pod && mayUseDevices(pod) ? pod : undefined;
    if (!old && !kept) return;
    if (kept) this.#pods.set(uid, kept);
    else this.#pods.delete(uid);
    const keys = keysIn(kept);
    for (const key of new Set([...keysIn(old), ...keys])) {
      const { users } = this.#entryOf(key);
      const wasShared = users.size > 1;
      include(users, uid, keys.includes(key));
      if (wasShared !== users.size > 1) this.#touch(users);
      this.#settle(key);
    }
    if (this.#entries.has(uid)) this.#settle(uid);
    this.#stale.pods.delete(uid);
  }

  takeStale(): { readonly pods: ReadonlySet<string>; readonly nodes: ReadonlySet<string> } | undefined {
    const stale = this.#stale;
    if (stale.pods.size + stale.nodes.size === 0) return undefined;
    this.#stale = { pods: new Set(), nodes: new Set() };
    return stale;
  }

  pod(uid: string): PlainPod | undefined {
    return this.#pods.get(uid);
  }

  claim(key: string): DeviceClaim | undefined {
    return this.#entries.get(key)?.claim;
  }

  usersOf(key: string): PodSpec[] {
    const uids = this.#pods.has(key) ? [key] : [...(this.#entries.get(key)?.users ?? [])];
    return uids.flatMap((uid) => this.#pods.get(uid)?.spec ?? []);
  }

  /** Devices that are allocated to a claim which no pod names are not the node's to give. */
  nodeSpec(name: string): NodeSpec | undefined {
    const strays = [...(this.#strays.get(name) ?? [])];
    return this.#supply.specOf(name, sum(strays.map((allocation) => this.#supply.catalog.amountsIn(allocation))));
  }

  /** The pod need not have been put. */
  podSpec(pod: PlainPod): PodSpec {
    const { spec, refs } = pod;
    if (!mayUseDevices(pod)) return spec;
    const uses = (this.#settings ? refs : []).map((ref) => {
      const { claim, users, riders } = (ref.key === undefined ? undefined : this.#entries.get(ref.key)) ?? {};
      return { ref, claim, isShared: (users?.size ?? 0) > 1, rides: riders?.has(spec.uid) ?? false };
    });
    return claimingSpec(spec, uses, this.#supply, this.claim(spec.uid));
  }

  /** Whether the pod is bound, and some claim that it is charged for is still reserved for it. */
  holdsDevices(uid: string): boolean {
    const pod = this.#pods.get(uid);
    if (!pod || !isBound(pod.spec)) return false;
    return [uid, ...keysIn(pod)].some((key) => {
      const { claim, riders } = this.#entries.get(key) ?? {};
      return claim?.reservedFor.includes(uid) && !riders?.has(uid);
    });
  }

  #entryOf(key: string): Entry {
    let entry = this.#entries.get(key);
    if (!entry) this.#entries.set(key, (entry = { users: new Set() }));
    return entry;
  }

  /** Works out all that follows from a claim and its users. */
  #settle(key: string): void {
    const entry = this.#entryOf(key);
    const { claim, riders: before } = entry;
    const users = this.usersOf(key);
    const riders = (entry.riders = claim && users.length > 1 ? ridersOf(claim, users) : undefined);
    for (const { uid } of users) if (!before?.has(uid) !== !riders?.has(uid)) this.#stale.pods.add(uid);
    const isIdle = !users.some(isBound);
    include(this.unused, key, claim?.allocation !== undefined && entry.users.size > 0 && isIdle);
    include(this.#elastic, key, claim !== undefined && dependsOnNodes(claim) && isIdle);
    this.#postStray(entry.stray, false);
    entry.stray = users.length === 0 ? claim?.allocation : undefined;
    this.#postStray(entry.stray, true);
    if (!claim && entry.users.size === 0) this.#entries.delete(key);
  }

  #postStray(allocation: Allocation | undefined, isStray: boolean): void {
    if (allocation?.node === undefined) return;
    const strays = this.#strays.get(allocation.node) ?? new Set<Allocation>();
    include(strays, allocation, isStray);
    if (strays.size > 0) this.#strays.set(allocation.node, strays);
    else this.#strays.delete(allocation.node);
    this.#stale.nodes.add(allocation.node);
  }

  #supplyChanged(nodes: readonly string[]): void {
    if (nodes.length === 0) return;
    for (const node of nodes) this.#stale.nodes.add(node);
    for (const key of this.#elastic) this.#touch(this.#entries.get(key)?.users ?? []);
    const suppliers = JSON.stringify([this.#supply.drivers, this.#supply.plugins]);
    if (suppliers !== this.#suppliers) this.#recatalog();
    this.#suppliers = suppliers;
  }

  #recatalog(): void {
    const { drivers, plugins } = this.#supply;
    const catalog = new Catalog(this.#settings && { ...this.#settings, classes: this.#classes, drivers, plugins });
    if (catalog.key === this.catalog.key) return;
    this.#supply.catalog = catalog;
    for (const name of this.#supply.nodeNames) this.#stale.nodes.add(name);
    this.#touch(this.#pods.keys());
  }

  #touch(uids: Iterable<string>): void {
    for (const uid of uids) this.#stale.pods.add(uid);
  }
}

function mayUseDevices({ spec, refs }: PlainPod): boolean {
  if (spec.finished || (spec.terminatesAt !== undefined && !isBound(spec))) return false;
  if (refs.length > 0) return true;
  for (const name in spec.size) if (name.includes('/')) return true;
  return false;
}

function keysIn(pod: PlainPod | undefined): string[] {
  return pod?.refs.flatMap(({ key }) => key ?? []) ?? [];
}

/** Equal for claims that cost their users the same. */
function demandOf(claim: DeviceClaim | undefined): string {
  return JSON.stringify([claim?.requests, claim?.allocation, claim?.isLeaving]);
}
