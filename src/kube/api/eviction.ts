import type { V1OwnerReference, V1Pod } from '@kubernetes/client-node';
import type { PodRef } from '../../core/values/pod-spec.js';
import { awaitsTermination, mayFailOnEviction, trackingJobOf, untrackingJobOf } from '../objects/job-tracking.js';
import { finishOf } from '../objects/pod-status.js';
import { ApiError, NO_REPLY } from './api-error.js';
import type { Cluster } from './cluster.js';

/** How often the calls start over because the pod has changed. */
const CONFLICTS = 3;

/**
 * Evicts one pod, so that no result is lost and no Job counts a failure.
 *
 * A Job's pod first loses the Job controller's finalizer. That cannot come after the eviction, which the controller may
 * count at once. If the eviction is then not made, the finalizer is put back. In case Bobbin dies before that, the same
 * patch does one of two things:
 *
 * - As a rule it detaches the pod: the Job stays an owner, but not the controller. The Job controller adopts such a pod
 *   unless it is being deleted, and restores the finalizer as it does.
 * - A Job that replaces a pod only once it has stopped would not wait for a detached one. Its pod is marked instead, and
 *   the next leader restores the finalizer.
 *
 * Each write is made only at the version that Bobbin last saw. So a pod that finishes, or is adopted, between two
 * writes is not deleted on the strength of what it was before.
 */
export class Eviction {
  readonly #cluster: Cluster;
  readonly #pod: PodRef;
  readonly #mayWrite: () => boolean;
  readonly #graceSeconds: number | undefined;
  #mayBeUntracked = false;

  /** `graceSeconds` cuts the pod's termination grace short, even if it is being deleted already. */
  constructor(cluster: Cluster, pod: PodRef, mayWrite: () => boolean, graceSeconds?: number) {
    this.#graceSeconds = graceSeconds;
    this.#cluster = cluster;
    this.#pod = pod;
    this.#mayWrite = mayWrite;
  }

  /** One attempt, which may be repeated. It rejects with a 404 if the pod has finished, as if it were gone. */
  async send(): Promise<void> {
    try {
      await despiteConflicts(() => this.#evict());
    } catch (thrown) {
      // The Job controller would do this too, but would also start a needless replacement for a pod that has finished.
      if (this.#mayBeUntracked && !ApiError.from(thrown).transient) await this.undo().catch(() => undefined);
      throw thrown;
    }
  }

  /** Has the pod's Job count it again, if an eviction that was not made has left it uncounted. */
  undo(): Promise<void> {
    return despiteConflicts(async () => {
      const { metadata = {} } = await this.#read();
      const job = untrackingJobOf(metadata);
      if (job) await this.#writable.track(this.#pod, metadata.resourceVersion ?? '', job.uid);
    });
  }

  /** Whether the pod is as this eviction would leave it. */
  isShownBy({ metadata = {} }: V1Pod): boolean {
    const isSoonEnough = (metadata.deletionGracePeriodSeconds ?? 0) <= (this.#graceSeconds ?? Infinity);
    return Boolean(metadata.deletionTimestamp) && isSoonEnough;
  }

  async #evict(): Promise<void> {
    const current = await this.#read();
    const { metadata = {} } = current;
    if (this.isShownBy(current)) return;
    if (finishOf(current)) throw new ApiError(404, 'the pod has finished');
    let version = metadata.resourceVersion ?? '';
    const job = metadata.deletionTimestamp ? undefined : trackingJobOf(metadata);
    if (job) {
      const detachFrom = (await this.#mustWait(job)) ? undefined : job.uid;
      this.#mayBeUntracked = true;
      version = await this.#writable.untrack(this.#pod, version, detachFrom);
    }
    await this.#writable.evict(this.#pod, false, version, this.#graceSeconds);
  }

  async #read(): Promise<V1Pod> {
    const current = await this.#cluster.getPod(this.#pod);
    if (current.metadata?.uid !== this.#pod.uid) throw new ApiError(404, 'another pod has the name');
    return current;
  }

  /** False for a Job that cannot be read, since an early replacement does less harm than a failed Job. */
  async #mustWait({ name }: V1OwnerReference): Promise<boolean> {
    try {
      const job = await this.#cluster.getJob({ namespace: this.#pod.namespace, name });
      return awaitsTermination(job) && !mayFailOnEviction(job);
    } catch (thrown) {
      if (ApiError.from(thrown).transient) throw thrown;
      return false;
    }
  }

  /** The right to write may end between the calls of one attempt. */
  get #writable(): Cluster {
    if (!this.#mayWrite()) throw new ApiError(NO_REPLY, 'this replica no longer leads');
    return this.#cluster;
  }
}

async function despiteConflicts(calls: () => Promise<void>): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await calls();
    } catch (thrown) {
      if (ApiError.from(thrown).status !== 409 || conflicts === CONFLICTS) throw thrown;
    }
  }
}
