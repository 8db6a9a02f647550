import { describe, expect, it } from 'vitest';
import { read } from './reader.js';
import {
  jobSet,
  jobSetFamily,
  leaderWorkerFamily,
  leaderWorkerSet,
  member,
  mpiFamily,
  mpiJob,
  object,
  pyTorchFamily,
  pyTorchJob,
  rayCluster,
  rayFamily,
  replicas,
  replicatedJob,
  workerGroup,
} from './workloads.js';

const PLAIN = { adopt: { from: [] } };
const one = (apiVersion, kind, spec, status?) => {
  const owner = { ...object(apiVersion, kind, 'a', spec), status };
  return { owners: [owner], pods: [member(owner, 'a-0')] };
};

/** Each gang as `minimum of members`, and then the count of pods in none. */
function gangsOf({ owners, pods }): string {
  const specs = pods.map((metadata) => read(metadata, owners, PLAIN).spec);
  expect(specs.map(({ flaw }) => flaw).filter(Boolean)).toEqual([]);
  const gangs = new Map<string, number[]>();
  for (const { app, gang, gangSize } of specs)
    if (gangSize) gangs.set(app + gang, [...(gangs.get(app + gang) ?? []), gangSize]);
  const single = specs.filter(({ gangSize }) => !gangSize).length;
  return [
    ...[...gangs.values()].map((sizes) => `${[...new Set(sizes)].join('|')} of ${sizes.length}`),
    `${single} alone`,
  ].join(', ');
}

const exclusive = { annotations: { 'alpha.jobset.sigs.k8s.io/exclusive-topology': 'rack' } };
const bySelector = { annotations: { ...exclusive.annotations, 'alpha.jobset.sigs.k8s.io/node-selector': 'true' } };
const two = [replicatedJob('a', 1, 2), replicatedJob('b', 2, 3)];
const named = (gang) => ({ 'bobbin.io/gang-size': 'auto', 'bobbin.io/gang': gang });

describe('gang-size: auto', () => {
  it.each([
    ["a Job's parallelism", one('batch/v1', 'Job', { parallelism: 4 }), '4 of 1, 0 alone'],
    ['at most its completions', one('batch/v1', 'Job', { parallelism: 4, completions: 3 }), '3 of 1, 0 alone'],
    ['a paused Job', one('batch/v1', 'Job', { parallelism: 0 }), '1 alone'],
    ['a ReplicaSet of no Deployment', one('apps/v1', 'ReplicaSet', { replicas: 3 }), '3 of 1, 0 alone'],
    [
      'a parallel StatefulSet',
      one('apps/v1', 'StatefulSet', { replicas: 3, podManagementPolicy: 'Parallel' }),
      '3 of 1, 0 alone',
    ],
    [
      'an ordered StatefulSet',
      one('apps/v1', 'StatefulSet', { replicas: 3, podManagementPolicy: 'OrderedReady' }),
      '1 alone',
    ],
    ['a JobSet', jobSetFamily(jobSet('s', two)), '8 of 8, 0 alone'],
    [
      'a JobSet that starts in order',
      jobSetFamily(jobSet('s', two, { startupPolicy: { startupPolicyOrder: 'InOrder' } })),
      '2 of 2, 6 of 6, 0 alone',
    ],
    [
      'a JobSet with dependsOn',
      jobSetFamily(jobSet('s', [two[0], replicatedJob('b', 2, 3, { dependsOn: [{ name: 'a', status: 'Ready' }] })])),
      '2 of 2, 6 of 6, 0 alone',
    ],
    ['a JobSet placed exclusively', jobSetFamily(jobSet('s', two, {}, exclusive)), '3 of 3, 5 of 5, 0 alone'],
    [
      'the same with a Job of no pods',
      jobSetFamily(jobSet('s', [replicatedJob('a', 1, 0), two[1]], {}, exclusive)),
      '2 of 2, 4 of 4, 0 alone',
    ],
    ['the same by node selectors', jobSetFamily(jobSet('s', two, {}, bySelector)), '8 of 8, 0 alone'],
    [
      'a JobSet of which one template asks',
      jobSetFamily(jobSet('s', [replicatedJob('a', 1, 2, {}, {}), two[1]])),
      '6 of 6, 2 alone',
    ],
    ['a LeaderWorkerSet', leaderWorkerFamily(leaderWorkerSet('l', 3)), '3 of 3, 3 of 3, 0 alone'],
    [
      'the same with LeaderReady',
      leaderWorkerFamily(leaderWorkerSet('l', 3, { startupPolicy: 'LeaderReady' })),
      '2 of 2, 2 of 2, 2 alone',
    ],
    [
      'the same placed exclusively',
      leaderWorkerFamily(
        leaderWorkerSet('l', 3, {}, { annotations: { 'leaderworkerset.sigs.k8s.io/exclusive-topology': 'rack' } }),
      ),
      '2 of 2, 2 of 2, 2 alone',
    ],
    [
      'the same with a leader that does not ask',
      leaderWorkerFamily(leaderWorkerSet('l', 3, {}, {}, { leaderTemplate: replicas(1, {}).template })),
      '2 of 2, 2 of 2, 2 alone',
    ],
    [
      'the same with a named gang',
      leaderWorkerFamily(leaderWorkerSet('l', 3, {}, {}, { workerTemplate: replicas(1, named('x')).template })),
      '3 of 3, 3 of 3, 0 alone',
    ],
    [
      'groups made before their set was resized',
      { ...leaderWorkerFamily(leaderWorkerSet('l', 3)), owners: [leaderWorkerSet('l', 5)] },
      '3 of 3, 3 of 3, 0 alone',
    ],
    [
      'groups whose set is unseen',
      { ...leaderWorkerFamily(leaderWorkerSet('l', 3)), owners: [] },
      '3 of 3, 3 of 3, 0 alone',
    ],
    ['a PyTorchJob', pyTorchFamily(pyTorchJob('t', { Master: replicas(1), Worker: replicas(3) })), '4 of 4, 0 alone'],
    [
      'the same with minAvailable',
      pyTorchFamily(
        pyTorchJob(
          't',
          { Master: replicas(1), Worker: replicas(3) },
          { runPolicy: { schedulingPolicy: { minAvailable: 3 } } },
        ),
      ),
      '3 of 4, 0 alone',
    ],
    [
      'the same with more available than exist',
      pyTorchFamily(pyTorchJob('t', { Worker: replicas(3) }, { runPolicy: { schedulingPolicy: { minAvailable: 9 } } })),
      '3 of 3, 0 alone',
    ],
    [
      'an elastic PyTorchJob',
      pyTorchFamily(pyTorchJob('t', { Worker: replicas(8) }, { elasticPolicy: { minReplicas: 2 } })),
      '2 of 8, 0 alone',
    ],
    [
      'the same with only a maximum',
      pyTorchFamily(pyTorchJob('t', { Worker: replicas(8) }, { elasticPolicy: { maxReplicas: 4 } })),
      '4 of 8, 0 alone',
    ],
    ['an MPIJob', mpiFamily(mpiJob('m', 3)), '4 of 4, 0 alone'],
    [
      'the same with a launcher that waits',
      mpiFamily(mpiJob('m', 3, { launcherCreationPolicy: 'WaitForWorkersReady' })),
      '3 of 3, 1 alone',
    ],
    [
      'a RayCluster',
      rayFamily(
        rayCluster('r', [
          workerGroup('a', 3, { minReplicas: 2, numOfHosts: 2 }),
          workerGroup('b', 1, { minReplicas: 1 }),
        ]),
      ),
      '5 of 7, 1 alone',
    ],
    [
      'the same with a suspended group',
      rayFamily(
        rayCluster('r', [
          workerGroup('a', 2, { minReplicas: 2 }),
          workerGroup('b', 4, { minReplicas: 4, suspend: true }),
        ]),
      ),
      '2 of 2, 1 alone',
    ],
    [
      'the same with no minimum',
      rayFamily(rayCluster('r', [workerGroup('a', 3, { minReplicas: 0 })])),
      '3 of 3, 1 alone',
    ],
    [
      'the same past maxReplicas',
      rayFamily(rayCluster('r', [workerGroup('a', 8, { maxReplicas: 4 })])),
      '4 of 4, 1 alone',
    ],
    [
      'the same on several hosts',
      rayFamily(rayCluster('r', [workerGroup('a', 8, { maxReplicas: 2, numOfHosts: 3 })])),
      '6 of 6, 1 alone',
    ],
    [
      'the same below minReplicas',
      rayFamily(
        rayCluster('r', [
          workerGroup('a', 8, { minReplicas: 0, maxReplicas: 0 }),
          workerGroup('b', 1, { minReplicas: 3 }),
        ]),
      ),
      '3 of 3, 1 alone',
    ],
    [
      'the same when it scales from zero',
      rayFamily(rayCluster('r', [workerGroup('a', 3, { minReplicas: 0 })], { enableInTreeAutoscaling: true })),
      '4 alone',
    ],
    [
      'the same with a gang for each group',
      rayFamily(rayCluster('r', [workerGroup('a', 2, {}, named('a')), workerGroup('b', 3, {}, named('b'))])),
      '2 of 2, 3 of 3, 1 alone',
    ],
  ])('takes %s', (_, family, expected) => {
    expect(gangsOf(family)).toBe(expected);
  });

  it('keeps two Jobs of one application apart', () => {
    const owners = [
      object('batch/v1', 'Job', 'a', { parallelism: 2 }),
      object('batch/v1', 'Job', 'b', { parallelism: 3 }),
    ];
    const pods = owners.map((owner) => member(owner, 'p', { 'workflows.argoproj.io/workflow': 'w' }));
    expect(gangsOf({ owners, pods })).toBe('2 of 1, 3 of 1, 0 alone');
  });

  it('counts the pods that a Job will not replace', () => {
    const status = { succeeded: 2, failedIndexes: '1,3-5' };
    const { owners, pods } = one('batch/v1', 'Job', { parallelism: 8, completions: 8 }, status);
    expect(read(pods[0], owners).spec).toMatchObject({ gangSize: 8, gangDone: 6 });
  });

  it.each([
    ['StatefulSet', { replicas: 4, updatedReplicas: 1, readyReplicas: 3 }, 3],
    ['StatefulSet', { replicas: 4, updatedReplicas: 1 }, 0],
    ['StatefulSet', { replicas: 4, updatedReplicas: 4, readyReplicas: 3 }, 0],
    ['ReplicaSet', { replicas: 4, readyReplicas: 3 }, 0],
  ])("counts a %s's old pods that are ready, given %o", (kind, status, gangDone) => {
    const { owners, pods } = one('apps/v1', kind, { replicas: 4, podManagementPolicy: 'Parallel' }, status);
    expect(read(pods[0], owners).spec).toMatchObject({ gangSize: 4, gangDone });
  });

  it('waits for an owner that is unseen, and does not take another Job of its name', () => {
    const { owners, pods } = one('batch/v1', 'Job', { parallelism: 4 });
    const later = { ...owners[0], metadata: { ...owners[0].metadata, uid: 'other' } };
    expect(read(pods[0], [later], PLAIN).spec.flaw).toEqual({ kind: 'no-owner', owner: 'Job a' });
  });

  it.each([
    ['no owner', { annotations: { 'bobbin.io/gang-size': 'auto' } }, {}, 'has no owner whose size'],
    ['an unknown owner', member(object('example.com/v1', 'Job', 'a', {}), 'p'), {}, 'has no owner whose size'],
    ['autoSize off', one('batch/v1', 'Job', {}).pods[0], { autoSize: false }, 'gangs.autoSize is off'],
    [
      'the class opportunistic',
      { annotations: { 'bobbin.io/gang-size': 'auto', 'bobbin.io/class': 'opportunistic' } },
      {},
      'guaranteed',
    ],
  ])('is refused with %s', (_, metadata, options, valid) => {
    expect(read(metadata, [], options).spec.flaw).toMatchObject({
      kind: 'bad-annotation',
      valid: expect.stringContaining(valid),
    });
  });

  it('is refused past the largest gang', () => {
    const { owners, pods } = one('batch/v1', 'Job', { parallelism: 10_001 });
    expect(read(pods[0], owners).spec.flaw).toMatchObject({ annotation: 'parallelism on its Job', value: '10001' });
  });
});

describe('a numeric gang-size', () => {
  const rolling = { replicas: 4, updatedReplicas: 1, readyReplicas: 3 };
  const four = { 'bobbin.io/gang-size': '4' };

  it.each(['Parallel', 'OrderedReady'])('counts the ready old pods of a %s StatefulSet', (podManagementPolicy) => {
    const { owners } = one('apps/v1', 'StatefulSet', { replicas: 4, podManagementPolicy }, rolling);
    expect(read(member(owners[0], 'a-3', {}, four), owners, PLAIN).spec).toMatchObject({ gangSize: 4, gangDone: 3 });
  });

  it("counts a Deployment's ready old pods, and does not wait for a Deployment that is unseen", () => {
    const { owners } = one('apps/v1', 'Deployment', { replicas: 4 }, rolling);
    const pod = member(object('apps/v1', 'ReplicaSet', 'a-5d9', {}), 'p', { 'pod-template-hash': '5d9' }, four);
    expect(read(pod, owners, PLAIN).spec).toMatchObject({ gangSize: 4, gangDone: 3 });
    expect(read(pod, [], PLAIN).spec).toMatchObject({ gangSize: 4, flaw: undefined });
  });
});
