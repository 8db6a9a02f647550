import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { cpus, nodeOf, percent, selecting } from '../builders.js';
import { Rig } from '../rig.js';

const pools = (names: string, size = 4) =>
  [...names].map((pool, index) => nodeOf(`n${index}`, size, { labels: { pool } }));
const inPool = (pool: string) => ({ constraints: selecting('pool', pool) });
const fill = (rig: Rig, rest = {}) =>
  [...rig.nodes.keys()].reduce((_, node) => rig.running(`r-${node}`, 4, node, rest), rig);

describe('a reserving gang', () => {
  it('reserves room for a member on each of two nodes where none will ever be empty', () => {
    const rig = new Rig({}, [8, 8, 8, 8]);
    for (const node of rig.nodes.keys()) rig.running(`endless-${node}`, 1, node);
    rig.addMany('s', 200, 1).run().addMany('g', 2, 4, { gangSize: 2 });
    for (let step = 0; step < 40 && rig.bound('g').length === 0; step++) rig.run(5000).remove(rig.bound('s')[0]).run();
    expect(new Set(rig.bound('g').map(rig.nodeOf)).size).toBe(2);
  });

  it('reserves beside a stuck gang of another pool, but not beside one that wants the same nodes', () => {
    const rig = fill(new Rig({}, pools('xxxxyy')));
    for (const [app, pool] of ['ax', 'bx', 'cy']) rig.addMany(app, 2, 4, { gangSize: 2, ...inPool(pool) });
    expect(['a-0', 'b-0', 'c-0'].map(rig.run(5000).stateOf)).toEqual(['reserved', 'pending', 'reserved']);
    expect(describeRefusal(rig.reason('c-0')!)).toMatch(/it has reserved on n4.* n5/);
  });

  it('stands in line on the nodes of later pods that reserved first, so that they cannot keep it out in turns', () => {
    const rig = fill(new Rig({ reservations: { maxNodes: 100 } }, pools('xxy'))).add('first', 4, inPool('x'));
    rig
      .addMany('g', 2, 4, { gangSize: 2, ...inPool('x') })
      .patch('g-1', { foreignGate: true })
      .run(3000);
    rig.add('second', 4, inPool('x')).run(3000).patch('g-1', { foreignGate: undefined }).run(3000);
    expect(rig.stateOf('g-0')).toBe('pending');
    rig.remove('first').run(1000).add('x', 3, inPool('x')).add('y', 4, inPool('y')).run(5000);
    expect(['second', 'g-0', 'x', 'y'].map(rig.stateOf)).toEqual(['reserved', 'reserved', 'pending', 'reserved']);
    expect(
      rig
        .remove(...rig.bound())
        .run()
        .bound(),
    ).toEqual(['second', 'y']);
    expect(rig.remove('second').run().bound('g')).toHaveLength(2);
  });

  it('is called a gang at a max', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: cpus(4) }] }, [8])
      .running('r', 2, 'n0')
      .addMany('g', 3, 1, { gangSize: 3 });
    expect(describeRefusal(rig.run().reason('g-0')!)).toContain('this gang asks for 3');
  });
});

describe.each([true, false])('a gang in two partitions (its launcher comes first: %s)', (isFirst) => {
  const submit = (rig: Rig) => {
    const launcher = () => rig.add('g-l', 1, { app: 'g', gangSize: 3, ...inPool('c') });
    if (isFirst) launcher();
    rig.addMany('g', 2, 4, { gangSize: 3, ...inPool('g') });
    return isFirst ? rig : launcher();
  };

  it('starts together, each member charged in its own', () => {
    const rig = submit(new Rig({ partitionLabel: 'pool' }, pools('cgg'))).run();
    expect([rig.queue('q', 'c').allocated.cpu, rig.queue('q', 'g').allocated.cpu]).toEqual([1000, 8000]);
  });

  it('reserves in both, and starts when the last has room', () => {
    const rig = submit(fill(new Rig({ partitionLabel: 'pool' }, pools('cgg')))).run(5000);
    expect([rig.queue('q', 'c').reserved.cpu, rig.queue('q', 'g').reserved.cpu]).toEqual([1000, 8000]);
    expect(rig.remove('r-n0', 'r-n1').run(1000).bound('g')).toEqual([]);
    expect(rig.remove('r-n2').run().bound('g')).toHaveLength(3);
  });

  it('reclaims in both', () => {
    const queues = [
      { name: 'a', capacity: cpus(0) },
      { name: 'q', capacity: percent(100) },
    ];
    const rig = fill(new Rig({ partitionLabel: 'pool', queues, reclaim: { enabled: true } }, pools('cgg')), {
      queue: 'a',
    });
    expect(submit(rig).run(20_000).bound('g')).toHaveLength(3);
  });

  it("waits for either partition's max", () => {
    const queues = [{ name: 'q', partitions: { g: { max: cpus(8) } } }];
    const rig = submit(new Rig({ partitionLabel: 'pool', queues }, pools('cggg')).running('r', 1, 'n3')).run(5000);
    expect(rig.reason('g-l')).toMatchObject({ kind: 'queue-max', partition: 'g' });
    expect(rig.remove('r').run().bound('g')).toHaveLength(3);
  });
});
