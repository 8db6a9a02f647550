import type { V1Job, V1LimitRange, V1Pod, V1PriorityClass, V1RuntimeClass } from '@kubernetes/client-node';
import type { Scheduler } from '../core/scheduler.js';
import type { PodRef } from '../core/values/pod-spec.js';
import { JOB } from '../kube/adoption/kinds.js';
import { type Lookup, toOwner } from '../kube/adoption/owner.js';
import { tailOfJob } from '../kube/adoption/parts.js';
import { restartOfJob } from '../kube/adoption/restarts.js';
import { translate, translatedSpec, type Translation } from '../kube/adoption/translation.js';
import type { Store } from '../kube/api/mirror.js';
import { readWishes } from '../kube/objects/annotations.js';
import { expectationOf, firstPodsOf, isHeld, isMarked, mayBeHeld } from '../kube/objects/held-job.js';
import { type JobReading, readJob } from '../kube/objects/job-state.js';
import { podOfJob } from '../kube/objects/job-template.js';
import { toPodSpec } from '../kube/objects/pod.js';
import { shape } from '../kube/shaping/shape.js';
import type { Adopter } from './adopter.js';
import { namedObjects } from './named-objects.js';
import type { PodStore } from './pod-store.js';

export interface JobVersion extends PodRef {
  readonly version: number;
}

const UNCOUNTED: JobReading = { state: { kind: 'uncounted' } };

/** The Job's outcome, or that its controller is yet to count its pods. Neither misleads if the watch is behind. */
function lastingReadingOf(job: V1Job): JobReading | undefined {
  const reading = readJob(job);
  const { kind } = reading.state;
  if (kind === 'uncounted') return UNCOUNTED;
  return kind === 'succeeded' || kind === 'failed' ? reading : undefined;
}

/** Tells the core of the pods that Jobs are about to make, or would make if Bobbin did not hold them. */
export class JobStore implements Store<V1Job> {
  readonly priorityClasses = namedObjects<V1PriorityClass>();
  readonly runtimeClasses = namedObjects<V1RuntimeClass>();
  /** The Jobs that someone else has resumed. Bobbin's mark must come off, or it would undo their next suspension. */
  readonly staleMarks = new Map<string, JobVersion>();
  readonly #core: Scheduler;
  readonly #pods: PodStore;
  readonly #adopter: Adopter;
  readonly #limitRanges: (namespace: string) => V1LimitRange[];
  readonly #changed: () => void;
  /** Every Job, by UID, with its `readingOf`. A Job's first pods are expected once, however often it changes. */
  readonly #seen = new Map<string, JobReading | undefined>();

  constructor(
    core: Scheduler,
    pods: PodStore,
    adopter: Adopter,
    limitRanges: (namespace: string) => V1LimitRange[],
    changed: () => void,
  ) {
    this.#core = core;
    this.#pods = pods;
    this.#adopter = adopter;
    this.#limitRanges = limitRanges;
    this.#changed = changed;
  }

  /** For the webhook: whether the new Job should be created suspended. */
  holds(job: V1Job): boolean {
    const { settings } = this.#core;
    const count = firstPodsOf(job);
    if (count === 0 || job.spec?.template.spec?.nodeName) return false;
    if (!mayBeHeld(job, settings.adopt.from.includes('kueue'))) return false;
    const { pod, translation } = this.#read(job);
    return this.#core.holdsJob(translation ? translatedSpec(pod, translation, toPodSpec) : toPodSpec(pod), count);
  }

  /** Undefined if only a read of the Job can tell where it stands. */
  readingOf(uid: string): JobReading | undefined {
    return this.#seen.get(uid);
  }

  set(job: V1Job, listed: boolean): string {
    this.#adopter.jobs.set(job, listed);
    const { uid = '', namespace = '', name = '', resourceVersion, deletionTimestamp } = job.metadata ?? {};
    const expected = expectationOf(job);
    const isOpen = expected?.isHeld || !this.#seen.has(uid) || this.#core.podSpec(uid) !== undefined;
    this.#seen.set(uid, lastingReadingOf(job));
    if (this.#core.setRestart(uid, restartOfJob(job))) this.#changed();
    if (this.#core.setJobTail(uid, tailOfJob(job))) this.#changed();
    if (isMarked(job) && !isHeld(job))
      this.staleMarks.set(uid, { uid, namespace, name, version: Number(resourceVersion) });
    else this.staleMarks.delete(uid);
    if (expected && isOpen) this.#pods.setTemplate(this.#read(job).pod, expected);
    else this.#pods.removeTemplate(uid, deletionTimestamp ? Number(resourceVersion) : undefined);
    return uid;
  }

  remove(job: V1Job): void {
    this.#forget(job.metadata?.uid ?? '', Number(job.metadata?.resourceVersion));
    this.#adopter.jobs.remove(job);
  }

  keep(uids: ReadonlySet<string>, version: string): void {
    for (const uid of this.#seen.keys()) if (!uids.has(uid)) this.#forget(uid, Number(version));
    this.#adopter.jobs.keep(uids, version);
  }

  #forget(uid: string, version: number): void {
    this.#seen.delete(uid);
    if (this.#core.setRestart(uid, undefined)) this.#changed();
    if (this.#core.setJobTail(uid, undefined)) this.#changed();
    this.staleMarks.delete(uid);
    this.#pods.removeTemplate(uid, version);
  }

  /** The pod has what the webhook would pin on it, read from the Job at hand, since a new one is not in the watch. */
  #read(job: V1Job): { pod: V1Pod; translation: Translation | undefined } {
    const pod = this.#podOf(job);
    const lookup: Lookup = (ref) => (ref.kind === JOB ? toOwner(JOB, job) : this.#adopter.owner(ref));
    const translation = translate(pod, this.#core.settings, lookup);
    Object.assign(pod.metadata?.annotations ?? {}, translation?.pinned);
    return { pod, translation };
  }

  #podOf(job: V1Job): V1Pod {
    const limitRanges = this.#limitRanges(job.metadata?.namespace ?? '');
    const [priorityClasses, runtimeClasses] = [this.priorityClasses.byName, this.runtimeClasses.byName];
    const pod = podOfJob(job, { limitRanges, priorityClasses, runtimeClasses });
    const isOpportunistic = readWishes(pod.metadata ?? {}, undefined).class === 'opportunistic';
    return isOpportunistic ? shape(pod, limitRanges).pod : pod;
  }
}
