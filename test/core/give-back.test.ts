import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../src/telemetry/refusal-text.js';
import { RACK, racks, rackOf } from './gangs/setups.js';
import { Rig } from './rig.js';

const MINUTE = 60_000;
const JOB = { controller: 'Job', controllerUid: 'j' };
const GANG = { ...JOB, gangSize: 2 };
const startError = { reason: 'ImagePullBackOff', message: 'no such image' };

/** The kubelet fails to start the pods that `fails` picks, and the controller replaces evicted pods. */
function rigOf(
  overrides = {},
  nodes: any[] = [4, 4],
  fails: (name: string, node: string) => boolean = (name) => name.startsWith('bad'),
) {
  const rig = new Rig(overrides, nodes);
  rig.onEvicted = (pod) => rig.recreate(pod);
  rig.intercept = (effect) => {
    if (effect.kind !== 'bind' || !fails(effect.pod.name, effect.node)) return false;
    rig.core.bindSettled(effect.pod.uid, 'done');
    rig.patch(effect.pod.uid, { nodeName: effect.node, stamp: effect.stamp, startError });
    return true;
  };
  return rig;
}

describe('a job that cannot start', () => {
  it.each([
    ['gang', GANG],
    ['plain Job', JOB],
  ])('gives its room to the next after 30 minutes, with the cause: a %s', (_, rest) => {
    const rig = rigOf()
      .addMany('bad', 2, 4, rest)
      .run(1000)
      .addMany('next', 2, 4)
      .run(29 * MINUTE);
    expect([rig.names('warn'), rig.core.pod('bad-0')?.startError]).toEqual([[], startError]);
    expect(rig.core.summary().podsFailingToStart).toBe(2);

    expect(rig.run(MINUTE + 20_000).bound()).toEqual(['next-0', 'next-1']);
    expect(rig.seen('start-failed')).toMatchObject([{ pods: 2, startError }]);
    expect(rig.seen('evict')).toMatchObject(Array(2).fill({ reason: 'start-failed', startError }));
    expect(describeRefusal(rig.reason('bad-0+0') ?? rig.reason('bad-0+1')!)).toContain(
      'ImagePullBackOff: no such image',
    );
    expect(rig.core.summary().podsFailingToStart).toBe(0);
  });

  it('backs off for longer each time, with the pods that it had waiting', () => {
    const rig = rigOf({ reclaim: { grace: 0 } }, [4])
      .addMany('bad', 3, 4, JOB)
      .run();
    const gaps = [1, 2, 3].map(() => {
      const evictedAt = rig.run(30 * MINUTE).now;
      while (rig.bound().length === 0) rig.run(MINUTE);
      return (rig.now - evictedAt) / MINUTE;
    });
    expect(gaps).toEqual([1, 2, 4]);
  });

  it('takes its gang along if one member fails, but goes alone if it is surplus', () => {
    const evicted = (gangSize: number) => {
      const member = { ...JOB, app: 'g', gangSize };
      const rig = rigOf({}, [12]).addMany('good', 2, 4, member).add('bad', 4, member);
      return rig.run(30 * MINUTE + 20_000).names('evict');
    };
    expect([evicted(3), evicted(2)]).toEqual([['bad', 'good-0', 'good-1'], ['bad']]);
  });

  it('moves to another node, and holds up none of its pods, if the others run', () => {
    const rig = rigOf({}, [8, 4, 4], (_, node) => node === 'n0');
    rig.running('first', 4, 'n1', { ...JOB, app: 'a' }).add('second', 4, { ...JOB, app: 'a', preferNodes: ['n0'] });
    expect(rig.run(1000).nodeOf('second')).toBe('n0');
    expect(
      rig
        .run(30 * MINUTE + 30_000)
        .bound('second')
        .map(rig.nodeOf),
    ).toEqual(['n2']);
  });

  it('starts again as a gang without the node on which one member failed', () => {
    const rig = rigOf({}, [8, 4, 4], (_, node) => node === 'n0').addMany('g', 2, 4, GANG);
    expect(rig.run(1000).bound().map(rig.nodeOf).sort()).toEqual(['n0', 'n1']);
    expect(
      rig
        .run(32 * MINUTE)
        .bound()
        .map(rig.nodeOf)
        .sort(),
    ).toEqual(['n1', 'n2']);
  });

  it.each([
    ['starts after all', { startError: undefined, startedAt: 0 }],
    ['is pulling again', { startError: undefined }],
  ])('stays if it %s, even after its warning', (_, change) => {
    const rig = rigOf()
      .add('bad', 4, JOB)
      .run(30 * MINUTE + 5000);
    rig.patch('bad', change).run(600 * MINUTE);
    expect([rig.names('warn'), rig.names('spare'), rig.names('evict')]).toEqual([['bad'], ['bad'], []]);
  });

  it.each<[string, object, object]>([
    ['has no controller', {}, {}],
    ['is a step of a workflow', {}, { controller: 'Workflow' }],
    ['is in a queue that is not preemptible', { queues: [{ name: 'q', preemptible: false }] }, JOB],
    ['is only observed', { reclaim: { observeOnly: true } }, JOB],
  ])('is reported once, and stays, if it %s', (why, overrides, rest) => {
    const rig = rigOf(overrides)
      .add('bad', 4, rest)
      .run(40 * MINUTE)
      .add('other', 1)
      .run(600 * MINUTE);
    expect([rig.names('start-failed'), rig.names('check-eviction')]).toEqual([['bad'], []]);
    expect(rig.names('would-evict')).toEqual(why.includes('observed') ? ['bad'] : []);
  });

  it("stays while a disruption budget shields a member of its gang, and is not kept by its queue's minRunTime", () => {
    const rig = rigOf({ queues: [{ name: 'q', minRunTime: 6000 * MINUTE }] });
    rig.shielded.add('good');
    rig.add('good', 4, { ...GANG, app: 'g' }).add('bad', 4, { ...GANG, app: 'g' });
    expect(rig.run(60 * MINUTE).names('evict')).toEqual([]);
    rig.shielded.clear();
    expect(
      rig
        .run(20 * MINUTE)
        .names('evict')
        .sort(),
    ).toEqual(['bad', 'good']);
  });

  it('is left alone with a startTimeout of 0', () => {
    const rig = rigOf({ jobs: { startTimeout: 0 } })
      .add('bad', 4, JOB)
      .run(6000 * MINUTE);
    expect([rig.names('start-failed'), rig.bound()]).toEqual([[], ['bad']]);
  });
});

describe('with reclaim off, a gang', () => {
  it('whose required rack loses a node starts again in another', () => {
    const rig = rigOf({}, racks(2, 2))
      .addMany('g', 2, 1, { ...GANG, ...RACK })
      .run(1000);
    const [rack, lost] = [rackOf(rig, 'g-0'), rig.pods.get('g-1')!];
    rig.removeNode(lost.nodeName!);
    rig.remove('g-1').recreate(lost);
    expect(rig.run(4 * MINUTE).bound()).toEqual(['g-0']);
    const after = rig
      .run(1.5 * MINUTE)
      .bound()
      .map((name) => rackOf(rig, name) === rack);
    expect(after).toEqual([false, false]);
  });

  it.each([false, true])('that only waits to grow keeps running (after a restart: %s)', (restarts) => {
    const rig = rigOf()
      .addMany('g', 2, 4, GANG)
      .run(1000)
      .addMany('more', 2, 4, { ...JOB, app: 'g', gangSize: 4 });
    expect((restarts ? rig.restart() : rig).run(60 * MINUTE).bound()).toEqual(['g-0', 'g-1']);
  });

  it('whose survivors no controller would make again keeps running', () => {
    const rig = rigOf().addMany('g', 2, 4, { gangSize: 2 }).run(1000);
    rig.removeNode(rig.nodeOf('g-1')!);
    rig
      .remove('g-1')
      .add('new', 4, { app: 'g', gangSize: 2 })
      .run(60 * MINUTE);
    expect([rig.names('gang-short'), rig.bound()]).toEqual([['g-0'], ['g-0']]);
  });
});
