import { expect, it } from 'vitest';
import { node, pod, run } from '../harness/index.js';
import { useStage } from './stage.js';
import { job } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

it("says in a Job's own Events why it waits, and writes none for a Job that starts at once", async () => {
  const queues = [{ name: 'a', max: { cpu: 2 } }, { name: 'b' }];
  await stage.open({ nodes: [node('node', { cpu: 8 })], config: { queues } });
  const holder = await stage.place(pod('holder', { queue: 'a', cpu: 2 }));
  const [train, quick] = await cluster.create(job('train', 2, { queue: 'a' }), job('quick', 2, { queue: 'b' }));
  const { message } = await stage.event(train, 'PodsWaiting');
  expect(message).toMatch(/^2 pods wait, such as train-\w+: .*queue root.a is at its max/);
  const described = await run('kubectl', ['describe', 'job', 'train'], {
    env: { KUBECONFIG: cluster.plane.kubeconfig },
  });
  expect(described).toContain('queue root.a is at its max');

  await cluster.finish(holder);
  await stage.event(train, 'PodsStarted');
  const reasons = (await cluster.events(quick)).map(({ reason }) => reason);
  expect(new Set(reasons)).toEqual(new Set(['SuccessfulCreate']));
});
