import type { PodSpec } from '../../../src/core/values/pod-spec.js';
import { parseScenario } from '../../../src/simulator/input/scenario.js';
import { randomFraction } from '../../../src/simulator/random.js';
import type { PodTemplate } from '../../../src/simulator/workload.js';
import { type Figure, ratios, shown } from '../figures.js';
import { uidOf } from '../objects.js';
import type { Run } from '../run.js';
import { Driver } from './driver.js';
import { Placer } from './placer.js';
import { BLOCK, gpuNodes, gpus, HALL, RACK } from './racks.js';

const CONFIG = JSON.stringify({
  apiVersion: 'bobbin.io/v1',
  reclaim: { enabled: true },
  topology: { levels: [HALL, BLOCK, RACK] },
  queues: [{ name: 'all' }],
});
const KINDS = [
  { name: '1-GPU members in a block', each: 1, level: BLOCK },
  { name: 'whole-node members in a hall', each: 8, level: HALL },
];
/** The part of the nodes on which a 4-GPU pod runs already. */
const BUSY = 0.1;
const WARM_UPS = 3;

/** The time in the cycle from a gang's last pod to its grant, in a required domain. */
export function gangPlacement(run: Run): Figure[] {
  const { size, rounds } = run.options;
  const sizes = [0.05, 0.1, 0.2, 0.4].map((part) => Math.ceil(part * size));
  return KINDS.flatMap((kind) => {
    for (let round = 0; round < WARM_UPS; round++) assign(run, kind, sizes[2]);
    const times = sizes.map((members) => Array.from({ length: rounds }, () => assign(run, kind, members)));
    const growth = ratios(times[3], times[1]);
    return [
      ...sizes.map((members, index) => ({
        measure: `ms to place ${shown(members)} ${kind.name}`,
        values: times[index],
        target: index === 2 ? { atMost: 100 } : undefined,
      })),
      { measure: `  ${shown(sizes[3])} against ${shown(sizes[1])}`, values: growth, target: { atMost: 6 } },
    ];
  });
}

function assign(run: Run, { each, level }: (typeof KINDS)[number], members: number): number {
  const { size } = run.options;
  const jobs = [
    { name: 'holder', resources: gpus(4) },
    { name: 'gang', pods: members, gang: true, topologyRequired: level, resources: gpus(each) },
  ].map((job) => ({ ...job, queue: 'all', duration: 'forever' }));
  const group = gpuNodes(size, { [HALL]: Math.ceil(size / 2), [BLOCK]: Math.ceil(size / 10) });
  const text = JSON.stringify({ nodes: [group], jobs });
  const { nodes, tasks } = parseScenario(text, 'gang-placement.yaml', { usage: { cpu: 50, memory: 50 } });
  const [holder, ...gang] = tasks.map(({ pod }) => pod);

  const driver = new Driver({ config: CONFIG, nodes }, run);
  const placer = new Placer(driver);
  let made = 0;
  function add(pod: PodTemplate, more: Partial<PodSpec>): void {
    const given = { uid: uidOf(made++), version: 1, createdAt: driver.now, schedulerName: 'bobbin' };
    driver.core.setPod({ ...pod, ...given, request: pod.size, ...more });
  }
  for (const { name } of nodes) if (randomFraction(1, name) < BUSY) add(holder, { name, app: name, nodeName: name });
  placer.settle();
  for (const pod of gang) add(pod, { gated: true });

  const before = driver.inCycle;
  while (driver.slice().more && driver.core.summary().outstandingGrants === 0);
  const took = driver.inCycle - before;
  placer.settle();
  driver.audit();
  const domains = new Map(nodes.map(({ name, labels }) => [name, labels[level]]));
  const used = new Set(Array.from(placer.running.values(), ({ nodeName }) => domains.get(nodeName!)));
  if (placer.running.size === members && used.size === 1) return took;
  throw new Error(`${placer.running.size} of ${members} members run, in ${used.size} domains`);
}
