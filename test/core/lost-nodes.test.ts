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

describe('a deleted node that still has pods', () => {
  const queues = [{ name: 'q', max: cpus(4) }];
  const inPool = (name: string) => hostOf(name, 4, { pool: 'a' });
  function deleted(others: string[]) {
    const rig = new Rig({ queues, partitionLabel: 'pool' }, ['n0', ...others].map(inPool))
      .running('old', 4, 'n0')
      .run();
    rig.removeNode('n0');
    return rig.run(5000);
  }

  it.each([
    ['has other nodes', ['n1']],
    ['gets another node later', []],
  ])('counts them against the max in its partition, which %s', (_, others) => {
    const rig = deleted(others).configure({ queues, partitionLabel: 'pool' });
    rig.setNode(inPool('n1'));
    expect(rig.add('new', 4).run(5000).reason('new')).toMatchObject({ kind: 'queue-max', partition: 'a' });
    expect(rig.remove('old').run().nodeOf('new')).toBe('n1');
  });

  it('takes nothing from the max in the default partition', () => {
    const rig = deleted([]);
    rig.setNode(hostOf('plain', 4));
    expect(rig.add('new', 4).run().nodeOf('new')).toBe('plain');
  });

  it('keeps its partition open only until they have gone', () => {
    const rig = deleted([]);
    expect(rig.queue('q', 'a').allocated.cpu).toBe(4000);
    expect(rig.remove('old').run(5000).queue('q', 'a')).toBeUndefined();
  });

  it('follows a change of the partition label', () => {
    const rig = deleted([]).configure({ queues });
    expect([rig.queue().allocated.cpu, rig.queue('q', 'a')]).toEqual([4000, undefined]);
  });
});
