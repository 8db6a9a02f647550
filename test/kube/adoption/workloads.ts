// Owners, each with the pods that its operator would make.

const AUTO = { 'bobbin.io/gang-size': 'auto' };
const template = (annotations: object = AUTO) => ({ metadata: { annotations } });
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function object(apiVersion, kind, name, spec, metadata = {}): any {
  return { apiVersion, kind, metadata: { name, namespace: 'default', uid: `uid-${name}`, ...metadata }, spec };
}

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

/** A pod's metadata. */
export const member = (owner, name, labels = {}, annotations: object = AUTO) => ({
  name,
  namespace: 'default',
  labels,
  annotations,
  ...ownedBy(owner),
});

export const replicatedJob = (name, replicas, parallelism, more = {}, annotations?) => ({
  name,
  replicas,
  template: { spec: { parallelism, completions: parallelism, template: template(annotations) } },
  ...more,
});

export const jobSet = (name, replicatedJobs, more = {}, metadata = {}) =>
  object('jobset.x-k8s.io/v1alpha2', 'JobSet', name, { replicatedJobs, ...more }, metadata);

export function jobSetFamily(set) {
  const [jobs, pods] = [[] as any[], [] as any[]];
  for (const { name, replicas, template: made } of set.spec.replicatedJobs) {
    times(replicas, (index) => {
      const job = object('batch/v1', 'Job', `${set.metadata.name}-${name}-${index}`, made.spec, ownedBy(set));
      const labels = (rank) => ({
        'jobset.sigs.k8s.io/jobset-name': set.metadata.name,
        'jobset.sigs.k8s.io/replicatedjob-name': name,
        'jobset.sigs.k8s.io/replicatedjob-replicas': `${replicas}`,
        'jobset.sigs.k8s.io/job-index': `${index}`,
        'batch.kubernetes.io/job-completion-index': `${rank}`,
      });
      const { annotations } = made.spec.template.metadata;
      jobs.push(job);
      pods.push(
        ...times(made.spec.parallelism, (rank) =>
          member(job, `${job.metadata.name}-${rank}`, labels(rank), annotations),
        ),
      );
    });
  }
  return { owners: [set, ...jobs], pods };
}

export const leaderWorkerSet = (name, size, more = {}, metadata = {}, templates = {}) =>
  object(
    'leaderworkerset.x-k8s.io/v1',
    'LeaderWorkerSet',
    name,
    {
      replicas: 2,
      leaderWorkerTemplate: { size, workerTemplate: template(), ...templates },
      ...more,
    },
    metadata,
  );

export function leaderWorkerFamily(set) {
  const [{ name }, { size, workerTemplate, leaderTemplate = workerTemplate }] = [
    set.metadata,
    set.spec.leaderWorkerTemplate,
  ];
  const podOf = (group, index) =>
    member(
      object('apps/v1', 'StatefulSet', index ? `${name}-${group}` : name, {}),
      index ? `${name}-${group}-${index}` : `${name}-${group}`,
      {
        'leaderworkerset.sigs.k8s.io/name': name,
        'leaderworkerset.sigs.k8s.io/group-index': `${group}`,
        'leaderworkerset.sigs.k8s.io/worker-index': `${index}`,
      },
      {
        ...(index ? workerTemplate : leaderTemplate).metadata.annotations,
        'leaderworkerset.sigs.k8s.io/size': `${size}`,
      },
    );
  return {
    owners: [set],
    pods: times(set.spec.replicas, (group) => times(size, (index) => podOf(group, index))).flat(),
  };
}

export const replicas = (count, annotations?) => ({ replicas: count, template: template(annotations) });

export const pyTorchJob = (name, pytorchReplicaSpecs, more = {}) =>
  object('kubeflow.org/v1', 'PyTorchJob', name, { pytorchReplicaSpecs, ...more });

export function pyTorchFamily(job) {
  const pods = Object.entries<any>(job.spec.pytorchReplicaSpecs).flatMap(([type, each]) =>
    times(each.replicas, (index) => {
      const labels = {
        'training.kubeflow.org/job-name': job.metadata.name,
        'training.kubeflow.org/replica-type': type.toLowerCase(),
        'training.kubeflow.org/replica-index': `${index}`,
      };
      return member(
        job,
        `${job.metadata.name}-${type.toLowerCase()}-${index}`,
        labels,
        each.template.metadata.annotations,
      );
    }),
  );
  return { owners: [job], pods };
}

export const mpiJob = (name, workers, more = {}) =>
  object('kubeflow.org/v2beta1', 'MPIJob', name, {
    mpiReplicaSpecs: { Launcher: replicas(1), Worker: replicas(workers) },
    ...more,
  });

/** The launcher is a Job's pod. */
export function mpiFamily(job) {
  const { name } = job.metadata;
  const launcher = object('batch/v1', 'Job', `${name}-launcher`, { template: template() }, ownedBy(job));
  const labels = (role) => ({ 'training.kubeflow.org/job-name': name, 'training.kubeflow.org/job-role': role });
  const workers = times(job.spec.mpiReplicaSpecs.Worker.replicas, (index) =>
    member(job, `${name}-worker-${index}`, labels('worker')),
  );
  return { owners: [job, launcher], pods: [member(launcher, `${name}-launcher-x`, labels('launcher')), ...workers] };
}

export const workerGroup = (groupName, count, more = {}, annotations?) => ({
  groupName,
  ...replicas(count, annotations),
  ...more,
});

export const rayCluster = (name, workerGroupSpecs, more = {}) =>
  object('ray.io/v1', 'RayCluster', name, { headGroupSpec: { template: template() }, workerGroupSpecs, ...more });

export function rayFamily(cluster) {
  const { name } = cluster.metadata;
  const labels = (type, group) => ({ 'ray.io/cluster': name, 'ray.io/node-type': type, 'ray.io/group': group });
  const workers = cluster.spec.workerGroupSpecs
    .filter(({ suspend }) => !suspend)
    .flatMap(
      ({ groupName, replicas: count, minReplicas = 0, maxReplicas = Infinity, numOfHosts = 1, template: made }) =>
        times(Math.max(minReplicas, Math.min(count, maxReplicas)) * numOfHosts, (index) =>
          member(cluster, `${name}-${groupName}-${index}`, labels('worker', groupName), made.metadata.annotations),
        ),
    );
  return { owners: [cluster], pods: [member(cluster, `${name}-head`, labels('head', 'headgroup')), ...workers] };
}
