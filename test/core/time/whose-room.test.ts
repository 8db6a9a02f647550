import { describe, expect, it } from 'vitest';
import { nodes, run } from '../../simulator/scenarios.js';
import { percent } from '../builders.js';
import { Rig } from '../rig.js';
import { HOUR, reservedNodes } from './setups.js';

const halves = (share: unknown) => ({ queues: ['a', 'q'].map((name) => ({ name, capacity: share })) });
const HALVES = halves(percent(50));
const duration = { min: '5m', max: '15m' };

describe('a queue of whole-node pods that starts behind', () => {
  it.each([
    ['of one application', { pods: 100 }, {}],
    ['each on its own', { count: 100 }, {}],
    ['with limits', { count: 100, timeLimit: '20m' }, { timeLimit: '30m' }],
  ])('comes to its half without reclaim, %s', (_, own, others) => {
    const jobs = [
      { name: 'first', queue: 'q', count: 2, resources: { cpu: 8 }, duration: '10m' },
      { name: 'small', start: '1s', pods: 1100, resources: { cpu: 1 }, duration, ...others },
      { name: 'whole', queue: 'q', start: '1m', resources: { cpu: 8 }, duration, ...own },
    ];
    const { queues } = run({ nodes: nodes(10, 8), jobs }, halves('50%'), { until: 3 * HOUR }).timeline;
    for (const { share } of Object.values(queues))
      expect(share.slice(-50).reduce((a, b) => a + b) / 50).toBeGreaterThan(47);
  });

  it('a gang that starts where its like ran leaves its reservation to the next', () => {
    const rig = new Rig(HALVES, Array(12).fill(8)).addMany('old', 2, 8, { gangSize: 2 }).run();
    rig.addMany('small', 20, 4, { queue: 'a' }).run();
    rig.addMany('next', 2, 8, { gangSize: 2 }).addMany('last', 2, 8, { gangSize: 2 }).run(10_000);
    const reserved = reservedNodes(rig);
    expect(reserved).toHaveLength(2);
    expect(reserved).not.toContain(rig.nodeOf('old-0'));
    const told = rig.seen('reservation').length;
    rig.remove('old-0', 'old-1').run();
    expect([rig.bound('next').length, rig.stateOf('last-0')]).toEqual([2, 'reserved']);
    // The reservation may later move to nodes that are expected to free sooner.
    const changes = rig.seen('reservation').slice(told, told + 4);
    expect(changes.map(({ change, pod, node }) => `${change} ${pod.name} ${node}`)).toEqual([
      ...reserved.map((node, rank) => `traded next-${rank} ${node}`),
      ...reserved.map((node, rank) => `made last-${rank} ${node}`),
    ]);
  });
});
