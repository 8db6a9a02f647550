import { describe, expect, it } from 'vitest';
import { Queue } from '../../../src/core/model/queue.js';
import { TurnOrder } from '../../../src/core/model/turn-order.js';
import { percent } from '../builders.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

const UNMANAGED = { schedulerName: 'default-scheduler', queue: undefined, gated: false, nodeName: 'n0' };

/** Ten leaves to a parent. A tenth of the leaves each wait for more than a node has. */
function treeOf(leaves: number) {
  const queues = Array.from({ length: leaves / 10 }, (_, group) => ({
    name: `g${group}`,
    policy: 'fair' as const,
    queues: Array.from({ length: 10 }, (_, leaf) => ({ name: `q${leaf}`, max: percent(50) })),
  }));
  const rig = new Rig({ queues, autoscaler: { podsPerQueue: 0 } }, [10, 10, 10]);
  for (const { name } of queues) rig.add(name, 11, { queue: `${name}.q0` });
  return rig.run(5000).add('first', 1, UNMANAGED).run();
}

describe.each<[string, (rig: Rig) => unknown]>([
  ['an unmanaged pod starts', (rig) => rig.add('agent', 1, UNMANAGED)],
  ['an unmanaged pod ends', (rig) => rig.remove('first')],
  ['a pod comes to an idle leaf under `fair`', (rig) => rig.add('new', 1, { queue: 'g0.q1' })],
])('when %s', (_, event) => {
  // The rig's audit reads every queue, so the cycle is run bare.
  const cycleAfter = (rig: Rig) => () => (event(rig), rig.core.cycle());

  it('no more queues are looked at in a larger tree', () => {
    const workFor = (leaves: number) => callsOf(Queue.prototype, 'accountIn', cycleAfter(treeOf(leaves)));
    expect(workFor(500)).toBeLessThanOrEqual(2 * workFor(50));
  });

  it('queues that cannot start a pod are not ranked again', () => {
    const workFor = (leaves: number) => callsOf(TurnOrder.prototype, 'rankOf', cycleAfter(treeOf(leaves)));
    expect(workFor(500)).toBeLessThanOrEqual(2 * workFor(50));
  });
});

it("a percentage `max` follows an unmanaged pod's start and end at once", () => {
  const rig = new Rig({ queues: [{ name: 'q', max: percent(50) }] }, [10, 10]);
  expect(rig.add('agent', 4, UNMANAGED).addMany('a', 10, 1).run().bound('a-')).toHaveLength(8);
  expect(rig.remove('agent').run().bound('a-')).toHaveLength(10);
});

it('a backlog at its `max` is not tried again at each unmanaged pod, but soon after the last', () => {
  const workFor = (pods: number) => {
    const rig = new Rig({ queues: [{ name: 'q', max: percent(50) }], reservations: { enabled: false } }, [10, 10]);
    rig.add('agent', 2, UNMANAGED).running('runs', 9, 'n1');
    for (let pod = 0; pod < pods; pod++) rig.add(`p${pod}`, { cpu: 1000 - pod });
    rig.run(1000);
    const work = callsOf(TurnOrder.prototype, 'sleep', () => {
      for (let pod = 0; pod < 20; pod++) rig.add(`s${pod}`, 0.001, UNMANAGED).run(5).remove(`s${pod}`).run(5);
    });
    expect(rig.remove('agent').run(250).bound('p')).toEqual(['p0']);
    return work;
  };
  expect(workFor(400)).toBeLessThan(2 * workFor(40));
});
