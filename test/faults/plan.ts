// What a seed decides before its run: nodes, queues, jobs and how Bobbin is installed. Amounts are in the core's units.
import type { Resources } from '../../src/core/values/resources.js';
import { DEFAULT_SETTINGS, NODE_POLICIES, QUEUE_POLICIES, type Settings } from '../../src/core/values/settings.js';
import type { Dice } from './dice.js';

export const GPU = 'nvidia.com/gpu';
/** What GPUs count as, under `countsAs`. */
export const [UNITS, UNITS_A_GPU] = ['example.com/units', 2];
export const GI = 2 ** 30;
/** Jobs arrive and faults occur for this long. */
export const FAULTS_END = 30_000;
export const LEAVES = ['root.org.a', 'root.org.b', 'root.c'] as const;
/** Its pods name no queue, and are placed by a rule. */
export const BY_RULE = { namespace: 'green', queue: 'root.c' };

export const cpus = (count: number) => ({ cpu: count * 1000, memory: count * GI, pods: 1 });
/** A termination grace of a week, all of which it takes. */
export const SLOW_TO_GO = { grace: 604_800, stopsIn: Infinity };

export interface NodePlan {
  readonly name: string;
  readonly zone: string;
  readonly size: Resources;
  /** The CPU of an unmanaged pod that comes with the node. */
  readonly daemonCpu: number;
  /** It has the `NoSchedule` taint `DEDICATED`. */
  readonly isTainted?: boolean;
  /** Its kubelet admits no pod while the faults last. */
  readonly refusesPods?: boolean;
  /** When it becomes unreachable, for good. */
  readonly diesAt?: number;
}

export const HOST = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';
/** Every node has the same. */
export const REGION = 'topology.kubernetes.io/region';
export const DEDICATED = 'example.com/dedicated';

/** What each pod of a job requires of the pods of the job `peer`, which may be its own, or of the namespace `peer`. */
export interface InterPodRule {
  readonly kind: 'host port' | 'affinity' | 'anti-affinity' | 'spread';
  readonly peer: string;
  readonly peerLabel?: 'namespace';
  readonly topologyKey: string;
}

export interface Job {
  readonly name: string;
  readonly at: number;
  readonly queue: string;
  readonly namespace: string;
  readonly pods: number;
  readonly size: Resources;
  readonly kind: 'plain' | 'gang' | 'opportunistic';
  /** Only a gang has one. It need not be its number of pods. */
  readonly gangSize?: number;
  readonly priority: number;
  readonly zone?: string;
  readonly prefersZone?: string;
  readonly preferNode?: string;
  readonly tolerates?: boolean;
  readonly rule?: InterPodRule;
  /** The nodes that kube-scheduler refuses it, for a cause that Bobbin cannot see. */
  readonly refusedOn?: readonly string[];
  /** For a gang: the label of the one domain that it must, or would like to, sit in. */
  readonly domain?: { readonly is: 'required' | 'preferred'; readonly label: string };
  /** When one of its running pods is lost. */
  readonly losesAt?: readonly number[];
  /** That pod's node goes with it, for good. */
  readonly losesNode?: boolean;
  /** For a driver: what it says that its workers need. It succeeds when they all have ended. */
  readonly drives?: { readonly minimum?: Resources };
  /** For workers: their driver's job, and whether they are made only once it runs. */
  readonly driver?: { readonly name: string; readonly makesThem: boolean };
  /** When one of its running pods is deleted, and given its grace. */
  readonly deletesAt?: number;
  /** An operator asks for its application to be moved. */
  readonly movesTo?: { readonly queue: string; readonly at: number };
  /** Its world leaves room for it within its guarantee, so it must start whatever other queues do. */
  readonly isIsolated?: boolean;
  /** Its termination grace in seconds, if that is not the usual two. */
  readonly grace?: number;
  /** A pod that is bound while the faults last never starts. */
  readonly hasWrongImage?: boolean;
  readonly startsIn: number;
  readonly stopsIn: number;
  /** Infinity: until the run ends it. */
  readonly runsFor: number;
  /** Its pods' `activeDeadlineSeconds`. */
  readonly deadline?: number;
  /** Its use over its size. */
  readonly busy: number;
  readonly fails: boolean;
  readonly shielded: boolean;
  /** A controller makes a deleted pod again, under the same name, while the faults last. */
  readonly recreated: boolean;
  /** That controller is a ReplicaSet, whose pods may be moved. */
  readonly hasReplicaSet?: boolean;
}

export interface Plan {
  readonly nodes: readonly NodePlan[];
  readonly jobs: readonly Job[];
  readonly settings: Settings;
  /** Two replicas share a Lease; one runs without. */
  readonly replicas: 1 | 2;
  /** The replicas run as pods, so a takeover can mark its own. Otherwise it lists. */
  readonly hasOwnPods: boolean;
  readonly webhook: boolean;
  /** Which nodes kube-scheduler offers. `careless` includes full ones, which leaves Bobbin as the only guard of room. */
  readonly offers: 'all' | 'sample' | 'careless';
  /** Every deleted guaranteed pod is made again, until the wind-down. */
  readonly steady: boolean;
  /** The chance that a call or a watch event meets a fault until the faults end. */
  readonly faultRate: number;
  /** Shielded jobs have disruption budgets that Bobbin can read. Otherwise only a refused eviction tells of them. */
  readonly hasBudgets?: boolean;
  /** Pods take their GPUs through ResourceClaims. */
  readonly hasClaims?: boolean;
  /** An unmanaged pod of that many CPUs comes, for which the default scheduler preempts. */
  readonly urgent?: { readonly at: number; readonly cpu: number };
  /** Words in the names of the disruptions that do not happen. */
  readonly without?: readonly string[];
  /** The variants that it was drawn with. */
  readonly variants?: readonly string[];
}

export function drawPlan(dice: Dice): Plan {
  const offers = dice.pick(['all', 'all', 'sample', 'careless'] as const);
  const nodes = dice.times(2, 4, (index) => {
    const cpus = dice.pick([4, 4, 8]);
    return {
      name: `n${index}`,
      zone: `z${index % 2}`,
      size: { cpu: cpus * 1000, memory: cpus * 4 * GI, pods: dice.pick([110, 110, 6]), [GPU]: dice.pick([0, 0, 2]) },
      daemonCpu: offers !== 'careless' && dice.chance(0.2) ? 500 : 0,
    };
  });
  // A pod that Bobbin does not manage has only kube-scheduler to keep it off a full node.
  const isOnlyScheduler = offers !== 'careless' && dice.chance(0.3);
  return {
    nodes,
    offers,
    jobs: dice.times(4, 9, (index) => drawJob(dice, `j${index}`, nodes)),
    settings: {
      ...drawSettings(dice),
      placement: [BY_RULE],
      ...(isOnlyScheduler && { schedulerName: 'default-scheduler' }),
    },
    replicas: dice.pick([1, 2] as const),
    hasOwnPods: dice.chance(0.8),
    webhook: dice.chance(0.75),
    steady: dice.chance(0.4),
    faultRate: dice.pick([0.02, 0.1, 0.1, 0.3]),
  };
}

function drawJob(dice: Dice, name: string, nodes: readonly NodePlan[]): Job {
  const shape = dice.pick(['small', 'small', 'small', 'big', 'gang', 'opportunistic'] as const);
  const cpus = shape === 'big' ? dice.pick([3, 4, 8]) : dice.pick([1, 1, 2]);
  const gpus = shape !== 'opportunistic' && dice.chance(0.1) ? { [GPU]: 1 } : {};
  const pods = shape === 'big' ? 1 : dice.between(2, shape === 'opportunistic' ? 4 : 6);
  return {
    name,
    at: dice.chance(0.3) ? dice.between(0, 3000) : dice.between(0, FAULTS_END - 5000),
    queue: dice.pick(LEAVES),
    namespace: dice.pick(['red', 'blue']),
    ...(shape === 'small' && dice.chance(0.3) && BY_RULE),
    pods,
    size: { cpu: cpus * 1000, memory: cpus * dice.pick([1, 2, 4]) * GI, pods: 1, ...gpus },
    kind: shape === 'gang' || shape === 'opportunistic' ? shape : 'plain',
    gangSize: shape === 'gang' ? dice.pick([pods, pods, pods, 2, Math.max(2, pods - 1), pods + 1]) : undefined,
    priority: dice.pick([0, 0, 0, 10]),
    zone: dice.chance(0.15) ? dice.pick(nodes).zone : undefined,
    preferNode: dice.chance(0.1) ? dice.pick(nodes).name : undefined,
    startsIn: dice.pick([100, 100, 4000]),
    stopsIn: dice.pick([100, 100, 2000, 12_000]),
    runsFor: dice.chance(0.35) ? Infinity : dice.between(500, 12_000),
    busy: dice.pick([0.1, 0.3, 0.6, 1]),
    fails: dice.chance(0.1),
    shielded: dice.chance(0.1),
    recreated: dice.chance(0.3),
  };
}

/** Each reload draws these anew. Ceilings are amounts, so that the model knows them without Bobbin's arithmetic. */
export function drawSettings(dice: Dice): Settings {
  const max = (chance: number, least: number, most: number) => {
    const gpus = dice.chance(0.2) ? { [GPU]: dice.between(1, 2) } : {};
    return dice.chance(chance) ? { max: { amounts: { cpu: dice.between(least, most) * 1000, ...gpus } } } : {};
  };
  const leaf = (name: string, percent: number) => ({
    name,
    capacity: { percent },
    policy: dice.pick(QUEUE_POLICIES),
    ...max(0.6, 2, 9),
    ...(dice.chance(0.1) && dice.pick([{ maxRunningApps: dice.between(1, 2) }, { minUserLimitPercent: 50 }])),
    ...(dice.chance(0.2) && { evictionWarnings: false }),
  });
  const [org, a] = [dice.pick([30, 50, 70]), dice.pick([25, 50, 75])];
  const defaults = DEFAULT_SETTINGS;
  return {
    ...defaults,
    queues: [
      {
        name: 'org',
        capacity: { percent: org },
        policy: dice.pick(QUEUE_POLICIES),
        ...max(0.4, 4, 12),
        queues: [leaf('a', a), leaf('b', 100 - a)],
      },
      leaf('c', 100 - org),
    ],
    policy: dice.pick(QUEUE_POLICIES),
    nodePolicy: dice.pick(NODE_POLICIES),
    metricsInterval: 5000,
    metricsStaleAfter: 20_000,
    grants: { maxOutstanding: dice.pick([2, 128, 128]), lapseAfter: 3000, backoff: 1000, maxBackoff: 4000 },
    reservations: {
      ...defaults.reservations,
      enabled: dice.chance(0.8),
      moveAfter: 10_000,
      maxNodes: dice.pick([10, 50]),
    },
    jobs: { ...defaults.jobs, startTimeout: 10_000 },
    gangs: { ...defaults.gangs, timeout: 15_000, bindTimeout: 5000 },
    topology: { levels: [ZONE, HOST], wait: 3000 },
    locality: { ...defaults.locality, nodeDelay: 2000, rackDelay: 2000 },
    opportunistic: { ...defaults.opportunistic, warmUp: 1000 },
    reclaim: { ...defaults.reclaim, enabled: dice.chance(0.7), grace: 2000, stuckAfter: 5000 },
  };
}
