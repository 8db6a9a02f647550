import { describe, expect, it, onTestFinished } from 'vitest';
import { statusRouter } from '../../../src/http/status/router.js';
import { busyScheduler, crowdedScheduler, GI, listen, NOW, pod, pooledScheduler } from './fixture.js';

async function serve(scheduler = crowdedScheduler()) {
  const { url, close } = await listen(statusRouter(scheduler, { now: () => NOW }));
  onTestFinished(close);
  const get = async (path): Promise<any> => (await fetch(`${url}/api/v1/${path}`)).json();
  return { get, names: async (path) => (await get(path)).items.map(({ name, user }) => name ?? user).join(' ') };
}

describe('applications', () => {
  it('sum up their pods', async () => {
    expect((await (await serve()).get('apps?queue=eng.ml')).items).toEqual([
      {
        ...{ namespace: 'team', name: 'train', queue: 'root.eng.ml', user: 'team/default', reason: 'queue-max' },
        ...{ runningPods: 1, waitingPods: 3, createdAt: '2026-03-01T11:59:00.000Z', opportunistic: {} },
        ...{ allocated: { cpu: 4, memory: GI, pods: 1 }, pending: { cpu: 4.5, memory: 3 * GI, pods: 3 } },
      },
    ]);
  });

  it("add up to the root queue's allocation, as users do", async () => {
    const { get } = await serve();
    const [root] = (await get('queues')).items;
    for (const { items } of [await get('apps'), await get('users')]) {
      for (const part of ['allocated', 'opportunistic']) {
        expect(items.reduce((total, item) => total + (item[part].cpu ?? 0), 0)).toBe(root[part].cpu);
      }
    }
  });

  it('count only their pods in a partition, if one is given', async () => {
    const { get, names } = await serve(pooledScheduler());
    const held = async (path) =>
      (await get(path)).items.map(({ name, user, allocated }) => [name ?? user, allocated.cpu]);
    expect(await held('apps?state=running')).toEqual([
      ['train', 6],
      ['render', 1],
    ]);
    expect(await held('apps?state=running&partition=gpu')).toEqual([
      ['train', 2],
      ['render', 1],
    ]);
    expect(await held('users?partition=')).toEqual([['team/default', 4]]);
    expect(await names('apps?partition=typo')).toBe('stray');
  });

  it('give the worst state of their gangs', async () => {
    const [{ gang }] = (await (await serve()).get('apps?search=mpi')).items;
    expect(gang).toEqual({ state: 'healing', members: 1, size: 5, count: 2 });
  });

  it.each([
    ['apps', 'train spark mpi scrap stray'],
    ['apps?sort=allocated&resource=memory', 'spark mpi train scrap stray'],
    ['apps?sort=opportunistic&limit=1', 'scrap'],
    ['apps?sort=pending&limit=2', 'train mpi'],
    ['apps?sort=name&reverse=true', 'train stray mpi spark scrap'],
    ['apps?sort=name&offset=3&limit=5', 'stray train'],
    ['apps?offset=9', ''],
    ['apps?namespace=data&queue=&state=', 'spark scrap'],
    ['apps?queue=root.engine', ''],
    ['apps?queue=ml', 'train'],
    ['apps?state=waiting', 'train mpi stray'],
    ['apps?user=data/worker', 'spark'],
    ['apps?search=WORKER+etl', 'spark'],
    ['users', 'team/default data/worker data/default'],
    ['users?queue=eng.etl&sort=user', 'data/default data/worker team/default'],
    ['users?state=waiting', 'team/default'],
    ['pods?state=running&search=spark', 'driver executor-1 executor-2'],
    ['pods?state=running&search=node-1', 'running'],
    ['pods?state=all&app=train&namespace=team&offset=1&limit=2', 'train-1 train-2'],
    ['pods?state=running&user=data/default&node=node-2', 'driver scrap'],
    ['pods?search=spark', ''],
  ])('%s gives "%s"', async (path, names) => {
    expect(await (await serve()).names(path)).toBe(names);
  });

  it("charge each of an application's users its own pods", async () => {
    const { items } = await (await serve()).get('users?namespace=data');
    expect(items).toMatchObject([
      { user: 'data/worker', apps: 1, runningPods: 2, allocated: { cpu: 2 }, queues: ['root.eng.etl'] },
      { user: 'data/default', apps: 2, runningPods: 2, allocated: { cpu: 1 }, opportunistic: { cpu: 1 } },
    ]);
  });

  it.each([
    ['apps?sort=size', 'sort must be one of allocated'],
    ['users?sort=queue', 'sort must be one of allocated'],
    ['users?by=x', 'unknown parameter by; valid: search'],
    ['apps?queue=en', 'no queue is named "en"'],
    ['apps?limit=50001', 'from 0 to 50000'],
    ['apps?offset=-1', 'offset must be a whole number'],
    ['jobs/team/nobody', 'job team/nobody has no pod'],
    ['jobs/data/train', 'job data/train has no pod'],
  ])('%s is refused', async (path, error) => {
    expect(await (await serve()).get(path)).toEqual({ error: expect.stringContaining(error) });
  });

  it('are read in slices, between which the thread is free', async () => {
    const scheduler = busyScheduler();
    for (let index = 0; index < 5000; index++) scheduler.setPod(pod(`p-${index}`, 'ml', 1, { app: `a-${index}` }));
    const seen = new Set<number>();
    let turn = 0;
    const ticker = setInterval(() => turn++);
    onTestFinished(() => clearInterval(ticker));
    const brief = scheduler.brief.bind(scheduler);
    scheduler.brief = (uid) => (seen.add(turn), brief(uid));
    const { total, items } = await (await serve(scheduler)).get('apps?offset=4990');
    expect([total, items.length, seen.size > 1]).toEqual([5002, 12, true]);
  });
});
