import { describe, expect, it } from 'vitest';
import { avoiding, cpus, hostOf, near, spreading, ZONE } from '../builders.js';
import { Rig } from '../rig.js';
import { RACK, racks, why } from './setups.js';

describe('drivers and their workers', () => {
  it('a head that comes after its workers is named as in a deadlock, and reclaims from them', () => {
    const g = { app: 'g', gangSize: 3 };
    const rig = new Rig({}, [3])
      .addMany('w', 4, 1, { ...g, role: 'worker' })
      .run(200)
      .add('head', 1, { ...g, role: 'driver' })
      .run(600_000);
    expect(why(rig, 'head')).toContain('deadlock');
    expect(
      rig
        .configure({ reclaim: { enabled: true } })
        .run(20_000)
        .bound('head'),
    ).toEqual(['head']);
  });

  it("break a deadlock though another queue has reserved the room that only a driver's end would free", () => {
    const queues = [{ name: 'q' }, { name: 'other' }];
    const rig = new Rig({ queues, reclaim: { enabled: true } }, [4, 4])
      .running('da', 1, 'n0', { app: 'a', role: 'driver' })
      .running('db', 1, 'n1', { app: 'b', role: 'driver' })
      .addMany('waiting', 2, 4, { queue: 'other', gangSize: 2 })
      .run(10_000);
    expect(rig.stateOf('waiting-0')).toBe('reserved');
    for (const app of ['a', 'b']) rig.addMany(`w${app}`, 7, 1, { app, role: 'worker', gangSize: 7 });
    expect([rig.run(120_000).bound('wa').length, rig.names('evict')]).toEqual([7, ['db']]);
  });

  it.each([false, true])('start in room that is reserved until their driver ends (reclaim %s)', (enabled) => {
    const rig = new Rig({ reclaim: { enabled } }, [4, 4])
      .running('da', 2, 'n0', { app: 'a', role: 'driver' })
      .running('db', 2, 'n0', { app: 'b', role: 'driver' })
      .addMany('wa', 3, 2, { app: 'a', role: 'worker', gangSize: 3 })
      .run(10_000);
    expect(rig.stateOf('wa-0')).toBe('reserved');
    rig.addMany('wb', 2, 1, { app: 'b', role: 'worker', gangSize: 2 }).run(2000);
    expect([rig.bound('wb').length, rig.names('evict')]).toEqual([2, []]);
    rig.remove('wb-0').remove('wb-1').remove('db').run(2000);
    expect(rig.bound('wa')).toHaveLength(3);
  });

  it('workers that their own driver keeps out reserve nothing that would keep a deadlock from ending', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [
      hostOf('n0', 4, { [ZONE]: 'a' }),
      hostOf('n1', 4, { [ZONE]: 'b' }),
    ])
      .running('d0', 2, 'n0', { app: 'a', role: 'driver' })
      .running('d1', 2, 'n1', { app: 'b', role: 'driver', relations: avoiding('b', ZONE) })
      .addMany('b', 5, 1, { role: 'worker', gangSize: 5, labels: { job: 'b' } })
      .run(5000)
      .addMany('a', 5, 1, { role: 'worker', gangSize: 5 })
      .run(60_000);
    expect([rig.names('evict'), rig.bound('a').length]).toEqual([['d1'], 5]);
  });

  it('workers that their spread rules out do not keep the next application from breaking a deadlock', () => {
    const spread = { labels: { job: 'a' }, relations: spreading('a') };
    const rig = new Rig({ reclaim: { enabled: true } }, [hostOf('n0', 4), hostOf('n1', 4)])
      .running('d0', 2, 'n0', { app: 'a', role: 'driver' })
      .running('d1', 2, 'n1', { app: 'b', role: 'driver' })
      .addMany('a', 6, 1, { role: 'worker', gangSize: 6, ...spread })
      .addMany('b', 5, 1, { role: 'worker', gangSize: 5 })
      .run(60_000);
    expect([rig.names('evict'), rig.bound('b').length]).toEqual([['d0'], 5]);
  });

  it('workers that must be near their driver, and cannot, do not keep the next from breaking a deadlock', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [hostOf('n0', 4), hostOf('n1', 4)])
      .running('d0', 2, 'n0', { app: 'a', role: 'driver', labels: { job: 'd0' } })
      .running('d1', 2, 'n1', { app: 'b', role: 'driver' })
      .addMany('a', 5, 1, { role: 'worker', gangSize: 5, relations: near('d0') })
      .addMany('b', 5, 1, { role: 'worker', gangSize: 5 })
      .run(60_000);
    expect([rig.names('evict'), rig.bound('b').length]).toEqual([['d0'], 5]);
  });

  it('room that another queue does not lend ends no deadlock', () => {
    const queues = [{ name: 'q' }, { name: 'nb', capacity: cpus(1), lendingLimit: { percent: 0 } }];
    const rig = new Rig({ queues, reclaim: { enabled: true } }, [8])
      .running('d0', 2, 'n0', { app: 'a', role: 'driver' })
      .running('d1', 2, 'n0', { app: 'b', role: 'driver' });
    for (const app of ['a', 'b']) rig.addMany(app, 4, 1, { role: 'worker', gangSize: 4 });
    expect([rig.run(60_000).names('evict'), rig.bound('a').length]).toEqual([['d1'], 4]);
  });

  it('drivers that keep each other out from different partitions are in a deadlock too', () => {
    const nodes = ['a', 'b'].map((zone, index) => hostOf(`n${index}`, 4, { [ZONE]: zone }));
    const rig = new Rig({ partitionLabel: ZONE, reclaim: { enabled: true } }, nodes)
      .running('d0', 2, 'n0', { app: 'a', role: 'driver' })
      .running('d1', 2, 'n1', { app: 'b', role: 'driver' })
      .addMany('a', 3, 1, { role: 'worker', gangSize: 3 })
      .addMany('b', 3, 1, { role: 'worker', gangSize: 3 })
      .run(60_000);
    expect([rig.names('evict'), rig.bound('a').length]).toEqual([['d1'], 3]);
  });

  it('an elastic gang that loses its head gives the room to the new head, not to a surplus worker', () => {
    const g = { app: 'g', gangSize: 3 };
    const rig = new Rig({}, [3])
      .add('head', 1, { ...g, role: 'driver' })
      .addMany('w', 4, 1, { ...g, role: 'worker' })
      .run(10_000);
    rig
      .remove('head')
      .run(1000)
      .add('head2', 1, { ...g, role: 'driver' })
      .run(3_600_000);
    expect(rig.bound('head'), why(rig, 'head2')).toEqual(['head2']);
  });

  it('a Ray head that is replaced gets room beside waiting workers (no gang)', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4])
      .add('head', 4, { app: 'ray', role: 'driver' })
      .addMany('w', 6, 1, { app: 'ray', role: 'worker' })
      .run(10_000);
    rig.remove('head').run(1000).add('head2', 4, { app: 'ray', role: 'driver' }).run(3_600_000);
    expect(rig.bound('head'), why(rig, 'head2')).toEqual(['head2']);
  });

  it('workers take no room once their driver is evicted, until the next has it', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4]).running('d', 4, 'n0', { app: 'a', role: 'driver' });
    rig.add('w', 2, { app: 'a', role: 'worker' }).add('p', 2, { priority: 10 }).run(30_000);
    expect([rig.bound(), rig.reason('w')?.kind]).toEqual([['p'], 'driver-waits']);
  });

  it('headroom that cannot gather until a driver ends is not held against its workers', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(6) }] }, [8]);
    rig.running('da', 1, 'n0', { app: 'a', role: 'driver' }).running('db', 2, 'n0', { app: 'b', role: 'driver' });
    rig.addMany('wa', 4, 1, { app: 'a', role: 'worker', gangSize: 4 }).run(10_000);
    expect(rig.add('wb', 1, { app: 'b', role: 'worker' }).add('other', 1).run(1000).bound()).toEqual([
      'da',
      'db',
      'wb',
    ]);
    expect(rig.remove('wb', 'db').run(1000).bound('wa')).toHaveLength(4);
  });

  it('a driver whose gang stays incomplete does not keep the others out for ever', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4]);
    for (const app of 'ab') rig.add(`d${app}`, 2, { app, role: 'driver' }).run(1000);
    rig
      .addMany('wa', 6, 1, { app: 'a', role: 'worker', gangSize: 6 })
      .addMany('wb', 5, 1, { app: 'b', role: 'worker', gangSize: 6 });
    expect(rig.run(290_000).names('warn')).toEqual([]);
    expect([rig.run(30_000).names('evict'), rig.bound('wa').length]).toEqual([['db'], 6]);
  });

  it('the next application breaks a deadlock if the oldest may evict nobody', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4]);
    for (const app of 'ab') rig.add(`d${app}`, 2, { app, role: 'driver' }).run(1000);
    for (const app of 'ab')
      rig.addMany(`w${app}`, 6, 1, { app, role: 'worker', gangSize: 6, neverPreempts: app === 'a' });
    expect([rig.run(30_000).names('evict'), rig.bound('wb').length]).toEqual([['da'], 6]);
  });

  it('a deadlock is broken for the higher priority, which would otherwise take the room back', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4]);
    const priorityOf = (app) => (app === 'b' ? 10 : 0);
    for (const app of 'ab') rig.add(`d${app}`, 2, { app, role: 'driver', priority: priorityOf(app) }).run(1000);
    rig.onEvicted = (pod) => rig.recreate(pod);
    // A worker of no priority cannot simply evict the other driver.
    for (const app of 'ab') rig.addMany(`w${app}`, 6, 1, { app, role: 'worker', gangSize: 6 });
    expect([rig.run(600_000).names('evict'), rig.bound('wb').length]).toEqual([['da'], 6]);
  });

  it('a deadlock is broken though each application runs a small helper', () => {
    const rig = new Rig({ reclaim: { enabled: true }, queues: [{ name: 'q', max: cpus(8) }] }, [16]);
    for (const app of 'abcd') rig.add(`d${app}`, 1, { app, role: 'driver' }).run(1000);
    for (const app of 'abcd') rig.add(`aux${app}`, 0.1, { app }).run(100);
    for (const app of 'abcd') rig.addMany(`w${app}`, 5, 1, { app, role: 'worker', gangSize: 5 });
    expect(rig.run(600_000).bound('w').length, why(rig, 'wa-0')).toBe(5);
  });

  it('a deadlock of drivers whose workers require a rack is broken', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, racks(2, 1, 4));
    for (const app of 'ab') rig.add(`d${app}`, 1, { app, role: 'driver' }).run(1000);
    for (const app of 'ab') rig.addMany(`w${app}`, 4, 1, { app, role: 'worker', gangSize: 4, ...RACK });
    expect(rig.run(600_000).bound('w').length, why(rig, 'wa-0')).toBe(4);
  });
});

describe('workers in a deadlock, whose grant has lapsed before,', () => {
  const deadlocked = () => {
    const rig = new Rig({}, [4, 4]).add('da', 2, { app: 'a', role: 'driver', priority: 10 }).run(1000);
    rig.refuse('a').addMany('wa', 6, 1, { app: 'a', role: 'worker', gangSize: 6, priority: 10 }).run(1000);
    rig.running('db', 2, 'n1', { app: 'b', role: 'driver' });
    return rig.run(120_000).addMany('wb', 6, 1, { app: 'b', role: 'worker', gangSize: 6 }).run(600_000);
  };

  it('still evict the other driver', () => {
    const rig = deadlocked();
    expect(why(rig, 'wa-0')).toContain('deadlock');
    rig.refusals.clear();
    expect(
      rig
        .configure({ reclaim: { enabled: true } })
        .run(120_000)
        .bound('wa'),
    ).toHaveLength(6);
  });

  it('cost no more than two evictions if kube-scheduler goes on refusing them', () => {
    const rig = deadlocked()
      .refuse('b')
      .configure({ reclaim: { enabled: true } });
    for (let round = 0; round < 5; round++) {
      if (rig.run(300_000).bound('db').length === 0) rig.running(`db-${round}`, 2, 'n1', { app: 'b', role: 'driver' });
    }
    expect(rig.seen('evict')).toHaveLength(2);
  });
});

describe('workers that kube-scheduler passed and then failed to bind', () => {
  it('break their deadlock again, ever more seldom, and so start once binding works', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4]);
    rig.running('da', 2, 'n0', { app: 'a', role: 'driver', priority: 10 });
    rig.running('db', 2, 'n1', { app: 'b', role: 'driver' }).onEvicted = (pod) => rig.recreate(pod);
    rig.intercept = ({ kind, pod }) => {
      if (kind !== 'release' || !pod.name.startsWith('wa')) return false;
      rig.patch(pod.uid, { gated: false }).core.released(pod.uid, 'done');
      rig.core.filter(rig.pods.get(pod.uid), ['n0', 'n1']);
      const cause = { text: 'running PreBind plugin', lacksRoom: false };
      rig.patch(pod.uid, { cause, verdict: cause.text });
      return true;
    };
    rig.addMany('wa', 6, 1, { app: 'a', role: 'worker', gangSize: 6, priority: 10 });
    rig.addMany('wb', 7, 1, { app: 'b', role: 'worker', gangSize: 7 }).run(3_600_000);
    expect(rig.names('evict').length).toBeGreaterThan(2);
    expect(rig.names('evict').length).toBeLessThan(8);
    rig.intercept = () => false;
    expect(rig.run(7_200_000).bound('wa')).toHaveLength(6);
  });
});

describe('drivers in two pools, under one totalMax', () => {
  const pools = () => ['a', 'b'].map((zone, index) => hostOf(`n${index}`, 16, { [ZONE]: zone }));
  const settings = (partitionOrder: string[]) => ({
    partitionLabel: ZONE,
    queues: [{ name: 'q', totalMax: { cpu: 4000 }, partitionOrder }],
    reclaim: { enabled: true },
  });

  it('hold at most their share of it', () => {
    const rig = new Rig(settings(['a', 'b']), pools())
      .running('da', 1, 'n0', { app: 'a', role: 'driver' })
      .running('db', 1, 'n1', { app: 'b', role: 'driver' })
      .add('dc', 1, { app: 'c', role: 'driver' })
      .run(1000);
    expect(rig.reason('dc')).toMatchObject({ kind: 'driver-share', isTotal: true, used: 2000, limit: 2000 });
    expect(rig.remove('db').run(1000).bound('dc')).toEqual(['dc']);
  });

  it.each([[['a', 'b']], [['a']]])('break their deadlock, where workers may use %j', (order) => {
    const rig = new Rig(settings(order), pools())
      .running('da', 2, 'n0', { app: 'a', role: 'driver' })
      .running('db', 2, 'n1', { app: 'b', role: 'driver' });
    for (const app of ['a', 'b']) rig.addMany(`w${app}`, 2, 1, { app, role: 'worker', gangSize: 2 });
    expect([rig.run(60_000).names('evict'), rig.bound('w')]).toEqual([['db'], ['wa-0', 'wa-1']]);
  });
});
