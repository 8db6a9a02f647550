import { describe, expect, it } from 'vitest';
import { isBound, isGated, node, nodes, pod, pods, until } from '../harness/index.js';
import { withDisk } from '../harness/storage.js';
import { eventually, namesOf, useStage } from './stage.js';

const stage = await useStage();
const { cluster } = stage;

const scheduling = (one: any) => one.status.conditions?.find(({ type }: any) => type === 'PodScheduled');
const verdictOn = async (one: any) => scheduling(await cluster.api.get(one));

/** What a node autoscaler buys nodes for. */
async function unschedulable(prefix: string): Promise<any[]> {
  return (await cluster.pods(prefix)).filter((one) => scheduling(one)?.reason === 'Unschedulable');
}

describe('a waiting pod', () => {
  it('is told why within ten seconds, though it is gated', async () => {
    await stage.open({ nodes: [node('node')], config: { queues: [{ name: 'a', max: { cpu: 2 } }] } });
    await stage.place(pod('holder', { queue: 'a', cpu: 2 }));
    const submitted = Date.now();
    const [waiter] = await cluster.create(pod('waiter', { queue: 'a' }));
    const { message } = await stage.event(waiter, 'Waiting');
    expect(Date.now() - submitted).toBeLessThan(10_000);
    expect(message).toContain('queue root.a is at its max: cpu 2 of 2 in use, this pod asks for 1');
    expect(isGated(await cluster.api.get(waiter))).toBe(true);
    expect(await stage.bobbin.metric('bobbin_waiting_pods', { queue: 'root.a', reason: 'queue-max' })).toBe(1);
  });

  it('holds up nobody when kube-scheduler cannot place it, and starts once it can', async () => {
    const config = { grants: { lapseAfter: '2s', backoff: '2s' }, queues: [{ name: 'a', max: { cpu: 1 } }] };
    await stage.open({ nodes: [node('node')], config });
    const [holder] = await cluster.create(withDisk(pod('holder', { spec: { nodeName: 'node' } })));
    const [stuck, next] = await cluster.create(withDisk(pod('stuck', { queue: 'a' })), pod('next', { queue: 'a' }));
    await stage.whenBound(next);
    expect(await stage.bobbin.metric('bobbin_grants_lapsed_total')).toBeGreaterThanOrEqual(1);
    expect(await stage.gauge('allocated', 'root.a')).toBe(1);

    await cluster.finish(holder);
    await stage.waitsFor(stuck, 'queue-max');
    await cluster.finish(next);
    await stage.whenBound(stuck);
    expect(stage.history.peak()).toBe(2);
  });

  it('keeps its verdict, at no write, when it is offered room that another has been granted', async () => {
    await stage.open({ nodes: [node('node', { cpu: 1 })], config: { queues: [{ name: 'a' }] } });
    const holder = await stage.place(pod('holder', { queue: 'a' }));
    const [shown] = await cluster.create(pod('shown', { queue: 'a' }));
    await eventually(async () => (await verdictOn(shown))?.message).toContain('1 Insufficient cpu');
    // A pod that kube-scheduler will never place holds the grant, so the other is sure to be offered its room.
    await cluster.create(withDisk(pod('disk', { cpu: 0, spec: { nodeName: 'node' } })));
    await cluster.create({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'up' },
      value: 9,
    });
    const urgent = withDisk(pod('first', { queue: 'a', spec: { priorityClassName: 'up' } }));
    const [first] = await until('admission to know the class', () => cluster.create(urgent));
    await stage.waitsFor(first, 'reserved');
    const verdicts = new Set<string>();
    const stop = await cluster.api.watch(
      '/api/v1/namespaces/default/pods?fieldSelector=metadata.name=shown',
      (_, object) => {
        if (!isBound(object)) verdicts.add(scheduling(object).message);
      },
    );
    // kube-scheduler must not see the end before Bobbin does, or there is no grant yet when it offers the room.
    const { scheduler } = await stage.bobbin.leader();
    scheduler.pause();
    await cluster.finish(holder);
    await eventually(() => stage.bobbin.status('/pods/default/first')).toMatchObject({ state: 'granted' });
    scheduler.resume();
    await stage.whenBound(shown);
    stop();
    expect(await stage.bobbin.metric('bobbin_refusals_total', { reason: 'no-room' })).toBeGreaterThan(0);
    expect([...verdicts]).toEqual([expect.stringContaining('1 Insufficient cpu')]);
  });

  it("is no demand while it carries another controller's gate", async () => {
    await stage.open({ nodes: [node('node')], config: { queues: [{ name: 'a', max: { cpu: 1 } }] } });
    const spec = { schedulingGates: [{ name: 'example.com/approval' }] };
    const [held] = await cluster.create(pod('held', { queue: 'a', spec }));
    await cluster.finish(await stage.place(pod('later', { queue: 'a' })));
    await stage.waitsFor(held, 'foreign-gate');
    await cluster.api.patch(held, [{ op: 'remove', path: '/spec/schedulingGates/0' }], 'json');
    await stage.whenBound(held);
  });
});

describe('an autoscaler', () => {
  it("sees the pods that lack only a node, up to their queue's max, and none that a limit holds", async () => {
    const queues = [
      { name: 'growing', max: { cpu: 5 } },
      { name: 'capped', max: { cpu: 1 } },
    ];
    await stage.open({ nodes: [node('node-0', { cpu: 3 })], config: { queues } });
    await cluster.create(pods('capped', 4, { queue: 'capped' }));
    await cluster.bound('capped', 1);
    await cluster.create(pods('growing', 8, { queue: 'growing' }));
    await eventually(() => unschedulable('growing')).toHaveLength(3);
    await stage.settlesAt('growing', 2);
    expect((await cluster.pods('growing')).filter(isGated)).toHaveLength(3);
    expect((await cluster.pods('capped')).filter(isGated)).toHaveLength(3);

    await cluster.create(node('node-1'));
    await stage.settlesAt('growing', 5);
    expect(await unschedulable('')).toEqual([]);
  });

  it('sees a pod for a node group that is at zero, given clusterSize', async () => {
    const config = {
      clusterSize: { cpu: 64, memory: '256Gi', 'nvidia.com/gpu': 8 },
      queues: [{ name: 'ml', max: '50%' }],
    };
    await stage.open({ nodes: [node('cpu')], config });
    await cluster.create(pods('train', 3, { queue: 'ml', resources: { 'nvidia.com/gpu': 2 } }));
    await eventually(() => unschedulable('train')).toHaveLength(2);

    await cluster.create(node('gpu', { resources: { 'nvidia.com/gpu': 8 } }));
    await stage.settlesAt('train', 2);
    expect((await cluster.pods('train')).filter(isGated)).toHaveLength(1);
  });
});

describe('without the webhook', () => {
  const spec = { schedulerName: 'bobbin' };

  it('order and limits hold, and kube-scheduler shows the reason', async () => {
    const config = { defaultQueue: 'a', queues: [{ name: 'a', max: { cpu: 1 } }] };
    await stage.open({ webhook: false, nodes: nodes('node', 2), config });
    const holder = await stage.place(pod('holder', { spec }));
    const waiters = await cluster.create(pods('p', 5, { queue: 'a', life: 50, spec }));
    expect(waiters.filter(isGated)).toEqual([]);
    for (const waiter of waiters) {
      await eventually(async () => (await verdictOn(waiter))?.message).toContain('queue root.a is at its max');
    }
    expect(await stage.bobbin.metric('bobbin_refusals_total', { reason: 'queue-max' })).toBeGreaterThanOrEqual(5);

    await cluster.finish(holder);
    await eventually(() => stage.history.bindings('p')).toHaveLength(5);
    expect(namesOf(stage.history.bindings('p'))).toEqual(namesOf(waiters));
    expect(stage.history.peak()).toBe(1);
  });

  it('a pod that the webhook would refuse waits with that reason, until its queue is added', async () => {
    await stage.open({ webhook: false, nodes: [node('node')], config: { queues: [{ name: 'a' }] } });
    const [lost, bad] = await cluster.create(
      pod('lost', { queue: 'b', spec }),
      pod('bad', { queue: 'a', gangSize: 0, spec }),
    );
    await eventually(async () => (await verdictOn(lost))?.message).toMatch(/"b" does not exist; valid queues: .*a/);
    await eventually(async () => (await verdictOn(bad))?.message).toContain('bobbin.io/gang-size cannot be "0"');

    await stage.bobbin.configure({ queues: [{ name: 'a' }, { name: 'b' }] });
    await stage.whenBound(lost);
    expect(isBound(await cluster.api.get(bad))).toBe(false);
  });
});
