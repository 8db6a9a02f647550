import { describe, expect, it } from 'vitest';
import { relationsOf } from '../../src/core/values/relations.js';
import { avoiding, cpus, HOST, hostOf, percent, termOf, ZONE } from './builders.js';
import { Rig } from './rig.js';

describe.each([false, true])('the inter-pod constraints of pods that wait (reclaim: %s)', (enabled) => {
  const BATCH = { queue: 'batch', labels: { job: 'batch' } };
  const rigOf = (share = 1, batchShare = 100 - share) =>
    new Rig(
      {
        queues: [
          { name: 'small', capacity: percent(share) },
          { name: 'batch', capacity: percent(batchShare) },
        ],
        reclaim: { enabled },
      },
      Array.from({ length: 10 }, (_, index) => hostOf(`n${index}`, 32, { os: 'linux', [ZONE]: `z${index % 5}` })),
    );
  const onEveryNode = (rig: Rig, size = 1, rest = {}) => {
    for (const node of rig.nodes.keys()) rig.running(`on-${node}`, size, node, { ...BATCH, ...rest });
    return rig;
  };

  it.each([
    [1, {}],
    [50, {}],
    [1, { gangSize: 5 }],
    [1, { timeLimit: 60_000 }],
  ])('keep no other queue off the cluster, at a share of %d percent with %o', (share, rest) => {
    const rig = rigOf(share).running('first', 1, 'n0', { ...BATCH, timeLimit: 3_600_000 });
    rig.addMany('picky', 5, 0.1, { queue: 'small', relations: avoiding('batch', 'os'), ...rest }).run(10_000);
    expect(rig.addMany('next', 20, 4, BATCH).run().bound('next')).toHaveLength(20);
    expect([rig.run(60_000).names('evict'), rig.names('promised')]).toEqual([[], []]);
  });

  it('do not close every node, one gang member to each', () => {
    const relations = relationsOf({ antiAffinity: [termOf('batch', HOST), termOf('picky', HOST)] });
    const rig = onEveryNode(rigOf());
    for (const node of rig.nodes.keys()) rig.running(`also-${node}`, 1, node, BATCH);
    rig.addMany('picky', 10, 0.01, { queue: 'small', gangSize: 10, labels: { job: 'picky' }, relations }).run(10_000);
    expect(rig.addMany('next', 20, 4, BATCH).run().bound('next')).toHaveLength(20);
  });

  it('do not keep pods of another queue from the domain by matching their anti-affinity', () => {
    const rig = onEveryNode(rigOf(10), 20, { labels: {} });
    rig.add('decoy', 16, { queue: 'small', labels: { job: 'decoy' } }).run(10_000);
    expect(rig.stateOf('decoy')).toBe('reserved');
    rig.add('shy', 1, { queue: 'batch', relations: avoiding('decoy', 'os') });
    expect(rig.run().bound('shy')).toEqual(['shy']);
  });

  it.each(['os', HOST])("evict no crowd of borrowers by %s, when the queue's guarantee is far smaller", (key) => {
    const rig = onEveryNode(rigOf(1, 0));
    for (const node of rig.nodes.keys()) rig.running(`also-${node}`, 1, node, BATCH);
    rig.add('picky', 0.1, { queue: 'small', relations: avoiding('batch', key) });
    expect(rig.run(600_000).names('evict')).toEqual([]);
  });

  it("close only as many domains as the queue's guarantee covers", () => {
    const rig = onEveryNode(rigOf(25));
    for (const zone of [0, 1, 2, 3, 4])
      rig.add(`picky-${zone}`, 0.1, { queue: 'small', relations: avoiding('batch', ZONE) });
    rig.configure({ ...rig.core.settings, reservations: { maxNodes: 100, maxPerQueue: 5 } }).run(10_000);
    const used = rig.addMany('next', 10, 31, BATCH).run().bound('next').map(rig.nodeOf);
    expect(used).toHaveLength(8);
  });

  it("still keep the queue's own pods from starving them", () => {
    const own = { ...BATCH, queue: 'small' };
    const rig = rigOf().running('first', 1, 'n0', own);
    rig.add('picky', 0.1, { queue: 'small', relations: avoiding('batch', 'os') }).run(10_000);
    expect(rig.add('next', 1, own).run(1000).bound('next')).toEqual([]);
    expect(rig.remove('first').run(1000).bound()).toEqual(['picky']);
  });

  it("do not cost another queue's pod the quota that it has reserved", () => {
    const rig = new Rig({ queues: [{ name: 'small' }, { name: 'batch', max: cpus(4) }] }, [
      hostOf('n0', 32, { os: 'linux' }),
    ]);
    rig.running('first', 2, 'n0', BATCH).add('large', 4, BATCH).run(5000);
    rig.add('slips-in', 2, { ...BATCH, service: 'bare' }).run(5000);
    rig.add('picky', 0.1, { queue: 'small', relations: avoiding('batch', 'os') });
    expect(rig.run(1000).bound()).toEqual(['first']);
  });
});

describe.each([{}, { timeLimit: 18_000_000 }])('tiny pods that wait for a pod of their own (%o)', (anchor) => {
  const queues = [{ name: 'small', capacity: percent(2) }, { name: 'q' }];
  const rigOf = (busy: number) => {
    const rig = new Rig(
      { queues },
      Array.from({ length: 10 }, (_, index) => hostOf(`n${index}`, 32, { os: 'linux' })),
    );
    for (let index = 0; index < busy; index++) rig.running(`busy-${index}`, 30, `n${index}`);
    return rig.running('anchor', 0.01, 'n0', { queue: 'small', labels: { job: 'anchor' }, ...anchor });
  };
  const relations = relationsOf({ antiAffinity: [termOf('tiny'), termOf('anchor')] });
  const KINDS = [
    ['a gang with a member on every node', { gangSize: 10, labels: { job: 'tiny' }, relations }],
    ['single pods', { relations: avoiding('anchor', 'os') }],
  ] as const;

  it.each(KINDS)("do not keep another queue's pods from taking whole nodes, as %s", (_, rest) => {
    const rig = rigOf(0)
      .addMany('tiny', 10, 0.01, { queue: 'small', ...rest })
      .run(10_000);
    expect(rig.addMany('whole', 9, 32).run(10_000).bound('whole')).toHaveLength(9);
  });

  it.each(KINDS)('do not keep another queue from reserving, as %s', (_, rest) => {
    const rig = rigOf(10)
      .addMany('tiny', 10, 0.01, { queue: 'small', ...rest })
      .run(10_000);
    expect([rig.stateOf('tiny-0'), rig.add('large', 16).run(10_000).stateOf('large')]).toEqual([
      'reserved',
      'reserved',
    ]);
  });
});
