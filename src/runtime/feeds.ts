import type { V1LimitRange, V1LimitRangeSpec, V1ResourceQuota, V1ResourceQuotaSpec } from '@kubernetes/client-node';
import type { Scheduler } from '../core/scheduler.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { ObjectName, Objects, Resource } from '../kube/api/cluster.js';
import { Mirror, type MirrorContext, type Store } from '../kube/api/mirror.js';
import { toBudget } from '../kube/objects/budget.js';
import { toLabels } from '../kube/objects/labels.js';
import { type NodeProtection, toNodeProtection } from '../kube/objects/node-protection.js';
import { claimKey } from '../kube/objects/storage.js';
import { Adopter } from './adopter.js';
import { DeviceFeeds } from './device-feeds.js';
import { DeviceStore } from './device-store.js';
import { JobStore } from './job-store.js';
import { namespacedSpecs } from './namespaced-specs.js';
import { OptionalFeed } from './optional-feed.js';
import { PodStore } from './pod-store.js';
import type { Endings } from './records/endings.js';
import { RestartFeeds } from './restart-feeds.js';
import type { Surroundings } from './surroundings.js';
import { WatchMarker } from './watch-marker.js';

export function mirrorContext({ cluster, clock, random, log, metrics }: Surroundings): MirrorContext {
  return {
    cluster,
    clock,
    random,
    onFault(resource, { status, message }) {
      metrics.watchRestarts.inc({ resource });
      if (status === 410) log.info({ resource }, 'the watch fell behind; listing again');
      else log.warn({ resource, cause: message }, 'a list or watch failed; trying again');
    },
    onBadObject(resource, name, err) {
      metrics.breaches.inc();
      log.error({ resource, name, err }, 'could not take in an object');
    },
  };
}

/** Keeps the core, and the webhook's view of LimitRanges and ResourceQuotas, equal to the cluster. */
export class Feeds {
  readonly pods: PodStore;
  readonly jobs: JobStore;
  readonly adopter: Adopter;
  readonly limitRanges = namespacedSpecs<V1LimitRangeSpec>();
  readonly protections = new Map<string, NodeProtection>();
  readonly #quotas = namespacedSpecs<V1ResourceQuotaSpec>();
  readonly #core: Scheduler;
  readonly #log: Surroundings['log'];
  readonly #marker: WatchMarker;
  readonly #devices: DeviceFeeds;
  readonly #restarts: RestartFeeds;
  readonly #mirrors;

  /** `changed` is called after each change to the core. */
  constructor(core: Scheduler, surroundings: Surroundings, changed: () => void, endings?: Endings) {
    const context = mirrorContext(surroundings);
    const devices = new DeviceStore(core, surroundings.clock, changed);
    const held = {
      settings: () => core.settings,
      specOf: (uid: string) => devices.plainSpec(uid),
      amend: (spec: PodSpec) => devices.amendPod(spec),
    };
    this.adopter = new Adopter(held, context, surroundings.log, () => this.followsJobs);
    this.#restarts = new RestartFeeds(core, context, surroundings.log, changed);
    const pods = (this.pods = new PodStore(devices, this.adopter, (namespace) => this.#quotas.in(namespace), endings));
    const limitRanges = (namespace: string): V1LimitRange[] => this.limitRanges.in(namespace);
    const jobs = (this.jobs = new JobStore(core, pods, this.adopter, limitRanges, changed));
    this.#core = core;
    this.#log = surroundings.log;
    this.#marker = new WatchMarker(surroundings);
    this.#devices = new DeviceFeeds(devices, context, this.#log);
    const mirror = <R extends Resource>(resource: R, store: Store<Objects[R]>): Mirror<R> =>
      new Mirror(resource, store, context);
    const optional = <R extends Resource>(resource: R, store: Store<Objects[R]>, loss: string): OptionalFeed<R> =>
      new OptionalFeed(resource, store, context, this.#log, loss);
    // Only a stand-in for the API server lacks these.
    const ofJobs = <R extends Resource>(resource: R, store: Store<Objects[R]>, loss: string): OptionalFeed<R> =>
      new OptionalFeed(resource, store, context, this.#log, loss, { mayBeMissing: () => true });
    const namespaces = namespaceStore(core, changed, () => {
      if (pods.noteNamespaces()) void this.relistPods();
    });
    const noteOwner = (uid: string): void => this.#restarts.notePod(core.podSpec(uid));
    this.#mirrors = {
      // A pod that is listed before its owner must be read again, so the list waits for the owners.
      pods: mirror('pods', { ...markedStore(pods, this.#marker, noteOwner), pause: () => this.adopter.settle() }),
      jobs: ofJobs('jobs', jobs, 'no Job is held or resumed, and pods that need their Job wait'),
      priorities: ofJobs('priorityclasses', jobs.priorityClasses, 'a held Job has priority 0'),
      runtimes: ofJobs('runtimeclasses', jobs.runtimeClasses, "a held Job's size leaves out its overhead"),
      nodes: mirror('nodes', nodeStore(this.#devices.nodes, this.protections)),
      limitRanges: mirror('limitranges', this.limitRanges),
      quotas: optional('resourcequotas', this.#quotas, 'opportunistic pods are shaped only under an opportunisticMax'),
      claims: mirror('persistentvolumeclaims', claimStore(pods)),
      volumes: mirror('persistentvolumes', volumeStore(pods)),
      classes: optional(
        'storageclasses',
        classStore(pods),
        'only kube-scheduler checks where unbound claims can get a volume',
      ),
      namespaces: optional(
        'namespaces',
        namespaces,
        'only kube-scheduler checks affinity terms that select namespaces by label',
      ),
      budgets: optional(
        'poddisruptionbudgets',
        budgetStore(core, changed),
        'a budget may stop the eviction of a gang halfway',
      ),
    };
  }

  /**
   * Resolves when every first list is in. Pods go last, so that each finds its node, its volumes and its Job known,
   * and not before `settled`.
   */
  async start(settled?: Promise<void>): Promise<void> {
    const { pods, jobs, ...others } = this.#mirrors;
    const lists = Object.values(others).map((mirror) => mirror.sync());
    await Promise.all([settled, this.adopter.start(), this.configure(), ...lists]);
    await jobs.sync();
    await pods.sync();
    await this.adopter.settle();
  }

  /** Undefined if Bobbin may not read them. */
  resourceQuotas(namespace: string): V1ResourceQuota[] | undefined {
    return this.#mirrors.quotas.isDenied ? undefined : this.#quotas.in(namespace);
  }

  /** The settings that say how pods are read have changed. */
  async readAnew(): Promise<void> {
    await this.adopter.start();
    await Promise.all([this.#mirrors.jobs.sync(), this.relistPods()]);
  }

  get followsJobs(): boolean {
    return !this.#mirrors.jobs.isDenied;
  }

  get countsClaims(): boolean {
    return this.#devices.countsClaims;
  }

  /** Follows the core's settings. */
  configure(): Promise<void> {
    return this.#devices.configure(this.#core.settings);
  }

  /** Resolves when the core holds a list of the pods that was begun after this call. */
  relistPods(): Promise<void> {
    return this.#mirrors.pods.sync();
  }

  /** Resolves when the core knows of every change to the nodes and the pods before this call. `own` is Bobbin's pod. */
  async catchUp(own: ObjectName): Promise<void> {
    const cause = await this.#marker.roundTrip(own);
    if (cause === undefined) this.#core.refile();
    else this.#log.info({ cause }, 'listing the pods again before leading');
    await Promise.all([this.#mirrors.nodes.sync(), cause !== undefined && this.relistPods()]);
  }

  stop(): void {
    for (const mirror of Object.values(this.#mirrors)) mirror.close();
    this.adopter.stop();
    this.#devices.close();
    this.#restarts.close();
  }
}

function markedStore(pods: PodStore, marker: WatchMarker, noteOwner: (uid: string) => void): Store<Objects['pods']> {
  return {
    set(pod, listed) {
      const key = pods.set(pod, listed);
      if (!listed) marker.note(pod);
      noteOwner(key);
      return key;
    },
    remove: (pod) => pods.remove(pod),
    keep: (uids, version) => pods.keep(uids, version),
  };
}

function nodeStore(nodes: Store<Objects['nodes']>, protections: Map<string, NodeProtection>): Store<Objects['nodes']> {
  return {
    set(node, listed) {
      const protection = toNodeProtection(node);
      protections.set(protection.name, protection);
      return nodes.set(node, listed);
    },
    remove(node) {
      protections.delete(node.metadata?.name ?? '');
      nodes.remove(node);
    },
    keep(names, version) {
      for (const name of protections.keys()) if (!names.has(name)) protections.delete(name);
      nodes.keep(names, version);
    },
  };
}

function namespaceStore(core: Scheduler, changed: () => void, listed: () => void): Store<Objects['namespaces']> {
  return {
    set({ metadata: { name = '', labels } = {} }) {
      core.setNamespace(name, toLabels(labels) ?? {});
      changed();
      return name;
    },
    remove({ metadata }) {
      core.removeNamespace(metadata?.name ?? '');
      changed();
    },
    keep(names) {
      core.keepNamespaces(names);
      changed();
      listed();
    },
  };
}

function budgetStore(core: Scheduler, changed: () => void): Store<Objects['poddisruptionbudgets']> {
  return {
    set(object) {
      const [uid, budget] = [object.metadata?.uid ?? '', toBudget(object)];
      if (budget) core.setBudget(budget);
      else core.removeBudget(uid);
      changed();
      return uid;
    },
    remove({ metadata }) {
      core.removeBudget(metadata?.uid ?? '');
      changed();
    },
    keep(uids) {
      core.keepBudgets(uids);
      changed();
    },
  };
}

function claimStore(pods: PodStore): Store<Objects['persistentvolumeclaims']> {
  return {
    set(claim) {
      pods.refresh(pods.volumes.setClaim(claim));
      return claimKey(claim.metadata);
    },
    remove: (claim) => pods.refresh(pods.volumes.removeClaim(claim)),
    keep: (claims) => pods.refresh(pods.volumes.keepClaims(claims)),
  };
}

function volumeStore(pods: PodStore): Store<Objects['persistentvolumes']> {
  return {
    set(volume) {
      pods.refresh(pods.volumes.setVolume(volume));
      return volume.metadata?.name ?? '';
    },
    remove: (volume) => pods.refresh(pods.volumes.removeVolume(volume)),
    keep: (names) => pods.refresh(pods.volumes.keepVolumes(names)),
  };
}

function classStore(pods: PodStore): Store<Objects['storageclasses']> {
  return {
    set(storageClass) {
      pods.refresh(pods.volumes.setClass(storageClass));
      return storageClass.metadata?.name ?? '';
    },
    remove: (storageClass) => pods.refresh(pods.volumes.removeClass(storageClass)),
    keep: (names) => pods.refresh(pods.volumes.keepClasses(names)),
  };
}
