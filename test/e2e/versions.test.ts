import { expect, it } from 'vitest';
import { devices } from './harness/devices.js';
import { HAS } from './harness/features.js';
import { NAMESPACE, node, pathOf, pod } from './harness/index.js';
import { eventually, useStage } from './scheduling/stage.js';

const stage = await useStage();
const { cluster } = stage;

it('schedules with devices in the config, and says so where the cluster has none', async () => {
  await stage.open({ nodes: [node('node')], config: { devices, queues: [{ name: 'a' }] } });
  await stage.place(pod('plain', { queue: 'a' }));
  const isSaid = () => /cannot read resourceclaims.*need Kubernetes 1\.34.*does not serve them/.test(cluster.logs());
  await eventually(isSaid).toBe(!HAS.devices);
});

it('says nothing of devices by default, whether or not the cluster has them', async () => {
  await stage.open({ nodes: [node('node')], config: { queues: [{ name: 'a' }] } });
  await stage.place(pod('plain', { queue: 'a' }));
  expect(stage.bobbin.replica.bobbin.tail(100)).toMatch('"ready"');
  expect(stage.bobbin.replica.bobbin.tail(100)).not.toMatch(/resourceclaims|resourceslices|deviceclasses/);
});

it('warns when the kube-scheduler in its pod is too old for the API server', async () => {
  await stage.open({ config: { queues: [{ name: 'a' }] }, replicas: 2, lease: true });
  const [replica] = stage.bobbin.replicas;
  const containers = [{ name: 'kube-scheduler', image: 'registry.k8s.io/kube-scheduler:v1.20.0' }];
  const own = pod(replica.site.hostname, { namespace: NAMESPACE, spec: { containers } });
  await cluster.api.delete(pathOf(own));
  await cluster.api.create(own);
  await replica.restart();
  const behind = Number(cluster.plane.version.split('.')[1]) - 20;
  await eventually(async () => (await replica.metrics()).sum('bobbin_kube_scheduler_version_skew')).toBe(behind);
  expect(cluster.logs()).toContain(`kube-scheduler v1.20.0 is not supported with the API server's v1.${behind + 20}`);
});

it('skips only the tests of what this version lacks', async () => {
  await stage.open({ config: { queues: [{ name: 'a' }] } });
  const { resources } = await cluster.api.get('/api/v1');
  const versions = (await cluster.api.get('/apis')).groups.flatMap((group: any) => group.versions);
  const sized = pod('sized', { spec: { resources: { requests: { cpu: '2' } } } });
  const term = { matchExpressions: [{ key: 'a', operator: 'In', values: ['not a label'] }] };
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } };
  const odd = cluster.api.create(pod('odd', { spec: { affinity: { nodeAffinity } } }), { dryRun: true });
  expect(HAS).toMatchObject({
    affinityValueChecks: await odd.then(
      () => false,
      ({ status }) => status === 422,
    ),
    resize: resources.some(({ name }: any) => name === 'pods/resize'),
    podLevelResources: 'resources' in (await cluster.api.create(sized, { dryRun: true })).spec,
    devices: versions.some(({ groupVersion }: any) => groupVersion === 'resource.k8s.io/v1'),
  });
});
