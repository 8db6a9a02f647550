import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { MEASURED } from '../../core/values/resources.js';
import { amountOf, type Lowered, loweredRequests, originalRequests } from '../objects/original-requests.js';
import { formatQuantity } from '../quantity.js';

interface ContainerPatch {
  readonly name: string;
  readonly resources: { readonly requests: Record<string, string> };
}

/** A strategic merge patch for pods/resize. */
export interface PromotionPatch {
  /** Makes the patch fail on another pod of the same name. */
  readonly metadata?: { readonly uid: string };
  readonly spec: { containers?: ContainerPatch[]; initContainers?: ContainerPatch[] };
}

/**
 * Gives containers and sidecars their requests back. Other init containers have ended by then, and stay as shaped.
 * Undefined where nothing is left to restore, the pod has pod-level resources, or a container would restart.
 */
export function promotionPatch(pod: V1Pod): PromotionPatch | undefined {
  const pending = loweredRequests(pod).filter(({ restored }) => !restored);
  if (pending.length === 0 || pending.some(restarts)) return undefined;
  // A resize may not change the QoS class, so one request stops a byte (or a millicore) short of its limit.
  const short = wouldBeGuaranteed(pod, pending)
    ? (pending.find(({ resource }) => resource === 'memory') ?? pending[0])
    : undefined;
  const originals = originalRequests(pod);
  const spec: PromotionPatch['spec'] = {};
  for (const container of new Set(pending.map((each) => each.container))) {
    const requests: Record<string, string> = {};
    for (const each of pending.filter((other) => other.container === container)) {
      const written = each === short ? undefined : originals.get(container.name)?.[each.resource];
      requests[each.resource] = String(written ?? formatQuantity(each.resource, each.original - 1));
    }
    const list = pod.spec?.containers.includes(container) ? 'containers' : 'initContainers';
    (spec[list] ??= []).push({ name: container.name, resources: { requests } });
  }
  return pod.metadata?.uid ? { metadata: { uid: pod.metadata.uid }, spec } : { spec };
}

function restarts({ container, resource }: Lowered): boolean {
  const policy = container.resizePolicy?.find(({ resourceName }) => resourceName === resource);
  return policy?.restartPolicy === 'RestartContainer';
}

function wouldBeGuaranteed(pod: V1Pod, pending: readonly Lowered[]): boolean {
  const atLimits = (container: V1Container): boolean =>
    MEASURED.every((resource) => {
      const restored = pending.find((each) => each.container === container && each.resource === resource);
      const request = restored?.original ?? amountOf(container, 'requests', resource);
      return request > 0 && request === amountOf(container, 'limits', resource);
    });
  return [...(pod.spec?.containers ?? []), ...(pod.spec?.initContainers ?? [])].every(atLimits);
}
