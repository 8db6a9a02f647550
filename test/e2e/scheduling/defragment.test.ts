import { expect, it } from 'vitest';
import { node, pod } from '../harness/index.js';
import { eventually, on, useStage } from './stage.js';
import { job, replicaSet } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const queues = [{ name: 'small', max: { cpu: 2 } }, { name: 'other' }];
const config = { queues, reclaim: { grace: '1s' } };
const small = { queue: 'small', cpu: 2 };

/** Leaves half of each of two nodes in use, and returns the pod of the workload and a large pod that waits. */
async function fragment(workload, enabled: boolean) {
  const kubelet = { removeAfter: () => 2000 };
  await stage.open({ nodes: [node('first', { cpu: 4 })], config: { ...config, defragment: { enabled } }, kubelet });
  await cluster.create(workload);
  const [moved] = await cluster.bound('work', 1);
  await cluster.create(node('second', { cpu: 4 }));
  await stage.place(pod('bare', { queue: 'other', cpu: 2, ...on('second') }));
  const [, large] = await cluster.create([pod('backlog', small), pod('large', { queue: 'other', cpu: 4 })]);
  return { moved, large };
}

it.each([
  ['Job', job('work', 1, small, { backoffLimit: 0 })],
  ['ReplicaSet', replicaSet('work', 1, small)],
])("moves a %s's pod with reclaim off, ahead of the backlog of its full queue", async (_, workload) => {
  const { moved, large } = await fragment(workload, true);
  expect((await stage.event(moved, 'EvictionWarning')).message).toContain('it is moved so that pod default/large');
  expect(await stage.nodeOf(large)).toBe('first');
  const placed = async () =>
    (await cluster.pods('work')).map(({ metadata, spec }) => [
      spec.nodeName,
      metadata.annotations['bobbin.io/charged-moved'],
    ]);
  await eventually(placed).toEqual([['second', 'true']]);
  expect(await stage.running('backlog')).toEqual([]);
  expect((await cluster.api.get(workload)).status.failed).toBeUndefined();
  expect((await stage.event(workload, 'PodEvicted')).message).toContain('room is kept for its replacement');
  expect(await stage.bobbin.metric('bobbin_evictions_total', { reason: 'defragment' })).toBe(1);
});

it('says, while it is off, that a move would help', async () => {
  const { large } = await fragment(job('work', 1, small), false);
  const { message } = await stage.waitsFor(large, 'reserved');
  expect(message).toContain('moving 1 pod would make room, but defragmentation is off');
});
