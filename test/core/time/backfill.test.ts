import { describe, expect, it } from 'vitest';
import { avoiding, cpus, GPU, hostOf, percent } from '../builders.js';
import { gpus, RACK, racks, why } from '../gangs/setups.js';
import { Rig } from '../rig.js';
import { HOUR, limit, MINUTE, reservedNodes, SECOND, startsBy } from './setups.js';

/** Four 8-GPU nodes, each with a notebook that has an hour left, and a gang that has reserved them all. */
function behindNotebooks() {
  const rig = new Rig({}, Array(4).fill(gpus(8, 64)));
  for (const index of [0, 1, 2, 3]) rig.running(`notebook-${index}`, gpus(1), `n${index}`, limit(HOUR));
  return rig.addMany('gang', 4, gpus(8), { gangSize: 4 }).run(3 * SECOND);
}

/** One node of 8 CPUs: 4 are taken for an hour, and a pod of 6 has reserved it. */
const behindOne = (overrides = {}, node = 8) =>
  new Rig(overrides, [node])
    .running('old', 4, 'n0', limit(HOUR))
    .add('big', 6)
    .run(3 * SECOND);

describe('reserved room', () => {
  it.each([
    ['a limit of 30 s', limit(30 * SECOND), true],
    ['a limit that ends a minute before the start', limit(59 * MINUTE), true],
    ['that limit and two minutes of grace', limit(59 * MINUTE, { grace: 2 * MINUTE }), false],
    ['a limit of two hours', limit(2 * HOUR), false],
    ['no limit', {}, false],
    ['no limit, as an opportunistic pod', { class: 'opportunistic' }, false],
  ])('is lent to a pod with %s only if that ends in time', (_, rest, starts) => {
    const rig = behindNotebooks().add('small', gpus(1), rest).run(SECOND);
    expect(rig.nodeOf('small') !== undefined).toBe(starts);
    expect(startsBy(rig, 'gang-0')).toBe(HOUR + 10 * SECOND);
  });

  it('is lent to a whole gang, or not at all if one member has no limit', () => {
    const rig = behindNotebooks().addMany('short', 4, gpus(7), limit(MINUTE, { gangSize: 4 }));
    expect(rig.run(SECOND).bound('short')).toHaveLength(4);
    rig.remove(...rig.bound('short')).addMany('mixed', 2, gpus(1), limit(MINUTE, { gangSize: 3 }));
    expect(rig.add('mixed-2', gpus(1), { app: 'mixed', gangSize: 3 }).run(SECOND).bound('mixed')).toEqual([]);
  });

  it('goes to pods with no limit as far as the reservation will not need it', () => {
    const rig = behindOne().addMany('long', 4, 1).run(SECOND);
    expect(rig.bound('long')).toHaveLength(2);
    expect(rig.remove('old').run().nodeOf('big')).toBe('n0');
  });

  it('goes to the shortest first, whoever came first, and to a higher priority before that', () => {
    const rig = behindOne()
      .add('a', 4, limit(30 * MINUTE))
      .add('b', 4, limit(10 * MINUTE))
      .add('c', 4, limit(20 * MINUTE));
    rig.add('lowly', 4, limit(MINUTE, { priority: -1 }));
    for (const name of ['b', 'c', 'a', 'lowly']) {
      expect(rig.run(SECOND).bound()).toEqual(['old', name]);
      rig.remove(name);
    }
  });

  it('is shared between queues by their turns', () => {
    const rig = behindOne({ queues: [{ name: 'q', weight: 100 }, { name: 'x' }, { name: 'y' }] });
    rig.addMany('x', 4, 1, limit(MINUTE, { queue: 'x' })).addMany('y', 4, 1, limit(2 * MINUTE, { queue: 'y' }));
    expect([rig.run(SECOND).bound('x').length, rig.bound('y').length]).toEqual([2, 2]);
  });

  it('goes to a pod with no limit if the reservation can move to a node that frees as soon', () => {
    const rig = new Rig({}, [1, 1, 1, 1])
      .running('pair-0', 1, 'n0', limit(HOUR))
      .running('pair-1', 1, 'n1', limit(HOUR));
    rig.addMany('gang', 3, 1, { gangSize: 3 }).run(3 * SECOND);
    expect(rig.addMany('long', 2, 1).run(SECOND).bound('long')).toHaveLength(1);
    expect(startsBy(rig, 'gang-0')).toBe(HOUR + 10 * SECOND);
    expect(rig.remove('pair-0', 'pair-1').run().bound('gang')).toHaveLength(3);
  });

  it('is lent by an estimate where the pod in the way has no limit, and nothing is promised', () => {
    const rig = new Rig({}, [8])
      .running('old', 4, 'n0')
      .add('big', 8)
      .run(3 * SECOND);
    rig.add('long', 1, limit(HOUR)).add('short', 1, limit(SECOND)).run(SECOND);
    expect([rig.bound().sort(), rig.core.pod('big')?.startsBy]).toEqual([['old', 'short'], undefined]);
  });

  it("is not lent past the borrower's own limits, or against its inter-pod constraints", () => {
    const rig = new Rig({ queues: [{ name: 'q' }, { name: 'x', max: cpus(1) }] }, [hostOf('n0', 8)]);
    rig
      .running('old', 4, 'n0', limit(HOUR, { labels: { job: 'old' } }))
      .add('big', 6)
      .run(3 * SECOND);
    rig.addMany('x', 2, 1, limit(MINUTE, { queue: 'x' })).add('shy', 1, limit(MINUTE, { relations: avoiding('old') }));
    expect(rig.run(SECOND).bound()).toEqual(['old', 'x-0']);
  });
});

describe("a queue's headroom", () => {
  const atMax = () => behindOne({ queues: [{ name: 'q', max: cpus(8) }, { name: 'x' }] }, 64);

  it('is promised to a pod that waits for it', () => {
    const rig = atMax();
    expect(startsBy(rig, 'big')).toBe(HOUR + 10 * SECOND);
    expect(rig.reason('big')).toMatchObject({ kind: 'queue-max', used: 4000, asked: 6000 });
    expect(rig.remove('old').run().nodeOf('big')).toBe('n0');
  });

  it('is lent to pods that end in time, and never past the max', () => {
    expect(atMax().addMany('short', 6, 1, limit(MINUTE)).run(SECOND).bound('short')).toHaveLength(4);
  });

  it('goes to pods with no limit as far as it will not be needed, and the rest are told who holds it', () => {
    const rig = atMax()
      .addMany('long', 4, 1)
      .run(5 * SECOND);
    expect(rig.bound('long')).toHaveLength(2);
    expect(rig.reason('long-2')).toMatchObject({ kind: 'headroom-held', holder: 'ns/big', held: 6000, used: 6000 });
  });

  it('is waited for until the pods that borrowed it have ended, though the first has gone early', () => {
    const rig = atMax().add('short', 4, limit(MINUTE)).run(SECOND).remove('old').run(SECOND);
    expect(rig.nodeOf('big')).toBeUndefined();
    expect(startsBy(rig, 'big')).toBeLessThan(2 * MINUTE);
    expect(rig.remove('short').run().nodeOf('big')).toBe('n0');
  });

  it("is promised and lent at a parent's max too, to a gang", () => {
    const queues = [{ name: 'p', max: percent(50), queues: [{ name: 'q' }, { name: 'x', weight: 0 }] }];
    const rig = new Rig({ queues }, [8, 8]).running('old', 4, 'n0', limit(HOUR, { queue: 'p.x' }));
    rig.addMany('gang', 2, 4, { gangSize: 2 }).run(3 * SECOND);
    rig
      .add('long', 1, { queue: 'x' })
      .add('short', 1, limit(MINUTE, { queue: 'x' }))
      .run(SECOND);
    expect([startsBy(rig, 'gang-1'), rig.bound()]).toEqual([HOUR + 10 * SECOND, ['old', 'short']]);
  });

  it('keeps no room from other queues that it will not need', () => {
    expect(atMax().addMany('x', 64, 1, { queue: 'x' }).run(SECOND).bound('x')).toHaveLength(58);
  });
});

describe('the nodes that are reserved', () => {
  it('are those that free soonest, not the nearest to fitting', () => {
    const rig = new Rig({}, [8, 8, 8]).running('service', 1, 'n0').running('slow', 2, 'n1', limit(2 * HOUR));
    rig
      .running('quick', 8, 'n2', limit(HOUR, { grace: 30 * SECOND }))
      .add('big', 8)
      .run(3 * SECOND);
    expect([reservedNodes(rig), startsBy(rig, 'big')]).toEqual([['n2'], HOUR + 40 * SECOND]);
  });

  it('are behind young pods with no limit, where the known ends are days away', () => {
    const rig = new Rig({}, [8, 8])
      .running('days', 1, 'n0', limit(72 * HOUR, { startedAt: -HOUR }))
      .running('young', 8, 'n1');
    expect([reservedNodes(rig.add('big', 8).run(3 * SECOND)), startsBy(rig, 'big')]).toEqual([['n1'], undefined]);
  });

  it('are behind the youngest pods, where no end is known', () => {
    const rig = new Rig({}, [8, 8]).running('service', 1, 'n0', { startedAt: -9 * HOUR }).running('young', 8, 'n1');
    expect(reservedNodes(rig.add('big', 8).run(3 * SECOND))).toEqual(['n1']);
  });

  it('are in the rack that frees soonest', () => {
    const rig = new Rig({}, racks(2, 2)).running('a', 1, 'n0', limit(3 * HOUR));
    rig.running('b', 1, 'n2', limit(HOUR)).running('c', 1, 'n3', limit(2 * HOUR));
    rig.addMany('gang', 2, 1, { gangSize: 2, ...RACK }).run(3 * SECOND);
    expect([reservedNodes(rig), startsBy(rig, 'gang-0')]).toEqual([['n2', 'n3'], 2 * HOUR + 10 * SECOND]);
  });

  it('wait for the pods that repel them, as well as for room', () => {
    const rig = new Rig({}, [hostOf('n0', 8)]).running('foe', 1, 'n0', limit(2 * HOUR, { labels: { job: 'foe' } }));
    rig
      .running('bulk', 7, 'n0', limit(HOUR))
      .add('shy', 4, { relations: avoiding('foe') })
      .run(3 * SECOND);
    expect(startsBy(rig, 'shy'), why(rig, 'shy')).toBe(2 * HOUR + 10 * SECOND);
  });

  it('count only the resource that is short', () => {
    const rig = new Rig({}, [gpus(8, 64)]).running('service', 8, 'n0').running('job', gpus(8), 'n0', limit(HOUR));
    expect(startsBy(rig.add('next', { [GPU]: 1 }).run(3 * SECOND), 'next')).toBe(HOUR + 10 * SECOND);
  });

  it('take the room of a pod that ends early, before a waiting pod can', () => {
    const rig = new Rig({}, [1, 1, 1]).running('a', 1, 'n0', limit(HOUR)).running('b', 1, 'n1', limit(2 * HOUR));
    rig
      .running('c', 1, 'n2', limit(3 * HOUR))
      .addMany('gang', 2, 1, { gangSize: 2 })
      .run(3 * SECOND);
    rig.add('long', 1).run(MINUTE).remove('c').run();
    expect([rig.nodeOf('long'), startsBy(rig, 'gang-0')]).toEqual([undefined, HOUR + 10 * SECOND]);
  });
});
