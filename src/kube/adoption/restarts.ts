import type { V1Job, V1ObjectMeta } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { labelKeyOf, type Restart } from '../../core/values/restart.js';
import { LWS_NAME } from '../objects/gang-labels.js';
import { timeOf } from '../objects/time.js';
import { type Kind, OWNER_KINDS } from './kinds.js';
import type { Workload } from './parts.js';

type Restartable = Workload & {
  readonly spec?: {
    readonly suspend?: boolean;
    readonly runPolicy?: { readonly suspend?: boolean };
    readonly failurePolicy?: { readonly maxRestarts?: number; readonly rules?: readonly { action?: string }[] };
  };
};

/** By kind: the label that names an owner which remakes all its pods, gang or not, when one fails. */
const LABELS: ReadonlyMap<string, string> = new Map([
  ['JobSet', 'jobset.sigs.k8s.io/jobset-name'],
  ['LeaderWorkerSet', LWS_NAME],
]);
/** These replace each pod that is lost, so a gang of theirs that loses every member comes back. So does a Job's. */
const OF_GANGS = ['StatefulSet', 'PyTorchJob', 'TFJob'];
const ENDS = ['Complete', 'Completed', 'Succeeded', 'Failed', 'SuccessCriteriaMet', 'FailureTarget'];
/** The Job controller waits 10 s after a failure, and doubles that. After a fourth, no pod comes within a minute. */
const MOST_FAILURES = 3;

const kindNamed = (name: string): Kind | undefined => OWNER_KINDS.find((kind) => kind.name === name);

/** The kind of owner, other than a Job, that must be read to know whether the pod would be made again. */
export function restarterKindOf({ labels, gangSize, controller = '' }: PodSpec): Kind | undefined {
  for (const [name, label] of labels ? LABELS : []) if (labels?.[label] !== undefined) return kindNamed(name);
  return gangSize !== undefined && OF_GANGS.includes(controller) ? kindNamed(controller) : undefined;
}

export function restartKeyOf({ name: kind }: Kind, { namespace = '', name = '', uid = '' }: V1ObjectMeta = {}): string {
  const label = LABELS.get(kind);
  return label ? labelKeyOf(namespace, label, name) : uid;
}

/** Undefined if the owner would not make its pods again. */
export function restartOf(kind: Kind, owner: Restartable): Restart | undefined {
  const { maxRestarts = 0, rules } = owner.spec?.failurePolicy ?? {};
  const mayRestart = maxRestarts > 0 || rules?.some(({ action }) => action?.endsWith('IgnoreMaxRestarts'));
  if (!isLive(owner) || (kind.name === 'JobSet' && !mayRestart)) return undefined;
  const count = kind.roster?.(owner).parts.reduce((total, part) => total + part.count, 0) ?? 0;
  const groups = kind.name === 'LeaderWorkerSet' ? (owner.spec?.replicas ?? 1) : 1;
  if (count * groups < 2) return undefined;
  return {
    since: timeOf(owner.metadata?.creationTimestamp) ?? 0,
    pods: LABELS.has(kind.name) ? count * groups : undefined,
  };
}

const OF_JOB: Restart = { since: 0 };

export function restartOfJob(job: V1Job): Restart | undefined {
  const { spec, status } = job;
  const isSoon = (status?.failed ?? 0) <= MOST_FAILURES || spec?.backoffLimitPerIndex !== undefined;
  return isSoon && (spec?.parallelism ?? 1) > 1 && isLive(job) ? OF_JOB : undefined;
}

function isLive({ metadata, spec, status }: Restartable): boolean {
  if (metadata?.deletionTimestamp || spec?.suspend || spec?.runPolicy?.suspend) return false;
  return !status?.conditions?.some(({ type, status }) => status === 'True' && ENDS.includes(type));
}
