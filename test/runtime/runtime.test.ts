import { describe, expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { node, pod, replica, settingsOf, started } from './replica.js';

async function granted() {
  const parts = await started();
  parts.cluster.put('pods', pod('p'));
  await parts.time.advance(10);
  return parts;
}

function failBinds(cluster, times, fault) {
  cluster.intercept = (kind, apply) => (kind === 'bind' && times-- > 0 ? fault(apply) : apply());
}

const fail = (status) => {
  throw new ApiError(status, `${status} failed`);
};

it('binds a pod with two writes, stamps it, and writes no Event', async () => {
  const { time, cluster, schedule, allocated, metric } = await granted();
  const call = schedule('p');
  await time.advance(30_000);
  expect(call.reply).toBe('');
  expect(cluster.writes.map(({ kind }) => kind)).toEqual(['ungate', 'bind']);
  expect(cluster.events).toEqual([]);
  expect(cluster.get('pods', 'p').metadata.annotations['bobbin.io/charged-queue']).toBe('root.a');
  expect(await allocated()).toBe(1);
  expect(await metric('bobbin_wait_seconds_count', { queue: 'root.a' })).toBe(1);
});

describe('a failed bind settles its charge', () => {
  it.each([
    ['a 500', () => fail(500)],
    ['a 429', () => fail(429)],
    ['a lost request', () => fail(0)],
    ['a lost reply', (apply) => (apply(), fail(0))],
  ])('after %s the pod is bound, and charged once', async (_, fault) => {
    const { time, cluster, schedule, allocated } = await granted();
    failBinds(cluster, 1, fault);
    const call = schedule('p');
    await time.advance(1000);
    expect([call.reply, cluster.get('pods', 'p').spec.nodeName, await allocated()]).toEqual(['', 'n1', 1]);
  });

  it('after a 404 nothing is charged', async () => {
    const { time, cluster, schedule, allocated } = await granted();
    failBinds(cluster, 1, (apply) => (cluster.delete('pods', 'p'), apply()));
    const call = schedule('p');
    await time.advance(1000);
    expect(call.reply).toMatch(/deleted/);
    expect(await allocated()).toBe(0);
  });

  it('after a 409 the pod is charged where somebody else bound it', async () => {
    const { time, cluster, runtime, schedule, allocated } = await granted();
    cluster.put('nodes', node('n2'));
    failBinds(cluster, 1, () => (cluster.put('pods', pod('p', { nodeName: 'n2', schedulingGates: [] })), fail(409)));
    const call = schedule('p');
    await time.advance(1000);
    expect(call.reply).toBeTruthy();
    expect(await allocated()).toBe(1);
    const requested = runtime.core.nodes().map(({ name, requested }) => [name, requested.cpu ?? 0]);
    expect(Object.fromEntries(requested)).toEqual({ n1: 0, n2: 1000 });
  });

  it('after a 403 the reply names the cause, and the pod can be bound later', async () => {
    const { time, cluster, schedule, allocated } = await granted();
    failBinds(cluster, 1, () => fail(403));
    const call = schedule('p');
    await time.advance(100);
    expect(call.reply).toBe('the API server did not take the binding: 403 failed');
    await time.advance(6000);
    const again = schedule('p');
    await time.advance(100);
    expect([again.reply, await allocated()]).toEqual(['', 1]);
  });

  it('while the outcome is unknown, /bind gives up and the charge stays', async () => {
    const { time, cluster, runtime, schedule, allocated } = await granted();
    failBinds(cluster, Infinity, () => fail(504));
    const call = schedule('p');
    await time.advance(120_000);
    expect(call.reply).toMatch(/has not confirmed the binding after 25 s/);
    expect([runtime.core.pod('uid-p').state, await allocated()]).toEqual(['binding', 1]);
    cluster.intercept = undefined;
    await time.advance(6000);
    expect([runtime.core.pod('uid-p').state, await allocated()]).toEqual(['bound', 1]);
  });
});

it('binds a pod that is recreated under its name while the watch is down, and forgets the old one', async () => {
  const { time, cluster, runtime, schedule, allocated } = await started();
  const requests = { 'nvidia.com/gpu': '8' };
  cluster.put('nodes', node('n1', requests));
  cluster.put('pods', pod('p', { uid: 'old', requests, nodeName: 'n1', schedulingGates: [] }));
  await time.advance(10);
  expect(await allocated('nvidia.com/gpu')).toBe(8);
  cluster.whileWatchIsDown('pods', () => {
    cluster.delete('pods', 'p');
    cluster.put('pods', pod('p', { uid: 'new', requests }));
  });
  await time.advance(1000);
  const call = schedule('p');
  await time.advance(10);
  expect([call.reply, runtime.core.podSpec('old'), await allocated('nvidia.com/gpu')]).toEqual(['', undefined, 8]);
});

it('refuses managed pods until the first list is in, passes others, and wakes the refused', async () => {
  const { time, cluster, runtime, filter } = replica();
  cluster.put('pods', pod('managed', { schedulingGates: [] }));
  const other = cluster.put('pods', pod('other', { queue: '' }));
  cluster.holdLists = true;
  runtime.start();
  await time.advance(20_000);
  expect(runtime.ready).toBe(false);
  expect(filter('managed')).toEqual({ kind: 'refused', refusal: { kind: 'not-ready' } });
  expect(await runtime.verbs.bind(cluster.get('pods', 'managed').metadata, 'n1')).toMatch(/not ready/);
  expect(filter('other')).toEqual({ kind: 'unmanaged' });
  expect(await runtime.verbs.bind(other.metadata, 'n1')).toBeUndefined();
  expect(cluster.get('pods', 'other').metadata.annotations).toEqual({});

  cluster.releaseLists();
  await time.advance(2000);
  expect(runtime.ready).toBe(true);
  expect(cluster.get('pods', 'managed').metadata.annotations).toHaveProperty(['bobbin.io/woken']);
});

it('with no Lease, counts a Binding of its last process that lands after the start', async () => {
  const { time, cluster, runtime, allocated } = replica();
  const late = cluster.put('pods', pod('late', { requests: { cpu: '4' }, schedulingGates: [] }));
  cluster.put('pods', pod('urgent', { priority: 9 }));
  runtime.start();
  await time.advance(2900);
  cluster.put('pods', { ...late, spec: { ...late.spec, nodeName: 'n1' } });
  await time.advance(200);
  expect([runtime.leading, cluster.writes, await allocated()]).toEqual([true, [], 4]);
});

it.each([
  ['a gated pod', false, pod('p')],
  ['a pod that runs', false, pod('p', { nodeName: 'n1', schedulingGates: [] })],
  ['a pod that could be promoted', true, shaped(pod('p', { nodeName: 'n1', schedulingGates: [] }))],
])('with no Lease, and %s, waits for earlier writes: %s', async (_, waits, found) => {
  const { time, cluster, runtime } = replica();
  cluster.put('pods', found);
  runtime.start();
  await time.advance(10);
  expect(runtime.leading).toBe(!waits);
});

function shaped({ metadata, spec }) {
  const annotations = {
    ...metadata.annotations,
    'bobbin.io/class': 'opportunistic',
    'bobbin.io/requests': '{"main":{"cpu":"4"}}',
  };
  return { metadata: { ...metadata, annotations }, spec };
}

it('lapses the grant of a pod that cannot be released, so that the next one goes', async () => {
  const { time, cluster } = await started({ queues: '{ name: a, max: { cpu: 1 } }' });
  cluster.intercept = (_, apply) => (cluster.writes.at(-1).name === 'cursed' ? fail(500) : apply());
  cluster.put('pods', pod('cursed'));
  await time.advance(10);
  cluster.put('pods', pod('next'));
  await time.advance(3000);
  expect(cluster.get('pods', 'next').spec.schedulingGates).toBeUndefined();
});

it("moves a waiting pod to its volume's node when the claim is bound", async () => {
  const { time, cluster, runtime } = await started({ queues: '{ name: a, max: { cpu: 1 } }' });
  cluster.put('nodes', node('n2', {}, { zone: 'b', disk: 'ssd' }));
  cluster.put('nodes', node('n3', { cpu: '64' }, { zone: 'b' }));
  cluster.put('nodes', node('n4', { cpu: '64' }, { disk: 'ssd' }));
  cluster.put('pods', pod('first', { nodeName: 'n2', schedulingGates: [] }));
  const volumes = [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }];
  cluster.put('pods', pod('p', { volumes, nodeSelector: { disk: 'ssd' } }));
  cluster.put('pods', pod('filler', { queue: '', nodeName: 'n2' }));
  await time.advance(10);
  const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'zone', operator: 'In', values: ['b'] }] }] };
  cluster.put('persistentvolumes', { metadata: { name: 'pv' }, spec: { nodeAffinity: { required } } });
  cluster.put('persistentvolumeclaims', { metadata: { namespace: 'ns', name: 'data' }, spec: { volumeName: 'pv' } });
  cluster.delete('pods', 'first');
  await time.advance(100);
  expect(runtime.core.pod('uid-p')).toMatchObject({ state: 'granted', node: 'n2' });
});

it('starts waiting pods when a max is raised, and drops the series of a removed queue', async () => {
  const { time, cluster, runtime, metric } = await started({ queues: '{ name: a, max: { cpu: 1 } }, { name: b }' });
  cluster.put('pods', pod('p', { requests: { cpu: '2' } }));
  await time.advance(60_000);
  expect(await metric('bobbin_waiting_pods', { queue: 'root.a', reason: 'queue-max' })).toBe(1);
  expect(await metric('bobbin_queue_pending', { queue: 'root.b' })).toBe(0);
  runtime.configure(settingsOf());
  await time.advance(10);
  expect(cluster.writes).toMatchObject([{ kind: 'ungate', name: 'p' }]);
  expect(await metric('bobbin_queue_max', { queue: 'root.a', resource: 'cpu' })).toBe(4);
  expect(await metric('bobbin_queue_pending', { queue: 'root.b' })).toBeUndefined();
});

it('says once that requests stand in, and uses metrics when they appear', async () => {
  const { time, cluster, logs, metric } = await started();
  await time.advance(60_000);
  expect(logs.filter(({ message }) => message.includes('requests stand in'))).toHaveLength(1);
  expect(await metric('bobbin_nodes_unmeasured')).toBe(1);
  const timestamp = new Date(time.now()).toISOString();
  cluster.usage = [{ metadata: { name: 'n1' }, timestamp, window: '10s', usage: { cpu: '1', memory: '1Gi' } }];
  await time.advance(15_000);
  expect(await metric('bobbin_nodes_unmeasured')).toBe(0);
});

it('answers a waiting /bind when it stops, and writes nothing more', async () => {
  const { time, cluster, runtime, schedule } = await granted();
  failBinds(cluster, Infinity, () => fail(500));
  const call = schedule('p');
  await time.advance(500);
  runtime.stop();
  const count = cluster.writes.length;
  await time.advance(60_000);
  expect(call.reply).toMatch(/not ready/);
  expect(cluster.writes).toHaveLength(count);
});
