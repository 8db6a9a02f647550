import { expect, it } from 'vitest';
import { MAX_AMOUNT } from '../../../src/core/values/resources.js';
import { toNodeSpec } from '../../../src/kube/objects/node.js';

const cordon = { key: 'node.kubernetes.io/unschedulable', value: '', effect: 'NoSchedule' };

it('reads allocatable, labels and the taints that keep pods off or put the node last', () => {
  const node = {
    metadata: { name: 'n', labels: { zone: 'a' } },
    spec: { taints: ['NoExecute', 'PreferNoSchedule'].map((effect) => ({ key: 'gpu', effect })) },
    status: { allocatable: { cpu: '7910m', memory: '8Ei', pods: '110', 'hugepages-1Gi': '0' } },
  };
  expect(toNodeSpec(node)).toEqual({
    name: 'n',
    allocatable: { cpu: 7910, memory: MAX_AMOUNT, pods: 110 },
    labels: { zone: 'a' },
    taints: [{ key: 'gpu', value: '', effect: 'NoExecute' }],
    softTaints: [{ key: 'gpu', value: '', effect: 'PreferNoSchedule' }],
    closed: false,
  });
});

it.each([[[]], [[cordon]]])('gives a cordon as one taint (%#)', (taints) => {
  expect(toNodeSpec({ spec: { unschedulable: true, taints } })).toMatchObject({ taints: [cordon], closed: true });
});

it.each([
  { status: { conditions: [{ type: 'Ready', status: 'Unknown' }] } },
  { spec: { taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }] } },
])('closes a node that is not ready (%#)', (node) => expect(toNodeSpec(node).closed).toBe(true));

it("keeps the cordon beside a taint of the cordon's key with a value, which other tolerations meet", () => {
  const taints = [{ ...cordon, value: 'x' }];
  expect(toNodeSpec({ spec: { unschedulable: true, taints } }).taints).toEqual([...taints, cordon]);
});
