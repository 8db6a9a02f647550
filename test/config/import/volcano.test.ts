import { expect, it } from 'vitest';
import { importVolcano } from '../../../src/config/import/volcano/import.js';
import { file, fixture, opened } from './imported.js';

const run = (...documents) => opened(importVolcano(file(...documents)));
const queue = (name, spec, annotations?) => ({
  apiVersion: 'scheduling.volcano.sh/v1beta1',
  kind: 'Queue',
  metadata: { name, annotations },
  spec,
});

it('carries a tree of deserved amounts, and what the scheduler does with them', () => {
  const { yaml, notes } = importVolcano([{ file: 'v.yaml', text: fixture('volcano.yaml') }]);
  const { config, queues } = opened({ yaml, notes });
  expect(config).toMatchObject({
    adopt: { from: ['volcano'], schedulerNames: ['volcano'] },
    defaultQueue: 'root.default',
    reclaim: { enabled: true, observeOnly: true },
  });
  expect(queues).toEqual({
    science: { capacity: { cpu: 48, memory: '16Gi', 'nvidia.com/gpu': 8 }, max: { cpu: 100 } },
    'science.training': {
      capacity: { cpu: 32, memory: '16Gi', 'nvidia.com/gpu': 8 },
      max: { cpu: 64 },
      lendingLimit: { cpu: 24, memory: 0 },
      policy: 'fair',
    },
    'science.serving': {
      capacity: { cpu: 16 },
      max: '100%',
      priority: 10,
      policy: 'fair',
      preemptible: false,
      state: 'stopped',
    },
    default: { policy: 'fair' },
  });
  expect(notes.map(({ line }) => line)).toEqual([12, 22, 24, 41, 47]);
});

it('lists the default queue that it adds, and the scheduler conf that it was not given', () => {
  expect(run(queue('a', {})).unseen).toMatch(/volcano-scheduler.conf.*\n#\s+reclaim is off.*The Queue default/s);
  expect(run(queue('default', {}), { actions: 'allocate' }).unseen).not.toMatch(/scheduler.conf|Queue default/);
});

it('shares by weight where no queue deserves an amount', () => {
  const { config, queues, warnings } = run(
    queue('default', { weight: 1 }),
    queue('b', { weight: 3, guarantee: { resource: { cpu: 2 } } }),
  );
  expect(config).toMatchObject({ policy: 'fair', reclaim: { enabled: false } });
  expect(queues).toEqual({
    default: { policy: 'fair' },
    b: { weight: 3, capacity: { cpu: 2 }, lendingLimit: { cpu: 0 }, policy: 'fair' },
  });
  expect(warnings).toEqual([]);
});

it("goes by the scheduler's plugins when a queue has both a weight and an amount", () => {
  const both = queue('a', { weight: 3, deserved: { cpu: 2 } });
  expect(run(both).queues.a).toEqual({ capacity: { cpu: 2 }, policy: 'fair' });
  const { queues, notes } = run(both, { actions: 'allocate', tiers: [{ plugins: [{ name: 'proportion' }] }] });
  expect(queues.a).toEqual({ weight: 3 });
  expect(notes).toEqual(['Queue a: spec.deserved: only the capacity plugin reads it']);
});

it('nests queues by their hierarchy annotations, under the names that pods know', () => {
  const nested = (name, path, weights) =>
    queue(name, {}, { 'volcano.sh/hierarchy': path, 'volcano.sh/hierarchy-weights': weights });
  const { queues } = run(
    nested('eng-prod', 'root/eng/prod', '1/4/8'),
    nested('eng-dev', 'root/eng/dev', '1/4/2'),
    nested('default', 'root/default', '1/1'),
  );
  expect(Object.entries(queues).map(([path, { weight }]) => [path, weight])).toEqual([
    ['eng', 4],
    ['eng.eng-prod', 8],
    ['eng.eng-dev', 2],
    ['default', undefined],
  ]);
});

it('lowers guarantees that cannot all be kept, and says so', () => {
  const child = (name, cpu) => queue(name, { parent: 'p', deserved: { cpu } });
  const { queues, notes } = run(queue('p', { capability: { cpu: 10 } }), child('a', 15), child('b', 5));
  expect([queues['p.a'].capacity, queues['p.b'].capacity]).toEqual([{ cpu: '7500m' }, { cpu: '2500m' }]);
  expect(notes).toEqual([expect.stringContaining('lowered to 7500m'), expect.stringContaining('lowered to 2500m')]);
});

it.each([
  [[{ ...queue('a', {}), apiVersion: 'scheduling.run.ai/v2' }], /has no Queue/],
  [[queue('a', { parent: 'b' }), queue('b', { parent: 'a' })], /a, b form a cycle/],
  [[queue('a', { weight: 'high' })], /Queue a: spec.weight: expected a whole number/],
  [[queue('a', { capability: '4' })], /spec.capability: expected keys/],
])('refuses bad input %#', (documents, cause) => {
  expect(() => run(...documents)).toThrow(cause);
});
