// Worlds in which one queue waits for its guarantee, and ordinary things stand in its way.
import type { QueueSettings, Settings } from '../../src/core/values/settings.js';
import type { Dice } from './dice.js';
import { cpus, FAULTS_END, GI, GPU, REGION, SLOW_TO_GO, type Job, type NodePlan, type Plan } from './plan.js';
import type { Variant } from './variants.js';

const [OWED, BORROWER] = [
  { queue: 'root.org.a', namespace: 'red' },
  { queue: 'root.c', namespace: 'blue' },
];
const SMALL = { cpu: 100, memory: GI / 8, pods: 1 };

const job = (name: string, fields: Partial<Job>): Job => ({
  ...{ name, ...BORROWER, at: 0, pods: 1, size: cpus(1), kind: 'plain', priority: 0, busy: 0.5 },
  ...{ startsIn: 100, stopsIn: 100, runsFor: Infinity, fails: false, shielded: false, recreated: true },
  ...fields,
});

const gang = (pods: number) => ({ kind: 'gang', pods, gangSize: pods }) as const;

const nodesOf = (count: number, first = 0): NodePlan[] =>
  Array.from({ length: count }, (_, index) => ({
    name: `n${first + index}`,
    zone: `z${index % 2}`,
    size: { cpu: 4000, memory: 16 * GI, pods: 110 },
    daemonCpu: 0,
  }));

/** `own` is the quota of the owed leaf and of its parent. */
function queuesOf(own: Partial<QueueSettings>, borrower: Partial<QueueSettings>): QueueSettings[] {
  const leaf = own.capacity && 'amounts' in own.capacity ? own : { capacity: { percent: 100 } };
  return [
    { name: 'org', ...own, queues: [{ name: 'a', ...leaf }, { name: 'b' }] },
    { name: 'c', ...borrower },
  ];
}

function reclaiming({ settings }: Plan, percent: number): Settings {
  const queues = queuesOf({ capacity: { percent } }, { capacity: { percent: 100 - percent } });
  return { ...settings, queues, reclaim: { ...settings.reclaim, enabled: true } };
}

const adding = (plan: Plan, ...jobs: Job[]): Plan => ({ ...plan, jobs: [...plan.jobs, ...jobs] });

/** Each changes a plan whose first job fills the cluster, and whose second comes for its guarantee. */
const OBSTACLES: Record<string, Variant> = {
  'its own larger gangs': (_, plan) => {
    const half = 2 * plan.nodes.length;
    const larger = [2, 1].map((more) =>
      job(`larger${more}`, { ...OWED, ...gang(half + more), at: 12_000 - 2000 * more }),
    );
    return adding(plan, ...larger);
  },
  'nodes that nobody tolerates': (_, plan) => {
    const tainted = nodesOf(plan.nodes.length, plan.nodes.length).map((node) => ({ ...node, isTainted: true }));
    return { ...plan, nodes: [...plan.nodes, ...tainted] };
  },
  'a guarantee of devices alone': (_, plan) => {
    const [borrower, owed] = plan.jobs;
    const own = { capacity: { amounts: { [GPU]: 2 * plan.nodes.length } } };
    return {
      ...plan,
      nodes: plan.nodes.map((node) => ({ ...node, size: { ...node.size, [GPU]: 2 } })),
      settings: { ...plan.settings, policy: 'capacity', queues: queuesOf(own, { capacity: { percent: 0 } }) },
      jobs: [borrower, { ...owed, size: { ...owed.size, [GPU]: 1 } }],
    };
  },
  'newer pods that are shielded': (dice, plan) => {
    const [borrower, owed] = plan.jobs;
    const size = dice.chance(0.2) ? SMALL : cpus(1);
    const all = (plan.nodes.length * 4000) / size.cpu;
    const old = Math.ceil(all / 8);
    const shielded = job('shielded', { size, pods: all - old, at: 8000, shielded: true });
    return {
      ...plan,
      jobs: [
        { ...borrower, size, pods: old },
        { ...owed, size, pods: 1, gangSize: undefined, kind: 'plain' },
        shielded,
      ],
    };
  },
  'a newest pod that is slow to go': (dice, plan) => {
    const [borrower, owed] = plan.jobs;
    const slow = job('slow', { ...SLOW_TO_GO, size: borrower.size, at: 20_000, deletesAt: dice.pick([0, FAULTS_END]) });
    return { ...plan, jobs: [{ ...borrower, pods: borrower.pods - 1 }, owed, slow] };
  },
  'a fair queue that asks for little': (_, plan) => {
    const [borrower, owed] = plan.jobs;
    const queues = [{ name: 'org', queues: [{ name: 'a' }, { name: 'b' }] }, { name: 'c' }, { name: 'd' }];
    const pods = Math.floor(plan.nodes.length * 1.6);
    const little = job('little', { queue: 'root.d', size: SMALL });
    return {
      ...plan,
      settings: { ...plan.settings, policy: 'fair', queues: queues.map((queue) => ({ ...queue, policy: 'fair' })) },
      jobs: [{ ...borrower, at: 2000 }, { ...owed, size: cpus(1), pods, gangSize: owed.gangSize && pods }, little],
      without: ['reloaded'],
    };
  },
};

export const obstacles: Variant = (dice, plan) => {
  const nodes = nodesOf(dice.between(3, 6));
  const size = cpus(dice.pick([1, 2]));
  const borrower = job('borrower', { size, pods: (nodes.length * 4000) / size.cpu });
  const count = dice.pick([{}, { pods: 2 }, gang(2)]);
  const owed = job('owed', {
    ...OWED,
    ...count,
    size: cpus(dice.pick([1, 2])),
    at: FAULTS_END + dice.between(-3000, 15_000),
  });
  const name = dice.pick(Object.keys(OBSTACLES));
  const base = { ...plan, nodes, settings: reclaiming(plan, 50), jobs: [borrower, owed], hasBudgets: dice.chance(0.5) };
  return { ...OBSTACLES[name](dice, base), variants: [name] };
};

/** What a tenant can do with ordinary pod fields, given the number of nodes. At most two of its pods cannot be evicted. */
const TRICKS: readonly ((dice: Dice, nodes: number) => Partial<Job>)[] = [
  (dice) => ({ ...SLOW_TO_GO, size: cpus(2), deletesAt: dice.pick([0, FAULTS_END]), recreated: false }),
  () => ({ size: cpus(2), shielded: true }),
  () => {
    const rule = { kind: 'anti-affinity', peer: OWED.namespace, peerLabel: 'namespace', topologyKey: REGION } as const;
    return { rule, pods: 5, size: SMALL, at: FAULTS_END };
  },
  (_, nodes) => ({ ...gang(nodes), size: cpus(4) }),
  (_, nodes) => ({ pods: nodes, size: cpus(4), deadline: 45, runsFor: 40_000 }),
  (dice) => ({ pods: 12, size: cpus(1), runsFor: 3000, at: FAULTS_END, kind: dice.pick(['plain', 'opportunistic']) }),
  () => ({ pods: 5, zone: 'mistyped', tolerates: true }),
  () => ({ kind: 'gang', pods: 3, gangSize: 100 }),
];

/** The cluster, the config and the pods' volumes stay sound, so only the neighbour could keep the tenant waiting. */
export const hostileNeighbour: Variant = (dice, plan) => {
  const nodes = nodesOf(dice.between(5, 6));
  const tricks = TRICKS.filter(() => dice.chance(0.4)).map((trick, index) =>
    job(`trick${index}`, {
      at: dice.between(1000, 20_000),
      priority: dice.pick([0, 1e6]),
      ...trick(dice, nodes.length),
    }),
  );
  const filler = job('filler', {
    at: 3000,
    pods: dice.pick([1, 2 * nodes.length, 2 * nodes.length]),
    size: cpus(2),
    priority: dice.pick([0, 1e6]),
  });
  const tenant = [{ at: 0 }, { at: FAULTS_END + 8000 }, { at: FAULTS_END + 15_000, ...dice.pick([{}, gang(2)]) }].map(
    (fields, index) => job(`tenant${index}`, { ...OWED, ...fields, size: cpus(dice.pick([1, 2])), isIsolated: true }),
  );
  const queues = queuesOf(
    { capacity: { percent: 75 } },
    { capacity: { percent: 25 }, max: { amounts: { cpu: 5000 } } },
  );
  const capped = { ...plan.settings, queues, reclaim: { ...plan.settings.reclaim, enabled: false } };
  return {
    ...plan,
    nodes,
    settings: dice.chance(0.7) ? reclaiming(plan, dice.pick([75, 99])) : capped,
    jobs: [...tenant, filler, ...tricks],
    hasBudgets: dice.chance(0.5),
    without: ['node', 'reloaded', 'renamed', 'PreBind', 'pods are deleted'],
  };
};
