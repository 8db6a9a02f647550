import type { Application } from './application.js';
import type { Cohort, Pod } from './pod.js';

/**
 * Pods of one application, of which a minimum starts and is evicted together. The rest are surplus, and start and go
 * one by one. It has started while a member runs, which any new process sees by that member's stamp.
 */
export class Gang {
  readonly app: Application;
  readonly name: string;
  /** Its minimum, as its newest pod gives it. */
  size = 1;
  readonly pods = new Set<Pod>();
  /** Those that are granted or bound, and not leaving; and the bound ones among them. */
  readonly placed = new Set<Pod>();
  readonly running = new Set<Pod>();
  readonly succeeded = new Set<Pod>();
  /** How many more have succeeded, and have since been deleted. */
  retired = 0;
  /** The members that have been granted together, and have not all reached `/bind`. */
  forming: Cohort | undefined;
  /** Stand-ins for lost members, which keep their room for the replacements. */
  readonly vacancies = new Set<Pod>();
  /** Since when it has run below its minimum, and whether that has been reported. */
  short: { readonly since: number; isReported: boolean } | undefined;

  constructor(app: Application, name: string) {
    this.app = app;
    this.name = name;
  }

  /** Those that count towards its minimum. */
  get members(): number {
    return this.placed.size + this.succeeded.size + this.retired;
  }

  /** How many it could lose and keep its minimum; below zero if it is short. A grant may lapse, so it does not count. */
  get surplus(): number {
    return this.running.size + this.succeeded.size + this.retired - this.size;
  }

  get hasStarted(): boolean {
    return this.running.size > 0;
  }
}
