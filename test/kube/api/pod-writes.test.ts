import { describe, expect, it } from 'vitest';
import { PodWrites } from '../../../src/kube/api/pod-writes.js';
import { WriteQueue } from '../../../src/kube/api/write-queue.js';
import { api, deadlinesFor, hastyClock, nockedCluster, PASSING_FAULTS, status } from './nocked-cluster.js';

const POD = '/api/v1/namespaces/ns/pods/p';
const ref = { namespace: 'ns', name: 'p', uid: 'u1' };
const stamp = { queue: 'root.a', class: 'guaranteed', user: 'ns/default', app: 'x' };
const event = { name: 'p.1', pod: ref, type: 'Normal', reason: 'Waiting', action: 'Scheduling', note: 'n', at: 0 };

const pod = ({ uid = 'u1', cpu = '0', nodeName = undefined, deletionTimestamp = undefined } = {}) => ({
  metadata: {
    ...ref,
    uid,
    deletionTimestamp,
    annotations: { 'bobbin.io/class': 'opportunistic', 'bobbin.io/requests': '{"main":{"cpu":"2"}}' },
  },
  spec: { nodeName, containers: [{ name: 'main', resources: { requests: { cpu } } }] },
});

function setUp({ deadlines = {}, mayWrite = () => true } = {}) {
  const [clock, attempts] = [hastyClock(), [] as any[]];
  const onAttempt = (kind, error) => attempts.push([kind, error?.status]);
  const context = { cluster: nockedCluster(deadlines), clock, random: () => 0.5, queue: new WriteQueue() };
  return { writes: new PodWrites({ ...context, mayWrite, onAttempt }), clock, attempts };
}

const patch = (path = POD, body?) => api().patch(path, body).query(true);
const post = (path, body?) => api().post(path, body).query(true);
const showPod = (shown) => api().get(POD).reply(200, shown).persist();

const WRITES = [
  ['ungate', () => patch(), (writes) => writes.ungate(ref)],
  ['nominate', () => patch(`${POD}/status`), (writes) => writes.nominate(ref, 'n1')],
  ['wake', () => patch(), (writes) => writes.wake(ref)],
  ['bind', () => post(`${POD}/binding`), (writes) => writes.bind(ref, 'n1', stamp)],
  ['a plain bind', () => post(`${POD}/binding`), (writes) => writes.bind(ref, 'n1')],
  ['check eviction', () => post(`${POD}/eviction`), (writes) => writes.checkEviction(ref)],
  ['evict', () => post(`${POD}/eviction`), (writes) => writes.evict(ref)],
  ['warn', () => patch(), (writes) => writes.warn(ref, 0)],
  ['spare', () => patch(), (writes) => writes.spare(ref)],
  ['promote', () => patch(`${POD}/resize`), (writes) => writes.promote(ref)],
  ['an Event', () => post('/apis/events.k8s.io/v1/namespaces/ns/events'), (writes) => writes.record(event)],
] as const;

describe.each(WRITES)('%s', (name, call, write) => {
  it.each(Object.keys(PASSING_FAULTS))('is tried again after %s', async (fault) => {
    const { writes, clock, attempts } = setUp({ deadlines: deadlinesFor(fault) });
    showPod(pod());
    PASSING_FAULTS[fault](call());
    call().times(9).reply(200, {});
    expect((await write(writes)).outcome).toBe('done');
    expect(attempts[0][1]).toBeDefined();
    expect(attempts.at(-1)[1]).toBeUndefined();
    if (fault.startsWith('429')) expect(clock.waits[0]).toBeGreaterThanOrEqual(7000);
  });

  it.each([400, 403, 410])('is refused at once by a %i', async (code) => {
    const { writes, attempts } = setUp();
    showPod(pod());
    call().reply(code, status(code));
    expect(await write(writes)).toMatchObject({
      outcome: 'refused',
      error: { message: `${code} refused with ${code}` },
    });
    expect(attempts).toHaveLength(1);
  });

  if (name === 'an Event') return;

  it.each([404, 409, 422])('finds the pod gone when a %i hides a namesake', async (code) => {
    const { writes } = setUp();
    if (name === 'promote' || name === 'evict') api().get(POD).reply(200, pod());
    showPod(pod({ uid: 'u2' }));
    const scope = call().reply(code, status(code));
    expect((await write(writes)).outcome).toBe('gone');
    expect(scope.isDone()).toBe(true);
  });

  it('is refused by a 409 that is about the pod itself', async () => {
    const { writes } = setUp();
    showPod(pod());
    call().times(9).reply(409, status(409));
    expect((await write(writes)).outcome).toBe('refused');
  });

  it('carries the UID and the deadline', async () => {
    const { writes } = setUp();
    showPod(pod());
    let sent;
    call().reply(200, (uri, body) => ((sent = { uri, body: typeof body === 'string' ? JSON.parse(body) : body }), {}));
    await write(writes);
    expect((sent.body.deleteOptions?.preconditions ?? sent.body.metadata).uid).toBe('u1');
    expect(sent.uri).toContain('timeout=30000ms');
  });
});

describe('a bind of unknown outcome', () => {
  it('is done if the retry finds the pod on that node', async () => {
    PASSING_FAULTS['a lost reply'](post(`${POD}/binding`));
    post(`${POD}/binding`).reply(409, status(409));
    api().get(POD).times(8).reply(500, status(500));
    showPod(pod({ nodeName: 'n1' }));
    expect((await setUp().writes.bind(ref, 'n1', stamp)).outcome).toBe('done');
  });

  it('is refused, with the pod, if that is on another node', async () => {
    post(`${POD}/binding`).reply(409, status(409));
    showPod(pod({ nodeName: 'n2' }));
    const settled = await setUp().writes.bind(ref, 'n1', stamp);
    expect(settled).toMatchObject({ outcome: 'refused', current: { spec: { nodeName: 'n2' } } });
  });

  it('is not called refused while the first attempt may still land', async () => {
    post(`${POD}/binding`).reply(504, status(504));
    post(`${POD}/binding`).reply(403, status(403));
    api().get(POD).reply(200, pod());
    showPod(pod({ nodeName: 'n1' }));
    expect((await setUp().writes.bind(ref, 'n1', stamp)).outcome).toBe('done');
  });

  it('is never given up', async () => {
    post(`${POD}/binding`).times(25).reply(500, status(500));
    post(`${POD}/binding`).reply(201, {});
    expect((await setUp().writes.bind(ref, 'n1', stamp)).outcome).toBe('done');
  });

  it('is abandoned when the right to write ends', async () => {
    const { writes, attempts } = setUp({ mayWrite: () => attempts.length < 2 });
    post(`${POD}/binding`).times(9).reply(500, status(500));
    expect((await writes.bind(ref, 'n1', stamp)).outcome).toBe('abandoned');
    expect(attempts).toHaveLength(2);
  });
});

it('gives up a release that always fails, so that its grant blocks nobody', async () => {
  patch().times(9).reply(500, status(500));
  expect((await setUp().writes.ungate(ref)).outcome).toBe('refused');
});

it.each([
  ['done', '2030-01-01T00:00:00Z'],
  ['refused', undefined],
])('reads the pod to find that an eviction which never got a reply is %s', async (outcome, deletionTimestamp) => {
  post(`${POD}/eviction`).times(9).reply(504, status(504));
  api().get(POD).times(5).reply(200, pod());
  showPod(pod({ deletionTimestamp }));
  expect((await setUp().writes.evict(ref)).outcome).toBe(outcome);
});

it("does not retry a disruption budget's 429", async () => {
  const { writes, attempts } = setUp();
  showPod(pod());
  const details = { causes: [{ reason: 'DisruptionBudget' }] };
  post(`${POD}/eviction`).reply(429, status(429, { details }), { 'Retry-After': '10' });
  expect((await writes.evict(ref)).outcome).toBe('refused');
  expect(attempts).toEqual([['evict', 429]]);
});

describe("the eviction of a Job's pod", () => {
  const JOB = '/apis/batch/v1/namespaces/ns/jobs/j';
  const ofJob = ({ controller = true, deletionTimestamp = undefined } = {}) => ({
    metadata: {
      ...ref,
      resourceVersion: controller ? '7' : '8',
      deletionTimestamp,
      finalizers: controller ? ['batch.kubernetes.io/job-tracking'] : [],
      ownerReferences: [
        { apiVersion: 'batch/v1', kind: 'Job', name: 'j', uid: 'j1', controller, blockOwnerDeletion: true },
      ],
    },
  });
  const ownerPatch = (controller) =>
    patch(POD, (body) => bodyOf(body).metadata.ownerReferences[0].controller === controller);
  const bodyOf = (body) => (typeof body === 'string' ? JSON.parse(body) : body);
  const evictionAt = (version) =>
    post(`${POD}/eviction`, ({ deleteOptions }) => deleteOptions.preconditions.resourceVersion === version);
  const job = { metadata: { uid: 'j1' }, spec: {} };

  it('is not made if the pod cannot be detached', async () => {
    showPod(ofJob());
    api().get(JOB).reply(200, job);
    ownerPatch(false).reply(403, status(403));
    const eviction = post(`${POD}/eviction`).reply(201, {});
    expect((await setUp().writes.evict(ref)).outcome).toBe('refused');
    expect(eviction.isDone()).toBe(false);
  });

  it('gives the Job its pod back if that finishes after it was detached', async () => {
    api().get(POD).reply(200, ofJob());
    api().get(JOB).reply(200, job);
    ownerPatch(false).reply(200, ofJob({ controller: false }));
    evictionAt('8').reply(409, status(409));
    showPod({ ...ofJob({ controller: false }), status: { phase: 'Succeeded' } });
    let sent;
    ownerPatch(true).reply(200, (_, body) => ((sent = bodyOf(body)), {}));
    expect((await setUp().writes.evict(ref)).outcome).toBe('gone');
    expect(sent.metadata).toMatchObject({ resourceVersion: '8', finalizers: ['batch.kubernetes.io/job-tracking'] });
  });

  it('is made if the Job cannot be read', async () => {
    showPod(ofJob());
    api().get(JOB).reply(403, status(403));
    ownerPatch(false).reply(200, ofJob({ controller: false }));
    evictionAt('8').reply(201, {});
    expect((await setUp().writes.evict(ref)).outcome).toBe('done');
  });

  it('goes on from where it was after each lost reply', async () => {
    api().get(POD).reply(200, ofJob());
    api().get(JOB).reply(200, job);
    PASSING_FAULTS['a lost reply'](ownerPatch(false));
    api()
      .get(POD)
      .reply(200, ofJob({ controller: false }));
    PASSING_FAULTS['a lost reply'](evictionAt('8'));
    showPod(ofJob({ controller: false, deletionTimestamp: '2030-01-01T00:00:00Z' }));
    const { writes, attempts } = setUp();
    expect((await writes.evict(ref)).outcome).toBe('done');
    expect(attempts).toHaveLength(3);
  });
});

it('tells a missing resize subresource from a missing pod', async () => {
  showPod(pod());
  patch(`${POD}/resize`).reply(404, status(404));
  expect(await setUp().writes.promote(ref)).toMatchObject({ outcome: 'refused', error: { status: 404 } });
});

it('takes a warning back only after it is written', async () => {
  const { writes } = setUp();
  const values: unknown[] = [];
  patch().reply(503, status(503));
  patch()
    .twice()
    .reply(200, (_, body) => (values.push(JSON.parse(body).metadata.annotations['bobbin.io/evict-at']), {}));
  await Promise.all([writes.warn(ref, 0), writes.spare(ref)]);
  expect(values).toEqual(['1970-01-01T00:00:00.000Z', null]);
});

it('takes an Event that exists already as written', async () => {
  post('/apis/events.k8s.io/v1/namespaces/ns/events').reply(409, status(409));
  expect((await setUp().writes.record(event)).outcome).toBe('done');
});

it('drops an Event whose namespace is gone', async () => {
  const { writes, attempts } = setUp();
  post('/apis/events.k8s.io/v1/namespaces/ns/events').reply(404, status(404));
  expect((await writes.record(event)).outcome).toBe('refused');
  expect(attempts).toEqual([['event', 404]]);
});
