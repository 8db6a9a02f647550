import { describe, expect, it } from 'vitest';
import { holdsRoom, node, nodes, pathOf, pod } from '../harness/index.js';
import { eventually, on, useStage } from './stage.js';
import { job } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;
const { api } = cluster;

const queues = [{ name: 'a' }, { name: 'b' }];
const setStatus = (one, status) => api.patch(`${pathOf(one)}/status`, { status });
const wait = (one, waiting) =>
  setStatus(one, { containerStatuses: [{ name: 'main', image: 'pause', state: { waiting } }] });
/** The stand-in kubelet leaves these pods to the test. */
const leaving = (picks) => ({ startAfter: (one) => (picks(one) ? Infinity : 0) });

describe("a Job's gang", () => {
  it('with a wrong image gives its room back, is told why, and does not fail; one with a slow image stays', async () => {
    const config = { queues, jobs: { startTimeout: '4s' }, reclaim: { grace: '0' } };
    const kubelet = leaving(({ metadata }) => !metadata.name.startsWith('next'));
    await stage.open({ nodes: nodes('node', 3), config, kubelet });
    const [bad] = await cluster.create(
      job('bad', 2, { queue: 'a', gangSize: 2, cpu: 8 }, { backoffLimit: 0 }),
      job('slow', 1, { queue: 'a', cpu: 8 }),
    );
    const [members, [slow]] = [await cluster.bound('bad', 2), await cluster.bound('slow', 1)];
    await cluster.create(job('next', 2, { queue: 'a', cpu: 8 }));
    await wait(slow, { reason: 'ContainerCreating' });
    const error = { reason: 'ImagePullBackOff', message: 'Back-off pulling image "trian:1"' };
    for (const member of members) await wait(member, error);

    const app = async () => (await stage.bobbin.status('/apps')).items.find(({ name }) => name.startsWith('job/bad'));
    await eventually(app).toMatchObject({ gang: { state: 'failing' }, failing: { pods: 2, ...error } });
    expect(await stage.bobbin.metric('bobbin_pods_failing_to_start')).toBe(2);

    await stage.settlesAt('next', 2);
    expect((await stage.event(bad, 'PodsCannotStart')).message).toContain(error.message);
    expect((await stage.event(bad, 'PodEvicted')).message).toContain(error.message);
    expect(await stage.bobbin.metric('bobbin_evictions_total', { reason: 'start-failed' })).toBe(2);
    await eventually(() => cluster.pods('bad')).toHaveLength(2);
    const { spec, status } = await api.get(bad);
    expect([spec.suspend, status.failed, status.conditions]).toEqual([false, undefined, undefined]);
    expect(stage.history.removals('slow')).toEqual([]);
  });

  it('whose required rack loses a node starts again in another, with reclaim off', async () => {
    const rack = (name) => nodes(name, 2, { labels: { rack: name } });
    const config = { queues, gangs: { timeout: '2s' }, reclaim: { grace: '0' } };
    await stage.open({ nodes: [...rack('x'), ...rack('y')], config });
    const member = { queue: 'a', gangSize: 2, cpu: 8, annotations: { 'bobbin.io/topology-required': 'rack' } };
    const [train] = await cluster.create(job('train', 2, member, { backoffLimit: 1 }));
    const [lost] = await cluster.bound('train', 2);
    await cluster.delete(node(lost.spec.nodeName));
    await cluster.finish(lost, 'Failed');

    const other = lost.spec.nodeName.startsWith('x') ? 'y' : 'x';
    const racks = async () => (await cluster.pods('train')).filter(holdsRoom).map(({ spec }) => spec.nodeName[0]);
    await eventually(racks).toEqual([other, other]);
    expect((await api.get(train)).status.failed).toBe(1);
  });
});

describe('a node whose kubelet fails every pod', () => {
  it("gets neither the replacement, nor another tenant's pod while other nodes have room", async () => {
    const kubelet = leaving(({ spec }) => spec.nodeName === 'broken');
    await stage.open({ nodes: [node('broken'), ...nodes('node', 2)], config: { queues }, kubelet });
    for (const name of ['node-0', 'node-1']) await stage.place(pod(`on-${name}`, { queue: 'a', ...on(name) }));
    await cluster.create(job('train', 1, { queue: 'a' }));
    const [first] = await cluster.bound('train', 1);
    await setStatus(first, { phase: 'Failed', reason: 'UnexpectedAdmissionError' });
    await eventually(() => stage.bobbin.metric('bobbin_kubelet_refusals_total')).toBe(1);

    const other = await stage.place(pod('other', { namespace: 'other', queue: 'b' }));
    await eventually(() => stage.history.bindings('train')).toHaveLength(2);
    const nodesUsed = [first.spec.nodeName, other.spec.nodeName, stage.history.bindings('train')[1].node];
    expect(nodesUsed.map((name) => name === 'broken')).toEqual([true, false, false]);
  });
});
