import { idOf, JOB, type Kind, POD, type Ref, resourceOf } from '../kube/adoption/kinds.js';
import { isSameOwner, type Lack, type Owner, toOwner } from '../kube/adoption/owner.js';
import type { Workload } from '../kube/adoption/parts.js';
import { ApiError } from '../kube/api/api-error.js';
import type { MirrorContext, Store } from '../kube/api/mirror.js';
import { intern } from '../kube/memo.js';
import { DENIED, OptionalFeed } from './optional-feed.js';
import type { Surroundings } from './surroundings.js';

export interface OwnerListener {
  /** The owner with this ID has come, changed or gone. */
  changed(id: string): void;
  /** A list of a kind is in, or its first has been denied. */
  settled(): void;
}

interface Followed {
  readonly owners: Map<string, Owner>;
  readonly feed: OptionalFeed<ReturnType<typeof resourceOf>>;
  readonly settled: Promise<void>;
  isListed: boolean;
}

/**
 * Owners and PodGroups. A kind is followed from the moment that a pod needs it, so one that is not used costs nothing.
 * Pods and Jobs come from the watches that Bobbin has anyway.
 */
export class OwnerStore {
  readonly jobs: Store<Workload>;
  readonly #context: MirrorContext;
  readonly #log: Surroundings['log'];
  readonly #listener: OwnerListener;
  readonly #followsJobs: () => boolean;
  readonly #kinds = new Map<Kind, Followed>();
  readonly #pods = new Map<string, Owner>();
  readonly #jobs = new Map<string, Owner>();
  /** By a pod's UID, the ID of the application that it speaks for. */
  readonly #speakers = new Map<string, string>();
  readonly #fetches = new Map<string, Promise<Owner | Lack>>();
  #isClosed = false;

  constructor(context: MirrorContext, log: Surroundings['log'], listener: OwnerListener, followsJobs: () => boolean) {
    this.#followsJobs = followsJobs;
    this.#context = context;
    this.#log = log;
    this.#listener = listener;
    this.jobs = this.#storeOf(JOB, this.#jobs);
  }

  get({ kind, id }: Ref): Owner | Lack {
    if (kind === POD) return this.#pods.get(id) ?? 'unseen';
    if (kind === JOB) return this.#jobs.get(id) ?? (this.#followsJobs() ? 'unseen' : 'denied');
    if (this.#isClosed) return 'unseen';
    const { owners, feed } = this.#follow(kind);
    return owners.get(id) ?? (feed.isDenied ? 'denied' : 'unseen');
  }

  /** Whether that kind is followed, and no list of it has come yet. */
  isUnlisted(kind: Kind): boolean {
    return this.#kinds.get(kind)?.isListed === false;
  }

  /** Asks the API server, since a pod can reach the webhook before its owner reaches the watch. Keeps nothing. */
  fetch(ref: Ref, namespace: string): Promise<Owner | Lack> {
    const key = [resourceOf(ref.kind), namespace, ref.id].join();
    const pending = this.#fetches.get(key) ?? this.#read(ref, namespace).finally(() => this.#fetches.delete(key));
    this.#fetches.set(key, pending);
    return pending;
  }

  /** Pods come from the watch of pods. Undefined forgets one. */
  setPod(uid: string, owner: Owner | undefined): void {
    this.#put(this.#pods, uid, owner);
  }

  /** The first pod that has something to say speaks for its application, until it gives undefined. */
  setSpeaker(uid: string, said?: { readonly id: string; readonly owner: Owner }): void {
    const old = this.#speakers.get(uid);
    if (old !== undefined && old !== said?.id) {
      this.#speakers.delete(uid);
      this.#put(this.#pods, old, undefined);
    }
    if (!said || (old !== said.id && this.#pods.has(said.id))) return;
    this.#speakers.set(uid, said.id);
    this.#put(this.#pods, said.id, said.owner);
  }

  keepPods(uids: ReadonlySet<string>): void {
    for (const uid of this.#speakers.keys()) if (!uids.has(uid)) this.setSpeaker(uid);
    const apps = new Set(this.#speakers.values());
    this.#keep(this.#pods, { has: (id) => uids.has(id) || apps.has(id) });
  }

  /** Resolves when these kinds are listed or denied. Default: all that are followed. */
  async settle(kinds: Iterable<Kind> = this.#kinds.keys()): Promise<void> {
    if (!this.#isClosed) await Promise.all([...kinds].map((kind) => this.#follow(kind).settled));
  }

  /** Stops following the other kinds, and tells nobody. */
  retain(isWanted: (kind: Kind) => boolean): void {
    for (const [kind, { feed }] of this.#kinds) {
      if (isWanted(kind)) continue;
      feed.close();
      this.#kinds.delete(kind);
    }
  }

  close(): void {
    this.#isClosed = true;
    this.retain(() => false);
  }

  #follow(kind: Kind): Followed {
    const known = this.#kinds.get(kind);
    if (known) return known;
    const owners = new Map<string, Owner>();
    const feed = new OptionalFeed(
      resourceOf(kind),
      this.#storeOf(kind, owners, () => {
        followed.isListed = true;
        this.#listener.settled();
      }),
      this.#context,
      this.#log,
      `pods that need a ${kind.name} wait`,
    );
    const settled = feed.sync().then(() => {
      if (!followed.isListed) this.#listener.settled();
    });
    const followed: Followed = { owners, feed, settled, isListed: false };
    this.#kinds.set(kind, followed);
    return followed;
  }

  #storeOf(kind: Kind, owners: Map<string, Owner>, listed?: () => void): Store<Workload> {
    return {
      set: (object) => this.#put(owners, intern(idOf(kind, object.metadata ?? {})), toOwner(kind, object)),
      remove: ({ metadata = {} }) => void this.#put(owners, idOf(kind, metadata), undefined),
      keep: (ids) => {
        this.#keep(owners, ids);
        listed?.();
      },
    };
  }

  #put(owners: Map<string, Owner>, id: string, owner: Owner | undefined): string {
    const old = owners.get(id);
    if (old && owner ? isSameOwner(old, owner) : old === owner) return id;
    if (owner) owners.set(id, owner);
    else owners.delete(id);
    this.#listener.changed(id);
    return id;
  }

  #keep(owners: Map<string, Owner>, ids: Pick<ReadonlySet<string>, 'has'>): void {
    for (const id of owners.keys()) if (!ids.has(id)) this.#put(owners, id, undefined);
  }

  async #read({ kind, name, id }: Ref, namespace: string): Promise<Owner | Lack> {
    try {
      const { items } = await this.#context.cluster.list(resourceOf(kind), { only: { namespace, name } });
      const object = items.find(({ metadata = {} }) => idOf(kind, metadata) === id);
      return object ? toOwner(kind, object) : 'absent';
    } catch (error) {
      return DENIED.includes(ApiError.from(error).status) ? 'denied' : 'unseen';
    }
  }
}
