import type { V1Container, V1LimitRange, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import { amountOf, hasPodLevelResources, originalRequests } from '../objects/original-requests.js';
import { overContainers, podSize } from '../objects/pod-size.js';
import { exactAmountsOf } from '../objects/resource-list.js';
import { formatQuantity, toAmount } from '../quantity.js';
import { Bounds } from './bounds.js';

/** The memory limit of a pod that says nothing of memory. */
const DEFAULT_MEMORY_LIMIT = 2 ** 30;

/**
 * Gives the pod a memory limit wherever one is missing, in place, and returns a sentence for each. The limit bounds
 * what the pod can take from its neighbours, and keeps it Burstable with zero requests.
 */
export function ensureMemoryLimits(pod: V1Pod, spec: V1PodSpec, ranges: readonly V1LimitRange[]): string[] {
  const originals = originalRequests(pod);
  const whole = podSize({ spec: { ...spec, overhead: undefined } }, originals).resources.memory ?? DEFAULT_MEMORY_LIMIT;
  const podMax = new Bounds(ranges, 'Pod', 'memory').max;
  // With pod-level resources, those alone decide the QoS class, and their limit covers every container.
  if (hasPodLevelResources(pod)) {
    if (amountOf(spec, 'limits', 'memory') > 0) return [];
    return [setLimit(spec, 'the pod', Math.max(whole, containerLimits(spec, 'memory')))];
  }
  const { min, max } = new Bounds(ranges, 'Container', 'memory');
  const requested = (container: V1Container): number =>
    toAmount(
      'memory',
      exactAmountsOf(container.resources?.requests, originals.get(container.name)).get('memory') ?? 0n,
    );
  const unlimited = containersOf(spec).filter((container) => amountOf(container, 'limits', 'memory') === 0);
  const silent = unlimited.filter((container) => requested(container) === 0);
  const notes = unlimited
    .filter((container) => requested(container) !== 0)
    .map((container) => setLimit(container, `container ${container.name}`, requested(container)));
  // A container that says nothing of memory may take what the whole pod asks for, within the LimitRanges.
  const share = Math.floor((podMax - containerLimits(spec, 'memory')) / silent.length);
  const limit = Math.max(min, Math.min(whole, max, share > 0 ? share : Infinity));
  return [...notes, ...silent.map((container) => setLimit(container, `container ${container.name}`, limit))];
}

export function containersOf(spec: V1PodSpec): V1Container[] {
  return [...spec.containers, ...(spec.initContainers ?? [])];
}

/** The containers' limits, added up as their requests are. */
export function containerLimits(spec: V1PodSpec, resource: string): number {
  return toAmount(
    resource,
    overContainers(spec, ({ resources }) => exactAmountsOf(resources?.limits)).get(resource) ?? 0n,
  );
}

function setLimit(owner: Pick<V1Container, 'resources'>, who: string, bytes: number): string {
  const memory = formatQuantity('memory', bytes);
  // The API server copies a limit into an absent request.
  const requests = { memory: '0', ...owner.resources?.requests };
  owner.resources = { ...owner.resources, requests, limits: { ...owner.resources?.limits, memory } };
  return `${who} is opportunistic and had no memory limit, so it is limited to ${memory}`;
}
