import { expect, it } from 'vitest';
import { ApiError } from '../../src/kube/api/api-error.js';
import { node, pod, settingsOf, started } from './replica.js';

const NOT_READY = { kind: 'refused', refusal: { kind: 'not-ready' } };

async function standby(queues?) {
  const parts = await started({ queues, lease: { namespace: 'bobbin', name: 'lease', identity: 'a' } });
  let [holder, leaseTransitions] = ['', 0];
  const renew = (host) => {
    if (host !== holder) [holder, leaseTransitions] = [host, leaseTransitions + 1];
    const renewTime = new Date(parts.time.now()).toISOString();
    const spec = { holderIdentity: `${host}_1234`, leaseDurationSeconds: 15, renewTime, leaseTransitions };
    parts.cluster.put('leases', { metadata: { name: 'lease' }, spec });
  };
  /** That host's kube-scheduler renews the Lease once a second. */
  const hold = async (host, seconds) => {
    for (let second = 0; second < seconds; second++) {
      renew(host);
      await parts.time.advance(1000);
    }
  };
  return { ...parts, renew, hold };
}

it.each(['b', 'a-2', 'aa'])('stays a ready standby, with no writes or queue gauges, while %s leads', async (host) => {
  const { cluster, runtime, hold, filter, metric, allocated } = await standby();
  cluster.put('pods', pod('p'));
  cluster.put('pods', pod('other', { queue: '' }));
  await hold(host, 20);
  expect([runtime.ready, runtime.leading, await metric('bobbin_leader')]).toEqual([true, false, 0]);
  expect([filter('p'), filter('other')]).toEqual([NOT_READY, { kind: 'unmanaged' }]);
  expect([cluster.writes, cluster.events, await allocated()]).toEqual([[], [], undefined]);
});

const late = pod('late', { requests: { cpu: '4' }, nodeName: 'n1', schedulingGates: [] });
const own = pod('a', { queue: '' });

it("waits until the last leader's right and writes have run out, though the Lease came sooner", async () => {
  const { time, cluster, runtime, hold, allocated } = await standby();
  await hold('b', 2);
  cluster.put('pods', pod('p'));
  const lastRenewal = time.monotonic() - 1000;
  await hold('a', 11);
  expect(runtime.leading).toBe(false);
  cluster.put('pods', late);
  await hold('a', 2);
  expect(cluster.podLists.at(-1).at - lastRenewal).toBeGreaterThanOrEqual(13_000);
  expect([runtime.leading, cluster.writes, await allocated()]).toEqual([true, [], 4]);
});

it('takes over with no list of pods once the watch has brought the mark on its own pod', async () => {
  const { time, cluster, runtime, hold } = await standby();
  cluster.put('pods', own);
  await hold('b', 2);
  await time.advance(14_000);
  await hold('a', 1);
  expect([runtime.leading, cluster.podLists.length]).toEqual([true, 1]);
  expect(cluster.get('pods', 'a').metadata.annotations).toEqual({ 'bobbin.io/took-over': '2030-01-01T00:00:16.011Z' });
});

it.each([
  ['its mark does not come back', [own], 'the watch did not show the mark in 2 s'],
  ['it has no pod to mark', [], 'cannot mark pod bobbin/a: 404 not found'],
])('lists again when %s, and counts a Binding that the watch missed', async (_, pods, cause) => {
  const { time, cluster, runtime, hold, allocated, logs } = await standby();
  for (const each of [...pods, pod('p')]) cluster.put('pods', each);
  await hold('b', 2);
  cluster.stallWatch('pods');
  cluster.put('pods', late);
  await time.advance(14_000);
  await hold('a', 3);
  expect([runtime.leading, await allocated()]).toEqual([true, 4]);
  expect(cluster.writes.filter(({ name }) => name !== 'a')).toEqual([]);
  expect(logs).toContainEqual(expect.objectContaining({ cause }));
});

it('does not wait longer for a Lease that a list shows unchanged', async () => {
  const { time, cluster, runtime, hold } = await standby();
  await hold('b', 2);
  await time.advance(12_000);
  cluster.whileWatchIsDown('leases', () => {});
  await time.advance(2000);
  await hold('a', 1);
  expect(runtime.leading).toBe(true);
});

it('takes a percentage max from the nodes as they are, though its watch of them has stalled', async () => {
  const { time, cluster, hold, filter } = await standby('{ name: a, max: 50% }');
  cluster.put('pods', own);
  cluster.put('nodes', node('n2'));
  await hold('b', 2);
  cluster.stallWatch('nodes');
  cluster.delete('nodes', 'n2');
  cluster.put('pods', pod('big', { requests: { cpu: '6' }, schedulingGates: [] }));
  await time.advance(14_000);
  await hold('a', 1);
  expect(filter('big')).toMatchObject({ refusal: { kind: 'queue-max', limit: 4000 } });
});

it('serves an application that the last leader started in a queue which this replica had seen stopped', async () => {
  const { time, cluster, runtime, hold } = await standby();
  const member = (name, spec = {}) => {
    const each = pod(name, spec);
    each.metadata.annotations['bobbin.io/app'] = 'job';
    return each;
  };
  for (const each of [own, member('first'), member('second')]) cluster.put('pods', each);
  await hold('b', 1);
  runtime.configure(settingsOf('{ name: a, state: stopped }'));
  cluster.put('pods', member('first', { nodeName: 'n1', schedulingGates: [] }));
  await time.advance(14_000);
  await hold('a', 1);
  expect(cluster.writes.at(-1)).toMatchObject({ kind: 'ungate', name: 'second' });
});

it('takes back, in its next term, a warning that it was withdrawing when the last one ended', async () => {
  const { time, cluster, hold } = await standby();
  const warning = { 'bobbin.io/evict-at': '2030-01-01T00:00:00Z' };
  cluster.put('pods', own);
  cluster.put('pods', { ...late, metadata: { ...late.metadata, annotations: { ...warning } } });
  cluster.intercept = (_, apply) => {
    if (cluster.writes.at(-1).name === 'late') throw new ApiError(500, '500');
    apply();
  };
  await hold('a', 5);
  await time.advance(20_000);
  expect(cluster.writes.at(-1).name).toBe('late');
  cluster.intercept = undefined;
  await hold('a', 5);
  expect(cluster.get('pods', 'late').metadata.annotations).toEqual({ 'bobbin.io/evict-at': null });
});

it('acts only after a list of its current term, when leadership leaves and returns during a list', async () => {
  const { cluster, runtime, hold } = await standby();
  cluster.put('pods', pod('p'));
  cluster.holdLists = true;
  await hold('a', 4);
  const stale = cluster.podLists.at(-1);
  await hold('b', 1);
  await hold('a', 1);
  stale.finish();
  await hold('a', 15);
  expect([runtime.leading, cluster.writes]).toEqual([false, []]);
  expect(cluster.podLists.at(-1)).not.toBe(stale);
  cluster.podLists.at(-1).finish();
  await hold('a', 1);
  expect(cluster.writes).toMatchObject([{ kind: 'ungate', name: 'p' }]);
});

it('begins a new term when it missed the other holder altogether', async () => {
  const { time, cluster, runtime, renew, hold } = await standby();
  await hold('a', 4);
  cluster.whileWatchIsDown('leases', () => ['b', 'a'].forEach(renew));
  await time.advance(500);
  expect(runtime.leading).toBe(false);
  await hold('a', 12);
  expect(runtime.leading).toBe(false);
  await hold('a', 2);
  expect(runtime.leading).toBe(true);
});

it('stops writing at the renew deadline, even a bind that is being retried', async () => {
  const { time, cluster, runtime, hold, schedule } = await standby();
  cluster.put('pods', pod('p'));
  await hold('a', 4);
  const lastRenewal = time.monotonic() - 1000;
  cluster.intercept = () => {
    throw new ApiError(500, '500');
  };
  const call = schedule('p');
  await time.advance(8900);
  expect(runtime.leading).toBe(true);
  await time.advance(60_000);
  expect([runtime.leading, call.reply]).toEqual([false, expect.stringMatching(/not ready/)]);
  expect(cluster.writes.at(-1).at).toBeLessThan(lastRenewal + 10_000);
});

it('writes nothing when it resumes from a pause past its Lease, though a renewal of its own awaits it', async () => {
  const { time, clock, cluster, runtime, hold, filter } = await standby();
  await hold('a', 4);
  clock.freeze(20_000);
  cluster.put('pods', pod('p'));
  await hold('a', 1);
  await time.advance(15_000);
  expect(filter('p')).toEqual(NOT_READY);
  await hold('b', 30);
  expect([runtime.leading, cluster.writes, cluster.events]).toEqual([false, [], []]);
});

it("finds the leader by its pod's address", async () => {
  const { cluster, runtime, hold } = await standby();
  await expect(runtime.leaderAddress()).rejects.toThrow('nobody holds the Lease');
  await hold('b', 1);
  await expect(runtime.leaderAddress()).rejects.toThrow("cannot read the leader's pod bobbin/b: 404");
  cluster.put('pods', { ...pod('b', { queue: '' }), status: { podIP: '127.0.0.2' } });
  await hold('b', 6);
  expect(await runtime.leaderAddress()).toBe('127.0.0.2');
});
