// The model's own account of the cluster. It reads the plan and the store, and no total of Bobbin's.
import { NOTHING, plus, type Resources } from '../../src/core/values/resources.js';
import type { Settings } from '../../src/core/values/settings.js';
import type { ApiStore } from '../../src/demo/cluster/api-store.js';
import { holdsRoom, requestsOf, type Node, type Pod } from '../../src/demo/cluster/objects.js';
import { CHARGED_OVERRIDE, CHARGED_QUEUE, REQUESTS } from '../../src/kube/names.js';
import { isUnder, lineOf, queueSettings } from '../oracle/queues.js';
import { footprintOf } from './claims.js';
import { GPU, type Job, UNITS, UNITS_A_GPU } from './plan.js';

/** The states of a pod that is charged before it is bound. */
export const CHARGED = ['granted', 'assumed', 'binding'];

export type JobOf = (pod: Pod) => Job | undefined;

/** A bound pod's queue is the one in its stamp, and a waiting pod's that of its application's last move. */
export function queueOf({ metadata: { annotations = {} } }: Pod, job: Job): string {
  return annotations[CHARGED_QUEUE] ?? JSON.parse(annotations[CHARGED_OVERRIDE] ?? '{}').queue ?? job.queue;
}

/** Such a pod has had its few seconds of grace, on a node that takes no pods. It counts against no queue. */
export function isAbandoned({ nodes }: ApiStore, { metadata, spec }: Pod): boolean {
  if (!metadata.deletionTimestamp || metadata.deletionGracePeriodSeconds! > 60) return false;
  const node = nodes.find(spec.nodeName ?? '');
  return !node || node.spec.unschedulable || isDead(node);
}

export const isDead = (node?: Node) => node?.status.conditions[0].status === 'Unknown';

/** Whether the pod holds room past its termination grace. */
export function outstays(pod: Pod, now: number): boolean {
  return holdsRoom(pod) && Date.parse(pod.metadata.deletionTimestamp ?? '') <= now;
}

/** The queue's own ceiling, in the resources that have one. */
export function maxOf(settings: Settings, path: string): Resources {
  const max = queueSettings(settings, path)?.max;
  const { [UNITS]: units, ...rest } = max && 'amounts' in max ? max.amounts : NOTHING;
  return units === undefined ? rest : { ...rest, [GPU]: units / UNITS_A_GPU };
}

/** Whether some max holds over both queues. */
export function shareMax(settings: Settings, one: string, other: string): boolean {
  const hasMax = (path: string) =>
    Object.keys({ ...maxOf(settings, path), ...queueSettings(settings, path)?.totalMax }).length > 0;
  return lineOf(one).some((path) => isUnder(path, other) && hasMax(path));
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
        this.#add(`requested ${refusedGrant}`, footprintOf(pod));
        this.#charge(classOf(pod, job), queueOf(pod, job), job.size, refusedGrant);
        continue;
      }
      if (holdsRoom(pod)) this.#add(`requested ${pod.spec.nodeName}`, footprintOf(pod));
      if (!job || (pod.spec.nodeName && !holdsRoom(pod))) continue;
      // A pod that was bound with no stamp counts for what it requests.
      const isUnstamped = pod.spec.nodeName && !pod.metadata.annotations?.[CHARGED_QUEUE];
      const state = isUnstamped ? 'guaranteed' : pod.spec.nodeName ? classOf(pod, job) : 'pending';
      this.#charge(state, queueOf(pod, job), isUnstamped ? footprintOf(pod) : job.size, pod.spec.nodeName);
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

  #charge(state: string, queue: string, size: Resources, node?: string): void {
    for (const path of lineOf(queue)) this.#add(`${state} ${path}`, size);
    if (state === 'opportunistic') this.#add(`opportunistic ${node}`, size);
  }

  #add(key: string, size: Resources): void {
    this.#totals.set(key, plus(this.#totals.get(key) ?? NOTHING, size));
  }
}
