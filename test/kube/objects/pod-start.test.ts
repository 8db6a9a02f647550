import { expect, it } from 'vitest';
import { rejectionOf, startErrorOf } from '../../../src/kube/objects/pod-start.js';

const waiting = (reason, message?) => ({ state: { waiting: { reason, message } } });
const running = { state: { running: {} } };
const done = { state: { terminated: { exitCode: 0 } } };

it.each<[string, any[], any[], string | undefined]>([
  ['a wrong image', [], [waiting('ImagePullBackOff')], 'ImagePullBackOff'],
  ['a missing Secret', [], [waiting('CreateContainerConfigError')], 'CreateContainerConfigError'],
  ["an init container's wrong image", [waiting('ErrImagePull')], [waiting('PodInitializing')], 'ErrImagePull'],
  ['a wrong image after an init container', [done], [waiting('InvalidImageName')], 'InvalidImageName'],
  ['a slow image', [], [waiting('ContainerCreating')], undefined],
  ['a long init container', [running], [waiting('PodInitializing')], undefined],
  ['an init container that retries', [waiting('CrashLoopBackOff')], [waiting('PodInitializing')], undefined],
  ['a container that runs beside a wrong image', [], [running, waiting('ImagePullBackOff')], undefined],
  ['a container that has run', [], [{ ...waiting('ImagePullBackOff'), lastState: done.state }], undefined],
])('reads the start error of %s', (_, initContainerStatuses, containerStatuses, reason) => {
  expect(startErrorOf({ status: { phase: 'Pending', initContainerStatuses, containerStatuses } })?.reason).toBe(reason);
});

it("bounds the kubelet's message", () => {
  const containerStatuses: any[] = [waiting('ErrImagePull', 'x'.repeat(100_000))];
  expect(startErrorOf({ status: { phase: 'Pending', containerStatuses } })?.message).toHaveLength(400);
});

it.each<[object, boolean | undefined]>([
  [{ reason: 'UnexpectedAdmissionError' }, true],
  [{ reason: 'Evicted', message: 'Pod was rejected: The node had condition: [DiskPressure]. ' }, true],
  [{ reason: 'OutOfnvidia.com/gpu' }, false],
  [{ reason: 'Novel', message: 'Pod was rejected: for a new cause' }, false],
  [{ reason: 'Evicted', message: 'The node was low on resource: memory.' }, undefined],
  [{ reason: 'DeadlineExceeded' }, undefined],
  [{ reason: 'UnexpectedAdmissionError', containerStatuses: [{ containerID: 'containerd://1' }] }, undefined],
  [{}, undefined],
])('reads whether the node is to blame for a pod that failed with %j', (status, isNodeFault) => {
  expect(rejectionOf({ status: { phase: 'Failed', ...status } })?.isNodeFault).toBe(isNodeFault);
});
