import { expect, it } from 'vitest';
import {
  jobSet,
  jobSetFamily,
  leaderWorkerFamily,
  leaderWorkerSet,
  mpiFamily,
  mpiJob,
  pyTorchFamily,
  pyTorchJob,
  rayCluster,
  rayFamily,
  replicas,
  replicatedJob,
  workerGroup,
} from '../../kube/adoption/workloads.js';
import { HAS } from '../harness/features.js';
import { nodes, pod } from '../harness/index.js';
import { eventually, useStage } from '../scheduling/stage.js';
import { deployment, job } from '../scheduling/workloads.js';
import { define } from './definitions.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const config = { queues: [{ name: 'a', max: { cpu: 3 } }, { name: 'b' }] };
const auto = (queue) => ({ queue, gangSize: 'auto' });
const statefulSet = (name, count, queue, podManagementPolicy) => {
  const { spec, ...rest } = deployment(name, count, auto(queue));
  return { ...rest, kind: 'StatefulSet', spec: { ...spec, podManagementPolicy } };
};
const reasons = async () =>
  (await stage.bobbin.status('/pods')).items.map(({ reason }) => `${reason.kind} ${reason.details.size}`);

it("follows the real controllers' sizes as they are scaled, and through a restart", async () => {
  await stage.open({ nodes: nodes('node', 3), config });
  const [train, web, db] = await cluster.create(
    job('train', 4, auto('a'), { parallelism: 6 }),
    deployment('web', 5, auto('a')),
    statefulSet('db', 6, 'a', 'Parallel'),
    statefulSet('ordered', 3, 'b', 'OrderedReady'),
  );
  const tooLarge = [4, 5, 6].flatMap((size) => Array(size).fill(`gang-too-large ${size}`));
  await cluster.bound('ordered', 3);
  await eventually(async () => (await reasons()).sort()).toEqual(tooLarge);
  await stage.bobbin.replica.restart();
  await eventually(async () => (await reasons()).sort()).toEqual(tooLarge);

  await cluster.api.patch(web, { spec: { replicas: 1 } });
  await cluster.bound('web', 1);
  await cluster.api.patch(web, { spec: { replicas: 3 } });
  await cluster.bound('web', 3);
  await cluster.api.patch(web, { spec: { replicas: 0 } });
  await cluster.api.patch(db, { spec: { replicas: 3 } });
  await cluster.bound('db', 3);
  await cluster.api.patch(db, { spec: { replicas: 0 } });
  await cluster.api.patch(train, { spec: { parallelism: 3 } });
  // The last of its four completions runs alone.
  for (const member of await cluster.bound('train', 3)) await cluster.finish(member);
  await cluster.bound('train', 4);
});

it("starts the last pod of a Job's gang after a restart, though the members that succeeded are deleted", async () => {
  const [node] = nodes('node', 1);
  await stage.open({ nodes: [node], config });
  const [train] = await cluster.create(job('train', 3, { queue: 'b', gangSize: 2 }, { parallelism: 2 }));
  const members = await cluster.bound('train', 2);
  await cluster.api.patch(node, { spec: { unschedulable: true } });
  await eventually(async () => (await stage.bobbin.status('/nodes')).items).toMatchObject([{ closed: true }]);
  for (const member of members) await cluster.finish(member);
  await eventually(async () => (await cluster.api.get(train)).status).toMatchObject({ succeeded: 2, active: 1 });
  await cluster.delete(members);
  await eventually(() => cluster.pods('train')).toHaveLength(1);
  await stage.bobbin.replica.restart();
  await cluster.api.patch(node, { spec: { unschedulable: false } });
  expect(await cluster.bound('train')).toHaveLength(1);
});

it.each(['auto', '3'])('lets the rollout that adds gang-size: %s to a running workload finish', async (size) => {
  await stage.open({ nodes: nodes('node', 3), config });
  const { spec, ...rest } = deployment('db', 3, { queue: 'b' });
  const set = { ...rest, kind: 'StatefulSet', spec: { ...spec, podManagementPolicy: 'Parallel' } };
  const owners = await cluster.create(deployment('web', 4, { queue: 'b' }), set);
  const statuses = () => Promise.all(owners.map(async (owner) => (await cluster.api.get(owner)).status));
  await eventually(statuses).toMatchObject([{ readyReplicas: 4 }, { readyReplicas: 3 }]);
  const template = { metadata: { annotations: { 'bobbin.io/gang-size': size } } };
  for (const owner of owners) await cluster.api.patch(owner, { spec: { template } });
  await eventually(statuses).toMatchObject(
    [4, 3].map((count) => ({ observedGeneration: 2, replicas: count, updatedReplicas: count, readyReplicas: count })),
  );
});

it.runIf(HAS.jobManagedBy)(
  "starts each operator's pods once the last that counts is there, and never waits for one that comes later",
  async () => {
    await stage.open({ nodes: nodes('node', 4), config });
    const exclusive = { annotations: { 'alpha.jobset.sigs.k8s.io/exclusive-topology': 'rack' } };
    const idle = (job) => ({ ...job, spec: { template: { spec: pod('x').spec }, managedBy: 'example.com/none' } });
    const cases: [any, (owner) => any, RegExp[]][] = [
      [jobSet('set', [replicatedJob('w', 2, 2)], {}, exclusive), jobSetFamily, [/-0$/, /-1$/]],
      [
        leaderWorkerSet('lws', 3, { replicas: 1, startupPolicy: 'LeaderReady' }),
        leaderWorkerFamily,
        [/^lws-0$/, /^lws-0-/],
      ],
      [pyTorchJob('torch', { Master: replicas(1), Worker: replicas(2) }), pyTorchFamily, [/./]],
      [mpiJob('mpi', 2, { launcherCreationPolicy: 'WaitForWorkersReady' }), mpiFamily, [/worker/, /launcher/]],
      [rayCluster('ray', [workerGroup('gpu', 1, { minReplicas: 1, numOfHosts: 2 })]), rayFamily, [/head/, /gpu/]],
    ];
    await define(cluster, ...cases.map(([owner]) => owner));
    const run = async ([written, familyOf, waves]: (typeof cases)[0]) => {
      const [top] = await cluster.create(written);
      const { owners, pods } = familyOf(top);
      const made = [top, ...(await cluster.create(owners.slice(1).map(idle)))];
      const podOf = (metadata) => {
        const [reference] = metadata.ownerReferences;
        // The StatefulSets of a LeaderWorkerSet are not made, and the collector drops a dangling owner of a type that it knows.
        const owner = made.find((each) => each.kind === reference.kind && each.metadata.name === reference.name);
        const ownerReferences = [
          { ...reference, ...(owner ? { uid: owner.metadata.uid } : { apiVersion: 'none.example/v1' }) },
        ];
        return {
          ...pod(metadata.name),
          metadata: { ...metadata, annotations: { ...metadata.annotations, 'bobbin.io/queue': 'b' }, ownerReferences },
        };
      };
      for (const wave of waves) {
        const [last, ...first] = pods.filter(({ name }) => wave.test(name)).map(podOf);
        await cluster.create(first);
        if (first.length > 0)
          expect((await stage.waitsFor(first[0], 'gang-incomplete')).details.size).toBe(first.length + 1);
        await cluster.create(last);
        for (const member of [last, ...first]) await stage.whenBound(member);
      }
    };
    await Promise.all(cases.map(run));
  },
);
