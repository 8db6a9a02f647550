import { Counter, type Registry } from 'prom-client';
import type { UsedSeconds } from '../core/scheduler-views.js';
import { inBaseUnits } from '../core/values/resources.js';

/** The core does the counting, and this copies it at each scrape. */
export class UsedSecondsCounter {
  readonly #counter: Counter;

  constructor(registry: Registry) {
    this.#counter = new Counter({
      name: 'bobbin_queue_used_seconds_total',
      help: 'What the pods of a queue have held, times seconds, since this replica came to lead.',
      labelNames: ['queue', 'resource', 'class', 'partition'],
      registers: [registry],
    });
  }

  set(queues: readonly UsedSeconds[]): Counter {
    this.#counter.reset();
    for (const { queue, partition, used } of queues) {
      for (const podClass of ['guaranteed', 'opportunistic'] as const) {
        for (const [resource, amount] of Object.entries(inBaseUnits({ cpu: 0, memory: 0, ...used[podClass] })))
          this.#counter.inc({ queue, resource, class: podClass, ...(partition && { partition }) }, amount);
      }
    }
    return this.#counter;
  }
}
