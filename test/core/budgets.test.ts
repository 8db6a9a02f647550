import { describe, expect, it } from 'vitest';
import { periodOf } from '../../src/core/values/period.js';
import type { QueueSettings } from '../../src/core/values/settings.js';
import { cpus, GPU, nodeOf, type Overrides, percent, type Size } from './builders.js';
import { JobController } from './job-controller.js';
import { gpus, inPool, pools } from './pools/setups.js';
import { Rig } from './rig.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
/** The rig's clock starts on a Thursday. */
const MONDAY = 4 * DAY;
const OTHER = { queue: 'other' };

const budget = (hours: number, whenSpent: 'hold' | 'last' = 'hold') =>
  ({ budget: { hours: { cpu: hours * 1000 }, period: 'week', whenSpent } }) as const;
const config = (own: Partial<QueueSettings>, rest: Overrides = {}) => ({
  queues: [{ name: 'q', ...own }, { name: 'other' }],
  ...rest,
});
const cluster = (own: Partial<QueueSettings>, nodes: Size[] = [8], rest: Overrides = {}) =>
  new Rig(config(own, rest), nodes);
const usedBy = (rig: Rig, path = 'q') => rig.queue(path).budget!.used.cpu! / 1000;

it.each([
  ['month', '2028-02-29T23:59:59Z', '2028-02-01', '2028-03-01'],
  ['month', '2030-12-01T00:00:00Z', '2030-12-01', '2031-01-01'],
  ['month', '2100-03-01T00:00:00Z', '2100-03-01', '2100-04-01'],
  ['week', '2027-01-03T23:59:59Z', '2026-12-28', '2027-01-04'],
  ['week', '2027-01-04T00:00:00Z', '2027-01-04', '2027-01-11'],
] as const)('the %s of %s runs from %s to %s', (period, date, from, to) => {
  expect(periodOf(period, Date.parse(date))).toEqual({ from: Date.parse(from), to: Date.parse(to) });
});

describe('a budget under hold', () => {
  it.each(['guaranteed', 'opportunistic'] as const)('stops %s starts once spent, until it renews', (podClass) => {
    const rig = cluster(budget(4)).sample('n0', 0).add('a', 2, { class: podClass });
    rig.run(2 * HOUR - 1);
    expect(rig.queue().budget).toMatchObject({ state: 'open', renewsAt: MONDAY });
    rig.run(1).sample('n0', 0).add('b', 1, { class: podClass }).run(HOUR);
    expect([rig.bound(), usedBy(rig)]).toEqual([['a'], 6]);
    expect(rig.reason('b')).toMatchObject({ kind: 'budget-spent', queue: 'root.q', renewsAt: MONDAY });
    rig.remove('a').run(MONDAY - rig.now - 1);
    expect(rig.sample('n0', 0).run().bound()).toEqual([]);
    expect([rig.run(1).bound(), usedBy(rig)]).toEqual([['b'], 0]);
  });

  it('counts a pod that runs through the renewal in each period', () => {
    const rig = cluster(budget(4)).add('a', 1);
    expect(usedBy(rig.run(MONDAY + 3 * HOUR))).toBe(3);
    expect(rig.run(HOUR).queue().budget?.state).toBe('spent');
  });

  it('starts as many pods as have limits that fit together, and more as they end early', () => {
    const rig = cluster(budget(6)).addMany('p', 8, 1, { timeLimit: 2 * HOUR, grace: 30_000 });
    expect(rig.run(30 * MINUTE).bound()).toEqual(['p-0', 'p-1', 'p-2']);
    expect(rig.reason('p-3')).toMatchObject({ kind: 'budget-short', asked: 2000, used: 6000, limit: 6000 });
    expect(rig.queue().budget).toMatchObject({ used: { cpu: 1500 }, committed: { cpu: 4500 }, left: { cpu: 4500 } });
    expect(rig.remove('p-0').run().bound()).toEqual(['p-1', 'p-2']);
    expect(rig.remove('p-1').run().bound()).toEqual(['p-2', 'p-3']);
  });

  it('starts a short pod behind a long one that does not fit', () => {
    const rig = cluster(budget(6)).add('long', 1, { timeLimit: 7 * HOUR });
    expect(rig.run(1000).add('short', 1, { timeLimit: HOUR }).run().bound()).toEqual(['short']);
  });

  it('counts a reservation, so that backfill does not use up its hours', () => {
    const rig = cluster(budget(9)).running('x', 4, 'n0', { ...OTHER, timeLimit: 3 * HOUR });
    rig.add('big', 8, { timeLimit: HOUR }).run(MINUTE);
    expect(rig.addMany('s', 4, 1, { timeLimit: HOUR }).run(MINUTE).bound('s')).toEqual(['s-0']);
    expect(rig.remove('x', 's-0').run().bound('big')).toEqual(['big']);
  });

  it('judges a gang whole, over its partitions', () => {
    const rig = pools(config({ budget: { hours: { [GPU]: 15 }, period: 'month', whenSpent: 'hold' } }));
    for (const pool of ['a100', 'h100'])
      rig.add(pool, gpus(8), { app: 'g', gangSize: 2, timeLimit: HOUR, ...inPool(pool) });
    expect([rig.run(MINUTE).bound(), rig.reason('a100')]).toMatchObject([[], { kind: 'budget-short', asked: 16 }]);
  });

  it('wakes a pod when another ends early in another partition and leaf', () => {
    const hours = { budget: { hours: { [GPU]: 10 }, period: 'month', whenSpent: 'hold' } } as const;
    const rig = pools({ queues: [{ name: 'p', ...hours, queues: [{ name: 'q' }, { name: 'other' }] }] });
    rig.add('a', gpus(8), { ...OTHER, timeLimit: HOUR, ...inPool('a100') }).run();
    expect(
      rig
        .add('b', gpus(8), { timeLimit: HOUR, ...inPool('h100') })
        .run(MINUTE)
        .bound(),
    ).toEqual(['a']);
    expect(rig.remove('a').run().bound()).toEqual(['b']);
  });

  it('shows autoscalers only the pods whose limits fit together', () => {
    const rig = cluster(budget(6), []).addMany('p', 8, 1, { timeLimit: 2 * HOUR });
    expect(rig.run(MINUTE).names('release')).toEqual(['p-0', 'p-1', 'p-2']);
  });

  it('counts a slice as the part of a GPU that it is', () => {
    const own = { budget: { hours: { [GPU]: 1 }, period: 'month', whenSpent: 'hold' } } as const;
    const rig = cluster(own, [{ 'x.com/slice': 8 }], { countsAs: { 'x.com/slice': { [GPU]: 0.25 } } });
    rig
      .add('a', { 'x.com/slice': 2 })
      .run(HOUR)
      .configure(config({ ...own, budget: { ...own.budget } }, { countsAs: rig.core.settings.countsAs }));
    expect(rig.queue().budget?.used).toEqual({ [GPU]: 0.5 });
    expect(rig.run(HOUR).queue().budget?.state).toBe('spent');
  });
});

describe('what a budget has used', () => {
  it('goes back to the start of the period when it is added, and follows a raise', () => {
    const rig = cluster({})
      .add('a', 1)
      .run(MONDAY + 5 * HOUR);
    rig
      .remove('a')
      .configure(config(budget(4)))
      .add('b', 1)
      .run();
    expect([usedBy(rig), rig.bound()]).toEqual([5, []]);
    expect(rig.configure(config(budget(6))).bound()).toEqual(['b']);
  });

  it('includes the queues below, even a removed one, but no queue whose name begins alike', () => {
    const tree = (...names: string[]) => ({
      queues: [{ name: 'p', ...budget(4), queues: names.map((name) => ({ name })) }, { name: 'p2' }],
    });
    const rig = new Rig(tree('q', 'other'), [8]).add('a', 2, OTHER).add('x', 2, { queue: 'p2' });
    rig
      .run(2 * HOUR)
      .remove('a')
      .configure(tree('q'))
      .add('b', 1)
      .run();
    expect([usedBy(rig, 'p'), rig.reason('b')]).toMatchObject([4, { kind: 'budget-spent', queue: 'root.p' }]);
  });

  it('outlasts a leaf that is made on demand', () => {
    const perNamespace = { limit: 10, idleAfter: MINUTE, template: budget(1) };
    const rig = new Rig(
      { queues: [{ name: 'p' }], placement: [{ namespace: '*', queue: 'root.p', perNamespace }] },
      [8],
    );
    rig.add('a', 1, { queue: undefined }).run(HOUR).remove('a').run(HOUR);
    expect(rig.queue('p.ns')).toBeUndefined();
    rig.add('b', 1, { queue: undefined }).add('c', 1, { queue: undefined, namespace: 'two' });
    expect(rig.run().bound()).toEqual(['c']);
  });

  it('survives a restart, with the limits of running pods, and nothing starts until it is read', () => {
    const rig = cluster(budget(10))
      .add('a', 2)
      .add('t', 1, { timeLimit: 5 * HOUR });
    const saved = rig
      .run(2 * HOUR)
      .remove('a')
      .core.history();
    rig.run(HOUR).restart().core.setHistoryUnread(true);
    rig
      .add('long', 1, { timeLimit: 2 * HOUR })
      .add('short', 1, { timeLimit: HOUR })
      .add('x', 1, OTHER);
    expect([rig.run().bound(), rig.reason('short')?.kind]).toEqual([['t', 'x'], 'budget-unknown']);
    rig.core.restoreHistory(saved);
    rig.core.setHistoryUnread(false);
    expect([usedBy(rig), rig.run().bound()]).toEqual([7, ['t', 'short', 'x']]);
  });
});

describe('a spent budget under last', () => {
  it('goes after every other queue, however deep it is, and takes what is left', () => {
    const inner = [{ name: 'q', capacity: percent(100), ...budget(0, 'last') }, { name: 'idle' }];
    const queues = [{ name: 'p', capacity: percent(100), queues: inner }, { name: 'other' }];
    const rig = new Rig({ queues }, [8]).addMany('s', 8, 1).addMany('o', 6, 1, OTHER).run(MINUTE);
    expect([rig.bound('o').length, rig.bound('s').length]).toEqual([6, 2]);
    expect(rig.reason('s-2')).toMatchObject({ kind: 'budget-spent', whenSpent: 'last' });
  });

  it("goes after another queue's opportunistic pod", () => {
    const rig = cluster(budget(0, 'last'), [gpus(1, 8)])
      .sample('n0', 0)
      .add('s', gpus(1));
    expect(
      rig
        .add('o', gpus(1), { ...OTHER, class: 'opportunistic' })
        .run(MINUTE)
        .bound(),
    ).toEqual(['o']);
  });

  it('falls behind when it runs out, and has its place again when it renews', () => {
    const rig = cluster({ capacity: percent(100), ...budget(8, 'last') })
      .add('a', 8)
      .run();
    rig
      .add('b', 8)
      .add('o', 8, OTHER)
      .add('o2', 8, OTHER)
      .run(2 * HOUR);
    expect(rig.remove('a').run(MONDAY).bound()).toEqual(['o']);
    expect(rig.remove('o').run().bound()).toEqual(['b']);
  });
});

describe.each<[string, Partial<QueueSettings>]>([
  ['paused', { state: 'paused' }],
  ['held by its budget', budget(0)],
  ['spent, and goes last', budget(0, 'last')],
])('a queue that is %s', (_, halted) => {
  const OWED = { capacity: percent(100) };

  it('reclaims, reserves and shows nothing, and does all that once it may', () => {
    const reclaim = { reclaim: { enabled: true } };
    const rig = cluster({ ...OWED, ...halted }, [8], reclaim)
      .running('o', 8, 'n0', OTHER)
      .add('a', 4);
    expect(rig.run(HOUR).effects).toEqual([]);
    expect(rig.configure(config(OWED, reclaim)).run(MINUTE).bound()).toEqual(['a']);
  });

  it.each([{}, { gangSize: 2 }])('gives up its reservation (%o)', (rest) => {
    const rig = cluster(OWED, [8, 8])
      .running('x', 4, 'n0', { ...OTHER, timeLimit: HOUR })
      .running('y', 4, 'n1', { ...OTHER, timeLimit: HOUR });
    rig.addMany('a', 2, 8, rest).run(MINUTE).addMany('o', 2, 4, OTHER).run(MINUTE);
    expect(rig.stateOf('a-0')).toBe('reserved');
    rig.configure(config({ ...OWED, ...halted })).run(1000);
    expect([rig.bound('o').length, rig.stateOf('a-0')]).toEqual([2, 'pending']);
  });

  it('calls off the evictions that it has warned of', () => {
    const reclaim = { reclaim: { enabled: true } };
    const rig = cluster(OWED, [8], reclaim).running('o', 8, 'n0', OTHER).add('a', 4).run(5000);
    expect(rig.names('warn')).toEqual(['o']);
    expect(
      rig
        .configure(config({ ...OWED, ...halted }, reclaim))
        .run(MINUTE)
        .names('evict'),
    ).toEqual([]);
  });

  it('lends all of its guarantee', () => {
    const rig = cluster({ capacity: cpus(4), lendingLimit: percent(0), ...halted }).addMany('o', 8, 1, OTHER);
    expect(rig.run(MINUTE).bound()).toHaveLength(8);
  });

  it('lets a started gang replace a lost member, ahead of others', () => {
    const G = { app: 'g', gangSize: 2, controller: 'Job' };
    const rig = cluster({}, [4, 4]).addMany('g', 2, 4, G).run().configure(config(halted));
    rig.add('o', 4, OTHER).run(MINUTE).remove('g-1').run(1000).add('new', 4, G).add('extra', 4, G);
    expect(rig.run(1000).bound()).toEqual(['g-0', 'new']);
  });
});

describe('a paused queue', () => {
  it('holds the queues below, and starts their work in order once it runs', () => {
    const tree = (state: 'paused' | 'running') => ({ queues: [{ name: 'p', state, queues: [{ name: 'q' }] }] });
    const rig = new Rig(tree('paused'), [2]).add('b', 2).run(1000).add('a', 2).run(HOUR);
    expect([rig.bound(), rig.reason('a'), rig.queue('p.q').state]).toEqual([
      [],
      { kind: 'paused-queue', queue: 'root.p' },
      'paused',
    ]);
    expect(rig.core.admit(rig.pods.get('a')!, true)).toMatchObject({ kind: 'admitted', gate: true });
    expect(rig.configure(tree('running')).bound()).toEqual(['b']);
  });

  it('starts a waiting surplus member once its gang needs it', () => {
    const G = { app: 'g', gangSize: 2, controller: 'Job' };
    const rig = cluster({})
      .addMany('g', 2, 1, G)
      .run()
      .configure(config({ state: 'paused' }));
    expect(rig.add('spare', 1, G).run(MINUTE).bound()).toEqual(['g-0', 'g-1']);
    expect(rig.remove('g-1').run().bound()).toEqual(['g-0', 'spare']);
  });

  it('holds the first Job of a leaf that is yet to be made', () => {
    const perNamespace = { limit: 10, idleAfter: MINUTE, template: {} };
    const placement = [{ namespace: '*', queue: 'root.p', perNamespace }];
    const jobs = new JobController(new Rig({ queues: [{ name: 'p', state: 'paused' }], placement }, [8]));
    expect(jobs.submit('a', 2, 1, { queue: undefined }).run().held()).toEqual(['a']);
  });

  it('takes no fair share from others for the work that waits', () => {
    const rig = cluster({ state: 'paused' }, [8], { policy: 'fair' }).add('a', 8).add('o', 8, OTHER);
    expect(rig.run().queue('other').guaranteed.cpu).toBe(8000);
  });

  it('asks for no nodes for a gang that was shown', () => {
    const rig = cluster({}, []).addMany('g', 2, 4, { gangSize: 2 }).run(MINUTE);
    expect(rig.core.shownGangs()).toHaveLength(1);
    rig.configure(config({ state: 'paused' })).setNode(nodeOf('n0', 4));
    expect([rig.run(MINUTE).core.shownGangs(), rig.queue().reserved.pods]).toEqual([[], 0]);
  });

  it.each([{}, { gangSize: 2, rank: 0 }])('keeps new Jobs held, with no pods, until it runs (%o)', (rest) => {
    const rig = cluster({ state: 'paused' });
    const jobs = new JobController(rig).submit('a', 2, 1, rest).submit('b', 2, 1, { ...rest, hasDeadline: true });
    expect([jobs.run(10_000).held(), rig.pods.size]).toEqual([['a', 'b'], 0]);
    expect([rig.reason('a')?.kind, rig.reason('b')?.kind]).toEqual(['paused-queue', 'paused-queue']);
    rig.configure(config({}));
    expect([jobs.run().held(), rig.bound().length]).toEqual([[], 4]);
  });
});
