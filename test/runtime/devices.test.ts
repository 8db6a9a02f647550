import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import { claim, deviceClass, devices, GPU, GPUS, slice, some } from '../e2e/harness/devices.js';
import { node, pod, replica } from './replica.js';

const KINDS = ['deviceclasses', 'resourceclaims', 'resourceslices'];
const settings = (more = { devices }) =>
  parseConfig(JSON.stringify({ apiVersion: 'bobbin.io/v1', queues: [{ name: 'a' }], ...more }), 'test').settings;

const claimOf = (name, ...options) => ({
  ...claim(name, ...options),
  metadata: { name, namespace: 'ns', finalizers: ['resource.kubernetes.io/delete-protection'] },
});
const user = (name, claimName = name, more = {}) =>
  pod(name, { resourceClaims: [{ name: 'devices', resourceClaimName: claimName }], ...more });

/** As kube-scheduler leaves a claim that it has allocated on n1. */
function allocated(name, count, pods: string[] = [], result = {}) {
  const results = Array(count).fill({ driver: GPUS, ...result });
  const nodeSelector = {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] }],
  };
  const reservedFor = pods.map((each) => ({ uid: `uid-${each}` }));
  return { ...claimOf(name, some(count)), status: { allocation: { devices: { results }, nodeSelector }, reservedFor } };
}

/** n1 has four devices. */
async function start({ claims = [], pods = [], missing = new Set(), config = settings() }: any = {}) {
  const parts = replica();
  const { cluster, runtime, time } = parts;
  const listed = new Set<string>();
  const list = cluster.list.bind(cluster);
  cluster.list = (resource) => {
    listed.add(resource);
    return missing.has(resource) ? Promise.reject(new ApiError(404, '404 page not found')) : list(resource);
  };
  const put = (resource, ...objects) => {
    for (const object of objects) cluster.put(resource, object);
    return time.advance(100);
  };
  cluster.put('deviceclasses', deviceClass());
  cluster.put('resourceslices', slice('n1', 4));
  for (const each of claims) cluster.put('resourceclaims', each);
  for (const each of pods) cluster.put('pods', each);
  runtime.core.configure(config);
  runtime.start();
  await time.advance(100);
  const stateOf = (name) => runtime.core.pod(`uid-${name}`)?.state;
  const cleared = () => cluster.writes.filter(({ kind }) => kind === 'deallocate').map(({ name }) => name);
  return { ...parts, listed, put, stateOf, cleared };
}

describe('the API of devices', () => {
  const waiting = { claims: [claimOf('p', some(2))], pods: [user('p')] };

  it('follows a change of the mapping', async () => {
    const { runtime, time, allocated } = await start({ ...waiting, config: settings({}) });
    expect(await allocated(GPU)).toBe(2);
    runtime.configure(settings({ devices: [{ ...devices[0], resource: 'acme.io/chip' }] }));
    await time.advance(100);
    expect(runtime.core.podSpec('uid-p').size).toEqual({ cpu: 1000, 'acme.io/chip': 2, pods: 1 });
  });

  it('tells that a class backs an extended resource', async () => {
    const asking = pod('p', { requests: { [GPU]: '2' } });
    const { put, runtime } = await start({ config: settings({}), pods: [asking] });
    expect(runtime.core.pod('uid-p').state).toBe('pending');
    await put('deviceclasses', deviceClass(GPUS, { extendedResourceName: GPU }));
    expect(runtime.core.pod('uid-p')).toMatchObject({ state: 'granted', node: 'n1' });
  });

  it('is not missed without a mapping, and is asked for once a minute', async () => {
    const { logs, listed, time, stateOf } = await start({ ...waiting, config: settings({}), missing: new Set(KINDS) });
    expect(stateOf('p')).toBe('granted');
    listed.clear();
    await time.advance(59_000);
    expect(KINDS.filter((kind) => listed.has(kind))).toEqual([]);
    expect(logs.filter(({ resource }) => KINDS.includes(resource))).toEqual([]);
  });

  it('may be missing, which is said once, and may come later', async () => {
    const missing = new Set(KINDS);
    const { runtime, time, logs, schedule, allocated } = await start({ ...waiting, missing });
    const call = schedule('p');
    await time.advance(60_000);
    expect([runtime.ready, call.reply, await allocated(GPU)]).toEqual([true, '', undefined]);
    expect(logs.filter(({ message }) => message.startsWith('cannot read'))).toHaveLength(3);
    missing.clear();
    await time.advance(60_000);
    expect(await allocated(GPU)).toBe(2);
  });
});

describe("a node's devices", () => {
  it("are those of its pool's newest generation", async () => {
    const { put, stateOf, cluster, time } = await start();
    await put('resourceslices', slice('n1', 1, { generation: 2 }));
    await put('resourceclaims', claimOf('p', some(2)));
    await put('pods', user('p'));
    expect(stateOf('p')).toBe('pending');
    cluster.whileWatchIsDown('resourceslices', () => cluster.delete('resourceslices', `n1.${GPUS}.2`));
    await time.advance(5000);
    expect(stateOf('p')).toBe('granted');
  });

  it.each([
    ['a pod of another scheduler', [allocated('c', 3, ['o'])], [user('o', 'c', { queue: '', nodeName: 'n1' })], false],
    ['a claim that no pod names', [allocated('c', 3)], [], false],
    ['adminAccess', [allocated('c', 3, [], { adminAccess: true })], [], true],
  ])('that are held by %s are free: %#', async (_, claims, pods, isFree) => {
    const { stateOf } = await start({ claims: [...claims, claimOf('p', some(2))], pods: [...pods, user('p')] });
    expect(stateOf('p') === 'granted').toBe(isFree);
  });

  it('are handed on when the claim is freed, not when its pod ends', async () => {
    const claims = [allocated('old', 4, ['old']), claimOf('p', some(1))];
    const old = user('old', 'old', { nodeName: 'n1', schedulingGates: undefined });
    const { put, stateOf, time } = await start({ claims, pods: [old, user('p')] });
    await put('pods', { ...old, status: { phase: 'Succeeded' } });
    await time.advance(20_000);
    expect(stateOf('p')).not.toBe('granted');
    await put('resourceclaims', claimOf('old', some(4)));
    expect(stateOf('p')).toBe('granted');
  });

  it('are promised to a claim for all of them only when the last is free, though a smaller node exists', async () => {
    const { put, runtime, time, cluster, stateOf } = await start();
    await put('nodes', ...['n1', 'n2'].map((name) => node(name, {}, { 'kubernetes.io/hostname': name })));
    await put('resourceslices', slice('n2', 1));
    await put('resourceclaims', allocated('a', 1, ['a']), claimOf('b', some(1)), claimOf('p', some('All')));
    const running = (name, nodeName, activeDeadlineSeconds) => ({
      ...user(name, name, { nodeName, activeDeadlineSeconds, schedulingGates: undefined }),
      status: { startTime: new Date(time.now()).toISOString() },
    });
    await put('pods', running('a', 'n1', 3600), running('b', 'n2', 7200), user('p'));
    await time.advance(10_000);
    const { state, node: reserved, startsBy } = runtime.core.pod('uid-p');
    expect([state, reserved, Math.round((startsBy - time.now()) / 3_600_000)]).toEqual(['reserved', 'n1', 1]);
    await put('resourceclaims', claimOf('late', some(1)));
    await put('pods', user('late'));
    await time.advance(5000);
    expect(stateOf('late')).toBe('pending');
    cluster.delete('pods', 'a');
    await put('resourceclaims', claimOf('a', some(1)));
    expect(stateOf('p')).toBe('granted');
  });

  it('are not offered to a claim if only a plugin has them', async () => {
    const { put, runtime } = await start();
    await put('nodes', node('plugin', { [GPU]: '2' }));
    await put('resourceclaims', claimOf('p', some(1)));
    await put('pods', user('p'), pod('plain', { requests: { [GPU]: '1' } }));
    expect(['p', 'plain'].map((name) => runtime.core.nodesFor(`uid-${name}`))).toEqual([['n1'], ['plugin']]);
  });
});

describe('the devices of a pod that waits', () => {
  const tooLarge = { requests: { cpu: '99' } };

  it('are taken back at once, or after a while if they are reserved for it', async () => {
    const claims = [allocated('p', 1), allocated('q', 1, ['q'])];
    const { time, cleared } = await start({ claims, pods: [user('p', 'p', tooLarge), user('q', 'q', tooLarge)] });
    await time.advance(1000);
    expect(cleared()).toEqual(['p']);
    await time.advance(20_000);
    expect(cleared()).toEqual(['p', 'q']);
  });

  it.each([
    ['it has a grant', ['p'], [user('p')]],
    ['another scheduler has it', [], [user('p', 'p', { queue: '' })]],
    ['they are reserved for a pod that is not known yet', ['new'], [user('p', 'p', tooLarge)]],
    ['a running pod shares them', ['q'], [user('p', 'p', tooLarge), user('q', 'p', { nodeName: 'n1' })]],
  ])('stay if %s', async (_, reservedFor, pods) => {
    const config = settings({ devices, grants: { lapseAfter: '1m' } });
    const { time, cleared } = await start({ claims: [allocated('p', 1, reservedFor)], pods, config });
    await time.advance(20_000);
    expect(cleared()).toEqual([]);
  });

  it('must be allocated again before it is bound', async () => {
    const { time, put, schedule, cleared } = await start({
      claims: [allocated('p', 1, ['p'])],
      pods: [user('p', 'p', tooLarge)],
    });
    await time.advance(6000);
    await put('nodes', node('n1', { cpu: '100' }));
    const stale = schedule('p');
    await time.advance(100);
    expect([cleared(), stale.reply]).toEqual([['p'], expect.stringContaining('must be allocated again')]);
    await put('resourceclaims', allocated('p', 1, ['p']));
    const fresh = schedule('p');
    await time.advance(100);
    expect(fresh.reply).toBe('');
  });
});
