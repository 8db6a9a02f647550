import { describe, expect, it } from 'vitest';
import { cpus, GPU, nodeOf, percent } from './builders.js';
import { Rig } from './rig.js';

const HALVES = [
  { name: 'a', capacity: percent(50) },
  { name: 'b', capacity: percent(50) },
];
const ON = { enabled: true };
const [A, B] = [{ queue: 'a' }, { queue: 'b' }];

/** Queue `a` has borrowed all of the nodes, with pods of one CPU. */
function borrowed(nodes: number[], overrides = {}) {
  const rig = new Rig({ queues: HALVES, reclaim: ON, nodePolicy: 'most-allocated', ...overrides }, nodes);
  return rig
    .addMany(
      'a',
      nodes.reduce((total, size) => total + size),
      1,
      A,
    )
    .run(1000);
}

describe('reclaim', () => {
  it('warns, waits out the grace period, and evicts the newest', () => {
    const rig = borrowed([4]).add('b', 2, B).run(14_000);
    expect([rig.names('warn'), rig.names('evict')]).toEqual([['a-3', 'a-2'], []]);
    expect(rig.reason('b')).toEqual({ kind: 'reclaiming', node: 'n0', victims: 2, deadline: 16_000 });
    expect(rig.run(1000).bound()).toEqual(['a-0', 'a-1', 'b']);
    expect(rig.seen('started').at(-1)?.sincePreemption).toBe(15_000);
  });

  it('gives a guarantee back though the parent is full', () => {
    const org = (name: string) => ({ name, capacity: percent(50), queues: [{ name: `${name}1` }] });
    const rig = new Rig(
      { queues: [{ name: 'top', max: cpus(100), queues: [org('a'), org('b')] }], reclaim: ON, clusterSize: {} },
      [50, 50],
    );
    rig.addMany('a', 100, 1, { queue: 'a1' }).run().addMany('b', 60, 1, { queue: 'b1' }).run(60_000);
    expect([rig.bound('a').length, rig.bound('b').length, rig.names('evict').length]).toEqual([50, 50, 50]);
  });

  it("takes headroom back under a shared parent's max, where nodes have room", () => {
    const rig = new Rig({ queues: [{ name: 'top', max: cpus(4), queues: HALVES }], reclaim: ON }, [8, 8]);
    rig.addMany('a', 4, 1, A).run().add('b', 2, B).run(20_000);
    expect(rig.bound()).toEqual(['a-0', 'a-1', 'b']);
  });

  it.each([
    [5, 4, 1, {}],
    [4, 2, 2, { cpu: 1000, memory: 1 }],
  ])('of %d GPUs guaranteed %d and %d takes exactly one pod for one', (total, a, b, rest) => {
    const queues = [
      { name: 'a', capacity: { amounts: { [GPU]: a } } },
      { name: 'b', capacity: { amounts: { [GPU]: b } } },
    ];
    const rig = new Rig({ queues, reclaim: ON }, [{ cpu: 16_000, memory: 16, [GPU]: total }]);
    rig
      .addMany('gpu', total, { cpu: 1000, [GPU]: 1 }, A)
      .run(1000)
      .addMany('cpu', 2, 1, A)
      .run();
    rig.add('b', { ...rest, [GPU]: 1 }, B).run(60_000);
    expect([rig.names('evict'), rig.nodeOf('b')]).toEqual([[`gpu-${total - 1}`], 'n0']);
  });

  it('holds the room for the preemptor when victims are recreated at once', () => {
    const rig = borrowed([4]);
    rig.onEvicted = (pod) => rig.recreate(pod);
    expect([rig.add('b', 2, B).run(600_000).nodeOf('b'), rig.names('evict').length]).toEqual(['n0', 2]);
  });

  it('takes nothing from a queue within its guarantee, however low its priority', () => {
    const queues = ['a', 'b', 'low'].map((name) => ({ name, capacity: cpus(2) }));
    const rig = new Rig({ queues, reclaim: ON }, [6]).addMany('a', 4, 1, A).run(1000);
    rig.addMany('low', 2, 1, { queue: 'low', priority: -9 }).run().addMany('b', 3, 1, B).run(60_000);
    expect(rig.names('evict')).toEqual(['a-3', 'a-2']);
  });

  it('tries one other node, and no more, for a pod that kube-scheduler cannot place', () => {
    const rig = borrowed([2, 2, 2, 2]);
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig.refuse('b');
    expect(rig.add('b', 2, B).run(3_600_000).names('evict')).toHaveLength(4);
  });

  it('keeps the room that victims have left while kube-scheduler is away for a little', () => {
    const rig = borrowed([2, 2]);
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig.intercept = ({ kind, pod }) => {
      if (kind === 'release' && pod.name === 'b') rig.patch('b', { gated: false }).core.released('b', 'done');
      return kind === 'release' && pod.name === 'b';
    };
    rig.add('b', 2, B).run(35_000).attempt('b');
    expect([rig.run().bound('b'), rig.names('evict').length]).toEqual([['b'], 2]);
  });

  it('evicts a gang whole, once', () => {
    const rig = new Rig({ queues: HALVES, reclaim: ON }, [10, 10]).addMany('a', 12, 1, { ...A, gangSize: 12 }).run();
    rig.onEvicted = (pod) => rig.recreate(pod);
    rig.addMany('b', 8, 1, B).run().add('more', 2, B).run(600_000);
    expect([rig.names('evict').length, rig.bound('a'), rig.stateOf('more')]).toEqual([12, [], 'bound']);
  });

  it('places a gang whole, or evicts nobody', () => {
    expect(
      borrowed([4, 4])
        .addMany('b', 2, 2, { ...B, gangSize: 2 })
        .run(20_000)
        .bound('b'),
    ).toHaveLength(2);
    expect(
      borrowed([4, 4])
        .addMany('b', 3, 2, { ...B, gangSize: 3 })
        .run(20_000)
        .names('warn'),
    ).toEqual([]);
  });

  it('passes over a victim that never finishes terminating', () => {
    const rig = borrowed([1, 1, 1, 1]);
    rig.stuck.add('a-3');
    rig.add('b', 1, B).run(70_000);
    expect(rig.names('evict')).toEqual(['a-3']);
    expect([rig.run(25_000).names('evict'), rig.stateOf('b')]).toEqual([['a-3', 'a-2'], 'bound']);
    expect(rig.seen('passed-over')).toMatchObject([{ pod: { name: 'a-3' }, cause: 'stuck' }]);
  });

  it('works around a disruption budget, and warns nobody in vain', () => {
    const rig = borrowed([4]);
    rig.shielded.add('a-2');
    rig.add('b', 2, B).run(20_000);
    expect([rig.names('warn'), rig.names('passed-over'), rig.stateOf('b')]).toEqual([['a-3', 'a-1'], ['a-2'], 'bound']);
  });

  it('evicts once, and no more, where a budget allows one of the two victims that it needs', () => {
    const rig = borrowed([4], { reservations: { enabled: false } });
    const gone: string[] = [];
    rig.onEvicted = (pod) => (gone.push(pod.name), rig.recreate(pod));
    rig.intercept = ({ kind, pod }) => {
      const isRefused = kind === 'evict' && rig.bound('a-').length < 4;
      if (isRefused) rig.core.evictionSettled(pod.uid, 'refused');
      return isRefused;
    };
    rig.add('b', 2, B).run(3_600_000);
    expect([gone.length, rig.reason('b')]).toEqual([1, expect.objectContaining({ starved: 'no-victims' })]);
  });

  it('tries an application again whose budget closed during the warning, and so cost nothing', () => {
    const rig = borrowed([4]).add('b', 2, B).run(5000);
    for (const name of rig.bound('a-')) rig.shielded.add(name);
    expect(rig.run(30_000).names('evict')).toHaveLength(2);
    rig.shielded.clear();
    expect(rig.run(600_000).stateOf('b')).toBe('bound');
  });

  it("keeps a victim marked though a higher priority of its leaf then marks the leaf's other pod", () => {
    const queues = [
      { name: 'a', capacity: cpus(1) },
      { name: 'b', capacity: cpus(1) },
    ];
    const withGpu = { cpu: 1000, [GPU]: 1 };
    const rig = new Rig({ queues, reclaim: ON }, [{ cpu: 3000, [GPU]: 1 }]);
    rig.running('high', withGpu, 'n0', { ...A, priority: 1 }).running('low', 2, 'n0', { ...A, role: 'driver' });
    rig
      .add('next', withGpu, { ...A, priority: 1 })
      .add('b', 1, B)
      .run(120_000);
    expect([rig.stateOf('b'), rig.names('spare')]).toEqual(['bound', []]);
  });

  it.each([
    ['the preemptor goes', (rig: Rig) => rig.remove('b'), 2],
    ['another node has room', (rig: Rig) => rig.setNode(nodeOf('new', 2)), 2],
    ['another pod ends', (rig: Rig) => rig.remove('a-0'), 1],
    [
      'the guarantees change',
      (rig: Rig) => rig.configure({ reclaim: ON, queues: [{ name: 'a', capacity: percent(100) }, { name: 'b' }] }),
      2,
    ],
    ['reclaim is switched off', (rig: Rig) => rig.configure({ queues: HALVES }), 2],
    ['a new leader finds the need gone', (rig: Rig) => rig.remove('b').restart(), 2],
  ])('spares warned victims when %s', (_, change, spared) => {
    const rig = borrowed([4]).add('b', 2, B).run(5000);
    change(rig);
    expect([rig.run(60_000).names('spare').length, rig.names('evict').length]).toEqual([spared, 2 - spared]);
  });

  it('takes back a warning that lands late, while its pod is being checked for another claim', () => {
    const rig = borrowed([4]);
    rig.intercept = ({ kind }) => kind === 'check-eviction';
    const [victim] = rig.add('b', 1, B).run(5000).names('check-eviction');
    rig.patch(victim, { warned: true }).run(1000);
    expect(rig.names('spare')).toEqual([]);
    expect(rig.remove('b').run(1000).names('spare')).toEqual([victim]);
  });

  it('gives no warning where the queue has switched them off', () => {
    const rig = borrowed([4], { queues: [{ ...HALVES[0], evictionWarnings: false }, HALVES[1]] })
      .add('b', 1, B)
      .run(300);
    expect([rig.names('warn'), rig.stateOf('b')]).toEqual([[], 'bound']);
  });

  it('lets a higher priority take from a lower in one leaf, and not from an equal', () => {
    const rig = new Rig({ reclaim: ON }, [2]).add('low', 1).add('high', 1, { priority: 5 }).run();
    rig.addMany('new', 2, 1, { priority: 5 }).run(60_000);
    expect(rig.seen('evict')).toMatchObject([{ pod: { name: 'low' }, reason: 'priority' }]);
  });

  it('takes only from the rack while the preemptor waits for it', () => {
    const racked = (name: string, rack: string) => nodeOf(name, 1, { labels: { 'topology.kubernetes.io/zone': rack } });
    const nodes = [racked('own', 'x'), racked('near', 'x'), racked('far', 'y'), racked('farther', 'y')];
    const rig = new Rig({ queues: HALVES, reclaim: ON }, nodes).running('b0', 1, 'own', B);
    for (const node of ['near', 'far', 'farther']) rig.running(`on-${node}`, 1, node, A);
    expect(
      rig
        .add('b', 1, { ...B, preferNodes: ['own'] })
        .run(60_000)
        .names('evict'),
    ).toEqual(['on-near']);
  });

  it.each([
    ['reclaim-off', { reclaim: {} }, {}],
    ['observe-only', { reclaim: { enabled: true, observeOnly: true } }, {}],
    ['never-preempts', {}, { neverPreempts: true }],
    ['no-victims', { queues: [{ ...HALVES[0], preemptible: false, max: percent(100) }, HALVES[1]] }, {}],
  ])('evicts nobody, and says why: %s', (starved, overrides, rest) => {
    const rig = borrowed([4], overrides)
      .add('b', 1, { ...B, ...rest })
      .run(30_000);
    expect([rig.names('check-eviction'), rig.reason('b')]).toMatchObject([[], { starved }]);
    expect(rig.names('would-evict')).toEqual(starved === 'observe-only' ? ['a-3'] : []);
  });

  it('vetoes stock preemption that its rules forbid', () => {
    const may = (reclaim, victims: string[]) => {
      const rig = borrowed([4], { reclaim }).add('b', 2, B);
      return rig.core.mayPreempt(rig.pods.get('b')!, victims);
    };
    expect([may(ON, ['a-0', 'a-1']), may(ON, ['a-0', 'a-1', 'a-2']), may({}, ['a-0'])]).toEqual([true, false, false]);
  });
});

// The values are those of Apache Hadoop's TestProportionalCapacityPreemptionPolicy.
describe('who pays', () => {
  type Row = [path: string, guarantee: number, used: number, pending: number, preemptible?: false];

  function evicted(rows: Row[], total = 100) {
    const under = (parent: string) =>
      rows
        .filter(([path]) => path.split('.').slice(0, -1).join('.') === parent)
        .map(([path, guarantee, , , preemptible]) => {
          return {
            name: path.split('.').at(-1)!,
            capacity: cpus(guarantee),
            max: cpus(total),
            preemptible,
            queues: under(path),
          };
        });
    const rig = new Rig({ queues: under(''), reclaim: { enabled: true, tolerance: 10 } }, [
      { cpu: total * 1000, pods: 999 },
    ]);
    for (const [queue, , used, pending] of rows) {
      for (let index = 0; index < used; index++) rig.running(`${queue}/${index}`, 1, 'n0', { queue });
      rig.addMany(`new-${queue}`, pending, 1, { queue });
    }
    const paid: Record<string, number> = {};
    for (const { queue } of rig.run(60_000).seen('evict')) paid[queue.slice(5)] = (paid[queue.slice(5)] ?? 0) + 1;
    return paid;
  }

  it.each<[string, Row[], object, number?]>([
    [
      'nobody, while nobody waits',
      [
        ['A', 40, 0, 0],
        ['B', 40, 60, 0],
        ['C', 20, 40, 0],
      ],
      {},
    ],
    [
      'the queue furthest over',
      [
        ['A', 10, 30, 20],
        ['B', 40, 60, 5],
        ['C', 20, 10, 20],
        ['D', 30, 0, 0],
      ],
      { A: 10 },
    ],
    [
      'the queue relatively furthest over',
      [
        ['A', 40, 0, 10],
        ['B', 40, 60, 0],
        ['C', 20, 40, 0],
      ],
      { C: 10 },
    ],
    [
      'nobody within the tolerance',
      [
        ['A', 40, 39, 10],
        ['B', 40, 43, 0],
        ['C', 20, 21, 0],
      ],
      {},
    ],
    [
      'nobody, for a queue that is over',
      [
        ['A', 40, 55, 10],
        ['B', 40, 45, 10],
        ['C', 20, 0, 0],
      ],
      {},
    ],
    [
      'not a queue that is exempt',
      [
        ['A', 55, 0, 10],
        ['B', 25, 54, 0, false],
        ['C', 20, 46, 0],
      ],
      { C: 10 },
    ],
    [
      'a parent that is over, before a sibling',
      [
        ['A', 100, 0, 0],
        ['A.B', 50, 61, 0],
        ['A.C', 50, 50, 0],
        ['D', 100, 0, 0],
        ['D.E', 10, 89, 0],
        ['D.F', 90, 0, 10],
      ],
      { 'A.B': 10 },
      200,
    ],
  ])('%s', (_, rows, paid, total) => expect(evicted(rows, total)).toEqual(paid));

  it('the newest applications, and their drivers last', () => {
    const rig = new Rig({ queues: HALVES, reclaim: ON }, [{ cpu: 100_000, pods: 999 }]);
    for (const app of ['1', '2', '3', '4']) {
      for (let index = 0; index < 25; index++)
        rig.running(`${app}/${index}`, 1, 'n0', { ...A, app, role: index ? 'worker' : 'driver' });
    }
    const apps = rig
      .addMany('b', 50, 1, B)
      .run(60_000)
      .names('evict')
      .map((name) => name[0]);
    expect(['1', '2', '3', '4'].map((app) => apps.filter((each) => each === app).length)).toEqual([0, 2, 24, 24]);
  });

  it('the lowest priority, then the newest', () => {
    const rig = new Rig({ queues: [{ name: 'a', weight: 0 }, { name: 'b' }], reclaim: ON }, [5]);
    [-2, -2, -3, -1, -3].forEach((priority, index) => rig.running(`${index + 1}`, 1, 'n0', { ...A, priority }));
    expect(rig.add('b', 5, B).run(20_000).names('evict')).toEqual(['5', '3', '2', '1', '4']);
  });
});
