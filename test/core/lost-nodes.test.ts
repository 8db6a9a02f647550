import { describe, expect, it } from 'vitest';
import { cpus, hostOf } from './builders.js';
import { Rig } from './rig.js';

const UNREACHABLE = {
  closed: true,
  taints: [{ key: 'node.kubernetes.io/unreachable', value: '', effect: 'NoExecute' }],
};

describe('a pod that stays Terminating', () => {
  const rigOf = (limit: object = { max: cpus(4) }, app = 'old') =>
    new Rig({ queues: [{ name: 'q', ...limit }] }, [hostOf('n0', 4), hostOf('n1', 4)])
      .running('old', 4, 'n0')
      .patch('old', { terminatesAt: 30_000 })
      .add('new', 4, { app });
  const lose = (rig: Rig) => (rig.setNode(hostOf('n0', 4, {}, UNREACHABLE)), rig);

  it.each([
    ['max', { max: cpus(4) }, 'old'],
    ['maxPerApp', { maxPerApp: cpus(4) }, 'old'],
    ['maxRunningApps', { maxRunningApps: 1 }, 'next'],
  ])('on an unreachable node counts against %s only until its grace is over', (_, limit, app) => {
    const rig = lose(rigOf(limit, app));
    expect(rig.run(29_000).nodeOf('new')).toBeUndefined();
    expect([rig.run(2000).nodeOf('new'), rig.queue().allocated.cpu]).toEqual(['n1', 4000]);
    expect(rig.restart().run().queue().allocated.cpu).toBe(4000);
    expect(rig.remove('old').run().queue().allocated.cpu).toBe(4000);
  });

  it.each<[string, (rig: Rig) => unknown]>([
    ['lost', lose],
    ['deleted', (rig) => rig.removeNode('n0')],
  ])('counts while it takes room that others could use, and not once its node is %s', (_, end) => {
    const rig = rigOf();
    expect(rig.run(3_600_000).nodeOf('new')).toBeUndefined();
    end(rig);
    expect(rig.run(1000).nodeOf('new')).toBe('n1');
  });

  it('keeps its room on a node that comes back', () => {
    const rig = lose(rigOf({})).run(60_000);
    rig.setNode(hostOf('n0', 4));
    expect(rig.add('third', 4).run(1000).nodeOf('third')).toBeUndefined();
    expect(rig.remove('old').run(1000).nodeOf('third')).toBe('n0');
  });
});
