import type { Cancel } from './clock.js';
import { PAUSE_AFTER_BUG, reportBug } from './supervision.js';
import type { Surroundings } from './surroundings.js';

/** `skipped`: it cannot be tried as things are, so it waits for a change and not for a backoff. */
export type TaskResult = 'done' | 'failed' | 'skipped';

export interface Task {
  readonly key: string;
  /** Of the object to be written. A new version is tried at once, even if the last is done or backing off. */
  readonly version?: string | number;
  /** How long the key must have been listed before it is tried. */
  readonly delay?: number;
  run(): Promise<TaskResult>;
}

export interface Work {
  /** For the log. */
  readonly name: string;
  /** The shortest time between two listings, however many changes there are. */
  readonly interval: number;
  /** The most tasks that run at once. */
  readonly workers: number;
  /** The wait after that many failures in a row. */
  backoff(failures: number): number;
  /** All that is left to do. Each task is read just before it runs, so one from a generator is never out of date. */
  tasks(): Iterable<Task>;
}

export interface WorkContext extends Surroundings {
  /** Whether this replica still leads. No task starts once it is false. */
  readonly held: () => boolean;
}

interface Progress {
  readonly listedAt: number;
  readonly version: Task['version'];
  failures: number;
  /** Infinity once it is done. */
  retryAt: number;
}

/**
 * A keyed work queue with retries, as in a Kubernetes controller. Its keys are listed from the present state after a
 * change, so none is lost with a leader, and a key that is no longer listed is forgotten. With no change and no retry
 * due, it does nothing.
 */
export class WorkQueue {
  readonly #work: Work;
  readonly #context: WorkContext;
  #progress = new Map<string, Progress>();
  #lastPass = Promise.resolve();
  #nextListing = -Infinity;
  #timer?: { readonly at: number; readonly cancel: Cancel };

  constructor(work: Work, context: WorkContext) {
    this.#work = work;
    this.#context = context;
    this.changed();
  }

  /** The tasks may have changed. Cheap enough to call for every event. */
  changed(): void {
    this.#wakeAt(-Infinity);
  }

  /** Whether the last listing had that key. */
  has(key: string): boolean {
    return this.#progress.has(key);
  }

  /** Lists the tasks as soon as those that run have ended, and resolves when each that is due has been tried. */
  drain(): Promise<void> {
    return (this.#lastPass = this.#lastPass.then(() => this.#pass()));
  }

  #wakeAt(at: number): void {
    if (at >= (this.#timer?.at ?? Infinity)) return;
    const { clock } = this.#context;
    const delay = Math.max(0, Math.ceil(Math.max(at, this.#nextListing) - clock.monotonic()));
    this.#timer?.cancel();
    this.#timer = { at, cancel: clock.after(delay, () => void this.drain()) };
  }

  async #pass(): Promise<void> {
    const { clock, held } = this.#context;
    if (!held()) return;
    this.#timer?.cancel();
    this.#timer = undefined;
    this.#nextListing = clock.monotonic() + this.#work.interval;
    const listed = new Map<string, Progress>();
    const due = this.#dueTasks(listed);
    const worker = async (): Promise<void> => {
      for (const [task, progress] of due) await this.#run(task, progress);
    };
    const ends = await Promise.allSettled(Array.from({ length: this.#work.workers }, worker));
    const failure = ends.find((end) => end.status === 'rejected');
    if (!failure) return void (this.#progress = listed);
    reportBug(this.#work.name, failure.reason, this.#context);
    this.#wakeAt((this.#nextListing = clock.monotonic() + PAUSE_AFTER_BUG));
  }

  /** Notes every key in `listed`, and sets the timer for those that are not yet due. */
  *#dueTasks(listed: Map<string, Progress>): Generator<[Task, Progress]> {
    const { clock, held } = this.#context;
    for (const task of this.#work.tasks()) {
      const { key, version, delay = 0 } = task;
      if (listed.has(key)) continue;
      const [now, last] = [clock.monotonic(), this.#progress.get(key)];
      const isSame = last !== undefined && last.version === version;
      const progress = isSame ? last : { listedAt: last?.listedAt ?? now, version, failures: 0, retryAt: -Infinity };
      listed.set(key, progress);
      const dueAt = Math.max(progress.listedAt + delay, progress.retryAt);
      if (dueAt > now) this.#wakeAt(dueAt);
      else if (held()) yield [task, progress];
    }
  }

  async #run(task: Task, progress: Progress): Promise<void> {
    const result = await task.run().catch((err: unknown) => reportBug(this.#work.name, err, this.#context));
    if (result === 'skipped') return;
    if (result === 'done') progress.retryAt = Infinity;
    else progress.retryAt = this.#context.clock.monotonic() + this.#work.backoff(++progress.failures);
    this.#wakeAt(progress.retryAt);
  }
}
