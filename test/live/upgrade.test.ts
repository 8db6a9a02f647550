import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { isBound, isGated, RELEASE } from '../e2e/harness/index.js';
import { CONFIG, useNode } from './fixture.js';
import { api, eventually } from './harness/access.js';
import { CACHE } from './harness/guest.js';
import { deploy, helm, metric, replicas, settled, VALUES, WAIT } from './harness/release.js';
import { containerOf, IDLE, podsNamed, scriptPod } from './harness/workloads.js';

useNode({ installed: false, clear: false });

const RELEASED = { ...VALUES, image: { ...VALUES.image, tag: 'released' }, config: CONFIG };

const images = async () => (await replicas()).map(({ spec }) => spec.containers[0].image);
const running = async () => (await podsNamed('work')).filter(({ status }) => status.phase === 'Running');
const waiting = async () => (await podsNamed('work')).filter((pod) => !isBound(pod));

/** The change leaves the full queue as it was, and the queue then moves on. */
async function expectToCarryOn(change: () => Promise<unknown>): Promise<void> {
  const [before, backlog] = [await running(), (await waiting()).length];
  await change();

  expect((await running()).map(containerOf)).toEqual(before.map(containerOf));
  const small = { queue: 'root.small' };
  await eventually('the others to wait', async () => (await metric('bobbin_waiting_pods', small)) === backlog);
  expect(await metric('bobbin_queue_allocated', { ...small, resource: 'cpu' })).toBe(0.3);

  await api.delete(before[0]);
  await eventually('the next to run', async () => (await waiting()).length < backlog && (await running()).length === 2);
  expect(await waiting()).toHaveLength(backlog - 1);
}

describe('the last release, with pods running and waiting,', () => {
  beforeAll(async () => {
    await deploy('install', RELEASED, join(CACHE, 'released/helm'));
    for (const index of [1, 2, 3, 4, 5, 6]) {
      await api.create(scriptPod(`work-${index}`, IDLE, { queue: 'small', cpu: '150m' }));
    }
    await eventually('two to run', async () => (await running()).length === 2);
    expect((await waiting()).map(isGated)).toEqual([true, true, true, true]);
  });

  it('is upgraded to this one', async () => {
    await expectToCarryOn(() => deploy('upgrade', { ...VALUES, config: CONFIG }));
    expect(await images()).toEqual(['localhost/bobbin:live', 'localhost/bobbin:live']);
  });

  it('is rolled back to, and counts the pod that this one placed', async () => {
    await expectToCarryOn(() => helm('rollback', RELEASE, '1', ...WAIT).then(settled));
    expect(await images()).toEqual(['localhost/bobbin:released', 'localhost/bobbin:released']);
  });
});
