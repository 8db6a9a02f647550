import { readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { useCluster } from '../cluster-fixture.js';
import { find, freePort, NAMESPACE, nodes, objectsIn, program, Replica, REPO, run, until } from '../harness/index.js';

const cluster = await useCluster({ controllerManager: true, reset: false });
const { api, plane } = cluster;
const read = (name) => readFileSync(`${REPO}/manifests/${name}`, 'utf8');
const objects = objectsIn(read('bobbin.yaml'));
const webhook = find(objects, 'MutatingWebhookConfiguration');
const env = { KUBECONFIG: plane.kubeconfig, PATH: dirname(program('kubectl')) + delimiter + process.env.PATH };
const kubectl = (...args) => run('kubectl', args, { env });
const secret = () => api.get(`/api/v1/namespaces/${NAMESPACE}/secrets/bobbin-webhook`);

async function install() {
  await kubectl('apply', '-f', 'manifests/bobbin.yaml');
  await run(`${REPO}/manifests/certificate.sh`, [], { env });
}

/** Runs the Deployment's pod with the example queues, and points the webhook's Service at it. */
async function startReplica() {
  const ports = { extender: await freePort(), status: await freePort(), webhook: await freePort() };
  const kubeconfig = plane.kubeconfigFor(await plane.clientFor(NAMESPACE, 'bobbin'));
  const replica = new Replica(
    [...objects, await secret()],
    { folder: plane.folder, kubeconfig, address: '127.0.0.1', ports },
    {},
  );
  onTestFinished(() => replica.kill());
  replica.mount('config', { 'config.yaml': read('examples/queues.yaml') });
  await api.patch(find(objects, 'Service', 'bobbin-webhook'), {
    spec: { type: 'ExternalName', externalName: '127.0.0.1' },
  });
  const webhooks = webhook.webhooks.map(({ name }) => ({ name, clientConfig: { service: { port: ports.webhook } } }));
  await api.patch(webhook, { webhooks }, 'strategic-merge');
  await replica.start();
}

describe('the plain manifests', () => {
  it('keep their certificate when applied again', async () => {
    await install();
    const { data } = await secret();
    const trusted = async () =>
      new Set((await api.get(webhook)).webhooks.map(({ clientConfig }) => clientConfig.caBundle));
    await kubectl('apply', '-f', 'manifests/bobbin.yaml');
    expect(await trusted()).toEqual(new Set([data['tls.crt']]));
    expect((await api.get(find(objects, 'APIService'))).spec.caBundle).toBe(data['tls.crt']);
    await install();
    expect((await secret()).data).toEqual(data);
  });

  it('give a Deployment whose pods are created while nothing serves the webhook', async () => {
    await install();
    await expect.poll(() => api.list(`/api/v1/namespaces/${NAMESPACE}/pods`), { timeout: 60_000 }).toHaveLength(2);
  });

  it('schedule the example Job and gang in the example queues', async () => {
    await install();
    await startReplica();
    await cluster.create(nodes('node', 2));
    await kubectl('apply', '-f', 'manifests/examples/job.yaml', '-f', 'manifests/examples/gang.yaml');
    await until('the Jobs to make their pods', async () => (await cluster.pods()).length === 8);
    const queuesOf = async (job) =>
      (await cluster.bound(job, 4)).map(({ metadata }) => metadata.annotations['bobbin.io/charged-queue']);
    expect(await queuesOf('batch')).toEqual(Array(4).fill('root.adhoc'));
    expect(await queuesOf('training')).toEqual(Array(4).fill('root.prod.ml'));
  });
});
