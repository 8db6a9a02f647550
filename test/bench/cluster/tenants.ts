import { setTimeout as sleep } from 'node:timers/promises';
import { randomStream } from '../../../src/simulator/random.js';
import type { Cluster } from '../../e2e/harness/index.js';
import { job } from '../../e2e/scheduling/workloads.js';

/** In cores. */
export const MAX = { etl: 128, ml: 96, adhoc: 64 };
/** Unfinished Jobs that each tenant keeps. `ml` is idle every other minute, so that the others borrow its share. */
const OPEN_JOBS = { etl: 14, ml: 6, adhoc: 10 };
const JOBS = '/apis/batch/v1/namespaces/default/jobs';

export type Queue = keyof typeof MAX;
export const QUEUES = Object.keys(MAX) as Queue[];

export function queueOf(pod: any): Queue {
  return pod.metadata.annotations['bobbin.io/queue'];
}

/** Three teams, who submit a Job whenever one of theirs completes. */
export class Tenants {
  readonly completed: Queue[] = [];
  readonly #cluster: Cluster;
  readonly #random = randomStream(1, 'mixed');
  readonly #began = performance.now();
  #made = 0;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  async submitFor(milliseconds: number): Promise<void> {
    for (const end = performance.now() + milliseconds; performance.now() < end; await sleep(1000)) {
      const open = await this.tidy();
      const rests = Math.floor((performance.now() - this.#began) / 60_000) % 2 === 0;
      for (const queue of QUEUES) {
        const isDue = open.filter((each) => each === queue).length < OPEN_JOBS[queue] && !(queue === 'ml' && rests);
        if (isDue) await this.#cluster.create(this.#jobOf(queue));
      }
    }
  }

  /** Deletes the Jobs that are complete, and gives the queues of the rest. */
  async tidy(): Promise<Queue[]> {
    const open: Queue[] = [];
    for (const each of await this.#cluster.api.list(JOBS)) {
      const isComplete = each.status.completionTime !== undefined;
      (isComplete ? this.completed : open).push(queueOf(each.spec.template));
      if (isComplete) await this.#cluster.api.delete(each, { propagationPolicy: 'Background' });
    }
    return open;
  }

  /** More than each queue may run, of pods that never end, so that the recount has something to count. */
  async fillForEver(): Promise<void> {
    await this.#cluster.create(QUEUES.map((queue) => job(`last-${queue}`, MAX[queue] + 10, { queue })));
  }

  #jobOf(queue: Queue): any {
    const between = (least: number, most: number) => least + Math.floor(this.#random() * (most - least + 1));
    const [count, life] = [between(2, queue === 'ml' ? 6 : 12), between(10, 60) * 1000];
    const own = {
      etl: { cpu: between(1, 2) },
      ml: { cpu: 4, gangSize: count },
      adhoc: { user: `user-${between(1, 5)}` },
    };
    return job(`${queue}-${this.#made++}`, count, { queue, life, ...own[queue] });
  }
}
