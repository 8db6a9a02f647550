import type {
  V1DeploymentStatus,
  V1JobSpec,
  V1JobStatus,
  V1ObjectMeta,
  V1PodTemplateSpec,
} from '@kubernetes/client-node';
import type { JobTail } from '../../core/values/job-tail.js';
import { AUTO, GANG, GANG_SIZE } from '../names.js';

/** The pods that an owner makes from one template. */
export interface Part {
  readonly name: string;
  readonly count: number;
  /** Parts of one stage exist at once. Those of another may come only once these run, so no gang spans two. */
  readonly stage?: string;
  /** Set if the template asks for `auto`: the gang that it names, or ''. */
  readonly gang?: string;
}

/** What an owner says of its pods. */
export interface Roster {
  readonly parts: readonly Part[];
  /** The workload can start with this many pods. */
  readonly minimum?: number;
  /** How many count towards the gang without being in it, such as those that have ended for good. Up to its size. */
  readonly done?: number;
  /** The field that gives the size, for `explain`. */
  readonly basis: string;
}

interface Templated {
  readonly replicas?: number;
  readonly template?: V1PodTemplateSpec;
}

interface ReplicatedJob {
  readonly name?: string;
  readonly replicas?: number;
  readonly dependsOn?: readonly object[];
  readonly template?: { readonly metadata?: V1ObjectMeta; readonly spec?: V1JobSpec };
}

interface WorkerGroup extends Templated {
  readonly groupName?: string;
  readonly minReplicas?: number;
  readonly maxReplicas?: number;
  readonly numOfHosts?: number;
  readonly suspend?: boolean;
}

/** The fields that are read, of all the kinds together. */
export interface Workload {
  readonly metadata?: V1ObjectMeta;
  readonly status?: V1JobStatus & Pick<V1DeploymentStatus, 'replicas' | 'updatedReplicas' | 'readyReplicas'>;
  readonly spec?: Templated &
    Partial<Record<ReplicaSpecs, Readonly<Record<string, Templated | null>>>> & {
      readonly parallelism?: number;
      readonly completions?: number;
      readonly podManagementPolicy?: string;
      readonly replicatedJobs?: readonly ReplicatedJob[];
      readonly startupPolicy?: string | { readonly startupPolicyOrder?: string };
      readonly leaderWorkerTemplate?: {
        readonly size?: number;
        readonly leaderTemplate?: V1PodTemplateSpec;
        readonly workerTemplate?: V1PodTemplateSpec;
      };
      readonly runPolicy?: { readonly schedulingPolicy?: { readonly minAvailable?: number } };
      readonly elasticPolicy?: { readonly minReplicas?: number; readonly maxReplicas?: number };
      readonly launcherCreationPolicy?: string;
      readonly workerGroupSpecs?: readonly WorkerGroup[];
      readonly enableInTreeAutoscaling?: boolean;
    };
}

type ReplicaSpecs = 'pytorchReplicaSpecs' | 'tfReplicaSpecs' | 'mpiReplicaSpecs';

// kubernetes-sigs/jobset, ExclusiveKey and NodeSelectorStrategyKey; kubernetes-sigs/lws, ExclusiveKeyAnnotationKey.
const JOBSET_EXCLUSIVE = 'alpha.jobset.sigs.k8s.io/exclusive-topology';
const JOBSET_BY_SELECTOR = 'alpha.jobset.sigs.k8s.io/node-selector';
const LWS_EXCLUSIVE = 'leaderworkerset.sigs.k8s.io/exclusive-topology';

export function ofJob({ spec, status }: Workload): Roster {
  const count = atOnce(spec);
  const succeeded = whole(status?.succeeded, 0);
  // Without `completions`, the first success is the end of new pods.
  const unreplaced = succeeded > 0 && spec?.completions === undefined ? count - whole(status?.active, 0) : 0;
  const done = Math.min(count, Math.max(unreplaced, succeeded + indexesIn(status?.failedIndexes)));
  return {
    parts: [{ name: '', count }],
    done,
    basis: count < whole(spec?.parallelism) ? 'completions' : 'parallelism',
  };
}

/** Undefined while the Job can run as many pods at once as ever. */
export function tailOfJob({ spec, status }: Workload): JobTail | undefined {
  const [count, succeeded] = [atOnce(spec), whole(status?.succeeded, 0)];
  const open = whole(spec?.completions, Infinity) - succeeded - indexesIn(status?.failedIndexes);
  const left = succeeded > 0 && open === Infinity ? whole(status?.active, 0) : Math.max(0, open);
  return left < count ? { atOnce: count, left } : undefined;
}

/**
 * A rollout makes a few new pods, and more only once those are ready. So the old pods that still serve count towards
 * the gang, or the rollout that first asks for one would never finish.
 */
export function ofReplicas({ spec, status }: Workload): Roster {
  const count = whole(spec?.replicas);
  const old = whole(status?.replicas, 0) - whole(status?.updatedReplicas, 0);
  const done = Math.max(0, Math.min(count, old, whole(status?.readyReplicas, 0)));
  return { parts: [{ name: '', count }], done, basis: 'replicas' };
}

/** Reads only the spec, since a ReplicaSet's status does not tell old pods from new. */
export function ofReplicaSet({ spec }: Workload): Roster {
  return ofReplicas({ spec });
}

/** Unless its policy is `Parallel`, a StatefulSet makes each pod only once the last is ready, so it counts as one. */
export function ofStatefulSet(set: Workload): Roster {
  if (set.spec?.podManagementPolicy === 'Parallel') return ofReplicas(set);
  return { ...ofReplicas(set), parts: [{ name: '', count: 1 }], basis: 'podManagementPolicy: OrderedReady' };
}

/** Under exclusive placement, a Job's other pods are refused until the one of index 0 is bound. */
export function ofJobSet({ metadata, spec }: Workload): Roster {
  const inOrder = typeof spec?.startupPolicy === 'object' && spec.startupPolicy.startupPolicyOrder === 'InOrder';
  const parts = (spec?.replicatedJobs ?? []).flatMap(({ name = '', replicas, dependsOn, template }) => {
    const [jobs, each, pods] = [whole(replicas), atOnce(template?.spec), template?.spec?.template];
    const stage = inOrder || dependsOn?.length ? name : undefined;
    const notes = { ...metadata?.annotations, ...template?.metadata?.annotations };
    if (!(JOBSET_EXCLUSIVE in notes) || JOBSET_BY_SELECTOR in notes) return [part(name, jobs * each, pods, stage)];
    return [
      part(`${name}/0`, jobs * Math.min(1, each), pods, stage),
      part(name, jobs * (each - 1), pods, `${stage ?? ''}/followers`),
    ];
  });
  return { parts, basis: 'replicatedJobs' };
}

export function ofLeaderWorkerSet({ metadata, spec }: Workload): Roster {
  const { size, workerTemplate, leaderTemplate = workerTemplate } = spec?.leaderWorkerTemplate ?? {};
  const leaderFirst = spec?.startupPolicy === 'LeaderReady' || Boolean(metadata?.annotations?.[LWS_EXCLUSIVE]);
  const leader = part('leader', 1, leaderTemplate, leaderFirst ? 'leader' : undefined);
  return { parts: [leader, part('worker', whole(size) - 1, workerTemplate)], basis: 'size' };
}

export function ofReplicaSpecs(field: ReplicaSpecs): (job: Workload) => Roster {
  return ({ spec }) => {
    // The training operator takes a missing minimum to be the maximum.
    const { minReplicas, maxReplicas } = spec?.elasticPolicy ?? {};
    const parts = Object.entries(spec?.[field] ?? {}).map(([type, each]) => {
      const name = type.toLowerCase();
      const least = name === 'worker' ? whole(minReplicas ?? maxReplicas, Infinity) : Infinity;
      const isLate = name === 'launcher' && spec?.launcherCreationPolicy === 'WaitForWorkersReady';
      return part(name, Math.min(least, each ? whole(each.replicas) : 0), each?.template, isLate ? name : undefined);
    });
    const minimum = whole(spec?.runPolicy?.schedulingPolicy?.minAvailable, 0) || undefined;
    return { parts, minimum, basis: minimum ? 'minAvailable' : field };
  };
}

/** The head is a driver, and so in no gang. With no minimum and no autoscaler, `replicas` is all that there is. */
export function ofRayCluster({ spec }: Workload): Roster {
  const groups = (spec?.workerGroupSpecs ?? []).filter(({ suspend }) => !suspend);
  const hasMinimum = spec?.enableInTreeAutoscaling || groups.some(({ minReplicas }) => minReplicas);
  const basis = hasMinimum ? 'minReplicas' : 'replicas';
  const parts = groups.map((group) => {
    // KubeRay makes no more than `maxReplicas`, whatever `replicas` says.
    const replicas = Math.min(whole(group[basis], 0), whole(group.maxReplicas, Infinity));
    return part(group.groupName ?? '', replicas * whole(group.numOfHosts), group.template);
  });
  return { parts, basis };
}

function part(name: string, count: number, template: V1PodTemplateSpec | undefined, stage?: string): Part {
  const annotations = template?.metadata?.annotations;
  const gang = annotations?.[GANG_SIZE]?.trim() === AUTO ? (annotations[GANG]?.trim() ?? '') : undefined;
  return { name, count: Math.max(0, count), stage, gang };
}

function atOnce(job: Pick<V1JobSpec, 'parallelism' | 'completions'> | undefined): number {
  return Math.min(whole(job?.parallelism), whole(job?.completions, Infinity));
}

/** A count, within what Kubernetes' own counts can be: a custom resource's schema may allow any number. */
function whole(value: unknown, otherwise = 1): number {
  return Number.isInteger(value) ? Math.min(Math.max(0, value as number), 2 ** 31 - 1) : otherwise;
}

/** Takes a list such as `1,3-5`. */
function indexesIn(list = ''): number {
  let count = 0;
  for (const [, first, last = first] of list.matchAll(/(\d+)(?:-(\d+))?/g)) count += Number(last) - Number(first) + 1;
  return count;
}
