// The bursts of pods that the parts on a real control plane share.
import type { Daemon } from '../../e2e/harness/daemon.js';
import { Cluster, type Installation, nodes, pod } from '../../e2e/harness/index.js';
import type { PodOptions } from '../../e2e/harness/objects.js';
import { cpuTime } from '../process-use.js';
import type { Run } from '../run.js';
import { Bindings } from './bindings.js';

const CORES = [0.25, 0.5, 1, 2];
const LEAVES = 20;
const PODS_AN_APP = 25;
export const CONFIG = {
  reclaim: { enabled: true },
  queues: Array.from({ length: LEAVES / 5 }, (_, team) => ({
    name: `team-${team}`,
    max: '60%',
    queues: Array.from({ length: 5 }, (_, leaf) => ({ name: `q${team * 5 + leaf}`, minUserLimitPercent: 25 })),
  })),
};

export type Processes = Record<string, Pick<Daemon, 'pid'>>;

export interface Cost {
  /** Pods bound a second. */
  readonly rate: number;
  /** Milliseconds a pod, by process. */
  readonly cpu: Record<string, number>;
}

export async function emptyCluster(run: Run): Promise<Cluster> {
  return run.own(await Cluster.start({ apiServerArgs: ['--delete-collection-workers=8'] }));
}

export function burstNodes(count: number): any[] {
  return nodes('node', count, { cpu: 32, memory: '128Gi' });
}

/** Installs Bobbin on the least of the run's sizes, until the part ends. */
export async function installForBursts(
  cluster: Cluster,
  run: Run,
): Promise<{ bobbin: Installation; bindings: Bindings }> {
  await cluster.createAtOnce(burstNodes(Math.min(...run.options.nodes)));
  const bobbin = await cluster.install({ config: CONFIG, nodeArgs: run.nodeArgs });
  run.own(bobbin.replica);
  return { bobbin, bindings: run.own(await Bindings.watch(cluster.api)) };
}

/** The same for every contender: without the chart, nothing reads the annotations. */
export function podOf(index: number, more: PodOptions = {}): any {
  const app = Math.floor(index / Number(more.gangSize ?? PODS_AN_APP));
  const cpu = CORES[app % CORES.length];
  return pod(`pod-${index}`, { queue: `q${app % LEAVES}`, app: `app-${app}`, cpu, memory: `${cpu * 2048}Mi`, ...more });
}

export function coresOf(pods: readonly any[]): number {
  return pods.reduce((sum, { spec }) => sum + Number(spec.containers[0].resources.requests.cpu), 0);
}

export function processesOf({ replica }: Installation): Processes {
  return { 'kube-scheduler': replica.scheduler, bobbin: replica.bobbin };
}

/** From the first creation to the last binding. `own` is what runs beside the control plane and this process. */
export async function burst(cluster: Cluster, bindings: Bindings, pods: any[], own: Processes): Promise<Cost> {
  const [etcd, apiServer] = cluster.plane.daemons;
  const pids = Object.entries({ etcd, 'kube-apiserver': apiServer, ...own, client: process });
  const cpuBefore = pids.map(([, { pid }]) => cpuTime(pid));
  const [began, goal] = [performance.now(), bindings.seen.length + pods.length];
  await cluster.createAtOnce(pods);
  const seconds = ((await bindings.reach(goal)) - began) / 1000;
  const cpu = pids.map(([name, { pid }], index) => [name, (cpuTime(pid) - cpuBefore[index]) / pods.length]);
  return { rate: pods.length / seconds, cpu: Object.fromEntries(cpu) };
}

export async function sweep({ api }: Cluster): Promise<void> {
  await api.delete('/api/v1/namespaces/default/pods', { gracePeriodSeconds: 0 });
}
