import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it, vi } from 'vitest';
import { extenderApp, MAX_BODY_BYTES } from '../../../src/http/extender/app.js';
import { createLog } from '../../../src/telemetry/log.js';
import { Metrics } from '../../../src/telemetry/metrics.js';
import { describeRefusal } from '../../../src/telemetry/refusal-text.js';
import { listening } from '../listening.js';
import { UNFIT_PODS } from '../unfit-pods.js';

const Pod = { metadata: { namespace: 'ns', name: 'p', uid: 'u' }, spec: { containers: [{ name: 'main' }] } };
const node = (name, more = {}) => ({ metadata: { name, labels: { a: 'b' } }, ...more });
const binding = { PodName: 'p', PodNamespace: 'ns', PodUID: 'u', Node: 'n1' };
const noFailures = { FailedNodes: {}, FailedAndUnresolvableNodes: {}, Error: '' };

async function setUp({ filter = { kind: 'nodes', nodes: ['n2'] }, bind = undefined }: any = {}) {
  const verbs = {
    filter: vi.fn(() => filter),
    prioritize: vi.fn(() => [10, 0]),
    bind: vi.fn(async () => bind),
    preemptionBy: vi.fn(() => (uids) => !uids.includes('shielded')),
  };
  const { url } = await listening(extenderApp(verbs, new Metrics(), createLog('silent')));
  const post = async (verb, body) => {
    const response = await fetch(`${url}/${verb}`, {
      method: 'POST',
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    return { status: response.status, body: await response.json() };
  };
  return { url, verbs, post };
}

it('answers /filter with names when it is given names', async () => {
  const { post } = await setUp();
  const { body } = await post('filter', { Pod, Nodes: null, NodeNames: ['n1', 'n2'] });
  expect(body).toEqual({ Nodes: null, NodeNames: ['n2'], ...noFailures });
});

it('answers /filter with whole Nodes when it is given whole Nodes', async () => {
  const { post } = await setUp();
  const { body } = await post('filter', {
    Pod,
    Nodes: { metadata: {}, items: [node('n1'), node('n2')] },
    NodeNames: null,
  });
  expect(body).toEqual({ Nodes: { metadata: {}, items: [node('n2')] }, NodeNames: null, ...noFailures });
});

it('reads keys in any case, as Go does', async () => {
  const { post, verbs } = await setUp();
  expect((await post('filter', { pod: Pod, nodenames: ['n2'] })).body.NodeNames).toEqual(['n2']);
  await post('bind', { podName: 'p', podNamespace: 'ns', podUID: 'u', node: 'n1' });
  expect(verbs.bind).toHaveBeenCalledWith(Pod.metadata, 'n1');
});

it("passes every node for somebody else's pod", async () => {
  const { post } = await setUp({ filter: { kind: 'unmanaged' } });
  expect((await post('filter', { Pod, NodeNames: ['n1', 'n2'] })).body.NodeNames).toEqual(['n1', 'n2']);
  expect((await post('filter', { Pod, Nodes: { items: null } })).body.Nodes.items).toEqual([]);
});

it('refuses as unresolvable, with one text for all nodes', async () => {
  const refusal = { kind: 'turn', queue: 'root.a' };
  const { post } = await setUp({ filter: { kind: 'refused', refusal } });
  const { body } = await post('filter', { Pod, NodeNames: ['n1', '__proto__'] });
  expect(body).toMatchObject({ NodeNames: [], Error: '' });
  const text = `[bobbin] ${describeRefusal(refusal)}`;
  expect(Object.entries(body.FailedAndUnresolvableNodes)).toEqual([
    ['n1', text],
    ['__proto__', text],
  ]);
});

it.each([
  ['nvidia.com/gpu', 'Insufficient nvidia.com/gpu'],
  ['pods', 'Too many pods'],
])('words a want of %s as kube-scheduler does', async (insufficient, text) => {
  const { post } = await setUp({
    filter: { kind: 'refused', refusal: { kind: 'turn', queue: 'root.a' }, insufficient },
  });
  expect((await post('filter', { Pod, NodeNames: ['n1'] })).body.FailedAndUnresolvableNodes).toEqual({ n1: text });
});

it('answers /prioritize with a score for each host', async () => {
  const { body } = await (await setUp()).post('prioritize', { Pod, NodeNames: ['n1', 'n2'] });
  expect(body).toEqual([
    { Host: 'n1', Score: 10 },
    { Host: 'n2', Score: 0 },
  ]);
});

it.each([undefined, 'no room'])('answers /bind with 200 and the error %s', async (bind) => {
  expect(await (await setUp({ bind })).post('bind', binding)).toEqual({
    status: 200,
    body: { Error: bind ? `[bobbin] ${bind}` : '' },
  });
});

it.each([
  ['NodeNameToMetaVictims', (UID) => ({ UID })],
  ['NodeNameToVictims', (uid) => ({ metadata: { uid } })],
])('answers /preempt of %s with the nodes that are allowed', async (key, victim) => {
  const victims = {
    n1: { Pods: [victim('v1')], NumPDBViolations: 1 },
    n2: { Pods: [victim('v2'), victim('shielded')], NumPDBViolations: 0 },
  };
  const { post } = await setUp();
  const { body } = await post('preempt', { Pod, NodeNameToVictims: null, NodeNameToMetaVictims: null, [key]: victims });
  expect(body).toEqual({ NodeNameToMetaVictims: { n1: { Pods: [{ UID: 'v1' }], NumPDBViolations: 1 } } });
});

it.each([
  ['filter', '{"Pod":', 400, /^the body is not JSON/],
  ['filter', '', 400, /must be an object/],
  ['filter', 'null', 400, /^the body must be an object/],
  ['filter', [], 400, /^the body must be an object/],
  ['filter', { NodeNames: [] }, 400, /^Pod must be an object/],
  ['filter', { Pod }, 400, /^one of NodeNames and Nodes/],
  ['filter', { Pod, NodeNames: 'n1' }, 400, /^NodeNames must be a list/],
  ['filter', { Pod, NodeNames: ['n1', 7] }, 400, /^NodeNames\[1\]/],
  ['filter', { Pod, Nodes: { items: [null] } }, 400, /^Nodes.items\[0\].metadata.name/],
  ['filter', { Pod: { ...Pod, spec: null }, NodeNames: [] }, 400, /^Pod.spec must be/],
  ['filter', { Pod: { ...Pod, spec: { containers: [3] } }, NodeNames: [] }, 400, /^Pod.spec.containers\[0\]/],
  ['filter', { Pod: { ...Pod, spec: { priority: 'high' } }, NodeNames: [] }, 400, /^Pod.spec.priority/],
  ['prioritize', { Pod: { metadata: { name: 'p', namespace: 'ns' } } }, 400, /^Pod.metadata.uid/],
  ['bind', { ...binding, PodUID: '' }, 400, /^PodUID must be/],
  ['bind', { ...binding, PodName: '../x' }, 400, /^PodName is not a valid Kubernetes name/],
  ['bind', { ...binding, Node: 'n'.repeat(70_000) }, 413, /over the limit of 65536 bytes/],
  ['preempt', { Pod, NodeNameToMetaVictims: { n1: { Pods: [{}] } } }, 400, /\["n1"\].Pods\[0\].UID/],
  ['filters', {}, 404, /serves POST \/filter/],
])('turns down malformed request %# to /%s with the cause, and calls nothing', async (verb, body, status, error) => {
  const { post, verbs } = await setUp();
  expect(await post(verb, body)).toEqual({ status, body: { error: expect.stringMatching(error) } });
  expect(Object.values(verbs).flatMap(({ mock }) => mock.calls)).toEqual([]);
});

it('answers another method with 405', async () => {
  const response = await fetch(`${(await setUp()).url}/filter`);
  expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
});

it('takes 5,000 whole Nodes of 15 KB', async () => {
  const items = Array.from({ length: 5000 }, (_, index) =>
    node(`n${index}`, { status: { images: 'x'.repeat(15_000) } }),
  );
  expect((await (await setUp()).post('filter', { Pod, Nodes: { items } })).body.Nodes.items).toEqual([items[2]]);
});

it('refuses a body over the limit before it is sent', async () => {
  const { url } = await setUp();
  const call = request(`${url}/filter`, { method: 'POST', headers: { 'Content-Length': MAX_BODY_BYTES + 1 } });
  const response: any = await new Promise((resolve) =>
    call
      .on('response', resolve)
      .on('error', () => {})
      .write('{'),
  );
  expect([response.statusCode, await json(response)]).toEqual([
    413,
    { error: `the body is over the limit of ${MAX_BODY_BYTES} bytes` },
  ]);
  call.destroy();
});

it.each(UNFIT_PODS)('refuses a pod with %s in a few words', async (_, pod, cause) => {
  const { post } = await setUp();
  for (const verb of ['filter', 'prioritize', 'preempt']) {
    const { status, body } = await post(verb, `{"NodeNames":[],"Pod":${pod()}}`);
    expect([status, body.error]).toEqual([400, expect.stringMatching(cause)]);
    expect(body.error.length).toBeLessThan(300);
  }
});

it.each([
  ['filter', { Pod, NodeNames: Array(100_001).fill('n') }, /^NodeNames has more than 100,000 entries/],
  ['filter', { Pod, NodeNames: ['n'.repeat(254)] }, /^NodeNames\[0\] must be a node's name$/],
  [
    'filter',
    { Pod, Nodes: { items: Array(51).fill(Array(100_000).fill(1)) } },
    /^Nodes has more than 5,000,000 values/,
  ],
  ['bind', { ...binding, more: Array(2000).fill(1) }, /^more has more than 1,000 values/],
])('refuses oversized request %# to /%s', async (verb, body, error) => {
  expect(await (await setUp()).post(verb, body)).toEqual({
    status: 400,
    body: { error: expect.stringMatching(error) },
  });
});

it('takes 5,000 whole Nodes of 900 values', async () => {
  const images = Array(300).fill({ names: ['image'] });
  const items = Array.from({ length: 5000 }, (_, index) => node(`n${index}`, { status: { images } }));
  expect((await (await setUp()).post('filter', { Pod, Nodes: { items } })).body.Nodes.items).toEqual([items[2]]);
});
