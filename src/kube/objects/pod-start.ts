import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { Rejection, StartError } from '../../core/values/start-error.js';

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
const LONGEST_REASON = 100;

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

/** Refusals that the node is to blame for, as when its device plugin has failed. */
const NODE_FAULT = /^(?:UnexpectedAdmissionError|InvalidNodeInfo|NodeShutdown|Evicted)$/;
/** Refusals that the pod's own spec may have caused. */
const MISMATCH =
  /^(?:OutOf.*|Node(?:Affinity|Name|Ports)|(?:TopologyAffinity|SMTAlignment)Error|SysctlForbidden|AppArmor|PodOS\w+)$/;
/** How the kubelet opens the message of every pod that it does not admit. */
const REJECTED = 'Pod was rejected';

/** Why the kubelet did not admit the pod, if it did not. */
export function rejectionOf({ status }: V1Pod): Rejection | undefined {
  const { phase, reason = '', message = '', containerStatuses } = status ?? {};
  // The kubelet also admits running pods again when it restarts.
  if (phase !== 'Failed' || containerStatuses?.some(({ containerID }) => containerID)) return undefined;
  const isRejected =
    message.startsWith(REJECTED) || (reason !== 'Evicted' && (NODE_FAULT.test(reason) || MISMATCH.test(reason)));
  return isRejected ? { reason: reason.slice(0, LONGEST_REASON), isNodeFault: NODE_FAULT.test(reason) } : undefined;
}
