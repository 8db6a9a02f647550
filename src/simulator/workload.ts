import { ANY_NODE } from '../core/values/constraints.js';
import type { NodeSpec } from '../core/values/node-spec.js';
import type { PodSpec } from '../core/values/pod-spec.js';
import type { Resources } from '../core/values/resources.js';

/** What a pod really uses, as a percentage of its size. */
export interface Usage {
  readonly cpu: number;
  readonly memory: number;
}

/** A pod as submitted, before the API server and the webhook have seen it. */
export type PodTemplate = Omit<PodSpec, 'uid' | 'version' | 'createdAt' | 'request' | 'schedulerName'> &
  Partial<Pick<PodSpec, 'createdAt' | 'request' | 'schedulerName'>>;

/** One pod and the replacements that its controller makes. Times are milliseconds from the start. */
export interface Task {
  /** With a `nodeName`, it is already running at the start. */
  readonly pod: PodTemplate;
  /** What the report lists it under, besides its queue. */
  readonly group: string;
  readonly arrival: number;
  /** How long it must run without a break. Infinity for a service. */
  readonly duration: number;
  /** What is left of that for a pod that is running at the start. */
  readonly remaining?: number;
  readonly usage: Usage;
  /** An earlier task. This one is created when that first starts, and that ends with the last of its workers. */
  readonly driver?: Task;
  /** It has no controller, so nothing replaces it after an eviction. */
  readonly bare?: boolean;
}

/** Nodes that an autoscaler may buy, in order. */
export interface ScalingGroup {
  readonly nodes: readonly NodeSpec[];
  /** How long a node takes to come, and the least time between two. */
  readonly delay: number;
  readonly gap: number;
}

export interface Workload {
  readonly nodes: readonly NodeSpec[];
  readonly scalingGroups?: readonly ScalingGroup[];
  readonly tasks: readonly Task[];
  /** What the input does not say and the simulation takes for granted, as sentences for the report. */
  readonly assumptions: readonly string[];
}

/** The kubelet's default. */
const POD_SLOTS = 110;

export function plainNode(name: string, resources: Resources, labels: NodeSpec['labels'] = {}): NodeSpec {
  const allocatable = { pods: POD_SLOTS, ...resources };
  return { name, allocatable, labels: { 'kubernetes.io/hostname': name, ...labels }, taints: [], closed: false };
}

/** The same for the members of one gang, and undefined for a pod that is in none. */
export function gangKeyOf({ namespace, app, gang = '', gangSize }: PodTemplate): string | undefined {
  return gangSize === undefined ? undefined : `${namespace}/${app}/${gang}`;
}

/** Fills what is left out as Kubernetes would for a pod with no owner. */
export function plainPod(name: string, resources: Resources, given: Partial<Omit<PodTemplate, 'name'>>): PodTemplate {
  const namespace = given.namespace ?? 'default';
  const asked = Object.entries(resources).filter(([, amount]) => amount > 0);
  return {
    name,
    ...given,
    namespace,
    size: Object.fromEntries([...asked, ['pods', 1]]),
    class: given.class ?? 'guaranteed',
    priority: given.priority ?? 0,
    constraints: given.constraints ?? ANY_NODE,
    app: given.app ?? name,
    user: `${namespace}/${given.user ?? 'default'}`,
  };
}

export function describeUsage({ cpu, memory }: Usage): string {
  return `${cpu}% of the CPU and ${memory}% of the memory that it requests`;
}
