import { setTimeout as sleep } from 'node:timers/promises';
import { randomStream } from '../../../src/simulator/random.js';
import { Cluster, holdsRoom, type Installation, isBound, nodes, until } from '../../e2e/harness/index.js';
import type { Metrics } from '../../e2e/harness/metrics.js';
import { job } from '../../e2e/scheduling/workloads.js';
import type { Figure } from '../figures.js';
import { residentMemory } from '../process-use.js';
import type { Run } from '../run.js';
import { coresOf } from './burst.js';

const NODES = 20;
const NODE_CPU = 8;
const MAX = { etl: 128, ml: 96, adhoc: 64 };
const CONFIG = {
  reclaim: { enabled: true, grace: '3s' },
  queues: [
    { name: 'etl', capacity: '30%', max: { cpu: MAX.etl } },
    { name: 'ml', capacity: '50%', max: { cpu: MAX.ml } },
    { name: 'adhoc', capacity: '20%', max: { cpu: MAX.adhoc } },
  ],
};
/** Unfinished Jobs that each tenant keeps. `ml` rests in every other minute, so that the others borrow its share. */
const OPEN_JOBS = { etl: 14, ml: 6, adhoc: 10 };
const JOBS = '/apis/batch/v1/namespaces/default/jobs';

type Queue = keyof typeof MAX;
const QUEUES = Object.keys(MAX) as Queue[];

/** Jobs and gangs that keep a cluster full, with reclaim, and a leader that is killed halfway. It ends in a recount. */
export async function mixed(run: Run): Promise<Figure[]> {
  const cluster = run.own(await Cluster.start({ controllerManager: true }));
  await cluster.createAtOnce(nodes('node', NODES, { cpu: NODE_CPU }));
  await cluster.runKubelet();
  const bobbin = await cluster.install({ replicas: 2, config: CONFIG, nodeArgs: run.nodeArgs });
  const use = run.own(await Use.watch(cluster));
  const tenants = new Tenants(cluster);
  const [first, second] = bobbin.replicas;
  const half = run.options.loadMinutes * 30_000;

  await tenants.submitFor(half);
  const scrapes = [await first.metrics()];
  const peak = residentMemory(first.bobbin.pid).peak;
  await first.kill();
  await Promise.all([tenants.submitFor(half), bobbin.leader().then(() => first.start())]);
  await until('every Job to complete', async () => (await tenants.tidy()).length === 0, {
    timeout: 600_000,
    interval: 1000,
  });
  await tenants.fillForEver();
  await recount(cluster, bobbin);
  scrapes.push(await second.metrics());

  if (use.breach) throw new Error(use.breach);
  const sum = (name: string) => scrapes.reduce((all, each: Metrics) => all + each.sum(name), 0);
  for (const name of ['bobbin_invariant_breaches_total', 'bobbin_audit_drift']) {
    if (sum(name) > 0) throw new Error(`${name} is ${sum(name)}\n${cluster.logs()}`);
  }
  return [
    { measure: 'Jobs completed', values: [tenants.completed.length] },
    { measure: '  of which gangs', values: [tenants.completed.filter((queue) => queue === 'ml').length] },
    { measure: 'pods bound', values: [use.bound] },
    { measure: 'evictions', values: [sum('bobbin_evictions_total')], target: { atLeast: 1 } },
    { measure: 'grants that lapsed', values: [sum('bobbin_grants_lapsed_total')] },
    { measure: 'gangs that ran below their minimum', values: [sum('bobbin_gangs_below_minimum_total')] },
    { measure: 'peak MB of a leader', values: [Math.max(peak, residentMemory(second.bobbin.pid).peak)] },
  ];
}

/** Throws unless each queue's totals come to equal the sums over the pods that the API server has. */
async function recount(cluster: Cluster, bobbin: Installation): Promise<void> {
  let differences: string[] = [];
  const agrees = async () => {
    const [pods, metrics] = [await cluster.pods(), await bobbin.metrics()];
    differences = QUEUES.flatMap((queue) => {
      const own = pods.filter((pod) => queueOf(pod) === queue);
      const sums = { allocated: coresOf(own.filter(holdsRoom)), pending: coresOf(own.filter((pod) => !isBound(pod))) };
      return Object.entries(sums).flatMap(([gauge, counted]) => {
        const told = metrics.sum(`bobbin_queue_${gauge}`, { queue: `root.${queue}`, resource: 'cpu' });
        return told === counted && counted > 0 ? [] : `${queue} has ${counted} cores ${gauge}, and Bobbin says ${told}`;
      });
    });
    return differences.length === 0 && coresOf(pods.filter(holdsRoom)) === NODES * NODE_CPU;
  };
  await until('a full cluster', agrees, { timeout: 60_000, interval: 1000 }).catch((error) => {
    throw new Error([error.message, ...differences].join('\n'));
  });
}

function queueOf(pod: any): Queue {
  return pod.metadata.annotations['bobbin.io/queue'];
}

/** Three teams, who submit a Job whenever one of theirs completes. */
class Tenants {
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
    // An evicted pod counts as failed.
    return job(`${queue}-${this.#made++}`, count, { queue, life, ...own[queue] }, { backoffLimit: 1000 });
  }
}

/** What the pods hold at each revision, by the API server's account alone. */
class Use {
  bound = 0;
  breach?: string;
  stop = (): void => undefined;
  readonly #holders = new Map<string, any>();

  static async watch({ api }: Cluster): Promise<Use> {
    const use = new Use();
    use.stop = await api.watch('/api/v1/namespaces/default/pods', (type, pod) => use.#see(type, pod));
    return use;
  }

  #see(type: string, pod: any): void {
    const { uid } = pod.metadata;
    if (type === 'DELETED' || !holdsRoom(pod)) return void this.#holders.delete(uid);
    if (this.#holders.has(uid)) return;
    this.#holders.set(uid, pod);
    this.bound += 1;
    const cores = (of: (pod: any) => string) =>
      coresOf([...this.#holders.values()].filter((each) => of(each) === of(pod)));
    if (cores(queueOf) > MAX[queueOf(pod)]) this.breach ??= `${pod.metadata.name} took ${queueOf(pod)} past its max`;
    if (cores(({ spec }) => spec.nodeName) > NODE_CPU) this.breach ??= `${pod.metadata.name} overfilled its node`;
  }
}
