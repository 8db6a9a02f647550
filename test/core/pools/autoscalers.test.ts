import { describe, expect, it } from 'vitest';
import type { NodeSpec } from '../../../src/core/values/node-spec.js';
import { purchasesFor } from '../../../src/kube-scheduler/autoscaler.js';
import { avoiding, cpus, GPU, hostOf, nodeOf, type Overrides, percent, ZONE } from '../builders.js';
import { Rig } from '../rig.js';
import { gpus, inPool, MINUTE, poolNode } from './setups.js';

const SCAN = 10_000;
const GPUS = (count: number) => ({ amounts: { [GPU]: count } });
const capped = (count: number, rest = {}) => ({ queues: [{ name: 'q', max: GPUS(count), ...rest }] });
const gang = (size: number, rest = {}) => ({ gangSize: size, ...rest });

/** A cluster with one CPU node, and an autoscaler for the pool `gpu`, whose nodes come `gap` apart. */
function scaling(overrides: Overrides, { gap = 30_000, most = 100, delivered = Infinity, nodes = 0 } = {}) {
  const present = Array.from({ length: nodes }, (_, index) => poolNode(`gpu-${index}`));
  const rig = new Rig(overrides, [nodeOf('cpu-0', 8, { labels: { pool: 'cpu' } }), ...present]);
  rig.retries = true;
  const bought: NodeSpec[] = [];
  let [came, nextAt] = [0, 0];
  const scan = () => {
    const pods = [...rig.pods.values()];
    const sight = {
      nodes: [...rig.nodes.values(), ...bought.slice(came)],
      placed: pods.flatMap((spec) => (spec.nodeName ? [{ spec, node: spec.nodeName }] : [])),
      unschedulable: pods.filter((pod) => !pod.gated && !pod.nodeName),
    };
    if (came === bought.length) nextAt = rig.now + gap;
    const group = (index: number) => (index < most ? poolNode(`gpu-${index}`) : undefined);
    bought.push(...purchasesFor(sight, [group], [nodes + bought.length]).map(({ node }) => node));
  };
  const run = (duration: number) => {
    for (const until = rig.now + duration; rig.now < until; rig.run(SCAN)) {
      scan();
      for (; came < Math.min(bought.length, delivered) && rig.now >= nextAt; nextAt += gap) {
        // A node registers tainted and with no devices.
        const node = bought[came++];
        rig.setNode({ ...node, allocatable: { ...node.allocatable, [GPU]: 0 } });
        rig.run().setNode(node);
      }
    }
  };
  const shown = (prefix = '') =>
    [...rig.pods.values()].filter((pod) => !pod.gated && !pod.nodeName && pod.name.startsWith(prefix)).length;
  return { rig, bought, run, shown };
}

describe.each([0, 10_000, 5 * MINUTE])('nodes that come %d ms apart', (gap) => {
  it.each([
    ['pods of its shape', gpus(8), {}],
    ['pods of another shape', gpus(8, 4), {}],
    ['small pods', gpus(1), {}],
    ['pods in a partition that has no node yet', gpus(8, 4), { partitionLabel: 'pool' }],
  ])('go to the gang that they were bought for, and not to later %s', (_, size, settings) => {
    const { rig, bought, run } = scaling({ ...capped(32), ...settings }, { gap });
    rig.addMany('gang', 4, gpus(8), gang(4, inPool('gpu'))).run(1000);
    for (const index of [0, 1, 2, 3]) rig.add(`single-${index}`, size, inPool('gpu'));
    run(25 * MINUTE);
    expect([bought.length, rig.bound('gang').length, rig.bound('single').length]).toEqual([4, 4, 0]);
  });

  it('go to the gang with reclaim on, though a gated pod is within its guarantee', () => {
    const queues = [{ name: 'org', max: GPUS(32), queues: [{ name: 'a' }, { name: 'b' }] }];
    const { rig, bought, run } = scaling({ queues, reclaim: { enabled: true } }, { gap });
    rig
      .addMany('gang', 4, gpus(8), gang(4, { queue: 'a' }))
      .run(3000)
      .add('single', gpus(8), { queue: 'b' });
    run(25 * MINUTE);
    expect([bought.length, rig.names('bind').slice(0, 4).sort()]).toEqual([
      4,
      ['gang-0', 'gang-1', 'gang-2', 'gang-3'],
    ]);
  });

  it('go to the gang first where the pool, and no max, is the limit', () => {
    const { rig, run } = scaling({}, { gap, most: 4 });
    rig.addMany('gang', 4, gpus(8), gang(4)).run(1000).addMany('small', 8, gpus(1));
    run(25 * MINUTE);
    expect([rig.bound('gang').length, rig.bound('small').length]).toEqual([4, 0]);
  });

  it('go to a gang whose reservation waits for services', () => {
    const { rig, run } = scaling({}, { gap, most: 8, nodes: 4 });
    rig.addMany('service', 4, gpus(8), { service: 'kept' }).run(1000);
    rig.addMany('gang', 4, gpus(8), gang(4)).run(5000).addMany('small', 8, gpus(1));
    run(25 * MINUTE);
    expect([rig.bound('gang').length, rig.bound('small').length]).toEqual([4, 0]);
  });

  it('go to the pods that were shown, though a fair queue would serve others', () => {
    const { rig, bought, run, shown } = scaling(capped(32, { policy: 'fair' }), { gap });
    rig.addMany('first', 4, gpus(8)).run(3000).addMany('second', 4, gpus(8));
    run(25 * MINUTE);
    expect([bought.length, rig.bound('first').length, shown()]).toEqual([4, 4, 0]);
  });

  it('serve two gangs one after the other', () => {
    const { rig, bought, run } = scaling({ queues: [{ name: 'q' }, { name: 'r' }] }, { gap, most: 6 });
    rig.addMany('a', 4, gpus(8), gang(4)).run(1000);
    rig.addMany('b', 4, gpus(8), gang(4, { queue: 'r' }));
    run(35 * MINUTE);
    expect([bought.length, rig.bound('a').length]).toEqual([6, 4]);
    rig.remove(...rig.bound('a'));
    run(MINUTE);
    expect(rig.bound('b')).toHaveLength(4);
  });

  it('are bought for a gang that is too large for a max of 100% of the nodes that exist', () => {
    const { rig, bought, run } = scaling({ queues: [{ name: 'q', max: percent(100) }] }, { gap });
    rig.addMany('gang', 4, gpus(8), gang(4)).run(1000).addMany('single', 2, gpus(8));
    run(40 * MINUTE);
    expect([bought.length, rig.bound().length]).toEqual([6, 6]);
  });
});

describe('nodes that stop coming', () => {
  it('are kept for a gang for a quarter of an hour, and then serve other pods', () => {
    const { rig, run } = scaling(capped(32), { delivered: 2 });
    rig.addMany('gang', 4, gpus(8), gang(4)).run(1000).addMany('single', 2, gpus(8));
    run(15 * MINUTE);
    expect([rig.bound().length, rig.queue().reserved[GPU]]).toEqual([0, 16]);
    run(2 * MINUTE);
    expect([rig.bound('single').length, rig.queue().reserved[GPU] ?? 0]).toEqual([2, 0]);
  });

  it('stay with a gang that the cluster can now hold', () => {
    const { rig, run } = scaling({}, { most: 4, nodes: 2 });
    rig.addMany('old', 2, gpus(8)).run(1000);
    rig.addMany('gang', 4, gpus(8), gang(4));
    run(2 * MINUTE);
    rig.addMany('service', 2, gpus(8), { service: 'kept' });
    run(20 * MINUTE);
    rig.remove(...rig.bound('old'));
    run(MINUTE);
    expect(rig.bound('gang')).toHaveLength(4);
  });

  it('are not kept anew each time that one is replaced', () => {
    const { rig, run } = scaling({}, { most: 2 });
    rig.addMany('gang', 4, gpus(8), gang(4)).run(1000).add('single', gpus(8));
    for (let round = 0; round < 4; round++) {
      run(4 * MINUTE);
      rig.removeNode('gpu-1');
      rig.run().setNode(poolNode('gpu-1'));
    }
    run(MINUTE);
    expect(rig.bound()).toEqual(['single']);
  });
});

describe('no quota is kept for shown pods because of a node', () => {
  const queues = [{ name: 'q', max: cpus(12) }, { name: 'other' }];
  const inZone = (name: string, size: number, rest = {}) => hostOf(name, size, { [ZONE]: 'z' }, rest);

  it('that their anti-affinity rules out', () => {
    const rig = new Rig({ queues }, [inZone('n0', 8)]);
    rig.running('peer', 1, 'n0', { queue: 'other', labels: { job: 'peer' } });
    rig.addMany('shown', 3, 4, { relations: avoiding('peer', ZONE) }).run(5000);
    rig.setNode(inZone('n1', 8));
    expect(rig.run(5000).add('small', 1).run(MINUTE).bound('small')).toEqual(['small']);
  });

  it('that was deleted, and comes back with its pods', () => {
    const rig = new Rig({ queues }, [inZone('n0', 4), inZone('tiny', 1)]).running('old', 4, 'n0', { queue: 'other' });
    rig.addMany('shown', 3, 4).run(5000).removeNode('n0');
    rig.run(5000).setNode(inZone('n0', 4));
    expect(rig.run(5000).add('small', 1).run(MINUTE).nodeOf('small')).toBe('tiny');
  });

  it.each([
    ['full', 4],
    ['empty', 0],
  ])('that was only cordoned, and is %s', (_, used) => {
    const rig = new Rig({ queues }, [inZone('n0', 4), inZone('tiny', 1)]);
    if (used > 0) rig.running('old', used, 'n0', { queue: 'other' });
    rig.setNode(inZone('n0', 4, { closed: true, taints: [{ key: 'cordon', value: '', effect: 'NoSchedule' }] }));
    rig.addMany('shown', 3, 4).run(5000);
    rig.setNode(inZone('n0', 4));
    expect(rig.run(5000).add('small', 1).run(MINUTE).nodeOf('small')).toBe('tiny');
  });
});

it('keeps no quota for the shown part of a gang that a lowered max cannot hold', () => {
  const limited = (most: number) => ({ queues: [{ name: 'q', max: cpus(most) }] });
  const rig = new Rig(limited(16), [1]).addMany('gang', 4, 4, gang(4)).run(5000);
  rig.setNode(nodeOf('n1', 4));
  rig.run(5000).remove('gang-3').configure(limited(12));
  rig.add('gang-4', 4, gang(4, { app: 'gang' })).run(5000);
  expect(rig.add('small', 1).run(MINUTE).bound('small')).toEqual(['small']);
});

describe('a pod whose node never comes', () => {
  it('keeps no pod from starting, and none from being shown after a quarter of an hour', () => {
    const { rig, bought, run } = scaling(capped(16), { nodes: 1 });
    rig.addMany('typo', 2, gpus(8), inPool('gup')).run(5000).addMany('good', 2, gpus(8), inPool('gpu'));
    run(14 * MINUTE);
    expect([rig.bound().length, bought.length]).toEqual([1, 0]);
    run(3 * MINUTE);
    expect([rig.bound().length, bought.length]).toEqual([2, 1]);
  });

  it('still counts against pods that wait for the same nodes', () => {
    const { rig, bought, run } = scaling(capped(32), { gap: 40 * MINUTE });
    rig.addMany('gang', 4, gpus(8), gang(4)).run(1000).addMany('single', 4, gpus(8, 4));
    run(30 * MINUTE);
    expect(bought).toHaveLength(4);
  });
});

describe('no node is bought for a pod that is held by', () => {
  const differing = (rig: Rig, rest: (index: number) => object = () => ({})) => {
    for (const index of [0, 1, 2, 3, 4]) rig.add(`p-${index}`, gpus(8, 1 + index), rest(index));
  };

  it.each([
    ['a max', { max: GPUS(16) }, {}, 2],
    ['a totalMax', { totalMax: { [GPU]: 16 } }, {}, 2],
    ['maxRunningApps', { maxRunningApps: 2 }, {}, 2],
    ['maxPerApp', { maxPerApp: GPUS(16) }, { app: 'one' }, 2],
    ['a user limit', { capacity: GPUS(8), userLimitFactor: 1 }, {}, 2],
    ['the guarantee of a queue that may not borrow', { capacity: GPUS(16), preemptible: false }, {}, 2],
  ])('%s', (_, limit, rest, count) => {
    const { rig, bought, run, shown } = scaling({ queues: [{ name: 'q', ...limit }] });
    differing(rig, () => rest);
    run(10 * MINUTE);
    expect([bought.length, rig.bound().length, shown()]).toEqual([count, count, 0]);
  });

  it("a parent's max", () => {
    const queues = [{ name: 'org', max: GPUS(16), queues: [{ name: 'a' }, { name: 'b' }] }];
    const { rig, bought, run } = scaling({ queues });
    differing(rig, (index) => ({ queue: index % 2 ? 'a' : 'b' }));
    run(10 * MINUTE);
    expect([bought.length, rig.bound().length]).toEqual([2, 2]);
  });

  it('a percentage, however far the cluster would grow for it', () => {
    const { rig, bought, run } = scaling({ queues: [{ name: 'q', max: percent(50) }] });
    rig.addMany('gang', 4, gpus(8), gang(4));
    run(10 * MINUTE);
    expect(bought).toEqual([]);
  });
});

describe('a percentage max', () => {
  const queues = [{ name: 'q', max: percent(50) }, { name: 'r' }];

  it('lets the first node of an empty pool be bought, and holds of that', () => {
    const { rig, bought, run, shown } = scaling({ queues });
    rig.addMany('p', 20, gpus(1));
    run(10 * MINUTE);
    expect([bought.length, rig.bound().length, shown()]).toEqual([1, 4, 0]);
  });

  it('lets a gang buy the nodes that bring it within the max', () => {
    const { rig, bought, run } = scaling({ queues }, { nodes: 4 });
    rig.addMany('other', 4, gpus(8, 64), { queue: 'r' }).run(1000).addMany('gang', 3, gpus(8), gang(3));
    run(10 * MINUTE);
    expect([bought.length, rig.bound('gang').length]).toEqual([3, 3]);
  });
});
