import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { node, pod, pods } from '../harness/index.js';
import { eventually, useStage } from '../scheduling/stage.js';
import { replicaSet } from '../scheduling/workloads.js';

const stage = await useStage({ controllerManager: true });
const { cluster } = stage;

const reclaim = { enabled: true, grace: '200ms' };
const halves = ['a', 'b'].map((name) => ({ name, capacity: '50%' }));

describe('reclaim', () => {
  it('splits the cluster between two elastic gangs, and then evicts no more', async () => {
    await stage.open({ nodes: [node('node', { cpu: 6 })], config: { reclaim, queues: halves } });
    await cluster.create(replicaSet('left', 6, { queue: 'a', gangSize: 2 }));
    await cluster.bound('left', 6);
    await cluster.create(replicaSet('right', 6, { queue: 'b', gangSize: 2 }));
    await stage.settlesAt('right', 3);
    await sleep(1500);
    expect(await stage.running('left')).toHaveLength(3);
    expect(stage.history.removals()).toHaveLength(3);
  });

  it("takes back a parent's guarantee for a leaf that is past its own", async () => {
    const leaves = ['busy', 'idle'].map((name) => ({ name, capacity: '50%' }));
    const queues = [
      { name: 'parent', capacity: '100%', queues: leaves },
      { name: 'outside', capacity: '0%' },
    ];
    await stage.open({ nodes: [node('node', { cpu: 8 })], config: { reclaim, queues } });
    await stage.place(pod('borrower', { queue: 'outside', cpu: 6 }));
    await stage.place(pod('claimant', { queue: 'busy', cpu: 6 }));
    expect(await stage.running()).toEqual(['claimant']);
  });

  it('leaves a gang whole while its disruption budget would let only half go, and takes it once all may', async () => {
    await stage.open({ nodes: [node('node', { cpu: 4 })], config: { reclaim, queues: halves } });
    const labels = { gang: 'g' };
    await cluster.create(pods('member', 4, { queue: 'a', app: 'g', gangSize: 4, labels }));
    const [budget] = await cluster.create({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: 'half', namespace: 'default' },
      spec: { minAvailable: 2, selector: { matchLabels: labels } },
    });
    await eventually(async () => (await cluster.api.get(budget)).status.disruptionsAllowed).toBe(2);

    const [claimant] = await cluster.create(pod('claimant', { queue: 'b', cpu: 2 }));
    await stage.hasWaiting(1);
    await sleep(2000);
    expect(stage.history.removals()).toEqual([]);

    await cluster.api.patch(budget, { spec: { minAvailable: 0 } });
    await stage.whenBound(claimant);
    await stage.settlesAt('member', 0);
  });
});
