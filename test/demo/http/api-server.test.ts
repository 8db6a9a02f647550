import { createServer } from 'node:http';
import { KubeConfig } from '@kubernetes/client-node';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ApiStore } from '../../../src/demo/cluster/api-store.js';
import { podManifest } from '../../../src/demo/cluster/manifests.js';
import { requestsOf } from '../../../src/demo/cluster/objects.js';
import { apiServer } from '../../../src/demo/http/api-server.js';
import { listen } from '../../../src/http/listener.js';
import { KubeCluster } from '../../../src/kube/api/kube-cluster.js';
import { GATE } from '../../../src/kube/names.js';
import { systemClock } from '../../../src/runtime/clock.js';

async function setUp() {
  const store = new ApiStore(systemClock);
  const listener = await listen(createServer(apiServer(store)), { host: '127.0.0.1', port: 0 }, 'the test');
  const config = new KubeConfig();
  const server = `http://127.0.0.1:${listener.port}`;
  config.loadFromClusterAndUser({ name: 'test', server, skipTLSVerify: true }, { name: 'test' });
  const client = new KubeCluster(() => config, { deadlines: { write: 30_000, get: 30_000 } });
  onTestFinished(async () => {
    client.close();
    await listener.close();
  });
  const create = (name, spec = {}) => {
    const { metadata } = store.createPod(podManifest({ name, namespace: 'ns' }, { cpu: '1', memory: '1Gi' }, spec));
    return { namespace: 'ns', name, uid: metadata.uid! };
  };
  return { store, client, create, server };
}

describe("the model API server, through Bobbin's real client", () => {
  it('pages a list as it was when the list began', async () => {
    const { store, client, create } = await setUp();
    for (let index = 0; index < 501; index++) create(`p${index}`);
    const first = await client.list('pods', {});
    store.deletePod('ns/p500');
    const second = await client.list('pods', { next: first.next });
    expect(first.items).toHaveLength(500);
    expect(second).toMatchObject({ items: [{ metadata: { name: 'p500' } }], version: first.version, next: undefined });
  });

  it('resumes a watch from a version, and answers 410 once that is compacted', async () => {
    const { store, client, create } = await setUp();
    create('before');
    const { version } = await client.list('pods', {});
    create('missed');
    const heard: unknown[] = [];
    const watcher = {
      event: ({ type, object }) => heard.push(`${type} ${object.metadata.name}`),
      end: (error) => heard.push(error?.status),
    };
    const cancel = client.watch('pods', { version }, watcher);
    await expect.poll(() => heard, { timeout: 30_000 }).toEqual(['ADDED missed']);
    store.deletePod('ns/before');
    await expect.poll(() => heard, { timeout: 30_000 }).toEqual(['ADDED missed', 'DELETED before']);
    cancel();
    store.pods.compact();
    client.watch('pods', { version }, watcher);
    await expect.poll(() => heard.slice(2), { timeout: 30_000 }).toEqual([410]);
  });

  it("binds once, only when every gate is gone, with the Binding's annotations", async () => {
    const { store, client, create } = await setUp();
    const [ours, shared] = [[{ name: GATE }], [{ name: GATE }, { name: 'other' }]];
    const [pod, held] = [create('a', { schedulingGates: ours }), create('b', { schedulingGates: shared })];
    await expect(client.bind(pod, 'n1', {})).rejects.toMatchObject({ status: 409 });
    await Promise.all([client.removeGate(pod), client.removeGate(held)]);
    await client.bind(pod, 'n1', { stamp: 'x' });
    expect(await client.getPod(pod)).toMatchObject({
      metadata: { annotations: { stamp: 'x' } },
      spec: { nodeName: 'n1' },
    });
    await expect(client.bind(pod, 'n2', {})).rejects.toMatchObject({ status: 409 });
    expect(store.pods.get('ns/b').spec.schedulingGates).toEqual([{ name: 'other' }]);
  });

  it('refuses every write that is meant for an earlier pod of that name', async () => {
    const { store, client, create } = await setUp();
    const old = create('a');
    store.deletePod('ns/a');
    await expect(client.annotate(old, { a: 'b' })).rejects.toMatchObject({ status: 404 });
    create('a');
    const before = store.pods.get('ns/a');
    await expect(client.annotate(old, { a: 'b' })).rejects.toMatchObject({ status: 422 });
    await expect(client.resize(old, {})).rejects.toMatchObject({ status: 422 });
    await expect(client.bind(old, 'n1', {})).rejects.toMatchObject({ status: 409 });
    await expect(client.evict(old, false)).rejects.toMatchObject({ status: 409 });
    expect(store.pods.get('ns/a')).toBe(before);
  });

  it('evicts gracefully, but not in a dry run or past a disruption budget', async () => {
    const { store, client, create } = await setUp();
    const pod = create('a', { nodeName: 'n1' });
    store.pods.put({ ...store.pods.get('ns/a'), status: { phase: 'Running' } });
    store.shielded.add('ns/a');
    await expect(client.evict(pod, true)).rejects.toMatchObject({ status: 429, transient: false });
    store.shielded.clear();
    await client.evict(pod, true);
    expect(store.pods.get('ns/a').metadata.deletionTimestamp).toBeUndefined();
    await client.evict(pod, false);
    expect(store.pods.get('ns/a').metadata.deletionGracePeriodSeconds).toBe(30);
  });

  it('resizes only the requests that the patch names', async () => {
    const { store, client, create } = await setUp();
    const patch: object = { spec: { containers: [{ name: 'main', resources: { requests: { cpu: '3' } } }] } };
    await client.resize(create('a'), patch);
    expect(requestsOf(store.pods.get('ns/a'))).toEqual({ cpu: 3000, memory: 2 ** 30, pods: 1 });
  });
});

it.each([
  ['deep nesting', '{"a":'.repeat(9000) + '1' + '}'.repeat(9000), 400, /more than 100 levels/],
  ['a long list', `{"spec":{"containers":[${'1,'.repeat(20_000)}1]}}`, 400, /^spec has more than 10,000 values/],
  ['a list for a patch', '[]', 400, /must be an object/],
  ['too many bytes', ' '.repeat(200_000), 413, /too large/],
])('refuses %s', async (_, body, code, cause) => {
  const { server, create } = await setUp();
  create('a');
  const headers = { 'Content-Type': 'application/strategic-merge-patch+json' };
  const response = await fetch(`${server}/api/v1/namespaces/ns/pods/a`, { method: 'PATCH', headers, body });
  expect(await response.json()).toMatchObject({ code, message: expect.stringMatching(cause) });
});
