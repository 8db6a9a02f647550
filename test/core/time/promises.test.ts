import { describe, expect, it } from 'vitest';
import { cpus, hostOf, near, spreading } from '../builders.js';
import { Rig } from '../rig.js';
import { blockedBy, HOUR, limit, MINUTE, SECOND, startsBy } from './setups.js';

const BY = HOUR + 10 * SECOND;

const promised = (overrides = {}) =>
  new Rig(overrides, [8])
    .running('old', 4, 'n0', limit(HOUR))
    .add('big', 8, limit(9 * HOUR))
    .run(3 * SECOND);

describe('a promised start', () => {
  it('is reported once, and does not time out', () => {
    const rig = promised().run(59 * MINUTE);
    expect(rig.seen('promised')).toMatchObject([{ pod: { name: 'big' }, startsBy: BY }]);
    expect(rig.seen('reservation').map(({ change }) => change)).toEqual(['made']);
  });

  it('counts from when the kubelet took the pod, not from when its containers started', () => {
    const rig = new Rig({}, [8]).running('old', 8, 'n0', limit(HOUR, { acceptedAt: -10 * MINUTE }));
    expect(startsBy(rig.add('big', 8).run(3 * SECOND), 'big')).toBe(BY - 10 * MINUTE);
  });

  it('counts from the binding of a pod that was slow to be bound, until its kubelet reports', () => {
    const rig = new Rig({}, [8]);
    rig.intercept = ({ kind }) => kind === 'bind';
    rig.add('old', 8, limit(HOUR)).run(MINUTE);
    rig.patch('old', { nodeName: 'n0', stamp: rig.seen('bind')[0].stamp });
    expect(startsBy(rig.add('big', 8).run(3 * SECOND), 'big')).toBe(BY + MINUTE + 5 * SECOND);
  });

  it("is not misled by a node's clock, where Bobbin saw the pod start", () => {
    const rig = new Rig({}, [8]);
    rig.intercept = (effect) => {
      if (effect.kind === 'bind') rig.patch('old', { acceptedAt: -10 * MINUTE });
      return false;
    };
    expect(
      startsBy(
        rig
          .add('old', 8, limit(HOUR))
          .run()
          .add('big', 8)
          .run(3 * SECOND),
        'big',
      ),
    ).toBe(BY);
  });

  it('comes earlier when a limit is lowered, or first set', () => {
    const rig = promised()
      .patch('old', limit(10 * MINUTE))
      .run(SECOND);
    expect(startsBy(rig, 'big')).toBe(BY - 50 * MINUTE);
    const open = new Rig({}, [8])
      .running('old', 4, 'n0')
      .add('big', 8)
      .run(3 * SECOND);
    expect(startsBy(open.patch('old', limit(HOUR)).run(SECOND), 'big')).toBe(BY);
  });

  it('holds against a pod as large that the policy puts first', () => {
    const rig = promised({ queues: [{ name: 'q', policy: 'shortest' }] }).add('brief', 8, limit(MINUTE));
    expect(rig.run(MINUTE).remove('old').run().bound()).toEqual(['big']);
  });

  it('gives way to a higher priority', () => {
    const rig = promised()
      .add('urgent', 8, { priority: 1 })
      .run(3 * SECOND);
    expect([startsBy(rig, 'big'), startsBy(rig, 'urgent')]).toEqual([undefined, BY]);
  });

  describe('behind a backfilled gang', () => {
    const lent = () => {
      const rig = promised({ queues: [{ name: 'q', weight: 99 }, { name: 'x' }] });
      return rig.addMany('g', 2, 2, limit(40 * MINUTE, { queue: 'x', gangSize: 2 })).run(SECOND);
    };

    it('holds when that is deleted pod by pod', () => {
      const rig = lent().add('long', 1).remove('g-0').run(SECOND).remove('g-1').run(SECOND);
      expect([startsBy(rig, 'big'), rig.seen('promised').length, rig.bound()]).toEqual([BY, 1, ['old']]);
    });

    it.each([
      ['holds if its replacement ends in time', MINUTE, BY],
      ['gives way to a replacement that does not', 30 * MINUTE, 70 * MINUTE + 12 * SECOND],
    ])('%s', (_, after, by) => {
      const rig = lent().run(after - 2 * SECOND);
      const lost = rig.pods.get('g-0')!;
      rig.remove('g-0').recreate(lost);
      expect([rig.run(5 * SECOND).bound('g').length, startsBy(rig, 'big')]).toEqual([2, by]);
    });
  });

  it('is made again after a restart', () => {
    expect(
      startsBy(
        promised()
          .run(MINUTE)
          .restart()
          .run(3 * SECOND),
        'big',
      ),
    ).toBe(BY);
  });

  it('is taken back when a pod outstays its end, which is reported and named', () => {
    const rig = promised().run(HOUR + 10 * SECOND);
    expect(rig.seen('overdue')).toMatchObject([{ pod: { name: 'old' }, endedBy: HOUR }]);
    expect(rig.core.pod('big')).toMatchObject({ blockedBy: [{ pod: 'ns/old', endsBy: HOUR, isOverdue: true }] });
    expect(startsBy(rig, 'big')).toBeUndefined();
  });

  it('moves to another node when a pod outstays its end, or the node is lost', () => {
    const two = () =>
      new Rig({}, [8, 8])
        .running('a', 8, 'n0', limit(HOUR))
        .running('b', 8, 'n1', limit(2 * HOUR))
        .add('big', 8);
    expect(startsBy(two().run(HOUR + 10 * SECOND), 'big')).toBe(BY + HOUR);
    const rig = two().run(MINUTE);
    rig.removeNode('n0');
    expect(startsBy(rig.run(5 * SECOND), 'big')).toBe(BY + HOUR);
  });

  it('gives up headroom that it cannot count on, once a pod outstays its end', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(8) }] }, [64]).running('old', 4, 'n0', limit(MINUTE));
    rig.add('big', 8).run(MINUTE + 10 * SECOND);
    expect([rig.queue().reserved.cpu, blockedBy(rig, 'big')]).toEqual([0, ['old']]);
  });
});

describe('no start is promised', () => {
  it('behind a pod with no limit, which is named before those that have one', () => {
    const rig = new Rig({}, [8]).running('job', 4, 'n0', limit(HOUR)).running('service', 1, 'n0');
    rig
      .add('big', 8)
      .add('next', 8)
      .run(3 * SECOND);
    expect([startsBy(rig, 'big'), blockedBy(rig, 'big'), blockedBy(rig, 'next')]).toEqual([
      undefined,
      ['service', 'job'],
      ['service', 'job'],
    ]);
  });

  it('more than a week ahead', () => {
    const rig = new Rig({}, [8])
      .running('old', 4, 'n0', limit(8 * 24 * HOUR))
      .add('big', 8)
      .run(3 * SECOND);
    expect([startsBy(rig, 'big'), blockedBy(rig, 'big')]).toEqual([undefined, ['old']]);
  });

  it('to a pod that needs another beside it, which may end at any time', () => {
    const rig = new Rig({}, [hostOf('n0', 8)]).running('peer', 1, 'n0', { labels: { job: 'peer' } });
    rig
      .running('old', 7, 'n0', limit(HOUR))
      .add('big', 4, { relations: near('peer') })
      .run(3 * SECOND);
    expect([rig.stateOf('big'), startsBy(rig, 'big')]).toEqual(['reserved', undefined]);
  });
});

it('when a promised pod starts, the next in turn is promised before a later pod can take its room', () => {
  const rig = new Rig({}, [8]).running('old', 8, 'n0', limit(HOUR));
  rig
    .add('first', 5, limit(HOUR))
    .add('second', 8, limit(HOUR))
    .add('long', 3, limit(9 * HOUR))
    .run(MINUTE);
  rig.remove('old').run(SECOND);
  expect([rig.bound(), startsBy(rig, 'second')]).toEqual([['first'], MINUTE + HOUR + 10 * SECOND]);
});

it.each(['restart', 'failover'])(
  'after a %s, the room that had gathered is promised again before any pod takes it',
  (kind) => {
    const rig = promised().add('long', 1).run(MINUTE);
    if (kind === 'restart') rig.restart();
    else rig.core.standDown();
    expect([startsBy(rig.run(SECOND), 'big'), rig.bound()]).toEqual([BY, ['old']]);
  },
);

it('a later pod that waits for headroom keeps none from being backfilled', () => {
  const rig = new Rig({ queues: [{ name: 'q', max: cpus(4) }] }, [64]).running('old', 2, 'n0', limit(HOUR));
  rig
    .add('large', 4)
    .run(3 * SECOND)
    .add('endless', 1)
    .run(3 * SECOND);
  expect(
    rig
      .add('short', 1, limit(10 * MINUTE))
      .run(SECOND)
      .bound(),
  ).toEqual(['old', 'short']);
});

it('a higher priority that can be backfilled breaks no promise', () => {
  const rig = promised()
    .add('urgent', 4, limit(MINUTE, { priority: 5 }))
    .run(SECOND);
  expect([rig.nodeOf('urgent'), rig.seen('reservation').map(({ change }) => change)]).toEqual(['n0', ['made']]);
});

it.each([1, 2])('lowering the limit of a promised pod keeps its promise, with %i to start together', (count) => {
  const rig = new Rig({}, [8]).running('old', 4, 'n0', limit(HOUR));
  rig.addMany('big', count, 8 / count, limit(9 * HOUR, count > 1 ? { gangSize: count } : {})).run(3 * SECOND);
  rig
    .add('long', 4)
    .run(MINUTE)
    .patch('big-0', limit(8 * HOUR))
    .run(5 * SECOND);
  expect([startsBy(rig, 'big-0'), rig.bound()]).toEqual([BY, ['old']]);
});

it('a single pod with a spread has no promise, since a peer could come and rule out its node', () => {
  const rig = new Rig({}, [hostOf('n0', 8)]).running('old', 4, 'n0', limit(HOUR));
  rig.add('big', 8, { labels: { job: 't' }, relations: spreading('t') }).run(3 * SECOND);
  expect([startsBy(rig, 'big'), blockedBy(rig, 'big')]).toEqual([undefined, ['old']]);
});

describe('the replacement for a member of a running gang', () => {
  const G = { app: 'g', gangSize: 2 };

  it.each([
    ['has no promise if its gang is to give its room back first, with reclaim off', false, 30 * MINUTE, undefined],
    ['is promised a start that comes before its gang is given up', true, 2 * HOUR, BY],
    ['has no promise if its gang is to be evicted first', true, 30 * MINUTE, undefined],
  ])('%s', (_, enabled, timeout, by) => {
    const rig = new Rig({ reclaim: { enabled }, gangs: { timeout } }, [8, 8, 8]).running('old', 8, 'n0', limit(HOUR));
    rig.addMany('g', 2, 8, G).run(SECOND).removeNode(rig.nodeOf('g-1')!);
    expect(
      startsBy(
        rig
          .remove('g-1')
          .add('new', 8, G)
          .run(5 * SECOND),
        'new',
      ),
    ).toBe(by);
  });
});

it('promises workers nothing on the room that their own lost driver leaves', () => {
  const rig = new Rig({}, [8]).running('old', 2, 'n0', limit(HOUR)).add('driver', 2, { app: 'a', role: 'driver' });
  const driver = rig.run(SECOND).pods.get('driver')!;
  rig.addMany('w', 3, 2, { app: 'a', role: 'worker', gangSize: 3 }).running('foreign', 2, 'n0');
  expect(startsBy(rig.run(5 * SECOND), 'w-0')).toBeUndefined();
  rig.remove('driver').recreate(driver);
  expect(rig.run(1).seen('promised')).toEqual([]);
});

describe('a gang with time limits that loses a member', () => {
  const G = { app: 'g', gangSize: 2, controller: 'Job' };

  it.each([
    ['max', 4, 8],
    ['node', 8, 4],
  ])('does not count the lost room twice for a larger replacement, at its %s', (_, max, node) => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(max) }] }, [node]);
    rig
      .add('g-0', 2, limit(2 * HOUR, G))
      .add('g-1', 2, limit(HOUR, G))
      .run(MINUTE)
      .remove('g-1')
      .run();
    expect(
      rig
        .add('new', 3, limit(HOUR, G))
        .run(10 * SECOND)
        .seen('promised'),
    ).toEqual([]);
  });

  it('does not heal with a surplus member when the others reach their limit too', () => {
    const rig = new Rig({}, [4]).addMany('g', 3, 2, limit(HOUR, G));
    rig
      .run(SECOND)
      .add('big', 4)
      .run(HOUR - SECOND);
    rig.patch('g-0', { finished: 'failed' }).run(100).patch('g-1', { finished: 'failed' }).run(100);
    expect(rig.bound()).toEqual(['big']);
  });

  it('keeps no room for one that its kubelet ends a moment before Bobbin would', () => {
    const rig = new Rig({ queues: [{ name: 'q' }, { name: 'other' }] }, [4]).addMany('g', 2, 2, limit(HOUR, G));
    rig
      .run(SECOND)
      .add('big', 4, { queue: 'other' })
      .run(HOUR - 1500);
    expect(rig.patch('g-0', { finished: 'failed' }).run().queue().reserved.cpu ?? 0).toBe(0);
  });
});

it('promises nothing to a gang as it drops its reservation, because the peers that it needs have gone', () => {
  const rig = new Rig({}, [hostOf('n0', 4)]).running('old', 2, 'n0', limit(HOUR));
  rig.running('peer', 1, 'n0', { labels: { job: 'x' } });
  rig.addMany('g', 2, 1.5, limit(HOUR, { gangSize: 2, relations: near('x') })).run(MINUTE);
  expect([rig.stateOf('g-0'), rig.remove('peer').run(MINUTE).seen('promised')]).toEqual(['reserved', []]);
});
