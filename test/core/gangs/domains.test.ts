import { describe, expect, it } from 'vitest';
import { hostOf, near, onPort, spreading, ZONE } from '../builders.js';
import { Rig } from '../rig.js';
import { G, gpus, OWED, pools, RACK, rackOf, racks, why } from './setups.js';

describe('gangs on untidy clusters', () => {
  it('host-port gangs fill all of 40 racks', () => {
    const rig = new Rig({}, racks(40, 2, 4));
    for (let i = 0; i < 40; i++) rig.addMany(`g${i}`, 2, 1, { gangSize: 2, ...RACK, relations: onPort(29500) }).run();
    expect(rig.run(600_000).bound().length, why(rig, 'g39-0')).toBe(80);
  });

  it.each([
    [1, ['r0', 'r1']],
    [2, ['r0', 'r0']],
  ])('a gang that spreads over racks by %i waits for one rack only if that could hold it', (maxSkew, expected) => {
    const rig = new Rig({}, racks(2, 2));
    const spread = { labels: { job: 'g' }, relations: spreading('g', 'rack', { maxSkew }) };
    rig.addMany('g', 2, 1, { ...G, topologyPreferred: 'rack', ...spread }).run(1000);
    expect(
      rig
        .bound()
        .map((name) => rackOf(rig, name))
        .sort(),
    ).toEqual(expected);
  });

  it('a gang whose launcher may go anywhere starts when its workers fill their partition', () => {
    const g = { app: 'g', gangSize: 3 };
    const rig = new Rig({ partitionLabel: 'pool' }, pools([4], [gpus(8), gpus(8)]));
    rig.add('l', 2, g).addMany('g', 2, gpus(8), g).run(60_000);
    expect(rig.bound().length, why(rig, 'l')).toEqual(3);
  });

  it('an owed gang reclaims in the one rack of 12 that borrowers fill', () => {
    const rig = new Rig({ ...OWED, queues: [...OWED.queues] }, racks(12, 2, 2));
    for (let i = 0; i < 24; i++)
      for (const k of [0, 1]) rig.running(`r${i}-${k}`, 1, `n${i}`, { queue: k === 0 || i >= 22 ? 'a' : 'q' });
    expect(
      rig
        .addMany('g', 2, 2, { gangSize: 2, ...RACK })
        .run(600_000)
        .bound('g').length,
      why(rig, 'g-0'),
    ).toBe(2);
  });

  it('a gang that prefers a rack, and has waited, still reclaims in one if that costs the same', () => {
    const rig = new Rig({ ...OWED, reclaim: { enabled: false } }, racks(2, 2));
    for (const i of [0, 2, 1, 3].keys()) rig.running(`r${i}`, 1, `n${[0, 2, 1, 3][i]}`, { queue: 'a' }).run(100);
    rig.addMany('g', 2, 1, { gangSize: 2, topologyPreferred: 'rack' }).run(100_000).configure(OWED).run(60_000);
    expect(new Set(rig.bound('g').map((n) => rackOf(rig, n))).size).toBe(1);
  });

  it('a required rack is not split when its members’ node has gone', () => {
    const rig = new Rig({}, racks(2, 2)).addMany('g', 2, 1, { ...G, ...RACK }).run(1000);
    const [node, spec] = [rig.nodeOf('g-0'), rig.nodes.get(rig.nodeOf('g-0'))];
    rig.removeNode(node);
    rig.removeNode(rig.nodeOf('g-1'));
    rig
      .remove('g-1')
      .add('new', 1, { ...G, ...RACK })
      .run(1000);
    rig.setNode(spec);
    expect(
      new Set(
        rig
          .run(1000)
          .bound()
          .map((n) => rackOf(rig, n)),
      ).size,
    ).toBe(1);
  });

  it('a requirement of the fewer members holds beside a preference of the rest', () => {
    const nodes = ['x', 'y', 'z', 'w', 'v'].map((rack, i) => hostOf(`n${i}`, 2, { rack }));
    const rig = new Rig({}, nodes)
      .addMany('ps', 2, 2, { app: 'g', gangSize: 5, ...RACK })
      .addMany('g', 3, 1, { gangSize: 5, topologyPreferred: 'rack' })
      .run(200_000);
    expect(rig.bound('ps').map((n) => rackOf(rig, n))).toEqual([]);
  });

  it('a gang that kube-scheduler can place only in part costs two sets of victims at most', () => {
    const rig = new Rig(OWED, [2, 2, 2]).refuse('g', ['n1', 'n2']).addMany('a', 6, 1, { queue: 'a' }).run(1000);
    rig.retries = true;
    rig.onEvicted = (pod) => rig.recreate(pod);
    expect(rig.addMany('g', 3, 1, { gangSize: 3 }).run(3_600_000).names('evict').length).toBeLessThanOrEqual(6);
  });

  it('a gang of 8 learns one bad node in the first rack', () => {
    const rig = new Rig({}, racks(2, 8, 8)).refuse('g', ['n3']);
    expect(
      rig
        .addMany('g', 8, 8, { gangSize: 8, ...RACK })
        .run(120_000)
        .bound('g').length,
      why(rig, 'g-0'),
    ).toBe(8);
  });

  it('a gang in a rack uses part-filled nodes before it breaks a whole one', () => {
    const rig = new Rig(
      {},
      [0, 1, 2].map((i) => hostOf(`n${i}`, gpus(8, 64), { rack: 'r' })),
    )
      .running('r', gpus(6), 'n1')
      .running('s', gpus(6), 'n2');
    rig.addMany('g', 4, gpus(1), { gangSize: 4, ...RACK }).run(1000);
    expect(rig.add('big', gpus(8)).run().bound('big')).toEqual(['big']);
  });

  it('a CPU gang that prefers a rack keeps off GPU nodes it would strand', () => {
    const rig = new Rig({}, [hostOf('gpu', gpus(8, 16), { rack: 'x' }), hostOf('cpu', 32, { rack: 'y' })]);
    expect(rig.addMany('g', 2, 8, { gangSize: 2, topologyPreferred: 'rack' }).run().bound().map(rig.nodeOf)).toEqual([
      'cpu',
      'cpu',
    ]);
  });

  it('an owed gang learns one refused node at once, and reclaims', () => {
    const rig = new Rig(OWED, racks(1, 9, 8)).running('r', 8, 'n8', { queue: 'a' }).refuse('g', ['n3']);
    rig.retries = true;
    expect(rig.addMany('g', 8, 8, { gangSize: 8 }).run(120_000).bound('g').length).toBe(8);
  });

  it('a gang with a required domain and affinity to itself finds the zone that holds it', () => {
    const nodes = [hostOf('n0', 2, { rack: '1', [ZONE]: 'b' }), hostOf('n1', 4, { rack: '1', [ZONE]: 'a' })];
    const rig = new Rig(OWED, nodes).running('r', 4, 'n1', { queue: 'a' });
    rig.addMany('g', 3, 1, { gangSize: 3, ...RACK, labels: { job: 'g' }, relations: near('g', ZONE) }).run(60_000);
    expect(rig.bound('g').length, why(rig, 'g-0')).toBe(3);
  });
});
