import { describe, expect, it } from 'vitest';
import { constraintsOf } from '../../src/core/values/constraints.js';
import { cpus, GPU, nodeOf, type Overrides, percent } from './builders.js';
import { Rig } from './rig.js';

const gpus = (count: number, cpu = count) => ({ cpu: cpu * 1000, [GPU]: count });
const machines = (count: number) => Array.from({ length: count }, () => gpus(8, 64));
const used = (rig: Rig) => new Set(rig.bound().map(rig.nodeOf)).size;

describe('pods with devices', () => {
  it('leave whole nodes for a large pod', () => {
    const rig = new Rig({}, machines(16)).addMany('small', 16, gpus(1)).run();
    expect(used(rig)).toBe(2);
    expect(rig.add('large', gpus(8)).run().bound('large')).toHaveLength(1);
  });

  it('pack as a gang too', () => {
    expect(used(new Rig({}, machines(16)).addMany('g', 16, gpus(1), { gangSize: 16 }).run())).toBe(2);
  });

  it('go by devices, not by CPU, under most-allocated', () => {
    const rig = new Rig({ nodePolicy: 'most-allocated' }, machines(2))
      .running('cpu', 50, 'n0')
      .running('gpu', gpus(1), 'n1');
    expect(rig.add('p', gpus(1)).run().nodeOf('p')).toBe('n1');
  });

  it('take the best fit among nodes of mixed sizes', () => {
    const rig = new Rig({}, [gpus(8, 64), gpus(2, 64), gpus(4, 64)]).running('half', gpus(3), 'n0');
    expect(rig.add('p', gpus(2)).add('q', gpus(3)).run().bound().map(rig.nodeOf)).toEqual(['n0', 'n1', 'n2']);
  });

  it('find a node whose device plugin comes late, and hide no other node from a plain pod', () => {
    const rig = new Rig({}, [gpus(1), 4, 4]).addMany('p', 2, gpus(1)).run();
    expect(rig.add('plain', 4).run().bound()).toHaveLength(2);
    rig.core.setNode(nodeOf('n2', gpus(1, 4)));
    expect(rig.run().core.pod('p-1')?.node).toBe('n2');
  });

  it.each<[string, Overrides, object, number]>([
    ['devicePolicy is none', { devicePolicy: 'none' }, {}, 4],
    ['the default node policy is written', { isNodePolicyWritten: true }, {}, 4],
    ["the queue's node policy spreads", { queues: [{ name: 'q', nodePolicy: 'least-allocated' }] }, {}, 4],
    ["the pod's node policy spreads", {}, { nodePolicy: 'least-allocated' }, 4],
    ['pack is written beside it', { nodePolicy: 'least-allocated', devicePolicy: 'pack' }, {}, 1],
    ['the queue overrules none', { devicePolicy: 'none', queues: [{ name: 'q', devicePolicy: 'pack' }] }, {}, 1],
  ])('follow what is written: %s', (_, settings, rest, nodes) => {
    expect(used(new Rig(settings, machines(4)).addMany('p', 4, gpus(1), rest).run())).toBe(nodes);
  });
});

describe('pods without devices', () => {
  it('keep off nodes whose devices they would strand, while another will do', () => {
    const rig = new Rig({}, [gpus(8, 64), 16]).addMany('p', 3, 8).run();
    expect(rig.bound().map(rig.nodeOf)).toEqual(['n1', 'n1', 'n0']);
  });

  it('use the CPU that the devices in use have left over', () => {
    const rig = new Rig({}, machines(3)).running('light', gpus(6), 'n1').running('heavy', gpus(4, 28), 'n2');
    expect(rig.add('p', 8).run().nodeOf('p')).toBe('n1');
  });
});

describe('a node with a PreferNoSchedule taint', () => {
  const taint = { key: 'DeletionCandidateOfClusterAutoscaler', value: '1', effect: 'PreferNoSchedule' };
  const nodes = [nodeOf('n0', 4, { softTaints: [taint] }), nodeOf('n1', 4)];

  it.each([undefined, 3])('is used only when no other will do (gang of %s)', (gangSize) => {
    const rig = new Rig({}, nodes).running('r', 1, 'n1').addMany('p', 3, 1, { gangSize }).run();
    expect(rig.add('last', 1).run().bound().map(rig.nodeOf)).toEqual(['n1', 'n1', 'n1', 'n1', 'n0']);
  });

  it('is as good as any to a pod that tolerates it', () => {
    const constraints = constraintsOf([], [{ key: taint.key, effect: '' }]);
    expect(new Rig({}, nodes).running('r', 1, 'n1').add('p', 1, { constraints }).run().nodeOf('p')).toBe('n0');
  });

  it.each([false, true])('comes last for reserving and for reclaim (%s)', (enabled) => {
    const queues = [
      { name: 'a', capacity: cpus(0) },
      { name: 'q', capacity: percent(100) },
    ];
    const rig = new Rig({ queues, reclaim: { enabled } }, nodes).running('r', 4, 'n1', { queue: 'a' }).run(1000);
    rig.running('s', 2, 'n0', { queue: 'a' }).add('p', 4).run(3000);
    expect(rig.core.pod('p')).toMatchObject({ state: 'reserved', node: 'n1' });
  });
});
