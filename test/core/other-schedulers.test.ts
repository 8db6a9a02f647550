import { describe, expect, it } from 'vitest';
import { avoiding, hostOf, onPort, ZONE } from './builders.js';
import { Rig } from './rig.js';

describe("room that another scheduler's pod waits for", () => {
  const OTHER = { queue: undefined, gated: false, schedulerName: 'default-scheduler', expectedOn: 'n0' };
  const DAEMON = { ...OTHER, daemon: true };
  const full = () => new Rig({}, [4]).addMany('p', 8, 1).run(1000);

  it.each([
    ['a preemptor', OTHER],
    ["a DaemonSet's pod", DAEMON],
  ])('is kept for %s, also after a restart', (_, other) => {
    const rig = full().add('other', 2, other).remove('p-0').run(600_000);
    expect(rig.restart().run(5000).remove('p-1').run(5000).bound()).toEqual(['p-2', 'p-3']);
    expect(rig.remove('p-2').run().bound()).toHaveLength(2);
    expect(rig.patch('other', { nodeName: 'n0', expectedOn: undefined }).run(5000).bound('p')).toHaveLength(2);
    expect(rig.remove('other').run().bound()).toHaveLength(4);
  });

  it('is taken back from a pod that was granted it a moment before', () => {
    const rig = new Rig({}, [4]);
    rig.intercept = ({ kind }) => kind === 'release';
    rig.addMany('p', 4, 1).run().add('other', 2, OTHER).run();
    expect(rig.queue().allocated.cpu).toBe(2000);
  });

  it('follows the nomination, and is free again when that is withdrawn', () => {
    const rig = new Rig({}, [4, 4]).add('other', 4, OTHER).addMany('p', 2, 4);
    expect(rig.patch('other', { expectedOn: 'n1' }).run().bound().map(rig.nodeOf)).toEqual(['n0']);
    expect(rig.patch('other', { expectedOn: undefined }).run().bound()).toHaveLength(2);
  });

  it('is given to others once the pod has left it unused for a minute, but not while victims leave', () => {
    const rig = new Rig({}, [4]).running('victim', 1, 'n0').patch('victim', { terminatesAt: 600_000 });
    expect(rig.add('other', 2, OTHER).add('p', 3).run(500_000).bound('p')).toEqual([]);
    expect(rig.remove('victim').run(59_000).bound('p')).toEqual([]);
    expect(rig.run(2000).bound('p')).toEqual(['p']);
  });

  it.each([
    ['is too large for the node', 5, OTHER],
    ['has a scheduling gate', 2, { ...DAEMON, foreignGate: true }],
    ['is being deleted', 2, { ...OTHER, terminatesAt: 30_000 }],
    ['names a scheduler that never tries it', 2, { ...DAEMON, schedulerName: 'nobody' }],
    ["is a tenant's DaemonSet's, and would empty the node", 4, DAEMON],
  ])('is not kept for a pod that %s', (_, size, other) => {
    expect(full().add('other', size, other).remove('p-0').run().bound()).toHaveLength(4);
  });

  it("is half of a node at most for tenants' DaemonSets", () => {
    const rig = full().addMany('other', 4, 1, DAEMON);
    expect(rig.remove('p-0', 'p-1', 'p-2', 'p-3').run().bound()).toHaveLength(2);
  });

  it.each([
    ['host port', { relations: onPort(80) }, { relations: onPort(80) }],
    ['anti-affinity', { relations: avoiding('x', ZONE) }, { labels: { job: 'x' } }],
  ])('includes its %s, on that node alone', (_, other, own) => {
    const rig = new Rig({}, [hostOf('n0', 8, { [ZONE]: 'a' }), hostOf('n1', 1, { [ZONE]: 'a' })]);
    rig.add('other', 1, { ...OTHER, ...other }).addMany('p', 2, 1, own);
    expect(rig.run().bound().map(rig.nodeOf)).toEqual(['n1']);
  });
});

describe("kube-scheduler's own nomination of a waiting pod", () => {
  const rigOf = (rest = {}) =>
    new Rig({}, [4]).running('busy', 4, 'n0').add('p', 4, { gated: false, priority: 1, ...rest });

  it('is cleared by the next leader, if no grant is behind it', () => {
    const rig = rigOf({ expectedOn: 'n0' }).restart().run(5000);
    expect(rig.seen('clear-nomination')).toMatchObject([{ pod: { name: 'p' }, node: 'n0' }]);
  });

  it('stands while the victims of its preemption leave', () => {
    const rig = rigOf().patch('p', { expectedOn: 'n0' }).run(500).patch('busy', { terminatesAt: 30_000 });
    expect(rig.run(30_000).names('clear-nomination')).toEqual([]);
  });

  it('is left alone if another scheduler is to place the pod', () => {
    const rig = rigOf({ schedulerName: 'default-scheduler', expectedOn: 'n0' });
    expect(rig.run(60_000).names('clear-nomination')).toEqual([]);
  });
});
