import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { nodes, pod, pods, until } from '../harness/index.js';
import { withDisk } from '../harness/storage.js';
import { eventually, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const config = { reservations: { after: '200ms' }, queues: [{ name: 'a' }, { name: 'b' }] };

describe('two gangs whose pods arrive in turns, with room for one and a half,', () => {
  it.each([
    ['gated', true],
    ['with no webhook', false],
  ])('run one after the other, %s', async (_, webhook) => {
    await stage.open({ webhook, nodes: nodes('node', 3, { cpu: 4 }), config });
    const gang = (app: string, queue: string) =>
      pods(app, 4, { queue, app, gangSize: 4, cpu: 2, spec: { schedulerName: 'bobbin' } });
    const [left, right] = [gang('left', 'a'), gang('right', 'b')];
    const arrivals = left.flatMap((member, index) => [member, right[index]]);
    await cluster.create(arrivals.slice(0, 6));
    expect((await stage.waitsFor(right[2], 'gang-incomplete')).message).toContain('3 of 4 pods present');
    await stage.settlesAt('', 0);

    await cluster.create(arrivals.slice(6));
    await stage.settlesAt('', 4);
    const [first, second] = stage.history.bindings('left').length > 0 ? [left, right] : [right, left];
    for (const member of first) await cluster.finish(await stage.whenBound(member));
    for (const member of second) await stage.whenBound(member);
  });
});

describe('two gangs that each need the whole cluster', () => {
  it('do not split the room as it frees, node by node', async () => {
    await stage.open({ nodes: nodes('node', 4, { cpu: 2 }), config });
    const holders = await cluster.create(pods('holder', 4, { queue: 'a', cpu: 2 }));
    await cluster.bound('holder');
    const gang = (app: string, queue: string) => pods(`gang-${app}`, 4, { queue, app, gangSize: 4, cpu: 2, life: 300 });
    const right = gang('right', 'b');
    await cluster.create(gang('left', 'a').flatMap((member, index) => [member, right[index]]));
    await stage.hasWaiting(8);

    for (const holder of holders) {
      await sleep(300);
      expect(stage.history.bindings('gang')).toEqual([]);
      await cluster.finish(holder);
    }
    await eventually(() => stage.history.bindings('gang')).toHaveLength(8);
    const firstFour = stage.history.bindings('gang').slice(0, 4);
    expect(new Set(firstFour.map(({ name }) => name.split('-')[1])).size).toBe(1);
  });
});

describe('a gang', () => {
  it("gathers room on several nodes for members of different sizes, ahead of its queue's later pods", async () => {
    await stage.open({ nodes: nodes('node', 2), config });
    const holders = await cluster.create(pods('holder', 4, { queue: 'b', cpu: 4 }));
    await cluster.bound('holder');
    const member = (cpu: number, index: number) => pod(`gang-${index}`, { queue: 'a', app: 'g', gangSize: 4, cpu });
    await cluster.create([2, 3, 5, 6].map(member));
    await eventually(() => stage.gauge('reserved', 'root.a')).toBe(16);
    // Services, since pods that should end in time would be backfilled.
    await cluster.create(pods('later', 4, { queue: 'a', spec: { restartPolicy: 'Always' } }));

    for (const holder of holders.slice(1)) await cluster.finish(holder);
    await stage.settlesAt('gang', 0);
    await cluster.finish(holders[0]);
    await stage.settlesAt('gang', 4);
    expect(stage.history.bindings('later')).toEqual([]);
  });

  it('binds no member when kube-scheduler cannot place one, and holds up nobody', async () => {
    await stage.open({ nodes: nodes('node', 2), config: { ...config, grants: { lapseAfter: '2s' } } });
    // Three pods that want one disk cannot share two nodes, and only kube-scheduler knows it.
    const members = pods('gang', 3, { queue: 'a', app: 'g', gangSize: 3, cpu: 4 });
    await cluster.create(members.map(withDisk));
    await eventually(() => stage.gauge('allocated', 'root.a')).toBe(12);
    await cluster.create(pods('other', 2, { queue: 'b', cpu: 8 }));
    await stage.settlesAt('other', 2);
    expect(stage.history.bindings('gang')).toEqual([]);
  });

  it("starts once it can, though kube-scheduler's back-off after a failed /bind outlasts its grants", async () => {
    await stage.open({
      nodes: nodes('node', 2),
      config: { ...config, grants: { lapseAfter: '1s', backoff: '1s', maxBackoff: '1s' } },
      editScheduler: (scheduler) => Object.assign(scheduler, { podInitialBackoffSeconds: 5, podMaxBackoffSeconds: 5 }),
    });
    const members = pods('gang', 3, { queue: 'a', app: 'g', gangSize: 3, cpu: 4 });
    await cluster.create(members.map(withDisk));
    await eventually(() => stage.bobbin.metric('bobbin_grants_lapsed_total')).toBeGreaterThan(0);
    await cluster.create(nodes('late', 1));
    await until('every member to be bound', () => stage.history.bindings('gang').length === 3, { timeout: 60_000 });
  });

  it('is told when it can never fit its queue or the nodes, and reserves nothing', async () => {
    const queues = [{ name: 'a', max: { cpu: 4 } }, { name: 'b' }];
    await stage.open({ nodes: nodes('node', 2), config: { ...config, queues } });
    const [capped] = await cluster.create(pods('capped', 3, { queue: 'a', app: 'capped', gangSize: 3, cpu: 2 }));
    const [huge] = await cluster.create(pods('huge', 3, { queue: 'b', app: 'huge', gangSize: 3, cpu: 6 }));
    expect((await stage.waitsFor(capped, 'gang-too-large')).message).toContain('can never fit queue root.a');
    expect((await stage.waitsFor(huge, 'gang-too-large')).message).toContain('can never fit the nodes');
    await stage.settlesAt('', 0);
    expect(await stage.bobbin.metric('bobbin_reservations_total')).toBe(0);
  });

  it('has a failed member replaced alone, across a restart', async () => {
    await stage.open({ nodes: nodes('node', 2), config });
    const member = { queue: 'a', app: 'g', gangSize: 4 };
    await cluster.create(pods('gang', 4, member));
    const [done, broken] = await cluster.bound('gang');
    await cluster.finish(done);
    await cluster.finish(broken, 'Failed');
    await stage.bobbin.replica.restart();
    await stage.place(pod('replacement', member));
  });
});

describe('a gang of 500', () => {
  it('waits for its last member, and then starts whole', async () => {
    await stage.open({ nodes: nodes('node', 10, { cpu: 50 }), config });
    const [last, ...others] = pods('large', 500, { queue: 'a', app: 'large', gangSize: 500, cpu: 1 });
    await cluster.createAtOnce(others);
    await stage.hasWaiting(499);
    expect(stage.history.bindings('large')).toEqual([]);
    await cluster.create(last);
    await until('every member to be bound', () => stage.history.bindings('large').length === 500, { timeout: 120_000 });
  });
});
