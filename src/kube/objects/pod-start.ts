import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { StartError } from '../../core/values/start-error.js';

/** The reasons for which the kubelet leaves a container waiting after a failure. A slow pull has none of these. */
const START_ERRORS: ReadonlySet<string | undefined> = new Set([
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
  'ErrImageNeverPull',
  'ImageInspectError',
  'RegistryUnavailable',
  'SignatureValidationFailed',
  'CreateContainerConfigError',
  'CreateContainerError',
  'PreCreateHookError',
]);
const LONGEST_MESSAGE = 400;

/** The kubelet's error for a bound pod none of whose main containers has run. Its init containers may have. */
export function startErrorOf({ status }: V1Pod): StartError | undefined {
  if (status?.phase !== 'Pending' || status.containerStatuses?.some(hasRun)) return undefined;
  for (const { state } of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    const { reason, message = '' } = state?.waiting ?? {};
    if (reason && START_ERRORS.has(reason)) return { reason, message: message.slice(0, LONGEST_MESSAGE) };
  }
  return undefined;
}

function hasRun({ state, lastState }: V1ContainerStatus): boolean {
  return (state?.running ?? state?.terminated ?? lastState?.terminated) !== undefined;
}
