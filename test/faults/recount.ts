// The model's own account of the cluster. It reads the plan and the store, and no total of Bobbin's.
import { NOTHING, plus, type Resources } from '../../src/core/values/resources.js';
import type { QueueSettings, Settings } from '../../src/core/values/settings.js';
import { holdsRoom, requestsOf, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_QUEUE, REQUESTS } from '../../src/kube/names.js';
import { GPU, type Job } from './plan.js';

/** The states of a pod that is charged before it is bound. */
export const CHARGED = ['granted', 'assumed', 'binding'];

export type JobOf = (pod: Pod) => Job | undefined;

/** A queue's path and those of its ancestors. */
export function lineOf(path: string): string[] {
  return path.split('.').map((_, index, names) => names.slice(0, index + 1).join('.'));
}

export function queueSettings(settings: Settings, path: string): QueueSettings | undefined {
  let queue: QueueSettings | undefined = { name: 'root', queues: settings.queues };
  for (const name of path.split('.').slice(1)) queue = queue?.queues?.find((child) => child.name === name);
  return queue;
}

/** The queue's own ceiling, in the resources that have one. */
export function maxOf(settings: Settings, path: string): Resources {
  const max = queueSettings(settings, path)?.max;
  return max && 'amounts' in max ? max.amounts : NOTHING;
}

/** A shaped pod that has its requests back was promoted. */
export function classOf(pod: Pod, job: Job): 'guaranteed' | 'opportunistic' {
  const promoted = pod.metadata.annotations?.[REQUESTS] !== undefined && requestsOf(pod).cpu === job.size.cpu;
  return job.kind === 'opportunistic' && !promoted ? 'opportunistic' : 'guaranteed';
}

export class Recount {
  readonly #totals = new Map<string, Resources>();

  /** `refusedGrantOf` gives the node of a pod that is granted, and that kube-scheduler will refuse. */
  constructor(pods: readonly Pod[], jobOf: JobOf, refusedGrantOf?: (pod: Pod) => string | undefined) {
    for (const pod of pods) {
      const job = jobOf(pod);
      const refusedGrant = refusedGrantOf?.(pod);
      if (job && refusedGrant) {
        this.#add(`requested ${refusedGrant}`, requestsOf(pod));
        this.#charge(classOf(pod, job), job, job.size, refusedGrant);
        continue;
      }
      if (holdsRoom(pod)) this.#add(`requested ${pod.spec.nodeName}`, requestsOf(pod));
      if (!job || (pod.spec.nodeName && !holdsRoom(pod))) continue;
      // A pod that was bound with no stamp counts for what it requests.
      const isUnstamped = pod.spec.nodeName && !pod.metadata.annotations?.[CHARGED_QUEUE];
      const state = isUnstamped ? 'guaranteed' : pod.spec.nodeName ? classOf(pod, job) : 'pending';
      this.#charge(state, job, isUnstamped ? requestsOf(pod) : job.size, pod.spec.nodeName);
    }
  }

  /** `holder` is a queue's path or a node's name. */
  of(what: 'guaranteed' | 'opportunistic' | 'pending' | 'requested', holder: string): Resources {
    return this.#totals.get(`${what} ${holder}`) ?? NOTHING;
  }

  /** What counts against a queue's max for a pod of that class: the use of that class, and the GPUs of both. */
  againstMax(podClass: 'guaranteed' | 'opportunistic', path: string): Resources {
    const gpus = (this.of('guaranteed', path)[GPU] ?? 0) + (this.of('opportunistic', path)[GPU] ?? 0);
    return { ...this.of(podClass, path), [GPU]: gpus };
  }

  #charge(state: string, job: Job, size: Resources, node?: string): void {
    for (const path of lineOf(job.queue)) this.#add(`${state} ${path}`, size);
    if (state === 'opportunistic') this.#add(`opportunistic ${node}`, size);
  }

  #add(key: string, size: Resources): void {
    this.#totals.set(key, plus(this.#totals.get(key) ?? NOTHING, size));
  }
}
