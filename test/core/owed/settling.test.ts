import fc from 'fast-check';
import { expect, it } from 'vitest';
import { constraintsOf } from '../../../src/core/values/constraints.js';
import { cpus, GPU, nodeOf, percent } from '../builders.js';
import { MINUTE, reclaiming } from './setups.js';

const QUEUES = ['a', 'b', 'c'];
const upTo = (max: number, min = 0) => fc.integer({ min, max });
const capacity = fc.oneof(
  fc.constant(undefined),
  upTo(33).map(percent),
  upTo(12, 1).map(cpus),
  upTo(4, 1).map((count) => ({ amounts: { [GPU]: count } })),
);
const node = fc.record({
  gpus: fc.constantFrom(0, 4),
  pods: fc.constantFrom(4, 110),
  isTainted: upTo(3).map((n) => !n),
});
const job = fc.record({
  queue: fc.constantFrom(...QUEUES),
  count: upTo(8, 1),
  size: fc.record({ cpu: fc.constantFrom(100, 1000, 2000, 4000), memory: upTo(5), [GPU]: fc.constantFrom(0, 0, 1) }),
  isGang: upTo(4).map((n) => !n),
  tolerates: fc.boolean(),
});
const world = fc.record({
  policy: fc.constantFrom('capacity', 'fair', 'fifo'),
  capacities: fc.tuple(capacity, capacity, capacity),
  nodes: fc.array(node, { minLength: 1, maxLength: 4 }),
  jobs: fc.array(job, { minLength: 4, maxLength: 9 }),
});

it('reclaim comes to rest, whatever guarantees, taints and resources compete', { timeout: 120_000 }, () => {
  let evictions = 0;
  const property = fc.property(world, ({ policy, capacities, nodes, jobs }) => {
    const taints = [{ key: 'kept', value: '', effect: 'NoSchedule' }];
    const specs = nodes.map(({ gpus, pods, isTainted }, index) =>
      nodeOf(`n${index}`, { cpu: 8000, memory: 8, pods, [GPU]: gpus }, isTainted ? { taints } : {}),
    );
    const rig = reclaiming(specs, { policy, queues: QUEUES.map((name, at) => ({ name, capacity: capacities[at] })) });
    jobs.forEach(({ queue, count, size, isGang, tolerates }, index) => {
      const constraints = constraintsOf([], tolerates ? [{ key: 'kept', effect: '' }] : []);
      rig.addMany(`j${index}`, count, size, { queue, constraints, ...(isGang && { gangSize: count }) }).run(5000);
    });
    // A round takes 15 s, so a loop would choose some pod, or its replacements, dozens of times.
    const warned = rig
      .run(8 * MINUTE)
      .names('warn')
      .map((name) => name.split('+')[0]);
    evictions += warned.length;
    expect(warned.filter((name) => warned.filter((other) => other === name).length > 6)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
  expect(evictions).toBeGreaterThan(30);
});
