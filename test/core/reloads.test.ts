import { describe, expect, it } from 'vitest';
import { cpus } from './builders.js';
import { Rig } from './rig.js';

describe('a gated pod that a reload leaves unmanaged', () => {
  const stranded = () =>
    new Rig({}, [1]).add('p', 2).add('bare', 2, { gated: false }).configure({ schedulerName: 'new' });

  it('is still shown with a reason, after a restart too', () => {
    const rig = stranded();
    for (const each of [() => rig, () => rig.restart()]) {
      expect(each().run().reason('p')).toEqual({ kind: 'unmanaged', schedulerName: 'bobbin' });
      expect([...rig.core.waitGroups()]).toMatchObject([{ reason: 'unmanaged', pods: 1 }]);
    }
  });

  it('is shown when its placement rule goes', () => {
    const schedulerName = 'default-scheduler';
    const rig = new Rig({ schedulerName, placement: [{ namespace: '*', queue: 'root.q' }] }, [1]);
    rig.add('p', 2, { schedulerName, queue: undefined });
    expect(rig.reason('p')?.kind).toBe('no-node');
    expect(rig.configure({ schedulerName }).reason('p')).toEqual({ kind: 'unmanaged' });
  });

  it('takes its turn when the setting comes back', () => {
    expect(stranded().configure({}).reason('p')?.kind).toBe('no-node');
  });

  it.each([{ gated: false }, { terminatesAt: 1 }])('is no longer shown after %o', (change) => {
    expect([...stranded().patch('p', change).run().core.waiting()]).toEqual([]);
  });
});

it('a reload takes back the grant of a pod that it leaves unmanaged', () => {
  const rig = new Rig({}, [1]).add('p', 1, { gated: false });
  rig.core.filter(rig.pods.get('p')!, ['n0']);
  expect(rig.configure({}).stateOf('p')).toBe('assumed');
  expect(rig.configure({ schedulerName: 'new' }).stateOf('p')).toBeUndefined();
  expect(rig.add('next', 1, { schedulerName: 'new' }).run().bound()).toEqual(['next']);
});

describe('the pods of a renamed queue', () => {
  const settings = (name: string, preemptible: boolean) => ({
    reclaim: { enabled: true },
    queues: [
      { name, preemptible, capacity: cpus(2) },
      { name: 'owed', capacity: cpus(2) },
    ],
  });
  function evictions(rig: Rig) {
    expect(rig.add('next', 2, { queue: 'new' }).run().bound()).toHaveLength(3);
    return rig.add('claim', 2, { queue: 'owed' }).run(60_000).names('evict').length;
  }

  it.each([
    [false, 0],
    [true, 2],
  ])('with preemptible: %s suffer %d evictions, restart or not', (preemptible, count) => {
    const renamed = () =>
      new Rig(settings('old', preemptible), [4])
        .addMany('p', 2, 1, { queue: 'old' })
        .run()
        .configure(settings('new', preemptible));
    expect([evictions(renamed()), evictions(renamed().restart())]).toEqual([count, count]);
  });

  it('are safe after a restart if a stamp does not say that they may go', () => {
    const rig = new Rig(settings('old', true), [4])
      .running('p', 1, 'n0', { queue: 'old' })
      .add('q', 1, { queue: 'old' })
      .run();
    expect(evictions(rig.configure(settings('new', true)).restart())).toBe(0);
    expect(
      rig.configure(settings('old', true)).configure(settings('new', true)).run(60_000).names('evict'),
    ).toHaveLength(2);
  });
});

it("a reload that makes an owner managed takes its gang's running members into its application", () => {
  const rig = new Rig({}, [4]).add('owner', 1, {
    queue: undefined,
    schedulerName: 'other',
    gated: false,
    nodeName: 'n0',
  });
  const member = { app: 'workers', gangSize: 2, ownerUid: 'owner' };
  rig.running('g-0', 1, 'n0', member).running('g-1', 1, 'n0', member).run();
  rig.configure({ placement: [{ namespace: 'ns', queue: 'root.q' }] });
  expect(rig.remove('g-1').add('g-2', 1, member).run(1000).bound('g')).toEqual(['g-0', 'g-2']);
});
