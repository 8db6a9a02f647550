import type { Effect } from '../../../src/core/values/effect.js';
import { groupBy } from '../../../src/core/values/group-by.js';
import type { Fate } from '../../../src/simulator/engine/history.js';
import { parseScenario } from '../../../src/simulator/input/scenario.js';
import { type Figure, percentile } from '../figures.js';
import type { Run } from '../run.js';
import { built } from './driver.js';
import { BLOCK, gpuNodes, gpus, RACK } from './racks.js';

const { Scheduler } = await built('core/scheduler');
const { parseConfig } = await built('config/load');
const { simulate } = await built('simulator/engine/simulation');

const [NODES, HOURS] = [200, 12];
/** Each kind of job lasts an hour on average, so this many an hour ask for 94% of the GPUs. */
const KINDS = [
  { name: 'small', hourly: 200, resources: gpus(2) },
  ...[2, 4, 8].map((pods) => ({ name: `gang${pods}`, hourly: 46 / pods, pods, gang: true, resources: gpus(8) })),
];
const WAYS = [
  { name: 'no topology', wish: {}, wait: '1m' },
  { name: 'rack preferred', wish: { topologyPreferred: RACK }, wait: '1m' },
  { name: 'rack preferred, topology.wait: 10m', wish: { topologyPreferred: RACK }, wait: '10m' },
  { name: 'rack required', wish: { topologyRequired: RACK }, wait: '1m' },
];

/** How many gangs land in one rack of a busy simulated cluster, and how long they wait. Each round has its own seed. */
export function closeness(run: Run): Figure[] {
  return WAYS.flatMap((way) => {
    const rounds = Array.from({ length: run.options.rounds }, (_, round) => replay(run, way, round + 1));
    return [
      { measure: `${way.name}: % of gangs in one rack`, values: rounds.map(({ inOneRack }) => inOneRack) },
      { measure: "  a gang's mean wait, s", values: rounds.map(({ gangs }) => mean(gangs)) },
      { measure: '  its p95', values: rounds.map(({ gangs }) => percentile(gangs, 95)) },
      { measure: "  a small pod's mean wait, s", values: rounds.map(({ small }) => mean(small)) },
    ];
  });
}

function replay(run: Run, { wish, wait }: (typeof WAYS)[number], seed: number) {
  const jobs = KINDS.map(({ hourly, ...job }) => ({
    ...job,
    ...('gang' in job && wish),
    count: hourly * HOURS,
    every: { mean: `${3600 / hourly}s` },
    duration: { mean: '1h' },
  }));
  const text = JSON.stringify({ nodes: [gpuNodes(NODES, { [BLOCK]: NODES / 2 })], jobs });
  const workload = parseScenario(text, 'closeness.yaml', { seed, usage: { cpu: 50, memory: 50 } });
  const topology = { levels: [BLOCK, RACK], wait };
  const config = { apiVersion: 'bobbin.io/v1', defaultQueue: 'all', topology, queues: [{ name: 'all' }] };

  const racks = new Map(workload.nodes.map(({ name, labels }) => [name, labels[RACK]]));
  const rackOfPod = new Map<string, string | undefined>();
  class Watched extends Scheduler {
    takeEffects(): Effect[] {
      const effects: Effect[] = super.takeEffects();
      for (const effect of effects) if (effect.kind === 'bind') rackOfPod.set(effect.pod.name, racks.get(effect.node));
      return effects;
    }
  }
  const { fates }: { fates: Fate[] } = simulate(parseConfig(JSON.stringify(config), 'bench.yaml').settings, workload, {
    makeCore: (...given: unknown[]) => Reflect.construct(Watched, given),
    onProgress: () => run.checkTime(),
  });
  const unfinished = fates.filter(({ state }) => state !== 'finished').length;
  if (unfinished > 0) throw new Error(`${unfinished} pods never finished`);

  const members = fates.filter(({ task }) => task.pod.gangSize !== undefined);
  const gangs = [...groupBy(members, ({ task }) => task.pod.app).values()];
  const close = gangs.filter((gang) => new Set(gang.map(({ task }) => rackOfPod.get(task.pod.name))).size === 1);
  return {
    inOneRack: (100 * close.length) / gangs.length,
    gangs: gangs.map(([{ waited }]) => waited / 1000),
    small: fates.filter(({ task }) => task.pod.gangSize === undefined).map(({ waited }) => waited / 1000),
  };
}

function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
