import { describe, expect, it } from 'vitest';
import { cpus, GPU, hostOf, onPort } from '../builders.js';
import { A, B, HOUR, MINUTE, reclaiming } from './setups.js';

const GPUS = { name: 'b', capacity: { amounts: { [GPU]: 4 } } };
const GPU_NODE = { cpu: 16_000, memory: 64, [GPU]: 4 };

describe('a guarantee of GPUs alone', () => {
  it.each([
    ['has no guarantee', { weight: 0 }, []],
    ['has the CPUs by weight', {}, []],
    ['has the CPUs by weight, and leaves other nodes idle', {}, [100]],
  ])('takes CPUs from a queue that %s', (_, a, others) => {
    const rig = reclaiming([GPU_NODE, ...others], { queues: [{ name: 'a', ...a }, GPUS] });
    for (let index = 0; index < 16; index++) rig.running(`a-${index}`, 1, 'n0', A);
    rig.addMany('b', 2, { cpu: 4000, [GPU]: 1 }, B).run(HOUR);
    expect([rig.bound('b').length, rig.names('evict').length]).toEqual([2, 8]);
  });

  it.each([
    ["more than its devices' share of the node", {}, 5000],
    ['what another queue has as a written amount', { capacity: cpus(16) }, 1000],
  ])('is not owed %s', (_, a, cpu) => {
    const rig = reclaiming([GPU_NODE], { queues: [{ name: 'a', ...a }, GPUS] }).addMany('a', 16, 1, A);
    expect(
      rig
        .run()
        .add('b', { cpu, [GPU]: 1 }, B)
        .run(MINUTE)
        .names('warn'),
    ).toEqual([]);
  });

  it('is owed nothing for a pod with no GPU, or beyond its GPUs', () => {
    const queues = [
      { name: 'a', weight: 0 },
      { name: 'b', capacity: { amounts: { [GPU]: 1 } } },
    ];
    const rig = reclaiming([GPU_NODE], { queues }).addMany('a', 16, 1, A).run();
    expect(
      rig
        .add('cpu', 1, B)
        .add('two', { cpu: 1000, [GPU]: 2 }, B)
        .run(MINUTE)
        .names('warn'),
    ).toEqual([]);
  });

  it('keeps the CPUs that go with its GPUs', () => {
    const rig = reclaiming([GPU_NODE], { queues: [{ name: 'a' }, GPUS] });
    rig.running('b', { cpu: 4000, [GPU]: 1 }, 'n0', B).addMany('a', 16, 1, A);
    expect(rig.run(MINUTE).names('warn')).toEqual([]);
  });

  it('counts as starved while reclaim is off', () => {
    const rig = reclaiming([GPU_NODE], { queues: [{ name: 'a' }, GPUS], reclaim: {} }).addMany('a', 16, 1, A);
    rig
      .run()
      .add('b', { cpu: 1000, [GPU]: 1 }, B)
      .run(MINUTE);
    expect(rig.reason('b')).toMatchObject({ starved: 'reclaim-off' });
  });
});

describe('a pod within its guarantee reclaims', () => {
  it.each([
    ['a borrower', 700],
    ['tiny pods', 10],
    ['pods that request nothing', 0],
  ])('a pod slot from %s', (_, cpu) => {
    const rig = reclaiming([{ cpu: 8000, pods: 10 }])
      .addMany('a', 10, { cpu }, A)
      .run();
    expect([rig.add('b', 1, B).run(HOUR).bound('b'), rig.names('evict').length]).toEqual([['b'], 1]);
  });

  it('no more than its part of the pod slots', () => {
    const rig = reclaiming([{ cpu: 8000, pods: 10 }])
      .addMany('a', 10, { cpu: 10 }, A)
      .run();
    expect([rig.addMany('b', 10, { cpu: 10 }, B).run(HOUR).bound('b').length, rig.names('evict').length]).toEqual([
      5, 5,
    ]);
  });

  it.each(['memory', 'ephemeral-storage'])('%s, which no guarantee names', (name) => {
    const queues = ['a', 'b'].map((queue) => ({ name: queue, capacity: cpus(4) }));
    const rig = reclaiming([{ cpu: 8000, [name]: 8 }], { queues }).addMany('a', 4, { cpu: 500, [name]: 2 }, A);
    rig
      .run()
      .add('b', { cpu: 1000, [name]: 4 }, B)
      .run(HOUR);
    expect([rig.bound('b'), rig.names('evict').length]).toEqual([['b'], 2]);
  });

  it("a host port from a borrower's pod that requests nothing", () => {
    const rig = reclaiming([hostOf('n0', 8)]).running('large', 6, 'n0', A);
    rig.running('port', {}, 'n0', { ...A, relations: onPort(80) }).add('b', 1, { ...B, relations: onPort(80) });
    expect([rig.run(HOUR).bound('b'), rig.names('evict')]).toEqual([['b'], ['port']]);
  });

  it('no device that it is not guaranteed', () => {
    const queues = ['a', 'b'].map((name) => ({ name, capacity: cpus(4) }));
    const rig = reclaiming([GPU_NODE], { queues }).running('a', { cpu: 8000, [GPU]: 4 }, 'n0', A);
    expect(
      rig
        .add('b', { cpu: 1000, [GPU]: 1 }, B)
        .run(MINUTE)
        .names('warn'),
    ).toEqual([]);
  });
});
