import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY, fold, HISTORY_LIMITS } from '../../../src/core/values/history.js';
import { sum } from '../../../src/core/values/resources.js';
import { GPU } from '../builders.js';
import { Rig } from '../rig.js';

const HOUR = DAY / 24;
const leaf = (historyHalfLife?) => ({ queues: [{ name: 'q', policy: 'fair' as const, historyHalfLife }] });
const cpuHours = ({ core }: Rig) =>
  core.history().days.map(({ day, rows }) => [day / DAY, sum(rows.map(({ used }) => used)).cpu / 3_600_000]);
const averageOf = ({ core }: Rig, user) => core.history().usages.find((each) => each.user === user)!.average.cpu;

describe('daily totals', () => {
  it('are split at midnight, with no half-life and no call in between', () => {
    const rig = new Rig({}, [8])
      .run(20 * HOUR)
      .add('p', 2)
      .run();
    rig.now += 34 * HOUR;
    expect(cpuHours(rig.remove('p').run(DAY))).toEqual([
      [0, 8],
      [1, 48],
      [2, 12],
    ]);
  });

  it('count neither reserved room, unmanaged pods, nor a resource that no node offers', () => {
    const rig = new Rig({}, [{ cpu: 8000, [GPU]: 2 }]);
    rig.running('p', { cpu: 4000, [GPU]: 1, 'example.com/made-up': 1 }, 'n0').add('large', 6);
    rig.add('other', 1, { nodeName: 'n0', schedulerName: 'other', queue: undefined, gated: false }).run(10_000);
    expect(rig.stateOf('large')).toBe('reserved');
    const used = { cpu: 40_000, [GPU]: 10, pods: 10 };
    expect(rig.core.history().days[0].rows).toEqual([
      { queue: 'root.q', namespace: 'ns', user: 'ns/default', class: 'guaranteed', used },
    ]);
    expect(rig.core.usedSeconds()).toEqual(['root', 'root.q'].map((queue) => ({ queue, used: { guaranteed: used } })));
  });

  it('are kept for a bounded number of days', () => {
    const rig = new Rig({}, [8]).add('p', 1).run(100 * DAY + HOUR);
    expect(rig.core.history().days).toHaveLength(HISTORY_LIMITS.days);
  });

  it('and memories stay bounded under a flood of users, and the heavy user stays in both', () => {
    const rig = new Rig(leaf(7 * DAY), [8]).running('heavy', 4, 'n0', { user: 'heavy' });
    for (let index = 0; index < 12_000; index++) {
      rig.running(`p${index}`, 1, 'n0', { user: `u${index}` }).now += 1000;
      rig.remove(`p${index}`);
    }
    rig.remove('heavy').now += DAY;
    const { days, usages } = rig.core.history();
    expect([days[0].rows.length, usages.length]).toEqual([HISTORY_LIMITS.rowsOfPastDay, HISTORY_LIMITS.usages]);
    expect(cpuHours(rig)).toEqual([[0, (5 * 12_000) / 3600]]);
    for (const list of [days[0].rows, usages]) expect(list.map(({ user }) => user)).toContain('heavy');
  });

  it('keep their sum when folded, and that of each queue while the queues fit', () => {
    const row = fc.record({
      queue: fc.constantFrom('root.a', 'root.b', 'root.c', 'root'),
      namespace: fc.constantFrom('x', 'y'),
      user: fc.string({ maxLength: 2 }),
      class: fc.constantFrom('guaranteed' as const, 'opportunistic' as const),
      used: fc.record({ cpu: fc.nat(99) }),
    });
    const total = (rows, queue = '') =>
      rows.reduce((cpu, each) => cpu + (each.queue.endsWith(queue) ? each.used.cpu : 0), 0);
    fc.assert(
      fc.property(fc.array(row, { maxLength: 30, size: 'max' }), fc.integer({ min: 2, max: 20 }), (rows, limit) => {
        const folded = fold(rows, limit);
        expect(folded.length).toBeLessThanOrEqual(limit);
        for (const queue of limit >= 8 ? ['a', 'b', 'c', ''] : [''])
          expect(total(folded, queue)).toBe(total(rows, queue));
      }),
      { seed: 1 },
    );
  });
});

describe('a saved history', () => {
  it('decays while nothing runs Bobbin, and counts the pods that ran on', () => {
    const rig = new Rig(leaf(DAY), [8]).add('ended', 4, { user: 'ann' }).add('stays', 2, { user: 'bob' }).run(DAY);
    const saved = rig.remove('ended').core.history();
    rig.run(DAY).add('late', 1, { user: 'cy' }).run(DAY);
    const unbroken = cpuHours(rig);
    rig.restart().run(1000).core.restoreHistory(saved);
    rig.now += DAY - 1000;
    expect(cpuHours(rig).slice(0, 3)).toEqual(unbroken);
    expect(averageOf(rig, 'ann')).toBeCloseTo(4000 / 2 / 8);
    expect(averageOf(rig, 'bob')).toBeCloseTo(2000 * (15 / 16));
    expect(averageOf(rig, 'cy')).toBeCloseTo(1000 * (3 / 4));
  });

  it('moves at a new half-life from when that is in force', () => {
    const rig = new Rig(leaf(DAY), [8]).add('p', 4, { user: 'ann' }).run(DAY).remove('p');
    const saved = rig.core.history();
    rig.configure(leaf(HOUR)).run(DAY).restart().core.restoreHistory(saved);
    expect(averageOf(rig.run(HOUR), 'ann')).toBeCloseTo(4000 / 2 / 2 / 2);
  });

  it('reorders the pods that already wait', () => {
    const rig = new Rig(leaf(DAY), [8]).add('p', 8, { user: 'ann' }).run(HOUR).remove('p');
    const saved = rig.core.history();
    rig
      .add('bob', 8, { user: 'bob', createdAt: HOUR + 1 })
      .add('ann', 8, { user: 'ann' })
      .restart();
    expect(rig.core.explain('ns', 'bob')!.ahead.count).toBe(1);
    rig.core.restoreHistory(saved);
    expect(rig.run().bound()).toEqual(['bob']);
  });
});
