import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { GPU, percent, podOf } from '../builders.js';
import { byPool, gpus, inPool, MINUTE, owning, poolNode, pools, preferring } from './setups.js';

const queues = [owning('q', 'h100'), owning('other', 'a100')];
const reclaim = { enabled: true };
const ORDERS = [
  { a100: 2, h100: 2 },
  { h100: 2, a100: 2 },
];

describe.each(ORDERS)('a queue that owns one of the pools %j', (counts) => {
  it.each(['capacity', 'fair', 'fifo'] as const)('fills it before it borrows, under %s', (policy) => {
    const rig = pools({ queues, policy, reclaim }, counts).addMany('p', 16, gpus(1)).run();
    expect(byPool(rig)).toEqual({ h100: 16 });
    rig.addMany('more', 3, gpus(1)).run();
    expect(byPool(rig)).toEqual({ h100: 16, a100: 3 });
  });

  it('shares the cluster with the other owner, and nobody is evicted', () => {
    const rig = pools({ queues, reclaim }, counts).addMany('p', 16, gpus(1));
    rig.addMany('o', 16, gpus(1), { queue: 'other' }).run(MINUTE);
    expect([byPool(rig, 'p'), byPool(rig, 'o'), rig.names('evict')]).toEqual([{ h100: 16 }, { a100: 16 }, []]);
  });

  it("fills its parent's pool before another's", () => {
    const team = { ...owning('team', 'h100'), queues: [{ name: 'q' }, { name: 'idle' }] };
    const rig = pools({ queues: [team, queues[1]!] }, counts).addMany('p', 16, gpus(1));
    expect(byPool(rig.run())).toEqual({ h100: 16 });
  });

  it.each([{ gangSize: 2 }, { class: 'opportunistic' as const }])('starts %j there', (kind) => {
    const rig = pools({ queues }, counts).addMany('p', 2, gpus(4), kind);
    for (const node of rig.nodes.keys()) rig.sample(node, 0);
    expect(byPool(rig.run())).toEqual({ h100: 2 });
  });

  it('counts its waiting pods there', () => {
    const rig = full(pools({ queues }, counts)).run().add('p', gpus(8)).run();
    expect(rig.queue('q', 'h100').pending[GPU]).toBe(8);
  });

  it.each([1, 2])('reserves there for %i pods', (size) => {
    const rig = full(pools({ queues }, counts)).addMany('p', size, gpus(8), { gangSize: size });
    rig.run(10_000);
    expect(rig.seen('reservation').map(({ node }) => node.split('-')[0])).toEqual(Array(size).fill('h100'));
  });

  it.each([1, 2])('reclaims it for %i pods, and spares its own lower priorities elsewhere', (size) => {
    const rig = pools({ queues, reclaim }, counts);
    for (const index of [0, 1]) {
      rig.running(`low-${index}`, gpus(8), `a100-${index}`);
      rig.running(`borrower-${index}`, gpus(8), `h100-${index}`, { queue: 'other' });
    }
    rig.addMany('p', size, gpus(8), { gangSize: size, priority: 1 }).run(MINUTE);
    expect([byPool(rig, 'p'), byPool(rig, 'low')]).toEqual([{ h100: size }, { a100: 2 }]);
  });

  it.each([1, 2])('reclaims it for %i pods that would rather have the other, and wait for it', (size) => {
    const rig = full(pools({ queues, reclaim }, counts), { queue: 'other', timeLimit: 60 * MINUTE });
    rig.addMany('p', size, gpus(8), { gangSize: size, ...preferring('a100') }).run(MINUTE);
    expect(byPool(rig, 'p')).toEqual({ h100: size });
  });

  it('follows the preferred affinity of its pods first', () => {
    const rig = pools({ queues }, counts).addMany('p', 17, gpus(1), preferring('a100'));
    expect(byPool(rig.run())).toEqual({ a100: 16, h100: 1 });
  });

  it('divides a gang into its own pool, or into the one with room', () => {
    const submit = (rig, app) =>
      rig
        .add(`${app}-launcher`, 1, { app, gangSize: 3, rank: 0, ...inPool('cpu') })
        .addMany(app, 2, gpus(8), { gangSize: 3, rank: 1 })
        .run();
    const rig = pools({ queues }, counts);
    rig.setNode(poolNode('cpu-0', gpus(0, 8)));
    expect(byPool(submit(rig, 'first'), 'first')).toEqual({ cpu: 1, h100: 2 });
    expect(byPool(submit(rig, 'second'), 'second')).toEqual({ cpu: 1, a100: 2 });
  });
});

function full(rig: ReturnType<typeof pools>, rest = {}) {
  for (const node of rig.nodes.keys()) rig.running(`on-${node}`, gpus(8), node, rest);
  return rig;
}

it('a preference for any label of the nodes orders the pools', () => {
  const rig = pools({}, { spot: 2 });
  rig.setNode(poolNode('fixed-0', undefined, { capacity: 'on-demand' }));
  rig.addMany('p', 9, gpus(1), preferring('on-demand', 'capacity')).run();
  expect(byPool(rig)).toEqual({ fixed: 8, spot: 1 });
});

it('an ask that loses its first choice to one that is ahead there keeps its turn in the second', () => {
  const order = [{ name: 'q', partitionOrder: ['h100', 'a100'] }];
  const rig = pools({ queues: order }, { a100: 1, h100: 1 }).add('first', gpus(8), inPool('h100'));
  rig.add('second', gpus(8)).add('third', gpus(8), inPool('a100')).run();
  expect(['first', 'second', 'third'].map(rig.nodeOf)).toEqual(['h100-0', 'a100-0', undefined]);
});

it('two asks that are each next in the pool that the other prefers both get their choice', () => {
  const rig = pools({ queues }, { a100: 1, h100: 1 })
    .running('x', 1, 'a100-0')
    .running('y', 1, 'h100-0', { queue: 'other' });
  rig.add('p', gpus(8), preferring('a100')).add('o', gpus(8), { queue: 'other', ...preferring('h100') });
  expect(['p', 'o'].map(rig.run().nodeOf)).toEqual(['a100-0', 'h100-0']);
});

it('a gang does not wait for ever in its first choice while small pods keep the second busy', () => {
  const rig = pools({ queues: [{ name: 'q', partitionOrder: ['h100', 'a100'] }] });
  for (const index of [0, 1]) {
    rig.running(`service-${index}`, gpus(8), `h100-${index}`, { service: 'replica' });
    rig.running(`job-${index}`, gpus(4), `a100-${index}`);
  }
  rig.addMany('g', 2, gpus(8), { gangSize: 2 }).run(3 * MINUTE);
  rig.add('late', gpus(4), { service: 'replica' }).run(MINUTE).remove('job-0', 'job-1').run(MINUTE);
  expect(byPool(rig, 'g')).toEqual({ a100: 2 });
});

describe("a gang's members of one shape stay in one pool", () => {
  it('beyond its minimum', () => {
    const rig = pools({ queues }).addMany('g', 4, gpus(8), { gangSize: 2 }).run(MINUTE);
    expect(byPool(rig)).toEqual({ h100: 2 });
    expect(rig.reason('g-3')?.kind).not.toBe('turn');
  });

  it('when one is replaced', () => {
    const rig = pools({ queues }).addMany('g', 2, gpus(8), { gangSize: 2 }).run();
    const lost = rig.pods.get('g-1')!;
    rig.remove('g-1').removeNode(lost.nodeName!);
    rig.recreate(lost);
    expect(byPool(rig.run(MINUTE))).toEqual({ h100: 1 });
    rig.setNode(poolNode('h100-2'));
    expect(byPool(rig.run(MINUTE))).toEqual({ h100: 2 });
  });
});

describe('partitionOrder', () => {
  const counts = { spot: 1, a100: 1, t4: 1, h100: 1 };
  const team = { name: 'team', partitionOrder: ['h100', 'a100', 'spot'], queues: [{ name: 'q' }] };

  it('is inherited, fills the pools in order, and allows no other', () => {
    const rig = pools({ queues: [team] }, counts);
    const after = (app, count) => byPool(rig.addMany(app, count, gpus(1)).run(MINUTE));
    expect(after('a', 9)).toEqual({ h100: 8, a100: 1 });
    expect(after('b', 8)).toEqual({ h100: 8, a100: 8, spot: 1 });
    expect(after('c', 10)).toEqual({ h100: 8, a100: 8, spot: 8 });
    expect(describeRefusal(rig.reason('c-9')!)).toContain("1 outside its queue's partitionOrder");
    expect(rig.core.admit(podOf('new', gpus(1), inPool('t4')), true)).toMatchObject({ gate: true });
  });

  it('passes over a pool that has quota and no nodes', () => {
    const rig = pools({ queues: [team], clusterSize: { h100: gpus(64) } }, { a100: 1 }).add('p', gpus(8));
    expect(rig.run().nodeOf('p')).toBe('a100-0');
  });

  it('keeps pods off unlabelled nodes while none of its pools has any', () => {
    const rig = pools({ queues: [team] }, {});
    rig.setNode({ ...poolNode('bare'), labels: {} });
    expect(rig.add('p', gpus(1)).run(MINUTE).reason('p')).toMatchObject({ kind: 'no-node', survey: { partition: 1 } });
  });

  it('leaves the guarantee in the other pools to the siblings', () => {
    const rig = pools({ queues: [{ ...team, capacity: percent(50) }, { name: 'other' }] }, counts).run();
    expect(['t4', 'h100'].map((pool) => rig.queue('other', pool).guaranteed[GPU])).toEqual([8, 4]);
  });

  it('drops a reservation in a pool that a reload takes away', () => {
    const rig = full(pools({ queues: [team] }, counts)).add('p', gpus(8));
    expect(rig.run(10_000).reason('p')).toMatchObject({ node: 'h100-0' });
    rig.configure({ partitionLabel: 'pool', queues: [{ ...team, partitionOrder: ['t4'] }] });
    expect(rig.remove('on-h100-0').run(10_000).reason('p')).toMatchObject({ kind: 'reserved', node: 't4-0' });
  });

  it('holds when kube-scheduler does not offer the granted node', () => {
    const rig = pools({ queues: [team] }, counts);
    expect(rig.refuse('p', ['h100-0']).add('p', gpus(1)).run().nodeOf('p')).toBe('a100-0');
    expect(rig.refuse('r', ['h100-0', 'a100-0', 'spot-0']).add('r', gpus(1)).run().nodeOf('r')).toBeUndefined();
  });

  it("outlasts a sample of a large cluster that has none of the first choice's nodes", () => {
    const rig = pools({ queues: [team] }, { a100: 100, h100: 1 });
    rig.intercept = ({ kind }) => kind === 'release';
    const sample = [...rig.nodes.keys()].slice(0, 100);
    const pod = rig.add('p', gpus(1)).run().pods.get('p')!;
    expect(rig.core.filter(pod, sample)).toMatchObject({ refusal: { kind: 'not-offered' } });
    expect(rig.core.filter(pod, [...sample, 'h100-0'])).toMatchObject({ nodes: ['h100-0'] });
  });
});
