import { describe, expect, it } from 'vitest';
import { pod, started } from './replica.js';

const ended = (type) => ({ status: { conditions: [{ type, status: 'True' }] } });
const template = { spec: { parallelism: 2 } };

const OWNERS = {
  JobSet: {
    resource: 'jobsets.v1alpha2.jobset.x-k8s.io',
    spec: { failurePolicy: { maxRestarts: 3 }, replicatedJobs: [{ name: 'w', template }] },
    pods: { labels: { 'jobset.sigs.k8s.io/jobset-name': 'train' }, kind: 'Job' },
  },
  LeaderWorkerSet: {
    resource: 'leaderworkersets.v1.leaderworkerset.x-k8s.io',
    spec: { replicas: 1, leaderWorkerTemplate: { size: 2 } },
    pods: { labels: { 'leaderworkerset.sigs.k8s.io/name': 'train' }, kind: 'StatefulSet' },
  },
  Job: { resource: 'jobs', spec: { parallelism: 2, template: {} }, pods: { kind: 'Job', isGang: true } },
  StatefulSet: {
    resource: 'statefulsets.v1.apps',
    spec: { replicas: 2, podManagementPolicy: 'Parallel' },
    pods: { kind: 'StatefulSet', isGang: true },
  },
  PyTorchJob: {
    resource: 'pytorchjobs.v1.kubeflow.org',
    spec: { pytorchReplicaSpecs: { Worker: { replicas: 2 } } },
    pods: { kind: 'PyTorchJob', isGang: true },
  },
};

/** Both pods of the owner run at the queue's max while another waits, and then fail. */
async function afterFailure(name: keyof typeof OWNERS) {
  const { resource, spec, pods } = OWNERS[name];
  const { labels, kind, isGang }: any = pods;
  const { cluster, time, schedule, runtime } = await started();
  const owner = { metadata: { namespace: 'ns', name: 'train', uid: 'owner' }, spec, status: {} };
  cluster.put(resource, owner);
  for (const each of ['a', 'b']) {
    const made: any = pod(each, { requests: { cpu: '2' } });
    made.metadata.labels = labels;
    made.metadata.ownerReferences = [
      { apiVersion: 'any/v1', kind, name: 'train', uid: isGang ? 'owner' : 'child', controller: true },
    ];
    if (isGang) made.metadata.annotations['bobbin.io/gang-size'] = '2';
    cluster.put('pods', made);
  }
  await time.advance(100);
  for (const each of ['a', 'b']) schedule(each);
  await time.advance(100);
  cluster.put('pods', pod('later'));
  await time.advance(1000);
  for (const each of ['a', 'b']) cluster.put('pods', { ...cluster.get('pods', each), status: { phase: 'Failed' } });
  await time.advance(3000);
  const isKept = () => !runtime.core.hasGrant('uid-later');
  const change = async (edit?: any) => {
    const [metadata, edited] = [
      { ...owner.metadata, ...edit?.metadata },
      { ...spec, ...edit?.spec },
    ];
    if (edit) cluster.put(resource, { ...owner, ...edit, metadata, spec: edited });
    else cluster.delete(resource, 'train');
    await time.advance(100);
  };
  return { isKept, change };
}

describe('the room of pods that have all failed', () => {
  it.each<[keyof typeof OWNERS, string, object?]>([
    ['JobSet', 'is gone'],
    ['JobSet', 'is being deleted', { metadata: { deletionTimestamp: '2030-01-01T00:00:00Z' } }],
    ['JobSet', 'is suspended', { spec: { suspend: true } }],
    ['JobSet', 'has failed', ended('Failed')],
    ['JobSet', 'has no restarts', { spec: { failurePolicy: undefined } }],
    ['LeaderWorkerSet', 'is scaled to zero', { spec: { replicas: 0 } }],
    ['StatefulSet', 'is scaled to zero', { spec: { replicas: 0 } }],
    ['PyTorchJob', 'is suspended', { spec: { runPolicy: { suspend: true } } }],
    ['Job', 'is gone'],
    ['Job', 'is suspended', { spec: { suspend: true } }],
    ['Job', 'is about to fail', ended('FailureTarget')],
    ['Job', 'backs off for over a minute', { status: { failed: 4 } }],
  ])('is kept until their %s %s', async (kind, _, edit) => {
    const { isKept, change } = await afterFailure(kind);
    expect(isKept()).toBe(true);
    await change(edit);
    expect(isKept()).toBe(false);
  });
});
