import type {
  NodeMetric,
  ResourceV1ResourceClaim,
  V1ConfigMap,
  V1DeviceClass,
  V1Job,
  V1Lease,
  V1LimitRange,
  V1Namespace,
  V1Node,
  V1ObjectMeta,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1Pod,
  V1PodDisruptionBudget,
  V1PriorityClass,
  V1ResourceQuota,
  V1ResourceSlice,
  V1RuntimeClass,
  V1StorageClass,
} from '@kubernetes/client-node';
import type { Owner, PodRef } from '../../core/values/pod-spec.js';
import type { ApiError } from './api-error.js';
import type { Cancel } from './clock.js';

/** A write is applied within this many milliseconds of its call, or never. A new leader waits this long. */
export const WRITE_DEADLINE = 3000;

/** Any resource of an API group, as kubectl names it: `plural.version.group`. */
export type GroupResource = `${string}.${string}.${string}`;

/** What is listed and watched. Objects are the API server's JSON: times are strings, whatever their types say. */
export interface Objects {
  pods: V1Pod;
  nodes: V1Node;
  namespaces: V1Namespace;
  limitranges: V1LimitRange;
  resourcequotas: V1ResourceQuota;
  persistentvolumeclaims: V1PersistentVolumeClaim;
  persistentvolumes: V1PersistentVolume;
  storageclasses: V1StorageClass;
  poddisruptionbudgets: V1PodDisruptionBudget;
  resourceclaims: ResourceV1ResourceClaim;
  resourceslices: V1ResourceSlice;
  deviceclasses: V1DeviceClass;
  jobs: V1Job;
  priorityclasses: V1PriorityClass;
  runtimeclasses: V1RuntimeClass;
  leases: V1Lease;
  configmaps: V1ConfigMap;
  [other: GroupResource]: { readonly metadata?: V1ObjectMeta };
}
export type Resource = keyof Objects;

export interface ObjectName {
  readonly namespace: string;
  readonly name: string;
}

/** A ConfigMap's, with each value in base64. */
export type BinaryData = Readonly<Record<string, string>>;

export interface JobPatch {
  readonly suspend?: boolean;
  /** `null` removes an annotation. */
  readonly annotations: Readonly<Record<string, string | null>>;
}

export interface ListQuery {
  readonly namespace?: string;
  readonly only?: ObjectName;
  readonly next?: string;
}

export interface Page<T> {
  readonly items: readonly T[];
  /** The list's resourceVersion. */
  readonly version: string;
  /** The token of the next page, if there is one. */
  readonly next?: string;
}

/** A bookmark's object holds only `metadata.resourceVersion`. */
export interface WatchEvent<T> {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

export interface Watcher<T> {
  event(event: WatchEvent<T>): void;
  /** Called once, unless the watch is cancelled first. An ERROR event, such as 410, arrives here. */
  end(error?: ApiError): void;
}

/** Whose Event it is: the owner's if there is one, and then it only relates to the pod. An owner may have no pod. */
export type EventSubject =
  | { readonly pod: PodRef; readonly owner?: Owner }
  | { readonly pod?: undefined; readonly owner: Owner & { readonly namespace: string } };

export type Notice = EventSubject & {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly action: string;
  readonly note: string;
};

/** Its name is unique, so that a repeated write makes no second Event. */
export type PodEvent = Notice & { readonly name: string; readonly at: number };

/** The pod, or the owner that has none. */
export function refOf(subject: EventSubject): PodRef {
  return subject.pod ? subject.pod : subject.owner;
}

/**
 * The API server, one call a method: no retries, no queueing. Every promise settles within a deadline, and rejects
 * with an `ApiError`. Every write to a pod has its UID as a precondition: 404 if no pod has the name, 409 or 422 if
 * another pod has.
 */
export interface Cluster {
  /** One page of a consistent list, across namespaces, of one `namespace` or of `only` one object. */
  list<R extends Resource>(resource: R, query: ListQuery): Promise<Page<Objects[R]>>;
  /** The changes after `version`. A healthy watch gives an event or ends at least every 30 s. */
  watch<R extends Resource>(
    resource: R,
    query: { only?: ObjectName; version: string },
    watcher: Watcher<Objects[R]>,
  ): Cancel;
  getPod(pod: ObjectName): Promise<V1Pod>;
  getJob(job: ObjectName): Promise<V1Job>;
  /** The API server's `gitVersion`. */
  serverVersion(): Promise<string>;
  /** 404 or 503 where metrics.k8s.io is not served. */
  nodeMetrics(): Promise<readonly NodeMetric[]>;

  /** Removes Bobbin's gate and no other. It succeeds if the gate is gone already. */
  removeGate(pod: PodRef): Promise<void>;
  /** Sets `status.nominatedNodeName`, the node that kube-scheduler tries first. */
  nominate(pod: PodRef, node: string): Promise<void>;
  /** Removes it. 409 if the pod is no longer at that resourceVersion. */
  clearNomination(pod: PodRef, version: string): Promise<void>;
  /** Sets `activeDeadlineSeconds` and the annotations. 409 if the pod is no longer at that resourceVersion. */
  limit(pod: PodRef, version: string, seconds: number, annotations: Readonly<Record<string, string>>): Promise<void>;
  /** `null` removes an annotation. 409 if a resourceVersion is given, and the pod is no longer at it. */
  annotate(pod: PodRef, annotations: Readonly<Record<string, string | null>>, version?: string): Promise<void>;
  /** The annotations land on the pod in the same write. 409 if it is bound, gated or being deleted. */
  bind(pod: PodRef, node: string, annotations: Readonly<Record<string, string>>): Promise<void>;
  /**
   * 429 with the cause `DisruptionBudget` if a budget forbids it. 409 if the pod is no longer at a given version.
   * `graceSeconds` also shortens the grace of a pod that is being deleted.
   */
  evict(pod: PodRef, dryRun: boolean, version?: string, graceSeconds?: number): Promise<void>;
  /**
   * Removes the Job controller's finalizer. The Job with the UID `detachFrom` stays an owner but is no longer the
   * controller; without one, the pod is marked as untracked. Gives the pod's new resourceVersion, or 409 if it is no
   * longer at the given one.
   */
  untrack(pod: PodRef, version: string, detachFrom?: string): Promise<string>;
  /** Undoes either. 409 if the pod is no longer at that resourceVersion. */
  track(pod: PodRef, version: string, jobUid: string): Promise<void>;
  /** A strategic merge patch of pods/resize. 404 also where the cluster lacks that subresource. */
  resize(pod: PodRef, patch: object): Promise<void>;
  /** Clears a ResourceClaim's allocation and reservations. 409 if it is no longer at that resourceVersion. */
  deallocate(claim: ObjectName & { readonly version: string }): Promise<void>;
  /** 409 if a resourceVersion is given, and the Job is no longer at it. */
  patchJob(job: PodRef, version: string | undefined, patch: JobPatch): Promise<void>;
  createEvent(event: PodEvent): Promise<void>;
  /** `null` removes an annotation. 409 if the node is no longer at that resourceVersion. */
  annotateNode(name: string, version: string, annotations: Readonly<Record<string, string | null>>): Promise<void>;

  /** 409 if the name is taken. */
  create(resource: 'podtemplates' | GroupResource, namespace: string, object: object): Promise<void>;
  /** It succeeds if the object is gone already. */
  delete(resource: 'podtemplates' | GroupResource, object: ObjectName): Promise<void>;

  /** 404 if there is no such ConfigMap. */
  binaryData(configMap: ObjectName): Promise<BinaryData>;
  /** Sets those keys and leaves others' alone. It creates the ConfigMap if need be. */
  applyBinaryData(configMap: ObjectName, data: BinaryData): Promise<void>;
}
