import { expect, it } from 'vitest';
import { causeOf, expectedNodeOf, nominationOf } from '../../../src/kube/objects/pod-status.js';

const failed = (message) => ({ status: { conditions: [{ type: 'PodScheduled', status: 'False', message }] } });
const NONE = '0/2 nodes are available:';

it.each([
  [`${NONE} 2 Insufficient nvidia.com/gpu.`, ` preemption: ${NONE} 2 No preemption victims found.`, true],
  [`${NONE} 1 Too many pods, 1 node(s) were unschedulable.`, ' no new claims to deallocate', true],
  [`${NONE} 2 node(s) had no ports.`, ` no new claims to deallocate, preemption: ${NONE} 2 Insufficient cpu.`, false],
  [`${NONE} persistentvolumeclaim "a.b" not found.`, ' preemption: not eligible due to preemptionPolicy=Never.', false],
  [`${NONE} persistentvolumeclaim "a" not found.`, ' not found', false],
  [`${NONE} 2 node(s) had untolerated taint {a.io/preemption: x}.`, '', false],
  ['running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded', '', false],
])('takes the cause %s', (text, tail, lacksRoom) => {
  expect(causeOf(failed(text + tail))).toEqual({ text, lacksRoom });
});

it.each([
  `${NONE} 1 Insufficient cpu, 1 [bobbin] it waits for its turn in queue root.a.`,
  `${NONE} 2 [bobbin] queue "[bobbin] the API server did not take the binding: x" does not exist.`,
  '[bobbin] only 1 of its gang of 2 reached binding in time, so none was bound',
  'Post "http://127.0.0.1:8888/filter": dial tcp 127.0.0.1:8888: connect: connection refused',
  'Post "http://127.0.0.1:8888/bind": context deadline exceeded (Client.Timeout exceeded while awaiting headers)',
  'failed filter with extender at URL http://127.0.0.1:8888/filter, code 500',
])('takes no cause from %s', (message) => expect(causeOf(failed(message))).toBeUndefined());

it("takes the API server's words from a refused binding", () => {
  expect(causeOf(failed('[bobbin] the API server did not take the binding: 403 denied'))?.text).toBe('403 denied');
});

it.each([
  ['bobbin', undefined, 'n1'],
  ['bobbin', 'n1', undefined],
  ['kube-scheduler', undefined, undefined],
])('reads a nomination by %s on a pod bound to %s as %s', (manager, nodeName, node) => {
  const managedFields = [
    { manager: 'bobbin', fieldsV1: { 'f:metadata': {} } },
    { manager, fieldsV1: { 'f:status': { 'f:nominatedNodeName': {} } } },
  ];
  const pod = { metadata: { managedFields }, spec: { nodeName }, status: { nominatedNodeName: 'n1' } };
  expect(nominationOf(pod)).toBe(node);
  expect(expectedNodeOf(pod)).toBe(manager === 'kube-scheduler' ? 'n1' : undefined);
});

it.each([
  ['DaemonSet', {}, 'n1'],
  ['DaemonSet', failed(`${NONE} 1 Insufficient cpu, 1 node(s) didn't satisfy plugin(s) [NodeAffinity].`), 'n1'],
  ['DaemonSet', failed(`${NONE} persistentvolumeclaim "a" not found.`), undefined],
  ['ReplicaSet', {}, undefined],
])('reads the node whose room a pinned pod of a %s waits for, with %j', (kind, rest, node) => {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] }];
  const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
  const metadata = { ownerReferences: [{ kind, controller: true }] };
  expect(expectedNodeOf({ metadata, spec: { affinity }, ...rest })).toBe(node);
});
