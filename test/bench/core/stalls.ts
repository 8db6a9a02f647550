import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { stringify } from 'yaml';
import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { type Figure, shown } from '../figures.js';
import { nodeName, podObject } from '../objects.js';
import { threadTime } from '../process-use.js';
import type { Run } from '../run.js';
import { Workload } from '../workload.js';
import { built, Driver, specOf } from './driver.js';

const { watchConfig } = await built('config/reload');
const { statusApp, statusRoutes } = await built('http/status-app');
const { createLog } = await built('telemetry/log');
const { Metrics } = await built('telemetry/metrics');

const SIZE = { millicores: 8000, mebibytes: 1024 };
const leafOf = (index: number) => `root.g${Math.floor(index / 100)}.q${index % 100}`;

interface Scene {
  readonly name: string;
  readonly leaves: number;
  readonly waiting: number;
  /** The nodes are half empty, and not full. */
  readonly hasRoom?: boolean;
  /** Changes the waiting pod with that number. */
  readonly edit?: (pod: any, number: number) => unknown;
}

const SCENES: Scene[] = [
  {
    name: '2,000 users',
    leaves: 1,
    waiting: 2000,
    edit: ({ spec }, number) => (spec.serviceAccountName = `user-${number}`),
  },
  {
    name: '4,000 unplaceable selectors',
    leaves: 1,
    waiting: 4000,
    hasRoom: true,
    edit: ({ spec }, number) => (spec.nodeSelector = { pool: `none-${number}` }),
  },
  { name: '10,000 queues', leaves: 9900, waiting: 2000 },
];
const PAGES = ['/metrics', '/api/v1/summary', '/api/v1/queues', '/api/v1/nodes', '/api/v1/pods', '/api/v1/apps'];

/** The longest that one request, or a reload, keeps the thread: a call to `/filter` would wait that long. */
export async function stalls(run: Run): Promise<Figure[]> {
  const figures = new Map<string, number[]>();
  const note = (measure: string, value: number) => figures.set(measure, [...(figures.get(measure) ?? []), value]);
  for (const scene of SCENES) {
    const driver = clusterOf(run, scene);
    for (let round = 0; round < run.options.rounds; round++) {
      const url = await serve(run, driver, scene);
      for (const page of PAGES) note(`${scene.name}: ${page}`, await longestStall(() => drain(url + page)));
    }
  }
  const driver = clusterOf(run, { name: 'reload', leaves: 5000, waiting: 2000 });
  for (let round = 1; round <= run.options.rounds; round++) {
    const text = configOf(5000, 50 + round);
    note('a reload of 5,000 queues', await longestStall(() => reload(run, driver, text)));
  }
  const workload = new Workload(run.options.size);
  const { driver: full, pods } = fullCluster(run, workload);
  for (let round = 1; round <= run.options.rounds; round++) {
    const text = workload.config.replace('50%', `${50 + round}%`);
    note(`a reload with ${shown(pods)} pods`, await longestStall(() => reload(run, full, text)));
  }
  return [...figures].map(([what, values]) => ({ measure: `ms, ${what}`, values, target: { atMost: 50 } }));
}

/** In the thread's own CPU time, so that other work on the machine does not count. */
async function longestStall(work: () => Promise<unknown>): Promise<number> {
  gc!();
  let [longest, isDone] = [0, false];
  const working = setImmediate()
    .then(work)
    .finally(() => (isDone = true));
  for (let last = threadTime(); !isDone;) {
    await setImmediate();
    const now = threadTime();
    [longest, last] = [Math.max(longest, now - last), now];
  }
  await working;
  return longest;
}

function configOf(leaves: number, max = 100): string {
  const leaf = (index: number) => ({ name: `q${index}`, max: `${max}%`, minUserLimitPercent: 25 });
  const queues = Array.from({ length: Math.ceil(leaves / 100) }, (_, group) => ({
    name: `g${group}`,
    queues: Array.from({ length: Math.min(100, leaves) }, (_, index) => leaf(index)),
  }));
  return stringify({ apiVersion: 'bobbin.io/v1', queues });
}

/** One pod runs on each node. */
function clusterOf(run: Run, { leaves, waiting, hasRoom, edit }: Scene): Driver {
  const { nodes } = new Workload(run.options.size);
  const driver = new Driver({ config: configOf(leaves), nodes }, run);
  const make = (number: number, size: typeof SIZE, node?: string): PodSpec => {
    const pod = podObject({ ...size, number, queue: leafOf(number % leaves) }, number, node);
    if (!node) edit?.(pod, number);
    return toPodSpec(pod);
  };
  for (let index = 0; index < nodes; index++)
    driver.core.setPod(make(index, { ...SIZE, millicores: hasRoom ? 48_000 : 95_000 }, nodeName(index)));
  for (let index = 0; index < waiting; index++) driver.core.setPod(make(nodes + index, SIZE));
  while (driver.slice().more);
  return driver;
}

/** 26 pods run on each node, and 4 wait for each. */
function fullCluster(run: Run, workload: Workload): { driver: Driver; pods: number } {
  const driver = new Driver(workload, run);
  const [running, waiting] = [26 * workload.nodes, 4 * workload.nodes];
  for (let index = 0; index < running; index++) driver.core.setPod(specOf(workload.filler(index, 26)));
  for (let index = 0; index < waiting; index++) driver.core.setPod(specOf(workload.waiting(index)));
  while (driver.slice().more);
  return { driver, pods: running + waiting };
}

/** A new app has no reading kept. Every leaf has a histogram of waits. */
async function serve(run: Run, { core }: Driver, { leaves }: Scene): Promise<string> {
  const metrics = new Metrics();
  for (let index = 0; index < leaves; index++) metrics.observeWait(leafOf(index), 1);
  const server = statusApp(statusRoutes({ core, ready: true, leading: true }, metrics), createLog('error')).listen(
    0,
    '127.0.0.1',
  );
  run.own({ stop: () => server.close() });
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function drain(url: string): Promise<void> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
  await response.body!.pipeTo(new WritableStream());
}

/** From the change of the file to the end of the first slice under the new settings. */
async function reload(run: Run, driver: Driver, text: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'bobbin-bench-'));
  run.own({ stop: () => rmSync(folder, { recursive: true }) });
  const file = join(folder, 'config.yaml');
  const { settings } = await new Promise<any>((resolve, reject) => {
    run.own({ stop: watchConfig(file, resolve, reject) });
    writeFileSync(file, text);
  });
  driver.core.configure(settings);
  await setImmediate();
  driver.slice();
}
