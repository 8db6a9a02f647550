import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../../src/config/load.js';
import { node, nodes, pod, pods } from '../harness/index.js';
import { useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const [POOL, GPU, MIG] = ['example.com/pool', 'nvidia.com/gpu', 'nvidia.com/mig-3g.40gb'];
const EXAMPLE = /```yaml\n([^]*?)```/.exec(
  readFileSync(new URL('../../../docs/pools.md', import.meta.url), 'utf8'),
)![1]!;

const pool = (name: string, count: number, spec?: object) =>
  nodes(name, count, { cpu: 64, resources: { [GPU]: 8 }, labels: { [POOL]: name }, spec });
const asking = (queue: string, gpus: number, spec?: object) => ({ queue, resources: { [GPU]: gpus }, spec });
const poolsOf = (prefix: string) =>
  stage.history
    .bindings(prefix)
    .map(({ node }) => node.split('-')[0])
    .sort();

it("the manual's example of two GPU models and spot nodes does what the manual says", async () => {
  expect(parseConfig(EXAMPLE, 'pools.md').warnings).toEqual([]);
  const taints = [{ key: 'example.com/spot', effect: 'NoSchedule' }];
  await stage.open({
    nodes: [...pool('a100', 2), ...pool('spot', 2, { taints }), ...pool('h100', 2)],
    config: { ...parse(EXAMPLE), reclaim: { enabled: true, grace: '1s' } },
  });
  for (const [index, expected] of ['h100', 'h100', 'a100', 'spot'].entries())
    expect(await stage.nodeOf(await stage.place(pod(`research-${index}`, asking('research', 8))))).toMatch(expected);
  const [last] = await cluster.create(pod('research-last', asking('research', 8)));
  expect((await stage.waitsFor(last, 'queue-max')).message).toContain('is at its totalMax: nvidia.com/gpu 32 of 32');

  // The idle spot node is not its to use, and the idle A100 node is not lent.
  const lent = await stage.nodeOf(pod('research-2'));
  expect(await stage.nodeOf(await stage.place(pod('product', asking('product', 8))))).toBe(lent);
  expect(await stage.nodeOf(await stage.whenBound(last))).toMatch('spot');
  const [more] = await cluster.create(pod('product-more', asking('product', 1)));
  await stage.waitsFor(more, 'reserved');
  const notebook = await stage.nodeOf(await stage.place(pod('notebook', asking('notebooks', 8))));
  expect([notebook.split('-')[0], notebook === lent]).toEqual(['a100', false]);
});

it("pods and gangs take their queue's own pool, unless they prefer another", async () => {
  const owning = (name, own) => ({ name, capacity: '0%', partitions: { [own]: { capacity: '100%' } } });
  await stage.open({
    nodes: [...pool('a100', 2), ...pool('h100', 2)],
    config: { partitionLabel: POOL, queues: [owning('a', 'a100'), owning('h', 'h100')] },
  });
  const preference = { matchExpressions: [{ key: POOL, operator: 'In', values: ['a100'] }] };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] } };
  await cluster.create(pods('plain', 4, asking('h', 1)));
  await cluster.create(pods('gang', 2, { ...asking('h', 4), app: 'gang', gangSize: 2 }));
  await cluster.create(pods('choosy', 2, asking('h', 1, { affinity })));
  await stage.settlesAt('', 8);
  expect(['plain', 'gang', 'choosy'].map((prefix) => [...new Set(poolsOf(prefix))])).toEqual([
    ['h100'],
    ['h100'],
    ['a100'],
  ]);
});

it('MIG slices count against a max of GPUs', async () => {
  await stage.open({
    nodes: [node('sliced', { cpu: 64, resources: { [MIG]: 16 } })],
    config: { countsAs: { [MIG]: { [GPU]: 0.43 } }, queues: [{ name: 'a', max: { [GPU]: 1 } }] },
  });
  await cluster.create(pods('slice', 16, { queue: 'a', resources: { [MIG]: 1 } }));
  await stage.settlesAt('slice', 2);
  expect(await stage.gauge('allocated', 'root.a', { resource: GPU })).toBe(0.86);
});
