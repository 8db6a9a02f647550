import { describe, expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { cpus, GPU, nodeOf, percent } from '../builders.js';
import { Rig } from '../rig.js';
import { startsBy } from '../time/setups.js';
import { byPool, gpus, MINUTE, pools } from './setups.js';

const notebooks = { name: 'nb', capacity: { amounts: { [GPU]: 8 } }, lendingLimit: percent(0) };
const cluster = (rest = {}, count = 3) =>
  new Rig({ queues: [notebooks, { name: 'q' }], ...rest }, Array(count).fill(gpus(8, 64)));
const own = { queue: 'nb' };
const nodesOf = (rig: Rig, prefix: string) => [...new Set(rig.bound(prefix).map(rig.nodeOf))].sort();
const idleNode = (rig: Rig) => [...rig.nodes.keys()].find((name) => !nodesOf(rig, '').includes(name))!;
const cordon = (rig: Rig, name: string) =>
  rig.setNode({ ...rig.nodes.get(name)!, closed: true, taints: [{ key: 'cordon', value: '', effect: 'NoSchedule' }] });

describe.each(['capacity', 'fair'] as const)('under %s', (policy) => {
  it.each([
    ['pods', 30, {}],
    ['opportunistic pods', 30, { class: 'opportunistic' as const }],
    ['short pods', 30, { timeLimit: 1000_000 }],
    ['an elastic gang', 30, { gangSize: 4 }],
  ])('a whole node is kept from %s, and its owner starts there at once', (_, count, rest) => {
    const rig = cluster({ policy });
    for (const name of rig.nodes.keys()) rig.sample(name, 0);
    expect(rig.addMany('p', count, gpus(1), rest).run(MINUTE).bound()).toHaveLength(16);
    expect(rig.add('nb', gpus(8, 64), own).run().bound('nb')).toEqual(['nb']);
    expect(rig.remove('nb').run(MINUTE).bound()).toHaveLength(16);
  });
});

it('says why a pod waits beside the free node, and shows the room as reserved', () => {
  const rig = cluster().addMany('p', 3, gpus(8)).run(1000);
  expect(describeRefusal(rig.reason('p-2')!)).toContain("1 reserved by another queue's lendingLimit");
  expect([rig.queue('nb').reserved[GPU], rig.queue('q').headroom[GPU], rig.queue('nb').headroom[GPU]]).toEqual([
    8, 0, 8,
  ]);
  expect(rig.core.nodes().find(({ name }) => name === idleNode(rig))!.reserved[GPU]).toBe(8);
});

it("keeps the devices' CPUs from pods that need no device", () => {
  const rig = cluster().addMany('p', 24, 8).run(MINUTE);
  expect(rig.bound()).toHaveLength(16);
  expect(rig.addMany('nb', 8, gpus(1, 8), own).run().bound('nb')).toHaveLength(8);
});

it.each(['guaranteed', 'opportunistic'] as const)('keeps CPUs from %s pods', (podClass) => {
  const rig = new Rig(
    { queues: [{ name: 'nb', capacity: cpus(10), lendingLimit: percent(0) }, { name: 'q' }] },
    [10, 10],
  );
  rig.sample('n0', 0).sample('n1', 0).addMany('p', 20, 1, { class: podClass }).run(10_000);
  expect(nodesOf(rig, 'p')).toHaveLength(1);
});

it.each([
  [percent(50), 20],
  [percent(100), 24],
  [{ amounts: { [GPU]: 2 } }, 18],
  [{ amounts: { [GPU]: 99 } }, 24],
  [cpus(0), 24],
])('a limit of %j leaves %i of 24 GPUs to others', (lendingLimit, count) => {
  const rig = cluster({ queues: [{ ...notebooks, lendingLimit }, { name: 'q' }] });
  expect(rig.addMany('p', 24, gpus(1)).run(MINUTE).bound()).toHaveLength(count);
});

it("counts the owner's pods towards it", () => {
  const rig = cluster().addMany('nb', 3, gpus(1), own).run().addMany('p', 24, gpus(1)).run(MINUTE);
  expect(rig.bound('p')).toHaveLength(16);
});

describe('when the reserved node is drained', () => {
  it('the room moves to a free node', () => {
    const rig = cluster().run();
    cordon(rig, rig.core.nodes().find(({ reserved }) => reserved[GPU])!.name);
    expect(rig.addMany('p', 24, gpus(1)).run(MINUTE).bound()).toHaveLength(8);
    expect(rig.add('nb', gpus(8), own).run().bound('nb')).toEqual(['nb']);
  });

  it.each([cordon, (rig, name) => rig.removeNode(name)])(
    'it takes what frees next, and gathers on one node',
    (lose) => {
      const rig = cluster().addMany('p', 16, gpus(1)).run();
      lose(rig, idleNode(rig));
      const [first, second] = nodesOf(rig, 'p').map((node) => rig.bound().filter((name) => rig.nodeOf(name) === node));
      rig.addMany('later', 16, gpus(1)).run(MINUTE);
      for (const name of [...first!.slice(0, 4), ...second!.slice(0, 4)]) rig.remove(name).run(1000);
      expect(rig.bound('later')).toEqual([]);
      for (const name of first!.slice(4)) rig.remove(name).run(1000);
      expect(rig.bound('later')).toHaveLength(4);
      expect(rig.add('nb', gpus(8), own).run().bound('nb')).toEqual(['nb']);
    },
  );
});

it('moves when a pod of another scheduler takes the room', () => {
  const rig = cluster().add('p', gpus(8)).run();
  const { name } = rig.core.nodes().find(({ reserved }) => reserved[GPU])!;
  rig.add('foreign', gpus(8), { queue: undefined, schedulerName: 'other', nodeName: name, gated: false });
  expect(rig.add('late', gpus(8)).run(MINUTE).bound('late')).toEqual([]);
});

it('is not reserved on a tainted node that its pods may not use', () => {
  const rig = cluster({}, 2);
  rig.setNode(nodeOf('special', gpus(8, 64), { taints: [{ key: 'special', value: '', effect: 'NoSchedule' }] }));
  expect(rig.addMany('p', 16, gpus(1)).run(MINUTE).bound()).toHaveLength(8);
});

it('is open to every queue below a parent that has the limit, beside their own limits', () => {
  const child = { name: 'nb', capacity: { amounts: { [GPU]: 2 } }, lendingLimit: percent(0) };
  const rig = cluster({ queues: [{ ...notebooks, name: 'team', queues: [child, { name: 'mate' }] }, { name: 'q' }] });
  rig.addMany('p', 24, gpus(1)).run().addMany('mate', 8, gpus(1), { queue: 'mate' }).run(MINUTE);
  expect([rig.bound('p').length, rig.bound('mate').length]).toEqual([16, 6]);
});

it('holds by partition, and after a restart', () => {
  const partitions = { h100: { capacity: notebooks.capacity, lendingLimit: percent(0) } };
  const rig = pools({ queues: [{ name: 'nb', partitions }, { name: 'q' }] }).addMany('p', 32, gpus(1));
  expect(byPool(rig.run().restart().run(MINUTE))).toEqual({ a100: 16, h100: 8 });
});

it('follows a reload, for pods that already wait', () => {
  const plain = { queues: [{ name: 'nb', capacity: notebooks.capacity }, { name: 'q' }] };
  const rig = cluster(plain).addMany('p', 3, gpus(8)).run().add('nb', gpus(8), own).add('late', gpus(8)).run();
  rig.configure({ queues: [notebooks, { name: 'q' }] });
  expect(rig.remove('p-0').run().bound('nb')).toEqual(['nb']);
  expect(rig.remove('nb').run(MINUTE).bound('late')).toEqual([]);
  expect(rig.configure(plain).bound('late')).toEqual(['late']);
});

it("is part of what the owner's larger gang reserves, and is not backfilled meanwhile", () => {
  const rig = cluster()
    .addMany('p', 2, gpus(8), { timeLimit: 60 * MINUTE })
    .run();
  rig.addMany('g', 2, gpus(8), { ...own, gangSize: 2 }).run(MINUTE);
  rig.addMany('short', 4, gpus(1), { timeLimit: MINUTE }).run(MINUTE);
  expect(rig.bound('short')).toEqual([]);
  expect(rig.remove('p-0').run(1000).bound('g')).toHaveLength(2);
});

it.each([1, 2])('others reclaim around it, for %i pods', (gangSize) => {
  const half = { ...notebooks, lendingLimit: percent(50) };
  const queues = [half, { name: 'q', capacity: percent(100) }, { name: 'guest', weight: 0 }];
  const rig = cluster({ queues, reclaim: { enabled: true } })
    .addMany('guest', 24, gpus(1), { queue: 'guest' })
    .run();
  rig.addMany('p', gangSize, gpus(6), { gangSize }).run(5 * MINUTE);
  expect([rig.bound('p').length, rig.bound('guest').length]).toEqual([gangSize, 20 - 6 * gangSize]);
  expect(rig.addMany('nb', 4, gpus(1), own).run().bound('nb')).toHaveLength(4);
});

it('a large pod reserves a node that it can have, and is not starved by small ones', () => {
  const queues = [{ ...notebooks, capacity: { amounts: { [GPU]: 4 } } }, { name: 'q' }];
  const rig = cluster({ queues }, 2).addMany('old', 12, gpus(1)).run();
  rig.add('large', gpus(8)).run(10_000).addMany('small', 20, gpus(1), { service: 'replica' });
  for (const name of rig.bound('old')) rig.remove(name).run(1000);
  expect(rig.bound('large')).toEqual(['large']);
});

describe("the queue's own opportunistic pods", () => {
  const start = (keys = {}, count = 16, rest = {}) => {
    const rig = cluster({ queues: [{ ...notebooks, ...keys }, { name: 'q' }], opportunistic: { promote: false } }, 2);
    for (const name of rig.nodes.keys()) rig.sample(name, 0);
    return rig.addMany('o', count, gpus(16 / count), { ...own, class: 'opportunistic', ...rest }).run(1000);
  };

  it.each([
    ['pods', {}],
    ['an elastic gang', { gangSize: 8 }],
  ])('give up to %s of another queue only what they have borrowed', (_, rest) => {
    const rig = start().addMany('p', 16, gpus(1), rest);
    expect([rig.run(5 * MINUTE).bound('o').length, rig.bound('p').length]).toEqual([8, 8]);
    expect(rig.addMany('nb', 8, gpus(1), own).run(MINUTE).bound('nb')).toHaveLength(8);
  });

  it.each([
    ['', {}, {}],
    [', under an opportunisticMax', { opportunisticMax: { amounts: { [GPU]: 16 } } }, {}],
    [', as one gang', {}, { gangSize: 16 }],
  ])('are not evicted for a gang that needs more than they have borrowed%s', (_, keys, rest) => {
    const rig = start(keys, 16, rest).addMany('p', 12, gpus(1), { gangSize: 12 });
    expect([rig.run(5 * MINUTE).bound('o').length, rig.names('evict')]).toEqual([16, []]);
  });

  it('are evicted whole for a pod that needs only what they have borrowed', () => {
    const rig = start({ capacity: { amounts: { [GPU]: 9 } } }, 2).add('p', gpus(7));
    expect(rig.run(5 * MINUTE).bound('p')).toEqual(['p']);
    expect(rig.add('nb', gpus(1), own).run(MINUTE).names('evict')).toHaveLength(1);
    expect(rig.bound('nb')).toEqual(['nb']);
  });

  it('keep nothing for a paused queue', () => {
    const rig = start().configure({ queues: [{ ...notebooks, state: 'paused' }, { name: 'q' }] });
    expect(
      rig
        .addMany('p', 16, gpus(1))
        .run(5 * MINUTE)
        .bound('p'),
    ).toHaveLength(16);
  });
});

it("promises the node that frees soonest without the queue's pods", () => {
  const rig = cluster({ queues: [{ ...notebooks, capacity: { amounts: { [GPU]: 4 } } }, { name: 'q' }] }, 2)
    .add('nb', gpus(4), { ...own, timeLimit: 10 * MINUTE })
    .run()
    .add('long', gpus(4), { timeLimit: 300 * MINUTE })
    .run()
    .add('short', gpus(8), { timeLimit: 60 * MINUTE })
    .run();
  expect(startsBy(rig.add('p', gpus(4)).run(MINUTE), 'p')).toBe(60 * MINUTE + 10_000);
});

it('promises no start in room that returns to a queue which does not lend it', () => {
  const rig = cluster({}, 1)
    .add('nb', gpus(8), { ...own, timeLimit: 10 * MINUTE })
    .run();
  rig.add('p', gpus(8)).run(MINUTE);
  expect([rig.bound(), rig.names('promised')]).toEqual([['nb'], []]);
});

it.each([
  ['a pod', gpus(4), own],
  ['an opportunistic pod', 1, { ...own, class: 'opportunistic' as const }],
])('keeps a promise when %s of that queue starts on the node', (_, size, rest) => {
  const rig = cluster({ queues: [{ ...notebooks, capacity: { amounts: { [GPU]: 4 } } }, { name: 'q' }] }, 1);
  for (const name of rig.nodes.keys()) rig.sample(name, 0);
  rig.add('old', gpus(4), { timeLimit: 10 * MINUTE }).run();
  expect(startsBy(rig.add('p', gpus(4)).run(MINUTE), 'p')).toBe(10 * MINUTE + 10_000);
  for (const name of rig.nodes.keys()) rig.sample(name, 0);
  expect(rig.add('nb', size, rest).run(MINUTE).bound()).toEqual(['old', 'nb']);
  expect(startsBy(rig, 'p')).toBe(10 * MINUTE + 10_000);
});

it('promises that room to a pod of the queue itself', () => {
  const rig = cluster({}, 1)
    .add('nb', gpus(8), { ...own, timeLimit: 10 * MINUTE })
    .run();
  expect(rig.add('next', gpus(8), own).run(MINUTE).names('promised')).toEqual(['next']);
});

it('lends nothing to a preemptor whose victim is slow to leave', () => {
  const queues = [{ name: 'nb', capacity: cpus(1), lendingLimit: percent(0) }, { name: 'q' }];
  const rig = new Rig({ queues, reclaim: { enabled: true, grace: 1000 } }, [4]);
  rig.addMany('low', 3, 1).run().stuck.add('low-2');
  rig.add('p', 1, { priority: 1 }).run(25_000);
  expect([rig.names('evict'), rig.bound()]).toEqual([['low-2'], ['low-0', 'low-1', 'low-2']]);
});
