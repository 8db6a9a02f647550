import { type Figure, median, shown } from '../figures.js';
import { residentMemory } from '../process-use.js';
import type { Run } from '../run.js';
import { Workload } from '../workload.js';
import { Service } from './service.js';

const LOAD = { running: 26, waiting: 4 };
const SAMPLES = 200;

/** Resident memory through the first list, and then while the watch replaces the running pods. It runs once. */
export async function memory(run: Run): Promise<Figure[]> {
  const workload = new Workload(run.options.size);
  const service = await Service.start(run, workload, LOAD);
  const { pid } = service.process;
  const listed = residentMemory(pid).peak;
  const [running, pods] = [workload.nodes * LOAD.running, workload.nodes * (LOAD.running + LOAD.waiting)];
  const { churn } = run.options;

  const [samples, heaps]: number[][] = [[], []];
  const began = performance.now();
  for (let index = 0; index < churn; index++) {
    // The new pod comes first, so that no waiting pod finds room.
    await service.api.emit('ADDED', workload.filler(running + index, LOAD.running));
    await service.api.emit('DELETED', workload.filler(index, LOAD.running));
    if (index % Math.ceil(churn / SAMPLES) !== 0) continue;
    samples.push(residentMemory(pid).now);
    // As Prometheus would.
    if (samples.length % 20 === 0) await service.check();
    if (samples.length % (SAMPLES / 4) === 0) heaps.push(await service.liveHeap());
  }
  const seconds = (performance.now() - began) / 1000;
  await service.check();

  // The collector's sawtooth is long, so whole quarters are compared. In the first, caches still fill.
  const quarter = (nth: number) => median(samples.slice(((nth - 1) * samples.length) / 4, (nth * samples.length) / 4));
  return [
    { measure: 'kB of JSON a pod', values: [service.api.podBytes / pods / 1000] },
    { measure: `peak MB through the list of ${shown(pods)} pods`, values: [listed], target: { atMost: 450 } },
    { measure: `peak MB through ${shown(churn)} more`, values: [residentMemory(pid).peak], target: { atMost: 450 } },
    ...[1, 2, 3, 4].map((nth) => ({ measure: `MB in quarter ${nth} of those`, values: [quarter(nth)] })),
    ...heaps.map((heap, index) => ({ measure: `MB of live heap after quarter ${index + 1}`, values: [heap] })),
    { measure: 'quarter 4 / quarter 2', values: [quarter(4) / quarter(2)], target: { atMost: 1.1 } },
    { measure: 'watch events a second', values: [(2 * churn) / seconds] },
  ];
}
