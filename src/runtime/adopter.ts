import type { V1Pod } from '@kubernetes/client-node';
import type { PodSpec } from '../core/values/pod-spec.js';
import { MAX_OWNERS } from '../kube/adoption/declared-size.js';
import { DIALECTS } from '../kube/adoption/dialects.js';
import { appRefOf, type Kind, OWNER_KINDS, POD, type Ref } from '../kube/adoption/kinds.js';
import { type Lack, type Owner, podAsOwner } from '../kube/adoption/owner.js';
import type { Workload } from '../kube/adoption/parts.js';
import { readsOwners } from '../kube/adoption/search.js';
import { type AdoptSettings, translate, translatedSpec, type Translation } from '../kube/adoption/translation.js';
import { sleep } from '../kube/api/clock.js';
import type { MirrorContext, Store } from '../kube/api/mirror.js';
import { toPodSpec } from '../kube/objects/pod.js';
import { Dependents, podOf, stubOf } from './dependents.js';
import { type OwnerListener, OwnerStore } from './owner-store.js';
import type { Surroundings } from './surroundings.js';

/** How long a pod's creation waits for its owners to be read. */
const ADMISSION_PATIENCE = 3000;
/** A custom resource whose conversion webhook is down must not keep Bobbin from starting. */
const START_PATIENCE = 15_000;

type ToSpec = (pod: V1Pod) => PodSpec;

/** The core, as far as the adopter knows it. */
export interface HeldPods {
  settings(): AdoptSettings;
  specOf(uid: string): PodSpec | undefined;
  amend(spec: PodSpec): void;
}

/** Reads pods through `adopt` and `gang-size: auto`, and keeps their specs in step with their owners and PodGroups. */
export class Adopter {
  readonly #held: HeldPods;
  readonly #context: MirrorContext;
  readonly #owners: OwnerStore;
  readonly #dependents = new Dependents();
  /** The pods that lacked an object before the first list of its kind was in. */
  readonly #early = new Set<string>();
  #hasWaitedInVain = false;

  constructor(held: HeldPods, context: MirrorContext, log: Surroundings['log'], followsJobs: () => boolean) {
    this.#held = held;
    this.#context = context;
    const listener: OwnerListener = {
      changed: (id) => {
        this.#dependents.keep((uid) => held.specOf(uid) !== undefined, [id]);
        this.#refresh(this.#dependents.of(id));
      },
      settled: () => this.#refresh([...this.#early]),
    };
    this.#owners = new OwnerStore(context, log, listener, followsJobs);
  }

  /** Follows what the settings now need and no more. Resolves when the owners that most pods have are listed. */
  async start(): Promise<void> {
    const settings = this.#held.settings();
    const wanted = kindsRead(settings);
    this.#owners.retain((kind) => wanted.includes(kind));
    if (readsKeysOfOwners(settings)) await this.#owners.settle(wanted.filter(({ isCommon }) => isCommon));
  }

  /** Resolves when the kinds that the pods have asked for are listed. Having waited in vain once, it waits no more. */
  async settle(): Promise<void> {
    if (this.#early.size === 0 || this.#hasWaitedInVain) return;
    const late = sleep(this.#context.clock, START_PATIENCE).then(() => true);
    this.#hasWaitedInVain = await Promise.race([this.#owners.settle().then(() => false), late]);
  }

  stop(): void {
    this.#owners.close();
  }

  /** For the watch of Jobs to fill. */
  get jobs(): Store<Workload> {
    return this.#owners.jobs;
  }

  owner(ref: Ref): Owner | Lack {
    return this.#owners.get(ref);
  }

  /** The pod goes on depending on what it did, until the watch shows it again. */
  specOf(pod: V1Pod, toSpec: ToSpec): PodSpec {
    const translation = translate(pod, this.#held.settings(), (ref) => this.#owners.get(ref));
    const spec = translation ? translatedSpec(pod, translation, toSpec) : toSpec(pod);
    return Object.assign(spec, { stub: this.#held.specOf(spec.uid)?.stub });
  }

  /** As `specOf`, for a pod that the core is about to hold. */
  follow(pod: V1Pod, toSpec: ToSpec): PodSpec {
    const spec = this.#track(pod, toSpec);
    if (this.#held.settings().adopt.from.length === 0) return spec;
    const owner = podAsOwner(pod);
    this.#owners.setPod(spec.uid, spec.role === 'driver' || spec.controller === undefined ? owner : undefined);
    const speaks = owner && spec.namesApp && !spec.finished;
    this.#owners.setSpeaker(spec.uid, speaks ? { id: appRefOf(spec.namespace, spec.app).id, owner } : undefined);
    return spec;
  }

  /** For a pod that the core still holds. */
  forget(uid: string): void {
    this.#dependents.replace(uid, this.#held.specOf(uid), undefined);
    this.#early.delete(uid);
    this.#owners.setPod(uid, undefined);
    this.#owners.setSpeaker(uid);
  }

  keep(uids: ReadonlySet<string>): void {
    this.#dependents.keep((uid) => uids.has(uid));
    for (const uid of this.#early) if (!uids.has(uid)) this.#early.delete(uid);
    this.#owners.keepPods(uids);
  }

  /** For a pod that is being created: an owner that the watch has not shown is read from the API server. */
  async translateNew(pod: V1Pod): Promise<Translation | undefined> {
    const fetched = new Map<string, Owner | Lack>();
    const keyOf = ({ kind, id }: Ref): string => `${kind.name} ${id}`;
    let deadline: Promise<Lack> | undefined;
    for (let round = 0; ; round++) {
      let wanted: Ref | undefined;
      const translation = translate(pod, this.#held.settings(), (ref) => {
        const known = this.#owners.get(ref);
        if (typeof known === 'object' || ref.kind === POD) return known;
        if (!fetched.has(keyOf(ref))) wanted ??= ref;
        return fetched.get(keyOf(ref)) ?? known;
      });
      if (!wanted || round > MAX_OWNERS) return translation;
      deadline ??= sleep(this.#context.clock, ADMISSION_PATIENCE).then(() => 'unseen');
      const read = this.#owners.fetch(wanted, pod.metadata?.namespace ?? '');
      fetched.set(keyOf(wanted), await Promise.race([read, deadline]));
    }
  }

  /** A pod depends on what gave it its size, on what it waits for, and on what is yet to be listed. */
  #track(pod: V1Pod, toSpec: ToSpec): PodSpec {
    const [asked, lacked]: [Ref[], Ref[]] = [[], []];
    const translation = translate(pod, this.#held.settings(), (ref) => {
      const owner = this.#owners.get(ref);
      asked.push(ref);
      if (typeof owner === 'string') lacked.push(ref);
      return owner;
    });
    const spec = translation ? translatedSpec(pod, translation, toSpec) : toSpec(pod);
    const isEarly = lacked.some(({ kind }) => this.#owners.isUnlisted(kind));
    const isSized =
      translation?.found.gangSize?.on !== undefined ||
      translation?.done !== undefined ||
      asked.some(({ kind }) => kind === POD);
    const isOpen = isEarly || isSized || translation?.hold !== undefined || !spec.nodeName;
    const ids = isOpen ? asked.map(({ id }) => id) : [];
    if (ids.length > 0) Object.assign(spec, { stub: stubOf(pod, spec, ids) });
    this.#dependents.replace(spec.uid, this.#held.specOf(spec.uid), spec);
    if (isEarly) this.#early.add(spec.uid);
    else this.#early.delete(spec.uid);
    return spec;
  }

  #refresh(uids: readonly string[]): void {
    for (const uid of uids) {
      const spec = this.#held.specOf(uid);
      if (spec?.stub) this.#held.amend(merged(spec, this.#track(podOf(spec), toPodSpec)));
    }
  }
}

/** Takes from `fresh`, which was read from a stub, what an owner or a PodGroup can change. */
function merged(spec: PodSpec, fresh: PodSpec): PodSpec {
  const { queue, gang, gangSize, gangDone, rank, topologyRequired, topologyPreferred, askedTimeLimit, sources } = fresh;
  const isOpen = !spec.stamp && (!spec.flaw || spec.flaw.kind === 'bad-annotation' || spec.flaw.kind === 'no-owner');
  const flaw = isOpen ? fresh.flaw : spec.flaw;
  const gangFields = {
    gang,
    gangSize,
    gangDone,
    rank: gangSize && (spec.rank ?? rank),
    topologyRequired,
    topologyPreferred,
  };
  return { ...spec, ...gangFields, queue, askedTimeLimit, sources, stub: fresh.stub, flaw };
}

function readsKeysOfOwners({ adopt }: AdoptSettings): boolean {
  return adopt.from.some((name) => readsOwners(DIALECTS[name]));
}

function kindsRead(settings: AdoptSettings): Kind[] {
  const owners = OWNER_KINDS.filter(({ roster }) => readsKeysOfOwners(settings) || (roster && settings.gangs.autoSize));
  return [...owners, ...settings.adopt.from.flatMap((name) => DIALECTS[name].podGroup ?? [])];
}
