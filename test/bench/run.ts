import { once } from 'node:events';
import { resolve } from 'node:path';
import type { JobForm } from '../../src/simulator/input/swf-workload.js';
import type { Feature } from './crossed/mix.js';
import type { Figure } from './figures.js';
import type { Variant } from './waits/variants.js';

export interface Options {
  readonly rounds: number;
  readonly nodes: number[];
  readonly pods: number;
  readonly waiting: number[];
  readonly loadMinutes: number;
  readonly jobs: number;
  readonly podsAhead?: number;
  readonly hold: ('on' | 'off')[];
  readonly jobMeasure?: ('backlog' | 'throughput')[];
  readonly size: number;
  readonly held: number;
  readonly churn: number;
  readonly seeds: number[];
  readonly features?: Feature[];
  readonly minutes: number;
  readonly openb?: string;
  readonly swf?: string;
  readonly traces?: string[];
  readonly variant?: Variant[];
  readonly guesses?: boolean;
  readonly logSeed: number;
  readonly skipJobs?: number;
  readonly maxJobs?: number;
  readonly jobsAs?: JobForm;
  readonly policy?: 'default' | 'shortest';
  readonly cpuTime?: boolean;
  readonly profile?: string;
}

/** Throws if an invariant breaks or a pod is lost. A missed target is only a figure. */
export type Part = (run: Run) => Figure[] | Promise<Figure[]>;

/** One run of the benchmark: its options, its time limit, and what the part under way has to stop. */
export class Run {
  readonly options: Options;
  readonly #deadline: number;
  readonly #cut = new AbortController();
  readonly #started: { stop(): unknown }[] = [];

  constructor(options: Options) {
    this.options = options;
    this.#deadline = performance.now() + options.minutes * 60_000;
    setTimeout(() => this.#cut.abort(this.#overdue()), options.minutes * 60_000).unref();
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => this.#cut.abort(new Error(signal)));
  }

  /** Node's arguments for `bobbin serve`. */
  get nodeArgs(): string[] {
    const { profile } = this.options;
    return profile ? ['--cpu-prof', `--cpu-prof-dir=${resolve(profile)}`] : [];
  }

  async part(part: Part): Promise<Figure[]> {
    const { signal } = this.#cut;
    signal.throwIfAborted();
    try {
      return await Promise.race([part(this), once(signal, 'abort').then(() => Promise.reject(signal.reason))]);
    } finally {
      for (const each of this.#started.splice(0).reverse()) await each.stop();
    }
  }

  /** Stops it when the part ends, however that ends. */
  own<T extends { stop(): unknown }>(started: T): T {
    this.#started.push(started);
    return started;
  }

  /** For loops that no timer can interrupt. */
  checkTime(): void {
    if (performance.now() > this.#deadline) throw this.#overdue();
  }

  /** Progress goes to stderr, so that stdout holds only the figures. */
  note(text: string): void {
    console.error(`  ${text}`);
  }

  #overdue(): Error {
    return new Error(`the limit of ${this.options.minutes} minutes has passed; raise --minutes`);
  }
}
