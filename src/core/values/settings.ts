import type { WrittenToleration } from './constraints.js';
import type { Period } from './period.js';
import type { Resources } from './resources.js';
import type { WindowSettings } from './window.js';

export const QUEUE_POLICIES = ['capacity', 'fair', 'fifo', 'shortest'] as const;
export type QueuePolicy = (typeof QUEUE_POLICIES)[number];

export const NODE_POLICIES = ['least-utilized', 'least-allocated', 'most-allocated', 'none'] as const;
export type NodePolicy = (typeof NODE_POLICIES)[number];

/** Uses of a node that autoscalers cannot see, since they judge a node by its pods' requests. */
export const HIDDEN_USES = ['reserved', 'opportunistic'] as const;
export type HiddenUse = (typeof HIDDEN_USES)[number];

export const DEVICE_POLICIES = ['pack', 'none'] as const;
export type DevicePolicy = (typeof DEVICE_POLICIES)[number];

export const DIALECT_NAMES = ['kueue', 'yunikorn', 'volcano', 'coscheduling', 'koordinator', 'kai'] as const;
export type DialectName = (typeof DIALECT_NAMES)[number];

/** A percentage (0 to 100) of every resource but pod slots, or amounts of the resources named. */
export type Portion = { readonly percent: number } | { readonly amounts: Resources };

/** By device: how much of other devices one of it counts as. */
export type CountsAs = Readonly<Record<string, Resources>>;

export interface Quota {
  /** The guarantee. A percentage is of what the parent's guarantee leaves after its children's amounts. */
  readonly capacity?: Portion;
  /** The ceiling. A percentage is of the parent's ceiling, or of the partition where the parent has none. */
  readonly max?: Portion;
  /** The ceiling on opportunistic use. A device that it does not name also counts against `max`. Default: `max`. */
  readonly opportunisticMax?: Portion;
  /** How much of the guarantee others may use. A resource that it does not name is all lent. Default: all. */
  readonly lendingLimit?: Portion;
}

export const WHEN_SPENT = ['last', 'hold'] as const;

export interface QueueBudget {
  /** Amounts times hours, for each period, over all partitions and both classes. */
  readonly hours: Resources;
  readonly period: Period;
  readonly whenSpent: (typeof WHEN_SPENT)[number];
}

/** A queue as configured. Its own quota holds in each partition that `partitions` does not override, key by key. */
export interface QueueSettings extends Quota {
  readonly name: string;
  /** The queue's part of what siblings with a `capacity` leave; under a `fair` parent, of everything. Default 1. */
  readonly weight?: number;
  /** Orders siblings under `fifo`, and breaks ties under other policies. Higher goes first. Default 0. */
  readonly priority?: number;
  /** Default: `capacity` for a parent, `fifo` for a leaf. */
  readonly policy?: QueuePolicy;
  /** Under `fair`, past use orders its children, or a leaf's users. Default 0, which is no history. */
  readonly historyHalfLife?: number;
  readonly partitions?: Readonly<Record<string, Quota>>;
  /** A ceiling on its use in all partitions together. */
  readonly totalMax?: Resources;
  readonly budget?: QueueBudget;
  /** A stopped queue, and all below it, takes no new application. A paused one takes work, and starts none. */
  readonly state?: 'running' | 'stopped' | 'paused';
  /** Namespace globs (`*` only). A pod must match the list of its leaf and of every ancestor that has one. */
  readonly namespaces?: readonly string[];

  // Inherited by the queues below, unless they say otherwise.
  /** The only partitions that it may use, the first choice first. */
  readonly partitionOrder?: readonly string[];
  readonly nodePolicy?: NodePolicy;
  readonly devicePolicy?: DevicePolicy;
  /** Whether `bobbin.io/user` is heeded. Default false. */
  readonly trustUserAnnotation?: boolean;
  /** The time limit of a pod that gives none, and the longest that a pod may have. */
  readonly defaultTimeLimit?: number;
  readonly maxTimeLimit?: number;
  /** Reclaim leaves a pod alone until it has run this long. Default 0. */
  readonly minRunTime?: number;
  /** These four default to true. */
  readonly preemptible?: boolean;
  readonly reservations?: boolean;
  readonly localityDelay?: boolean;
  readonly evictionWarnings?: boolean;

  // Leaves only.
  /** 0 to 100. Default 100, which limits nobody. */
  readonly minUserLimitPercent?: number;
  /** One user may take this many times the guarantee. Default: no limit. */
  readonly userLimitFactor?: number;
  readonly maxRunningApps?: number;
  /** A percentage is of the leaf's ceiling, or of the partition where it has none. */
  readonly maxPerApp?: Portion;
  /** 0 to 100, of the leaf's ceiling, or of the partition where it has none. Default 50. */
  readonly maxDriverShare?: number;

  readonly queues?: readonly QueueSettings[];
}

export interface PlacementRule {
  /** A glob (`*` only). */
  readonly namespace: string;
  /** A full path such as `root.prod.etl`: a leaf, or with `perNamespace` the parent of the leaves made. */
  readonly queue: string;
  /** Makes a leaf for each namespace, named after it and open to it alone. */
  readonly perNamespace?: {
    readonly limit: number;
    readonly idleAfter: number;
    readonly template: Omit<QueueSettings, 'name' | 'queues' | 'namespaces' | 'capacity'>;
  };
}

/** ResourceClaims for `deviceClass` count as `resource`, and so do the devices that `driver` publishes. */
export interface DeviceMapping {
  readonly deviceClass: string;
  readonly driver: string;
  readonly resource: string;
}

/** Everything that the config file says. Durations are milliseconds and percentages run from 0 to 100. */
export interface Settings {
  /** The children of `root`. */
  readonly queues: readonly QueueSettings[];
  /** A leaf's full path. */
  readonly defaultQueue?: string;
  readonly placement: readonly PlacementRule[];
  /** Root's policy. */
  readonly policy: QueuePolicy;
  /** Root's half-life. */
  readonly historyHalfLife?: number;
  readonly nodePolicy: NodePolicy;
  /** The config file sets `nodePolicy` explicitly, even if to the default. */
  readonly isNodePolicyWritten?: boolean;
  /** Default: `pack`, but for pods whose node policy is written and is not `most-allocated`. */
  readonly devicePolicy?: DevicePolicy;
  /** ResourceClaims are turned into sizes before the core sees them. */
  readonly devices?: readonly DeviceMapping[];
  /** The kube-scheduler profile that calls Bobbin. */
  readonly schedulerName: string;
  /** Pods written for other schedulers. They are translated before the core sees them. */
  readonly adopt: {
    readonly from: readonly DialectName[];
    readonly schedulerNames: readonly string[];
    /** A queue for each `namespace/name` of a LocalQueue. */
    readonly localQueues: Readonly<Record<string, string>>;
  };
  /** Nodes that share a value of this label are a partition; nodes without it are the partition ''. */
  readonly partitionLabel?: string;
  /** By partition: what is added to the pods of a queue that has it in its `partitionOrder`. */
  readonly partitionTolerations?: Readonly<Record<string, readonly WrittenToleration[]>>;
  /** Devices that count as others in quotas, shares and usage, as a MIG slice does as part of a GPU. */
  readonly countsAs?: CountsAs;
  /** Never empty. */
  readonly windows?: readonly WindowSettings[] | undefined;
  /** By partition: the size that percentages divide while the partition is smaller. */
  readonly clusterSize: Readonly<Record<string, Resources>>;
  readonly sortInterval: number;
  readonly metricsInterval: number;
  /** A usage sample older than this is not used. */
  readonly metricsStaleAfter: number;
  readonly grants: {
    /** How many released pods may be on their way to `/filter`. */
    readonly maxOutstanding: number;
    readonly lapseAfter: number;
    /** The first back-off after a lapse. It doubles with each, up to `maxBackoff`. */
    readonly backoff: number;
    readonly maxBackoff: number;
  };
  readonly autoscaler: {
    /** How many pods of a leaf that lack only node room are ungated for autoscalers to see. */
    readonly podsPerQueue: number;
    readonly protectNodes: readonly HiddenUse[];
    /** The class of the ProvisioningRequest that is made for each shown gang. */
    readonly provisioningClass?: string | undefined;
  };
  readonly reservations: {
    readonly enabled: boolean;
    /** How long a pod waits before it reserves. */
    readonly after: number;
    /** A reservation with no promise moves only to room that should free this much sooner. */
    readonly moveAfter: number;
    /** The percentage of a partition's nodes that may be reserved. One always may. */
    readonly maxNodes: number;
    readonly maxPerQueue: number;
    /** The percentage of a partition that may, on average, be idle for a reservation that does not lend its room. */
    readonly maxIdle: number;
  };
  readonly gangs: {
    /** How long a gang may run below its minimum. */
    readonly timeout: number;
    /** How long members wait for each other at `/bind`. Keep it under the extender's `httpTimeout`. */
    readonly bindTimeout: number;
    /** Whether owners are read for `gang-size: auto`. */
    readonly autoSize: boolean;
  };
  readonly jobs: {
    /** Whether a Job behind a backlog is kept suspended, so that its pods do not exist until they are needed. */
    readonly hold: boolean;
    /** How many waiting pods at the front of each leaf exist. */
    readonly podsAhead: number;
    /** How long a pod may hold room while its kubelet reports that it cannot start. 0 is for ever. */
    readonly startTimeout: number;
  };
  readonly topology: {
    /** Node labels, the widest first. A label that is not listed stands alone. */
    readonly levels: readonly string[];
    /** A preference widens by one level each time that this passes. */
    readonly wait: number;
  };
  readonly locality: { readonly rackLabel: string; readonly nodeDelay: number; readonly rackDelay: number };
  readonly opportunistic: {
    readonly admitBelow: number;
    readonly evictAbove: number;
    readonly warmUp: number;
    /** Whether pods are promoted in place when guaranteed room frees. */
    readonly promote: boolean;
  };
  readonly reclaim: {
    readonly enabled: boolean;
    /** Report whom reclaim would evict, and evict no guaranteed pod, whatever `enabled` says. */
    readonly observeOnly: boolean;
    readonly grace: number;
    /** Reclaim takes from a queue once it is over its guarantee by more than this percentage. */
    readonly tolerance: number;
    /** A victim that is still there this long after its termination grace is no longer waited for. */
    readonly stuckAfter: number;
    /** Pods with a longer termination grace are the last to be victims, and then get only this much. */
    readonly maxTerminationGrace: number;
  };
  /** Whether running pods are moved to make room for one that waits although enough is free in all. */
  readonly defragment: { readonly enabled: boolean };
}

export const DEFAULT_SETTINGS: Settings = {
  queues: [],
  placement: [],
  policy: 'capacity',
  nodePolicy: 'least-utilized',
  schedulerName: 'bobbin',
  adopt: { from: [], schedulerNames: [], localQueues: {} },
  clusterSize: {},
  sortInterval: 1000,
  metricsInterval: 15_000,
  metricsStaleAfter: 120_000,
  grants: { maxOutstanding: 128, lapseAfter: 5000, backoff: 5000, maxBackoff: 120_000 },
  autoscaler: { podsPerQueue: 32, protectNodes: [] },
  reservations: { enabled: true, after: 2000, moveAfter: 60_000, maxNodes: 10, maxPerQueue: 10, maxIdle: 15 },
  gangs: { timeout: 300_000, bindTimeout: 20_000, autoSize: true },
  jobs: { hold: true, podsAhead: 256, startTimeout: 1_800_000 },
  topology: { levels: [], wait: 60_000 },
  locality: { rackLabel: 'topology.kubernetes.io/zone', nodeDelay: 5000, rackDelay: 5000 },
  opportunistic: { admitBelow: 80, evictAbove: 95, warmUp: 30_000, promote: true },
  reclaim: {
    enabled: false,
    observeOnly: false,
    grace: 15_000,
    tolerance: 0,
    stuckAfter: 30_000,
    maxTerminationGrace: 300_000,
  },
  defragment: { enabled: false },
};

/** Whether guaranteed pods may be evicted. */
export function isReclaiming({ reclaim }: Pick<Settings, 'reclaim'>): boolean {
  return reclaim.enabled && !reclaim.observeOnly;
}
