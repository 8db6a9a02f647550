import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, nodes, pod } from '../../e2e/harness/index.js';
import { type Figure, median, ratios, shown } from '../figures.js';
import type { Run } from '../run.js';
import { Bindings } from './bindings.js';
import { checkBooks } from './soundness.js';

/** Each holds one pod. */
const NODES = 200;
const A_ROUND = 20;
/** Enough to use up the pods that were ungated for autoscalers under the last config. */
const WARM_UP = 40;

/** Behind a max every waiting pod is gated. Behind full nodes some are ungated, and some reserve. */
const CONFIGS = {
  'queue at its max': { reclaim: { enabled: true }, queues: [{ name: 'batch', max: { cpu: NODES } }] },
  'nodes full': { reclaim: { enabled: true }, queues: [{ name: 'batch' }] },
};

/** The time from the write that ends a pod to the watch event of the next one's binding, as the backlog grows. */
export async function handOff(run: Run): Promise<Figure[]> {
  const cluster = run.own(await Cluster.start());
  await cluster.createAtOnce(nodes('node', NODES, { cpu: 1 }));
  const bobbin = await cluster.install({ config: CONFIGS['queue at its max'], nodeArgs: run.nodeArgs });
  run.own(bobbin.replica);
  const bindings = run.own(await Bindings.watch(cluster.api));
  let [created, ended] = [0, 0];
  const next = () => pod(`pod-${created}`, { queue: 'batch', app: `app-${Math.floor(created++ / 20)}` });
  const submit = (count: number) => cluster.createAtOnce(Array.from({ length: count }, next));
  const series = async (count: number) => {
    const times: number[] = [];
    while (times.length < count) {
      const began = performance.now();
      await cluster.finish(bindings.seen[ended++].pod);
      times.push((await bindings.reach(NODES + ended)) - began);
      await submit(1);
      await sleep(30);
    }
    return median(times);
  };
  await submit(NODES);
  await bindings.reach(NODES);

  const figures: Figure[] = [];
  const shortest: Record<string, number[]> = {};
  for (const waiting of run.options.waiting.toSorted((a, b) => a - b)) {
    await bobbin.configure(CONFIGS['queue at its max']);
    await submit(waiting - (created - ended - NODES));
    for (const [held, config] of Object.entries(CONFIGS)) {
      await bobbin.configure(config);
      // Pods reserve after 2 s.
      await sleep(2500);
      await series(WARM_UP);
      const values: number[] = [];
      while (values.length < run.options.rounds) values.push(await series(A_ROUND));
      const name = `${shown(waiting)} waiting, ${held}`;
      run.note(`${name}: ${shown(median(values))} ms`);
      figures.push({ measure: `${name}: ms`, values });
      if (!shortest[held]) shortest[held] = values;
      else figures.push({ measure: `${name}: ratio`, values: ratios(values, shortest[held]), target: { atMost: 1.5 } });
    }
  }
  await checkBooks(bobbin, NODES);
  return figures;
}
