// What only a share of the seeds have, so that the mean seed stays cheap and each variant's jobs meet often.
import type { QueueSettings } from '../../src/core/values/settings.js';
import { defragmenting, fragmented } from './defragment-variants.js';
import { Dice } from './dice.js';
import { hostileNeighbour, obstacles } from './guarantee-variants.js';
import {
  cpus,
  LEAVES,
  SLOW_TO_GO,
  GPU,
  HOST,
  FAULTS_END,
  ZONE,
  type Job,
  type Plan,
  type InterPodRule,
} from './plan.js';
import { countedGpus, lending, pools } from './pool-variants.js';
import { windows } from './window-check.js';

export type Variant = (dice: Dice, plan: Plan) => Plan;

const HALVES = [
  { name: 'org', capacity: { percent: 50 }, queues: [{ name: 'a', capacity: { percent: 100 } }, { name: 'b' }] },
  { name: 'c', capacity: { percent: 50 } },
];

const PLAIN = { kind: 'plain', gangSize: undefined } as const;

const halved = ({ settings }: Plan) => ({
  ...settings,
  queues: HALVES,
  reclaim: { ...settings.reclaim, enabled: true },
});

/** A borrower fills the cluster, and a few jobs come for their guarantee as the faults end. */
const contention: Variant = (dice, plan) => {
  const [first, ...rest] = plan.jobs;
  const nodes = plan.nodes.slice(0, 3).map((node) => ({ ...node, size: { ...node.size, cpu: 4000 } }));
  const lasting = { ...PLAIN, zone: undefined, shielded: false, namespace: 'red', runsFor: Infinity };
  const borrower = { ...first, ...lasting, at: 0, queue: 'root.c', pods: 2 * nodes.length, size: cpus(2) };
  const preemptors = rest.slice(0, 3).map((job) => ({
    ...job,
    at: FAULTS_END + dice.between(-5000, 15_000),
    queue: 'root.org.a',
    namespace: 'red',
    pods: Math.min(job.pods, job.gangSize ?? 3),
  }));
  return { ...plan, nodes, settings: halved(plan), jobs: [borrower, ...preemptors] };
};

/** Two queues contend for a small cluster, each with a gang of many more pods than its size. Chance seldom does this. */
const rivals: Variant = (dice, plan) => {
  const gangs = ['root.org.a', 'root.c'].map((queue, index): Job => {
    const gang = { kind: 'gang', gangSize: dice.between(2, 3), pods: dice.between(5, 9), size: cpus(1) } as const;
    return { ...plan.jobs[index], ...gang, queue, namespace: 'red', zone: undefined, runsFor: Infinity };
  });
  const nodes = plan.nodes.slice(0, 2);
  return { ...plan, nodes, settings: halved(plan), jobs: [...gangs, plan.jobs[2]], steady: true };
};

/** Gangs that run on, lose members before and after the faults end, and may keep to a domain. */
const training: Variant = (dice, plan) => {
  const gangOf = (job: Job): Job => {
    const gangSize = dice.between(2, 4);
    return {
      ...job,
      kind: 'gang',
      gangSize,
      pods: gangSize + dice.pick([0, 0, 1, 2]),
      size: cpus(dice.pick([1, 1, 2])),
      runsFor: dice.pick([Infinity, Infinity, 20_000]),
      losesAt: dice.times(0, 2, () => job.at + dice.between(2000, FAULTS_END)),
      domain: dice.pick([
        undefined,
        { is: 'required', label: ZONE },
        { is: 'required', label: dice.pick([ZONE, HOST]) },
        { is: 'preferred', label: dice.pick([ZONE, HOST]) },
      ] as const),
    };
  };
  return { ...plan, jobs: plan.jobs.slice(0, 6).map((job, index) => (index % 2 === 1 ? gangOf(job) : job)) };
};

/** Applications in one queue, whose drivers may leave no room for their workers. */
const drivers: Variant = (dice, plan) => {
  const [{ queue, at }] = plan.jobs;
  const apps = plan.jobs.slice(0, dice.between(2, 3)).flatMap((job): Job[] => {
    const common = { ...job, queue, namespace: 'red', at: at + dice.between(0, 2000), fails: false };
    const [pods, name] = [dice.between(2, 6), `${job.name}d`];
    const workers = dice.chance(0.7) ? ({ kind: 'gang', gangSize: pods } as const) : PLAIN;
    const drives = { minimum: dice.chance(0.3) ? cpus(pods) : undefined };
    return [
      { ...common, ...PLAIN, name, pods: 1, size: cpus(dice.pick([1, 2])), runsFor: Infinity, drives },
      { ...common, ...workers, pods, size: cpus(1), driver: { name, makesThem: dice.chance(0.7) } },
    ];
  });
  return { ...plan, nodes: plan.nodes.slice(0, 2), jobs: [...apps, plan.jobs[3]] };
};

/** Two drivers that make their workers, which fit beside one of them and not beside both. */
const deadlock: Variant = (dice, plan) => {
  const nodes = plan.nodes.slice(0, 2).map((node) => ({ ...node, size: { ...node.size, cpu: 4000 }, daemonCpu: 0 }));
  const [{ at }] = plan.jobs;
  const jobs = plan.jobs.slice(0, 2).flatMap((job): Job[] => {
    const common = { ...job, queue: 'root.org.a', namespace: 'red', at, zone: undefined, shielded: false };
    const [pods, name] = [dice.between(5, 6), `${job.name}d`];
    return [
      { ...common, ...PLAIN, name, pods: 1, size: cpus(2), runsFor: Infinity, drives: {} },
      { ...common, kind: 'gang', gangSize: pods, pods, size: cpus(1), driver: { name, makesThem: true } },
    ];
  });
  return { ...plan, nodes, jobs, settings: halved(plan) };
};

/** A gang needs room for a member on every node, and loses one of the nodes. */
const onEveryNode: Variant = (dice, plan) => {
  const [first, ...rest] = plan.jobs;
  const pods = plan.nodes.length;
  const gang: Job = {
    ...first,
    kind: 'gang',
    gangSize: pods,
    pods,
    size: cpus(1),
    at: 0,
    zone: undefined,
    runsFor: Infinity,
    losesAt: [dice.between(5000, FAULTS_END)],
    losesNode: true,
    rule: { kind: 'anti-affinity', peer: first.name, topologyKey: HOST },
  };
  return { ...plan, settings: halved(plan), jobs: [gang, ...rest.slice(0, 3)], steady: true };
};

const interPod: Variant = (dice, plan) => {
  const ruleOf = ({ name }: Job): InterPodRule => {
    const kind = dice.pick(['host port', 'affinity', 'anti-affinity', 'anti-affinity', 'spread'] as const);
    const peer = kind === 'spread' || dice.chance(0.5) ? name : dice.pick(plan.jobs).name;
    return { kind, peer, topologyKey: dice.pick([HOST, ZONE]) };
  };
  return { ...plan, jobs: plan.jobs.map((job) => (dice.chance(0.5) ? { ...job, rule: ruleOf(job) } : job)) };
};

const refusals: Variant = (dice, plan) => {
  const someNodes = () => dice.times(1, 2, () => dice.pick(plan.nodes).name);
  return { ...plan, jobs: plan.jobs.map((job) => (dice.chance(0.3) ? { ...job, refusedOn: someNodes() } : job)) };
};

/** Most pods have a time limit, which some run into, and half of the jobs come as the faults end. */
const limits: Variant = (dice, plan) => {
  const limited = (job: Job): Job => {
    if (job.drives || dice.chance(job.losesAt?.length ? 0.6 : 0.1)) return job;
    const deadline = dice.pick([5, 15, 30, 45]);
    const runsFor = deadline * dice.pick([200, 600, 900, 2000]);
    const isLate = !job.driver && !job.losesAt && job.at < FAULTS_END && dice.chance(0.5);
    return { ...job, deadline, runsFor, at: isLate ? FAULTS_END + dice.between(-8000, 12_000) : job.at };
  };
  return { ...plan, nodes: plan.nodes.slice(0, 3), jobs: plan.jobs.map(limited) };
};

/** Pods of both classes compete for GPUs under a parent's max and a leaf's. */
const gpus: Variant = (dice, plan) => {
  const capped = (queue: QueueSettings): QueueSettings => ({
    ...queue,
    max: { amounts: { [GPU]: dice.between(1, 3) } },
    queues: queue.queues?.map(capped),
  });
  const withGpu = (job: Job): Job => {
    if (job.drives || job.driver) return job;
    const kind = job.kind === 'plain' && job.size.cpu <= 2000 && dice.chance(0.6) ? 'opportunistic' : job.kind;
    return { ...job, kind, size: { ...job.size, [GPU]: 1 } };
  };
  return {
    ...plan,
    nodes: plan.nodes.map((node) => ({ ...node, size: { ...node.size, [GPU]: 2 } })),
    settings: { ...plan.settings, queues: plan.settings.queues.map(capped) },
    jobs: plan.jobs.map(withGpu),
  };
};

const countsAs: Variant = (dice, plan) => countedGpus(dice, gpus(dice, plan));

const claims: Variant = (dice, plan) => ({ ...gpus(dice, plan), hasClaims: true });

/** Ten to forty nodes, with as many more pods. */
const large: Variant = (dice, plan) => {
  const times = dice.between(5, 10);
  const nodes = Array.from({ length: times * plan.nodes.length }, (_, index) => ({
    ...plan.nodes[index % plan.nodes.length],
    name: `n${index}`,
  }));
  const scaled = (job: Job): Job =>
    job.drives ? job : { ...job, pods: job.pods * times, gangSize: job.gangSize && job.gangSize * times };
  const uncapped = (queue: QueueSettings): QueueSettings => ({
    ...queue,
    max: undefined,
    queues: queue.queues?.map(uncapped),
  });
  const settings = { ...plan.settings, queues: plan.settings.queues.map(uncapped) };
  // A reload would bring a max of a few CPUs, under which so many pods take hours.
  return { ...plan, nodes, settings, jobs: plan.jobs.slice(0, 5).map(scaled), without: ['reloaded'] };
};

const partitions: Variant = (_, plan) => ({ ...plan, settings: { ...plan.settings, partitionLabel: ZONE } });

const taints: Variant = (dice, plan) => ({
  ...plan,
  nodes: plan.nodes.map((node, index) => ({ ...node, isTainted: index > 0 && dice.chance(0.5) })),
  jobs: plan.jobs.map((job) => ({ ...job, tolerates: dice.chance(0.2) })),
});

const history: Variant = (dice, plan) => {
  const remembering = { policy: 'fair', historyHalfLife: dice.pick([10_000, 3_600_000]) } as const;
  const queues = plan.settings.queues.map((queue) => (dice.chance(0.5) ? { ...queue, ...remembering } : queue));
  return { ...plan, settings: { ...plan.settings, ...remembering, queues } };
};

const minRunTime: Variant = (dice, plan) => {
  const queues = plan.settings.queues.map((queue) => ({ ...queue, minRunTime: dice.pick([5000, 20_000, 40_000]) }));
  return { ...plan, settings: { ...plan.settings, queues } };
};

/** An operator moves some applications while the faults last. */
const moves: Variant = (dice, plan) => {
  const moved = (job: Job): Job => {
    if (job.drives || job.driver || job.at > FAULTS_END - 5000 || dice.chance(0.5)) return job;
    const queue = dice.pick(LEAVES.filter((leaf) => leaf !== job.queue));
    return { ...job, movesTo: { queue, at: dice.between(job.at + 1000, FAULTS_END) } };
  };
  return { ...plan, jobs: plan.jobs.map(moved) };
};

const longGraces: Variant = (dice, plan) => ({
  ...plan,
  jobs: plan.jobs.map((job) => (!job.deadline && dice.chance(0.25) ? { ...job, ...SLOW_TO_GO } : job)),
});

const deadNode: Variant = (dice, plan) => {
  if (plan.jobs.some(({ losesNode }) => losesNode)) return plan;
  const dying = dice.pick(plan.nodes);
  const diesAt = dice.between(5000, FAULTS_END);
  const nodes = plan.nodes.map((node) => (node === dying ? { ...node, diesAt } : node));
  // After a step back, a replica that starts would read the end of each grace as ten minutes away.
  return { ...plan, nodes, without: [...(plan.without ?? []), 'wall clock'] };
};

/** The default scheduler runs beside Bobbin's, and preempts for a pod of its own. */
const secondScheduler: Variant = (dice, plan) => {
  if (plan.offers === 'careless' || plan.settings.schedulerName === 'default-scheduler') return plan;
  return { ...plan, steady: true, urgent: { at: FAULTS_END + dice.between(0, 20_000), cpu: dice.pick([2000, 3000]) } };
};

const wrongImage: Variant = (dice, plan) => {
  const wrong = dice.pick(plan.jobs);
  if (wrong.drives) return plan;
  const broken = { ...wrong, hasWrongImage: true, recreated: true, shielded: false };
  return { ...plan, jobs: plan.jobs.map((job) => (job === wrong ? broken : job)) };
};

const refusingNode: Variant = (dice, plan) => {
  const refusing = dice.pick(plan.nodes);
  return { ...plan, nodes: plan.nodes.map((node) => (node === refusing ? { ...node, refusesPods: true } : node)) };
};

type Layer = readonly (readonly [Variant, number])[];

/** These draw a whole world, which the layers would spoil. A seed has at most one, by these shares. */
const WORLDS: Layer = [
  [obstacles, 0.08],
  [hostileNeighbour, 0.06],
];

/** Any other seed has at most one variant of each layer. */
const LAYERS: readonly Layer[] = [
  [
    [contention, 0.2],
    [rivals, 0.06],
    [drivers, 0.08],
    [deadlock, 0.04],
    [onEveryNode, 0.03],
    [fragmented, 0.08],
  ],
  [[training, 0.25]],
  [[interPod, 0.3]],
  [[refusals, 0.12]],
  [[limits, 0.25]],
  [
    [gpus, 0.1],
    [claims, 0.04],
    [countsAs, 0.04],
  ],
  [[large, 0.02]],
  [
    [partitions, 0.1],
    [pools, 0.1],
    [lending, 0.05],
  ],
  [[taints, 0.1]],
  [[history, 0.1]],
  [[minRunTime, 0.1]],
  [[moves, 0.1]],
  [[longGraces, 0.1]],
  [[wrongImage, 0.1]],
  [[refusingNode, 0.08]],
  [[deadNode, 0.08]],
  [[secondScheduler, 0.1]],
  [[windows, 0.12]],
  [[defragmenting, 0.1]],
];

export const VARIANTS = [WORLDS, ...LAYERS].flat().map(([{ name }]) => name);

/** Each layer has dice of its own, so that a new one leaves the other seeds as they were. */
export function withVariants(seed: number, plan: Plan): Plan {
  const apply = (last: Plan, layer: Layer): Plan => {
    const dice = new Dice(seed, layer[0][0].name);
    let left = dice.next();
    const [variant] = layer.find(([, share]) => (left -= share) < 0) ?? [];
    const varied = variant?.(dice, last) ?? last;
    return varied === last ? last : { ...varied, variants: [...(varied.variants ?? []), variant!.name] };
  };
  const world = apply(plan, WORLDS);
  return world === plan ? LAYERS.reduce(apply, plan) : world;
}
