import { describe, expect, it } from 'vitest';
import { fairShares } from '../../../src/core/rules/fair-share.js';
import { roundDown } from '../../../src/core/values/ceiling.js';
import { cpus, percent } from '../builders.js';
import { Rig } from '../rig.js';

const guarantees = (rig: Rig) =>
  rig.core
    .queues()
    .slice(1)
    .map(({ guaranteed }) => guaranteed.cpu / 1000);

// The values are those of Apache Hadoop's TestComputeFairShares, TestLeafQueue and CapacityScheduler manual.
describe('fair shares', () => {
  it.each([
    ['equal members', 40, {}, [10, 10, 10, 10]],
    ['floors', 40, { min: [20, 18, 0, 2] }, [20, 18, 0, 2]],
    ['weights', 45, { weight: [2, 1, 1, 0.5] }, [20, 10, 10, 5]],
    ['weights and ceilings', 45, { weight: [2, 1, 1, 0.5], max: [10, 11, 30, 20] }, [10, 11, 16, 8]],
  ])('with %s', (_, total, { min, max, weight }: Record<string, number[]>, shares) => {
    const members = shares.map((_, at) => ({
      min: min?.[at] ?? 0,
      max: max?.[at] ?? Infinity,
      weight: weight?.[at] ?? 1,
    }));
    expect(fairShares(total, members).map(roundDown)).toEqual(shares);
  });

  it('go to the active children of a fair parent', () => {
    const rig = new Rig({ policy: 'fair', queues: [{ name: 'a', weight: 3 }, { name: 'b' }, { name: 'c' }] }, [100]);
    expect(guarantees(rig.add('a', 1, { queue: 'a' }).add('b', 1, { queue: 'b' }))).toEqual([75, 25, 0]);
  });
});

describe('guarantees', () => {
  it.each([
    [
      [3, 2, 5],
      [30, 20, 50],
    ],
    [
      [3, 2, 5, 10],
      [15, 10, 25, 50],
    ],
  ])('of the weights %j are %j percent', (weights, shares) => {
    expect(guarantees(new Rig({ queues: weights.map((weight, at) => ({ name: `q${at}`, weight })) }, [100]))).toEqual(
      shares,
    );
  });

  it('give amounts first, then percentages of what remains, then weights', () => {
    const queues = [{ name: 'w' }, { name: 'p', capacity: percent(25) }, { name: 'a', capacity: cpus(20) }];
    expect(guarantees(new Rig({ queues }, [100]))).toEqual([60, 20, 20]);
    expect(guarantees(new Rig({ queues }, [100]).configure({ queues }).configure({ queues }))).toEqual([60, 20, 20]);
  });

  it('scale amounts down where the cluster is too small for them', () => {
    const queues = [
      { name: 'a', capacity: cpus(30) },
      { name: 'b', capacity: cpus(10) },
    ];
    expect(guarantees(new Rig({ queues }, [20]))).toEqual([15, 5]);
  });
});

describe('headroom', () => {
  it('is what the ceiling leaves after all users', () => {
    const rig = new Rig({ queues: [{ name: 'q', capacity: percent(80), max: percent(100) }] }, [16]);
    expect(rig.running('a', 4, 'n0', { user: 'a' }).running('b', 4, 'n0', { user: 'b' }).queue().headroom.cpu).toBe(
      8000,
    );
  });

  it("is the least that any ancestor's leaves", () => {
    const rig = new Rig(
      { queues: [{ name: 'p', max: cpus(6), queues: [{ name: 'a', max: cpus(5) }, { name: 'b' }] }] },
      [16],
    );
    expect(rig.running('b', 4, 'n0', { queue: 'p.b' }).queue('p.a').headroom.cpu).toBe(2000);
  });
});

describe('a queue that is not preemptible', () => {
  const kept = { name: 'a', preemptible: false };
  it.each([
    ['does not borrow', { queues: [kept, { name: 'b' }] }, 4],
    ['does not borrow from an idle sibling under fair', { policy: 'fair', queues: [kept, { name: 'b' }] }, 4],
    [
      'by inheritance does not borrow from its sibling',
      { queues: [{ name: 'p', preemptible: false, queues: [{ name: 'a' }, { name: 'b' }] }] },
      4,
    ],
    ['borrows up to a max that it is given', { queues: [{ ...kept, max: cpus(6) }, { name: 'b' }] }, 6],
  ])('%s', (_, overrides, started) => {
    expect(new Rig(overrides, [8]).addMany('a', 8, 1, { queue: 'a' }).run().bound()).toHaveLength(started);
  });
});
