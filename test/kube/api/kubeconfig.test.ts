import { afterEach, expect, it, vi } from 'vitest';
import { KubeCluster } from '../../../src/kube/api/kube-cluster.js';
import { loadKubeConfig } from '../../../src/kube/api/kubeconfig.js';
import { CHOICES, FAULTS, layOut } from './kubeconfig-cases.js';

afterEach(() => vi.unstubAllEnvs());

async function setUp(layout) {
  const { env, file, calls } = await layOut(layout);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return { load: () => loadKubeConfig(file, layout.context), calls };
}

it.each(CHOICES)('takes %s', async (_, layout, call) => {
  const { load, calls } = await setUp(layout);
  const cluster = new KubeCluster(load);
  await cluster.list('pods', {}).finally(() => cluster.close());
  expect(calls).toEqual([call]);
});

it.each(FAULTS)('refuses %s', async (_, layout, cause) => {
  expect((await setUp(layout)).load).toThrow(cause);
});
