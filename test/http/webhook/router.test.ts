import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import express from 'express';
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/core/values/settings.js';
import { MAX_REVIEW_BYTES, webhookRouter } from '../../../src/http/webhook/router.js';
import { toPodSpec } from '../../../src/kube/objects/pod.js';
import { container, rawPod, stamps } from '../../kube/objects/builders.js';
import { UNFIT_PODS } from '../unfit-pods.js';

const GATE = { name: 'bobbin.io/turn' };
const admitted = { kind: 'admitted', queue: 'root.a', gate: true, inherited: false };
const [admit, admitResize, ready, countsClaims, onResult] = [vi.fn(), vi.fn(), vi.fn(), vi.fn(), vi.fn()];
const scheduler = { admit, admitResize, manages: (spec) => Boolean(spec.queue), settings: DEFAULT_SETTINGS };
const limitRanges = (namespace) =>
  namespace === 'team' ? [{ spec: { limits: [{ type: 'Container', min: { cpu: '100m' } }] } }] : [];
let server;

beforeAll(async () => {
  server = express()
    .use(webhookRouter({ scheduler, ready, countsClaims, limitRanges, onResult }))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
});
afterAll(() => server.close());
beforeEach(() => {
  vi.resetAllMocks();
  ready.mockReturnValue(true);
  admit.mockImplementation(({ queue, flaw }) => {
    if (!queue) return { kind: 'unmanaged' };
    return flaw ? { kind: 'refused', refusal: flaw } : admitted;
  });
});

const post = (body: string) =>
  fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mutate`, { method: 'POST', body });
const reviewOf = (request) =>
  JSON.stringify({
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: { uid: 'r1', operation: 'CREATE', resource: { resource: 'pods' }, namespace: 'team', ...request },
  });

/** The response, and the pod as patched. */
async function review(object, more = {}) {
  const { response }: any = await (await post(reviewOf({ object, ...more }))).json();
  const pod = structuredClone(object);
  for (const { op, path, value } of JSON.parse(Buffer.from(response.patch ?? '', 'base64').toString() || '[]')) {
    const steps = path.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const parent = steps.slice(1, -1).reduce((at, step) => at[step], pod);
    if (op === 'add') parent[steps.at(-1)] = value;
    else delete parent[steps.at(-1)];
  }
  return { ...response, pod };
}

describe('a new pod', () => {
  const queued = (notes = {}, spec = {}) => rawPod({ notes: { queue: 'a', ...notes }, ...spec });

  it('gets the scheduler and the gate, though it has no name, UID or namespace yet', async () => {
    const metadata = { name: undefined, uid: undefined, namespace: undefined, creationTimestamp: null };
    const { uid, allowed, pod } = await review(queued({}, { metadata, schedulingGates: [{ name: 'other' }] }));
    expect([uid, allowed]).toEqual(['r1', true]);
    expect(pod.spec).toMatchObject({ schedulerName: 'bobbin', schedulingGates: [{ name: 'other' }, GATE] });
    expect(admit).toHaveBeenCalledWith(expect.objectContaining({ namespace: 'team', name: '', uid: '' }), false);
    expect(onResult).toHaveBeenCalledExactlyOnceWith('gated');
  });

  it("goes ungated when it can start at once, and is given its driver's queue", async () => {
    admit.mockReturnValue({ ...admitted, gate: false, inherited: true });
    const { pod } = await review(rawPod(), { dryRun: true });
    expect(toPodSpec(pod)).toMatchObject({ queue: 'root.a', gated: undefined, schedulerName: 'bobbin' });
    expect(admit).toHaveBeenCalledWith(expect.anything(), true);
  });

  it('loses what only Bobbin may write', async () => {
    const { pod } = await review(queued({ ...stamps(), woken: '1', 'evict-at': 'x', requests: '{}' }));
    expect(pod.metadata.annotations).toEqual({ 'bobbin.io/queue': 'a' });
  });

  it.each([
    ['names no queue', { queue: undefined }, {}],
    [
      'is a daemon',
      {},
      { metadata: { ownerReferences: [{ kind: 'DaemonSet', name: 'd', uid: 'd', controller: true }] } },
    ],
    ['names its node', {}, { nodeName: 'n' }],
    ["is another scheduler's", {}, { schedulerName: 'volcano' }],
  ])('that %s is left alone, but for copied stamps and gate', async (_, notes, spec) => {
    const given = queued({ class: 'opportunistic', 'node-policy': 'bad', ...notes }, { ...spec, schedulingGates: [] });
    expect(await review(given)).toEqual({ uid: 'r1', allowed: true, pod: given });
    const copied = { class: 'opportunistic', 'node-policy': 'bad', ...notes, ...stamps(), requests: '{}' };
    expect((await review(queued(copied, { ...spec, schedulingGates: [GATE] }))).pod).toEqual(given);
  });

  it('is refused with the valid values', async () => {
    const { allowed, status } = await review(queued({ 'node-policy': 'fastest' }));
    expect([allowed, status.code]).toEqual([false, 403]);
    expect(status.message).toMatch(/fastest.*least-utilized, least-allocated/);
  });

  it('is refused in a message of bounded length', async () => {
    admit.mockReturnValue({ kind: 'refused', refusal: { kind: 'turn', queue: 'q'.repeat(1e6) } });
    expect((await review(queued())).status.message).toHaveLength(8192);
  });

  it.each([
    { ...admitted, gate: false },
    { kind: 'refused', refusal: { kind: 'no-queue', valid: [] } },
  ])('is gated while Bobbin is not ready (%#)', async (answer) => {
    ready.mockReturnValue(false);
    expect(await review(rawPod())).toEqual({ uid: 'r1', allowed: true, pod: rawPod() });
    admit.mockReturnValue(answer);
    expect((await review(queued())).pod.spec.schedulingGates).toEqual([GATE]);
  });

  it('is shaped container by container as later webhooks add them', async () => {
    const first = await review(queued({ class: 'opportunistic' }, { containers: [container('main', { cpu: '2' })] }));
    expect((await review(first.pod)).patch).toBeUndefined();
    first.pod.spec.containers.unshift(container('proxy', { cpu: '100m' }));
    const { pod } = await review(first.pod);
    expect(pod.spec.schedulingGates).toEqual([GATE]);
    expect(toPodSpec(pod)).toMatchObject({ class: 'opportunistic', size: { cpu: 2100 }, request: { cpu: 200 } });
  });

  it('cannot understate its size with a forged record', async () => {
    const { pod } = await review(queued({ class: 'opportunistic', requests: '{"main":{"cpu":"1m"}}' }));
    expect(toPodSpec(pod)).toMatchObject({ class: 'opportunistic', size: { cpu: 1000 } });
  });

  it('is gated if it has a claim, since only the claim tells its size', async () => {
    admit.mockReturnValue({ ...admitted, gate: false });
    const { pod, warnings = [] } = await review(queued({}, { resourceClaims: [{ name: 'gpu' }] }));
    expect([pod.spec.schedulingGates, warnings]).toEqual([[GATE], []]);
  });

  it('is warned of what will not work as written', async () => {
    const labels = { 'spark-app-selector': 's', 'spark-role': 'driver', 'bobbin.io/app': 'x' };
    countsClaims.mockReturnValue(false);
    const spec = { metadata: { labels }, resourceClaims: [{ name: 'gpu' }] };
    const { warnings } = await review(queued({ gangsize: '2', class: 'opportunistic' }, spec));
    const expected = [
      /did you mean bobbin.io\/gang-size/,
      /app is read only as an annotation/,
      /driver/,
      /ResourceClaims/,
    ];
    expect(warnings).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  it('is warned of an application minimum, unless it is a driver', async () => {
    const labels = { 'spark-app-selector': 's', 'spark-role': 'driver' };
    const notes = { 'app-minimum': 'cpu=5' };
    expect((await review(queued(notes))).warnings).toEqual([expect.stringContaining('only on the driver')]);
    expect((await review(queued(notes, { metadata: { labels } }))).warnings).toBeUndefined();
  });

  it("with no containers is left to the API server's validation", async () => {
    expect((await review(queued({ class: 'opportunistic' }, { containers: null }))).allowed).toBe(true);
  });
});

describe('a resize', () => {
  const atMax = {
    kind: 'queue-max',
    queue: 'root.a',
    partition: '',
    resource: 'cpu',
    asked: 7000,
    used: 4000,
    limit: 4000,
  };
  const resize = (cpu, notes: object = stamps(), status?) => {
    const sized = (amount) =>
      rawPod({ notes, nodeName: 'n', containers: [container('main', { cpu: amount })], status });
    return review(sized(cpu), { operation: 'UPDATE', subResource: 'resize', oldObject: sized('1') });
  };
  beforeEach(() => {
    admitResize.mockReturnValue(atMax);
  });

  it("past a queue's max is refused as a resize, naming the limit", async () => {
    const { allowed, status } = await resize('8');
    expect([allowed, status.message]).toEqual([
      false,
      expect.stringMatching(/^this resize would ask more of queue root\.a.* than its max allows: it adds cpu/),
    ]);
  });

  it('is judged by its requests, even after an infeasible one', async () => {
    const containerStatuses = [{ name: 'main', resources: { requests: { cpu: '1' } } }];
    await resize('8', stamps(), {
      containerStatuses,
      conditions: [{ type: 'PodResizePending', reason: 'Infeasible' }],
    });
    expect(admitResize.mock.calls[0][0].size.cpu).toBe(8000);
  });

  it('is allowed where it shrinks, promotes, or fits', async () => {
    expect((await resize('500m')).allowed).toBe(true);
    expect((await resize('8', stamps('opportunistic'))).allowed).toBe(true);
    admitResize.mockReturnValue(undefined);
    expect((await resize('8')).allowed).toBe(true);
  });

  it('waits for Bobbin to be ready only if the pod is managed', async () => {
    ready.mockReturnValue(false);
    expect([(await resize('8')).allowed, (await resize('8', {})).allowed]).toEqual([false, true]);
  });
});

it.each([{ operation: 'DELETE' }, { subResource: 'binding' }, { resource: { resource: 'services' } }])(
  'lets %j pass',
  async (request) => expect(await review(null, request)).toEqual({ uid: 'r1', allowed: true, pod: null }),
);

it.each([
  ['broken JSON', '{"a":', 400, /JSON/],
  ['no body', '', 400, /apiVersion|body/],
  ['another version', reviewOf({}).replace('/v1', '/v1beta1'), 400, /apiVersion/],
  ['no UID', reviewOf({ uid: undefined }), 400, /request\.uid/],
  ['no pod', reviewOf({}), 400, /request\.object/],
  ['a mistyped field', reviewOf({ object: rawPod({ containers: [7] }) }), 400, /object\.spec\.containers\.0/],
  ['a resize of nothing', reviewOf({ operation: 'UPDATE', subResource: 'resize', object: rawPod() }), 400, /oldObject/],
  ['too much', ' '.repeat(MAX_REVIEW_BYTES + 1), 413, /8388608 bytes/],
])('answers %s with a 4xx that names the cause', async (_, body, status, cause) => {
  const response = await post(body);
  expect([response.status, await response.text()]).toEqual([status, expect.stringMatching(cause)]);
  expect(admit).not.toHaveBeenCalled();
  expect(onResult).toHaveBeenCalledExactlyOnceWith('malformed');
});

it.each(UNFIT_PODS)('refuses a pod with %s in a few words', async (_, pod, cause) => {
  const response = await post(reviewOf({ object: 0 }).replace('"object":0', () => `"object":${pod()}`));
  const text = await response.text();
  expect([response.status, text]).toEqual([400, expect.stringMatching(cause)]);
  expect(text.length).toBeLessThan(350);
});
