import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../kube/api/api-error.js';
import type { Clock } from '../../kube/api/clock.js';
import { Collection, type Revision } from './collection.js';
import {
  isFinished,
  keyOf,
  timestamp,
  type ApiObject,
  type Node,
  type NodeMetrics,
  type Pod,
  type Strings,
} from './objects.js';
import { merged } from './patch.js';

export interface Binding {
  readonly metadata: { readonly uid?: string; readonly annotations?: Strings };
  readonly target: { readonly name: string };
}

export interface Eviction {
  readonly deleteOptions?: { readonly preconditions?: { readonly uid?: string }; readonly dryRun?: readonly string[] };
}

/** Stands in for the Events' time to live. */
const MAX_EVENTS = 500;

/** A model of the API server: its objects, and the rules of the pod verbs that Bobbin uses. Keys are `namespace/name`. */
export class ApiStore {
  readonly revision: Revision = { current: 1 };
  readonly pods = new Collection<Pod>('pods', this.revision);
  readonly nodes = new Collection<Node>('nodes', this.revision);
  readonly nodeMetrics = new Collection<NodeMetrics>('nodes.metrics.k8s.io', this.revision);
  readonly events = new Collection<ApiObject>('events', this.revision);
  readonly leases = new Collection<ApiObject & { readonly spec: object }>('leases', this.revision);
  readonly namespaces = new Collection<ApiObject>('namespaces', this.revision);
  readonly limitranges = new Collection<ApiObject>('limitranges', this.revision);
  readonly resourcequotas = new Collection<ApiObject>('resourcequotas', this.revision);
  readonly persistentvolumeclaims = new Collection<ApiObject>('persistentvolumeclaims', this.revision);
  readonly persistentvolumes = new Collection<ApiObject>('persistentvolumes', this.revision);
  readonly storageclasses = new Collection<ApiObject>('storageclasses', this.revision);
  readonly poddisruptionbudgets = new Collection<ApiObject>('poddisruptionbudgets', this.revision);
  /** Keys of the pods that a disruption budget shields from eviction. */
  readonly shielded = new Set<string>();
  readonly #clock: Clock;
  #uids = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Stores a pod that has passed admission. */
  createPod(pod: Pod): Pod {
    const key = keyOf(pod.metadata);
    if (this.pods.find(key)) throw new ApiError(409, `pods "${pod.metadata.name}" already exists`);
    const uid = `00000000-0000-4000-8000-${String(++this.#uids).padStart(12, '0')}`;
    return this.pods.put({
      ...pod,
      metadata: { ...pod.metadata, uid, creationTimestamp: timestamp(this.#clock.now()) },
    });
  }

  /** Of the spec, gates may be removed, and a deadline added or lowered. */
  patchPod(key: string, patch: object): Pod {
    const [old, pod] = this.#patch(key, patch);
    const { schedulingGates: gates = [], activeDeadlineSeconds: limit, ...spec } = pod.spec;
    const { schedulingGates: oldGates = [], activeDeadlineSeconds: oldLimit, ...oldSpec } = old.spec;
    if (gates.some(({ name }) => !oldGates.some((gate) => gate.name === name))) {
      throw new ApiError(422, 'spec.schedulingGates: Forbidden: only deletion is allowed');
    }
    if ((limit ?? Infinity) > (oldLimit ?? Infinity)) {
      throw new ApiError(422, 'spec.activeDeadlineSeconds: Invalid value: it may only be lowered');
    }
    if (!isDeepStrictEqual(spec, oldSpec)) throw new ApiError(422, 'spec: Forbidden: pod updates may not change it');
    const isSameSpec = gates.length === oldGates.length && limit === oldLimit;
    if (isSameSpec && isDeepStrictEqual(pod.metadata, old.metadata)) return old;
    const ungated = limit === undefined ? oldSpec : { ...oldSpec, activeDeadlineSeconds: limit };
    return this.pods.put({ ...old, metadata: pod.metadata, spec: gates.length > 0 ? pod.spec : ungated });
  }

  /** The resize subresource drops every change but that to the containers. */
  resize(key: string, patch: object): Pod {
    const [old, { spec }] = this.#patch(key, patch);
    if (isDeepStrictEqual(spec.containers, old.spec.containers)) return old;
    return this.pods.put({ ...old, spec: { ...old.spec, containers: spec.containers } });
  }

  bind(key: string, { metadata: { uid, annotations }, target }: Binding): void {
    const pod = this.#podWithUid(key, uid);
    const { name } = pod.metadata;
    if (pod.metadata.deletionTimestamp)
      throw new ApiError(409, `pod ${name} is being deleted, cannot be assigned to a host`);
    if (pod.spec.nodeName) throw new ApiError(409, `pod ${name} is already assigned to node "${pod.spec.nodeName}"`);
    if (pod.spec.schedulingGates?.length) throw new ApiError(409, `pod ${name} has non-empty .spec.schedulingGates`);
    this.pods.put({
      ...pod,
      metadata: { ...pod.metadata, annotations: { ...pod.metadata.annotations, ...annotations } },
      spec: { ...pod.spec, nodeName: target.name },
      status: { ...pod.status, conditions: [{ type: 'PodScheduled', status: 'True' }] },
    });
  }

  evict(key: string, { deleteOptions }: Eviction): void {
    const pod = this.#podWithUid(key, deleteOptions?.preconditions?.uid);
    if (this.shielded.has(key) && pod.status.phase === 'Running' && !pod.metadata.deletionTimestamp) {
      throw new ApiError(429, "Cannot evict pod as it would violate the pod's disruption budget.", {
        causes: ['DisruptionBudget'],
      });
    }
    if (!deleteOptions?.dryRun?.length) this.deletePod(key);
  }

  /** A pod that holds room is only marked: its kubelet removes it. */
  deletePod(key: string): void {
    const pod = this.pods.find(key);
    if (!pod?.spec.nodeName || isFinished(pod)) return this.pods.remove(key);
    if (pod.metadata.deletionTimestamp) return;
    const grace = pod.spec.terminationGracePeriodSeconds ?? 30;
    const deletionTimestamp = timestamp(this.#clock.now() + grace * 1000);
    this.pods.put({ ...pod, metadata: { ...pod.metadata, deletionTimestamp, deletionGracePeriodSeconds: grace } });
  }

  createEvent(event: ApiObject): ApiObject {
    if (this.events.find(keyOf(event.metadata)))
      throw new ApiError(409, `events "${event.metadata.name}" already exists`);
    const oldest = this.events.size >= MAX_EVENTS ? this.events.all()[0] : undefined;
    if (oldest) this.events.remove(keyOf(oldest.metadata));
    return this.events.put(event);
  }

  #patch(key: string, patch: object): [old: Pod, patched: Pod] {
    const old = this.pods.get(key);
    const pod = merged(old, patch);
    if (pod.metadata.resourceVersion !== old.metadata.resourceVersion) {
      throw new ApiError(409, 'the object has been modified; please apply your changes to the latest version');
    }
    if (pod.metadata.uid !== old.metadata.uid) {
      throw new ApiError(422, `metadata.uid: Invalid value: "${pod.metadata.uid}": field is immutable`, {
        causes: ['FieldValueInvalid'],
      });
    }
    return [old, pod];
  }

  #podWithUid(key: string, uid: string | undefined): Pod {
    const pod = this.pods.get(key);
    if (uid === undefined || uid === pod.metadata.uid) return pod;
    throw new ApiError(
      409,
      `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${pod.metadata.uid}`,
    );
  }
}
