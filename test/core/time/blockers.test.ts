import { expect, it } from 'vitest';
import { cpus, GPU, hostOf, onPort } from '../builders.js';
import { Rig } from '../rig.js';
import { blockedBy, HOUR, limit, SECOND } from './setups.js';

const AT_MOST_8 = { queues: [{ name: 'q', max: cpus(8) }] };

it('a pod that waits for a host port names the pod that has it', () => {
  const rig = new Rig({}, [hostOf('n0', 8)]).running('service', 1, 'n0', { relations: onPort(80) });
  expect(blockedBy(rig.add('pod', 1, { relations: onPort(80) }).run(5 * SECOND), 'pod')).toEqual(['service']);
});

it('a pod behind held headroom names the pods under that max', () => {
  const rig = new Rig(AT_MOST_8, [64])
    .running('service', 1, 'n0')
    .add('big', 8)
    .run(5 * SECOND);
  rig.add('small', 1).run(5 * SECOND);
  expect([rig.reason('small')?.kind, blockedBy(rig, 'small')]).toEqual(['headroom-held', ['service']]);
});

it("another's promise is not told as use", () => {
  const rig = new Rig(AT_MOST_8, [8, 8])
    .running('job', 4, 'n0', limit(HOUR))
    .add('big', 8)
    .run(5 * SECOND);
  expect(
    rig
      .add('second', 8)
      .run(5 * SECOND)
      .reason('second'),
  ).toMatchObject({ kind: 'queue-max', used: 4000 });
});

it("a reason keeps another namespace's pod that has reserved quota out of the field that texts read", () => {
  const rig = new Rig(AT_MOST_8, [64])
    .running('service', 1, 'n0')
    .add('big', 8, { namespace: 'ns-2' })
    .run(5 * SECOND);
  rig.add('small', 1).run(5 * SECOND);
  expect(rig.reason('small')).toMatchObject({ kind: 'headroom-held', holder: undefined, foreignHolder: 'ns-2/big' });
});

it('pods of one size that wait for different nodes each name the pod on their own', () => {
  const rig = new Rig({}, [1, 1]).running('a', 1, 'n0').running('b', 1, 'n1');
  rig.add('x', 1, { preferNodes: ['n0'] }).add('y', 1, { preferNodes: ['n1'] });
  expect([blockedBy(rig, 'x'), blockedBy(rig, 'y')]).toEqual([['a'], ['b']]);
});

it.each([
  ['plenty of CPUs', 64_000, 2],
  ['too few CPUs', 40_000, 2],
  ['too few CPUs, for a single pod', 40_000, 1],
])('those that wait for GPUs name the job that holds them, and no notebook, on nodes with %s', (_, cpu, size) => {
  const worker = { cpu: 24_000, [GPU]: 8 };
  const rig = new Rig({}, Array(size).fill({ cpu, [GPU]: 8 }));
  const nodes = [...rig.nodes.keys()];
  for (const node of nodes) rig.running(`job-${node}`, worker, node, { app: 'job' });
  rig.run(HOUR);
  for (const node of nodes) for (const index of [0, 1, 2, 3]) rig.running(`notebook-${node}-${index}`, 1, node);
  rig.addMany('g', size, worker, size > 1 ? { gangSize: size } : {}).run(5 * SECOND);
  expect(blockedBy(rig, 'g-0').sort()).toEqual(nodes.map((node) => `job-${node}`));
});
