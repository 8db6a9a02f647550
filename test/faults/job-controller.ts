import { ApiStore } from '../../src/demo/cluster/api-store.js';
import { Collection } from '../../src/demo/cluster/collection.js';
import { holdsRoom, isFinished, keyOf, timestamp, type Pod } from '../../src/demo/cluster/objects.js';
import { jsonPatched, merged } from '../../src/demo/cluster/patch.js';
import { holdingPatch } from '../../src/http/webhook/holding.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import type { JobPatch } from '../../src/kube/api/cluster.js';
import { manifestOf } from './manifest.js';
import type { Job } from './plan.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

/** A model API server that serves Jobs too. */
export class StoreWithJobs extends ApiStore {
  readonly jobs = new Collection<any>('jobs', this.revision);

  patchJob(key: string, uid: string, version: string | undefined, { suspend, annotations }: JobPatch): void {
    const job = this.jobs.get(key);
    if (job.metadata.uid !== uid || (version ?? job.metadata.resourceVersion) !== job.metadata.resourceVersion)
      throw new ApiError(409, 'the object has been modified');
    this.jobs.put(merged(job, { metadata: { annotations }, spec: suspend === undefined ? {} : { suspend } }));
  }
}

/** Submits Jobs through the webhook, and does as the Job controller does: late at times, and with no back-off. */
export class JobController {
  /** By name: the Jobs that exist and are not complete. */
  readonly open = new Map<string, Job>();
  readonly #world: World;
  readonly #store: StoreWithJobs;
  readonly #replicas: readonly Replica[];
  /** By Job: the names of its pods that have succeeded. */
  readonly #done = new Map<string, Set<string>>();
  #made = 0;

  constructor(world: World, replicas: readonly Replica[]) {
    this.#world = world;
    this.#store = world.store as StoreWithJobs;
    this.#replicas = replicas;
    const { clock, dice } = world.env;
    const later = (name?: string) => clock.after(dice.pick([10, 10, 1000, 8000]), () => this.#sync(name));
    this.#store.jobs.subscribe(({ object }) => later(object.metadata.name));
    this.#store.pods.subscribe(({ type, object }) => {
      const { name, labels: { job = '' } = {} } = object.metadata;
      if (type === 'MODIFIED' && object.status.phase === 'Running') this.#endLater(object);
      if (object.status.phase === 'Succeeded' && !object.metadata.deletionTimestamp) this.#done.get(job)?.add(name);
      if (type === 'DELETED' || isFinished(object)) later(job);
    });
  }

  /** The webhook for Jobs fails open. */
  submit(job: Job, spec: object = {}): void {
    const { env } = this.#world;
    const { name, namespace } = job;
    const { metadata, spec: podSpec } = manifestOf(job, '');
    const template = { metadata: { labels: metadata.labels, annotations: metadata.annotations }, spec: podSpec };
    const object = { metadata: { name, namespace }, spec: { parallelism: job.pods, template, ...spec } };
    const { runtime } = this.#webhook() ?? {};
    const patch = runtime ? holdingPatch({ operation: 'CREATE', object, namespace } as any, runtime as any) : [];
    if (patch.length > 0) env.count('held Job');
    const creationTimestamp = timestamp(env.clock.now());
    this.open.set(name, job);
    this.#done.set(name, new Set());
    const own = { metadata: { uid: `uid-of-${name}`, creationTimestamp }, status: {} };
    this.#store.jobs.put(merged(jsonPatched(object, patch), own));
  }

  /** As its owner would. */
  edit(job: Job, patch: object): void {
    const object = this.open.has(job.name) && this.#store.jobs.find(keyOf(job));
    if (object) this.#store.jobs.put(merged(object, patch));
  }

  delete(job: Job): void {
    this.open.delete(job.name);
    this.#store.jobs.remove(keyOf(job));
    for (const pod of this.#podsOf(job)) this.#store.deletePod(keyOf(pod.metadata));
  }

  #sync(name = ''): void {
    const [job, store, { clock }] = [this.open.get(name), this.#store, this.#world.env];
    if (!job) return;
    const object = store.jobs.get(keyOf(job));
    const succeeded = this.#done.get(name)!.size;
    const wanted = object.spec.suspend ? 0 : Math.max(0, object.spec.parallelism - succeeded);
    const active = this.#podsOf(job).filter((pod) => !isFinished(pod) && !pod.metadata.deletionTimestamp);
    for (const pod of active.splice(wanted)) store.deletePod(keyOf(pod.metadata));
    while (active.length < wanted) {
      const webhook = this.#webhook();
      if (!webhook) return void clock.after(1000, () => this.#sync(name));
      const pod = manifestOf(job, `${name}-${this.#made++}`);
      const owner = { apiVersion: 'batch/v1', kind: 'Job', name, uid: object.metadata.uid, controller: true };
      active.push(store.createPod(webhook.admit(merged(pod, { metadata: { ownerReferences: [owner] } }))));
    }
    const isComplete = !object.spec.suspend && wanted === 0;
    const startTime = object.status.startTime ?? (object.spec.suspend ? undefined : timestamp(clock.now()));
    const conditions = isComplete ? [{ type: 'Complete', status: 'True' }] : undefined;
    const status = { active: active.length || undefined, succeeded: succeeded || undefined, startTime, conditions };
    if (isComplete) this.open.delete(name);
    if (JSON.stringify(status) !== JSON.stringify(object.status)) store.jobs.put({ ...object, status });
  }

  #endLater({ metadata }: Pod): void {
    this.#world.env.clock.after(this.open.get(metadata.labels?.job ?? '')?.runsFor ?? 0, () => {
      const pod = this.#store.pods.find(keyOf(metadata));
      if (pod && holdsRoom(pod) && !pod.metadata.deletionTimestamp)
        this.#store.pods.put({ ...pod, status: { ...pod.status, phase: 'Succeeded' } });
    });
  }

  #podsOf({ name }: Job): Pod[] {
    return this.#store.pods.all().filter(({ metadata }) => metadata.labels?.job === name);
  }

  #webhook() {
    const answering = this.#replicas.map(({ bobbin }) => bobbin).filter(({ responsive }) => responsive);
    return answering.length > 0 ? this.#world.env.dice.pick(answering) : undefined;
  }
}
