import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY } from '../../../src/core/values/history.js';
import { cpus } from '../builders.js';
import { Rig } from '../rig.js';

const HOUR = DAY / 24;
const quiet = { reservations: { enabled: false } };
const teams = (historyHalfLife, ...queues) => ({ ...quiet, policy: 'fair' as const, historyHalfLife, queues });
const leaf = (historyHalfLife) => ({ ...quiet, queues: [{ name: 'q', policy: 'fair' as const, historyHalfLife }] });
const [a, b, c] = [{ name: 'a' }, { name: 'b' }, { name: 'c' }];

/** Holds that many CPUs for that long. */
function use(rig: Rig, size: number, duration: number, rest) {
  const name = `past-${rig.now}`;
  rig.running(name, size, 'n0', rest);
  rig.now += duration;
  return rig.remove(name);
}

describe('queues under a half-life', () => {
  it.each([
    [7 * DAY, 'new'],
    [undefined, 'old'],
  ])('of %s: the whole cluster goes to the %s pod', (halfLife, first) => {
    const rig = use(new Rig(teams(halfLife, a, b), [10]), 10, 5000, { queue: 'a' });
    expect(rig.add('old', 10, { queue: 'a' }).add('new', 10, { queue: 'b' }).run().bound()).toEqual([first]);
  });

  it.each([
    [0, 1000, [40, 40]],
    [1, HOUR, [38, 42]],
    [1, DAY, [0, 80]],
  ])('share what a third leaves by how far apart they are: %i × %i ms', (part, duration, expected) => {
    const floor = { name: 'c', capacity: cpus(60) };
    const rig = use(new Rig(teams(7 * DAY, a, b, floor), [100]), 100 * part, duration, { queue: 'a' });
    rig.running('third', 20, 'n0', { queue: 'c' });
    rig.addMany('a', 100, 1, { queue: 'a' }).addMany('b', 100, 1, { queue: 'b' }).run();
    expect([rig.bound('a').length, rig.bound('b').length]).toEqual(expected);
  });

  it('weigh history by weight', () => {
    const rig = new Rig(teams(DAY, { name: 'a', weight: 3 }, b), [10]);
    use(use(rig, 4, HOUR, { queue: 'a' }), 2, HOUR, { queue: 'b' });
    expect(rig.add('b', 10, { queue: 'b' }).add('a', 10, { queue: 'a' }).run().bound()).toEqual(['a']);
  });

  it('evict nobody for it', () => {
    const rig = new Rig({ ...teams(HOUR, a, b, c), reclaim: { enabled: true } }, [9]);
    rig.addMany('a', 5, 1, { queue: 'a' }).addMany('b', 3, 1, { queue: 'b' }).add('c', 1, { queue: 'c' }).run(DAY);
    expect(rig.add('more', 1, { queue: 'b' }).run(HOUR).names('evict')).toEqual([]);
    expect(rig.stateOf('more')).toBe('pending');
  });

  it('keep the history of a leaf that was made on demand and has gone', () => {
    const placement = [{ namespace: '*', queue: 'root.t', perNamespace: { limit: 9, idleAfter: 1000, template: {} } }];
    const rig = new Rig({ ...quiet, placement, queues: [{ name: 't', policy: 'fair', historyHalfLife: DAY }] }, [10]);
    const from = (namespace) => ({ namespace, queue: undefined });
    rig
      .add('past', 10, from('x'))
      .run(HOUR)
      .remove('past')
      .run(2 * HOUR);
    expect(rig.queue('t.x')).toBeUndefined();
    expect(rig.add('x', 10, from('x')).add('y', 10, from('y')).run().bound()).toEqual(['y']);
  });

  it('count each partition and class apart', () => {
    const rig = new Rig(teams(DAY, a, b), [10]);
    use(use(rig, 10, HOUR, { queue: 'b', class: 'opportunistic' }), 1, 1000, { queue: 'a' });
    rig.setNode({ ...rig.nodes.get('n0')!, labels: { pool: 'other' } });
    rig.configure({ ...teams(DAY, a, b), partitionLabel: 'pool' });
    use(rig, 10, HOUR, { queue: 'b' }).setNode({ ...rig.nodes.get('n0')!, labels: {} });
    expect(rig.add('a', 10, { queue: 'a' }).add('b', 10, { queue: 'b' }).run().bound()).toEqual(['b']);
  });
});

describe('users under a half-life', () => {
  it('gain nothing by splitting their work into many applications', () => {
    const rig = new Rig(leaf(DAY), [12]);
    for (let index = 0; index < 12; index++) rig.add(`many-${index}`, 1, { user: 'ann' });
    rig.addMany('x', 12, 1, { user: 'bob' }).addMany('y', 12, 1, { user: 'bob' }).run();
    expect(['many', 'x', 'y'].map((app) => rig.bound(app).length)).toEqual([6, 3, 3]);
  });

  it.each([
    ['user', leaf(DAY)],
    ['queue', teams(DAY, a, b)],
  ])('change places as they wait, with no charge between: by %s', (key, settings) => {
    const rig = use(new Rig(settings, [10]), 10, DAY, { [key]: 'a' }).running('slow', 2, 'n0', { [key]: 'b' });
    rig.add('a', 8, { [key]: 'a' }).add('b', 8, { [key]: 'b' });
    rig.add('wall', 8, { nodeName: 'n0', schedulerName: 'other', queue: undefined, gated: false }).run(1000);
    const ahead = (name) => {
      const { ahead, queuesAhead } = rig.core.explain('ns', name)!;
      return ahead.count + queuesAhead.length;
    };
    expect([ahead('a'), ahead('b')]).toEqual([1, 0]);
    expect(
      rig
        .run(3 * DAY)
        .remove('wall')
        .run()
        .bound(),
    ).toEqual(['slow', 'a']);
  });

  it('keep their order through a change of half-life, and through one that was removed and put back', () => {
    const rig = use(new Rig(leaf(7 * DAY), [10]), 10, HOUR, { user: 'ann' });
    rig.configure(leaf(undefined)).run(HOUR).configure(leaf(HOUR)).run(HOUR);
    expect(rig.add('ann', 10, { user: 'ann' }).add('bob', 10, { user: 'bob' }).run().bound()).toEqual(['bob']);
  });

  it('even out a head start over a week of whole-cluster jobs', () => {
    const rig = use(new Rig(leaf(7 * DAY), [8]), 8, DAY, { user: 'ann' });
    rig.addMany('ann', 42, 8, { user: 'ann' }).addMany('bob', 42, 8, { user: 'bob' });
    let turns = '';
    for (let job = 0; job < 42; job++) {
      const [running] = rig.run(4 * HOUR).bound();
      turns += running[0];
      rig.remove(running);
    }
    expect(turns).toMatch(/^b{5,6}a/);
    expect(turns.slice(6)).not.toMatch(/aaa|bbb/);
  });

  it('start in the order that integrating every past pod anew for each would give', () => {
    const halfLife = HOUR;
    const job = fc.record({ user: fc.constantFrom('u', 'v', 'w'), cpu: fc.integer({ min: 1, max: 3 }) });
    const round = fc.record({
      jobs: fc.array(job, { maxLength: 6 }),
      ends: fc.nat(4),
      wait: fc.integer({ min: 1000, max: HOUR }),
    });
    fc.assert(
      fc.property(fc.array(round, { maxLength: 8, size: 'max' }), (rounds) => {
        const rig = new Rig(leaf(halfLife), [8]);
        const all: any[] = [];
        const isRunning = ({ from, to }) => from !== undefined && to === undefined;
        const faded = (time) => 2 ** ((time - rig.now) / halfLife);
        const standing = (user) =>
          all
            .filter((pod) => pod.user === user && pod.from !== undefined)
            .reduce(
              (sum, pod) => sum + pod.cpu * (faded(pod.to ?? rig.now) - faded(pod.from) + 0.1 * +isRunning(pod)),
              0,
            );
        for (const { jobs, ends, wait } of rounds) {
          for (const pod of all.filter(isRunning).slice(0, ends)) {
            pod.to = rig.now;
            rig.remove(pod.name);
          }
          for (const each of jobs) {
            all.push({ ...each, name: `p${all.length}` });
            rig.add(all.at(-1).name, each.cpu, { user: each.user });
          }
          const before = rig.names('bind').length;
          const mayStart = () => {
            const free = 8 - all.filter(isRunning).reduce((sum, { cpu }) => sum + cpu, 0);
            return all.filter(({ from, cpu }) => from === undefined && cpu <= free);
          };
          for (const name of rig.run().names('bind').slice(before)) {
            const pod = all.find((each) => each.name === name);
            expect(standing(pod.user)).toBeCloseTo(Math.min(...mayStart().map(({ user }) => standing(user))), 6);
            expect(mayStart().find(({ user }) => user === pod.user)).toBe(pod);
            pod.from = rig.now;
          }
          expect(mayStart()).toEqual([]);
          rig.now += wait;
        }
      }),
      { seed: 1, numRuns: 40, endOnFailure: true },
    );
  });
});

describe('two queues with a backlog, of which one has had the whole cluster for a day', () => {
  const started = (overrides) => {
    const rig = use(new Rig(overrides, [10]), 10, DAY, { queue: 'a' });
    rig.addMany('a', 10, 1, { queue: 'a' }).addMany('b', 10, 1, { queue: 'b' }).run();
    return [rig.bound('a').length, rig.bound('b').length];
  };

  it.each([
    ['a share that comes from weights does not come before history', teams(DAY, a, b), [0, 10]],
    ['a written capacity does', teams(DAY, { ...a, capacity: cpus(3) }, b), [3, 7]],
    ['but not one of another resource', teams(DAY, { ...a, capacity: { amounts: { memory: 1 } } }, b), [0, 10]],
    ['with reclaim on, every guarantee does', { ...teams(DAY, a, b), reclaim: { enabled: true } }, [5, 5]],
  ])('%s', (_, overrides, expected) => {
    expect(started(overrides)).toEqual(expected);
  });

  it("the one that had it does not take the room that has gathered for the other's large pod", () => {
    const rig = use(new Rig({ ...teams(DAY, a, b), reservations: {} }, [10]), 10, DAY, { queue: 'a' });
    rig.running('b-old', 6, 'n0', { queue: 'b' }).add('big', 10, { queue: 'b' }).run(3000);
    expect([rig.add('a', 1, { queue: 'a' }).run(1000).nodeOf('a'), rig.stateOf('big')]).toEqual([
      undefined,
      'reserved',
    ]);
  });
});
