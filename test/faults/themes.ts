// What only a share of the seeds have, so that the mean seed stays cheap and each theme's jobs meet often.
import type { Dice } from './dice.js';
import { GI, HOST, STORM, ZONE, type Job, type Plan, type Tie } from './plan.js';

type Theme = (dice: Dice, plan: Plan) => Plan;

const cpus = (count: number) => ({ cpu: count * 1000, memory: count * GI, pods: 1 });

const HALVES = [
  { name: 'org', capacity: { percent: 50 }, queues: [{ name: 'a', capacity: { percent: 100 } }, { name: 'b' }] },
  { name: 'c', capacity: { percent: 50 } },
];

/** A borrower fills the cluster, and a few jobs come for their guarantee as the faults end. */
const contention: Theme = (dice, plan) => {
  const [first, ...rest] = plan.jobs;
  const nodes = plan.nodes.slice(0, 3).map((node) => ({ ...node, size: { ...node.size, cpu: 4000 } }));
  const plain = { kind: 'plain', gangSize: undefined, zone: undefined, shielded: false } as const;
  const lasting = { ...plain, namespace: 'red', runsFor: Infinity };
  const borrower = { ...first, ...lasting, at: 0, queue: 'root.c', pods: 2 * nodes.length, size: cpus(2) };
  const claimants = rest.slice(0, 3).map((job) => ({
    ...job,
    at: STORM + dice.between(-5000, 15_000),
    queue: 'root.org.a',
    namespace: 'red',
    pods: Math.min(job.pods, job.gangSize ?? 3),
  }));
  const settings = { ...plan.settings, queues: HALVES, reclaim: { ...plan.settings.reclaim, enabled: true } };
  return { ...plan, nodes, settings, jobs: [borrower, ...claimants] };
};

const ties: Theme = (dice, plan) => {
  const tieOf = ({ name }: Job): Tie => {
    const kind = dice.pick(['host port', 'affinity', 'anti-affinity', 'anti-affinity', 'spread'] as const);
    const peer = kind === 'spread' || dice.chance(0.5) ? name : dice.pick(plan.jobs).name;
    return { kind, peer, topologyKey: dice.pick([HOST, ZONE]) };
  };
  return { ...plan, jobs: plan.jobs.map((job) => (dice.chance(0.5) ? { ...job, tie: tieOf(job) } : job)) };
};

const refusals: Theme = (dice, plan) => {
  const someNodes = () => dice.times(1, 2, () => dice.pick(plan.nodes).name);
  return { ...plan, jobs: plan.jobs.map((job) => (dice.chance(0.3) ? { ...job, refusedOn: someNodes() } : job)) };
};

/** In the order in which they are laid over a plan, each with its share of the seeds. */
const THEMES: readonly (readonly [Theme, number])[] = [
  [contention, 0.2],
  [ties, 0.3],
  [refusals, 0.15],
];

export function withThemes(dice: Dice, plan: Plan): Plan {
  return THEMES.reduce((last, [theme, share]) => (dice.chance(share) ? theme(dice, last) : last), plan);
}
