import { join } from 'node:path';
import type { Resources } from '../../../src/core/values/resources.js';
import { loadWorkload } from '../../../src/simulator/input/workload-file.js';
import { randomStream } from '../../../src/simulator/random.js';
import { plainPod } from '../../../src/simulator/workload.js';
import type { Figure } from '../figures.js';
import { GPU, uidOf } from '../objects.js';
import type { Run } from '../run.js';
import { Driver } from './driver.js';
import { Placer } from './placer.js';

const DEFAULTS = { apiVersion: 'bobbin.io/v1', queues: [{ name: 'all' }] };
/** The part of the GPUs asked for that is in pods of two or more. The first is the trace's own. */
const MIXES = [undefined, 0.2, 0.5];

const gpusOf = (size: Resources) => size[GPU] ?? 0;
const total = (sizes: readonly Resources[]) => sizes.reduce((sum, size) => sum + gpusOf(size), 0);

/** The GPUs in use once pods of the openb trace have asked for all of its cluster's. Each round has its own seed. */
export function packing(run: Run): Figure[] {
  const { openb, rounds } = run.options;
  if (openb === undefined) throw new Error('give --openb, the folder of the trace; see docs/performance.md');
  const { nodes, tasks } = loadWorkload(join(openb, 'openb_pod_list_default.csv'), {
    nodes: join(openb, 'openb_node_list_all_node.csv'),
  });
  const trace = tasks.map(({ pod }) => pod.size);
  const capacity = total(nodes.map(({ allocatable }) => allocatable));
  const allocated = (settings: object, mix?: number): number[] =>
    Array.from({ length: rounds }, (_, round) => {
      const driver = new Driver({ config: JSON.stringify({ ...DEFAULTS, ...settings }), nodes }, run);
      return (100 * total(submit(driver, arrivals(trace, capacity, round + 1, mix)))) / capacity;
    });
  return [
    ...MIXES.map((mix) => ({
      measure: `% of ${capacity} GPUs allocated, ${mix ? `${mix * 100}% asked for by multi-GPU pods` : "the trace's mix"}`,
      values: allocated({}, mix),
      target: { atLeast: 98.5 },
    })),
    { measure: "the trace's mix with devicePolicy: none", values: allocated({ devicePolicy: 'none' }) },
  ];
}

/** Draws pods until they ask for exactly `gpus`. For a mix, multi-GPU pods are drawn more often. */
function arrivals(trace: readonly Resources[], gpus: number, seed: number, mix?: number): Resources[] {
  const random = randomStream(seed, 'packing');
  const [large, rest] = [trace.filter((size) => gpusOf(size) > 1), trace.filter((size) => gpusOf(size) <= 1)];
  const weight = large.length * (mix ? ((mix / (1 - mix)) * total(rest)) / total(large) : 1);
  const sizes: Resources[] = [];
  for (let left = gpus; left > 0;) {
    const pool = random() * (weight + rest.length) < weight ? large : rest;
    const size = pool[Math.floor(random() * pool.length)];
    if (gpusOf(size) > left) continue;
    left -= gpusOf(size);
    sizes.push(size);
  }
  return sizes;
}

/** One pod a second, and none ends. Returns the sizes of those that run. */
function submit(driver: Driver, sizes: readonly Resources[]): Resources[] {
  const placer = new Placer(driver);
  sizes.forEach((size, number) => {
    const pod = plainPod(`pod-${number}`, size, { queue: 'all', gated: true });
    const given = { uid: uidOf(number), version: 1, createdAt: driver.now, schedulerName: 'bobbin' };
    driver.core.setPod({ ...pod, ...given, request: pod.size });
    placer.settle();
    driver.skip(1000);
  });
  driver.audit();
  return Array.from(placer.running.values(), ({ size }) => size);
}
