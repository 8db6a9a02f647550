import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { type Cluster, find, type Installation, RELEASE, render } from '../../e2e/harness/index.js';
import { type Figure, ratios, shown } from '../figures.js';
import { residentMemory } from '../process-use.js';
import type { Run } from '../run.js';
import { Bindings } from './bindings.js';
import {
  burst,
  burstNodes,
  CONFIG,
  coresOf,
  type Cost,
  emptyCluster,
  podOf,
  type Processes,
  processesOf,
  sweep,
} from './burst.js';
import { checkBooks } from './soundness.js';

const CONTENDERS = ['stock', 'stock, tuned', 'Bobbin'] as const;
type Contender = (typeof CONTENDERS)[number];

interface Burst extends Cost {
  /** Peak MB, by process. */
  readonly memory: Record<string, number>;
  readonly writes?: number;
  readonly gated?: number;
}

/** Pods bound a second, from the first creation to the last binding, by each contender in turn on one control plane. */
export async function throughput(run: Run): Promise<Figure[]> {
  const cluster = await emptyCluster(run);
  const figures: Figure[] = [];
  let present = 0;
  for (const size of run.options.nodes.toSorted((a, b) => a - b)) {
    await cluster.createAtOnce(burstNodes(size).slice(present));
    present = size;
    const bursts: Record<Contender, Burst[]> = { stock: [], 'stock, tuned': [], Bobbin: [] };
    for (let round = 0; round < run.options.rounds; round++) {
      for (let turn = 0; turn < CONTENDERS.length; turn++) {
        const contender = CONTENDERS[(round + turn) % CONTENDERS.length];
        const result = await (contender === 'Bobbin' ? withBobbin(cluster, run) : withStock(cluster, run, contender));
        run.note(`${size} nodes, ${contender}: ${shown(result.rate)} pods a second`);
        bursts[contender].push(result);
        await sweep(cluster);
      }
    }
    figures.push(...figuresOf(bursts).map((each) => ({ ...each, measure: `${shown(size)} nodes: ${each.measure}` })));
  }
  return figures;
}

/** Both have the chart's client limits. `tuned` has all its other settings too, but for the extender. */
async function withStock(cluster: Cluster, run: Run, contender: Contender): Promise<Burst> {
  const chart = parse(find(await render(), 'ConfigMap', `${RELEASE}-scheduler`).data['scheduler.yaml']);
  const profiles = [{ ...chart.profiles[0], schedulerName: 'default-scheduler' }];
  const scheduler = await cluster.runStockScheduler(
    contender === 'stock'
      ? { clientConnection: chart.clientConnection }
      : { ...chart, profiles, extenders: [], leaderElection: { leaderElect: false } },
  );
  const result = await measure(cluster, run, { 'kube-scheduler': scheduler });
  await scheduler.kill();
  return result;
}

async function withBobbin(cluster: Cluster, run: Run): Promise<Burst> {
  const bobbin = await cluster.install({ config: CONFIG, nodeArgs: run.nodeArgs });
  const result = await measure(cluster, run, processesOf(bobbin), bobbin);
  await bobbin.replica.stop();
  await bobbin.remove();
  return result;
}

/** A first burst of half the size warms the processes, and is not counted. */
async function measure(cluster: Cluster, run: Run, own: Processes, bobbin?: Installation): Promise<Burst> {
  const count = run.options.pods;
  const early = Math.ceil(count / 2);
  const all = Array.from({ length: early + count }, (_, index) => podOf(index));
  const bindings = await Bindings.watch(cluster.api);
  await burst(cluster, bindings, all.slice(0, early), own);
  await sleep(500);

  const before = await bobbin?.metrics();
  const cost = await burst(cluster, bindings, all.slice(early), own);
  bindings.stop();

  const after = await bobbin?.metrics();
  const perPod = (name: string, labels?: Record<string, string>) =>
    after && before && (after.sum(name, labels) - before.sum(name, labels)) / count;
  if (bobbin) await checkBooks(bobbin, coresOf(all));
  return {
    ...cost,
    memory: Object.fromEntries(Object.entries(own).map(([name, { pid }]) => [name, residentMemory(pid).peak])),
    writes: perPod('bobbin_api_writes_total'),
    gated: perPod('bobbin_admissions_total', { result: 'gated' }),
  };
}

function figuresOf(bursts: Record<Contender, Burst[]>): Figure[] {
  const rates = (contender: Contender) => bursts[contender].map(({ rate }) => rate);
  const ours = bursts.Bobbin;
  return [
    ...CONTENDERS.map((each) => ({ measure: `pods a second, ${each}`, values: rates(each) })),
    { measure: 'Bobbin / stock', values: ratios(rates('Bobbin'), rates('stock')), target: { atLeast: 0.7 } },
    { measure: 'Bobbin / stock, tuned', values: ratios(rates('Bobbin'), rates('stock, tuned')) },
    { measure: 'API writes by Bobbin a pod', values: ours.map(({ writes }) => writes!), target: { atMost: 2 } },
    { measure: 'share of pods gated', values: ours.map(({ gated }) => gated!) },
    ...CONTENDERS.flatMap((each) =>
      Object.keys(bursts[each][0].cpu).map((name) => ({
        measure: `CPU ms a pod, ${each}: ${name}`,
        values: bursts[each].map(({ cpu }) => cpu[name]),
      })),
    ),
    ...Object.keys(ours[0].memory).map((name) => ({
      measure: `peak MB, Bobbin: ${name}`,
      values: ours.map(({ memory }) => memory[name]),
    })),
  ];
}
