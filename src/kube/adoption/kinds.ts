import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { Labels } from '../../core/values/relations.js';
import type { GroupResource } from '../api/cluster.js';
import { deploymentOf } from '../objects/application.js';
import { LWS_NAME, LWS_WORKER } from '../objects/gang-labels.js';
import { parentOf } from '../objects/pod-owner.js';
import {
  ofJob,
  ofJobSet,
  ofLeaderWorkerSet,
  ofRayCluster,
  ofReplicas,
  ofReplicaSet,
  ofReplicaSpecs,
  ofStatefulSet,
  type Roster,
  type Workload,
} from './parts.js';

/** A kind of object that says something of pods: an owner, or a PodGroup. */
export interface Kind {
  readonly name: string;
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  /** Pods refer to such an object by name, and not by UID. */
  readonly isNamed?: true;
  /** Such a workload runs once, so its later pods belong where its first went. */
  readonly isFinite?: true;
  /** Nearly every cluster has pods of it, so its watch is opened before the pods are listed. */
  readonly isCommon?: true;
  /** Its pods are a gang only if they ask to be. */
  readonly isLoose?: true;
  /** A change of its template replaces its pods a few at a time. */
  readonly hasRollouts?: true;
  readonly roster?: (object: Workload) => Roster;
  /** The names that a pod's part may have, the likeliest first. Default: ''. */
  readonly partOf?: (labels: Labels) => (string | undefined)[];
}

/** Names one object in the pod's namespace. */
export interface Ref {
  readonly kind: Kind;
  readonly name: string;
  /** Its UID, or `namespace/name` for a kind that is named. */
  readonly id: string;
}

export function kind(name: string, apiVersion: string, traits: Partial<Kind> = {}): Kind {
  const [group = '', version = ''] = apiVersion.split('/');
  return { name, group, version, plural: `${name.toLowerCase()}s`, ...traits };
}

/** mpi-operator gives only the role; the training operator gives the type, and calls a launcher's role `master`. */
const kubeflow: Partial<Kind> = {
  isFinite: true,
  partOf: (labels) => [labels['training.kubeflow.org/replica-type'], labels['training.kubeflow.org/job-role']],
};

export const JOB = kind('Job', 'batch/v1', { isFinite: true, roster: ofJob });
const DEPLOYMENT = kind('Deployment', 'apps/v1', {
  isNamed: true,
  isCommon: true,
  isLoose: true,
  hasRollouts: true,
  roster: ofReplicas,
});
export const LEADER_WORKER_SET = kind('LeaderWorkerSet', 'leaderworkerset.x-k8s.io/v1', {
  isNamed: true,
  roster: ofLeaderWorkerSet,
  partOf: (labels) => [labels[LWS_WORKER] === '0' ? 'leader' : 'worker'],
});

export const OWNER_KINDS: readonly Kind[] = [
  JOB,
  kind('CronJob', 'batch/v1'),
  DEPLOYMENT,
  kind('ReplicaSet', 'apps/v1', { isLoose: true, roster: ofReplicaSet }),
  kind('StatefulSet', 'apps/v1', { isCommon: true, hasRollouts: true, roster: ofStatefulSet }),
  kind('JobSet', 'jobset.x-k8s.io/v1alpha2', {
    isFinite: true,
    roster: ofJobSet,
    partOf: ({ 'jobset.sigs.k8s.io/replicatedjob-name': name, 'batch.kubernetes.io/job-completion-index': index }) => [
      `${name}/${index}`,
      name,
    ],
  }),
  LEADER_WORKER_SET,
  kind('PyTorchJob', 'kubeflow.org/v1', { ...kubeflow, roster: ofReplicaSpecs('pytorchReplicaSpecs') }),
  kind('TFJob', 'kubeflow.org/v1', { ...kubeflow, roster: ofReplicaSpecs('tfReplicaSpecs') }),
  kind('MPIJob', 'kubeflow.org/v1', { ...kubeflow, roster: ofReplicaSpecs('mpiReplicaSpecs') }),
  kind('MPIJob', 'kubeflow.org/v2beta1', { ...kubeflow, roster: ofReplicaSpecs('mpiReplicaSpecs') }),
  kind('RayCluster', 'ray.io/v1', { roster: ofRayCluster, partOf: (labels) => [labels['ray.io/group']] }),
  kind('RayJob', 'ray.io/v1', { isFinite: true }),
  kind('RayService', 'ray.io/v1'),
  kind('JAXJob', 'kubeflow.org/v1', { isFinite: true }),
  kind('PaddleJob', 'kubeflow.org/v1', { isFinite: true }),
  kind('XGBoostJob', 'kubeflow.org/v1', { isFinite: true }),
  kind('TrainJob', 'trainer.kubeflow.org/v1alpha1', { isFinite: true }),
  kind('AppWrapper', 'workload.codeflare.dev/v1beta2', { isFinite: true }),
];

/** A pod that owns pods, as Spark's driver does. */
export const POD = kind('Pod', '/v1');

const BY_TYPE = new Map(OWNER_KINDS.map((each) => [`${each.group}/${each.version} ${each.name}`, each]));

export function resourceOf({ plural, version, group }: Kind): GroupResource {
  return `${plural}.${version}.${group}`;
}

export function idOf({ isNamed }: Kind, { namespace = '', name = '', uid = '' }: V1ObjectMeta): string {
  return isNamed ? [namespace, name].join('/') : uid;
}

export function refTo(kind: Kind, namespace: string | undefined, name: string, uid?: string): Ref {
  return { kind, name, id: idOf(kind, { namespace, name, uid }) };
}

/** Names whichever pod of the application speaks for the others. */
export function appRefOf(namespace: string | undefined, app: string): Ref {
  return { kind: POD, name: app, id: [namespace, app].join('/') };
}

/**
 * The object's owner, if that is of a known kind. A Deployment's ReplicaSets and a LeaderWorkerSet's StatefulSets are
 * passed over, since a pod's labels name what is above them.
 */
export function ownerRefOf(metadata: V1ObjectMeta): Ref | undefined {
  const { namespace, labels } = metadata;
  const owner = parentOf(metadata);
  if (!owner) return undefined;
  const set = owner.kind === 'StatefulSet' ? labels?.[LWS_NAME] : undefined;
  if (set) return refTo(LEADER_WORKER_SET, namespace, set);
  const deployment = deploymentOf(owner, labels);
  if (deployment) return refTo(DEPLOYMENT, namespace, deployment);
  const known = owner.kind === POD.name ? POD : BY_TYPE.get(`${owner.apiVersion} ${owner.kind}`);
  return known && refTo(known, namespace, owner.name, owner.uid);
}
