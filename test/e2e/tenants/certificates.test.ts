import { expect, it, onTestFinished } from 'vitest';
import { authority, serverPair } from '../../certificates.js';
import { useCluster } from '../cluster-fixture.js';
import { find, freePort, NAMESPACE, render, Replica, run, until } from '../harness/index.js';
import { STATUS_API } from '../harness/users.js';

const cluster = await useCluster({ reset: false });
const { api, plane } = cluster;
const issuer = await authority('issuer');
const base64 = (text) => Buffer.from(text).toString('base64');

async function secretFor(name, host) {
  const { cert, key } = await serverPair(host, issuer);
  const data = { 'tls.crt': base64(cert), 'tls.key': base64(key) };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: NAMESPACE }, data };
}

/** Adds to the chart's objects what each source leaves to others. */
const PROVIDERS = {
  helm: async () => [],
  secret: async () => [await secretFor('bobbin-webhook', `bobbin-webhook.${NAMESPACE}.svc`)],
  // Stands in for cert-manager: issues the Certificate that the APIService names, and injects its authority.
  async 'cert-manager'(objects) {
    const apiService = find(objects, 'APIService');
    const [, name] = apiService.metadata.annotations['cert-manager.io/inject-ca-from'].split(`${NAMESPACE}/`);
    const { secretName, dnsNames } = find(objects, 'Certificate', name).spec;
    apiService.spec.caBundle = base64(issuer.cert);
    return [await secretFor(secretName, dnsNames[0])];
  },
};

it.each([
  ['helm', true],
  ['secret', true],
  ['cert-manager', true],
  ['helm', false],
])('serves the APIService with a certificate from %s (webhook: %s)', async (source, enabled) => {
  const values = { webhook: { enabled, certificate: { source, caBundle: issuer.cert } } };
  const rendered = await render(values, plane.version, ['--no-hooks']);
  const objects = [...rendered, ...(await PROVIDERS[source](rendered))];
  const ports = { extender: await freePort(), status: await freePort(), webhook: await freePort() };
  const { service } = find(objects, 'APIService').spec;
  find(objects, 'Service', service.name).spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  service.port = ports.webhook;
  const apply = (wanted) => Promise.all(objects.filter(({ kind }) => wanted.test(kind)).map((each) => api.apply(each)));
  await apply(/^(ServiceAccount|Service)$|Role/);

  const kubeconfig = plane.kubeconfigFor(await plane.clientFor(NAMESPACE, 'bobbin'));
  const replica = new Replica(
    objects,
    { folder: plane.folder, kubeconfig, address: '127.0.0.1', ports },
    { lease: false },
  );
  onTestFinished(() => replica.kill());
  replica.bobbin.start();
  await replica.bobbin.until('to be ready', () => replica.isReady());
  await apply(/^APIService$/);
  onTestFinished(() => api.delete(find(objects, 'APIService')));

  const { items } = await until('an answer', () => api.get(`${STATUS_API}/queues`));
  expect(items.map(({ path }) => path)).toEqual(['root', 'root.default']);
  const kubectl = (...args) =>
    run('kubectl', [...args, `--kubeconfig=${plane.kubeconfig}`, `--cache-dir=${plane.folder}/${ports.status}`]);
  await until('discovery', async () => (await kubectl('api-resources', '-o=name')).includes('pods.status.bobbin.io'));
  expect(await kubectl('api-resources', '-o=name', '--verbs=list')).not.toContain('bobbin');
  await expect(kubectl('get', '--raw', `${STATUS_API}/pods?limit=x`)).rejects.toThrow('limit must be a whole number');
});
