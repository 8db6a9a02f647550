import fc from 'fast-check';
import { expect, it } from 'vitest';
import { POLICIES } from '../../../src/core/model/policies.js';
import { QUEUE_POLICIES } from '../../../src/core/values/settings.js';
import { Rig } from '../rig.js';

const TOTAL = { cpu: 400_000 };
const policy = fc.constantFrom(...QUEUE_POLICIES);
const job = fc.record({
  path: fc.constantFrom('x.a', 'x.b', 'y.c'),
  cpu: fc.integer({ min: 1, max: 5 }),
  count: fc.integer({ min: 1, max: 4 }),
  priority: fc.nat(1),
});

/** Sorts the whole tree again for every pod. */
function naively(jobs, policies: Record<string, keyof typeof POLICIES>, guaranteeOf: (path: string) => number) {
  const asks = jobs.map((each, age) => ({ ...each, age, name: `j${age}`, started: 0 }));
  const use = (some) => ({ cpu: some.reduce((total, ask) => total + ask.started * ask.cpu * 1000, 0) });
  const under = (path: string) => asks.filter((ask) => ask.path.startsWith(path));
  const next = (path: string) => {
    const rank = (used, guarantee) => POLICIES[policies[path]]({ used, guarantee, weight: 1 }, TOTAL);
    const children = Object.keys(policies).filter((each) => each && each.split('.').slice(0, -1).join('.') === path);
    if (children.length === 0) {
      return under(path)
        .filter((ask) => ask.started < ask.count)
        .sort((a, b) => b.priority - a.priority || rank(use([a]), TOTAL) - rank(use([b]), TOTAL) || a.age - b.age)[0];
    }
    return children
      .map((child) => ({ ask: next(child), rank: rank(use(under(child)), { cpu: guaranteeOf(child) }) }))
      .filter(({ ask }) => ask)
      .sort((a, b) => a.rank - b.rank || a.ask.age - b.ask.age)[0]?.ask;
  };
  const order: string[] = [];
  for (let ask = next(''); ask; ask = next('')) order.push(`${ask.name}-${ask.started++}`);
  return order;
}

it('pods start in the order that sorting the whole tree for each would give', () => {
  const tree = fc.record({ '': policy, x: policy, y: policy, 'x.a': policy, 'x.b': policy, 'y.c': policy });
  fc.assert(
    fc.property(tree, fc.array(job, { maxLength: 14, size: 'max' }), (policies, jobs) => {
      const queue = (path: string, ...queues) => ({ name: path.at(-1)!, policy: policies[path], queues });
      const queues = [queue('x', queue('x.a'), queue('x.b')), queue('y', queue('y.c'))];
      const rig = new Rig({ policy: policies[''], queues }, [TOTAL]);
      jobs.forEach(({ path, cpu, count, priority }, age) =>
        rig.addMany(`j${age}`, count, cpu, { queue: path, priority }),
      );
      const expected = naively(jobs, policies, (path) => rig.queue(path).guaranteed.cpu);
      expect(rig.run().names('release')).toEqual(expected);
    }),
    { seed: 1, numRuns: 100 },
  );
});
