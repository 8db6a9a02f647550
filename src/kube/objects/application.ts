import type { V1ObjectMeta } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import { intern } from '../memo.js';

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

/** The application by a framework's labels, else the owner, else the pod itself. */
export function membershipOf({ labels, ownerReferences, name }: V1ObjectMeta): Membership {
  if (labels) {
    for (const framework of FRAMEWORKS) {
      const membership = framework(labels);
      if (membership) return membership;
    }
  }
  const owner = ownerReferences?.find(({ controller }) => controller) ?? ownerReferences?.[0];
  if (!owner) return { app: `pod/${name ?? ''}` };
  // With part of the UID, a Job that is made again under its name does not count the old one's pods towards its gang.
  return { app: intern(`${owner.kind.toLowerCase()}/${owner.name}/${owner.uid.slice(0, 8)}`) };
}

function member(framework: string, id: string | undefined, role?: PodSpec['role']): Membership | undefined {
  return id ? { app: intern(`${framework}/${id}`), role } : undefined;
}

function roleOf(label: string | undefined, driver: string, worker: string): PodSpec['role'] {
  if (label === driver) return 'driver';
  return label === worker ? 'worker' : undefined;
}
