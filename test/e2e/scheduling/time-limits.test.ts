import { expect, it } from 'vitest';
import { node, pathOf, pod } from '../harness/index.js';
import { tenant } from '../harness/tenant.js';
import { eventually, useStage } from './stage.js';
import { daemonSet, deployment, job, statefulSet } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const LIMIT = 'bobbin.io/time-limit';
const HOUR = 3600;
const config = {
  queues: [
    { name: 'batch', defaultTimeLimit: '4h', maxTimeLimit: '1d' },
    { name: 'brief', defaultTimeLimit: '2s', maxTimeLimit: '1m' },
  ],
};
const asking = (limit, options = {}) => ({ queue: 'batch', annotations: { [LIMIT]: limit }, ...options });
const limitsOf = (pods) => pods.map(({ spec }) => spec.activeDeadlineSeconds);

it('gives pods their limits, stops a Job at its own, and leaves a service running', async () => {
  await stage.open({ config, nodes: [node('n', { cpu: 16 })] });
  const spark = (role) => ({ 'spark-app-selector': 's', 'spark-role': role });
  const train = job('train', 1, { queue: 'brief' }, { backoffLimit: 1 });
  const served = asking('1s', { queue: 'brief' });
  await cluster.create(
    train,
    deployment('web', 1, served),
    statefulSet('web-db', 1, served),
    daemonSet('agent', served),
  );
  const placed = [
    await stage.place(pod('plain', { queue: 'batch' })),
    await stage.place(pod('driver', asking('9h', { labels: spark('driver') }))),
    await stage.place(pod('executor', { labels: spark('executor') })),
  ];
  expect(limitsOf(placed)).toEqual([4 * HOUR, 9 * HOUR, 9 * HOUR]);
  await expect(cluster.create(pod('bad', asking('90')))).rejects.toThrow('90s, 90m or 90h');
  await expect(cluster.create(pod('long', asking('2d')))).rejects.toThrow('maxTimeLimit of queue root.batch');

  const user = await tenant(cluster, 'default');
  const edit = (patch) => user.patch(pathOf(placed[1]), patch, 'strategic-merge');
  await expect(edit({ metadata: { annotations: { [LIMIT]: '20h' } } })).rejects.toThrow('cannot be edited');
  for (const activeDeadlineSeconds of [10 * HOUR, null]) {
    await expect(edit({ spec: { activeDeadlineSeconds } })).rejects.toThrow('spec.activeDeadlineSeconds');
  }

  await eventually(async () => (await cluster.api.get(train)).status.conditions ?? []).toContainEqual(
    expect.objectContaining({ type: 'Failed', reason: 'BackoffLimitExceeded' }),
  );
  expect((await cluster.pods('train')).map(({ status }) => status.reason)).toEqual(Array(2).fill('DeadlineExceeded'));
  const web = await cluster.pods('web');
  expect(web.map(({ spec, status }) => [spec.activeDeadlineSeconds, status.phase])).toEqual(
    Array(2).fill([undefined, 'Running']),
  );
  for (const each of web) expect((await stage.event(each, 'NoTimeLimit')).type).toBe('Warning');
  expect(limitsOf(await cluster.pods('agent'))).toEqual([undefined]);
  expect(await stage.bobbin.metric('bobbin_api_writes_total', { kind: 'limit' })).toBe(0);
});

it('writes the limits itself where there is no webhook, and holds a pod that asks for too long', async () => {
  await stage.open({ config, nodes: [node('n')], webhook: false });
  const spec = { schedulerName: 'bobbin' };
  const [long] = await cluster.create([pod('long', asking('2d', { spec }))]);
  const placed = await Promise.all(
    [pod('plain', { queue: 'batch', spec }), pod('own', asking('1h', { spec }))].map((each) => stage.place(each)),
  );
  expect(limitsOf(placed)).toEqual([4 * HOUR, HOUR]);
  expect(placed.map(({ metadata }) => metadata.annotations['bobbin.io/queue-time-limit'])).toEqual(['4h', undefined]);

  await stage.waitsFor(long, 'max-time-limit');
  await cluster.api.patch(pathOf(long), { spec: { activeDeadlineSeconds: 24 * HOUR } }, 'strategic-merge');
  expect(limitsOf([await stage.whenBound(long)])).toEqual([24 * HOUR]);
});

it('lets no termination grace carry a pod past maxTimeLimit, whether in its spec or given with its deletion', async () => {
  // Like a real kubelet that waits out a deletion's grace, this one does nothing more to the pod.
  const kubelet = { startAfter: () => Infinity, removeAfter: () => Infinity };
  await stage.open({ config, nodes: [node('n')], kubelet });
  const YEAR = 365 * 24 * HOUR;
  const withGrace = (name, seconds) =>
    pod(name, asking('1s', { queue: 'brief', spec: { terminationGracePeriodSeconds: seconds } }));
  await expect(cluster.create(withGrace('slow', YEAR))).rejects.toThrow('termination grace of 365d');

  const placed = await stage.place(withGrace('deleted', 1));
  await cluster.api.delete(placed, { gracePeriodSeconds: YEAR });
  const grace = async () => (await cluster.api.get(placed)).metadata.deletionGracePeriodSeconds;
  expect(await grace()).toBe(YEAR);
  await eventually(grace).toBe(1);
});
