import { expect, onTestFinished, test } from 'vitest';
import { claim, deviceClass, from, GPU, GPUS, slice, some, template, using } from '../harness/devices.js';
import { HAS } from '../harness/features.js';
import { node, pod, pods, until } from '../harness/index.js';
import { eventually, type Scene, useStage } from './stage.js';

const it = test.runIf(HAS.devices);
const GATES = '--feature-gates=DRAExtendedResource=true';
const stage = await useStage(
  HAS.devices ? { controllerManager: true, controllers: ['resourceclaim-controller'], apiServerArgs: [GATES] } : {},
);
const { cluster } = stage;
const { api } = cluster;

const API = '/apis/resource.k8s.io/v1';
const CLAIMS = `${API}/namespaces/default/resourceclaims`;
if (HAS.devices) await cluster.create([1, 2, 4].map((count) => template(`gpus-${count}`, some(count))));

/** `gpus`: how many each node has, from `node-0` on. */
async function open(gpus: number[], config: object, { nodes = [], ...scene }: Scene = {}) {
  onTestFinished(async () => {
    for (const path of [CLAIMS, `${API}/resourceslices`, `${API}/deviceclasses`]) await api.delete(path);
    await until('the claims to be gone', async () => (await api.list(CLAIMS)).length === 0);
  });
  await stage.open({
    nodes: [
      deviceClass(),
      ...gpus.flatMap((count, index) => [node(`node-${index}`, { cpu: 64 }), slice(`node-${index}`, count)]),
      ...nodes,
    ],
    config,
    ...scene,
  });
}

const charged = (queue: string) => stage.gauge('allocated', `root.${queue}`, { resource: GPU });
const allocated = async () => (await api.list(CLAIMS)).filter(({ status }) => status.allocation);
const nodesOf = (prefix: string) => new Set(stage.history.bindings(prefix).map((each) => each.node));
const lapses = () => stage.bobbin.metric('bobbin_grants_lapsed_total');

it('takes back the devices that kube-scheduler leaves with a lapsed gang', async () => {
  const config = { queues: [{ name: 'a' }], grants: { lapseAfter: '2s', backoff: '2m' } };
  await open([2], config);
  const members = pods('gang', 2, { queue: 'a', app: 'g', gangSize: 2, ...from('gpus-1') });
  members[1].spec.schedulingGates = [{ name: 'example.com/hold' }];
  members[1].spec.volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'missing' } }];
  await cluster.create(members);
  await eventually(async () => (await api.get(members[0])).status.resourceClaimStatuses).toHaveLength(1);
  await api.patch(members[1], [{ op: 'remove', path: '/spec/schedulingGates/0' }], 'json');
  await stage.waitsFor(members[0], 'backoff');
  const takenBack = () => stage.bobbin.metric('bobbin_api_writes_total', { kind: 'deallocate', outcome: 'done' });
  await eventually(takenBack).toBe(1);
  await eventually(allocated).toEqual([]);
  await stage.place(pod('other', { queue: 'a', ...from('gpus-2') }));
});

it('holds a queue and a user to their limits, packs, and hands devices on with no lapse', async () => {
  const queues = [
    { name: 'a', max: { [GPU]: 3 } },
    { name: 'b', capacity: { [GPU]: 1 }, userLimitFactor: 1 },
  ];
  await open([4, 4], { queues });
  await cluster.create(pods('a', 5, { queue: 'a', ...from('gpus-1') }));
  await stage.settlesAt('a', 3);
  const as = await cluster.bound('a', 3);
  const waiter = (await cluster.pods('a')).find(({ spec }) => !spec.nodeName);
  expect([nodesOf('a').size, await charged('a')]).toEqual([1, 3]);
  expect((await stage.waitsFor(waiter, 'queue-max')).message).toContain(`${GPU} 3 of 3`);
  expect(await stage.gauge('pending', 'root.a', { resource: GPU })).toBe(2);

  const bs = pods('b', 2, { queue: 'b', ...from('gpus-2') });
  await stage.place(bs[0]);
  await cluster.create(bs[1]);
  await stage.waitsFor(bs[1], 'user-limit');
  await Promise.all([cluster.finish(as[0]), cluster.delete(as[1])]);
  await eventually(() => stage.history.bindings('a')).toHaveLength(5);
  expect([stage.history.peak('a'), await lapses()]).toEqual([3, 0]);

  await stage.bobbin.replica.restart();
  expect([await charged('a'), await charged('b')]).toEqual([3, 2]);
});

it('holds one max for every class of a driver, and for opportunistic pods, which give way at it', async () => {
  const second = { ...deviceClass(), metadata: { name: 'second' } };
  const config = { queues: [{ name: 'a', max: '50%' }], opportunistic: { promote: false } };
  await open([4], config, { nodes: [second] });
  await cluster.create(template('second', some(1, 'second')));
  const annotations = { 'bobbin.io/class': 'opportunistic' };
  await cluster.create(pods('spare', 3, { queue: 'a', annotations, ...from('second') }));
  await stage.settlesAt('spare', 2);
  await cluster.create(pods('main', 3, { queue: 'a', ...from('gpus-1') }));
  await stage.settlesAt('main', 2);
  expect([stage.history.removals('spare').length, stage.history.peak(''), await lapses()]).toEqual([2, 2, 0]);
});

it('shares devices fairly, gathers them for a large pod, and starts a gang whole', async () => {
  await open([4], { queues: [{ name: 'a', policy: 'fair' }], reservations: { after: '100ms' } });
  const first = await stage.place(pod('first', { queue: 'a', ...from('gpus-4') }));
  for (const app of ['x', 'y']) await cluster.create(pods(`s-${app}`, 4, { queue: 'a', app, ...from('gpus-1') }));
  await eventually(() => stage.gauge('pending', 'root.a', { resource: GPU })).toBe(8);
  await cluster.finish(first);
  const small = await cluster.bound('s-', 4);
  expect(await stage.running('s-x')).toHaveLength(2);

  await cluster.delete((await cluster.pods('s-')).filter(({ spec }) => !spec.nodeName));
  const [large] = await cluster.create(pod('large', { queue: 'a', ...from('gpus-4') }));
  await stage.waitsFor(large, 'reserved');
  await cluster.create(pods('gang', 2, { queue: 'a', app: 'g', gangSize: 2, ...from('gpus-1') }));
  await cluster.delete(small.slice(1));
  await eventually(() => charged('a')).toBe(1);
  await cluster.delete(small[0]);
  await stage.whenBound(large);
  expect(stage.history.bindings('gang')).toEqual([]);
  await cluster.finish(large);
  await cluster.bound('gang');
  expect(await lapses()).toBe(0);
});

it('gives a start time for devices and backfills them, and a new leader carries on', async () => {
  const config = { queues: [{ name: 'a' }], reservations: { after: '100ms' } };
  await open([4], config, { replicas: 2, lease: true });
  const taking = (gpus: number, limit?: string) => ({
    queue: 'a',
    annotations: limit ? { 'bobbin.io/time-limit': limit } : {},
    ...from(`gpus-${gpus}`),
  });
  const old = await stage.place(pod('old', taking(2, '1h')));
  const [large] = await cluster.create(pod('large', taking(4)));
  const minutesToStart = async () =>
    Math.round((Date.parse((await stage.bobbin.status('/pods/default/large')).startsBy) - Date.now()) / 600_000) * 10;
  await eventually(minutesToStart).toBe(60);
  const [endless] = await cluster.create(pod('endless', taking(1)));
  await stage.waitsFor(endless, 'no-room');
  const short = await stage.place(pod('short', taking(1, '10m')));
  expect(stage.history.bindings('endless')).toEqual([]);
  await cluster.delete(endless);

  const [first, second] = stage.bobbin.replicas;
  await first.scheduler.stop();
  await until('the standby to lead', () => second.isLeader());
  await first.kill();
  await eventually(minutesToStart).toBe(60);
  expect(await charged('a')).toBe(3);
  await Promise.all([cluster.finish(old), cluster.finish(short)]);
  await stage.whenBound(large);
  expect([await charged('a'), await lapses()]).toEqual([4, 0]);
});

it('reclaims a guarantee of devices', async () => {
  const queues = ['a', 'b'].map((name) => ({ name, capacity: '50%' }));
  await open([4], { queues, reclaim: { enabled: true, grace: '100ms' } });
  await cluster.create(pods('a', 4, { queue: 'a', ...from('gpus-1') }));
  await cluster.bound('a');
  await stage.place(pod('b', { queue: 'b', ...from('gpus-2') }));
  expect([stage.history.removals('a').length, await charged('a'), await lapses()]).toEqual([2, 2, 0]);
});

it('charges a shared claim once, to lone pods and to a gang, for as long as any of them runs', async () => {
  await open([2, 2, 2], { queues: ['a', 'b'].map((name) => ({ name, max: { [GPU]: 2 } })) });
  const lone = await cluster.create(pods('lone', 3, { queue: 'a', ...using('one') }));
  expect((await stage.waitsFor(lone[0], 'no-claim')).message).toContain('"one"');
  await cluster.create(claim('one', some(2)), claim('two', some(2)));
  await cluster.create(pods('gang', 3, { queue: 'b', app: 'g', gangSize: 3, ...using('two') }));
  await cluster.bound('');
  await eventually(async () => [await charged('a'), await charged('b')]).toEqual([2, 2]);
  expect([nodesOf('lone').size, nodesOf('gang').size, await lapses()]).toEqual([1, 1, 0]);

  await cluster.delete(lone.slice(0, 2));
  await eventually(() => stage.gauge('allocated', 'root.a', { resource: 'pods' })).toBe(1);
  expect(await charged('a')).toBe(2);
  await cluster.finish(lone[2]);
  await eventually(() => charged('a')).toBe(0);
});

it('admits All and firstAvailable at their worst, and then charges what they got', async () => {
  const queues = [
    { name: 'a', max: { [GPU]: 3 } },
    { name: 'b', max: { [GPU]: 8 } },
  ];
  await open([4, 2, 2], { queues });
  await cluster.create(template('all', some('All')), template('either', some(4), some(1)));
  for (const name of ['all', 'either']) {
    const [refused] = await cluster.create(pod(`over-${name}`, { queue: 'a', ...from(name) }));
    expect((await stage.waitsFor(refused, 'queue-max')).details).toMatchObject({ asked: 4, limit: 3 });
  }
  await stage.place(pod('holder', { queue: 'a', ...from('gpus-1') }));
  await cluster.create(pods('whole', 2, { queue: 'b', ...from('all') }));
  await cluster.bound('whole');
  await eventually(() => charged('b')).toBe(6);

  await cluster.create(pod('either', { queue: 'b', ...from('either') }));
  await stage.bobbin.configure({ queues: [queues[0], { name: 'b', max: { [GPU]: 10 } }] });
  await cluster.bound('either');
  await eventually(() => charged('b')).toBe(7);
});

it('counts extended resources that a class backs, each under its own name', async () => {
  const NICS = 'nic.example.com';
  const nodes = [deviceClass(NICS, { extendedResourceName: 'example.com/nic' }), slice('node-0', 2, { driver: NICS })];
  await open(
    [4],
    { queues: [{ name: 'a', max: { [GPU]: 3 } }] },
    { nodes, values: { scheduler: { extraArgs: [GATES] } } },
  );
  await api.patch(deviceClass(), { spec: { extendedResourceName: GPU } });
  await cluster.create(template('nic', some(1, NICS)));
  const implicit = { [`deviceclass.resource.kubernetes.io/${GPUS}`]: 1 };
  const named = await stage.place(pod('named', { queue: 'a', resources: { [GPU]: 2 } }));
  await stage.place(pod('implicit', { queue: 'a', resources: implicit }));
  await stage.place(pod('nic-claimed', { queue: 'a', ...from('nic') }));
  await stage.place(pod('nic-named', { queue: 'a', resources: { 'example.com/nic': 1 } }));
  expect(await charged('a')).toBe(3);
  const owners = (await allocated()).map(({ metadata }) => metadata.ownerReferences[0].name);
  expect(owners).toEqual(expect.arrayContaining(['named', 'nic-claimed', 'nic-named']));

  const [over] = await cluster.create(pod('over', { queue: 'a', ...from('gpus-2') }));
  await stage.waitsFor(over, 'queue-max');
  // Kubernetes 1.34 frees the devices of such a pod only when the pod is deleted.
  await cluster.finish(named);
  await eventually(() => charged('a')).toBe(1);
  expect(stage.history.bindings('over')).toEqual([]);
  await cluster.delete(named);
  await stage.whenBound(over);
});

it('finds the devices that a selector or a source allows, and waits for them when they are taken', async () => {
  const nodes = [node('plugin', { resources: { [GPU]: 1 } }), node('fast'), slice('fast', 2, { model: 'fast' })];
  await open([1], { queues: [{ name: 'a' }], reservations: { after: '100ms', maxNodes: '100%' } }, { nodes });
  const selectors = [{ cel: { expression: `device.attributes["${GPUS}"].model == "fast"` } }];
  await cluster.create(template('fast', { ...some(1), selectors }));
  const fast = await cluster.create(pods('fast', 2, { queue: 'a', ...from('fast') }));
  await cluster.bound('fast');
  const [third] = await cluster.create(pod('third', { queue: 'a', ...from('fast') }));
  expect((await stage.waitsFor(third, 'reserved')).details.node).toBe('fast');

  const plain = await cluster.create(pods('plain', 2, { queue: 'a', resources: { [GPU]: 1 } }));
  expect(await stage.nodeOf(plain[0])).toBe('plugin');
  expect((await stage.waitsFor(plain[1], 'reserved')).details.node).toBe('plugin');
  await cluster.finish(fast[0]);
  expect(await stage.nodeOf(third)).toBe('fast');
});
