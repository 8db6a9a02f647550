import { describe, expect, it } from 'vitest';
import { percent } from './builders.js';
import { Rig } from './rig.js';
import { HOUR, limit, MINUTE, SECOND, startsBy } from './time/setups.js';

const queues = ['a', 'b'].map((name) => ({ name, capacity: percent(50) }));
const RECLAIMING = { queues, reclaim: { enabled: true } };

/** Queue a's pods have been granted half of the node, and have lost it to queue b because `fail` let them lapse. */
function overtaken(fail: (rig: Rig) => unknown) {
  const rig = new Rig(RECLAIMING, [4]);
  rig.addMany('a', 2, 1, { queue: 'a' });
  fail(rig);
  rig.addMany('b', 4, 1, { queue: 'b' }).run(SECOND);
  expect(rig.bound('b')).toHaveLength(4);
  rig.refusals.clear();
  return rig;
}

describe('every penalty expires:', () => {
  it('a queue reclaims its half after kube-scheduler was away while it held grants', () => {
    const rig = overtaken((rig) => {
      rig.intercept = (effect) => {
        if (effect.kind === 'release')
          rig.patch(effect.pod.uid, { gated: false }).core.released(effect.pod.uid, 'done');
        return effect.kind === 'release';
      };
      rig.run(6 * SECOND).intercept = () => false;
    });
    expect(rig.run(MINUTE).bound('a')).toHaveLength(2);
  });

  it('and, much later, after kube-scheduler refused its pods for a cause that has since passed', () => {
    const rig = overtaken((rig) => rig.refuse('a').run(2 * SECOND));
    expect([rig.run(30 * MINUTE).names('evict'), rig.run(HOUR).bound('a').length]).toEqual([[], 2]);
  });

  it('a pod for which victims went in vain evicts ever more seldom, and starts once it can', () => {
    const rig = new Rig(RECLAIMING, [2, 2]).addMany('b', 2, 2, { queue: 'b' }).run(SECOND);
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig
      .refuse('bad')
      .add('bad', 2, { queue: 'a' })
      .run(24 * HOUR);
    expect(rig.names('evict').length).toBeLessThanOrEqual(6);
    rig.refusals.clear();
    expect(rig.run(25 * HOUR).bound('bad')).toEqual(['bad']);
  });
});

describe('a reservation is given up for reclaim only once its victims can go:', () => {
  function owed(rest = {}) {
    const rig = new Rig({ queues: [{ name: 'a', capacity: percent(100) }, { name: 'b' }] }, [4]);
    rig.running('borrower', 1, 'n0', { queue: 'b', ...rest }).shielded.add('borrower');
    rig.add('owed', 4, { queue: 'a' }).run(3 * SECOND);
    rig.addMany('backlog', 9, 1, { queue: 'b', service: 'bare' });
    for (const name of rig.pods.keys()) rig.shielded.add(name);
    return rig.configure({ ...rig.core.settings, reclaim: { enabled: true } });
  }

  it('a promise is kept behind a disruption budget', () => {
    const rig = owed(limit(10 * MINUTE)).run(10 * MINUTE - 3 * SECOND);
    expect([rig.names('passed-over').length > 1, startsBy(rig, 'owed')]).toEqual([true, 610 * SECOND]);
    expect(rig.remove('borrower').run().bound()).toEqual(['owed']);
  });

  it('so is the room that has gathered with no promise', () => {
    expect(
      owed()
        .run(10 * MINUTE)
        .remove('borrower')
        .run()
        .bound(),
    ).toEqual(['owed']);
  });

  it('and reclaim goes ahead once the budget allows', () => {
    const rig = owed(limit(HOUR)).run(MINUTE);
    rig.shielded.clear();
    expect(rig.run(MINUTE).bound()).toEqual(['owed']);
  });
});

describe('stock preemption is refused for a pod', () => {
  const mayPreempt = (rig: Rig, victim: string) => rig.core.mayPreempt(rig.pods.get('p')!, [victim]);
  const full = (queue = {}) =>
    new Rig({ ...RECLAIMING, queues: [{ ...queues[0], ...queue }, queues[1]] }, [4, 4])
      .running('own', 1, 'n0', { queue: 'a' })
      .running('x', 3, 'n0', { queue: 'b' })
      .running('y', 4, 'n1', { queue: 'b' })
      .add('p', 1, { queue: 'a' });

  it('that maxRunningApps holds', () => {
    expect([full(), full({ maxRunningApps: 1 })].map((rig) => mayPreempt(rig, 'x'))).toEqual([true, false]);
  });

  it('that has victims already', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [4, 4]).running('x', 4, 'n0').running('y', 4, 'n1');
    expect(mayPreempt(rig.add('p', 4, { priority: 1 }), 'x')).toBe(true);
    expect([rig.run(SECOND).names('warn'), mayPreempt(rig, 'x')]).toEqual([['y'], false]);
  });
});

it('a gang keeps its grant when the node that kube-scheduler chose for a member has filled since /filter', () => {
  const rig = new Rig({}, [1, 1, 1]).addMany('g', 2, 1, { gangSize: 2, softPreferences: true });
  rig.intercept = ({ kind }) => kind === 'release';
  rig.run();
  const granted = ['g-0', 'g-1'].map((name) => rig.core.pod(name)!.node!);
  const other = [...rig.nodes.keys()].find((name) => !granted.includes(name))!;
  const filter = (name: string) => rig.core.filter(rig.pods.get(name)!, [...rig.nodes.keys()]);
  expect(filter('g-0')).toMatchObject({ nodes: expect.arrayContaining([other]) });
  rig.running('late', 1, other);
  expect([rig.core.bind('g-0', other).kind, rig.queue().allocated.pods]).toEqual(['refused', 3]);
  rig.remove('late');
  expect(filter('g-0')).toEqual({ kind: 'nodes', nodes: [granted[0]] });
});
