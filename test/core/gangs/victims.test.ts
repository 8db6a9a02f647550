import { describe, expect, it } from 'vitest';
import { cpus, percent } from '../builders.js';
import { Rig } from '../rig.js';

const HALVES = [
  { name: 'a', capacity: percent(50) },
  { name: 'b', capacity: percent(50) },
];
const LENDER = [
  { name: 'a', capacity: cpus(0) },
  { name: 'b', capacity: percent(100) },
];
const [A, B] = [{ queue: 'a' }, { queue: 'b' }];
const rigOf = (nodes: number[], queues: object[] = HALVES) =>
  new Rig({ queues: queues as never, reclaim: { enabled: true }, nodePolicy: 'most-allocated' }, nodes);
const budget = (allowed: number) => ({ uid: 'pdb', namespace: 'ns', labels: [], allowed });

describe('an elastic gang', () => {
  it('counts members that succeeded just before their eviction, so that its surplus still starts', () => {
    const rig = rigOf([2], LENDER).addMany('a', 3, 1, { ...A, gangSize: 2 });
    rig.run(1000).intercept = ({ kind, pod }) => {
      if (kind !== 'evict') return false;
      rig.core.evictionSettled(pod.uid, 'gone');
      rig.patch(pod.uid, { finished: 'succeeded' });
      return true;
    };
    expect(rig.add('b', 2, B).run(20_000).bound()).toEqual(['b']);
    expect(rig.remove('b').run(1000).bound()).toEqual(['a-2']);
  });

  it('gives up its surplus one by one', () => {
    const rig = rigOf([8, 8])
      .addMany('a', 16, 1, { ...A, gangSize: 2 })
      .run(1000);
    expect(rig.add('b', 1, B).run(20_000).names('evict')).toEqual(['a-15']);
  });

  it('goes whole, each pod once, when more than its surplus is needed', () => {
    const rig = rigOf([4], LENDER)
      .addMany('a', 4, 1, { ...A, gangSize: 3 })
      .run(1000);
    expect(rig.add('b', 2, B).run(20_000).names('evict').sort()).toEqual(['a-0', 'a-1', 'a-2', 'a-3']);
  });

  it('keeps its launcher while workers are surplus', () => {
    const rig = rigOf([5], LENDER)
      .addMany('a', 3, 1, { ...A, gangSize: 2 })
      .run(1000);
    rig.add('launcher', 2, { ...A, app: 'a', gangSize: 2 }).run(1000);
    expect(rig.add('b', 1, B).run(20_000).names('evict')).toEqual(['a-2']);
  });

  it('is spared a surplus member when it loses another meanwhile', () => {
    const rig = rigOf([1, 1, 1], LENDER)
      .addMany('a', 3, 1, { ...A, gangSize: 2 })
      .run(1000);
    expect(rig.add('b', 1, B).run(1000).names('warn')).toEqual(['a-2']);
    rig.removeNode('n0');
    expect(rig.remove('a-0').run(60_000).bound('a').length).not.toBe(1);
  });

  it.each([[[6]], [[4, 4]], [[2, 3, 3]]])(
    'comes to halves with its rival on %j, and then nobody is evicted',
    (nodes) => {
      const total = nodes.reduce((x, y) => x + y);
      const rig = rigOf(nodes)
        .addMany('a', total, 1, { ...A, gangSize: 2 })
        .run(1000);
      rig.onEvicted = (pod) => rig.recreate(pod);
      rig.addMany('b', total, 1, { ...B, gangSize: 2 }).run(600_000);
      expect([rig.bound('a').length, rig.bound('b').length, rig.names('evict').length]).toEqual(
        Array(3).fill(total / 2),
      );
    },
  );
});

describe('the victims', () => {
  it.each([64, 280])('are one single pod, and not a newer gang of %i', (size) => {
    const rig = rigOf(Array(4 + size / 4).fill(4), LENDER)
      .addMany('single', 16, 1, A)
      .run(1000);
    rig.addMany('g', size, 1, { ...A, gangSize: size }).run(1000);
    expect(rig.add('b', 1, B).run(20_000).names('evict')).toEqual(['single-15']);
  });

  it('are the smaller gang, wherever it is', () => {
    const rig = rigOf(Array(20).fill(2), LENDER)
      .addMany('small', 2, 1, { ...A, gangSize: 2 })
      .run(1000);
    rig.addMany('large', 38, 1, { ...A, gangSize: 38 }).run(1000);
    expect(rig.add('b', 1, B).run(20_000).names('evict')).toEqual(['small-0', 'small-1']);
  });

  it('are a gang alone, where single pods would not do without it', () => {
    const rig = rigOf(Array(5).fill(1), LENDER)
      .addMany('g', 3, 1, { ...A, gangSize: 3 })
      .run(1000);
    rig
      .addMany('single', 2, 1, A)
      .run(1000)
      .addMany('b', 3, 1, { ...B, gangSize: 3 });
    expect(rig.run(20_000).names('evict')).toEqual(['g-0', 'g-1', 'g-2']);
  });

  it('are on the node that needs the fewest, however old they are', () => {
    const rig = rigOf(Array(100).fill(4), LENDER).running('old', 1, 'n99', A).run(1000);
    for (let index = 0; index < 396; index++) rig.running(`a-${index}`, 1, `n${index >> 2}`, A);
    expect(rig.add('b', 4, B).run(20_000).names('evict')).toEqual(['old']);
  });

  it("pay a parent's guarantee, and no sibling pays more than its own excess", () => {
    const parent = { name: 'p', capacity: percent(100), queues: [{ name: 'busy' }, { name: 'idle' }] };
    const rig = rigOf([8], [parent, { name: 'a', capacity: cpus(0) }])
      .addMany('a', 6, 1, A)
      .run(1000);
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig.add('b', 6, { queue: 'busy' }).run(600_000);
    expect([rig.bound('b'), rig.names('evict').length]).toEqual([['b'], 4]);
  });
});

describe('a disruption budget', () => {
  const gang = () =>
    rigOf([1, 1, 1], LENDER)
      .addMany('g', 3, 1, { ...A, gangSize: 3 })
      .run(1000);

  it('that allows only some of a gang keeps all of it, until it allows all', () => {
    const rig = gang();
    rig.core.setBudget(budget(2));
    expect(rig.add('b', 1, B).run(60_000).names('check-eviction')).toEqual([]);
    rig.core.setBudget(budget(3));
    expect(rig.run(20_000).names('evict')).toHaveLength(3);
  });

  it('that shrinks during the warning spares them all', () => {
    const rig = gang().add('b', 1, B).run(5000);
    rig.core.setBudget(budget(1));
    expect([rig.run(60_000).names('evict'), rig.names('spare').length]).toEqual([[], 3]);
  });
});
