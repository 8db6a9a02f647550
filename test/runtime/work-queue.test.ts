import { expect, it, vi } from 'vitest';
import { sleep } from '../../src/kube/api/clock.js';
import { StoppableClock } from '../../src/runtime/clock.js';
import { WorkQueue } from '../../src/runtime/work-queue.js';
import { ProcessClock, VirtualClock } from '../faults/virtual-clock.js';

/** `listed` holds the tasks. Each takes `takes` ms and gives `result`; `runs` notes when each began. */
function scene(...listed: any[]) {
  const time = new VirtualClock();
  const clock = new StoppableClock(new ProcessClock(time));
  const began = clock.monotonic();
  const runs: string[] = [];
  const tasks = vi.fn(function* () {
    for (const task of listed) {
      const run = async () => {
        runs.push(`${task.key}@${Math.round(clock.monotonic() - began)}`);
        if (task.takes) await sleep(clock, task.takes);
        if (task.result instanceof Error) throw task.result;
        return task.result ?? 'done';
      };
      yield { ...task, run };
    }
  });
  const context: any = { clock, held: () => true, log: { error: vi.fn() }, metrics: { breaches: { inc: vi.fn() } } };
  const queue = new WorkQueue({ name: 'work', interval: 100, workers: 2, backoff: (n) => 1000 * n, tasks }, context);
  const after = async (ms) => {
    await time.advance(ms);
    return runs;
  };
  return { queue, listed, tasks, context, after };
}

it('runs a key once for each version, however often it is listed', async () => {
  const { queue, listed, after } = scene({ key: 'a', version: 1 }, { key: 'a', version: 1 });
  await after(500);
  queue.changed();
  await after(500);
  listed[0].version = 2;
  queue.changed();
  expect(await after(60_000)).toEqual(['a@0', 'a@1000']);
});

it('lists once for a burst of changes, and not at all while nothing changes', async () => {
  const { queue, tasks, after } = scene({ key: 'a' });
  for (let change = 0; change < 50; change++) await after(1).then(() => queue.changed());
  await after(3_600_000);
  expect(tasks).toHaveBeenCalledTimes(2);
});

it('runs no more tasks at once than it has workers, and reads each only when its turn comes', async () => {
  const { listed, after } = scene(...['a', 'b', 'c', 'd'].map((key) => ({ key, takes: 50 })));
  await after(10);
  listed.pop();
  expect(await after(1000)).toEqual(['a@0', 'b@0', 'c@50']);
});

it('runs a key that changed while it ran again, but only afterwards', async () => {
  const { queue, listed, after } = scene({ key: 'a', version: 1, takes: 500 });
  await after(10);
  listed[0].version = 2;
  queue.changed();
  expect(await after(5000)).toEqual(['a@0', 'a@500']);
});

it('backs off from a failure whatever else changes, and starts anew with a new version', async () => {
  const { queue, listed, after } = scene({ key: 'a', version: 1, result: 'failed' });
  await after(1500);
  queue.changed();
  await after(2000);
  listed[0].version = 2;
  queue.changed();
  expect(await after(1500)).toEqual(['a@0', 'a@1000', 'a@3000', 'a@3500', 'a@4500']);
});

it('tries a skipped task at the next change', async () => {
  const { queue, after } = scene({ key: 'a', result: 'skipped' });
  await after(5000);
  queue.changed();
  expect(await after(5000)).toEqual(['a@0', 'a@5000']);
});

it('counts a delay from when the key was listed without a break, whatever its version', async () => {
  const { queue, listed, after } = scene({ key: 'a', version: 1, delay: 1000 }, { key: 'b', delay: 1000 });
  await after(300);
  listed[0].version = 2;
  const b = listed.pop();
  queue.changed();
  await after(300);
  expect([queue.has('a'), queue.has('b')]).toEqual([true, false]);
  listed.push(b);
  queue.changed();
  expect(await after(5000)).toEqual(['a@1000', 'b@1600']);
});

it('drains what was listed after the running tasks began', async () => {
  const { queue, listed, after } = scene({ key: 'a', takes: 20 });
  await after(10);
  listed.push({ key: 'b', takes: 20 });
  const drained = vi.fn();
  void queue.drain().then(drained);
  await after(25);
  expect(drained).not.toHaveBeenCalled();
  expect([await after(10), drained.mock.calls.length]).toEqual([['a@0', 'b@20'], 1]);
});

it('starts nothing once leadership is lost', async () => {
  const { context, after } = scene(...['a', 'b', 'c'].map((key) => ({ key, takes: 50, result: 'failed' })));
  let isLeader = true;
  context.held = () => isLeader;
  await after(10);
  isLeader = false;
  expect(await after(60_000)).toEqual(['a@0', 'b@0']);
});

it('reports a task that throws, retries it and runs the others', async () => {
  const { context, after } = scene({ key: 'a', result: new Error('bug') }, { key: 'b' }, { key: 'c' });
  expect(await after(1500)).toEqual(['a@0', 'b@0', 'c@0', 'a@1000']);
  expect(context.metrics.breaches.inc).toHaveBeenCalledTimes(2);
});

it('reports a listing that throws, and lists again after a pause', async () => {
  const { tasks, context, after } = scene({ key: 'a' });
  const err = new Error('bug');
  tasks.mockImplementationOnce(() => {
    throw err;
  });
  expect(await after(60_000)).toEqual(['a@10000']);
  expect(context.log.error.mock.calls).toEqual([[{ err }, 'work failed, and will start again']]);
});
