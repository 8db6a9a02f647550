import type { V1ObjectMeta, V1OwnerReference } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { intern } from '../memo.js';
import { LWS_NAME } from './gang-labels.js';
import { controllerOf, parentOf } from './pod-owner.js';

export type Membership = Pick<PodSpec, 'app' | 'role'>;

type Labels = Readonly<Record<string, string>>;

/**
 * First match. A framework that a workflow engine may launch comes before the engine, whose labels its pods can carry
 * too. A driver creates or coordinates the workers and can start without them.
 */
const FRAMEWORKS: readonly ((labels: Labels) => Membership | undefined)[] = [
  // apache/spark, org.apache.spark.deploy.k8s.Constants. kubeflow/spark-operator adds its LabelSparkAppName, which
  // every run of a SparkApplication shares, so Spark's own ID comes first.
  (labels) =>
    member(
      'spark',
      labels['spark-app-selector'] || labels['sparkoperator.k8s.io/app-name'],
      roleOf(labels['spark-role'], 'driver', 'executor'),
    ),
  // ray-project/kuberay, RayClusterLabelKey and RayNodeTypeLabelKey.
  (labels) => member('ray', labels['ray.io/cluster'], roleOf(labels['ray.io/node-type'], 'head', 'worker')),
  // apache/flink, Constants.LABEL_*; apache/flink-kubernetes-operator, StandaloneKubernetesUtils.
  (labels) =>
    labels.type === 'flink-native-kubernetes' || labels.type === 'flink-standalone-kubernetes'
      ? member('flink', labels.app, roleOf(labels.component, 'jobmanager', 'taskmanager'))
      : undefined,
  // Kubeflow's JobNameLabel, set by the training operator and by mpi-operator's defaultLabels. There is no driver:
  // a master is a peer of its workers, and an MPI launcher fails without them.
  (labels) => member('kubeflow', labels['training.kubeflow.org/job-name']),
  // kubernetes-sigs/jobset, JobSetNameKey.
  (labels) => member('jobset', labels['jobset.sigs.k8s.io/jobset-name']),
  // argoproj/argo-workflows, LabelKeyWorkflow.
  (labels) => member('argo', labels['workflows.argoproj.io/workflow']),
  // apache/airflow, the labels of KubernetesExecutor's and KubernetesPodOperator's pods. One DAG run is one application.
  (labels) =>
    labels.dag_id && (labels.kubernetes_executor === 'True' || labels.kubernetes_pod_operator === 'True')
      ? member('airflow', labels.run_id ? `${labels.dag_id}/${labels.run_id}` : labels.dag_id)
      : undefined,
];

/** The application by a framework's labels, else the workload above the owner, else the owner, else the pod itself. */
export function membershipOf(metadata: V1ObjectMeta): Membership {
  const { labels, name } = metadata;
  if (labels) {
    for (const framework of FRAMEWORKS) {
      const membership = framework(labels);
      if (membership) return membership;
    }
  }
  const owner = ownerOf(metadata);
  if (!owner) return { app: `pod/${name ?? ''}` };
  return { app: intern(workloadOf(owner, labels) ?? appOfOwner(owner)) };
}

/** The application that a stamp names. Older stamps name the ReplicaSet or StatefulSet in place of its workload. */
export function stampedApp(stamped: string, metadata: V1ObjectMeta): string {
  const owner = ownerOf(metadata);
  const workload = owner && workloadOf(owner, metadata.labels);
  return workload && stamped === appOfOwner(owner) ? workload : stamped;
}

/** The kind that a user would edit, and the pod that this one belongs to. */
export function ownershipOf(metadata: V1ObjectMeta): Pick<PodSpec, 'controller' | 'controllerUid' | 'ownerUid'> {
  const controller = controllerOf(metadata);
  const owner = parentOf(metadata);
  const kind = controller?.kind === 'StatefulSet' && metadata.labels?.[LWS_NAME] ? 'LeaderWorkerSet' : controller?.kind;
  return {
    controller: kind && intern(kind),
    controllerUid: controller && intern(controller.uid),
    ownerUid: owner?.kind === 'Pod' ? intern(owner.uid) : undefined,
  };
}

function ownerOf(metadata: V1ObjectMeta): V1OwnerReference | undefined {
  return controllerOf(metadata) ?? metadata.ownerReferences?.[0];
}

/** With part of the UID, a Job that is made again under its name does not count the old one's pods towards its gang. */
export function appOfOwner({ kind, name, uid }: V1OwnerReference): string {
  return `${kind.toLowerCase()}/${name}/${uid.slice(0, 8)}`;
}

function workloadOf(owner: V1OwnerReference, labels: Labels = {}): string | undefined {
  const [set, deployment] = [labels[LWS_NAME], deploymentOf(owner, labels)];
  return set ? `lws/${set}` : deployment && `deployment/${deployment}`;
}

/** A Deployment names each ReplicaSet after itself and the hash that it labels the pods with. */
export function deploymentOf({ kind, name }: V1OwnerReference, labels: Labels = {}): string | undefined {
  const hash = labels['pod-template-hash'];
  return kind === 'ReplicaSet' && hash && name.endsWith(`-${hash}`) ? name.slice(0, -hash.length - 1) : undefined;
}

function member(framework: string, id: string | undefined, role?: PodSpec['role']): Membership | undefined {
  return id ? { app: intern(`${framework}/${id}`), role } : undefined;
}

function roleOf(label: string | undefined, driver: string, worker: string): PodSpec['role'] {
  if (label === driver) return 'driver';
  return label === worker ? 'worker' : undefined;
}
