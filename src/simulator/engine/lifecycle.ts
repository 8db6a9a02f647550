import { withTolerations } from '../../core/values/constraints.js';
import type { EvictionReason } from '../../core/values/effect.js';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { fits, minus, type Resources } from '../../core/values/resources.js';
import type { Scheduler } from '../../core/scheduler.js';
import { SIMULATION_LIMITS } from '../limits.js';
import type { PodTemplate, Task } from '../workload.js';
import { type Agenda, ORIGIN } from './agenda.js';
import type { Cluster, Pod } from './cluster.js';
import { GangRemains } from './gang-remains.js';
import type { Fate, History } from './history.js';
import type { KubeScheduler } from './kube-scheduler.js';
import type { MetricsServer } from './metrics-server.js';
import { graceOf, limitFields, replacementOf, specOf } from './pod-specs.js';
import type { Promises } from './promises.js';

export interface World {
  readonly core: Scheduler;
  readonly agenda: Agenda;
  readonly cluster: Cluster;
  readonly kubeScheduler: KubeScheduler;
  readonly metrics: MetricsServer;
  readonly history: History;
  readonly promises: Promises;
}

/** A driver and its workers. */
interface Crew {
  readonly unborn: Fate[];
  unsettled: number;
  /** The driver's latest pod to have run. */
  driver?: Pod;
}

/** Plays the controllers, the webhook and the kubelet: a pod from its creation until it is gone. */
export class Lifecycle {
  waitingPods = 0;
  /** Waiting or running. */
  opportunisticPods = 0;
  /** Tasks that will do nothing more. */
  settledTasks = 0;
  readonly #world: World;
  /** By the driver's task. */
  readonly #crews = new Map<Task, Crew>();
  readonly #remains: GangRemains;
  #created = 0;

  constructor(world: World, tasks: readonly Task[]) {
    this.#world = world;
    this.#remains = new GangRemains(world.cluster, tasks);
    for (const task of tasks) this.#add(task);
  }

  #add(task: Task): void {
    const { agenda, history } = this.#world;
    const fate: Fate = { task, state: 'future', started: false, waited: 0, evictions: [], lostTime: 0 };
    history.fates.push(fate);
    if (task.driver) this.#enlist(fate, task.driver);
    else if (task.pod.nodeName === undefined) agenda.after(task.arrival, () => this.#create(fate, task.pod));
    else this.#adopt(fate);
  }

  bind(pod: Pod, change: Pick<PodSpec, 'nodeName' | 'stamp'>): void {
    const { agenda, cluster, kubeScheduler } = this.#world;
    kubeScheduler.bound(pod);
    pod.period.to = agenda.now;
    pod.fate.waited += agenda.now - pod.period.from;
    pod.fate.started = true;
    this.waitingPods--;
    pod.fate.queue = change.stamp?.queue;
    const acceptedAt = pod.spec.timeLimit === undefined ? undefined : agenda.now;
    cluster.write(pod, { startedAt: agenda.now, acceptedAt, ...change });
    this.#run(pod);
  }

  /** Whether the node has the room for the pod's real requests. */
  promote(pod: Pod): boolean {
    const { cluster, history } = this.#world;
    const { machine, spec } = pod;
    if (!machine || !fits(minus(spec.size, spec.request), machine.node.free)) return false;
    cluster.write(pod, { class: 'guaranteed', request: spec.size });
    this.opportunisticPods--;
    history.counts.promotions++;
    this.#beginStay(pod);
    return true;
  }

  /** An evicted pod uses its grace in full. Its work is lost, and its controller replaces it at once. */
  evict(pod: Pod, reason: EvictionReason, longestGrace = Infinity): void {
    const { agenda, cluster } = this.#world;
    const { fate, spec } = pod;
    if (spec.terminatesAt !== undefined) return;
    fate.evictions.push(reason);
    fate.lostTime += agenda.now - Math.max(ORIGIN, spec.startedAt ?? agenda.now);
    const grace = Math.min(longestGrace, graceOf(fate.task.pod));
    this.#world.promises.failed(spec);
    cluster.write(pod, { terminatesAt: agenda.now + grace });
    agenda.after(grace, () => {
      this.#stop(pod);
      cluster.delete(pod);
    });
    if (fate.task.bare || fate.evictions.length >= SIMULATION_LIMITS.evictionsPerPod) this.#settle(fate, 'lost');
    else agenda.after(0, () => this.#create(fate, replacementOf(fate.task.pod)));
  }

  #enlist(worker: Fate, driver: Task): void {
    const crew = this.#crews.get(driver) ?? { unborn: [], unsettled: 0 };
    this.#crews.set(driver, crew);
    crew.unborn.push(worker);
    crew.unsettled++;
  }

  #create(fate: Fate, template: PodTemplate): void {
    const { agenda, cluster, core, history, kubeScheduler, metrics } = this.#world;
    const spec = this.#specOf(template, fate.task);
    const answer = core.admit(spec, false);
    history.end = agenda.now;
    if (answer.kind === 'refused') fate.refusal = answer.refusal;
    if (answer.kind !== 'admitted') return this.#settle(fate, answer.kind === 'refused' ? 'rejected' : 'unmanaged');
    fate.state = 'waiting';
    this.waitingPods++;
    fate.queue = answer.queue;
    const pod = { spec, fate, period: { queue: answer.queue, from: agenda.now, to: Infinity } };
    history.waits.push(pod.period);
    const queue = answer.inherited ? answer.queue : spec.queue;
    const limit = answer.due && limitFields(template, answer.due);
    const constraints = withTolerations(spec.constraints, answer.tolerations);
    cluster.write(pod, {
      gated: answer.gate,
      queue,
      constraints,
      schedulerName: core.settings.schedulerName,
      ...limit,
    });
    if (!answer.gate) kubeScheduler.enqueue(pod);
    if (spec.class !== 'opportunistic') return;
    this.opportunisticPods++;
    metrics.unsettle(agenda.now);
  }

  /** A pod of a snapshot that is already on its node. */
  #adopt(fate: Fate): void {
    const { cluster, core } = this.#world;
    const pod = { spec: this.#specOf(fate.task.pod, fate.task), fate, period: { from: ORIGIN, to: ORIGIN } };
    cluster.write(pod);
    if (pod.spec.finished === 'succeeded') this.#world.promises.started(pod.spec, ORIGIN);
    if (pod.spec.finished) return this.#settle(fate, 'finished', pod);
    cluster.place(pod, cluster.machines.get(pod.spec.nodeName ?? ''));
    fate.queue = core.pod(pod.spec.uid)?.queue;
    if (pod.spec.class === 'opportunistic') this.opportunisticPods++;
    this.#run(pod, fate.task.remaining);
  }

  #run(pod: Pod, duration = pod.fate.task.duration): void {
    const { agenda, metrics, promises } = this.#world;
    const { fate } = pod;
    promises.started(pod.spec, agenda.now);
    fate.state = 'running';
    metrics.change(pod.machine, usageOf(fate.task), 1, agenda.now);
    this.#beginStay(pod);
    const evictions = fate.evictions.length;
    const crew = this.#crews.get(fate.task);
    if (crew) crew.driver = pod;
    for (const worker of crew?.unborn.splice(0) ?? []) agenda.after(0, () => this.#create(worker, worker.task.pod));
    const { timeLimit = Infinity, acceptedAt = agenda.now } = pod.spec;
    const [needed, allowed] = [crew?.unsettled === 0 ? 0 : duration, Math.max(0, acceptedAt + timeLimit - agenda.now)];
    agenda.after(Math.min(needed, allowed), () => {
      const isCurrent = fate.evictions.length === evictions && fate.state === 'running';
      if (isCurrent) this.#end(pod, needed > allowed ? 'timed-out' : 'finished');
    });
  }

  #end(pod: Pod, state: 'finished' | 'timed-out'): void {
    const { agenda, cluster } = this.#world;
    const { fate, spec } = pod;
    this.#stop(pod);
    if (fate.started) fate.ran = agenda.now - (spec.startedAt ?? agenda.now);
    if (state === 'timed-out') this.#world.promises.failed(spec);
    const stays = state === 'finished' && spec.gangSize !== undefined;
    if (stays) {
      cluster.unplace(pod);
      cluster.write(pod, { finished: 'succeeded' });
    } else cluster.delete(pod);
    this.#settle(fate, state, stays ? pod : undefined);
  }

  #beginStay(pod: Pod): void {
    const { agenda, history } = this.#world;
    const { fate, spec } = pod;
    const usage = usageOf(fate.task);
    const stay = { queue: fate.queue, from: agenda.now, to: Infinity, class: spec.class, size: spec.size, usage };
    pod.period.to = history.end = agenda.now;
    pod.period = stay;
    history.stays.push(stay);
  }

  #stop(pod: Pod): void {
    const { agenda, history, metrics } = this.#world;
    pod.period.to = history.end = agenda.now;
    metrics.change(pod.machine, usageOf(pod.fate.task), -1, agenda.now);
    if (pod.spec.class === 'opportunistic') this.opportunisticPods--;
  }

  #settle(fate: Fate, state: Fate['state'], succeeded?: Pod): void {
    fate.state = state;
    this.settledTasks++;
    this.#remains.settle(fate.task, succeeded);
    const crew = fate.task.driver && this.#crews.get(fate.task.driver);
    if (!crew || --crew.unsettled > 0) return;
    const { driver } = crew;
    if (driver?.fate.state === 'running' && driver.spec.terminatesAt === undefined) this.#end(driver, 'finished');
  }

  #specOf(template: PodTemplate, { bare }: Task): PodSpec {
    const { agenda, core } = this.#world;
    const uid = String(++this.#created).padStart(9, '0');
    // A pod that is made again by itself is taken to be a Job's, so that defragmentation may move it.
    const controller = template.controller ?? (bare || template.gangSize !== undefined ? undefined : 'Job');
    return specOf(template, { uid, controller, createdAt: agenda.now, schedulerName: core.settings.schedulerName });
  }
}

function usageOf({ pod: { size }, usage }: Task): Resources {
  return {
    cpu: Math.round(((size.cpu ?? 0) * usage.cpu) / 100),
    memory: Math.round(((size.memory ?? 0) * usage.memory) / 100),
  };
}
