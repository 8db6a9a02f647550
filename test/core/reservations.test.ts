import { describe, expect, it } from 'vitest';
import { cpus, nodeOf, percent } from './builders.js';
import { Rig } from './rig.js';

const changes = (rig: Rig) => rig.seen('reservation').map(({ change, pod }) => `${pod.name} ${change}`);

/** Keeps small pods coming, each of which lives four seconds, until the big pod starts. Returns when that was. */
function stream(rig: Rig, rest = {}) {
  for (let tick = 0; tick < 120 && !rig.nodeOf('big'); tick++) {
    if (tick === 10) rig.add('big', 4);
    for (const pod of [...rig.pods.values()]) if (pod.startedAt! + 4000 <= rig.now) rig.remove(pod.name).run();
    rig.add(`small-${tick}`, 1, rest).add(`small-${tick}b`, 1, rest).run(500);
  }
  return rig.pods.get('big')?.startedAt;
}

describe('a big pod among a stream of small ones', () => {
  const older = { app: 'stream', createdAt: 0 };

  it.each([
    ['capacity', {}],
    ['fair', {}],
    ['fifo', {}],
    ['fifo', older],
  ] as const)('starts under %s %o, since none lands on its node', (policy, rest) => {
    const rig = new Rig({ queues: [{ name: 'q', policy }] }, [nodeOf('n0', 4), nodeOf('n1', 4)]);
    rig.running('r0', 1, 'n0', { startedAt: -1500 }).running('r1', 1, 'n1', { startedAt: -2500 });
    expect(stream(rig, rest)).toBeLessThanOrEqual(5000 + 2000 + 4000 + 2500);
  });

  it('starves where its queue has switched reservations off', () => {
    expect(stream(new Rig({ queues: [{ name: 'q', reservations: false }] }, [4, 4]))).toBeUndefined();
  });

  it("starts at its queue's max too, where freed headroom is held for it", () => {
    expect(stream(new Rig({ queues: [{ name: 'q', max: cpus(6) }] }, [64]))).toBeLessThanOrEqual(
      5000 + 2000 + 4000 + 2500,
    );
  });
});

describe('a reservation', () => {
  it('takes the node nearest to fitting, counts against the queue, and keeps small pods off', () => {
    const rig = new Rig({}, [8, 8]).running('a', 8, 'n0').running('b', 5, 'n1').add('big', 8).run(1999);
    expect(rig.stateOf('big')).toBe('pending');
    rig.run(300).add('small', 1).run();
    expect(rig.reason('big')).toMatchObject({ kind: 'reserved', node: 'n1', shortfall: { used: 5000 } });
    expect([rig.queue().reserved.cpu, rig.reason('small')]).toMatchObject([8000, { survey: { reserved: 1 } }]);
    expect([rig.remove('b').run().nodeOf('big'), changes(rig)]).toEqual(['n1', ['big made', 'big fulfilled']]);
  });

  it('lends its room when it gains none, so that scheduling never stalls', () => {
    const rig = new Rig({ reservations: { maxNodes: 100 } }, [4, 4]).running('a', 1, 'n0').running('b', 1, 'n1');
    rig.add('big-0', 4).add('big-1', 4).run(3000).add('small', 1).run(1000);
    expect(rig.nodeOf('small')).toBeUndefined();
    expect([rig.run(15 * 60_000).bound('small'), changes(rig)]).toEqual([['small'], ['big-0 made', 'big-1 made']]);
  });

  it('leaves its room usable when its pod fails to bind and is deleted', () => {
    const rig = new Rig({}, [4]).running('a', 1, 'n0').add('big', 4).run(3000);
    rig.intercept = (effect) => effect.kind === 'bind' && effect.pod.name === 'big';
    rig.remove('a').run().core.bindSettled('big', 'refused');
    expect(rig.run().remove('big').add('next', 4).run().nodeOf('next')).toBe('n0');
  });

  it('is capped by partition and by queue', () => {
    const reserved = (reservations) => {
      const rig = new Rig({ reservations }, Array(10).fill(2));
      for (let index = 0; index < 10; index++) rig.running(`r${index}`, 1, `n${index}`).add(`big${index}`, 2);
      return rig.run(10_000).queue().reserved.pods;
    };
    expect([{ maxNodes: 1 }, { maxNodes: 30 }, { maxNodes: 100, maxPerQueue: 4 }].map(reserved)).toEqual([1, 3, 4]);
  });

  it('yields to a higher priority in its leaf', () => {
    const rig = new Rig({}, [4])
      .running('a', 1, 'n0')
      .add('big', 4)
      .run(3000)
      .add('urgent', 1, { priority: 1 })
      .run(300);
    expect([rig.nodeOf('urgent'), changes(rig)]).toEqual(['n0', ['big made', 'big yielded']]);
  });

  it('yields to a queue under its guarantee when its own is over', () => {
    const queues = [
      { name: 'q', capacity: percent(50) },
      { name: 'owed', capacity: percent(50) },
    ];
    const rig = new Rig({ queues }, [4]).running('a', 1, 'n0').add('big', 4).run(3000);
    expect(rig.add('p', 2, { queue: 'owed' }).run(300).nodeOf('p')).toBe('n0');
  });

  it('does not let its owner pass a pod as large whose turn comes first', () => {
    const rig = new Rig({ queues: [{ name: 'q', policy: 'fair' }] }, [2])
      .addMany('a', 3, 1)
      .run(3000)
      .add('b', 1)
      .run();
    expect(rig.stateOf('a-2')).toBe('reserved');
    expect(rig.remove('a-0').run().bound()).toEqual(['a-1', 'b']);
  });
});

// The amounts are those of Apache Hadoop's TestReservations, with CPUs for gigabytes.
describe('an application with a reservation keeps looking', () => {
  const figures = (rig: Rig) => ['allocated', 'reserved', 'headroom'].map((total) => rig.queue()[total].cpu / 1000);
  const blocked = (nodes: number, max: number) => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(max) }] }, Array(nodes).fill(8));
    rig.running('a', 2, 'n0').running('b', 3, 'n0').running('c', 3, 'n1');
    const other = { queue: undefined, schedulerName: 'default-scheduler', nodeName: 'n1' };
    return rig.add('other', 5, other).addMany('big', 2, 5).run(3000);
  };

  it('and keeps the reservation for its next pod while it has headroom', () => {
    const rig = blocked(2, 24);
    rig.setNode(nodeOf('n2', 8));
    rig.run();
    expect(figures(rig).slice(0, 2)).toEqual([13, 5]);
    expect(figures(rig.remove('other').run())).toEqual([18, 0, 6]);
  });

  it('and trades it for room elsewhere at its limit, with the headroom credited once', () => {
    const rig = blocked(2, 16);
    expect(figures(rig).slice(0, 2)).toEqual([8, 5]);
    expect(figures(rig.remove('other').run())).toEqual([13, 0, 3]);
    expect([changes(rig), rig.reason('big-1')?.kind]).toEqual([['big-0 made', 'big-0 traded'], 'queue-max']);
  });

  it.each([
    [5, 'n1'],
    [3, 'n1'],
    [6, undefined],
  ])('and trades it for another of its pods only if that covers the shortfall (%d CPUs)', (size, node) => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(9) }] }, [nodeOf('n0', 8, { labels: { big: 'yes' } })]);
    const constraints = {
      key: 'big',
      selectors: [[[{ key: 'big', operator: 'Exists' as const, values: [] }]]],
      tolerations: [],
    };
    rig.running('a', 4, 'n0').add('big', 5, { app: 'job', constraints }).run(3000).setNode(nodeOf('n1', 8));
    expect(rig.add('next', size, { app: 'job' }).run().nodeOf('next')).toBe(node);
    expect(rig.queue().reserved.cpu).toBe(node ? 0 : 5000);
  });
});
