import { expect, it } from 'vitest';
import { isGated, NAMESPACE, node, nodes, pods, RELEASE, until } from '../harness/index.js';
import { eventually, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;
const { api, plane } = cluster;
const GPU = 'nvidia.com/gpu';
const CLASS = 'best-effort-atomic-scale-up.autoscaling.x-k8s.io';
const CONSUMES = 'autoscaling.x-k8s.io/consume-provisioning-request';
const REQUESTS = '/apis/autoscaling.x-k8s.io/v1/namespaces/default/provisioningrequests';
const TEMPLATES = '/api/v1/namespaces/default/podtemplates';

const queues = [{ name: 'ml', max: { [GPU]: 16 } }];
const config = { queues, autoscaler: { provisioningClass: CLASS } };
const gang = (app: string) => pods(app, 2, { queue: 'ml', app, gangSize: 2, resources: { [GPU]: 8 } });
const consumed = async (app: string) =>
  (await cluster.pods(app)).map((one) => (isGated(one) ? 'gated' : one.metadata.annotations?.[CONSUMES]));
const first = async () => (await api.list(REQUESTS))[0];

/** Answers as an autoscaler would. */
function answer({ metadata }: any, ...types: string[]) {
  const conditions = types.map((type) => ({ type, status: 'True', message: 'out of stock' }));
  return api.patch(`${REQUESTS}/${metadata.name}`, { status: { conditions } });
}

it('says that the CRD is missing, and shows the pods one by one', async () => {
  await stage.open({ nodes: [node('cpu')], config });
  const members = await cluster.create(gang('train'));
  const { message } = await stage.event(members[0], 'ProvisioningFailed');
  expect(message).toContain('the cluster has no CRD provisioningrequests.autoscaling.x-k8s.io');
  await eventually(() => consumed('train')).toEqual([undefined, undefined]);
});

it("asks for a gang's nodes in one request, waits for them, and cleans up", async () => {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: 'provisioningrequests.autoscaling.x-k8s.io',
      annotations: { 'api-approved.kubernetes.io': 'unapproved' },
    },
    spec: {
      group: 'autoscaling.x-k8s.io',
      scope: 'Namespaced',
      names: { kind: 'ProvisioningRequest', plural: 'provisioningrequests' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  await until('the CRD', () => api.list(REQUESTS));
  await stage.open({ nodes: [node('cpu')], config });
  await cluster.create(gang('train'));
  const request = await until('a request', first);
  const { name } = request.metadata;
  const [template] = await api.list(TEMPLATES);
  expect(request.spec).toEqual({
    provisioningClassName: CLASS,
    podSets: [{ count: 2, podTemplateRef: { name: template.metadata.name } }],
  });
  expect(template.template.spec.containers[0].resources.requests[GPU]).toBe('8');
  await eventually(() => consumed('train')).toEqual([name, name]);

  // The max holds a second gang, which so has no request.
  const held = await cluster.create(gang('held'));
  await answer(request, 'Accepted', 'Provisioned');
  await stage.event(held[0], 'Waiting');
  expect((await api.list(REQUESTS)).map(({ metadata }) => metadata.uid)).toEqual([request.metadata.uid]);

  await cluster.create(nodes('gpu', 2, { resources: { [GPU]: 8 } }));
  await stage.settlesAt('train', 2);
  await eventually(async () => [...(await api.list(REQUESTS)), ...(await api.list(TEMPLATES))]).toEqual([]);
  expect(await consumed('held')).toEqual(['gated', 'gated']);
});

it('drops a request that has failed, and has no such rights once the key is gone', async () => {
  await stage.open({ nodes: [node('cpu')], config });
  const members = await cluster.create(gang('train'));
  await answer(await until('a request', first), 'Provisioned', 'BookingExpired');
  const { message } = await stage.event(members[0], 'ProvisioningFailed');
  expect(message).toMatch(/is made again in 60s: BookingExpired: out of stock/);
  expect(await api.list(REQUESTS)).toEqual([]);

  await stage.bobbin.configure({ queues });
  await eventually(() => consumed('train')).toEqual([undefined, undefined]);
  const account = await plane.clientFor(NAMESPACE, RELEASE);
  await eventually(() => account.list(REQUESTS).catch(({ message }) => message)).toMatch(/forbidden/);
});
