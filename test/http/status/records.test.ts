import { describe, expect, it, onTestFinished } from 'vitest';
import { statusRouter } from '../../../src/http/status/router.js';
import { RecordBook } from '../../../src/runtime/records/book.js';
import { ENDED_AT, ending } from '../../runtime/records/endings.js';
import { crowdedScheduler, listen, NOW } from './fixture.js';

const THEIRS = /secret/;
const evictedFor = (preemptor) => ({
  outcome: 'evicted' as const,
  at: '2026-03-01T11:58:00.000Z',
  preemptor,
  preemptorQueue: 'root.b',
});
const ofJob = (name, uid) => ({ app: `job/${name}/${uid}`, owner: { apiVersion: 'batch/v1', kind: 'Job', name, uid } });

async function serve() {
  const [core, book] = [crowdedScheduler(), new RecordBook()];
  let endedAt = ENDED_AT;
  const end = (name, more, outcome?) => {
    for (const record of book.add(ending(name, { endedAt: endedAt++, ...more }))) book.put({ ...record, outcome });
  };
  end('first-run', ofJob('train', 'old'), 'failed');
  end('victim', { ...ofJob('done', 'd'), end: evictedFor('secret-ns/secret-pod') }, 'succeeded');
  end('secret-pod', { namespace: 'secret-ns', user: 'secret-ns/default', queue: 'root.gone' }, 'succeeded');
  end('train-1', { ...ofJob('train', 'j'), uid: 'earlier', end: evictedFor('secret-ns/secret-pod') });
  end('pause-1', { ...ofJob('pause', 'p'), end: evictedFor('team/urgent') });
  book.noteEviction('uid-running', evictedFor('secret-ns/secret-pod'));
  core.setPod({ ...core.podSpec('uid-running')!, version: 9, terminatesAt: NOW + 30_000 });
  const { url, close } = await listen(statusRouter(core, { records: { book, storage: 'saved' } }));
  onTestFinished(close);
  const text = async (path) => (await fetch(`${url}/api/v1/${path}`)).text();
  return { text, get: async (path) => JSON.parse(await text(path)) };
}

it.each([
  ['', ['pod/secret-pod', 'job/done/d', 'job/train/old']],
  ['reverse=true&limit=1', ['job/train/old']],
  ['outcome=failed', ['job/train/old']],
  ['queue=ml&search=DONE', ['job/done/d']],
  ['queue=gone', ['pod/secret-pod']],
  ['queue=root&user=secret-ns/default', ['pod/secret-pod']],
])('lists the finished applications for ?%s', async (query, names) => {
  const { get } = await serve();
  expect((await get(`records?${query}`)).items.map(({ name }) => name)).toEqual(names);
});

it('names the outcomes when given another', async () => {
  const { get } = await serve();
  expect((await get('records?outcome=ok')).error).toBe('outcome must be one of succeeded, failed, evicted, deleted');
});

it('explains a Job with its own past, and not with that of an earlier Job of its name', async () => {
  const { get } = await serve();
  expect(await get('jobs/team/train')).toMatchObject({ state: 'running', past: { name: 'job/train/j' } });
  expect((await get('jobs/team/train')).stopping).toMatchObject({ pods: 1, pod: 'running', outcome: 'evicted' });
  expect(await get('jobs/team/pause')).toMatchObject({ state: 'between-pods', runningPods: 0, past: { cpuHours: 1 } });
  expect(await get('jobs/team/done')).toMatchObject({ state: 'succeeded', past: { longestWait: 60 } });
});

it('explains a pod that has ended, one that is stopping, and one that has the name of an ended one', async () => {
  const { get } = await serve();
  const evicted = { outcome: 'evicted', preemptor: 'secret-ns/secret-pod' };
  expect(await get('pods/team/victim')).toMatchObject({ state: 'ended', end: evicted, size: { cpu: 1 } });
  expect(await get('pods/team/running')).toMatchObject({ state: 'bound', end: evicted });
  expect(await get('pods/team/train-1')).toMatchObject({ state: 'pending', previous: evicted });
});

describe("a namespace's view", () => {
  const paths = [
    'records',
    'jobs/team/done',
    'jobs/team/train',
    'pods/team/victim',
    'pods/team/running',
    'pods/team/train-1',
  ];

  it.each(paths)('gives the queue of a preemptor, and no name of another namespace, in %s', async (path) => {
    const { text } = await serve();
    expect(await text(path)).toMatch(THEIRS);
    const own = await text(`namespaces/team/${path.replace('/team/', '/')}`);
    expect(own).toContain('"preemptorQueue":"root.b"');
    expect(own).not.toMatch(THEIRS);
  });

  it('names its own preemptor, and finds nothing of another namespace', async () => {
    const { get } = await serve();
    expect((await get('namespaces/team/pods/pause-1')).end.preemptor).toBe('team/urgent');
    for (const query of ['namespace=secret-ns', 'search=secret'])
      expect((await get(`namespaces/team/records?${query}`)).total).toBe(0);
    expect((await get('namespaces/team/pods/secret-pod')).error).toContain('does not exist');
  });
});
