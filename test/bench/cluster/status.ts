import { setTimeout as sleep } from 'node:timers/promises';
import { bobbinMain, Cluster, nodes, pod, run as runProgram } from '../../e2e/harness/index.js';
import { STATUS_API, user } from '../../e2e/harness/users.js';
import { type Figure, shown } from '../figures.js';
import type { Run } from '../run.js';

const STATES = [
  { nodes: 10, pods: 200 },
  { nodes: 1000, pods: 20_000 },
];
const NAMESPACES = 20;
/** Each node is full with this many pods, and the rest wait. */
const PODS_A_NODE = 16;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

function podOf(index: number, nodeCount: number) {
  const [namespace, app] = [`team-${index % NAMESPACES}`, `app-${Math.floor(index / 200)}`];
  const isBound = index < nodeCount * PODS_A_NODE;
  const spec = isBound ? { nodeName: `node-${index % nodeCount}` } : { schedulingGates: [{ name: 'bobbin.io/turn' }] };
  return pod(`pod-${index}`, { namespace, queue: namespace, app, spec: { schedulerName: 'bobbin', ...spec } });
}

/** Each status command and its one request through the APIService, as an operator and as one tenant of twenty. */
export async function status(run: Run): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const state of STATES) {
    const cluster = run.own(await Cluster.start());
    await cluster.createAtOnce(nodes('node', state.nodes, { cpu: PODS_A_NODE }));
    await cluster.createAtOnce(Array.from({ length: state.pods }, (_, index) => podOf(index, state.nodes)));
    const queues = Array.from({ length: NAMESPACES }, (_, index) => `team-${index}`);
    await cluster.install({ config: { queues: queues.map((name) => ({ name, namespaces: [name] })) }, lease: false });
    const [namespace, name] = [queues.at(-1)!, `pod-${state.pods - 1}`];
    const callers = {
      operator: await user(cluster.plane, { namespace, name: 'operator' }, { role: 'bobbin-viewer', everywhere: true }),
      tenant: await user(cluster.plane, { namespace, name: 'tenant' }, { role: 'bobbin-viewer' }),
    };
    const measure = async (what: string, work: () => Promise<unknown>) => {
      const values: number[] = [];
      // The pause lets a short reading expire, so that it is made anew.
      while (values.length < run.options.rounds) values.push(await sleep(600).then(() => timed(work)));
      figures.push({ measure: `${shown(state.pods)} pods, ${what}: ms`, values });
    };
    await measure('discovery', () => callers.tenant.api.get(STATUS_API));
    for (const [caller, { api, kubeconfig }] of Object.entries(callers)) {
      const [view, all] = caller === 'tenant' ? [`namespaces/${namespace}/`, []] : ['', ['-A']];
      for (const command of ['queues', 'nodes', 'apps', 'usage', 'explain']) {
        const path = command === 'explain' ? `pods/${view ? '' : `${namespace}/`}${name}` : command;
        const args = [bobbinMain(), command, ...(command === 'explain' ? [name] : all), `--kubeconfig=${kubeconfig}`];
        await measure(`${caller}, ${command}, request`, () => api.get(`${STATUS_API}/${view}${path}`));
        await measure(`${caller}, ${command}, command`, () => runProgram(process.execPath, args));
      }
    }
    await cluster.stop();
  }
  return figures;
}
