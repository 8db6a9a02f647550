import {
  BatchV1Api,
  CoreV1Api,
  createConfiguration,
  EventsV1Api,
  HttpMethod,
  type KubeConfig,
  type NodeMetric,
  type RequestContext,
  ResourceV1Api,
  ResponseContext,
  SelfDecodingBody,
  ServerConfiguration,
  type V1ConfigMap,
  type V1Job,
  type V1ListMeta,
  V1MicroTime,
  type V1Pod,
  wrapHttpLibrary,
} from '@kubernetes/client-node';
import type { PodRef } from '../../core/values/pod-spec.js';
import { GATE, MANAGER, UNTRACKED } from '../names.js';
import { JOB_TRACKING } from '../objects/job-tracking.js';
import { ApiError, NO_REPLY } from './api-error.js';
import type { Cancel } from './clock.js';
import { refOf, WRITE_DEADLINE } from './cluster.js';
import type {
  BinaryData,
  Cluster,
  GroupResource,
  JobPatch,
  ListQuery,
  ObjectName,
  Objects,
  Page,
  PodEvent,
  Resource,
  Watcher,
} from './cluster.js';
import { Transport } from './transport.js';
import { openWatch } from './watch-stream.js';

const PAGE_SIZE = 500;
const WATCH_SECONDS = 30;
const DEADLINES = { write: WRITE_DEADLINE, get: 5000, list: 60_000, watch: (WATCH_SECONDS + 30) * 1000 };
/** The API server's limit on an Event's note, in bytes. */
const NOTE_LIMIT = 1024;

const GROUPS: Partial<Record<Resource | 'podtemplates', string>> = {
  deviceclasses: '/apis/resource.k8s.io/v1',
  jobs: '/apis/batch/v1',
  priorityclasses: '/apis/scheduling.k8s.io/v1',
  runtimeclasses: '/apis/node.k8s.io/v1',
  leases: '/apis/coordination.k8s.io/v1',
  poddisruptionbudgets: '/apis/policy/v1',
  resourceclaims: '/apis/resource.k8s.io/v1',
  resourceslices: '/apis/resource.k8s.io/v1',
  storageclasses: '/apis/storage.k8s.io/v1',
};

const PATCH_HEADERS = {
  'Content-Type': 'application/strategic-merge-patch+json',
  Accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json',
};
const UNREAD = new SelfDecodingBody(Promise.resolve(Buffer.from('{}')));

export interface KubeClusterOptions {
  /** Names this replica in its Events. */
  readonly instance?: string;
  readonly deadlines?: Partial<typeof DEADLINES>;
}

/**
 * The real API server. Writes go through the client's generated API. Reads are parsed as plain JSON, since the
 * client's deserializer copies every object and drops the fields that are newer than it.
 */
export class KubeCluster implements Cluster {
  readonly #transport: Transport;
  readonly #core: CoreV1Api;
  readonly #batch: BatchV1Api;
  readonly #events: EventsV1Api;
  readonly #devices: ResourceV1Api;
  readonly #instance: string;
  readonly #deadlines: typeof DEADLINES;

  /** `load` is called again when the API server rejects the credentials. */
  constructor(load: () => KubeConfig, { instance = 'bobbin', deadlines }: KubeClusterOptions = {}) {
    this.#transport = new Transport(load);
    this.#instance = instance;
    this.#deadlines = { ...DEADLINES, ...deadlines };
    const configuration = createConfiguration({
      baseServer: new ServerConfiguration(this.server, {}),
      httpApi: wrapHttpLibrary({ send: (request) => this.#write(request) }),
    });
    this.#core = new CoreV1Api(configuration);
    this.#batch = new BatchV1Api(configuration);
    this.#events = new EventsV1Api(configuration);
    this.#devices = new ResourceV1Api(configuration);
  }

  get server(): string {
    return this.#transport.server;
  }

  async list<R extends Resource>(resource: R, query: ListQuery): Promise<Page<Objects[R]>> {
    const path = pathOf(resource, query, { limit: `${PAGE_SIZE}`, ...(query.next && { continue: query.next }) });
    const deadline = query.only ? this.#deadlines.get : this.#deadlines.list;
    const { items, metadata } = await this.#read<{ items?: Objects[R][]; metadata?: V1ListMeta & Paged }>(
      path,
      deadline,
    );
    if (!metadata?.resourceVersion) throw new ApiError(NO_REPLY, `the reply is not a list of ${resource}`);
    return { items: items ?? [], version: metadata.resourceVersion, next: metadata.continue || undefined };
  }

  watch<R extends Resource>(
    resource: R,
    { only, version }: { only?: ObjectName; version: string },
    watcher: Watcher<Objects[R]>,
  ): Cancel {
    const path = pathOf(
      resource,
      { only },
      {
        watch: 'true',
        resourceVersion: version,
        allowWatchBookmarks: 'true',
        timeoutSeconds: `${WATCH_SECONDS}`,
      },
    );
    const call = { method: 'GET', url: this.server + path, deadline: this.#deadlines.watch };
    return openWatch(this.#transport, call, watcher);
  }

  getPod(pod: ObjectName): Promise<V1Pod> {
    return this.#read(pathOfObject('pods', pod), this.#deadlines.get);
  }

  getJob(job: ObjectName): Promise<V1Job> {
    return this.#read(pathOfObject('jobs', job, '/apis/batch/v1'), this.#deadlines.get);
  }

  /** Such as `v1.34.1-eks-113cf36`. */
  async serverVersion(): Promise<string> {
    return (await this.#read<{ gitVersion?: string }>('/version', this.#deadlines.get)).gitVersion ?? '';
  }

  async nodeMetrics(): Promise<readonly NodeMetric[]> {
    const list = await this.#read<{ items?: NodeMetric[] }>('/apis/metrics.k8s.io/v1beta1/nodes', this.#deadlines.list);
    return list.items ?? [];
  }

  async removeGate({ namespace, name, uid }: PodRef): Promise<void> {
    const body = { metadata: { uid }, spec: { schedulingGates: [{ $patch: 'delete', name: GATE }] } };
    await this.#core.patchNamespacedPod({ namespace, name, body });
  }

  async nominate({ namespace, name, uid }: PodRef, nominatedNodeName: string): Promise<void> {
    const body = { metadata: { uid }, status: { nominatedNodeName } };
    await this.#core.patchNamespacedPodStatus({ namespace, name, body });
  }

  async clearNomination({ namespace, name, uid }: PodRef, resourceVersion: string): Promise<void> {
    const body = { metadata: { uid, resourceVersion }, status: { nominatedNodeName: null } };
    await this.#core.patchNamespacedPodStatus({ namespace, name, body });
  }

  async limit(
    pod: PodRef,
    resourceVersion: string,
    seconds: number,
    annotations: Readonly<Record<string, string>>,
  ): Promise<void> {
    const { namespace, name, uid } = pod;
    const body = { metadata: { uid, resourceVersion, annotations }, spec: { activeDeadlineSeconds: seconds } };
    await this.#core.patchNamespacedPod({ namespace, name, body });
  }

  async annotate(
    pod: PodRef,
    annotations: Readonly<Record<string, string | null>>,
    resourceVersion?: string,
  ): Promise<void> {
    const { namespace, name, uid } = pod;
    await this.#core.patchNamespacedPod({ namespace, name, body: { metadata: { uid, resourceVersion, annotations } } });
  }

  async bind(pod: PodRef, node: string, annotations: Readonly<Record<string, string>>): Promise<void> {
    const { namespace, name, uid } = pod;
    const metadata = { namespace, name, uid, annotations };
    const body = { apiVersion: 'v1', kind: 'Binding', metadata, target: { kind: 'Node', name: node } };
    await this.#core.createNamespacedPodBinding({ namespace, name, body });
  }

  async evict(
    { namespace, name, uid }: PodRef,
    dryRun: boolean,
    resourceVersion?: string,
    gracePeriodSeconds?: number,
  ): Promise<void> {
    const deleteOptions = {
      preconditions: { uid, resourceVersion },
      gracePeriodSeconds,
      ...(dryRun && { dryRun: ['All'] }),
    };
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name }, deleteOptions };
    await this.#core.createNamespacedPodEviction({ namespace, name, body, dryRun: dryRun ? 'All' : undefined });
  }

  /** Not through the generated API, whose replies are left unread. */
  async untrack(pod: PodRef, resourceVersion: string, detachFrom?: string): Promise<string> {
    const deadline = this.#deadlines.write;
    const metadata = {
      uid: pod.uid,
      resourceVersion,
      ...(detachFrom
        ? { ownerReferences: [{ uid: detachFrom, controller: false }] }
        : { annotations: { [UNTRACKED]: 'true' } }),
      '$deleteFromPrimitiveList/finalizers': [JOB_TRACKING],
    };
    const reply = await this.#transport.send({
      method: 'PATCH',
      url: `${this.server}${pathOfObject('pods', pod)}?timeout=${deadline}ms`,
      headers: PATCH_HEADERS,
      body: JSON.stringify({ metadata }),
      deadline,
    });
    const version = jsonOf<V1Pod>(reply, `PATCH of pod ${pod.name}`).metadata?.resourceVersion;
    if (!version) throw new ApiError(NO_REPLY, `the reply to PATCH of pod ${pod.name} has no resourceVersion`);
    return version;
  }

  async track({ namespace, name, uid }: PodRef, resourceVersion: string, jobUid: string): Promise<void> {
    const metadata = {
      uid,
      resourceVersion,
      ownerReferences: [{ uid: jobUid, controller: true }],
      annotations: { [UNTRACKED]: null },
      finalizers: [JOB_TRACKING],
    };
    await this.#core.patchNamespacedPod({ namespace, name, body: { metadata } });
  }

  async resize({ namespace, name, uid }: PodRef, patch: { metadata?: object }): Promise<void> {
    const body = { ...patch, metadata: { ...patch.metadata, uid } };
    await this.#core.patchNamespacedPodResize({ namespace, name, body });
  }

  async deallocate({ namespace, name, version }: ObjectName & { readonly version: string }): Promise<void> {
    const status = { allocation: null, reservedFor: null, devices: null };
    const body = { metadata: { resourceVersion: version }, status };
    await this.#devices.patchNamespacedResourceClaimStatus({ namespace, name, body });
  }

  async patchJob(job: PodRef, resourceVersion: string | undefined, { suspend, annotations }: JobPatch): Promise<void> {
    const { namespace, name, uid } = job;
    const body = { metadata: { uid, resourceVersion, annotations }, spec: { suspend } };
    await this.#batch.patchNamespacedJob({ namespace, name, body });
  }

  async createEvent(event: PodEvent): Promise<void> {
    const { name, pod, owner, type, reason, action, note, at } = event;
    const { namespace } = refOf(event);
    const ofPod = pod && { apiVersion: 'v1', kind: 'Pod', namespace, name: pod.name, uid: pod.uid };
    await this.#events.createNamespacedEvent({
      namespace,
      body: {
        apiVersion: 'events.k8s.io/v1',
        kind: 'Event',
        metadata: { namespace, name },
        ...(owner ? { regarding: { ...owner, namespace }, related: ofPod } : { regarding: ofPod }),
        eventTime: new V1MicroTime(at),
        reportingController: 'bobbin',
        reportingInstance: this.#instance,
        type,
        reason,
        action,
        note: note.slice(0, new TextEncoder().encodeInto(note, new Uint8Array(NOTE_LIMIT)).read),
      },
    });
  }

  async annotateNode(
    name: string,
    resourceVersion: string,
    annotations: Readonly<Record<string, string | null>>,
  ): Promise<void> {
    await this.#core.patchNode({ name, body: { metadata: { resourceVersion, annotations } } });
  }

  async create(resource: 'podtemplates' | GroupResource, namespace: string, object: object): Promise<void> {
    const deadline = this.#deadlines.write;
    const url = this.server + pathOf(resource, { namespace }, { timeout: `${deadline}ms` });
    const headers = { 'Content-Type': 'application/json' };
    await this.#transport.send({ method: 'POST', url, headers, body: JSON.stringify(object), deadline });
  }

  async delete(resource: 'podtemplates' | GroupResource, { namespace, name }: ObjectName): Promise<void> {
    const deadline = this.#deadlines.write;
    const path = pathOf(resource, { namespace }, { timeout: `${deadline}ms` }, `/${encodeURIComponent(name)}`);
    await this.#transport.send({ method: 'DELETE', url: this.server + path, deadline }).catch((error: unknown) => {
      if (ApiError.from(error).status !== 404) throw error;
    });
  }

  async binaryData(configMap: ObjectName): Promise<BinaryData> {
    const path = pathOfObject('configmaps', configMap);
    const { kind, binaryData } = await this.#read<V1ConfigMap>(path, this.#deadlines.get);
    if (kind !== 'ConfigMap') throw new ApiError(NO_REPLY, `the reply to GET ${path} is not a ConfigMap`);
    return binaryData ?? {};
  }

  /** A server-side apply, since RBAC can hold that to one name even when it creates, as it cannot a POST. */
  async applyBinaryData({ namespace, name }: ObjectName, binaryData: BinaryData): Promise<void> {
    const deadline = this.#deadlines.write;
    const query = new URLSearchParams({ fieldManager: MANAGER, force: 'true', timeout: `${deadline}ms` });
    await this.#transport.send({
      method: 'PATCH',
      url: `${this.server}${pathOfObject('configmaps', { namespace, name })}?${query.toString()}`,
      headers: { ...PATCH_HEADERS, 'Content-Type': 'application/apply-patch+yaml' },
      body: JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, binaryData }),
      deadline,
    });
  }

  close(): void {
    this.#transport.close();
  }

  async #read<T>(path: string, deadline: number): Promise<T> {
    return jsonOf(await this.#transport.send({ method: 'GET', url: this.server + path, deadline }), `GET ${path}`);
  }

  /** The API server is told the deadline too, so that it drops a write that Bobbin has stopped waiting for. */
  async #write(request: RequestContext): Promise<ResponseContext> {
    const deadline = this.#deadlines.write;
    const method = request.getHttpMethod();
    request.setQueryParam('timeout', `${deadline}ms`);
    const headers = method === HttpMethod.PATCH ? PATCH_HEADERS : { 'Content-Type': 'application/json' };
    await this.#transport.send({ method, url: request.getUrl(), headers, body: request.getBody() as string, deadline });
    return new ResponseContext(200, { 'content-type': 'application/json' }, UNREAD);
  }
}

/** The client's models call this field `_continue`. */
interface Paged {
  readonly continue?: string;
}

function jsonOf<T>(reply: Buffer, call: string): T {
  try {
    return JSON.parse(reply.toString()) as T;
  } catch {
    throw new ApiError(NO_REPLY, `the reply to ${call} is not JSON`);
  }
}

function pathOfObject(plural: string, { namespace, name }: ObjectName, group = '/api/v1'): string {
  return `${group}/namespaces/${encodeURIComponent(namespace)}/${plural}/${encodeURIComponent(name)}`;
}

function pathOf(
  resource: Resource | 'podtemplates',
  { only, namespace = only?.namespace }: ListQuery,
  parameters: Record<string, string>,
  suffix = '',
): string {
  const [plural, version, ...domain] = resource.split('.');
  const group = version ? `/apis/${domain.join('.')}/${version}` : (GROUPS[resource] ?? '/api/v1');
  const scope = namespace === undefined ? '' : `/namespaces/${encodeURIComponent(namespace)}`;
  const query = new URLSearchParams({ ...parameters, ...(only && { fieldSelector: `metadata.name=${only.name}` }) });
  return `${group}${scope}/${plural}${suffix}?${query.toString()}`;
}
