// What both measures of the part `jobs` share.
import { Cluster, holdsRoom, type Installation, nodes } from '../../e2e/harness/index.js';
import type { Run } from '../run.js';

/** Of the queue `sweep`, in CPUs. Each pod takes one. */
export const MAX = 192;

/** The nodes have room for every pod, so only the max makes one wait. The cluster is stopped when `use` ends. */
export async function onNewCluster<Result>(
  run: Run,
  controllerQps: number,
  use: (cluster: Cluster) => Promise<Result>,
): Promise<Result> {
  const cluster = run.own(await Cluster.start({ controllerManager: true, controllerQps }));
  await cluster.createAtOnce(nodes('node', 100, { cpu: 32, memory: '128Gi' }));
  const result = await use(cluster);
  await cluster.stop();
  return result;
}

export function install(cluster: Cluster, run: Run, hold: boolean): Promise<Installation> {
  const queues = [{ name: 'sweep', max: { cpu: MAX } }, { name: 'other' }];
  return cluster.install({
    config: { jobs: { hold, podsAhead: run.options.podsAhead }, queues },
    nodeArgs: run.nodeArgs,
  });
}

/** The pods of the default namespace, by the API server's account alone. */
export class JobPods {
  /** By Job, in the order of their first bindings: its pods that were bound, and when the last was. */
  readonly bound = new Map<string, { pods: any[]; at: number }>();
  lastCreation = performance.now();
  /** The most pods of the queue `sweep` that held room at once. */
  peak = 0;
  stop = (): void => undefined;
  readonly #existing = new Set<string>();
  readonly #wereBound = new Set<string>();
  readonly #holders = new Set<string>();

  static async watch({ api }: Cluster, onBound?: (pod: any) => void): Promise<JobPods> {
    const pods = new JobPods();
    pods.stop = await api.watch('/api/v1/namespaces/default/pods', (type, pod) => pods.#see(type, pod, onBound));
    return pods;
  }

  get count(): number {
    return this.#existing.size;
  }

  checkMax(): void {
    if (this.peak > MAX) throw new Error(`${this.peak} pods ran under a max of ${MAX}`);
  }

  #see(type: string, pod: any, onBound?: (pod: any) => void): void {
    const { uid, labels, annotations } = pod.metadata;
    if (type === 'ADDED') this.lastCreation = performance.now();
    this.#existing[type === 'DELETED' ? 'delete' : 'add'](uid);
    const holds = type !== 'DELETED' && holdsRoom(pod) && annotations['bobbin.io/queue'] === 'sweep';
    this.#holders[holds ? 'add' : 'delete'](uid);
    this.peak = Math.max(this.peak, this.#holders.size);
    if (!pod.spec.nodeName || this.#wereBound.has(uid)) return;
    this.#wereBound.add(uid);
    const pods = [...(this.bound.get(labels.workload)?.pods ?? []), pod];
    this.bound.set(labels.workload, { pods, at: performance.now() });
    onBound?.(pod);
  }
}
