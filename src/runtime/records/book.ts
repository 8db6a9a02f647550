import type { PodRef } from '../../core/values/pod-spec.js';
import { MAX_RECORDS, type PodEnd } from '../../telemetry/record-documents.js';
import type { EndedPod, Ending } from './endings.js';
import { FairStore } from './fair-store.js';
import { type AppRecord, jobKey, keyOf, recordsFor, withEnding } from './record.js';

const MIB = 2 ** 20;
const DAY = 24 * 3_600_000;
export const BOUNDS = {
  finished: { count: MAX_RECORDS, bytes: 2 * MIB },
  open: { count: 20_000, bytes: 16 * MIB },
  pods: { count: 2000, bytes: 2 * MIB },
};
const KEPT_FOR = { finished: 30 * DAY, pods: DAY };

/** All that one leader hands to the next. */
export interface SavedRecords {
  readonly at: number;
  /** The resourceVersion of the last ending that is counted. */
  readonly version: number;
  readonly finished: readonly AppRecord[];
  readonly open: readonly AppRecord[];
  readonly pods: readonly EndedPod[];
  /** By UID: the pods that Bobbin has evicted, and that were still stopping. */
  readonly evicting: readonly (readonly [string, PodEnd])[];
}

/** The records of finished applications, the open records of the rest, and the pods that ended last. */
export class RecordBook {
  /** An application's name may be used again. */
  readonly #finished = new FairStore<AppRecord>(BOUNDS.finished, (record) => `${keyOf(record)}/${record.createdAt}`);
  readonly #open = new FairStore<AppRecord>(BOUNDS.open, keyOf);
  readonly #pods = new FairStore<EndedPod>(BOUNDS.pods, ({ namespace, name }) => `${namespace}/${name}`);
  readonly #evicting = new Map<string, PodEnd>();
  #version = 0;
  /** Grows with each change. */
  changes = 0;

  finished(): AppRecord[] {
    return this.#finished.all().filter(({ scope }) => scope !== 'part');
  }

  open(key: string): AppRecord | undefined {
    return this.#open.get(key);
  }

  openKeys(): string[] {
    return this.#open.all().map(keyOf);
  }

  /** The record of the Job with that UID, open or not; without one, of the last Job of that name. */
  job(namespace: string, name: string, uid?: string): AppRecord | undefined {
    const open = uid === undefined ? undefined : this.#open.get(jobKey(namespace, uid));
    const isIt = ({ scope, job, namespace: own }: AppRecord): boolean =>
      scope !== 'app' && own === namespace && job?.name === name && (uid === undefined || job.uid === uid);
    const all = open ? [open] : [...this.#finished.all(), ...(uid === undefined ? this.#open.all() : [])];
    return all.filter(isIt).sort((a, b) => b.endedAt - a.endedAt)[0];
  }

  /** The last pod of that name that ended. */
  pod(namespace: string, name: string): EndedPod | undefined {
    return this.#pods.get(`${namespace}/${name}`);
  }

  eviction({ uid }: PodRef): PodEnd | undefined {
    return this.#evicting.get(uid);
  }

  /** Undefined takes it back. */
  noteEviction(uid: string, end: PodEnd | undefined): void {
    if (end) this.#evicting.set(uid, end);
    else this.#evicting.delete(uid);
    this.changes++;
  }

  /** Counts the pod, and gives the open records that have changed. */
  add(given: Ending): AppRecord[] {
    const { uid, end, endedAt } = given.pod;
    const eviction = end.outcome === 'evicted' || end.outcome === 'deleted' ? this.#evicting.get(uid) : undefined;
    const ending = eviction ? { ...given, pod: { ...given.pod, end: eviction } } : given;
    this.noteEviction(uid, undefined);
    // The watch of Jobs may be ahead of that of the pods.
    if (ending.part !== 'held') this.#version = ending.version;
    this.#pods.put(ending.pod);
    this.expire(endedAt);
    return recordsFor(ending.pod).map((empty) => {
      const known = this.#open.get(keyOf(empty));
      const record = withEnding(known ? { ...known, job: empty.job ?? known.job } : empty, ending);
      this.#open.put(record);
      return record;
    });
  }

  /** A record with an outcome is closed. */
  put(record: AppRecord): void {
    if (record.outcome) this.#open.delete(keyOf(record));
    (record.outcome ? this.#finished : this.#open).put(record);
    this.changes++;
  }

  /** Keeps pods that have been counted already, so that they can be explained. */
  recall(pods: readonly EndedPod[]): void {
    this.#pods.merge(pods.filter(({ namespace, name, uid }) => this.pod(namespace, name)?.uid !== uid));
  }

  expire(now: number): void {
    this.#finished.dropBefore(now - KEPT_FOR.finished);
    this.#pods.dropBefore(now - KEPT_FOR.pods);
  }

  save(at: number): SavedRecords {
    const [finished, open, pods] = [this.#finished.all(), this.#open.all(), this.#pods.all()];
    return { at, version: this.#version, finished, open, pods, evicting: [...this.#evicting] };
  }

  /** Takes in what another leader saved. An open record from before that is out of date, or has been closed. */
  restore({ at, version, finished, open, pods, evicting }: SavedRecords): void {
    for (const record of this.#open.all()) if (record.endedAt <= at) this.#open.delete(keyOf(record));
    this.#finished.merge(finished);
    this.#open.merge(open);
    this.#pods.merge(pods);
    for (const [uid, end] of evicting) this.#evicting.set(uid, end);
    this.#version = version;
  }

  keepEvictions(isThere: (uid: string) => boolean): void {
    for (const uid of this.#evicting.keys()) if (!isThere(uid)) this.#evicting.delete(uid);
  }
}
