import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../e2e/harness/index.js';
import { type Figure, median, percentile, shown } from '../figures.js';
import { type App, jobObject, nodeName, podName, podObject } from '../objects.js';
import { cpuTime, residentMemory } from '../process-use.js';
import type { Run } from '../run.js';
import { Service } from './service.js';

/** Each Job fills one node. The tenth node would have a taint. */
const [NODES, PODS_A_JOB] = [9, 16];
/** As many Jobs wait with their pods made. */
const HAND_OFFS = 40;
const GAP = 100;
const FEW = 20;
/** No pod is shown to autoscalers, so a gate is lifted only for a start. */
const CONFIG = JSON.stringify({
  apiVersion: 'bobbin.io/v1',
  autoscaler: { podsPerQueue: 0 },
  queues: [{ name: 'sweep' }],
});

const appOf = (number: number): App => ({ number, queue: 'root.sweep', millicores: 6000, mebibytes: 1024 });

/** Memory and hand-off behind many held Jobs, beside a process that holds few. It runs once. */
export async function heldJobs(run: Run): Promise<Figure[]> {
  const many = run.options.held;
  const figures: Figure[] = [];
  for (const kind of ['loose pods', 'gangs'] as const) {
    const annotations = kind === 'gangs' ? { 'bobbin.io/gang-size': `${PODS_A_JOB}` } : {};
    const none = await behind(run, 0, annotations);
    const few = await behind(run, FEW, annotations);
    const all = await behind(run, many, annotations);
    const add = (measure: string, value: number, target?: Figure['target']) =>
      figures.push({ measure: `${kind}: ${measure}`, values: [value], target });
    add('peak MB with none held', none.peak);
    add(`peak MB more with ${shown(many)}`, all.peak - none.peak, { atMost: 200 });
    add(`MB of live heap more with ${shown(many)}`, all.heap - none.heap);
    add(`seconds to ready with ${shown(many)}`, all.ready);
    for (const [count, { times, cores }] of new Map([[FEW, few]]).set(many, all)) {
      add(`hand-off ms behind ${shown(count)}, p50`, median(times));
      add(`hand-off ms behind ${shown(count)}, p95`, percentile(times, 95));
      add(`cores in use behind ${shown(count)}`, cores);
    }
    add(`p50 behind ${shown(many)} / behind ${FEW}`, median(all.times) / median(few.times), { atMost: 1.25 });
  }
  return figures;
}

/** Ends one Job after another. Each time is from its first pod's deletion until the next Job's last gate is lifted. */
async function behind(run: Run, held: number, annotations: object) {
  const made = NODES + HAND_OFFS;
  const podOf = (index: number, isBound: boolean, version?: number) => {
    const number = Math.floor(index / PODS_A_JOB);
    // A pod's UID must not be a Job's.
    const pod = podObject(appOf(number), 1e9 + index, isBound ? nodeName(number % NODES) : undefined, version);
    Object.assign(pod.metadata.annotations, annotations);
    return pod;
  };
  const pod = (index: number) => podOf(index, index < NODES * PODS_A_JOB);
  const job = (index: number) => heldJob(appOf(made + index), annotations);
  const service = await Service.before(run, { nodes: NODES, pods: made * PODS_A_JOB, pod, jobs: held, job }, CONFIG);
  const { api, process } = service;
  const counted = (await service.metrics()).sum('bobbin_held_jobs');
  if (counted !== held) throw new Error(`${counted} Jobs of ${held} are held`);
  const patched = new Map<string, number>();
  api.onWrite = (path) => void patched.set(path.slice(path.lastIndexOf('/') + 1), performance.now());

  const times: number[] = [];
  const [began, cpu] = [performance.now(), cpuTime(process.pid)];
  for (let number = 0; number < HAND_OFFS; number++) {
    await sleep(GAP);
    const indexes = (of: number) => Array.from({ length: PODS_A_JOB }, (_, nth) => of * PODS_A_JOB + nth);
    const next = indexes(number + NODES);
    const names = next.map((index) => podName(appOf(number + NODES), 1e9 + index));
    const ended = performance.now();
    for (const index of indexes(number)) await api.show('DELETED', (version) => podOf(index, true, version));
    await until('the next Job to be released', () => names.every((name) => patched.has(name)), { interval: 5 });
    times.push(Math.max(...names.map((name) => patched.get(name)!)) - ended);
    for (const index of next) await api.show('MODIFIED', (version) => podOf(index, true, version));
  }
  const cores = (cpuTime(process.pid) - cpu) / (performance.now() - began);
  await service.check();
  const use = { peak: residentMemory(process.pid).peak, heap: await service.liveHeap(), ready: service.secondsToReady };
  await service.stop();
  return { ...use, times, cores };
}

function heldJob(app: App, annotations: object): object {
  const { metadata, spec } = jobObject(app, PODS_A_JOB, {});
  const template = {
    metadata: { ...spec.template.metadata, annotations: { 'bobbin.io/queue': app.queue, ...annotations } },
    spec: { ...spec.template.spec, schedulingGates: undefined },
  };
  return {
    metadata: { ...metadata, creationTimestamp: new Date().toISOString(), annotations: { 'bobbin.io/held': 'true' } },
    spec: { ...spec, suspend: true, template },
    status: { conditions: [{ type: 'Suspended', status: 'True', reason: 'JobSuspended' }] },
  };
}
