import { describe, expect, it } from 'vitest';
import { NAMESPACE, node, nodes, pathOf, pod, pods } from '../harness/index.js';
import { eventually, useStage } from './stage.js';
import { daemonSet, priorityClass, replicaSet } from './workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

describe('a pod that stays Terminating on an unreachable node', () => {
  it("stops counting against its queue's max after its grace, so that its replacement starts", async () => {
    const config = { queues: [{ name: 'a', max: { cpu: 4 } }] };
    await stage.open({ nodes: nodes('node', 2), config, kubelet: { removeAfter: () => Infinity } });
    await cluster.create(replicaSet('web', 1, { queue: 'a', cpu: 4 }));
    const [lost] = await cluster.bound('web', 1);
    const taints = [{ key: 'node.kubernetes.io/unreachable', effect: 'NoSchedule' }];
    await cluster.api.patch(node(lost.spec.nodeName), { spec: { taints } });
    await cluster.api.delete(lost, { gracePeriodSeconds: 3 });
    const graceEnds = Date.parse((await cluster.api.get(lost)).metadata.deletionTimestamp);

    await eventually(() => stage.history.bindings('web')).toHaveLength(2);
    expect(stage.history.bindings('web')[1].at).toBeGreaterThanOrEqual(graceEnds);
    expect([await stage.running('web'), await stage.gauge('allocated', 'root.a')]).toMatchObject([{ length: 2 }, 4]);
    await cluster.delete(replicaSet('web', 1, {}), lost);
  });
});

describe('waiting pods with anti-affinity over a label that all nodes share', () => {
  it("keep no other queue's pods off the idle cluster", async () => {
    const queues = [
      { name: 'small', capacity: '1%' },
      { name: 'batch', capacity: '99%' },
    ];
    const labels = { 'kubernetes.io/os': 'linux' };
    await stage.open({ nodes: nodes('node', 10, { cpu: 32, labels }), config: { queues, reclaim: { enabled: true } } });
    const batch = { queue: 'batch', labels: { app: 'batch' } };
    await stage.place(pod('first', batch));
    const term = {
      labelSelector: { matchLabels: batch.labels },
      namespaceSelector: {},
      topologyKey: 'kubernetes.io/os',
    };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const picky = await cluster.create(
      pods('picky', 5, { namespace: 'small', queue: 'small', cpu: '100m', spec: { affinity } }),
    );
    await stage.waitsFor(picky[0], 'reserved');

    await cluster.create(pods('next', 20, batch));
    await stage.settlesAt('next', 20);
    expect([await stage.running('picky'), stage.history.removals()]).toEqual([[], []]);
  });
});

describe('beside a default scheduler', () => {
  const config = { queues: [{ name: 'a' }] };

  /** Bobbin runs as a process here, so its Deployment's pods would only take the node's room. */
  async function runDefaultScheduler() {
    await cluster.api.delete(`/apis/apps/v1/namespaces/${NAMESPACE}/deployments`);
    await eventually(() => cluster.api.list(`/api/v1/namespaces/${NAMESPACE}/pods`)).toEqual([]);
    await cluster.runStockScheduler();
  }

  it('the room that it clears by preemption goes to its pod, not to the replacements of the victims', async () => {
    // The first victim leaves long before the second, so that half of the room lies free meanwhile.
    let removed = 0;
    await stage.open({
      nodes: [node('node', { cpu: 4 })],
      config,
      kubelet: { removeAfter: () => (removed++ % 2) * 2000 },
    });
    await runDefaultScheduler();
    await cluster.api.apply(priorityClass('urgent', 1000));
    await cluster.create(replicaSet('batch', 6, { queue: 'a' }));
    await stage.settlesAt('batch', 4);

    await stage.place(pod('service', { cpu: 2, spec: { priorityClassName: 'urgent' } }));
    await stage.settlesAt('batch', 2);
    expect([stage.history.removals().length, stage.history.bindings('batch').length]).toEqual([2, 4]);
  });

  it("a DaemonSet's waiting pod gets the room that frees on its node", async () => {
    await stage.open({ nodes: [node('node', { cpu: 4 })], config });
    await runDefaultScheduler();
    await cluster.create(pods('batch', 8, { queue: 'a' }));
    const running = await cluster.bound('batch', 4);
    await cluster.create(daemonSet('agent', { cpu: 2 }));
    await eventually(async () => (await cluster.pods('agent'))[0]?.status.conditions?.[0].reason).toBe('Unschedulable');

    await cluster.delete(running[0]);
    await stage.settlesAt('batch', 3);
    await cluster.delete(running[1]);
    await stage.settlesAt('agent', 1);
    expect(stage.history.bindings('batch')).toHaveLength(4);
  });
});

describe("kube-scheduler's own nomination of a pod that has no grant", () => {
  it('is cleared', async () => {
    await stage.open({ nodes: [node('node', { cpu: 1 })], config: { queues: [{ name: 'a' }] } });
    await stage.place(pod('first', { queue: 'a' }));
    const [waiting] = await cluster.create(pod('waiting', { queue: 'a' }));
    const nominated = await cluster.api.patch(`${pathOf(waiting)}/status?fieldManager=kube-scheduler`, {
      status: { nominatedNodeName: 'node' },
    });
    expect(nominated.status.nominatedNodeName).toBe('node');
    await eventually(async () => (await cluster.api.get(waiting)).status.nominatedNodeName).toBeUndefined();
  });
});
