import type { SchedulerViews } from '../../core/scheduler-views.js';
import { doubled } from '../../core/values/backoff.js';
import { ApiError } from '../../kube/api/api-error.js';
import { sleep } from '../../kube/api/clock.js';
import { type JobReading, readJob } from '../../kube/objects/job-state.js';
import { cut } from '../../telemetry/refusal-phrases.js';
import type { JobStore } from '../job-store.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from '../work-queue.js';
import type { RecordBook } from './book.js';
import { type Ending, MAX_CAUSE } from './endings.js';
import { type AppRecord, type JobRef, keyOf, toRecordStatus } from './record.js';

/** The Job controller gathers changes for a second before it counts them. */
const JOB_SETTLES_IN = 1500;
/** Nothing says whether another kind of application will make more pods. It is taken as finished after this gap. */
export const LONGEST_GAP = 60_000;
const LONGEST_BACKOFF = 300_000;
/** With two workers, this keeps to 100 reads a second when thousands of Jobs end at once. */
const REST_AFTER_READ = 20;
/** A Job that cannot be read for this long is judged by its pods. */
const UNREAD_FOR = 600_000;

type Reading = JobReading | 'gone' | 'unread';
export type WatchedJobs = Pick<JobStore, 'readingOf'>;

/**
 * Decides when an application has finished, and with what outcome. To have no pod is not enough: a Job has none while
 * it backs off or is suspended. So a Job that the watch does not show as finished or busy is read, less and less often.
 */
export class Closing {
  readonly #book: RecordBook;
  readonly #core: Pick<SchedulerViews, 'hasPods'>;
  readonly #jobs: WatchedJobs;
  readonly #context: WorkContext;
  /** By key: the open records that may have no pod left, each with a number that is new at every ending. */
  readonly #quiet = new Map<string, number>();
  readonly #queue: WorkQueue;
  #serial = 0;

  constructor(book: RecordBook, core: Pick<SchedulerViews, 'hasPods'>, jobs: WatchedJobs, context: WorkContext) {
    this.#book = book;
    this.#core = core;
    this.#jobs = jobs;
    this.#context = context;
    const backoff = (failures: number): number => doubled(1000, failures, LONGEST_BACKOFF);
    const work = { name: 'closing records', interval: 500, workers: 2, backoff, tasks: () => this.#tasks() };
    this.#queue = new WorkQueue(work, context);
    this.checkAll();
  }

  /** Any open record may have lost its last pod unseen. */
  checkAll(): void {
    for (const key of this.#book.openKeys()) this.#quiet.set(key, ++this.#serial);
    this.#queue.changed();
  }

  /** A pod of that record has ended. */
  changed(record: AppRecord, { part, pod }: Ending): void {
    if (part === 'alone') return this.#close(record, record.byPods);
    if (part === 'held' && record.scope !== 'app') return this.#close(record, 'deleted', pod.end.cause);
    this.#quiet.set(keyOf(record), ++this.#serial);
    this.#queue.changed();
  }

  *#tasks(): Generator<Task> {
    for (const [key, serial] of this.#quiet) {
      const record = this.#book.open(key);
      if (!record) this.#quiet.delete(key);
      else {
        const delay = record.scope === 'app' && !record.isByDriver ? LONGEST_GAP : JOB_SETTLES_IN;
        yield { key: `${serial} ${key}`, delay, run: () => this.#check(record) };
      }
    }
  }

  async #check(record: AppRecord): Promise<TaskResult> {
    const { namespace, job } = record;
    if (this.#hasPods(record)) return this.#leave(record);
    const reading = job ? (this.#jobs.readingOf(job.uid) ?? (await this.#read(namespace, job))) : 'gone';
    // A pod may have ended or come meanwhile.
    if (!this.#context.held() || this.#book.open(keyOf(record)) !== record) return 'done';
    if (this.#hasPods(record)) return this.#leave(record);
    if (reading === 'unread' && this.#context.clock.now() - record.endedAt < UNREAD_FOR) return 'failed';
    if (reading === 'unread' && record.pause) return 'failed';
    if (typeof reading === 'string') {
      // A Job with a short ttlSecondsAfterFinished is gone as soon as it has finished, so its pods must tell.
      const wasUnfinished = job && (record.pause !== undefined || record.byPods === 'evicted');
      this.#close(record, wasUnfinished ? 'deleted' : record.byPods);
      return 'done';
    }
    const { state, createdAt = Infinity } = reading;
    // A Job that was held has waited since before its pods were made.
    const waited = Math.floor(((record.startedAt ?? record.endedAt) - createdAt) / 1000);
    const longestWait = Math.max(record.longestWait, waited);
    const dated = { ...record, createdAt: Math.min(record.createdAt, createdAt), longestWait };
    switch (state.kind) {
      case 'uncounted':
        return 'failed';
      case 'suspended':
      case 'between-pods':
        if (record.pause !== state.kind) this.#book.put({ ...dated, pause: state.kind });
        return 'failed';
      default: {
        // The last Job's success does not make good the failure of another pod of its application.
        const hasFailed = record.scope === 'app' && record.byPods === 'failed';
        const endedAt = Math.max(record.endedAt, Math.min(state.at ?? 0, this.#context.clock.now()));
        this.#close({ ...dated, endedAt }, hasFailed ? 'failed' : state.kind, state.cause);
        return 'done';
      }
    }
  }

  #hasPods({ scope, namespace, name, queue, job }: AppRecord): boolean {
    return this.#core.hasPods({ namespace, app: name, queue, owner: scope === 'part' ? job?.uid : undefined });
  }

  /** The next ending brings it back. */
  #leave(record: AppRecord): TaskResult {
    this.#quiet.delete(keyOf(record));
    return 'done';
  }

  async #read(namespace: string, { name, uid }: JobRef): Promise<Reading> {
    const { cluster, clock } = this.#context;
    try {
      const job = await cluster.getJob({ namespace, name });
      return job.metadata?.uid === uid ? readJob(job) : 'gone';
    } catch (error) {
      return ApiError.from(error).status === 404 ? 'gone' : 'unread';
    } finally {
      await sleep(clock, REST_AFTER_READ);
    }
  }

  #close(open: AppRecord, outcome: AppRecord['byPods'], cause?: string): void {
    const record = { ...open, pause: undefined, outcome, cause: cause && cut(cause, MAX_CAUSE) };
    this.#quiet.delete(keyOf(record));
    this.#book.put(record);
    if (record.scope !== 'part') this.#context.log.info(toRecordStatus(record), 'finished');
  }
}
