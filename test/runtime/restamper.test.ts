import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Scheduler } from '../../src/core/scheduler.js';
import { ApiError } from '../../src/kube/api/api-error.js';
import { requestOverride } from '../../src/kube/api/override-request.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { stampAnnotations } from '../../src/kube/objects/stamp.js';
import { merged } from '../../src/demo/cluster/patch.js';
import { restampers } from '../../src/runtime/restamper.js';
import { nodeOf, settingsOf } from '../core/builders.js';

const MOVE = 'bobbin.io/move-to';
const clock = {
  now: Date.now,
  monotonic: () => Date.now(),
  after(ms, run) {
    const timer = setTimeout(run, ms);
    return () => clearTimeout(timer);
  },
};
const log = { info: vi.fn(), warn: vi.fn() };

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Three running pods of one application, the API server that holds them, and a leader that is yet to start. */
function scene() {
  const core = new Scheduler(settingsOf({ queues: [{ name: 'a' }, { name: 'b' }, { name: 'c' }] }), () => Date.now());
  core.setNode(nodeOf('n', 8));
  const pods = new Map<string, any>();
  let [version, queues] = [0, [] as any[]];
  const changed = () => queues.forEach((queue) => queue.changed());
  const patch = (name: string, metadata: object) => {
    pods.set(name, merged(pods.get(name), { metadata: { ...metadata, resourceVersion: String(++version) } }));
    core.setPod(toPodSpec(pods.get(name)));
    changed();
  };
  for (const name of ['p', 'q', 'r']) {
    pods.set(name, { spec: { nodeName: 'n', containers: [] } });
    const annotations = stampAnnotations({ queue: 'root.a', class: 'guaranteed', user: 'u', app: 'job/x/0123abcd' });
    patch(name, { uid: name, name, namespace: 'ns', annotations });
  }
  const [written, failing] = [[] as string[], new Set<string>()];
  const restamp = async ({ name }, at, annotations) => {
    written.push(name);
    if (failing.has(name)) return { outcome: 'refused', error: new ApiError(403, 'denied') };
    if (String(at) !== pods.get(name).metadata.resourceVersion) return { outcome: 'refused', error: { status: 409 } };
    patch(name, { annotations });
    return { outcome: 'done' };
  };
  const parts: any = { core, writes: { restamp }, recorder: { record() {} }, changed };
  const cluster = {
    list: async () => ({ items: [...pods.values()] }),
    annotate: async ({ name }, annotations) => patch(name, { annotations }),
    getPod: async ({ name }) => pods.get(name) ?? Promise.reject(new ApiError(404, 'not found')),
  };
  const wanted = { namespace: 'ns', app: 'job/x', overrideKind: 'move' } as const;
  return {
    ...{ core, pods, patch, written, failing },
    lead: () => void (queues = restampers(parts, { clock, log, held: () => true } as any)),
    move: (asked: string) => requestOverride({ cluster, clock, random: () => 0 } as any, { ...wanted, asked }, 10_000),
    stamps: () => [...pods.values()].map(({ metadata }) => metadata.annotations['bobbin.io/charged-queue']),
  };
}

it('writes each pod once, and answers last', async () => {
  const { lead, move, written, stamps } = scene();
  lead();
  const outcome = move('b');
  await vi.advanceTimersByTimeAsync(5000);
  expect(await outcome).toMatchObject({ kind: 'answered', granted: true });
  expect([written, stamps()]).toEqual([['q', 'r', 'p'], Array(3).fill('root.b')]);
});

it('backs off from a pod that cannot be written, which is charged to the target meanwhile', async () => {
  const { core, lead, move, written, failing, stamps } = scene();
  failing.add('q');
  lead();
  void move('b');
  await vi.advanceTimersByTimeAsync(10_000);
  expect([written.filter((name) => name === 'q').length, core.pod('q')?.queue]).toEqual([3, 'root.b']);
  failing.clear();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(stamps()).toEqual(Array(3).fill('root.b'));
});

it('is asked on another pod if the first is deleted before there is a leader', async () => {
  const { core, pods, lead, move, stamps } = scene();
  const outcome = move('b');
  await vi.advanceTimersByTimeAsync(1000);
  expect(pods.get('p').metadata.annotations[MOVE]).toBe('b');
  pods.delete('p');
  core.removePod('p');
  lead();
  await vi.advanceTimersByTimeAsync(5000);
  expect([(await outcome).kind, stamps()]).toEqual(['answered', ['root.b', 'root.b']]);
});

it("tells an operator whose request another's has replaced", async () => {
  const { lead, move, stamps } = scene();
  const outcomes = [move('b'), move('c')];
  lead();
  await vi.advanceTimersByTimeAsync(5000);
  expect((await Promise.all(outcomes)).map(({ kind }) => kind)).toEqual(['superseded', 'answered']);
  expect(stamps()).toEqual(Array(3).fill('root.c'));
});

it('does not guess between two applications that a short name fits', async () => {
  const { patch, move } = scene();
  patch('r', { annotations: { 'bobbin.io/charged-app': 'job/x' } });
  expect(await move('b')).toEqual({ kind: 'ambiguous', names: ['job/x', 'job/x/0123abcd'] });
});
