// Variants with defragmentation on. A reload turns it off.
import { cpus, FAULTS_END, GI, type Job } from './plan.js';
import type { Variant } from './variants.js';

/** Whatever the seed has drawn, its plain jobs have controllers, and may be moved. */
export const defragmenting: Variant = (_, plan) => {
  const owned = (job: Job): Job =>
    job.kind === 'plain' && !job.drives && !job.driver ? { ...job, hasReplicaSet: true } : job;
  const settings = { ...plan.settings, defragment: { enabled: true } };
  return { ...plan, settings, jobs: plan.jobs.map(owned), steady: true };
};

/** Small pods of a queue at its max are spread over the nodes, and then large pods and gangs want whole nodes. */
export const fragmented: Variant = (dice, plan) => {
  const nodes = dice.times(3, 4, (index) => ({
    name: `n${index}`,
    zone: `z${index % 2}`,
    size: { cpu: 4000, memory: 16 * GI, pods: 110 },
    daemonCpu: 0,
  }));
  const plain = { kind: 'plain', gangSize: undefined, zone: undefined, preferNode: undefined, priority: 0 } as const;
  const lasting = { ...plain, namespace: 'red', runsFor: Infinity, recreated: true };
  const most = dice.between(nodes.length, nodes.length + 2);
  const [first, second, third, other] = plan.jobs;
  const small = { ...first, ...lasting, at: 0, queue: 'root.org.a', pods: most + dice.pick([0, 2]), size: cpus(1) };
  const large = [second, third].map((job): Job => {
    const at = dice.between(FAULTS_END - 20_000, FAULTS_END + 40_000);
    const gang = dice.chance(0.3) && ({ kind: 'gang', gangSize: 2, pods: 2 } as const);
    const zone = dice.pick([undefined, 'z0', 'z1']);
    const runsFor = dice.pick([Infinity, 5000]);
    return { ...job, ...lasting, at, queue: 'root.c', pods: 1, size: cpus(4), zone, runsFor, ...gang };
  });
  const queues = [
    { name: 'org', queues: [{ name: 'a', max: { amounts: { cpu: most * 1000 } } }, { name: 'b' }] },
    { name: 'c' },
  ];
  const settings = { ...plan.settings, queues, nodePolicy: 'least-allocated' as const };
  return defragmenting(dice, { ...plan, nodes, settings, jobs: [small, ...large, other] });
};
