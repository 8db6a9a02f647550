import { expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { pod, settingsOf, started } from './replica.js';

const limited = (keys, cpu = 4) => `{ name: a, max: { cpu: ${cpu} }, ${keys} }`;
const kinds = (cluster) => cluster.writes.map(({ kind }) => kind);
const secondsOf = (cluster, name) => cluster.get('pods', name).spec.activeDeadlineSeconds;

function asking(name, limit, spec?) {
  const object: any = pod(name, spec);
  object.metadata.annotations['bobbin.io/time-limit'] = limit;
  return object;
}

it.each([
  ['its own', asking('p', '1m', { schedulingGates: undefined }), 60],
  ["its queue's", pod('p', { schedulingGates: undefined }), 3600],
])('writes %s limit on a pod that missed the webhook, before it may start', async (_, object, seconds) => {
  const { time, cluster, runtime, filter } = await started({ queues: limited('maxTimeLimit: 1h') });
  cluster.put('pods', object);
  await time.advance(10);
  expect(runtime.core.podSpec('uid-p')?.timeLimit).toBeUndefined();
  expect(filter('p')).toMatchObject({ refusal: { kind: 'time-limit-unwritten' } });
  await time.advance(1000);
  expect([kinds(cluster), secondsOf(cluster, 'p')]).toEqual([['limit', 'annotate'], seconds]);
  expect(filter('p')).toEqual({ kind: 'nodes', nodes: ['n1'] });
});

it('holds a pod that asks for too long, until its field is lowered', async () => {
  const { time, cluster, runtime } = await started({ queues: limited('maxTimeLimit: 1h') });
  cluster.put('pods', asking('p', '2h'));
  await time.advance(10_000);
  expect([kinds(cluster), runtime.core.pod('uid-p')?.refusal?.kind]).toEqual([[], 'max-time-limit']);
  expect(cluster.events).toMatchObject([{ type: 'Warning', note: expect.stringContaining('to 3600') }]);
  cluster.put('pods', asking('p', '2h', { activeDeadlineSeconds: 3600 }));
  await time.advance(10);
  expect(kinds(cluster)).toEqual(['ungate']);
});

it("applies a reload to the pods that wait, and shortens only a limit that was the queue's", async () => {
  const { time, cluster, runtime, schedule } = await started({ queues: limited('', 1) });
  cluster.put('pods', pod('running'));
  await time.advance(10);
  schedule('running');
  cluster.put('pods', pod('plain'));
  cluster.put('pods', pod('own', { activeDeadlineSeconds: 7200 }));
  const reload = async (keys) => {
    runtime.configure(settingsOf(limited(keys, 1)));
    await time.advance(2000);
    return ['running', 'plain', 'own'].map((name) => secondsOf(cluster, name));
  };
  await time.advance(10);
  expect(await reload('defaultTimeLimit: 2h')).toEqual([undefined, 7200, 7200]);
  expect(await reload('maxTimeLimit: 1h')).toEqual([undefined, 3600, 7200]);
  const reasons = () => ['plain', 'own'].map((name) => runtime.core.pod(`uid-${name}`)?.refusal?.kind);
  expect(reasons()).toEqual(['queue-max', 'max-time-limit']);
  expect(await reload('maxTimeLimit: 9h')).toEqual([undefined, 3600, 7200]);
  expect(reasons()).not.toContain('max-time-limit');
});

it('backs off while the API server refuses the field, and logs why', async () => {
  const { time, cluster, logs } = await started();
  cluster.intercept = () => {
    throw new ApiError(403, '403 exceeded quota');
  };
  cluster.put('pods', asking('p', '1m'));
  await time.advance(60_000);
  expect(kinds(cluster)).toEqual(Array(5).fill('limit'));
  expect(logs).toContainEqual(expect.objectContaining({ level: 'warn', pod: 'ns/p', cause: '403 exceeded quota' }));
  cluster.intercept = undefined;
  await time.advance(10_000);
  expect(secondsOf(cluster, 'p')).toBe(60);
});

it("starts a service without its queue's max, and says so", async () => {
  const { time, cluster, schedule, metric } = await started({ queues: limited('maxTimeLimit: 1h') });
  const replica: any = pod('p', { restartPolicy: 'Always' });
  replica.metadata.ownerReferences = [{ kind: 'ReplicaSet', name: 'web', uid: 'w', controller: true }];
  cluster.put('pods', replica);
  await time.advance(10);
  schedule('p');
  await time.advance(1000);
  expect(kinds(cluster)).toEqual(['ungate', 'bind']);
  expect(cluster.events).toMatchObject([{ reason: 'NoTimeLimit', note: expect.stringContaining('root.a (1h)') }]);
  expect(await metric('bobbin_time_limits_waived_total')).toBe(1);
});

it("does not write a queue's limit that would take the pod out of a ResourceQuota, and says so", async () => {
  const { time, cluster, schedule } = await started({ queues: limited('maxTimeLimit: 1h') });
  const object = pod('p');
  const spec = { hard: { pods: '2' }, scopes: ['NotTerminating'] };
  cluster.put('resourcequotas', { metadata: { name: 'long', namespace: object.metadata.namespace }, spec });
  await time.advance(10);
  cluster.put('pods', object);
  await time.advance(2000);
  expect([kinds(cluster).includes('ungate'), secondsOf(cluster, 'p')]).toEqual([true, undefined]);
  schedule('p');
  await time.advance(2000);
  expect(cluster.events).toMatchObject([
    { reason: 'NoTimeLimit', note: expect.stringContaining('ResourceQuota long') },
  ]);
});
