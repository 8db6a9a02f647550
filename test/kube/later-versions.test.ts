// No control plane after 1.34 is packaged, so these objects are shaped as the source of those versions makes them.
import { describe, expect, it } from 'vitest';
import { barrier } from '../../src/core/values/constraints.js';
import { warningsFor } from '../../src/http/webhook/warnings.js';
import { toPodSpec } from '../../src/kube/objects/pod.js';
import { shape } from '../../src/kube/shaping/shape.js';
import { nodeOf } from '../core/builders.js';
import { container, Gi, rawPod } from './objects/builders.js';

describe('a pod whose pod-level requests have no defaults yet, as 1.37 sends it to a webhook', () => {
  const limits = { cpu: '4', memory: '8Gi' };
  const bare = [container('main')];

  it.each([
    ['its limits', { containers: bare, resources: { limits } }, { cpu: 4000, memory: 8 * Gi }],
    [
      'the requests that it has',
      { containers: bare, resources: { limits, requests: { cpu: '1' } } },
      { cpu: 1000, memory: 8 * Gi },
    ],
    [
      'what its containers request',
      { containers: bare, initContainers: [container('first', { cpu: '2' })], resources: { limits } },
      { cpu: 2000, memory: 8 * Gi },
    ],
    [
      'its limit of huge pages, whatever its containers request',
      {
        containers: [container('main', { 'hugepages-1Gi': '1Gi' })],
        resources: { limits: { 'hugepages-1Gi': '2Gi' } },
      },
      { 'hugepages-1Gi': 2 * Gi },
    ],
  ])('is sized by %s, in both classes', (_, parts, size) => {
    expect(toPodSpec(rawPod(parts)).size).toEqual({ ...size, pods: 1 });
    const { pod } = shape(rawPod({ notes: { class: 'opportunistic' }, ...parts }), []);
    expect(toPodSpec(pod).size).toEqual({ ...size, pods: 1 });
    expect(pod.spec.resources.requests).toMatchObject({ cpu: '0', memory: '0' });
    expect(shape(pod, []).pod).toEqual(pod);
  });
});

it.each([
  ['shrinks counts until it has shrunk', '2', undefined, 4000],
  ['grows counts as grown', '6', 'Deferred', 6000],
  ['cannot grow counts as it was', '64', 'Infeasible', 4000],
])('an init container that %s', (_, cpu, reason, counted) => {
  const status = {
    initContainerStatuses: [{ name: 'first', resources: { requests: { cpu: '4' } }, allocatedResources: { cpu: '4' } }],
    conditions: reason && [{ type: 'PodResizePending', status: 'True', reason }],
  };
  expect(toPodSpec(rawPod({ initContainers: [container('first', { cpu })], status })).size.cpu).toBe(counted);
});

it.each([
  ['Gt', '950', '999', true],
  ['Gt', '950', '950', false],
  ['Gt', '950', '1000', true],
  ['Lt', '5', '-1', true],
  ['Lt', '5', '10', false],
  ['Gt', '950', 'high', false],
  ['Gt', '950', '0999', false],
  ['Lt', '5', '', false],
  ['Gt', '9007199254740992', '9007199254740993', true],
])('a toleration of %s %s meets a taint of %j: %s', (operator, value, tainted, isTolerated) => {
  const { constraints } = toPodSpec(rawPod({ tolerations: [{ key: 'sla', operator, value }] }));
  const node = nodeOf('n', 1, { taints: [{ key: 'sla', value: tainted, effect: 'NoSchedule' }] });
  expect(barrier(constraints, node)).toBe(isTolerated ? undefined : 'taint');
});

it('warns that a pod in a scheduling group is no gang for that', () => {
  const pod = rawPod({ schedulingGroup: { podGroupName: 'train' } });
  expect(warningsFor(pod, toPodSpec(pod), true)).toEqual([expect.stringMatching(/schedulingGroup.*gang-size/)]);
});
