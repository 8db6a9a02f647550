import type { V1Pod, V1PodSpec, V1ResourceQuota } from '@kubernetes/client-node';
import type { Expectation, PodSpec } from '../core/values/pod-spec.js';
import type { Store } from '../kube/api/mirror.js';
import { claimRefsOf } from '../kube/devices/claim.js';
import { isMarkedUntracked } from '../kube/objects/job-tracking.js';
import { toConstraints } from '../kube/objects/pod-constraints.js';
import { withoutNamespaceLabels } from '../kube/objects/pod-relations.js';
import { toPodSpec } from '../kube/objects/pod.js';
import { type Mount, mountsOf, VolumeIndex } from '../kube/objects/volumes.js';
import { quotaAgainstTimeLimit } from '../kube/shaping/resource-quotas.js';
import type { Adopter } from './adopter.js';
import type { DeviceStore } from './device-store.js';
import type { Endings } from './records/endings.js';

/** What it takes to work out a waiting pod's constraints again. */
interface Claimant {
  readonly mounts: readonly Mount[];
  readonly placement: V1PodSpec;
}

/** Feeds pods to the core, and keeps the constraints of those that wait in step with their volumes. */
export class PodStore implements Store<V1Pod> {
  readonly volumes = new VolumeIndex();
  readonly devices: DeviceStore;
  /** By UID: Bobbin's pods that their Jobs have stopped counting, for an eviction that has not been made. */
  readonly untracked = new Map<string, PodSpec>();
  readonly #adopter: Adopter;
  readonly #quotasIn: (namespace: string) => Iterable<V1ResourceQuota>;
  readonly #endings?: Endings;
  readonly #claimants = new Map<string, Claimant>();
  readonly #uidsByClaim = new Map<string, Set<string>>();
  /** The UIDs of the Jobs whose templates are read as pods are. No list of pods has them. */
  readonly #templates = new Set<string>();
  #knowsNamespaces = false;
  #hasLeftOutTerms = false;

  constructor(
    devices: DeviceStore,
    adopter: Adopter,
    quotasIn: (namespace: string) => Iterable<V1ResourceQuota>,
    endings?: Endings,
  ) {
    this.devices = devices;
    this.#adopter = adopter;
    this.#quotasIn = quotasIn;
    this.#endings = endings;
  }

  specOf(pod: V1Pod): PodSpec {
    const spec = this.#adopter.specOf(pod, (translated) => this.#plainSpecOf(translated));
    return this.devices.specOf({ spec, refs: claimRefsOf(pod) });
  }

  #plainSpecOf(pod: V1Pod): PodSpec {
    const spec = toPodSpec(pod, this.volumes);
    Object.assign(spec, { untimedQuota: quotaAgainstTimeLimit(pod, this.#quotasIn(spec.namespace)) });
    if (this.#knowsNamespaces || !spec.relations) return spec;
    const relations = withoutNamespaceLabels(spec.relations);
    this.#hasLeftOutTerms ||= relations !== spec.relations;
    return { ...spec, relations };
  }

  /** The core has the labels of every namespace. True if pods were read without them, and need reading again. */
  noteNamespaces(): boolean {
    const stale = this.#hasLeftOutTerms;
    [this.#knowsNamespaces, this.#hasLeftOutTerms] = [true, false];
    return stale;
  }

  set(pod: V1Pod, listed: boolean): string {
    this.#endings?.set(pod, listed);
    return this.#take(pod, listed);
  }

  setTemplate(pod: V1Pod, expected: Expectation): void {
    this.#templates.add(this.#take(pod, false, expected));
  }

  /** `deletedAt`: the resourceVersion at which its Job was seen deleted, if it was. */
  removeTemplate(uid: string, deletedAt?: number): void {
    if (!this.#templates.delete(uid)) return;
    if (deletedAt !== undefined) this.#endings?.removeJob(uid, deletedAt);
    this.#drop(uid);
  }

  #take(pod: V1Pod, listed: boolean, expected?: Expectation): string {
    const spec = this.#adopter.follow(pod, (translated) => this.#plainSpecOf(translated));
    if (expected) Object.assign(spec, { expected });
    this.#untrack(spec.uid);
    if (!spec.nodeName && !spec.daemon) this.#track(spec.uid, pod);
    if (spec.nodeName && isMarkedUntracked(pod.metadata ?? {})) this.untracked.set(spec.uid, spec);
    this.devices.setPod({ spec, refs: claimRefsOf(pod) }, listed);
    return spec.uid;
  }

  remove(pod: V1Pod): void {
    this.#endings?.remove(pod);
    this.#drop(pod.metadata?.uid ?? '');
  }

  #drop(uid: string): void {
    this.#untrack(uid);
    this.#adopter.forget(uid);
    this.devices.removePod(uid);
  }

  keep(listed: ReadonlySet<string>, version: string): void {
    this.#endings?.keep(listed, Number(version));
    const uids = this.#templates.size === 0 ? listed : new Set([...listed, ...this.#templates]);
    for (const uid of this.#claimants.keys()) if (!uids.has(uid)) this.#untrack(uid);
    this.devices.keepPods(uids, Number(version));
    this.#adopter.keep(uids);
  }

  /** The nodes that these claims allow may have changed. */
  refresh(claims: readonly string[]): void {
    for (const uid of new Set(claims.flatMap((claim) => [...(this.#uidsByClaim.get(claim) ?? [])]))) {
      const [spec, claimant] = [this.devices.plainSpec(uid), this.#claimants.get(uid)];
      if (!spec || !claimant) continue;
      const constraints = toConstraints(claimant.placement, this.volumes.selectorsFor(claimant.mounts));
      if (constraints.key !== spec.constraints.key) this.devices.amendPod({ ...spec, constraints });
    }
  }

  #track(uid: string, pod: V1Pod): void {
    const mounts = mountsOf(pod);
    if (mounts.length === 0) return;
    const { nodeSelector, affinity, tolerations } = pod.spec ?? {};
    this.#claimants.set(uid, { mounts, placement: { containers: [], nodeSelector, affinity, tolerations } });
    for (const { claim } of mounts)
      this.#uidsByClaim.set(claim, (this.#uidsByClaim.get(claim) ?? new Set<string>()).add(uid));
  }

  #untrack(uid: string): void {
    this.untracked.delete(uid);
    for (const { claim } of this.#claimants.get(uid)?.mounts ?? []) {
      const uids = this.#uidsByClaim.get(claim);
      if (uids?.delete(uid) && uids.size === 0) this.#uidsByClaim.delete(claim);
    }
    this.#claimants.delete(uid);
  }
}
