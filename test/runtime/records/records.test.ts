import { describe, expect, it } from 'vitest';
import { ApiError } from '../../../src/kube/api/api-error.js';
import { node, pod, replica } from '../replica.js';

const OWNER = { apiVersion: 'batch/v1', kind: 'Job', name: 'train', uid: 'job-uid-1', controller: true };
const APP = 'job/train/job-uid-';
const MINUTE = 60_000;
const condition = (type, more = {}) => ({ conditions: [{ type, status: 'True', ...more }] });
const exited = (exitCode, reason = 'Error') => ({
  phase: 'Failed',
  containerStatuses: [{ name: 'main', state: { terminated: { exitCode, reason } } }],
});

async function setUp(options = {}) {
  const parts = replica(options);
  const { cluster, time, clock, runtime, logs } = parts;
  const job: any = { object: { metadata: { uid: OWNER.uid }, status: {} }, reads: 0 };
  cluster['getJob'] = async () => {
    job.reads++;
    if (job.object instanceof ApiError) throw job.object;
    return job.object;
  };
  const now = () => new Date(Math.floor(clock.now() / 1000) * 1000).toISOString();
  const edit = async (name, status, metadata = {}) => {
    const old = cluster.get('pods', name);
    cluster.put('pods', { ...old, metadata: { ...old.metadata, ...metadata }, status: { ...old.status, ...status } });
    await time.advance(10);
  };
  const create = async (name, { owner = OWNER, labels = {}, annotations = {}, ...options }: any = {}) => {
    const made: any = pod(name, options);
    Object.assign(made.metadata, { creationTimestamp: now(), labels, ownerReferences: owner ? [owner] : [] });
    Object.assign(made.metadata.annotations, annotations);
    cluster.put('pods', made);
    await time.advance(100);
  };
  const run = async (name, options?) => {
    await create(name, options);
    parts.schedule(name);
    await time.advance(100);
    const conditions = [{ type: 'PodScheduled', status: 'True', lastTransitionTime: now() }];
    await edit(name, { phase: 'Running', conditions });
  };
  const remove = async (name) => {
    await edit(name, {}, { deletionTimestamp: now() });
    // It exits with 0 when it is told to stop.
    if (cluster.get('pods', name).spec.nodeName) await edit(name, { phase: 'Succeeded' });
    cluster.delete('pods', name);
    await time.advance(10);
  };
  const finished = () => logs.filter(({ message }) => message === 'finished');
  runtime.start();
  await time.advance(10);
  return { ...parts, job, create, run, edit, remove, finished, book: runtime.records.book };
}

const GONE = new ApiError(404, '404 not found');

describe('a Job', () => {
  it('has one record, for one read, with its waits, nodes and hours', async () => {
    const { time, job, run, edit, finished, schedule, create } = await setUp();
    await run('a', { requests: { cpu: '4' } });
    await create('b', { requests: { cpu: '2' } });
    await time.advance(15 * MINUTE);
    await edit('a', { phase: 'Succeeded' });
    await time.advance(100);
    schedule('b');
    await time.advance(100);
    const lastTransitionTime = new Date(time.now()).toISOString();
    await edit('b', { conditions: [{ type: 'PodScheduled', status: 'True', lastTransitionTime }] });
    await time.advance(30 * MINUTE);
    expect([finished(), job.reads]).toEqual([[], 0]);
    await edit('b', { phase: 'Succeeded' });
    job.object.status = condition('Complete');
    await time.advance(10 * MINUTE);
    expect(job.reads).toBe(1);
    expect(finished()).toMatchObject([
      { name: APP, job: 'train', queue: 'root.a', user: 'ns/default', outcome: 'succeeded', nodes: ['n1'] },
    ]);
    expect(finished()[0]).toMatchObject({ pods: { succeeded: 2 }, longestWait: 900, cpuHours: expect.closeTo(2, 2) });
  });

  it.each([
    ['at once', 0],
    ['once its controller has caught up', 20_000],
  ])('costs no read if the watch shows it finished %s', async (_, lag) => {
    const { time, job, run, edit, finished, cluster } = await setUp();
    const metadata = { name: OWNER.name, namespace: 'ns', uid: OWNER.uid };
    const show = (status) => cluster.put('jobs', { metadata, spec: { template: {} }, status });
    await run('a');
    show({ active: 1, failed: 1 });
    await edit('a', exited(1));
    await time.advance(lag);
    expect(finished()).toEqual([]);
    show(condition('Failed', { reason: 'BackoffLimitExceeded' }));
    await time.advance(MINUTE);
    expect([finished(), job.reads]).toMatchObject([[{ outcome: 'failed', cause: 'BackoffLimitExceeded' }], 0]);
  });

  it('is not finished while it backs off, however long, and is read less and less often', async () => {
    const { time, job, run, edit, finished, book } = await setUp();
    await run('a');
    await edit('a', exited(137, 'OOMKilled'));
    await time.advance(30 * MINUTE);
    expect([finished(), book.job('ns', 'train')?.pause]).toEqual([[], 'between-pods']);
    expect(job.reads).toBeLessThan(16);
    await run('b');
    await edit('b', { phase: 'Succeeded' });
    job.object.status = condition('Complete');
    await time.advance(3000);
    const lastFailure = { pod: 'a', cause: 'container main exited with code 137 (OOMKilled)' };
    expect(finished()).toMatchObject([{ outcome: 'succeeded', pods: { succeeded: 1, failed: 1 }, lastFailure }]);
  });

  it.each([
    ['fails at its deadline', condition('Failed', { reason: 'DeadlineExceeded' }), 'failed'],
    ['is deleted', GONE, 'deleted'],
    ['is made again under its name', { uid: 'another' }, 'deleted'],
  ])('that %s between pods has that outcome', async (_, change: any, outcome) => {
    const { time, job, run, edit, finished } = await setUp();
    await run('a');
    await edit('a', exited(1));
    await time.advance(5000);
    if (change.conditions) job.object.status = change;
    else job.object = change.uid ? { metadata: change } : change;
    await time.advance(MINUTE);
    expect(finished()).toMatchObject([{ outcome }]);
  });

  it.each([
    ['succeeded', { phase: 'Succeeded' }],
    ['failed', exited(1)],
  ])('that %s, and is deleted at once by its TTL, is judged by its pods', async (outcome, status) => {
    const { time, job, run, edit, remove, finished } = await setUp();
    await Promise.all([await run('a'), await run('b')]);
    // The controller is behind at the first read.
    job.object.status = { active: 2 };
    await edit('a', status);
    await (outcome === 'failed' ? remove('b') : edit('b', status));
    await time.advance(3000);
    job.object = GONE;
    await time.advance(MINUTE);
    expect(finished()).toMatchObject([{ outcome }]);
  });

  it('that is deleted while it waits never started, and one that is suspended has not finished', async () => {
    const { time, job, create, remove, finished, book } = await setUp();
    await create('a', { requests: { cpu: '6' } });
    await time.advance(MINUTE);
    job.object.spec = { suspend: true };
    await remove('a');
    await time.advance(MINUTE);
    expect([finished(), book.job('ns', 'train')?.pause]).toEqual([[], 'suspended']);
    job.object = GONE;
    await time.advance(5 * MINUTE);
    expect(finished()).toMatchObject([{ outcome: 'deleted', startedAt: undefined, pods: { deleted: 1 }, cpuHours: 0 }]);
  });

  it('that is a gang, and is deleted while it runs, has finished though its room is kept for replacements', async () => {
    const { time, job, cluster, create, schedule, remove, finished } = await setUp();
    for (const name of ['a', 'b']) await create(name, { annotations: { 'bobbin.io/gang-size': '2' } });
    for (const name of ['a', 'b']) schedule(name);
    await time.advance(1000);
    expect(cluster.get('pods', 'b').spec.nodeName).toBe('n1');
    job.object = GONE;
    for (const name of ['a', 'b']) await remove(name);
    await time.advance(3000);
    expect(finished()).toMatchObject([{ outcome: 'deleted', pods: { deleted: 2 } }]);
  });

  it('that cannot be read is judged by its pods in the end', async () => {
    const { time, job, run, edit, finished } = await setUp();
    job.object = new ApiError(403, '403 forbidden');
    await run('a');
    await edit('a', { phase: 'Succeeded' });
    await time.advance(5 * MINUTE);
    expect(finished()).toEqual([]);
    await time.advance(15 * MINUTE);
    expect(finished()).toMatchObject([{ outcome: 'succeeded' }]);
  });

  it('within a larger application is explained by itself, and listed with the rest', async () => {
    const { time, job, run, edit, finished, book } = await setUp();
    const annotations = { 'bobbin.io/app': 'sweep' };
    await run('a', { annotations });
    await run('b', { annotations, owner: null });
    await edit('a', { phase: 'Succeeded' });
    job.object.status = condition('Complete');
    await time.advance(5 * MINUTE);
    expect([finished(), book.job('ns', 'train')?.outcome]).toEqual([[], 'succeeded']);
    await edit('b', exited(1));
    await time.advance(2 * MINUTE);
    expect(finished()).toMatchObject([{ name: 'sweep', outcome: 'failed', pods: { succeeded: 1, failed: 1 } }]);
    expect(book.finished()).toHaveLength(1);
  });
});

describe('another application', () => {
  const owner = { apiVersion: 'example.com/v1', kind: 'Flow', name: 'flow', uid: 'flow-uid', controller: true };

  it('that is one bare pod has finished with it, and an unmanaged pod has no record', async () => {
    const { run, create, edit, finished, book } = await setUp();
    await run('bare', { owner: null });
    await create('other', { owner: null, queue: '', nodeName: 'n1' });
    for (const name of ['bare', 'other']) await edit(name, { phase: 'Failed', reason: 'DeadlineExceeded' });
    expect(finished()).toMatchObject([{ name: 'pod/bare', lastFailure: { cause: 'it reached its time limit' } }]);
    expect(book.pod('ns', 'other')).toBeUndefined();
  });

  it('outlasts a gap between its steps, and a retry makes good a failure', async () => {
    const { time, run, edit, finished } = await setUp();
    await run('try-1', { owner });
    await edit('try-1', exited(1));
    await time.advance(50_000);
    await run('try-2', { owner });
    await edit('try-2', { phase: 'Succeeded' });
    await time.advance(2 * MINUTE);
    expect(finished()).toMatchObject([{ outcome: 'succeeded', pods: { failed: 1, succeeded: 1 } }]);
  });

  it("has its driver's outcome, though the workers are deleted after it", async () => {
    const { time, run, edit, remove, finished } = await setUp();
    const role = (name) => ({ owner: null, labels: { 'spark-app-selector': 'etl', 'spark-role': name } });
    await run('driver', role('driver'));
    await run('executor', role('executor'));
    await edit('driver', { phase: 'Succeeded' });
    await remove('executor');
    await time.advance(3000);
    expect(finished()).toMatchObject([{ name: 'spark/etl', outcome: 'succeeded', pods: { succeeded: 1, deleted: 1 } }]);
  });
});

describe('a pod', () => {
  it('is counted once, whatever is written on it later and however often it is listed', async () => {
    const { time, cluster, run, edit, finished } = await setUp();
    await run('bare', { owner: null });
    await edit('bare', { phase: 'Succeeded' });
    await edit('bare', {}, { labels: { seen: 'yes' } });
    cluster.whileWatchIsDown('pods', () => cluster.put('nodes', node('n2')));
    await time.advance(MINUTE);
    cluster.delete('pods', 'bare');
    await time.advance(MINUTE);
    expect(finished()).toHaveLength(1);
  });

  it('that goes while the watch is broken is counted', async () => {
    const { time, cluster, run, finished } = await setUp();
    await run('bare', { owner: null });
    cluster.whileWatchIsDown('pods', () => cluster.delete('pods', 'bare'));
    await time.advance(MINUTE);
    expect(finished()).toMatchObject([{ outcome: 'deleted' }]);
  });

  it.each([
    ['EvictionByEvictionAPI', 'a drain'],
    ['PreemptionByScheduler', 'preempted'],
  ])('that another evicts (%s) says so, without the message', async (reason, words) => {
    const { run, edit, remove, book } = await setUp();
    await run('a');
    await edit('a', condition('DisruptionTarget', { reason, message: 'for rival/secret' }));
    await remove('a');
    expect(book.pod('ns', 'a')?.end).toMatchObject({ outcome: 'evicted', cause: expect.stringContaining(words) });
    expect(JSON.stringify(book.save(0))).not.toContain('secret');
  });

  it('has a bounded record, whatever its status and its owner say', async () => {
    const { run, edit, book } = await setUp();
    await run('a', { owner: { ...OWNER, apiVersion: 'x'.repeat(100_000) } });
    await edit('a', { phase: 'Failed', reason: 'Odd', message: 'y'.repeat(100_000) });
    expect(book.pod('ns', 'a')?.end.outcome).toBe('failed');
    expect(JSON.stringify(book.save(0)).length).toBeLessThan(3000);
  });
});

it('hands on to the next process what it saved, which counts each later ending once', async () => {
  const records = { namespace: 'bobbin', name: 'records' };
  let data = {};
  const configMap = { binaryData: async () => data, applyBinaryData: async (_, given) => void (data = given) };
  const first = await setUp({ records, prepare: (cluster) => Object.assign(cluster, configMap) });
  await first.run('bare', { owner: null });
  for (const name of ['a', 'b']) await first.run(name);
  for (const name of ['bare', 'a']) await first.edit(name, { phase: 'Succeeded' });
  await first.runtime.saveHistory();
  first.runtime.stop();
  // The Job controller takes its finalizer off the one, and the other ends while nobody leads.
  await first.edit('a', {}, { finalizers: [] });
  await first.edit('b', exited(1));

  const prepare = (cluster) => {
    Object.assign(cluster, configMap);
    for (let version = 0; version < 100; version++) cluster.put('nodes', node('n1'));
    for (const name of ['bare', 'a', 'b']) cluster.put('pods', first.cluster.get('pods', name));
  };
  const second = await setUp({ records, prepare });
  second.job.object.status = condition('Failed', { reason: 'BackoffLimitExceeded' });
  // Compression takes real time, so the virtual clock goes in steps.
  await expect.poll(() => second.time.advance(1000).then(second.finished), { interval: 5 }).toHaveLength(1);
  expect(second.book.finished()).toMatchObject([
    { name: 'pod/bare', pods: { succeeded: 1 } },
    { name: APP, outcome: 'failed', cause: 'BackoffLimitExceeded', pods: { succeeded: 1, failed: 1 } },
  ]);
});
