import { describe, expect, it } from 'vitest';
import { cpus, GPU, nodeOf } from '../builders.js';
import { Rig } from '../rig.js';
import { G, gpus, HALVES, why } from './setups.js';

describe("a gang's members", () => {
  it('a rerun under the same name starts whole', () => {
    const rig = new Rig({}, [4]).addMany('g', 4, 1, { gangSize: 4, controller: 'Job' }).run(1000);
    for (const i of [0, 1, 2]) rig.patch(`g-${i}`, { finished: 'succeeded' });
    rig.run(1000).remove('g-0', 'g-1', 'g-2', 'g-3').running('other', 2, 'n0').run(5000);
    rig.addMany('again', 4, 1, { app: 'g', gangSize: 4, controller: 'Job', controllerUid: 'second' }).run(5000);
    expect(rig.bound('again')).toEqual([]);
  });

  it('a second run beside the succeeded pods of the first starts whole', () => {
    const rig = new Rig({}, [4]).addMany('g', 4, 1, { gangSize: 4, controller: 'Job' }).run(1000);
    for (const i of [0, 1, 2, 3]) rig.patch(`g-${i}`, { finished: 'succeeded' });
    rig.running('other', 2, 'n0').run(3_600_000);
    rig.addMany('again', 4, 1, { app: 'g', gangSize: 4, controller: 'Job', controllerUid: 'second' }).run(5000);
    expect(rig.bound('again')).toEqual([]);
  });

  it('removed successes are remembered through a 40 s back-off', () => {
    const rig = new Rig({}, [4]).addMany('g', 2, 1, { gangSize: 2, controller: 'Job' }).run(1000);
    rig.patch('g-0', { finished: 'succeeded' }).remove('g-0').patch('g-1', { finished: 'failed' }).run(40_000);
    expect(
      rig
        .add('new', 1, { ...G, controller: 'Job' })
        .run(600_000)
        .bound(),
      why(rig, 'new'),
    ).toEqual(['new']);
  });

  it('the size of a gang does not depend on the order of the list', () => {
    const rig = new Rig(HALVES, [4])
      .addMany('old', 2, 1, { ...G, queue: 'a' })
      .run(1000)
      .addMany('new', 2, 1, { app: 'g', gangSize: 4, queue: 'a' })
      .run(1000);
    expect(rig.restart().add('p', 1).run(60_000).names('evict').length).toBe(4);
  });

  it('a rollout that raises the size and is undone leaves the gang whole', () => {
    const rig = new Rig({}, [2])
      .addMany('g', 2, 1, G)
      .run(1000)
      .add('new', 1, { app: 'g', gangSize: 4 })
      .run(1000)
      .remove('new');
    expect(rig.run(400_000).names('gang-short')).toEqual([]);
  });

  it('a drained member that exits with 0 does not count as succeeded', () => {
    const rig = new Rig({}, [8, 8])
      .addMany('g', 2, 8, { ...G, controller: 'StatefulSet' })
      .run(1000)
      .add('small', 1)
      .run(5000);
    rig
      .patch('g-1', { terminatesAt: rig.now + 30_000 })
      .run(5000)
      .patch('g-1', { finished: 'succeeded' })
      .run(1000)
      .remove('g-1')
      .run(1000)
      .add('new', 8, G)
      .run(1000);
    expect(rig.bound()).toEqual(['g-0', 'new']);
  });

  it('an evicted gang whose members exit with 0 gathers anew', () => {
    const g = { app: 'g', gangSize: 4, queue: 'a', controller: 'ReplicaSet' };
    const rig = new Rig(HALVES, [4]).addMany('g', 4, 1, g).run(1000);
    for (const name of rig.bound()) rig.stuck.add(name);
    rig.add('p', 2).run(20_000).addMany('new', 4, 1, g).run(1000);
    for (const name of rig.bound('g')) rig.patch(name, { finished: 'succeeded' }).run(100).remove(name);
    expect(rig.run(600_000).bound()).toEqual(['p']);
  });

  it('an evicted gang runs again without a member that succeeded before its eviction was made', () => {
    const g = { app: 'g', gangSize: 4, queue: 'a', controller: 'Job' };
    const rig = new Rig(HALVES, [4]).addMany('g', 4, 1, g).run(1000);
    for (const name of rig.bound()) rig.stuck.add(name);
    rig.add('p', 2).run(20_000).addMany('new', 3, 1, g);
    rig.patch('g-0', { finished: 'succeeded', terminatesAt: undefined }).remove('g-1', 'g-2', 'g-3').run(1000);
    expect(rig.remove('p').run(60_000).bound('new')).toHaveLength(3);
  });

  it('a rollout whose old pods exit with 0 keeps the minimum together', () => {
    const g = { ...G, queue: 'a', controller: 'ReplicaSet' };
    const rig = new Rig(HALVES, [3]).addMany('g', 2, 1, g).run(1000);
    for (const i of [0, 1])
      rig
        .add(`new-${i}`, 1, g)
        .run(1000)
        .patch(`g-${i}`, { terminatesAt: rig.now + 30_000 })
        .patch(`g-${i}`, { finished: 'succeeded' })
        .remove(`g-${i}`)
        .run(1000);
    rig.running('x', 1, 'n0').add('p', 0.5).run(60_000);
    expect(rig.names('evict').length).not.toBe(1);
  });

  it('a broken gang is spared if room comes during its grace', () => {
    const rig = new Rig({ reclaim: { enabled: true } }, [8, 8]).addMany('g', 2, 8, G).run(1000);
    rig.removeNode(rig.nodeOf('g-1'));
    rig.remove('g-1').add('new', 8, G).run(303_000);
    expect(rig.names('warn')).toEqual(['g-0']);
    rig.setNode(nodeOf('fresh', 8));
    expect([rig.run(60_000).names('evict'), rig.bound()]).toEqual([[], ['g-0', 'new']]);
  });

  it('a surplus member that fits starts though an earlier one never will', () => {
    const rig = new Rig({}, [8])
      .addMany('g', 2, 1, G)
      .run(1000)
      .add('gpu', gpus(1), G)
      .run(1000)
      .add('cpu', 1, G)
      .run(600_000);
    expect(rig.bound('cpu'), why(rig, 'cpu')).toEqual(['cpu']);
  });

  it('reclaim keeps rank 0 of an elastic gang, though it is the newest', () => {
    const rig = new Rig(HALVES, [4]);
    for (const rank of [1, 2, 3, 0]) rig.add(`w${rank}`, 1, { ...G, queue: 'a', rank }).run(1000);
    expect(rig.add('p', 1).run(60_000).names('evict')).toEqual(['w3']);
  });

  it('reclaim that takes a surplus member and then the rest of its gang ends', () => {
    const rig = new Rig(HALVES, [4]).addMany('g', 4, 1, { gangSize: 3, queue: 'a' }).run(1000);
    rig.addMany('p', 2, 1).run(20_000);
    expect([rig.bound(), rig.names('spare').length]).toEqual([['p-0', 'p-1'], 0]);
  });

  it('no promoted member is evicted with reclaim off', () => {
    const rig = new Rig({ queues: [{ name: 'a', max: cpus(2), opportunisticMax: cpus(8) }, { name: 'q' }] }, [
      { cpu: 8000, [GPU]: 2 },
    ]).sample('n0', 0);
    rig.addMany('g', 2, gpus(1, 2), { gangSize: 2, class: 'opportunistic', queue: 'a' }).run(5000);
    const promoted = rig.names('promote');
    rig.add('p', gpus(1)).run(60_000);
    expect(rig.names('evict').filter((name) => promoted.includes(name))).toEqual([]);
  });

  it('a hot node leaves no half of a partly promoted gang', () => {
    const rig = new Rig(
      { queues: [{ name: 'a', max: cpus(2), opportunisticMax: cpus(8) }, { name: 'q' }] },
      [8],
    ).sample('n0', 0);
    rig.addMany('g', 2, 2, { gangSize: 2, class: 'opportunistic', queue: 'a' }).run(5000).add('p', 6).run(1000);
    for (let i = 0; i < 6; i++) rig.run(15_000).sample('n0', 8);
    expect(rig.run(1000).bound('g').length).not.toBe(1);
  });
});
