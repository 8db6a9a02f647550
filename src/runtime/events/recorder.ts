import { type Notice, type PodEvent, refOf } from '../../kube/api/cluster.js';
import type { PodWrites } from '../../kube/api/pod-writes.js';
import { jobOf } from '../../kube/objects/job-template.js';
import type { Surroundings } from '../surroundings.js';

export type { Notice };

export const EVENTS_A_SECOND = 25;
export const EVENT_BURST = 200;
/** The part of the burst that only urgent Events may use. */
const RESERVE = 50;
const MOST_WAITING = 5000;
const NAME_LIMIT = 253;

/** Writes Events, all under one rate limit. */
export class Recorder {
  readonly #writes: Pick<PodWrites, 'record'>;
  readonly #surroundings: Surroundings;
  readonly #waiting: PodEvent[] = [];
  #tokens = EVENT_BURST;
  #filledAt: number;
  #unsettled = 0;
  #timed = false;
  #failing = false;

  constructor(writes: Pick<PodWrites, 'record'>, surroundings: Surroundings) {
    this.#writes = writes;
    this.#surroundings = surroundings;
    this.#filledAt = surroundings.clock.monotonic();
  }

  /** Whether an Event that can wait may be recorded now. */
  get hasRoom(): boolean {
    return this.#waiting.length === 0 && this.#allowance() >= RESERVE + 1;
  }

  /** Past the rate limit it waits its turn; past `MOST_WAITING` it is dropped, and only the log tells of it. */
  record(given: Notice): void {
    if (this.#waiting.length >= MOST_WAITING) return;
    const job = given.pod && jobOf(given.pod);
    const notice = job ? { ...given, pod: undefined, owner: { apiVersion: 'batch/v1', kind: 'Job', ...job } } : given;
    const { clock, random } = this.#surroundings;
    const at = clock.now();
    const suffix = `.${Math.floor(at).toString(16)}${Math.floor(random() * 2 ** 32).toString(16)}`;
    const stem = refOf(notice)
      .name.slice(0, NAME_LIMIT - suffix.length)
      .replace(/[-.]+$/, '');
    this.#waiting.push({ ...notice, name: stem + suffix, at });
    this.#drain();
  }

  /** Events that a slow API server has not taken yet count against the burst. */
  #allowance(): number {
    const now = this.#surroundings.clock.monotonic();
    this.#tokens = Math.min(EVENT_BURST, this.#tokens + ((now - this.#filledAt) / 1000) * EVENTS_A_SECOND);
    this.#filledAt = now;
    return Math.min(this.#tokens, EVENT_BURST - this.#unsettled);
  }

  #drain(): void {
    for (const event of this.#waiting.splice(0, Math.floor(this.#allowance()))) void this.#send(event);
    if (this.#waiting.length === 0 || this.#timed) return;
    this.#timed = true;
    this.#surroundings.clock.after(200, () => {
      this.#timed = false;
      this.#drain();
    });
  }

  async #send(event: PodEvent): Promise<void> {
    this.#tokens--;
    this.#unsettled++;
    const { outcome, error } = await this.#writes.record(event);
    this.#unsettled--;
    const failed = outcome === 'refused';
    if (failed && !this.#failing) this.#surroundings.log.warn({ cause: error?.message }, 'could not write an Event');
    this.#failing = failed;
  }
}
