import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { KubeCluster } from '../../../src/kube/api/kube-cluster.js';
import { loadKubeConfig } from '../../../src/kube/api/kubeconfig.js';
import { api, deadlinesFor, nockedCluster, PASSING_FAULTS, SERVER, status } from './nocked-cluster.js';

const POD = '/api/v1/namespaces/ns/pods/p';
const ref = { namespace: 'ns', name: 'p', uid: 'u' };

function folder() {
  const path = mkdtempSync(join(tmpdir(), 'bobbin-kubeconfig-'));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return (name, text) => (writeFileSync(join(path, name), text), join(path, name));
}

const kubeconfig = (user, server = SERVER) =>
  JSON.stringify({
    clusters: [{ name: 'c', cluster: { server } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  });

describe.each([
  ['a pod', POD, (cluster) => cluster.getPod(ref)],
  ['node metrics', '/apis/metrics.k8s.io/v1beta1/nodes', (cluster) => cluster.nodeMetrics()],
])('reading %s', (_, path, read) => {
  it.each(Object.keys(PASSING_FAULTS))('fails as transient under %s', async (fault) => {
    PASSING_FAULTS[fault](api().get(path));
    const retryAfter = fault.startsWith('429') ? 7000 : 0;
    await expect(read(nockedCluster(deadlinesFor(fault)))).rejects.toMatchObject({ transient: true, retryAfter });
  });

  it.each([404, 409, 410])('fails for good under a %i', async (code) => {
    api().get(path).reply(code, status(code));
    await expect(read(nockedCluster())).rejects.toMatchObject({ status: code, transient: false });
  });
});

it('lists one Lease by name, which RBAC can narrow to', async () => {
  api()
    .get('/apis/coordination.k8s.io/v1/namespaces/ns/leases')
    .query({ limit: '500', fieldSelector: 'metadata.name=p' })
    .reply(200, { metadata: { resourceVersion: '3' }, items: [] });
  expect(await nockedCluster().list('leases', { only: ref })).toEqual({ items: [], version: '3' });
});

it('never takes another 200 for an empty list', async () => {
  api().get('/api/v1/pods').query(true).reply(200, { ok: true });
  await expect(nockedCluster().list('pods', {})).rejects.toThrow('the reply is not a list of pods');
});

it('asks for no more than metadata in reply to a patch', async () => {
  const scope = api()
    .matchHeader('accept', /^application\/json;as=PartialObjectMetadata/)
    .matchHeader('content-type', 'application/strategic-merge-patch+json')
    .patch(POD)
    .query(true)
    .reply(200, {});
  await nockedCluster().removeGate(ref);
  expect(scope.isDone()).toBe(true);
});

it.each([
  [
    'its own file',
    (write, token) => (write('token', `${token}\n`), write('config', kubeconfig({ tokenFile: 'token' }))),
  ],
  ['the kubeconfig', (write, token) => write('config', kubeconfig({ token }))],
])('takes up a token that is rotated in %s', async (_, save) => {
  const write = folder();
  const file = save(write, 'old');
  const cluster = new KubeCluster(() => loadKubeConfig(file));
  let valid = 'old';
  api()
    .persist()
    .get(POD)
    .reply(function () {
      return this.req.headers.authorization === `Bearer ${valid}` ? [200, { kind: valid }] : [401, status(401)];
    });
  expect(await cluster.getPod(ref)).toEqual({ kind: 'old' });
  save(write, (valid = 'new'));
  await vi.waitFor(async () => expect(await cluster.getPod(ref)).toEqual({ kind: 'new' }), { timeout: 30_000 });
});

it.each([
  ['an empty file', '', /config has no current context that names a cluster$/],
  ['broken YAML', 'clusters: [', /^cannot read the kubeconfig .*config: [^\n]+$/],
  ['no context', 'clusters: []', /has no current context that names a cluster$/],
  ['a server with no scheme', kubeconfig({}, 'api.test:6443'), /"api.test:6443", which is not an http or https URL$/],
])('names the fault of a kubeconfig with %s', (_, text, message) => {
  expect(() => loadKubeConfig(folder()('config', text))).toThrow(message);
});
