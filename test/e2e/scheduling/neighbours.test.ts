import { describe, expect, it } from 'vitest';
import { node, nodes } from '../harness/index.js';
import { eventually, useStage } from './stage.js';
import { replicaSet } from './workloads.js';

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
