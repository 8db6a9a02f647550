import type { SchedulerViews } from '../../core/scheduler-views.js';
import type { Command } from '../../core/values/effect.js';
import type { ObjectName } from '../../kube/api/cluster.js';
import { cut } from '../../telemetry/refusal-phrases.js';
import type { HistoryStorage } from '../../telemetry/usage-documents.js';
import { ConfigMapKeeper } from '../config-map-keeper.js';
import { motive, nameOf } from '../events/notices.js';
import { reportBug } from '../supervision.js';
import type { Surroundings } from '../surroundings.js';
import type { WorkContext } from '../work-queue.js';
import { RecordBook, type SavedRecords } from './book.js';
import { Closing, type WatchedJobs } from './closing.js';
import { type Ending, Endings, MAX_CAUSE } from './endings.js';
import { decodeRecords, encodeRecords } from './format.js';

/** The latest endings that a standby keeps. They cover the time from the leader's last save to a takeover. */
const MOST_PENDING = 10_000;
/** How far the clocks of replicas and nodes may differ. */
const CLOCK_SKEW = 60_000;

/**
 * Remembers how pods and applications ended. Only the leader counts. Every replica sees the endings, so a new leader
 * reads what the last one saved, and counts those that came after.
 */
export class Records {
  readonly book = new RecordBook();
  readonly endings: Endings;
  readonly #core: SchedulerViews;
  readonly #surroundings: Surroundings;
  readonly #keeper?: ConfigMapKeeper<SavedRecords>;
  #pending: Ending[] = [];
  #term?: { readonly closing: Closing; readonly held: () => boolean };
  /** Every ending up to this point has been counted, here or by an earlier leader. */
  #counted?: Pick<SavedRecords, 'at' | 'version'>;

  /** Without a ConfigMap, the records end with the process. */
  constructor(core: SchedulerViews, surroundings: Surroundings, configMap?: ObjectName) {
    const { clock, metrics } = surroundings;
    this.#core = core;
    this.#surroundings = surroundings;
    this.endings = new Endings(core, clock, (ending) => this.#take(ending));
    const contents = {
      subject: 'record book',
      reads: metrics.recordReads,
      saves: metrics.recordSaves,
      encode: encodeRecords,
      decode: decodeRecords,
      changes: () => this.book.changes,
      current: () => this.book.save(clock.now()),
      restore: (saved: SavedRecords): void => {
        this.book.restore(saved);
        this.#counted = { at: saved.at, version: saved.version };
        this.#term?.closing.checkAll();
      },
    };
    this.#keeper = configMap && new ConfigMapKeeper(configMap, contents, surroundings);
  }

  get storage(): HistoryStorage {
    return this.#keeper?.storage ?? 'off';
  }

  /** Counts and saves for as long as the term is held. Scheduling does not wait for it. Never rejects. */
  async lead(jobs: WatchedJobs, context: WorkContext): Promise<void> {
    const start = { at: context.clock.now(), version: 0 };
    this.#term = undefined;
    try {
      await this.#keeper?.lead(context.held);
      if (!context.held()) return;
      this.#term = { closing: new Closing(this.book, this.#core, jobs, context), held: context.held };
      this.#catchUp(this.#counted ?? start);
      this.#counted = start;
    } catch (error) {
      reportBug('taking over the records', error, this.#surroundings);
    }
  }

  /** Saves them now, if this replica leads. Never rejects. */
  async flush(): Promise<void> {
    await this.#keeper?.flush();
  }

  /** To be called before the eviction is sent, since the pod may be gone before the reply comes. */
  evicting(victim: Extract<Command, { kind: 'evict' }>): void {
    const { pod, reason, preemptor, grounds } = victim;
    this.book.noteEviction(pod.uid, {
      outcome: 'evicted',
      at: new Date(this.#surroundings.clock.now()).toISOString(),
      cause: cut(motive(victim, grounds.preemptorQueue), 2 * MAX_CAUSE),
      reason,
      preemptor: preemptor && nameOf(preemptor),
      preemptorQueue: grounds.preemptorQueue,
    });
  }

  notEvicted(uid: string): void {
    this.book.noteEviction(uid, undefined);
  }

  #take(ending: Ending): void {
    const term = this.#term;
    if (term?.held()) for (const record of this.book.add(ending)) term.closing.changed(record, ending);
    else if (this.#pending.push(ending) >= 2 * MOST_PENDING) this.#pending = byEnd(this.#pending).slice(-MOST_PENDING);
  }

  /** A list shows a pod at a later version than that of its end, so the version alone cannot say that it is new. */
  #catchUp({ at, version }: Pick<SavedRecords, 'at' | 'version'>): void {
    const isNew = ({ pod, version: seenAt }: Ending): boolean =>
      seenAt > version && pod.endedAt > at - CLOCK_SKEW && this.book.pod(pod.namespace, pod.name)?.uid !== pod.uid;
    const pending = byEnd(this.#pending.splice(0));
    const news = new Set(pending.filter(isNew));
    this.book.recall(pending.filter((ending) => !news.has(ending)).map(({ pod }) => pod));
    for (const ending of news) this.#take(ending);
    this.book.keepEvictions((uid) => this.#core.membership(uid) !== undefined);
  }
}

function byEnd(endings: Ending[]): Ending[] {
  return endings.sort((a, b) => a.pod.endedAt - b.pod.endedAt || a.version - b.version);
}
