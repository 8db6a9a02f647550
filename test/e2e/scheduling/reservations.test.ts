import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { isBound, node, nodes, pod } from '../harness/index.js';
import { trapBindings } from './binding-trap.js';
import { eventually, on, useStage } from './stage.js';
import { LONGEST_LIFE, withStream } from './workloads.js';

const stage = await useStage();
const { cluster } = stage;

const AFTER = 2000;
/** The last small pod's start and end, and the big pod's release and binding, are each a write on a busy machine. */
const WRITES = 2000;

const changes = (change: string) => stage.bobbin.metric('bobbin_reservations_total', { change });

/** Submits the pod once the stream has filled that many CPUs, and gives how long it waited. */
async function waitOf(big: any, filled: number): Promise<number> {
  await eventually(() => stage.history.peak('small')).toBe(filled);
  await cluster.create(big);
  const submitted = Date.now();
  await eventually(() => stage.history.bindings('big')).toHaveLength(1);
  return stage.history.bindings('big')[0].at - submitted;
}

describe('an 8-CPU pod, on four nodes of 8 CPUs that a stream of 1-CPU pods keeps full,', () => {
  const queues = [{ name: 'a' }, { name: 'b' }];
  const stream = { queue: 'a', backlog: 12 };

  it.for([
    ["the stream's queue", 'a'],
    ['another queue', 'b'],
  ])("starts within reservations.after and two small pods' lives, from %s", async ([, queue], { annotate }) => {
    await stage.open({ nodes: nodes('node', 4), config: { queues } });
    await withStream(stage, stream, async () => {
      const waited = await waitOf(pod('big', { queue, cpu: 8 }), 32);
      await annotate(`waited ${waited} ms`);
      // One life for the pods that it finds on its node, and one for those that are backfilled there on an estimate.
      expect(waited).toBeLessThan(AFTER + 2 * LONGEST_LIFE + WRITES);
    });
    expect(await changes('fulfilled')).toBeGreaterThanOrEqual(1);
  });

  it('starves with reservations off', async ({ annotate }) => {
    await stage.open({ nodes: nodes('node', 4), config: { queues, reservations: { enabled: false } } });
    await withStream(stage, stream, async () => {
      await eventually(() => stage.history.peak('small')).toBe(32);
      const [big] = await cluster.create(pod('big', { queue: 'b', cpu: 8 }));
      const before = stage.history.bindings('small').length;
      await sleep(2 * (AFTER + LONGEST_LIFE + WRITES));
      const overtakers = stage.history.bindings('small').length - before;
      await annotate(`overtaken by ${overtakers} pods`);
      expect(isBound(await cluster.api.get(big))).toBe(false);
      expect(overtakers).toBeGreaterThan(64);
    });
    expect(await changes('made')).toBe(0);
  });
});

describe("a pod as large as its queue's max", () => {
  it('is not starved by the small pods of that queue', async () => {
    await stage.open({ nodes: nodes('node', 2), config: { queues: [{ name: 'a', max: { cpu: 6 } }] } });
    await withStream(stage, { queue: 'a', backlog: 2 }, async () => {
      expect(await waitOf(pod('big', { queue: 'a', cpu: 6 }), 6)).toBeLessThan(AFTER + LONGEST_LIFE + WRITES);
    });
  });
});

describe("an application whose reservation takes it to its queue's max", () => {
  const config = { reservations: { after: '200ms' }, queues: [{ name: 'a', max: { cpu: 8 } }, { name: 'b' }] };
  const member = { queue: 'a', app: 'solver' };

  /** node-0 is the nearer to fitting the big pod, but it is node-1 that will have room first. */
  async function reserveAtTheLimit() {
    await stage.open({ nodes: nodes('node', 2), config });
    await stage.place(pod('stays', { queue: 'b', cpu: 5, ...on('node-0') }));
    const halves = [];
    for (const name of ['x', 'y']) halves.push(await stage.place(pod(name, { queue: 'b', cpu: 4, ...on('node-1') })));
    const [big] = await cluster.create(pod('big', { ...member, cpu: 8 }));
    expect((await stage.waitsFor(big, 'reserved')).details.node).toBe('node-0');
    expect(await stage.gauge('reserved', 'root.a')).toBe(8);
    expect(await stage.gauge('headroom', 'root.a')).toBe(0);
    return { big, halves };
  }

  it('trades it for room on another node', async () => {
    const { big, halves } = await reserveAtTheLimit();
    await cluster.delete(halves);
    expect(await stage.nodeOf(big)).toBe('node-1');
    expect(await changes('traded')).toBe(1);
    expect(await stage.gauge('reserved', 'root.a')).toBe(0);
    expect(await stage.gauge('allocated', 'root.a')).toBe(8);
    await stage.place(pod('after', { queue: 'b', cpu: 3, ...on('node-0') }));
  });

  it('trades it for a smaller pod too, and is credited with it only once', async () => {
    const { halves } = await reserveAtTheLimit();
    await cluster.create(pod('half', { ...member, cpu: 4 }));
    await stage.hasWaiting(2);
    await cluster.finish(halves[0]);
    expect(await stage.nodeOf(pod('half'))).toBe('node-1');
    expect(await changes('traded')).toBe(1);

    await cluster.finish(halves[1]);
    await cluster.finish(pod('stays'));
    await stage.waitsFor(pod('big'), 'queue-max');
    await stage.settlesAt('big', 0);
    expect(await stage.gauge('allocated', 'root.a')).toBe(4);
    await cluster.finish(pod('half'));
    await stage.whenBound(pod('big'));
  });
});

describe('a reserved node', () => {
  it('takes no small pod, and is usable again after its owner fails to bind and is deleted', async () => {
    const config = { reservations: { after: '200ms' }, queues: [{ name: 'a' }] };
    await stage.open({ nodes: [node('node')], config });
    const traps = await trapBindings(cluster);
    const holder = await stage.place(pod('holder', { queue: 'a', cpu: 4 }));
    const [big] = await cluster.create(pod('big', { queue: 'a', cpu: 8 }));
    await stage.waitsFor(big, 'reserved');
    const [small] = await cluster.create(pod('small', { queue: 'a' }));
    expect((await stage.waitsFor(small, 'no-room')).message).toContain('1 reserved for other pods');
    await stage.settlesAt('small', 0);
    await cluster.delete(small);

    traps.push(...Array(20).fill(() => 403));
    await cluster.finish(holder);
    await eventually(() => stage.bobbin.metric('bobbin_binds_total', { result: 'refused' })).toBeGreaterThan(0);
    await cluster.delete(big);
    traps.length = 0;
    await stage.place(pod('another', { queue: 'a', cpu: 8 }));
    expect(await stage.gauge('reserved', 'root.a')).toBe(0);
  });
});
