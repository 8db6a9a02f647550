import type { SchedulerViews } from '../core/scheduler-views.js';
import { Backoff } from '../core/values/backoff.js';
import type { PodRef } from '../core/values/pod-spec.js';
import { ApiError } from '../kube/api/api-error.js';
import {
  consumerAnnotations,
  MOST_POD_SETS,
  podTemplateOf,
  PROVISIONING_REQUESTS,
  type ProvisioningRequest,
  requestNameOf,
  requestOf,
  templateNameOf,
  toOwnRequest,
} from '../kube/objects/provisioning-request.js';
import { nameOf } from './events/notices.js';
import type { Recorder } from './events/recorder.js';
import { type Task, type TaskResult, type WorkContext, WorkQueue } from './work-queue.js';
import { writeOnce } from './writes.js';

type Core = Pick<SchedulerViews, 'settings' | 'shownGangs' | 'shownGangOf'>;

/** How often the requests are read while there are any. */
const POLL = 5000;
/** The wait before a request that has ended is made again. It doubles with each. */
const RETRY = { first: 60_000, most: 1_800_000 };
/** Cluster Autoscaler answers within a scan, if it reads requests at all. */
const ANSWERED_WITHIN = 300_000;

/** What is known of one gang's request. */
interface Order {
  readonly backoff: Backoff;
  /** By UID: the members that have been annotated, and whether as the request's or as no longer so. */
  readonly annotated: Map<string, { readonly pod: PodRef; readonly consumes: boolean }>;
  /** No request can serve the gang, so autoscalers see its pods one by one. */
  isAbandoned: boolean;
}

/** Keeps one ProvisioningRequest for each gang that is shown to autoscalers, under `autoscaler.provisioningClass`. */
export class Provisioner {
  readonly queue: WorkQueue;
  readonly #core: Core;
  readonly #recorder: Pick<Recorder, 'record'>;
  readonly #context: WorkContext;
  /** By the name of the request. */
  readonly #orders = new Map<string, Order>();
  /** Why the requests could not be listed, if that will not pass by itself. */
  #fault: string | undefined;

  constructor(core: Core, recorder: Pick<Recorder, 'record'>, context: WorkContext) {
    this.#core = core;
    this.#recorder = recorder;
    this.#context = context;
    const work = { name: 'requesting nodes', interval: 1000, workers: 1, backoff: () => POLL };
    this.queue = new WorkQueue({ ...work, tasks: () => this.#tasks() }, context);
  }

  get #class(): string | undefined {
    return this.#core.settings.autoscaler.provisioningClass;
  }

  /** To be awaited before a gate is lifted, or an autoscaler could buy a node for the pod and another for its request. */
  beforeUngating(pod: PodRef): Promise<void> | undefined {
    const id = this.#class === undefined || this.#fault ? undefined : this.#core.shownGangOf(pod.uid);
    if (id === undefined) return undefined;
    const name = requestNameOf(id);
    return this.#annotate(name, [pod], !this.#orderOf(name).isAbandoned);
  }

  #tasks(): Task[] {
    if (this.#class === undefined && this.#orders.size === 0) return [];
    const version = [this.#class, this.#orders.size, ...this.#core.shownGangs().map(({ id }) => id)].join();
    return [{ key: 'requests', version, run: () => this.#reconcile() }];
  }

  /** Is `failed`, and so runs again, for as long as there is anything to watch. */
  async #reconcile(): Promise<TaskResult> {
    const requests = await this.#list();
    if (!requests) return 'failed';
    const wanted = new Set<string>();
    for (const { id, podSets } of this.#core.shownGangs()) {
      const name = requestNameOf(id);
      const isOwn = (each: ProvisioningRequest): boolean =>
        each.name === name && each.namespace === podSets[0]?.[0]?.namespace;
      if (this.#class !== undefined && this.#context.held()) await this.#tend(name, podSets, requests.find(isOwn));
      if (this.#class !== undefined) wanted.add(name);
    }
    for (const request of requests) if (!wanted.has(request.name)) await this.#delete(request);
    for (const [name, { annotated }] of this.#orders) {
      if (wanted.has(name)) continue;
      // An autoscaler buys nothing for a pod that names a request, even one that is gone.
      const waiting = [...annotated.values()].filter(({ pod }) => this.#core.shownGangOf(pod.uid) !== undefined);
      if (this.#class !== undefined && waiting.length > 0) continue;
      const pods = waiting.map(({ pod }) => pod);
      await this.#annotate(name, pods, false);
      if (pods.every(({ uid }) => annotated.get(uid)?.consumes === false)) this.#orders.delete(name);
    }
    return this.#orders.size + requests.length > 0 ? 'failed' : 'done';
  }

  async #list(): Promise<ProvisioningRequest[] | undefined> {
    const requests: ProvisioningRequest[] = [];
    try {
      let next: string | undefined;
      do {
        const page = await this.#context.cluster.list(PROVISIONING_REQUESTS, { next });
        requests.push(...page.items.flatMap((item) => toOwnRequest(item) ?? []));
        next = page.next;
      } while (next);
      this.#fault = undefined;
      return requests;
    } catch (thrown) {
      const error = ApiError.from(thrown);
      if (error.transient) return undefined;
      const fault =
        error.status === 404
          ? 'the cluster has no CRD provisioningrequests.autoscaling.x-k8s.io with the version v1'
          : `Bobbin may not list ProvisioningRequests (${error.message})`;
      if (fault !== this.#fault && this.#class !== undefined)
        this.#context.log.warn({ cause: fault }, 'autoscaler.provisioningClass has no effect');
      this.#fault = fault;
      return [];
    }
  }

  async #tend(name: string, podSets: readonly (readonly PodRef[])[], request?: ProvisioningRequest): Promise<void> {
    const { clock } = this.#context;
    const [order, pods] = [this.#orderOf(name), podSets.flat()];
    const abandon = (cause: string): void => {
      if (!order.isAbandoned) this.#warn(pods, `${cause}; autoscalers see the pods of its gang one by one`);
      order.isAbandoned = true;
    };
    if (this.#fault) abandon(this.#fault);
    if (podSets.length > MOST_POD_SETS) abandon(`a ProvisioningRequest holds at most ${MOST_POD_SETS} kinds of pod`);
    if (request && !request.isAnswered && clock.now() > request.createdAt + ANSWERED_WITHIN)
      abandon(`no autoscaler has answered the ProvisioningRequest ${name}`);
    if (request && (order.isAbandoned || request.end !== undefined)) {
      const isGone = await this.#delete(request);
      if (isGone && !order.isAbandoned) {
        const wait = order.backoff.fail(clock.monotonic(), RETRY.first, RETRY.most) - clock.monotonic();
        this.#warn(
          pods,
          `the ProvisioningRequest ${name} is made again in ${Math.round(wait / 1000)}s: ${request.end}`,
        );
      }
    } else if (!request && !order.isAbandoned && !order.backoff.holdsAt(clock.monotonic())) {
      const error = await this.#create(name, podSets);
      if (error && !error.transient && error.status !== 404 && error.status !== 409)
        abandon(`its ProvisioningRequest is refused (${error.message})`);
    }
    await this.#annotate(name, pods, !order.isAbandoned);
  }

  async #create(name: string, podSets: readonly (readonly PodRef[])[]): Promise<ApiError | undefined> {
    const { cluster } = this.#context;
    const owner = podSets[0]?.[0] as PodRef;
    const { namespace } = owner;
    const create = async (): Promise<void> => {
      for (const [index, [member]] of podSets.entries()) {
        const template = templateNameOf(name, index);
        const pod = await cluster.getPod(member as PodRef);
        // One that an earlier attempt has left may be of other pods.
        await cluster.delete('podtemplates', { namespace, name: template });
        await cluster.create('podtemplates', namespace, podTemplateOf(template, pod, owner));
      }
      const counts = podSets.map(({ length }) => length);
      await cluster.create(PROVISIONING_REQUESTS, namespace, requestOf(name, this.#class ?? '', counts, owner));
    };
    return writeOnce('request-nodes', create(), this.#context);
  }

  /** The templates go first, since only the request tells of them. Returns whether all is gone. */
  async #delete({ namespace, name, podSets }: ProvisioningRequest): Promise<boolean> {
    const { cluster, held } = this.#context;
    const remove = async (): Promise<void> => {
      for (let index = 0; index < podSets; index++)
        await cluster.delete('podtemplates', { namespace, name: templateNameOf(name, index) });
      await cluster.delete(PROVISIONING_REQUESTS, { namespace, name });
    };
    return held() && !(await writeOnce('request-nodes', remove(), this.#context));
  }

  async #annotate(name: string, pods: readonly PodRef[], consumes: boolean): Promise<void> {
    const { annotated } = this.#orderOf(name);
    const annotations = consumerAnnotations(consumes ? { name, class: this.#class ?? '' } : undefined);
    for (const pod of pods) {
      if (annotated.get(pod.uid)?.consumes === consumes || !this.#context.held()) continue;
      const error = await writeOnce('request-nodes', this.#context.cluster.annotate(pod, annotations), this.#context);
      if (!error) annotated.set(pod.uid, { pod, consumes });
    }
  }

  #orderOf(name: string): Order {
    const order = this.#orders.get(name) ?? { backoff: new Backoff(), annotated: new Map(), isAbandoned: false };
    this.#orders.set(name, order);
    return order;
  }

  #warn(pods: readonly PodRef[], note: string): void {
    const pod = pods[0] as PodRef;
    this.#context.log.warn({ pod: nameOf(pod), cause: note }, 'could not request nodes for a gang');
    this.#recorder.record({ pod, type: 'Warning', reason: 'ProvisioningFailed', action: 'Provisioning', note });
  }
}
