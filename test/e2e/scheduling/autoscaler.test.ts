import { describe, expect, it } from 'vitest';
import { isBound, isGated, node, pods } from '../harness/index.js';
import { eventually, useStage } from './stage.js';

const GPU = 'nvidia.com/gpu';
const stage = await useStage();
const { cluster } = stage;

const isUnschedulable = (one: any) =>
  !isBound(one) && one.status.conditions?.some(({ reason }: any) => reason === 'Unschedulable');

/** Stands in for an autoscaler whose nodes hold one pod each: it adds one node if some pod has none to go to. */
async function scan(bought: string[]): Promise<boolean> {
  const all = await cluster.pods('');
  if (all.filter((one) => isBound(one) || isUnschedulable(one)).length <= bought.length) return false;
  bought.push(`gpu-${bought.length}`);
  await cluster.create(node(bought.at(-1)!, { cpu: 16, resources: { [GPU]: 8 } }));
  return true;
}

describe('from zero GPU nodes', () => {
  it('the nodes that are bought go to the gang that they were bought for', async () => {
    await stage.open({ nodes: [node('cpu')], config: { queues: [{ name: 'ml', max: { [GPU]: 32 } }] } });
    await cluster.create(pods('gang', 4, { queue: 'ml', app: 'gang', gangSize: 4, cpu: 8, resources: { [GPU]: 8 } }));
    await eventually(async () => (await cluster.pods('gang')).filter(isUnschedulable)).toHaveLength(4);
    const [single] = await cluster.create(pods('single', 4, { queue: 'ml', cpu: 4, resources: { [GPU]: 8 } }));
    await stage.event(single, 'Waiting');

    const bought: string[] = [];
    for (const members of [1, 2, 3]) {
      expect(await scan(bought)).toBe(true);
      await eventually(() => stage.gauge('reserved', 'root.ml')).toBe(8 * members);
    }
    expect(await scan(bought)).toBe(true);
    await stage.settlesAt('gang', 4);
    expect(await scan(bought)).toBe(false);
    expect((await cluster.pods('single')).filter(isGated)).toHaveLength(4);
  });

  it('a max of 100% grows with the nodes', async () => {
    await stage.open({ nodes: [node('cpu')], config: { queues: [{ name: 'ml', max: '100%' }] } });
    await cluster.create(pods('gang', 2, { queue: 'ml', app: 'gang', gangSize: 2, resources: { [GPU]: 8 } }));
    const bought: string[] = [];
    await eventually(async () => (await scan(bought), bought)).toHaveLength(2);
    await stage.settlesAt('gang', 2);
  });
});
