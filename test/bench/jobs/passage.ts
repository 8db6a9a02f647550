import { parse } from 'yaml';
import { type Cluster, find, type Installation, RELEASE, render, until } from '../../e2e/harness/index.js';
import { job } from '../../e2e/scheduling/workloads.js';
import { type Processes, processesOf } from '../cluster/burst.js';
import { checkBooks } from '../cluster/soundness.js';
import { cpuTime } from '../process-use.js';
import type { Run } from '../run.js';
import { install, JobPods, onNewCluster } from './sweep.js';

const PODS_A_JOB = 4;
/** More than the Job controller can use. */
const CONTROLLER_QPS = 5000;
const WARM_UP_SHARE = 0.1;

/** The stock scheduler with no queues, or Bobbin with `jobs.hold` on or off. */
export type Contender = 'stock' | 'on' | 'off';

export interface Passage {
  /** Jobs a second, from the first creation until the last is complete. */
  readonly rate: number;
  /** Seconds, by process. */
  readonly cpu: Record<string, number>;
  /** For each Job, by kind. */
  readonly writes: Record<string, number>;
}

/** Jobs of 4 pods pass through a max, and each pod succeeds as soon as it is bound. */
export function passage(run: Run, contender: Contender): Promise<Passage> {
  return onNewCluster(run, CONTROLLER_QPS, async (cluster) => {
    const bobbin = contender === 'stock' ? undefined : await install(cluster, run, contender === 'on');
    const own = bobbin ? processesOf(bobbin) : await runStock(cluster);
    const [etcd, apiServer, manager] = cluster.plane.daemons;
    const pids = Object.entries({
      etcd,
      'kube-apiserver': apiServer,
      'kube-controller-manager': manager,
      ...own,
      client: process,
    });
    let fault: unknown;
    const pods = run.own(await JobPods.watch(cluster, (pod) => cluster.finish(pod).catch((error) => (fault = error))));
    const complete = new Map<string, number>();
    const stop = await cluster.api.watch('/apis/batch/v1/namespaces/default/jobs', (_, { metadata, status }) => {
      if (status.completionTime && !complete.has(metadata.name)) complete.set(metadata.name, performance.now());
    });
    run.own({ stop });

    async function pass(prefix: string, count: number): Promise<number> {
      const [began, goal] = [performance.now(), complete.size + count];
      const next = (_, index) => job(`${prefix}-${index}`, PODS_A_JOB, { queue: 'sweep' });
      await cluster.createAtOnce(Array.from({ length: count }, next));
      await until(`${count} Jobs to be complete`, () => fault ?? complete.size === goal, { timeout: 600_000 });
      if (fault) throw fault;
      return count / (([...complete.values()].at(-1)! - began) / 1000);
    }

    const count = run.options.jobs;
    await pass('warm', Math.ceil(count * WARM_UP_SHARE));
    const [writesBefore, cpuBefore] = [await writesOf(bobbin), pids.map(([, { pid }]) => cpuTime(pid))];
    const rate = await pass('sweep', count);
    const cpu = pids.map(([name, { pid }], index) => [name, (cpuTime(pid) - cpuBefore[index]) / 1000]);
    const writes = [...(await writesOf(bobbin))].map(([kind, all]) => [
      kind,
      (all - (writesBefore.get(kind) ?? 0)) / count,
    ]);
    for (const watch of [pods, { stop }]) watch.stop();
    if (bobbin) {
      await checkBooks(bobbin, 0);
      pods.checkMax();
      await bobbin.replica.stop();
    }
    return { rate, cpu: Object.fromEntries(cpu), writes: Object.fromEntries(writes) };
  });
}

/** With the chart's client limits. */
async function runStock(cluster: Cluster): Promise<Processes> {
  const { clientConnection } = parse(find(await render(), 'ConfigMap', `${RELEASE}-scheduler`).data['scheduler.yaml']);
  return { 'kube-scheduler': await cluster.runStockScheduler({ clientConnection }) };
}

async function writesOf(bobbin?: Installation): Promise<Map<string, number>> {
  const metrics = await bobbin?.metrics();
  const name = 'bobbin_api_writes_total';
  const kinds = metrics?.samples.filter((sample) => sample.name === name).map(({ labels }) => labels.kind) ?? [];
  return new Map(kinds.map((kind) => [kind, metrics!.sum(name, { kind })]));
}
