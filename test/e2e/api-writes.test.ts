import { afterAll, describe, expect, it } from 'vitest';
import { KubeCluster } from '../../src/kube/api/kube-cluster.js';
import { loadKubeConfig } from '../../src/kube/api/kubeconfig.js';
import { Mirror } from '../../src/kube/api/mirror.js';
import { PodWrites } from '../../src/kube/api/pod-writes.js';
import { WriteQueue } from '../../src/kube/api/write-queue.js';
import { systemClock } from '../../src/runtime/clock.js';
import { HAS } from './harness/features.js';
import { bobbinMain, ControlPlane, pathOf, pod, pods, run, startPod, until } from './harness/index.js';

const plane = await ControlPlane.start();
const { api } = plane;
const cluster = new KubeCluster(() => loadKubeConfig(plane.kubeconfig));
const context = { cluster, clock: systemClock, random: Math.random };
const writes = new PodWrites({ ...context, queue: new WriteQueue(), mayWrite: () => true, onAttempt() {} });
afterAll(async () => {
  cluster.close();
  await plane.stop();
});

const stamp = { queue: 'root.a', class: 'guaranteed', user: 'default/default', app: 'x' } as const;
const gates = (...names) => ({ spec: { schedulingGates: names.map((name) => ({ name })) } });
const onNode = { spec: { nodeName: 'n1' } };
const shaped = {
  ...onNode,
  cpu: '10m',
  class: 'opportunistic',
  annotations: { 'bobbin.io/requests': '{"main":{"cpu":"2"}}' },
};

async function create(name, options = {}) {
  const created = await api.create(pod(name, options));
  return {
    ref: { namespace: 'default', name, uid: created.metadata.uid },
    created,
    read: () => api.get(pathOf(created)),
  };
}

/** The API server resizes a pod only if its kubelet reports the containers' resources. */
async function startResizable(created) {
  await startPod(api, created);
  const patch = [
    { op: 'add', path: '/status/containerStatuses/0/resources', value: created.spec.containers[0].resources },
  ];
  await api.patch(`${pathOf(created)}/status`, patch, 'json');
}

it("removes Bobbin's gate and no other, and is done when it is repeated", async () => {
  const { ref, read } = await create('gated', gates('example.com/first', 'bobbin.io/turn'));
  expect([await writes.ungate(ref), await writes.ungate(ref)]).toEqual([{ outcome: 'done' }, { outcome: 'done' }]);
  expect((await read()).spec.schedulingGates).toEqual([{ name: 'example.com/first' }]);
});

it('is done ungating a pod that has no gates left', async () => {
  const { ref, read } = await create('last-gate', gates('bobbin.io/turn'));
  expect([await writes.ungate(ref), await writes.ungate(ref)]).toEqual([{ outcome: 'done' }, { outcome: 'done' }]);
  expect((await read()).spec.schedulingGates).toBeUndefined();
});

it('nominates a node for a pod that is still gated', async () => {
  const { ref, read } = await create('nominated', gates('bobbin.io/turn'));
  expect(await writes.nominate(ref, 'n1')).toEqual({ outcome: 'done' });
  expect((await read()).status.nominatedNodeName).toBe('n1');
});

it('clears a nomination only while it names that node, whoever wrote it', async () => {
  const { ref, read, created } = await create('cleared');
  const after = async (node) => [await writes.clearNomination(ref, node), (await read()).status.nominatedNodeName];
  const done = { outcome: 'done' };
  await writes.nominate(ref, 'n1');
  await expect(cluster.clearNomination(ref, created.metadata.resourceVersion)).rejects.toMatchObject({ status: 409 });
  expect([await after('n2'), await after('n1')]).toEqual([
    [done, 'n1'],
    [done, undefined],
  ]);
  await writes.nominate(ref, 'n1');
  await api.patch(`${pathOf(created)}/status`, { status: { nominatedNodeName: 'n2' } });
  expect([await after('n1'), await after('n2')]).toEqual([
    [done, 'n2'],
    [done, undefined],
  ]);
});

it('changes the pod with every wake', async () => {
  const { ref, read } = await create('woken');
  await writes.wake(ref);
  const { resourceVersion } = (await read()).metadata;
  await writes.wake(ref);
  expect((await read()).metadata.resourceVersion).not.toBe(resourceVersion);
});

it('binds with stamps, and tells a repeat from a rival', async () => {
  const { ref, read } = await create('bound');
  expect((await writes.bind(ref, 'n1', stamp)).outcome).toBe('done');
  expect((await read()).metadata.annotations['bobbin.io/charged-queue']).toBe('root.a');
  expect((await writes.bind(ref, 'n1', stamp)).outcome).toBe('done');
  expect(await writes.bind(ref, 'n2', stamp)).toMatchObject({ outcome: 'refused', current: onNode });
});

it('warns, spares and evicts, and a dry run evicts nobody', async () => {
  const { ref, read, created } = await create('victim', onNode);
  await startPod(api, created);
  await writes.warn(ref, Date.UTC(2030, 0, 1));
  expect((await read()).metadata.annotations['bobbin.io/evict-at']).toBe('2030-01-01T00:00:00.000Z');
  await writes.spare(ref);
  expect((await read()).metadata.annotations?.['bobbin.io/evict-at']).toBeUndefined();
  expect((await writes.checkEviction(ref)).outcome).toBe('done');
  expect((await read()).metadata.deletionTimestamp).toBeUndefined();
  expect((await writes.evict(ref)).outcome).toBe('done');
  expect((await read()).metadata.deletionTimestamp).toBeDefined();
});

it("takes a disruption budget's 429 as a verdict", async () => {
  const { ref, created } = await create('shielded', { ...onNode, labels: { shielded: 'yes' } });
  await startPod(api, created);
  const spec = { minAvailable: 1, selector: { matchLabels: { shielded: 'yes' } } };
  const budget = await api.create({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'b' },
    spec,
  });
  const blocked = { outcome: 'refused', error: { status: 429, transient: false } };
  expect(await writes.checkEviction(ref)).toMatchObject(blocked);
  const status = {
    observedGeneration: 1,
    disruptionsAllowed: 0,
    currentHealthy: 1,
    desiredHealthy: 1,
    expectedPods: 1,
  };
  await api.patch(`${pathOf(budget)}/status`, { status });
  expect(await writes.evict(ref)).toMatchObject(blocked);
});

it.runIf(HAS.resize)('promotes in place, and is done when it is repeated', async () => {
  const { ref, read, created } = await create('promoted', shaped);
  await startResizable(created);
  expect(await writes.promote(ref)).toEqual({ outcome: 'done' });
  expect((await read()).spec.containers[0].resources.requests.cpu).toBe('2');
  expect((await writes.promote(ref)).outcome).toBe('done');
});

describe('a pod that has only the name in common is never touched', () => {
  it.each([
    ['ungate', gates('bobbin.io/turn'), (ref) => writes.ungate(ref)],
    ['nominate', {}, (ref) => writes.nominate(ref, 'n1')],
    ['wake', {}, (ref) => writes.wake(ref)],
    ['bind', {}, (ref) => writes.bind(ref, 'n1', stamp)],
    ['warn', onNode, (ref) => writes.warn(ref, 0)],
    ['check', onNode, (ref) => writes.checkEviction(ref)],
    ['evict', onNode, (ref) => writes.evict(ref)],
    ['promote', shaped, (ref) => writes.promote(ref)],
  ])('%s', async (name, options, write) => {
    const { ref, read, created } = await create(`namesake-${name}`, options);
    if (created.spec.nodeName) await startResizable(created);
    const before = await read();
    expect((await write({ ...ref, uid: '00000000-0000-4000-8000-000000000000' })).outcome).toBe('gone');
    expect(await read()).toEqual(before);
  });

  it.runIf(HAS.resize)('resize', async () => {
    const { ref, read, created } = await create('namesake-resize', shaped);
    await startResizable(created);
    const patch = { spec: { containers: [{ name: 'main', resources: { requests: { cpu: '2' } } }] } };
    await expect(cluster.resize({ ...ref, uid: 'another' }, patch)).rejects.toThrow(/^(409|422) .*uid/i);
    expect((await read()).spec.containers[0].resources.requests.cpu).toBe('10m');
  });
});

it('writes an Event once, with its note cut to the limit', async () => {
  const { ref } = await create('told');
  const note = 'é'.repeat(2000);
  const event = {
    name: 'told.1',
    pod: ref,
    type: 'Normal',
    reason: 'Waiting',
    action: 'Scheduling',
    note,
    at: Date.now(),
  };
  expect([(await writes.record(event)).outcome, (await writes.record(event)).outcome]).toEqual(['done', 'done']);
  const events = await api.list(`/api/v1/namespaces/default/events?fieldSelector=involvedObject.uid=${ref.uid}`);
  expect(events.map(({ message }) => message)).toEqual(['é'.repeat(512)]);
});

it('releases more gated pods than a page holds', async () => {
  await Promise.all(pods('many', 520, gates('bobbin.io/turn')).map((each) => api.create(each)));
  const gated = async () =>
    (await api.list('/api/v1/pods')).filter(({ spec }) =>
      spec.schedulingGates?.some(({ name }) => name === 'bobbin.io/turn'),
    );
  const count = (await gated()).length;
  const releaseAll = (...flags) =>
    run(process.execPath, [bobbinMain(), 'release-all', '--kubeconfig', plane.kubeconfig, ...flags]);
  expect(await releaseAll('--dry-run')).toContain(`would release ${count} pods`);
  expect(await gated()).toHaveLength(count);
  expect(await releaseAll()).toContain(`released ${count} pods`);
  expect(await gated()).toEqual([]);
});

it('mirrors pods across a restart of the API server', async () => {
  const names = new Set<string>();
  const store = {
    set: ({ metadata }) => (names.add(metadata.name), metadata.name),
    remove: ({ metadata }) => void names.delete(metadata.name),
    keep: (keys) => names.forEach((name) => keys.has(name) || names.delete(name)),
  };
  const { created } = await create('before');
  const mirror = new Mirror('pods', store, { ...context, onFault() {}, onBadObject() {} });
  await mirror.sync();
  expect(names.size).toBe((await api.list('/api/v1/pods')).length);
  await plane.restartApiServer();
  await api.delete(created);
  await create('after');
  await until('the mirror to catch up', () => names.has('after') && !names.has('before'));
  mirror.close();
});
