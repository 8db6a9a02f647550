import { expect, it } from 'vitest';
import { isGated, NAMESPACE } from '../e2e/harness/index.js';
import { useNode } from './fixture.js';
import { api, kubectl } from './harness/access.js';
import { uninstall } from './harness/release.js';
import { containerOf, IDLE, podsNamed, scriptPod, start } from './harness/workloads.js';

useNode();

it('uninstalls with running pods untouched, no pod gated, and new pods left to the default scheduler', async () => {
  const running = await start(scriptPod('running', IDLE, { queue: 'small', cpu: '300m' }));
  for (const name of ['waiting-1', 'waiting-2']) await api.create(scriptPod(name, IDLE, { queue: 'small' }));
  expect((await podsNamed('waiting')).map(isGated)).toEqual([true, true]);

  await uninstall();

  expect((await podsNamed('waiting')).map(isGated)).toEqual([false, false]);
  expect(containerOf(await api.get(running))).toEqual(containerOf(running));
  expect((await start(scriptPod('later', IDLE, { queue: 'small' }))).spec.schedulerName).toBe('default-scheduler');
  // The hooks have cleared up after themselves.
  const kinds = 'jobs,serviceaccounts,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,apiservices';
  expect(await kubectl('get', kinds, '-n', NAMESPACE, '-o', 'name')).not.toContain('bobbin');
});
