import { expect, it } from 'vitest';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { GPU, percent, podOf } from '../builders.js';
import { byPool, gpus, inPool, MINUTE, owning, poolNode, pools, preferring } from './setups.js';

const capped = (most: number, rest = {}) => ({ queues: [{ name: 'q', totalMax: { [GPU]: most }, ...rest }] });

it('bounds a queue over all pools, and says so', () => {
  const rig = pools(capped(20)).addMany('p', 32, gpus(1)).run(MINUTE);
  expect(rig.bound()).toHaveLength(20);
  expect(describeRefusal(rig.reason('p-31')!)).toBe(
    'queue root.q is at its totalMax: nvidia.com/gpu 20 of 20 in use, this pod asks for 1',
  );
  expect(rig.queue('q', 'a100').headroom[GPU]).toBe(0);
  expect(rig.core.admit(podOf('new', gpus(1)), true)).toMatchObject({ gate: true });
  expect(rig.names('release')).toHaveLength(20);
});

it('bounds the queues below it together, beside a max in each pool', () => {
  const queues = [
    { name: 'team', totalMax: { [GPU]: 10 }, max: { amounts: { [GPU]: 6 } }, queues: [{ name: 'q' }, { name: 'r' }] },
  ];
  const rig = pools({ queues }).addMany('p', 9, gpus(1), inPool('a100')).run();
  rig.addMany('r', 9, gpus(1), { queue: 'r' }).run(MINUTE);
  expect(byPool(rig)).toEqual({ a100: 6, h100: 4 });
});

it('lets a pod start in one pool as soon as another ends in a second', () => {
  const rig = pools(capped(8)).running('old', gpus(8), 'a100-0').add('p', gpus(8), inPool('h100')).run();
  expect(rig.nodeOf('p')).toBeUndefined();
  expect(rig.remove('old').run().nodeOf('p')).toMatch('h100');
});

it('counts the devices of both classes', () => {
  const rig = pools(capped(8));
  for (const node of rig.nodes.keys()) rig.sample(node, 0);
  rig.addMany('o', 12, gpus(1), { class: 'opportunistic' }).run();
  expect(rig.bound()).toHaveLength(8);
  rig.add('p', gpus(1)).run(MINUTE);
  expect([rig.bound().length, rig.bound('p')]).toEqual([8, ['p']]);
});

it('counts all parts of a divided gang', () => {
  const rig = pools(capped(12)).add('g-a', gpus(8), { app: 'g', gangSize: 2, ...inPool('a100') });
  rig.add('g-h', gpus(8), { app: 'g', gangSize: 2, ...inPool('h100') }).run(MINUTE);
  expect(rig.bound()).toEqual([]);
  expect(rig.reason('g-a')).toMatchObject({ kind: 'queue-max', isTotal: true, asked: 16, limit: 12 });
});

it('keeps the headroom for a large pod from small ones in another pool', () => {
  const rig = pools(capped(8)).addMany('old', 8, gpus(1), inPool('a100')).run();
  rig.add('large', gpus(8), inPool('h100')).run(10_000);
  rig.addMany('small', 20, gpus(1), { service: 'replica', ...inPool('a100') });
  for (let index = 0; index < 8; index++) rig.remove(`old-${index}`).run(5000);
  expect(rig.bound()).toEqual(['large']);
});

it.each([1, 2])('does not count what %i pods have reserved in one pool against their start in another', (size) => {
  const rig = pools({ queues: [...capped(8 * size).queues, { name: 'other' }] });
  for (const node of rig.nodes.keys()) rig.running(`on-${node}`, gpus(8), node, { queue: 'other' });
  rig.addMany('p', size, gpus(8), { gangSize: size }).run(10_000);
  expect(rig.stateOf('p-0')).toBe('reserved');
  for (const index of [0, 1]) rig.setNode(poolNode(`spot-${index}`));
  expect(byPool(rig.run(), 'p')).toEqual({ spot: size });
});

it('does not count a reservation in one pool against reclaiming another', () => {
  const queues = [{ ...owning('q', 'h100'), totalMax: { [GPU]: 8 } }, owning('other', 'a100')];
  const rig = pools({ queues });
  for (const node of rig.nodes.keys()) rig.running(`on-${node}`, gpus(8), node, { queue: 'other' });
  rig.add('p', gpus(8), preferring('a100')).run(10_000);
  rig.configure({ partitionLabel: 'pool', queues, reclaim: { enabled: true } }).run(MINUTE);
  expect([byPool(rig, 'p'), rig.names('evict').length]).toEqual([{ h100: 1 }, 1]);
});

it("lets no reservation in another pool keep the queue's guarantee from coming back", () => {
  const queues = [
    { name: 'q', capacity: percent(50), totalMax: { [GPU]: 12 } },
    { name: 'other', capacity: percent(50) },
  ];
  const rig = pools({ queues, reclaim: { enabled: true } }, { a100: 1, h100: 1 });
  rig.running('own', gpus(4), 'h100-0').addMany('borrower', 2, gpus(4), { queue: 'other', ...inPool('a100') });
  expect(rig.add('large', gpus(8), inPool('h100')).run(MINUTE).stateOf('large')).toBe('reserved');
  expect(
    rig
      .add('p', gpus(4), inPool('a100'))
      .run(5 * MINUTE)
      .nodeOf('p'),
  ).toBe('a100-0');
});
