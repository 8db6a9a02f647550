import { describe, expect, it } from 'vitest';
import { constraintsOf } from '../../../src/core/values/constraints.js';
import { GPU, nodeOf, percent } from '../builders.js';
import { A, B, C, HALVES, HOUR, MINUTE, reclaiming } from './setups.js';

const taints = [{ key: 'kept', value: '', effect: 'NoSchedule' }];
const TOLERANT = { constraints: constraintsOf([], [{ key: 'kept', effect: '' }]) };
const halfTainted = () => [8, 8, nodeOf('t0', 8, { taints }), nodeOf('t1', 8, { taints })];

describe('nodes with a taint', () => {
  it.each([
    ['that no pod tolerates', () => {}],
    ['that only a waiting pod tolerates', (rig) => rig.add('x', 100, { ...A, ...TOLERANT })],
    ['on which one small pod runs', (rig) => rig.running('x', { cpu: 10 }, 't0', { ...A, ...TOLERANT })],
  ])('%s are left out of guarantees', (_, prepare) => {
    const rig = reclaiming(halfTainted()).addMany('a', 30, 1, A).run();
    prepare(rig);
    rig.addMany('b', 30, 1, B).run(HOUR);
    expect([rig.bound('a').length, rig.bound('b').length, rig.names('evict').length]).toEqual([8, 8, 8]);
    expect(Math.floor(rig.queue('b').guaranteed.cpu / 1000)).toBe(8);
  });

  it('still count for a percentage max', () => {
    const rig = reclaiming(halfTainted(), { queues: [{ ...HALVES[0], max: percent(50) }, HALVES[1]] });
    expect(rig.addMany('a', 30, 1, A).run().bound()).toHaveLength(16);
  });

  it('still count for a gang that tolerates them', () => {
    const rig = reclaiming(halfTainted())
      .addMany('a', 22, 1, { ...A, ...TOLERANT })
      .run();
    expect(
      rig
        .addMany('b', 16, 1, { ...B, ...TOLERANT, gangSize: 16 })
        .run(MINUTE)
        .bound('b'),
    ).toHaveLength(16);
  });

  it('have their devices divided, unless those are behind a further taint that nothing running tolerates', () => {
    const broken = [...taints, { key: 'broken', value: '', effect: 'NoSchedule' }];
    const size = { cpu: 8000, [GPU]: 4 };
    const rig = reclaiming([8, nodeOf('g0', size, { taints }), nodeOf('g1', size, { taints: broken })]);
    expect(rig.run(1000).queue('b').guaranteed[GPU]).toBe(4);
    rig.addMany('a', 8, { [GPU]: 1 }, { ...A, ...TOLERANT }).run(1000);
    rig.addMany('b', 8, { [GPU]: 1 }, { ...B, ...TOLERANT }).run(HOUR);
    expect([rig.bound('a').length, rig.bound('b').length]).toEqual([2, 2]);
  });
});

describe('under fair, what a small queue leaves of its share', () => {
  function lopsided(queues: object[] = [{ name: 'a' }, { name: 'b' }, { name: 'c' }]) {
    const rig = reclaiming(Array(10).fill(10), { policy: 'fair', queues });
    return rig.add('tiny', { cpu: 100 }, B).run().addMany('a', 90, 1, A).run(1000);
  }

  it.each([
    ['goes to a queue that asks for it', 40, {}, [59, 40]],
    ['is split between those that ask for more', 80, {}, [50, 49]],
    ['is split by weight', 80, { weight: 2 }, [33, 66]],
  ])('%s', (_, asked, c, held) => {
    const rig = lopsided([{ name: 'a' }, { name: 'b' }, { name: 'c', ...c }]);
    rig.addMany('c', asked, 1, C).run(HOUR);
    expect([rig.bound('a').length, rig.bound('c').length]).toEqual(held);
    expect(rig.names('evict')).toHaveLength(90 - held[0]);
  });

  it('goes to a gang', () => {
    expect(
      lopsided()
        .addMany('c', 40, 1, { ...C, gangSize: 40 })
        .run(MINUTE)
        .bound('c'),
    ).toHaveLength(40);
  });

  it("is not taken from a queue's capacity", () => {
    const rig = lopsided([{ name: 'a', capacity: percent(70) }, { name: 'b' }, { name: 'c' }]);
    expect(rig.addMany('c', 40, 1, C).run(HOUR).bound('a')).toHaveLength(70);
  });
});

describe('a guarantee in a tree', () => {
  const nested = (top: object, inner: object[]) => [
    { name: 'org', ...top, queues: inner },
    { name: 'c', weight: 3 },
  ];
  const threeToOne = [
    { name: 'a', capacity: percent(75) },
    { name: 'b', capacity: percent(25) },
  ];

  it.each([
    ['percentages', { queues: nested({ capacity: percent(70) }, threeToOne) }],
    ['weights', { queues: nested({ weight: 7 }, [{ name: 'a', weight: 3 }, { name: 'b' }]) }],
    ['a fair parent', { queues: nested({ capacity: percent(70), policy: 'fair' }, threeToOne) }],
    ['a fair root', { policy: 'fair', queues: nested({ capacity: percent(70) }, threeToOne) }],
  ])('is rounded down once, and not at each level: %s', (_, settings) => {
    const rig = reclaiming([nodeOf('g0', { cpu: 8000, [GPU]: 4 })], settings);
    rig
      .addMany('b', 3, { [GPU]: 1 }, { queue: 'root.org.b' })
      .add('c', { [GPU]: 1 }, C)
      .run(1000);
    rig.addMany('a', 2, { [GPU]: 1 }, { queue: 'root.org.a', gangSize: 2 }).run(MINUTE);
    // 75% of 70% of 4 GPUs is 2.1.
    expect(rig.queue('org.a').guaranteed[GPU]).toBe(2);
    expect(rig.bound('a')).toHaveLength(2);
  });
});
