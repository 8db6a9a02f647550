import { describe, expect, it } from 'vitest';
import { cpus, hostOf, percent } from './builders.js';
import { Rig } from './rig.js';

/** Keeps each queue backlogged with pods of that size, and ends the oldest pod every five seconds. */
function churn(rig: Rig, sizes: Record<string, number>, turns: number) {
  rig.onEvicted = (pod) => rig.recreate(pod);
  for (const [queue, size] of Object.entries(sizes)) rig.addMany(queue, 50, size, { queue });
  for (let turn = 0; turn < turns; turn++) {
    const oldest = rig
      .run(5000)
      .seen('bind')
      .find(({ pod }) => rig.pods.has(pod.uid))!;
    rig.recreate(rig.pods.get(oldest.pod.uid)!);
    rig.remove(oldest.pod.uid);
  }
  return rig.run();
}

describe('the order of turns hands out no room that reclaim would take back', () => {
  const floors = [
    { name: 'a', weight: 2, capacity: cpus(20) },
    { name: 'b' },
    { name: 'd', weight: 0.5, capacity: cpus(15) },
  ];

  it.each([false, true])('under fair, with guarantees (reclaim %s)', (enabled) => {
    const rig = churn(
      new Rig({ policy: 'fair', queues: floors, reclaim: { enabled } }, [45]),
      { a: 1, b: 1, d: 1 },
      60,
    );
    expect([['a', 'b', 'd'].map((app) => rig.bound(app).length), rig.names('warn')]).toEqual([[20, 10, 15], []]);
  });

  it.each([
    [true, 6],
    [false, 12],
  ])('under fifo, where priority is strict only without reclaim (%s)', (enabled, first) => {
    const queues = [{ name: 'a', priority: 1 }, { name: 'b' }];
    const rig = churn(new Rig({ policy: 'fifo', queues, reclaim: { enabled } }, [12]), { a: 1, b: 1 }, 30);
    expect([rig.bound('a').length, rig.names('warn')]).toEqual([first, []]);
  });

  it('under capacity, where one more pod would take a queue past its guarantee', () => {
    const queues = [
      { name: 'a', capacity: percent(50) },
      { name: 'b', capacity: percent(50) },
    ];
    const rig = churn(new Rig({ queues, reclaim: { enabled: true } }, [12]), { a: 7, b: 1 }, 30);
    expect(rig.names('warn')).toEqual([]);
  });
});

it('promotion follows the order of the queues, and of priority within one', () => {
  const rig = new Rig({ queues: [{ name: 'a' }, { name: 'b' }] }, [10]);
  rig.running('own', 4, 'n0', { queue: 'a' }).running('ends', 6, 'n0', { queue: 'a' });
  const add = (name: string, queue: string, priority = 0) =>
    rig.running(name, 2, 'n0', { queue, priority, class: 'opportunistic' }).run(1000);
  for (const name of ['a0', 'a1', 'b0', 'b1']) add(name, name[0]);
  add('b2', 'b', 1);
  expect(rig.remove('ends').run(1000).names('promote')).toEqual(['b2', 'b0', 'a0']);
});

describe('under fair, beside idle room behind a taint, reclaim', () => {
  const rigOf = (queues, spare: number) => {
    const taints = [{ key: 'example.com/spare', value: '', effect: 'NoSchedule' }];
    const nodes = [hostOf('n0', 12), { ...hostOf('spare', spare), taints }];
    const rig = new Rig({ policy: 'fair', queues, reclaim: { enabled: true } }, nodes);
    rig.onEvicted = (pod) => rig.recreate(pod);
    return rig;
  };

  it('takes nothing that the sibling could take back', () => {
    const capacities = { a: 90, b: 10 };
    const queues = Object.entries(capacities).map(([name, share]) => ({ name, capacity: percent(share) }));
    const rig = rigOf(queues, 4).addMany('a', 12, 1, { queue: 'a' }).run(5000);
    expect(rig.add('b', 2, { queue: 'b' }).run(600_000).names('evict')).toEqual([]);
  });

  it('still levels siblings that are within their guarantees of all the room', () => {
    const queues = ['a', 'b', 'small'].map((name) => ({ name }));
    const rig = rigOf(queues, 12)
      .addMany('small', 2, 1, { queue: 'small' })
      .addMany('a', 10, 1, { queue: 'a' })
      .run(5000);
    rig.addMany('b', 12, 1, { queue: 'b' }).run(600_000);
    expect([rig.bound('a').length, rig.bound('b').length, rig.names('evict').length]).toEqual([5, 5, 5]);
  });
});
