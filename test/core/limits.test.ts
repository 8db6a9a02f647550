import { describe, expect, it } from 'vitest';
import { cpus, percent, podOf, selecting } from './builders.js';
import { Rig } from './rig.js';

const leaf = (limits, size = 100) =>
  new Rig({ queues: [{ name: 'q', ...limits }] }, [{ cpu: size * 1000, pods: 1000 }]);

// The values are those of Apache Hadoop's CapacityScheduler manual and TestLeafQueue, with CPUs for gigabytes.
describe('the user limit', () => {
  // The limits are 50, 33, 25 and 25. A user who is not over the limit gets one pod more, if any is left.
  it.each([
    [2, 50],
    [3, 34],
    [4, 26],
    [5, 26],
  ])('at 25 percent leaves the first of %d users %d of 100', (users, share) => {
    const rig = leaf({ minUserLimitPercent: 25 });
    for (let user = 0; user < users; user++) rig.addMany(`u${user}`, 100, 1, { user: `u${user}` });
    expect([rig.run().bound('u0').length, rig.bound().length]).toEqual([share, 100]);
  });

  it('splits what the waiting users hold evenly among them', () => {
    const rig = leaf({ minUserLimitPercent: 0 }, 24).running('held', 12, 'n0', { user: 'a' });
    for (const user of 'abc') rig.add(user, 13, { user });
    expect(rig.reason('a')).toMatchObject({ kind: 'user-limit', user: 'a', used: 12_000, limit: 4000 });
  });

  it('lets a user pass userLimitFactor times the guarantee by one pod', () => {
    const rig = leaf({ capacity: cpus(1), userLimitFactor: 1 }, 8)
      .addMany('p', 5, 1)
      .run();
    expect([rig.bound().length, rig.reason('p-2')?.kind]).toEqual([2, 'user-limit']);
  });

  it('passes over a user who is over it, until the other has had enough', () => {
    const rig = leaf({ capacity: cpus(2), minUserLimitPercent: 50, userLimitFactor: 2 }, 16);
    rig.addMany('a', 2, 3, { user: 'a' }).addMany('b', 2, 1, { user: 'b' }).run();
    expect(rig.names('bind')).toEqual(['a-0', 'b-0', 'b-1', 'a-1']);
  });

  it('lets a lone user borrow', () => {
    expect(
      leaf({ capacity: percent(10), minUserLimitPercent: 25 }, 20)
        .addMany('p', 20, 1)
        .run()
        .bound(),
    ).toHaveLength(20);
  });

  it.each([
    [true, 'alice'],
    [false, 'ns/default'],
  ])('heeds a claimed user only where the queue trusts it (%s)', (trustUserAnnotation, user) => {
    const rig = leaf({ trustUserAnnotation }).add('p', 1, { statedUser: 'alice' }).run();
    expect(rig.pods.get('p')?.stamp?.user).toBe(user);
  });
});

describe('limits on applications', () => {
  it('maxRunningApps holds further applications, and no pod of those that run', () => {
    const rig = leaf({ maxRunningApps: 2 }).addMany('a', 2, 1).addMany('b', 2, 1).add('c', 1).run();
    expect([rig.bound().length, rig.reason('c')]).toMatchObject([4, { kind: 'max-running-apps', running: 2 }]);
    expect(rig.remove('a-0', 'a-1').run().nodeOf('c')).toBe('n0');
  });

  it.each([
    ['an incomplete gang', { gangSize: 2 }],
    ['a pod that kube-scheduler refuses', {}],
  ])('maxRunningApps keeps no place for %s', (_, rest) => {
    const job = { app: 'a', controller: 'Job' };
    const rig = leaf({ maxRunningApps: 1 }).add('a-0', 1, job).run().add('b', 1).run().refuse('a-1');
    rig.remove('a-0').add('a-1', 1, { ...job, ...rest });
    expect(rig.run(60_000).bound()).toEqual(['b']);
  });

  it('maxPerApp holds one application, and not the next', () => {
    const rig = leaf({ maxPerApp: cpus(2) })
      .addMany('a', 3, 1)
      .addMany('b', 3, 1)
      .run();
    expect([rig.bound(), rig.reason('a-2')?.kind]).toEqual([['a-0', 'a-1', 'b-0', 'b-1'], 'app-max']);
  });

  it('fifty drivers in a queue that holds fifty leave room for executors, so every job finishes', () => {
    const rig = leaf({ max: cpus(50) });
    for (let job = 0; job < 50; job++) rig.add(`driver-${job}`, 1, { app: `job-${job}`, role: 'driver' });
    expect([rig.run().bound().length, rig.reason('driver-49')?.kind]).toEqual([25, 'driver-share']);
    for (let round = 0; round < 2; round++) {
      const drivers = rig.bound();
      for (const name of drivers)
        rig.add(`of-${name}`, 1, { app: rig.pods.get(name)!.app, role: 'worker', queue: undefined });
      expect(rig.run().bound('of-')).toHaveLength(25);
      rig.remove(...rig.bound()).run();
    }
    expect(rig.pods.size).toBe(0);
  });

  it('maxDriverShare always admits one', () => {
    const rig = leaf({ maxDriverShare: 1 }).add('a', 9, { role: 'driver' }).add('b', 9, { role: 'driver' });
    expect(rig.run().bound()).toEqual(['a']);
  });
});

describe('the webhook leaves ungated as much of a burst as the leaf would start', () => {
  it.each([
    ['a lone user', { minUserLimitPercent: 25 }, () => ({}), 8],
    ['userLimitFactor', { capacity: percent(25), userLimitFactor: 1 }, () => ({}), 3],
    ['maxPerApp', { maxPerApp: cpus(3) }, () => ({ app: 'one' }), 3],
    ['maxRunningApps', { maxRunningApps: 2 }, (index) => ({ app: `app-${index}` }), 2],
  ])('under %s', (_, limits, rest, count) => {
    const rig = leaf(limits, 8);
    const burst = Array.from({ length: 10 }, (_, index) => podOf(`p${index}`, 1, rest(index)));
    expect(burst.filter((pod) => !rig.core.admit(pod, false)['gate'])).toHaveLength(count);
    for (const { name, app } of burst) rig.add(name, 1, { app });
    expect(rig.run().bound()).toHaveLength(count);
  });

  it('and gates a user who is over the limit while another waits', () => {
    const rig = leaf({ minUserLimitPercent: 25 }, 8).running('held', 5, 'n0', { user: 'ann' });
    rig.add('waits', 1, { user: 'bo', constraints: selecting('pool', 'none') }).run();
    expect(['ann', 'cy'].map((user) => rig.core.admit(podOf('p', 1, { user }), true)['gate'])).toEqual([true, false]);
  });
});
