import { describe, expect, it } from 'vitest';
import { EVENT_BURST, EVENTS_A_SECOND, Recorder } from '../../../src/runtime/events/recorder.js';
import { WaitEvents } from '../../../src/runtime/events/wait-events.js';
import { VirtualClock } from '../../faults/virtual-clock.js';

function setUp({ reply = Promise.resolve({ outcome: 'done' }) } = {}) {
  const clock = new VirtualClock();
  const [pods, events] = [new Map<string, any>(), [] as any[]];
  const writes = { record: (event) => (events.push(event), reply) };
  const recorder = new Recorder(writes, { clock, random: () => 0.5 });
  const pod = (uid) => pods.get(uid);
  const waiting = () => [...pods.values()].filter(({ refusal }) => refusal);
  const hasGrant = (uid) => pod(uid)?.state === 'granted';
  void new WaitEvents({ waiting, brief: pod, pod, podSpec: pod, hasGrant }, recorder, clock).run();
  const add = (name, queue = 'root.a', app = 'app') =>
    pods.set(name, { uid: name, namespace: 'ns', name, queue, app, refusal: { kind: 'turn', queue } });
  const addJob = (name, count, more = {}) => {
    for (let index = 0; index < count; index++) {
      const owner = { kind: 'Job', name, uid: name };
      Object.assign(
        add(`${name}-${index}`, 'root.a', name).get(`${name}-${index}`),
        { owner, createdAt: -index },
        more,
      );
    }
  };
  const told = (name) => events.filter(({ pod, owner }) => (owner ?? pod).name === name);
  return { clock, pods, events, recorder, add, addJob, told };
}

it('tells a pod its reason once within 10 s, and again before the Event expires', async () => {
  const { clock, add, told } = setUp();
  await clock.advance(1);
  add('p');
  await clock.advance(10_000);
  expect(told('p')).toMatchObject([{ reason: 'Waiting', type: 'Normal', note: expect.stringContaining('root.a') }]);
  await clock.advance(30 * 60_000);
  expect(told('p')).toHaveLength(1);
  await clock.advance(29 * 60_000);
  expect(told('p')).toHaveLength(2);
});

it('tells nothing to a pod that starts within a few seconds', async () => {
  const { clock, pods, events, add } = setUp();
  await clock.advance(1999);
  add('p');
  await clock.advance(3500);
  pods.delete('p');
  await clock.advance(60_000);
  expect(events).toEqual([]);
});

it('tells a new kind of reason, and less and less often if it flaps', async () => {
  const { clock, pods, add, told } = setUp();
  add('p');
  await clock.advance(10_000);
  pods.get('p').refusal = { kind: 'no-queue', valid: ['root.a'] };
  await clock.advance(10_000);
  expect(told('p').map(({ type }) => type)).toEqual(['Normal', 'Warning']);
  for (let step = 0; step < 200; step++) {
    pods.get('p').refusal = { kind: step % 2 ? 'foreign-gate' : 'not-ready' };
    await clock.advance(3000);
  }
  expect(told('p').length).toBeGreaterThan(3);
  expect(told('p').length).toBeLessThan(10);
});

it.each([
  ['another queue', { queue: 'root' }, 2],
  ['another resource', { resource: 'memory' }, 2],
  ['reclaim being off', { starved: 'reclaim-off' }, 2],
  ['other numbers', { used: 3500 }, 1],
])('tells a limit anew only if its cause changes: %s', async (_, change, events) => {
  const { clock, pods, add, told } = setUp();
  const limit = { queue: 'root.a', partition: '', resource: 'cpu', asked: 1000, used: 4000, limit: 4000 };
  add('p');
  pods.get('p').refusal = { kind: 'queue-max', ...limit };
  await clock.advance(10_000);
  Object.assign(pods.get('p').refusal, change);
  await clock.advance(20_000);
  expect(told('p')).toHaveLength(events);
});

it.each([
  ['one application', () => 'big'],
  ['an application each', (index) => `app-${index}`],
])('neither floods nor hides a newcomer behind 10,000 pods of %s', async (_, appOf) => {
  const { clock, events, add, told } = setUp();
  for (let index = 0; index < 10_000; index++) add(`p${index}`, 'root.a', appOf(index));
  await clock.advance(20_001);
  add('same-queue', 'root.a', 'new');
  add('other-queue', 'root.b');
  await clock.advance(10_000);
  expect([told('same-queue').length, told('other-queue').length]).toEqual([1, 1]);
  expect(events.length).toBeLessThanOrEqual(EVENT_BURST + 30 * EVENTS_A_SECOND);
  await clock.advance(400_000);
  expect([events.length, new Set(events.map(({ pod }) => pod.uid)).size]).toEqual([10_002, 10_002]);
});

it('sends a warning at once, whatever the backlog', async () => {
  const { clock, recorder, add, told } = setUp();
  for (let index = 0; index < 1000; index++) add(`p${index}`);
  await clock.advance(6000);
  recorder.record({ pod: { name: 'victim' }, reason: 'EvictionWarning' });
  expect(told('victim')).toHaveLength(1);
});

it('piles up no Events behind an API server that takes none', async () => {
  const { clock, events, add } = setUp({ reply: new Promise(() => {}) });
  for (let index = 0; index < 1000; index++) add(`p${index}`);
  await clock.advance(60_000);
  expect(events.length).toBeLessThanOrEqual(EVENT_BURST);
});

it("gives an Event a valid name, however long its pod's is", () => {
  const { recorder, events } = setUp();
  for (const length of [229, 230, 231, 232, 233])
    recorder.record({ pod: { name: `${'a'.repeat(length)}.-.-`.padEnd(253, 'z') } });
  for (const { name } of events) expect(name).toMatch(/^(?=.{1,253}$)a+\.[0-9a-f]+$/);
  expect(events).toHaveLength(5);
});

const NOON = Date.parse('2030-01-01T12:00:00Z');

it('tells a promise as it is made, moved and withdrawn', async () => {
  const { clock, pods, add, told } = setUp();
  add('p');
  const blockedBy = [{ pod: 'ns/old', node: 'n1', isOverdue: true }];
  for (const outlook of [{}, { startsBy: NOON - 500 }, { startsBy: NOON - 60_000 }, { blockedBy, blockers: 3 }]) {
    Object.assign(pods.get('p'), { startsBy: undefined }, outlook);
    await clock.advance(60_000);
  }
  expect(told('p').map(({ note }) => note)).toEqual([
    expect.stringMatching(/^it waits .* within its queue$/),
    expect.stringMatching(/^Starts by 2030-01-01T12:00:00Z\. it waits/),
    expect.stringMatching(/^Starts by 2030-01-01T11:59:00Z\./),
    expect.stringMatching(/\. Blocked by ns\/old on n1 \(past its end\) and 2 more$/),
  ]);
});

it('tells a promise that keeps moving less and less often, and its last value in the end', async () => {
  const { clock, pods, add, told } = setUp();
  add('p');
  for (let step = 1; step <= 600; step++) {
    pods.get('p').startsBy = NOON - step * 1000;
    await clock.advance(1000);
  }
  await clock.advance(310_000);
  expect(told('p').length).toBeLessThan(10);
  expect(told('p').at(-1).note).toContain('Starts by 2030-01-01T11:50:00Z');
});

it('writes no Event because other pods are in the way', async () => {
  const { clock, pods, add, told } = setUp();
  add('p');
  for (let step = 0; step < 10; step++) {
    pods.get('p').blockedBy = [{ pod: `a/old-${step}` }];
    await clock.advance(20_000);
  }
  expect(told('p')).toHaveLength(1);
});

it("counts other namespaces' pods in the way by their queue, and names none", async () => {
  const { clock, pods, add, told } = setUp();
  add('p');
  const foreign = (pod, queue) => ({ pod: `ns-2/${pod}`, node: `node-of-${pod}`, queue });
  const blockedBy = [foreign('x', 'root.b'), foreign('y', undefined), foreign('z', 'root.b'), { pod: 'ns/own' }];
  Object.assign(pods.get('p'), { blockedBy, blockers: 9 });
  await clock.advance(10_000);
  expect(told('p')[0].note.split('. ').at(-1)).toBe(
    'Blocked by 2 pods of other namespaces in queue root.b (no known end), ' +
      '1 pod of another namespace outside the queues (no known end) and 6 more',
  );
});

describe("a pod's owner", () => {
  const start = (pods, fields) => {
    for (const pod of pods.values()) Object.assign(pod, { refusal: undefined }, fields);
  };
  const BOUND = { state: 'bound', stamp: { queue: 'root.a', app: 'train' } };

  it('is told once for all its pods, before them, with the reason of the oldest', async () => {
    const { clock, pods, events, addJob, told } = setUp();
    addJob('train', 16);
    pods.get('train-15').refusal = { kind: 'no-queue', valid: ['root.a'] };
    await clock.advance(20 * 60_000);
    const note = expect.stringMatching(/^16 pods wait, such as train-15: .*root\.a/);
    expect(told('train')).toMatchObject([{ reason: 'PodsWaiting', type: 'Warning', note }]);
    expect(events[0]).toBe(told('train')[0]);
  });

  it('is told nothing while one pod after another waits only briefly', async () => {
    const { clock, pods, events, addJob } = setUp();
    for (let step = 0; step < 30; step++) {
      pods.clear();
      addJob('train', 1, { uid: `pod-${step}` });
      pods.set(`pod-${step}`, pods.get('train-0')).delete('train-0');
      await clock.advance(3000);
    }
    expect(events).toEqual([]);
  });

  it('is told of the start, but not of a grant, which may lapse', async () => {
    const { clock, pods, addJob, told } = setUp();
    addJob('train', 2);
    await clock.advance(10_000);
    start(pods, { state: 'granted' });
    await clock.advance(10_000);
    expect(told('train')).toHaveLength(1);
    start(pods, BOUND);
    await clock.advance(3_600_000);
    expect(told('train').map(({ reason }) => reason)).toEqual(['PodsWaiting', 'PodsStarted']);
  });

  it('is told of no start when its pods are deleted', async () => {
    const { clock, pods, addJob, told } = setUp();
    addJob('train', 2);
    await clock.advance(10_000);
    pods.clear();
    await clock.advance(60_000);
    expect(told('train')).toHaveLength(1);
  });

  it("is told nothing of another namespace's pod that names its UID", async () => {
    const { clock, pods, addJob, told } = setUp();
    addJob('train', 2);
    pods.get('train-1').namespace = 'rival';
    await clock.advance(10_000);
    const notes = told('train').filter(({ pod }) => pod.namespace === 'ns');
    expect(notes).toMatchObject([{ note: expect.stringMatching(/^Pod train-0 waits: /) }]);
  });

  it('is told within the one rate limit, and each of 2,000 before most of their pods', async () => {
    const { clock, events, addJob } = setUp();
    for (let index = 0; index < 2000; index++) addJob(`job${index}`, 4);
    await clock.advance(180_000);
    expect(events.filter(({ owner }) => owner)).toHaveLength(2000);
    expect(events.length).toBeLessThanOrEqual(EVENT_BURST + 180 * EVENTS_A_SECOND);
  });
});
