import { beforeAll, describe, expect, it } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import {
  CHART,
  collectionOf,
  find,
  looseDefinition,
  NAMESPACE,
  objectsIn,
  pathOf,
  render,
  run,
  until,
} from '../harness/index.js';

const cluster = await useCluster({ reset: false });
const peer = { namespaceSelector: { matchLabels: { team: 'platform' } } };
const monitor = { enabled: true, labels: { release: 'prometheus' } };

const VARIANTS = {
  'the defaults': {},
  'everything on': {
    config: {
      schedulerName: 'batch',
      placement: [{ namespace: '*', queue: 'a' }],
      queues: [{ name: 'a' }],
      autoscaler: { protectNodes: ['reserved'] },
    },
    imagePullSecrets: [{ name: 'registry' }],
    scheduler: { preemption: true, extraArgs: ['-v=2'] },
    webhook: { certificate: { source: 'cert-manager' } },
    guards: { strictNamespaces: ['team-*', 'etl'] },
    networkPolicy: { statusFrom: [peer], webhookFrom: [peer] },
    status: { open: true },
    serviceMonitor: monitor,
    prometheusRule: monitor,
    grafanaDashboard: monitor,
    podLabels: { team: 'platform' },
    podAnnotations: { note: 'a: "b"' },
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    topologySpreadConstraints: [{ topologyKey: 'rack', maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' }],
  },
  'an issuer of its own': { webhook: { certificate: { source: 'cert-manager', issuerRef: { name: 'corporate' } } } },
  'everything off': {
    replicas: 1,
    webhook: { enabled: false },
    guards: { enabled: false },
    networkPolicy: { enabled: false },
    flowSchema: { enabled: false },
    status: { apiService: false },
    releaseOnDelete: false,
    priorityClassName: '',
  },
};

beforeAll(async () => {
  await cluster.namespace('restricted', { 'pod-security.kubernetes.io/enforce': 'restricted' });
  for (const [apiVersion, kind] of [
    ['cert-manager.io/v1', 'Issuer'],
    ['cert-manager.io/v1', 'Certificate'],
    ['monitoring.coreos.com/v1', 'ServiceMonitor'],
    ['monitoring.coreos.com/v1', 'PrometheusRule'],
  ]) {
    await cluster.api.apply(looseDefinition(apiVersion, kind, `${kind.toLowerCase()}s`));
    await until(kind, () => cluster.api.get(collectionOf({ apiVersion, kind, metadata: {} })));
  }
});

describe('what the chart renders', () => {
  it.each(Object.entries(VARIANTS))('passes the API server with %s, and its pods are restricted', async (_, values) => {
    for (const object of await render(values, cluster.plane.version)) {
      const path = `${collectionOf(object)}?dryRun=All&fieldValidation=Strict`;
      expect(pathOf(await cluster.api.request('POST', path, object))).toBe(pathOf(object));
      const template = object.kind === 'Pod' ? object : object.spec?.template;
      if (!template) continue;
      const metadata = { ...template.metadata, name: 'own', namespace: 'restricted' };
      await cluster.api.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec }, { dryRun: true });
    }
  });

  it('names every object validly under the longest release name', async () => {
    const objects = objectsIn(await run('helm', ['template', 'x'.repeat(53), CHART, '--kube-version=1.34.3']));
    const created = await Promise.all(objects.map((object) => cluster.api.create(object, { dryRun: true })));
    expect(new Set(created.map(pathOf)).size).toBe((await render()).length);
  });

  it("leaves the user and the group to OpenShift, unless they are the operator's choice", async () => {
    const contexts = async (values) =>
      (await render(values, undefined, ['--api-versions=security.openshift.io/v1'])).flatMap(
        ({ spec }) => spec?.template?.spec.securityContext ?? [],
      );
    const rest = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
    expect(await contexts({})).toEqual(Array(3).fill(rest));
    const chosen = { runAsUser: 1000680000 };
    expect(await contexts({ podSecurityContext: chosen })).toEqual(Array(3).fill({ ...rest, ...chosen }));
    expect(find(await render(), 'Deployment').spec.template.spec.securityContext.runAsUser).toBe(1000);
  });

  it('gives each hook all that it needs under that one name, as Argo CD compares it', async () => {
    const objects = await render();
    for (const hook of ['pre-delete', 'post-delete']) {
      const own = objects.filter(({ metadata }) => metadata.annotations?.['helm.sh/hook'] === hook);
      const name = find(own, 'Job').spec.template.spec.serviceAccountName;
      expect(find(own, 'ServiceAccount', name)).toBeDefined();
      const { subjects, roleRef } = find(own, 'ClusterRoleBinding');
      expect(subjects).toMatchObject([{ name }]);
      expect(find(own, 'ClusterRole', roleRef.name)).toBeDefined();
    }
  });

  it.each(['cert-manager', 'secret'])('is the same each time with a certificate from %s', async (source) => {
    const values = { webhook: { certificate: { source } } };
    expect(await render(values)).toEqual(await render(values));
  });

  it("keeps the hook's pod out of the Services and the disruption budget", async () => {
    const objects = await render();
    const { selector } = find(objects, 'Service').spec;
    expect(find(objects, 'Deployment').spec.template.metadata.labels).toMatchObject(selector);
    expect(find(objects, 'Job').spec.template.metadata.labels).not.toMatchObject(selector);
  });
});

describe("the chart's roles", () => {
  const account = `system:serviceaccount:${NAMESPACE}:bobbin`;

  async function may(user, verb, path, namespace = NAMESPACE, name?) {
    const [, resource, group, subresource] = /^(\w+)(?:\.([\w.]+))?(?:\/(\w+))?$/.exec(path)!;
    const spec = { user, resourceAttributes: { verb, group, resource, subresource, namespace, name } };
    return (await cluster.api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })).status
      .allowed;
  }

  beforeAll(async () => {
    await cluster.applyChart({ values: { status: { open: true } } });
    await cluster.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: { name: 'viewers', namespace: NAMESPACE },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'bobbin-viewer' },
      subjects: [{ kind: 'User', name: 'viewer' }],
    });
    await until(
      'the roles',
      async () => (await may('viewer', 'list', 'services')) && may(account, 'patch', 'pods/resize'),
    );
  });

  it.each([
    ['get', 'secrets'],
    ['list', 'configmaps'],
    ['create', 'configmaps'],
    ['create', 'pods'],
    ['create', 'pods/exec'],
    ['patch', 'nodes'],
    ['update', 'leases.coordination.k8s.io'],
    ['patch', 'mutatingwebhookconfigurations.admissionregistration.k8s.io'],
  ])('do not let Bobbin %s %s', async (verb, resource) => {
    expect(await may(account, verb, resource)).toBe(false);
  });

  it.each(['get', 'create', 'patch'])('let Bobbin %s its history and records, and no other ConfigMap', async (verb) => {
    await until('the role', () => may(account, verb, 'configmaps', NAMESPACE, 'bobbin-history'));
    expect(await may(account, verb, 'configmaps', NAMESPACE, 'bobbin-records')).toBe(true);
    expect(await may(account, verb, 'configmaps', NAMESPACE, 'bobbin')).toBe(false);
  });

  it('let a viewer read an open status port, and no more', async () => {
    expect(await may('viewer', 'get', 'services/proxy', NAMESPACE, 'bobbin:status')).toBe(true);
    expect(await may('viewer', 'create', 'services/proxy', NAMESPACE, 'bobbin:status')).toBe(false);
    expect(await may('viewer', 'get', 'services/proxy', NAMESPACE, 'bobbin-webhook:webhook')).toBe(false);
    expect(await may('anyone', 'get', 'services/proxy', NAMESPACE, 'bobbin:status')).toBe(false);
  });
});
