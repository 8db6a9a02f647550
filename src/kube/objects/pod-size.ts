import type { V1Container, V1ContainerStatus, V1Pod, V1PodSpec, V1ResourceRequirements } from '@kubernetes/client-node';
import {
  addTo,
  raiseTo,
  type ResourceList,
  rounded,
  type Rounded,
  type ExactAmounts,
  exactAmountsOf,
} from './resource-list.js';

/** Requests by container name, and under `POD_LEVEL` those of `spec.resources`. */
export type RequestsByName = ReadonlyMap<string, ResourceList>;

/** No container can have this name. */
export const POD_LEVEL = '(pod)';

/** A container or a pod, or the status of one. */
export type Resizable = Pick<V1ContainerStatus, 'resources' | 'allocatedResources'> | undefined;

const ONE_POD = 10n ** 9n;

/**
 * What kube-scheduler 1.34 counts for the pod (`PodRequests` in k8s.io/component-helpers/resource), and one pod slot.
 * With `originals`, what it would count if no request were below those; never less than without.
 */
export function podSize(pod: V1Pod, originals?: RequestsByName): Rounded {
  const total = overContainers(pod.spec, (container, statuses) => {
    const status = pod.status?.[statuses]?.find(({ name }) => name === container.name);
    return requestsOf(pod, container, status, originals?.get(container.name));
  });
  const podLevel = podLevelRequests(pod.spec);
  if (podLevel) {
    // From 1.36 these can be resized too, and the pod's status is then as a container's.
    const amounts = requestsOf(
      pod,
      { resources: { requests: podLevel } },
      pod.status as Resizable,
      originals?.get(POD_LEVEL),
    );
    // A pod-level request replaces the containers' sum. Validation keeps it above that sum, but not above the originals'.
    if (originals) raiseTo(amounts, total);
    for (const name of Object.keys(podLevel).filter(isPodLevelResource)) {
      const nanos = amounts.get(name);
      if (nanos === undefined) total.delete(name);
      else total.set(name, nanos);
    }
  }
  if (pod.spec?.overhead) addTo(total, exactAmountsOf(pod.spec.overhead));
  return rounded(total.set('pods', ONE_POD));
}

/**
 * The requests in `spec.resources`, with each that the API server will copy from a limit. From 1.37 it does that only
 * after the webhooks. CPU and memory that a container requests are not copied: the containers' sum stands for those.
 */
export function podLevelRequests(spec: V1PodSpec | undefined): V1ResourceRequirements['requests'] {
  const { requests, limits } = spec?.resources ?? {};
  const containers = spec?.resources ? [...(spec.containers ?? []), ...(spec.initContainers ?? [])] : [];
  const isCopied = (name: string): boolean =>
    requests?.[name] === undefined &&
    isPodLevelResource(name) &&
    (name.startsWith('hugepages-') || containers.every(({ resources }) => resources?.requests?.[name] === undefined));
  const copied = Object.entries(limits ?? {}).filter(([name]) => isCopied(name));
  return copied.length > 0 ? { ...requests, ...Object.fromEntries(copied) } : requests;
}

/**
 * The most that the containers need at any one time: all that keep running, or one init container beside the
 * sidecars that start before it. `amounts` is told where the container's status is kept.
 */
export function overContainers(
  spec: V1PodSpec | undefined,
  amounts: (container: V1Container, statuses: 'containerStatuses' | 'initContainerStatuses') => ExactAmounts,
): ExactAmounts {
  const running: ExactAmounts = new Map();
  let starting: ExactAmounts | undefined;
  for (const container of spec?.initContainers ?? []) {
    if (isSidecar(container)) addTo(running, amounts(container, 'initContainerStatuses'));
    else
      starting = raiseTo(
        starting ?? new Map<string, bigint>(),
        addTo(amounts(container, 'initContainerStatuses'), running),
      );
  }
  for (const container of spec?.containers ?? []) addTo(running, amounts(container, 'containerStatuses'));
  return starting ? raiseTo(running, starting) : running;
}

export function isSidecar(initContainer: V1Container): boolean {
  return initContainer.restartPolicy === 'Always';
}

export function isResizeInfeasible(pod: V1Pod): boolean {
  return pod.status?.conditions?.find(({ type }) => type === 'PodResizePending')?.reason === 'Infeasible';
}

/** During a resize a container holds the larger of old and new; after an infeasible one, only the old. */
function requestsOf(pod: V1Pod, spec: Resizable, status: Resizable, original?: ResourceList): ExactAmounts {
  if (!status?.resources) return exactAmountsOf(spec?.resources?.requests, original);
  const desired = isResizeInfeasible(pod) ? undefined : spec?.resources?.requests;
  return exactAmountsOf(desired, status.resources.requests, status.allocatedResources, original);
}

function isPodLevelResource(name: string): boolean {
  return name === 'cpu' || name === 'memory' || name.startsWith('hugepages-');
}
