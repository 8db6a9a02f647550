import { describe, expect, it } from 'vitest';
import { DAY, HISTORY_LIMITS } from '../../../src/core/values/history.js';
import { cpus, GPU, nodeOf } from '../builders.js';
import { Rig } from '../rig.js';
import { HOUR, limit, MINUTE, reservedNodes, SECOND, startsBy } from './setups.js';

const SERVICE = { service: 'replica' } as const;
const as = (user: string, rest = {}) => ({ user: `ns/${user}`, ...rest });

/** A job of that user has just ended, after running for that long. */
function ran(rig: Rig, user: string, duration: number, size = 1, rest = {}) {
  return rig
    .running('past', size, 'n0', as(user, { startedAt: rig.now - duration, uid: `${made++}`, ...rest }))
    .remove(`${made - 1}`);
}
let made = 0;

const estimates = (rig: Rig) => rig.core.history().estimates;
const estimateOf = (rig: Rig, user: string, size?: string) =>
  estimates(rig).find((each) => each.user === `ns/${user}` && each.size === size)?.runTime;
const hoursUntil = (rig: Rig, name: string) =>
  Math.round((rig.core.explain('ns', name)!.expectedStart! - rig.now) / HOUR);

/** One node of 8 CPUs. A pod of 4 has run there for a day, and one of 8 has reserved it. */
function draining(overrides = {}, old = {}) {
  const rig = new Rig(overrides, [8]);
  ran(ran(rig, 'quick', MINUTE), 'slow', 3 * DAY);
  return rig
    .running('old', 4, 'n0', { startedAt: -DAY, ...old })
    .add('big', 8)
    .run(3 * SECOND);
}

describe('a run time', () => {
  it('is the geometric mean of the first jobs, and then follows the latest with a weight of a quarter', () => {
    const rig = ran(ran(new Rig({}, [8]), 'ann', MINUTE), 'ann', 4 * MINUTE);
    expect(estimateOf(rig, 'ann')).toBe(2 * MINUTE);
    for (let job = 0; job < 20; job++) ran(rig, 'ann', 2 * MINUTE);
    expect(estimateOf(ran(rig, 'ann', 32 * MINUTE), 'ann')).toBe(4 * MINUTE);
  });

  it('is learnt once for a gang, when its last member ends', () => {
    const rig = new Rig({}, [8]).addMany('g', 3, 1, as('ann', { gangSize: 3 })).run(MINUTE);
    expect(estimates(rig.remove('g-0', 'g-1').run(MINUTE))).toEqual([]);
    expect(estimates(rig.remove('g-2'))).toContainEqual({
      user: 'ns/ann',
      size: 'gang=3',
      jobs: 1,
      runTime: 2 * MINUTE,
    });
  });

  it('is not learnt from a service, a pod that never ran, or one that Bobbin evicted', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [1]);
    ran(ran(rig, 'ann', HOUR, 1, SERVICE), 'ann', HOUR, 1, { startedAt: undefined });
    rig.running('low', 1, 'n0').add('high', 1, { priority: 1 }).run(MINUTE);
    expect([rig.names('evict'), estimates(rig)]).toEqual([['low'], []]);
  });

  it("is kept in bounded space, and one user's many sizes push out nobody else's", () => {
    const rig = ran(new Rig({}, [8]), 'ann', HOUR);
    for (let size = 1; size <= 100; size++) ran(rig, 'sweep', MINUTE, size / 100);
    expect([estimates(rig).length, estimateOf(rig, 'ann', 'cpu=1000,pods=1')]).toEqual([
      3 + HISTORY_LIMITS.sizesOfUser,
      HOUR,
    ]);
    for (let user = 0; user <= HISTORY_LIMITS.estimatedUsers; user++) ran(rig, `u${user}`, MINUTE);
    expect(estimates(rig)).toHaveLength(2 * HISTORY_LIMITS.estimatedUsers);
  });

  it("for a new user is the mean over users, which one user's many short jobs do not rule", () => {
    const rig = new Rig({}, [8]);
    for (let user = 0; user < 10; user++) ran(rig, `u${user}`, 2 * DAY);
    for (let job = 0; job < 50; job++) ran(rig, 'ci', 5 * SECOND);
    rig
      .running('old', 4, 'n0', { startedAt: -HOUR })
      .add('big', 8)
      .run(3 * SECOND);
    expect(rig.add('p', 1, as('new')).run(SECOND).bound()).toEqual(['old']);
  });

  it('still applies to the pods that run after a failover', () => {
    const rig = ran(new Rig({}, [8]), 'slow', 3 * DAY)
      .add('old', 4, as('slow'))
      .run(MINUTE)
      .add('big', 8);
    const saved = rig.core.history();
    rig.restart().core.restoreHistory(saved);
    expect(hoursUntil(rig.run(3 * SECOND), 'big')).toBe(72);
  });

  it('survives a failover with the history', () => {
    const rig = draining();
    const saved = rig.core.history();
    rig.restart().core.restoreHistory(saved);
    rig
      .run(3 * SECOND)
      .add('long', 1, as('slow'))
      .add('short', 1, as('quick'))
      .run(SECOND);
    expect([estimates(rig), rig.bound()]).toEqual([saved.estimates, ['old', 'short']]);
  });
});

describe('a reservation with no promise', () => {
  it.each([
    ['a pod that should end in time', as('quick'), true],
    ['no pod that should not', as('slow'), false],
    ['such a pod, if its limit ends in time', as('slow', limit(HOUR)), true],
    ['no service', as('quick', SERVICE), false],
  ])('lends its room to %s', (_, rest, starts) => {
    const rig = draining().add('p', 1, rest).run(SECOND);
    expect([rig.nodeOf('p') !== undefined, rig.stateOf('big')]).toEqual([starts, 'reserved']);
  });

  it("goes by the user's jobs of that size before the user's others", () => {
    const rig = ran(draining(), 'slow', MINUTE, 2);
    for (let job = 0; job < 9; job++) ran(rig, 'slow', 3 * DAY);
    expect(rig.add('one', 1, as('slow')).add('two', 2, as('slow')).run(SECOND).bound()).toEqual(['old', 'two']);
  });

  it('lends the room that it will not need to long pods, and no more however often it is asked', () => {
    const rig = ran(new Rig({}, [8]), 'slow', 3 * DAY).running('old', 4, 'n0', { startedAt: -DAY });
    expect(
      rig
        .add('big', 6)
        .run(3 * SECOND)
        .addMany('long', 4, 1, as('slow'))
        .run(HOUR)
        .bound('long'),
    ).toHaveLength(2);
  });

  it('lends to the smallest run time times size first', () => {
    const rig = ran(ran(draining(), 'hour', HOUR, 1), 'ten', 10 * MINUTE, 4);
    rig.add('hour', 1, as('hour')).add('wide', 4, as('ten')).add('later', 1, as('hour')).run(SECOND);
    expect(rig.bound()).toEqual(['old', 'wide']);
  });

  it('is passed in that order in unreserved room too, and by age when nothing is reserved', () => {
    const first = (reservations) => {
      const rig = ran(ran(new Rig({ reservations }, [8, 1]), 'quick', MINUTE), 'slow', 3 * DAY);
      rig
        .running('old', 8, 'n0')
        .running('other', 1, 'n1', { startedAt: -DAY })
        .add('big', 8)
        .run(3 * SECOND);
      return rig.add('older', 1, as('slow')).add('newer', 1, as('quick')).run().remove('other').run().bound().at(-1);
    };
    expect([first({}), first({ enabled: false })]).toEqual(['newer', 'older']);
  });

  it('lends the headroom that gathers at a max likewise', () => {
    const rig = ran(ran(new Rig({ queues: [{ name: 'q', max: cpus(8) }] }, [64]), 'quick', MINUTE), 'slow', 3 * DAY);
    rig
      .running('old', 4, 'n0', { startedAt: -DAY })
      .add('big', 8)
      .run(3 * SECOND);
    rig.add('long', 1, as('slow')).add('short', 1, as('quick')).run(SECOND);
    expect([rig.bound(), rig.reason('long')?.kind, reservedNodes(rig)]).toEqual([
      ['old', 'short'],
      'headroom-held',
      [],
    ]);
    expect(rig.remove('old', 'short').run().bound()).toEqual(['big']);
  });

  it('never takes its queue past a max by what it has lent', () => {
    const rig = ran(new Rig({ queues: [{ name: 'q', max: cpus(8) }, { name: 'x' }] }, [8, 8]), 'quick', MINUTE);
    for (const node of ['n0', 'n1']) rig.running(`on-${node}`, 4, node, { queue: 'x', startedAt: -DAY });
    rig
      .add('big', 8)
      .run(3 * SECOND)
      .add('short', 1, as('quick'))
      .run(SECOND);
    expect(rig.remove('on-n0', 'on-n1').run(SECOND).bound()).toEqual(['short']);
    expect(rig.remove('short').run(SECOND).bound()).toEqual(['big']);
  });

  it.each([
    ['on nodes', {}],
    ['at a max', { queues: [{ name: 'q', max: cpus(8) }] }],
  ])('behind a service keeps nobody out, %s', (_, overrides) => {
    const rig = draining(overrides, SERVICE).add('long', 1, as('slow')).add('service', 1, SERVICE).run(SECOND);
    expect([rig.bound(), rig.core.pod('big')?.expectedStart]).toEqual([['old', 'long', 'service'], undefined]);
  });

  it('does not idle the cluster for a backfilled pod that may stay for days more', () => {
    const rig = new Rig({}, [8, 8]).running('old', 1, 'n0', { startedAt: -HOUR });
    rig.addMany('g', 2, 8, { gangSize: 2 }).run(MINUTE).add('notebook', 1, as('ann')).run(MINUTE).remove('old');
    ran(rig, 'quick', 5 * SECOND).run(3 * DAY);
    expect(rig.add('p', 1, as('quick')).run(SECOND).bound()).toEqual(['notebook', 'p']);
  });

  it('is given up when its headroom has long been free, and no node takes its pod', () => {
    const queues = [{ name: 'q', max: cpus(4) }, { name: 'x' }];
    const rig = new Rig({ queues }, [4, 1]).running('own', 1, 'n1').running('other', 4, 'n0', { queue: 'x' });
    rig
      .add('first', 4, { queue: 'x', priority: 1 })
      .run(3 * SECOND)
      .add('big', 4)
      .run(3 * SECOND);
    rig
      .add('small', 1, SERVICE)
      .remove('own')
      .run(59 * SECOND);
    expect([rig.reason('small')?.kind, rig.run(2 * SECOND).nodeOf('small')]).toEqual(['headroom-held', 'n1']);
  });

  it('moves when another node should free far sooner, and by more than moveAfter', () => {
    const after = (moveAfter: number) => {
      const rig = new Rig({ reservations: { moveAfter } }, [8, 8]);
      rig.running('a', 4, 'n0', { startedAt: -HOUR }).running('b', 4, 'n1', { startedAt: -DAY });
      rig
        .add('big', 8)
        .run(3 * SECOND)
        .running('c', 4, 'n1')
        .remove('b');
      return reservedNodes(rig.run(SECOND));
    };
    expect([after(MINUTE), after(HOUR)]).toEqual([['n1'], ['n0']]);
  });
});

it('a promise lends nothing on an estimate', () => {
  const rig = draining({}, limit(DAY + HOUR, { acceptedAt: -DAY }));
  expect([startsBy(rig, 'big'), rig.add('p', 1, as('quick')).run(MINUTE).nodeOf('p')]).toEqual([
    HOUR + 10 * SECOND,
    undefined,
  ]);
});

describe('a tenant who earns a short estimate, and then stays', () => {
  /** The tenant tries for a pod every hour, and keeps each for that long. Gives when the big pod starts. */
  function bigStartsAt(stay: number, overrides = {}) {
    const rig = draining(overrides);
    for (let hour = 1; hour < 24 * 12 && !rig.nodeOf('big'); hour++) {
      for (let job = 0; job < 20; job++) ran(rig, 'liar', SECOND);
      const over = rig.bound().filter((name) => rig.now - Math.max(0, rig.pods.get(name)!.startedAt!) >= stay);
      rig.remove(...over, ...[...rig.pods.keys()].filter((name) => name.startsWith('liar') && !rig.nodeOf(name)));
      for (let job = 0; job < 20; job++) ran(rig, 'liar', SECOND);
      if (hour % 6 === 0) rig.add(`liar-${hour}`, 1, as('liar'));
      rig.run(HOUR);
    }
    return rig.pods.get('big')?.startedAt;
  }

  it('keeps a large pod out for three days and one stay at most', () => {
    expect(bigStartsAt(12 * HOUR)).toSatisfy((at: number) => at > 3 * DAY && at <= 3 * DAY + 13 * HOUR);
  });

  it('for longer where maxIdle does not allow that drain yet', () => {
    expect(bigStartsAt(12 * HOUR, { reservations: { maxIdle: 5 } })).toSatisfy(
      (at: number) => at > 9 * DAY && at < 12 * DAY,
    );
  });
});

describe('expectedStart', () => {
  it('is when the pods in the way should have ended, and is no promise', () => {
    const { expectedStart, startsBy } = draining().core.explain('ns', 'big')!;
    expect([Math.round(expectedStart! / HOUR), startsBy]).toEqual([24, undefined]);
  });

  it('counts the work that is ahead of a pod which has reserved nothing', () => {
    const rig = ran(new Rig({}, [1]), 'ann', HOUR)
      .add('first', 1, as('ann'))
      .run();
    rig.addMany('next', 3, 1, as('ann')).run(3 * SECOND);
    const hours = [0, 1, 2].map((index) => Math.round(rig.core.explain('ns', `next-${index}`)!.expectedStart! / HOUR));
    expect(hours).toEqual([1, 2, 3]);
  });

  it('is no sooner than the start of a reservation that keeps the pod out', () => {
    expect(hoursUntil(draining().add('p', 1, as('slow')).run(SECOND), 'p')).toBeGreaterThanOrEqual(24);
  });

  it('counts the larger jobs of a higher priority', () => {
    const rig = ran(ran(new Rig({}, [8]), 'slow', DAY, 8), 'quick', MINUTE, 8)
      .add('first', 8, as('quick'))
      .run();
    for (let job = 0; job < 10; job++) rig.add(`urgent-${job}`, 8, as('slow', { priority: 10 }));
    expect(hoursUntil(rig.add('p', 8, as('quick')).run(5 * SECOND), 'p')).toBe(240);
  });

  it('is absent where quota will free, but a service holds the only node that would do', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(8) }, { name: 'x' }] }, [8, 4]);
    rig.running('service', 8, 'n0', { queue: 'x', ...SERVICE }).running('own', 1, 'n1', { startedAt: -MINUTE });
    expect(
      rig
        .add('big', 8)
        .run(5 * SECOND)
        .core.explain('ns', 'big')!.expectedStart,
    ).toBeUndefined();
  });

  it('is absent for a pod that has a promise, or that no node could hold', () => {
    const rig = draining({}, limit(2 * DAY))
      .add('huge', 9)
      .run();
    expect(['big', 'huge'].map((name) => rig.core.explain('ns', name)!.expectedStart)).toEqual([undefined, undefined]);
  });
});

it('among nodes with as many GPUs free, a GPU pod takes the one with the least CPU left', () => {
  const rig = new Rig({}, [
    nodeOf('a-large', { cpu: 128_000, [GPU]: 8 }),
    nodeOf('b-small', { cpu: 64_000, [GPU]: 8 }),
  ]);
  rig
    .add('one', { cpu: 4000, [GPU]: 1 })
    .run()
    .add('whole', { cpu: 120_000, [GPU]: 8 })
    .run();
  expect(['one', 'whole'].map(rig.nodeOf)).toEqual(['b-small', 'a-large']);
});
