import { expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { GPU, percent, podOf } from '../builders.js';
import { Rig } from '../rig.js';
import { MINUTE } from './setups.js';

const MIG = 'nvidia.com/mig-1g.10gb';
const slices = (count: number) => ({ cpu: 100, [MIG]: count });
const NODES = [
  { cpu: 64_000, [MIG]: 28 },
  { cpu: 64_000, [GPU]: 4 },
];
const settings = (factor: number | undefined, most = 1) => ({
  countsAs: factor ? { [MIG]: { [GPU]: factor } } : undefined,
  queues: [{ name: 'q', max: { amounts: { [GPU]: most } } }],
});

it.each([
  [0.14, 7],
  [0.1, 10],
  [0.43, 2],
  [0.25, 4],
])('slices of %d GPU count against a max of one GPU, so %i start', (factor, count) => {
  const rig = new Rig(settings(factor), NODES).addMany('p', 16, slices(1)).run(MINUTE);
  expect(rig.bound().map(rig.nodeOf)).toEqual(Array(count).fill('n0'));
  expect(rig.restart().run(MINUTE).bound()).toHaveLength(count);
  expect(
    rig
      .remove(...rig.pods.keys())
      .run()
      .queue().allocated[GPU],
  ).toBeUndefined();
});

it('slices and whole GPUs share the quota, in either class and in the webhook', () => {
  const rig = new Rig(settings(0.14, 2), NODES).sample('n0', 0).add('whole', { [GPU]: 1 });
  rig.addMany('o', 16, slices(1), { class: 'opportunistic' }).run();
  expect(rig.bound('o')).toHaveLength(7);
  expect(describeRefusal(rig.reason('o-15')!)).toContain('nvidia.com/gpu 1.98 of 2 in use, this pod asks for 0.14');
  expect(rig.core.admit(podOf('new', slices(1)), true)).toMatchObject({ gate: true });
  rig.add('p', slices(2)).run(MINUTE);
  expect([rig.bound('p'), rig.bound('o').length]).toEqual([['p'], 5]);
});

it('a reload applies to pods that run and that wait, and can be taken back', () => {
  const rig = new Rig(settings(undefined), NODES).addMany('p', 4, slices(1)).run();
  rig.add('found', slices(1), { nodeName: 'n0', gated: false }).add('large', slices(28)).run();
  expect(rig.configure(settings(0.25)).queue().allocated[GPU]).toBe(1.25);
  expect(rig.reason('large')).toMatchObject({ kind: 'queue-max', asked: 7 });
  expect(rig.configure(settings(undefined)).queue().allocated[GPU]).toBeUndefined();
});

it('percentages divide the slices with the GPUs, and usage has both', () => {
  const rig = new Rig({ ...settings(0.25), queues: [{ name: 'q', capacity: percent(100) }] }, NODES);
  rig.add('p', slices(2)).run(100_000);
  expect(rig.queue().guaranteed[GPU]).toBe(11);
  expect(rig.core.history().days[0]!.rows[0]!.used).toMatchObject({ [GPU]: 50, [MIG]: 200 });
});

it.each([1, 2])('a guarantee of GPUs reclaims slices for %i pods', (gangSize) => {
  const queues = ['q', 'other'].map((name) => ({ name, capacity: { amounts: { [GPU]: 3 } } }));
  const rig = new Rig({ ...settings(0.25), queues, reclaim: { enabled: true } }, NODES.slice(0, 1));
  rig.addMany('o', 28, slices(1), { queue: 'other' }).run().addMany('p', gangSize, slices(4), { gangSize }).run(MINUTE);
  expect([rig.bound('p').length, rig.bound('o').length]).toEqual([gangSize, 28 - 4 * gangSize]);
});

it('a higher priority evicts slices for their quota', () => {
  const rig = new Rig({ ...settings(0.25), reclaim: { enabled: true } }, NODES).addMany('low', 4, slices(1)).run();
  expect(
    rig
      .add('p', { [GPU]: 1 }, { priority: 1 })
      .run(MINUTE)
      .bound(),
  ).toEqual(['p']);
});

it('totals stay exact beside pods that ask for absurd amounts', () => {
  const rig = new Rig(settings(0.14), NODES).addMany('p', 8, slices(1)).run();
  const before = rig.queue().pending;
  for (let index = 0; index < 10; index++) rig.add(`huge-${index}`, { [GPU]: 2 ** 50, [MIG]: 2 ** 50 });
  rig.run().remove(...[...rig.pods.keys()].filter((name) => name.startsWith('huge')));
  expect(rig.run().queue().pending).toEqual(before);
});
