import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/config/load.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import { leaderWorkerFamily, leaderWorkerSet, member, object } from '../kube/adoption/workloads.js';
import { configOf, pod, replica } from './replica.js';

const [JOBS, SETS, GROUPS] = ['jobs', 'statefulsets.v1.apps', 'podgroups.v1beta1.scheduling.volcano.sh'];
const settings = (more) =>
  parseConfig(`${configOf('{ name: a }, { name: b }')}\ndefaultQueue: b\n${more}`, 'test.yaml').settings;
const template = { spec: { containers: [] } };
const job = (parallelism, metadata = {}) => object('batch/v1', 'Job', 'j', { parallelism, template }, metadata);
const statefulSet = object('apps/v1', 'StatefulSet', 's', { replicas: 3, podManagementPolicy: 'Parallel' });
const labelled = job(2, { labels: { 'kueue.x-k8s.io/queue-name': 'a' } });
const AUTO = { 'bobbin.io/queue': 'a', 'bobbin.io/gang-size': 'auto' };
const STAMPS = {
  'bobbin.io/charged-queue': 'root.a',
  'bobbin.io/charged-class': 'guaranteed',
  'bobbin.io/charged-user': 'default/default',
  'bobbin.io/charged-app': 'job/j/uid-j',
};

function memberOf(owner, name, annotations: object = AUTO, spec = {}) {
  const { metadata, ...rest } = pod(name, spec);
  return { ...rest, metadata: { ...metadata, ...member(owner, name, {}, annotations) } };
}
const running = (name) =>
  memberOf(job(1), name, { ...AUTO, ...STAMPS }, { nodeName: 'n1', schedulingGates: undefined });

async function open(config = '', fill?) {
  const parts = replica();
  const { cluster, runtime, time } = parts;
  const lists: string[] = [];
  const faults = new Map<string, number>();
  const list = cluster.list.bind(cluster);
  cluster.list = async (resource) => {
    lists.push(resource);
    if (faults.has(resource)) throw new ApiError(faults.get(resource)!, 'no');
    return list(resource);
  };
  runtime.configure(settings(config));
  fill?.(cluster);
  runtime.start();
  await time.advance(3100);
  const put = async (resource, ...objects) => {
    for (const each of objects) cluster.put(resource, each);
    await time.advance(100);
  };
  const explain = (name) => runtime.core.explain('default', name);
  return { ...parts, lists, faults, put, explain };
}

describe('owners', () => {
  it('are not read until a pod needs one, and Jobs not a second time', async () => {
    const { lists, put } = await open();
    await put('pods', memberOf(statefulSet, 'p', { 'bobbin.io/queue': 'a' }), memberOf(job(2), 'r'));
    expect(lists.filter((resource) => resource.includes('.'))).toEqual([]);
    await put('pods', memberOf(statefulSet, 'q'));
    expect(lists.filter((resource) => resource.includes('.'))).toEqual([SETS]);
  });

  it('may come after their pods, and may shrink to the pods that there are', async () => {
    const { put, explain } = await open();
    await put('pods', memberOf(job(3), 'p'), memberOf(job(3), 'q'));
    expect(explain('p')?.refusal).toEqual({ kind: 'no-owner', owner: 'Job j' });
    await put(JOBS, job(3));
    expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 3, present: 2 });
    await put(JOBS, job(2));
    expect([explain('p')?.state, explain('q')?.state]).toEqual(['granted', 'granted']);
  });

  it('make a gang of a pod that ran alone when they grow', async () => {
    const { put, explain } = await open('', (cluster) => [
      cluster.put(JOBS, job(1)),
      cluster.put('pods', running('p')),
    ]);
    await put(JOBS, job(3));
    await put('pods', memberOf(job(3), 'q'), memberOf(job(3), 'r'));
    expect([explain('q')?.state, explain('r')?.state]).toEqual(['granted', 'granted']);
  });

  it.each(['auto', '4'])('vouch for deleted members of a gang of %s that succeeded before the start', async (size) => {
    const sized = { ...AUTO, 'bobbin.io/gang-size': size };
    const { put, explain } = await open('', (cluster) => {
      cluster.put(JOBS, { ...job(4), status: { succeeded: 2, active: 2 } });
      cluster.put('pods', memberOf(job(4), 'p', sized));
    });
    expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 4, present: 3 });
    await put('pods', memberOf(job(4), 'q', sized));
    expect(explain('p')?.state).toBe('granted');
  });

  it("may count a rollout's old pods only after its first new pod was seen", async () => {
    const { put, explain } = await open('', (cluster) => cluster.put(SETS, statefulSet));
    await put('pods', memberOf(statefulSet, 'p'));
    expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 3, present: 1 });
    await put(SETS, { ...statefulSet, status: { replicas: 3, updatedReplicas: 1, readyReplicas: 2 } });
    expect(explain('p')?.state).toBe('granted');
  });

  it('keep a pod that the webhook missed out of the default queue until they are seen', async () => {
    const { put, explain } = await open('adopt: { from: [kueue] }');
    await put('pods', memberOf(labelled, 'p', {}));
    expect(explain('p')?.refusal?.kind).toBe('no-owner');
    await put(JOBS, labelled);
    expect(explain('p')).toMatchObject({ queue: 'root.a', state: 'granted' });
  });

  it('are read for running pods when adopt is switched on, and no longer when it is switched off', async () => {
    const { runtime, time, allocated } = await open('', (cluster) => {
      cluster.put(JOBS, labelled);
      cluster.put('pods', memberOf(labelled, 'p', {}, { queue: '', nodeName: 'n1' }));
    });
    for (const [config, cpu] of [
      ['adopt: { from: [kueue] }', 1],
      ['', 0],
    ] as const) {
      runtime.configure(settings(config));
      await time.advance(2000);
      expect((await allocated()) ?? 0).toBe(cpu);
    }
  });

  it('are fetched for a new pod if the watch is behind, and a failure pins nothing', async () => {
    const { cluster, runtime, faults } = await open('adopt: { from: [kueue] }');
    cluster.put('jobs.v1.batch', labelled);
    const created = memberOf(labelled, 'p', {}, { queue: '' });
    expect((await runtime.translate(created))?.pinned).toMatchObject({ 'bobbin.io/queue': 'a' });
    faults.set('jobs.v1.batch', 500);
    const failed = await runtime.translate(created);
    expect([failed?.isTaken, failed?.pinned, failed?.hold]).toEqual([false, {}, undefined]);
  });
});

it('a pod that needs its Job says so if Jobs may not be read', async () => {
  const { put, explain, faults, runtime } = await open();
  faults.set(JOBS, 403);
  runtime.configure(settings('adopt: { from: [kueue] }'));
  await put('pods');
  await put('pods', memberOf(job(2), 'p'));
  expect(explain('p')?.refusal).toEqual({ kind: 'no-owner', owner: 'Job j', unreadable: 'jobs.batch' });
});

describe("a Job's gang of a written size", () => {
  const four = { ...AUTO, 'bobbin.io/gang-size': '4', 'bobbin.io/app': 'g' };
  const jobAt = (name, parallelism, completions, status) => ({
    ...object('batch/v1', 'Job', name, { parallelism, completions, template }),
    status,
  });
  const membersOf = (owner, count, requests = { cpu: '1' }) =>
    Array.from({ length: count }, (_, index) => memberOf(owner, owner.metadata.name + index, four, { requests }));

  it.each([
    ['two indexes have failed', jobAt('j', 8, 8, { failedIndexes: '0,1' }), 6],
    ['its first wave has failed', jobAt('j', 4, 8, { failedIndexes: '0-3' }), 4],
    ['its first wave has succeeded', jobAt('j', 4, 8, { succeeded: 4 }), 4],
  ])('keeps its minimum while the Job can make it up, though %s', async (_, owner, count) => {
    const { put, explain } = await open('', (cluster) => cluster.put(JOBS, owner));
    await put('pods', ...membersOf(owner, count, { cpu: '4' }));
    expect(explain('j0')?.refusal).toMatchObject({ kind: 'gang-too-large', size: 4 });
  });

  it.each(['first', 'last'])('adds up over Jobs, with the one that has lost a member seen %s', async (order) => {
    const [ended, whole] = [jobAt('j', 2, 2, {}), jobAt('k', 2, 2, {})];
    const { put, explain } = await open('', (cluster) => [ended, whole].forEach((each) => cluster.put(JOBS, each)));
    const pods = [...membersOf(ended, 1), ...membersOf(whole, 2)];
    await put('pods', ...(order === 'first' ? pods : pods.reverse()));
    expect(explain('j0')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 4, present: 3 });
    await put(JOBS, { ...ended, status: { succeeded: 1 } });
    expect(['j0', 'k0', 'k1'].map((name) => explain(name)?.state)).toEqual(Array(3).fill('granted'));
  });

  it('is admitted with no read of the Job', async () => {
    const { runtime, lists } = await open();
    await runtime.translate(memberOf(job(4), 'p', four));
    expect(lists.filter((resource) => resource.includes('.'))).toEqual([]);
  });
});

it('a PodGroup whose CRD is missing holds up only its pods, until it comes', async () => {
  const { put, explain, faults, time, runtime } = await open('adopt: { from: [volcano] }');
  faults.set(GROUPS, 404);
  await put(JOBS, job(1));
  await put('pods', memberOf(job(1), 'p', { 'scheduling.k8s.io/group-name': 'g' }), memberOf(job(1), 'q', {}));
  expect(explain('p')?.refusal).toEqual({
    kind: 'no-owner',
    owner: 'PodGroup g',
    unreadable: 'podgroups.scheduling.volcano.sh',
  });
  expect([runtime.ready, explain('q')?.state]).toEqual([true, 'granted']);
  faults.clear();
  await time.advance(6000);
  expect(explain('p')?.refusal).toEqual({ kind: 'no-owner', owner: 'PodGroup g' });
  await put(GROUPS, object('scheduling.volcano.sh/v1beta1', 'PodGroup', 'g', { queue: 'a', minMember: 1 }));
  expect(explain('p')).toMatchObject({ queue: 'root.a', state: 'granted' });
});

it('a pod that another scheduler started is charged, though its PodGroup is gone', async () => {
  const keys = { 'scheduling.k8s.io/group-name': 'gone', 'volcano.sh/queue-name': 'a' };
  const started = { queue: '', nodeName: 'n1', schedulerName: 'volcano', schedulingGates: undefined };
  const { allocated } = await open('adopt: { from: [volcano], schedulerNames: [volcano] }', (cluster) =>
    cluster.put('pods', memberOf(job(1), 'p', keys, started)),
  );
  expect(await allocated()).toBe(1);
});

it('a pod that is made before its PodGroup still takes its size from its Job', async () => {
  const { put, explain } = await open('adopt: { from: [volcano] }');
  const keys = { 'scheduling.k8s.io/group-name': 'g', 'bobbin.io/gang-size': 'auto', 'bobbin.io/adopted': '{}' };
  await put(JOBS, job(2));
  await put('pods', memberOf(job(2), 'p', keys));
  await put(GROUPS, object('scheduling.volcano.sh/v1beta1', 'PodGroup', 'g', { queue: 'a' }));
  expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 2, present: 1 });
});

it('a work queue replaces no pod once one has succeeded, so the rest do not wait for any', async () => {
  const { put, explain } = await open();
  await put(JOBS, { ...job(4), status: { succeeded: 1, failed: 1, active: 2 } });
  await put('pods', memberOf(job(4), 'p'), memberOf(job(4), 'q'));
  expect([explain('p')?.state, explain('q')?.state]).toEqual(['granted', 'granted']);
});

it.each([
  ['first', 'pqr'],
  ['last', 'qrp'],
])("YuniKorn's task groups hold for a whole application when only its %s pod lists them", async (_, order) => {
  const { put, explain } = await open('adopt: { from: [yunikorn] }');
  const list = { 'yunikorn.apache.org/task-groups': '[{"name":"w","minMember":4}]' };
  const of = (name, app = 'x', group = 'w') =>
    memberOf(job(1), name, {
      'yunikorn.apache.org/app-id': app,
      'yunikorn.apache.org/task-group-name': group,
      ...(name === 'p' && list),
    });
  await put('pods', ...[...order].map((name) => of(name)), of('other', 'y'), of('unlisted', 'x', 'v'));
  expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 4, present: 3 });
  expect([explain('other')?.state, explain('unlisted')?.state]).toEqual(['granted', 'granted']);
  await put('pods', of('s'));
  expect([...'pqrs'].map((name) => explain(name)?.state)).toEqual(Array(4).fill('granted'));
});

it("YuniKorn's minimum counts placeholders, so a Job that never has that many pods starts with those that it has", async () => {
  const { put, explain } = await open('adopt: { from: [yunikorn] }');
  const keys = {
    'yunikorn.apache.org/task-group-name': 'w',
    'yunikorn.apache.org/task-groups': '[{"name":"w","minMember":8}]',
  };
  await put(JOBS, job(9));
  await put('pods', memberOf(job(9), 'p', keys));
  expect(explain('p')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 8, present: 1 });
  await put(JOBS, job(2));
  await put('pods', memberOf(job(2), 'q', keys));
  expect([explain('p')?.state, explain('q')?.state]).toEqual(['granted', 'granted']);
});

it('a leader that must start first does so once its set is seen', async () => {
  const { put, explain } = await open();
  const set = leaderWorkerSet('lws', 3, { startupPolicy: 'LeaderReady' });
  const [leader] = leaderWorkerFamily(set).pods;
  const { metadata, ...rest } = pod(leader.name);
  const annotations = { ...leader.annotations, ...AUTO };
  await put('pods', { ...rest, metadata: { ...metadata, ...leader, annotations } });
  expect(explain('lws-0')?.refusal).toMatchObject({ kind: 'gang-incomplete', size: 3 });
  await put('leaderworkersets.v1.leaderworkerset.x-k8s.io', set);
  expect(explain('lws-0')?.state).toBe('granted');
});

it('the pods of a deleted owner run on, or wait', async () => {
  const { put, explain, cluster, time, runtime } = await open('', (cluster) => {
    cluster.put(JOBS, job(3));
    cluster.put('pods', running('p'));
  });
  await put('pods', memberOf(job(3), 'q'));
  cluster.delete(JOBS, 'j');
  await time.advance(100);
  expect(runtime.core.podSpec(running('p').metadata.uid)).toMatchObject({ nodeName: 'n1', gangSize: undefined });
  expect(explain('q')?.refusal).toEqual({ kind: 'no-owner', owner: 'Job j' });
});

describe('a long list of pods', () => {
  /** Three pages of one pod each. Their owners take that long to list. Gives the seconds from the first page to each. */
  async function pagesWith(ownersTake: number) {
    const { cluster, runtime, time } = replica();
    const [asked, list]: [number[], any] = [[], cluster.list.bind(cluster)];
    cluster.list = async (resource, query?) => {
      if (resource === SETS) await new Promise<void>((done) => time.after(ownersTake, done));
      const page = await list(resource);
      if (resource !== 'pods') return page;
      const index = Number(query.next ?? 0);
      asked[index] = Math.round(time.monotonic() / 1000);
      return { ...page, items: [page.items[index]], next: index < 2 ? `${index + 1}` : undefined };
    };
    cluster.put(SETS, statefulSet);
    for (const name of 'pqr') cluster.put('pods', memberOf(statefulSet, name));
    runtime.configure(settings(''));
    runtime.start();
    await time.advance(25_000);
    return { pages: asked.map((at) => at - asked[0]), isReady: runtime.ready };
  }

  it('waits for the owners that its first pods need, so that the rest are read only once', async () => {
    expect(await pagesWith(2000)).toEqual({ pages: [0, 2, 2], isReady: true });
  });

  it('waits only once for owners that never come', async () => {
    expect(await pagesWith(3_600_000)).toEqual({ pages: [0, 15, 15], isReady: true });
  });
});
