import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { pathOf } from '../harness/api-client.js';
import { HAS } from '../harness/features.js';
import { node, pod, pods, startPod } from '../harness/index.js';
import type { KubeletOptions } from '../harness/kubelet.js';
import { eventually, namesOf, nextSecond, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const GPU = 'nvidia.com/gpu';
const spare = { queue: 'batch', class: 'opportunistic', memory: '256Mi' };
/** Long enough for Bobbin to read several new samples. */
const SAMPLES = 3000;

const use = (cpu: number, memory = '1Gi') => cluster.usage.set('node', { cpu, memory });
const opportunisticUse = () => stage.gauge('allocated', 'root.batch', { class: 'opportunistic' });

/** One node of 10 CPUs, all requested by two guaranteed pods. Opportunistic pods may fill it to 8, and it is hot at 9.5. */
async function openFullNode(kubelet?: KubeletOptions): Promise<void> {
  await stage.open({
    nodes: [node('node', { cpu: 10, memory: '10Gi', resources: { [GPU]: 1 } })],
    config: {
      metricsInterval: '250ms',
      opportunistic: { warmUp: '0' },
      queues: [{ name: 'services' }, { name: 'batch' }],
    },
    kubelet,
  });
  await stage.place(pod('service-large', { queue: 'services', cpu: 8, memory: '8Gi' }));
  await stage.place(pod('service-small', { queue: 'services', cpu: 2, memory: '2Gi' }));
}

/** Each is created and started in a later second than the one before. */
async function placeInTurn(names: string[]): Promise<any[]> {
  const placed = [];
  for (const name of names) {
    await nextSecond();
    placed.push(await stage.place(pod(name, { ...spare, cpu: 2 })));
  }
  return placed;
}

describe('a node that is fully requested but idle', () => {
  it('takes opportunistic pods up to its threshold and no further, however long they take to launch', async () => {
    await openFullNode({ startAfter: ({ metadata }) => (metadata.name.startsWith('spare') ? Infinity : 0) });
    await use(1.5);
    const created = await cluster.create(pods('spare', 10, spare));
    await stage.settlesAt('spare', 6);
    await sleep(SAMPLES);
    expect(await opportunisticUse()).toBe(6);
    expect(await stage.gauge('allocated', 'root.batch', { class: 'guaranteed' })).toBe(0);
    expect((await stage.waitsFor(created[9], 'no-room')).message).toContain('too busy by measured use');

    // The six turn out to use 4 CPUs between them, which leaves room for two more.
    await use(5.5);
    await eventually(async () => (await stage.bobbin.status('/nodes')).items[0].measured.cpu).toBe(5.5);
    for (const launching of await cluster.bound('spare', 6)) await startPod(cluster.api, launching);
    await stage.settlesAt('spare', 8);
    expect(stage.history.peak('spare')).toBe(8);
  });

  it('takes none on a missing or stale sample, and never more devices than it has', async () => {
    await openFullNode();
    const [first] = await cluster.create(pods('spare', 2, { ...spare, resources: { [GPU]: 1 } }));
    expect((await stage.waitsFor(first, 'no-room')).message).toContain('without a fresh usage sample');
    await cluster.usage.sample('node', { cpu: 0 }, { at: new Date(Date.now() - 600_000) });
    await stage.settlesAt('spare', 0);

    await use(0);
    await stage.settlesAt('spare', 1);
  });
});

it('keeps opportunistic pods within a ResourceQuota, unless their queue has an opportunisticMax', async () => {
  await stage.open({
    nodes: [node('node', { cpu: 32, memory: '32Gi' })],
    config: { queues: [{ name: 'batch' }, { name: 'capped', opportunisticMax: { cpu: 6 } }] },
  });
  const hard = { 'requests.cpu': '4' };
  const metadata = { name: 'team', namespace: 'default' };
  const quota = await cluster.api.create({ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } });
  // No controller runs here. Quota admission enforces the status, and keeps its count from then on.
  await cluster.api.patch(`${pathOf(quota)}/status`, { status: { hard, used: { 'requests.cpu': '0' } } });
  const attempt = (one, options?) => cluster.api.create(one, options).then(() => 'created', String);
  await eventually(() => attempt(pod('probe', { ...spare, cpu: 5 }), { dryRun: true })).toContain('exceeded quota');

  const outcomes: string[] = [];
  for (const one of pods('spare', 6, { ...spare, cpu: 2 })) outcomes.push(await attempt(one));
  expect(outcomes).toEqual(['created', 'created', ...Array(4).fill(expect.stringContaining('exceeded quota'))]);
  await cluster.create(pods('capped', 6, { ...spare, queue: 'capped', cpu: 2 }));
  await stage.settlesAt('capped', 3);
  expect(await stage.running('spare')).toHaveLength(2);
  expect(await opportunisticUse()).toBe(4);
});

describe('a reserved node', () => {
  it("takes an opportunistic pod, which does not delay the reservation's owner", async () => {
    await openFullNode();
    await use(1);
    await cluster.finish(pod('service-small'));
    const [big] = await cluster.create(pod('big', { queue: 'services', cpu: 10 }));
    await stage.waitsFor(big, 'reserved');
    await stage.place(pod('spare', { ...spare, cpu: 2 }));

    await cluster.finish(pod('service-large'));
    await stage.whenBound(big);
    expect(await opportunisticUse()).toBe(2);
    expect(stage.history.removals()).toEqual([]);
  });
});

describe('a hot node', () => {
  it.each([
    ['CPU', () => use(9.8)],
    ['memory', () => use(1, '9750Mi')],
  ])('sheds its newest opportunistic pod for %s, and no more than needed', async (_, hot) => {
    await openFullNode({ removeAfter: () => Infinity });
    await use(1);
    const [, newest] = await placeInTurn(['spare-z', 'spare-a']);
    await hot();
    expect((await stage.event(newest, 'Evicted')).message).toContain('above opportunistic.evictAbove');
    // The node stays hot for as long as the victim takes to stop.
    await sleep(SAMPLES);
    await use(7.8);
    await cluster.delete(newest);
    await sleep(SAMPLES / 2);
    expect(namesOf(stage.history.removals())).toEqual(['spare-a']);
    expect(await stage.bobbin.metric('bobbin_evictions_total', { reason: 'node-hot' })).toBe(1);
    expect(await opportunisticUse()).toBe(2);
  });
});

describe('guaranteed room that frees', () => {
  it.runIf(HAS.resize)('promotes the oldest opportunistic pod in place', async () => {
    await openFullNode();
    await use(1);
    const [oldest, younger] = await placeInTurn(['spare-z', 'spare-a']);
    const requestsOf = async (one: any) => (await cluster.api.get(one)).spec.containers[0].resources.requests;
    expect(await requestsOf(oldest)).toEqual({ cpu: '0', memory: '0' });

    await cluster.finish(pod('service-small'));
    await stage.event(oldest, 'Promoted');
    expect(await requestsOf(oldest)).toEqual({ cpu: '2', memory: '256Mi' });
    expect(await requestsOf(younger)).toEqual({ cpu: '0', memory: '0' });
    expect(stage.history.removals()).toEqual([]);
    expect(await stage.bobbin.metric('bobbin_promotions_total', { result: 'done' })).toBe(1);

    await stage.bobbin.replica.restart();
    await eventually(() => stage.gauge('allocated', 'root.batch', { class: 'guaranteed' })).toBe(2);
    expect(await opportunisticUse()).toBe(2);
  });

  it.skipIf(HAS.resize)(
    'leaves opportunistic pods running where the cluster cannot resize them, and says so',
    async () => {
      await openFullNode();
      await use(1);
      await placeInTurn(['spare-a']);
      await cluster.finish(pod('service-small'));
      await eventually(() => stage.bobbin.metric('bobbin_promotions_total', { result: 'unsupported' })).toBe(1);
      await eventually(() => cluster.logs()).toContain('not promoted: that needs Kubernetes 1.33');
      expect(await opportunisticUse()).toBe(2);
      await stage.place(pod('service-next', { queue: 'services', cpu: 2, memory: '2Gi' }));
      expect(stage.history.removals()).toEqual([]);
    },
  );

  it('goes to a waiting guaranteed pod first, which waits for no opportunistic one', async () => {
    await openFullNode();
    await use(1);
    await stage.place(pod('spare', { ...spare, cpu: 2 }));
    const [waiter] = await cluster.create(pod('waiter', { queue: 'services', cpu: 2 }));
    await stage.hasWaiting(1);
    await cluster.finish(pod('service-small'));
    await stage.whenBound(waiter);
    expect(await opportunisticUse()).toBe(2);
    expect(stage.history.removals()).toEqual([]);
  });
});
