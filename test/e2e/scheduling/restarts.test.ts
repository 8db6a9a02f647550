import { expect, it } from 'vitest';
import { jobSet, replicatedJob } from '../../kube/adoption/workloads.js';
import { define } from '../adopt/definitions.js';
import { holdsRoom, node } from '../harness/index.js';
import { eventually, useStage } from './stage.js';
import { job } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const config = { queues: [{ name: 'a' }] };
const running = async (name) => (await cluster.pods(name)).filter(holdsRoom);

async function submitLater() {
  await cluster.create(job('later', 2, { queue: 'a' }));
  await eventually(() => cluster.pods('later')).toHaveLength(2);
}

it('keeps the room of a JobSet while its Jobs are made again, and gives it up when it is suspended', async () => {
  await stage.open({ nodes: [node('node', { cpu: 2 })], config });
  const written = jobSet('train', [replicatedJob('w', 1, 2)], { failurePolicy: { maxRestarts: 3 } });
  await define(cluster, written);
  const [set] = await cluster.create(written);
  const attempt = async (name) => {
    const child = job(name, 2, { queue: 'a' }, { backoffLimit: 0 });
    child.spec.template.metadata.labels['jobset.sigs.k8s.io/jobset-name'] = 'train';
    const [made] = await cluster.create(child);
    const [first] = await cluster.bound(name, 2);
    return async () => {
      await cluster.finish(first, 'Failed');
      await eventually(() => running(name)).toEqual([]);
      await cluster.api.delete(made, { propagationPolicy: 'Background' });
    };
  };
  const failFirst = await attempt('first');
  await submitLater();
  await failFirst();
  const failSecond = await attempt('second');
  await failSecond();
  expect(await running('later')).toEqual([]);
  await cluster.api.patch(set, { spec: { suspend: true } });
  await cluster.bound('later', 2);
});

it("keeps the room of a Job's gang that fails whole, until the Job has failed for good", async () => {
  await stage.open({ nodes: [node('node', { cpu: 2 })], config });
  await cluster.create(job('train', 2, { queue: 'a', gangSize: 2 }, { backoffLimit: 2 }));
  const failAll = async () => Promise.all((await running('train')).map((each) => cluster.finish(each, 'Failed')));
  await cluster.bound('train', 2);
  await submitLater();
  await failAll();
  // The Job controller waits 20 s after two failures.
  await expect.poll(() => running('train'), { timeout: 40_000, interval: 500 }).toHaveLength(2);
  expect(await running('later')).toEqual([]);
  await failAll();
  await cluster.bound('later', 2);
}, 90_000);
