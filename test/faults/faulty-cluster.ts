import type { PodRef } from '../../src/core/values/pod-spec.js';
import type { ApiStore } from '../../src/demo/cluster/api-store.js';
import { keyOf, timestamp } from '../../src/demo/cluster/objects.js';
import { ApiError, NO_REPLY } from '../../src/kube/api/api-error.js';
import type { Clock } from '../../src/kube/api/clock.js';
import {
  WRITE_DEADLINE,
  type Cluster,
  type JobPatch,
  type ListQuery,
  type ObjectName,
  type PodEvent,
  type Resource,
} from '../../src/kube/api/cluster.js';
import { GATE } from '../../src/kube/names.js';
import type { StoreWithClaims } from './claims.js';
import { faultyWatch } from './faulty-watch.js';
import type { StoreWithJobs } from './job-controller.js';
import type { Environment } from './environment.js';

const CALL_FAULTS = ['slow', 'refused', 'throttled', 'unsent', 'reply lost', 'applied after its error'] as const;

/** One process's connection to the model API server. Calls land by the world's clock, and answer by the process's. */
export class FaultyCluster implements Cluster {
  readonly #store: ApiStore;
  readonly #env: Environment;
  readonly #process: Clock;
  readonly #name: string;

  constructor(store: ApiStore, env: Environment, process: Clock, name: string) {
    this.#store = store;
    this.#env = env;
    this.#process = process;
    this.#name = name;
  }

  list(resource: Resource, { next, only }: ListQuery): Promise<any> {
    if (!(resource in this.#store)) return Promise.reject(new ApiError(404, '404 page not found'));
    return this.call(`list ${resource}`, () => {
      const { items, metadata } = this.#store[resource].list(only ? Infinity : this.#env.dice.pick([3, 10, 500]), next);
      const asked = items.filter((item) => !only || keyOf(item.metadata) === keyOf(only));
      return { items: asked, version: metadata.resourceVersion, next: metadata.continue };
    });
  }

  watch(resource: Resource, { version }: { version: string }, watcher: any) {
    return faultyWatch(this.#store[resource], Number(version), watcher, this.#env, this.#process, this.#name);
  }

  getPod(pod: ObjectName): Promise<any> {
    return this.call(`get ${pod.name}`, () => this.#store.pods.get(keyOf(pod)));
  }

  getJob(job: ObjectName): Promise<any> {
    return this.call(`get job ${job.name}`, () => (this.#store as StoreWithJobs).jobs.get(keyOf(job)));
  }

  patchJob(job: PodRef, version: string | undefined, patch: JobPatch) {
    const apply = () => (this.#store as StoreWithJobs).patchJob(keyOf(job), job.uid, version, patch);
    return this.call(`patch job ${job.name} ${JSON.stringify(patch)}`, apply);
  }

  serverVersion(): Promise<string> {
    return Promise.reject(new ApiError(404, '404 page not found'));
  }

  nodeMetrics(): Promise<any> {
    return this.call('list metrics', () => this.#store.nodeMetrics.all());
  }

  removeGate(pod: PodRef) {
    const patch = { metadata: { uid: pod.uid }, spec: { schedulingGates: [{ $patch: 'delete', name: GATE }] } };
    return this.call(`ungate ${pod.name}`, () => void this.#store.patchPod(keyOf(pod), patch));
  }

  annotate(pod: PodRef, annotations: object) {
    const patch = { metadata: { uid: pod.uid, annotations } };
    const what = `annotate ${pod.name} ${JSON.stringify(annotations)}`;
    return this.call(what, () => void this.#store.patchPod(keyOf(pod), patch));
  }

  limit(pod: PodRef, resourceVersion: string, activeDeadlineSeconds: number, annotations: object) {
    const patch = { metadata: { uid: pod.uid, resourceVersion, annotations }, spec: { activeDeadlineSeconds } };
    return this.call(`limit ${pod.name}`, () => void this.#store.patchPod(keyOf(pod), patch));
  }

  bind(pod: PodRef, node: string, annotations: Record<string, string>) {
    const binding = { metadata: { uid: pod.uid, annotations }, target: { name: node } };
    return this.call(`bind ${pod.name} to ${node}`, () => this.#store.bind(keyOf(pod), binding));
  }

  evict(pod: PodRef, dryRun: boolean, _version?: string, graceSeconds?: number) {
    const deleteOptions = { preconditions: { uid: pod.uid }, dryRun: dryRun ? ['All'] : [] };
    return this.call(`${dryRun ? 'check' : 'evict'} ${pod.name}`, () => {
      this.#store.evict(keyOf(pod), { deleteOptions });
      if (dryRun) return;
      this.#env.count('eviction');
      if (graceSeconds !== undefined) this.#cutGrace(keyOf(pod), graceSeconds);
    });
  }

  #cutGrace(key: string, deletionGracePeriodSeconds: number): void {
    const pod = this.#store.pods.find(key);
    if (!pod || pod.metadata.deletionGracePeriodSeconds! <= deletionGracePeriodSeconds) return;
    const deletionTimestamp = timestamp(this.#env.clock.now() + deletionGracePeriodSeconds * 1000);
    this.#env.count('grace cut short');
    this.#store.pods.put({ ...pod, metadata: { ...pod.metadata, deletionTimestamp, deletionGracePeriodSeconds } });
  }

  resize(pod: PodRef, patch: object) {
    const guarded = { ...patch, metadata: { uid: pod.uid } };
    return this.call(`resize ${pod.name}`, () => void this.#store.resize(keyOf(pod), guarded));
  }

  deallocate(claim: ObjectName & { version: string }) {
    return this.call(`deallocate ${claim.name}`, () => {
      (this.#store as StoreWithClaims).deallocate(claim);
      this.#env.count('cleared claim');
    });
  }

  createEvent({ name, note, ...about }: PodEvent) {
    const pod = (about.pod ?? about.owner)!;
    const event = { metadata: { name, namespace: pod.namespace } };
    return this.call(`event ${pod.name}: ${note}`, () => void this.#store.createEvent(event));
  }

  create(resource: string): never {
    throw new Error(`no plan has a provisioning class, and yet ${resource} were created`);
  }

  delete(resource: string): never {
    throw new Error(`no plan has a provisioning class, and yet ${resource} were deleted`);
  }

  annotateNode(name: string): never {
    throw new Error(`no plan protects nodes, and yet ${name} was annotated`);
  }

  /** Whatever the fault, the call is applied within the write deadline or never, as `Cluster` promises. */
  call<T>(what: string, apply: () => T): Promise<T> {
    const { clock, dice } = this.#env;
    const fault = this.#env.inject(CALL_FAULTS);
    const late = fault === 'slow' || fault === 'applied after its error';
    const arrival = late ? dice.between(50, WRITE_DEADLINE - 50) : dice.between(1, 10);
    this.#env.trace?.(`${this.#name} calls ${what}${fault ? ` (${fault})` : ''}`);
    return new Promise((resolve, reject) => {
      const fail = (delay: number, error: unknown) => void this.#process.after(delay, () => reject(error));
      if (fault === 'refused') return fail(arrival, new ApiError(dice.pick([500, 503, 401]), 'refused'));
      if (fault === 'throttled') return fail(arrival, new ApiError(429, 'throttled', { retryAfter: 1000 }));
      if (fault === 'unsent') return fail(dice.pick([1, WRITE_DEADLINE]), new ApiError(NO_REPLY, 'no connection'));
      if (fault === 'reply lost') fail(dice.pick([20, WRITE_DEADLINE]), new ApiError(NO_REPLY, 'no reply'));
      if (fault === 'applied after its error') fail(20, new ApiError(504, 'a proxy gave up'));
      const answered = !fault || fault === 'slow';
      clock.after(arrival, () => {
        try {
          const result = apply();
          if (answered) this.#process.after(dice.between(1, 10), () => resolve(result));
        } catch (error) {
          if (!(error instanceof ApiError)) throw error;
          this.#env.trace?.(`${this.#name}'s ${what} gets ${error.status} ${error.message}`);
          if (answered) fail(dice.between(1, 10), error);
        }
      });
    });
  }
}
