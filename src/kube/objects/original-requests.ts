import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { MEASURED } from '../../core/values/resources.js';
import { memoize } from '../memo.js';
import { REQUESTS } from '../names.js';
import { parseQuantity } from '../quantity.js';
import { parseJson } from './json-annotation.js';
import { isResizeInfeasible, isSidecar, type RequestsByName } from './pod-size.js';

export type Measured = (typeof MEASURED)[number];

/** A request that shaping lowered, of a container that can be resized. Amounts are in the core's units. */
export interface Lowered {
  readonly container: V1Container;
  readonly resource: Measured;
  readonly original: number;
  readonly restored: boolean;
}

const NONE: RequestsByName = new Map();

/** The pod's `bobbin.io/requests`. Whoever makes the pod can write it, so whatever is malformed is left out. */
export function originalRequests(pod: V1Pod): RequestsByName {
  const text = pod.metadata?.annotations?.[REQUESTS];
  return text ? parse(text) : NONE;
}

const parse = memoize(1024, (text): RequestsByName => {
  const written = (parseJson(text) ?? {}) as Record<string, Record<string, unknown> | null>;
  const originals = new Map<string, Record<string, string>>();
  for (const [name, entry] of Object.entries(written)) {
    const requests: Record<string, string> = {};
    for (const resource of MEASURED) {
      const quantity = entry?.[resource];
      if (typeof quantity === 'string' && (parseQuantity(resource, quantity) ?? 0) > 0) requests[resource] = quantity;
    }
    originals.set(name, requests);
  }
  return originals;
});

export function loweredRequests(pod: V1Pod): Lowered[] {
  const originals = originalRequests(pod);
  // Kubernetes 1.34 resizes no part of a pod that has pod-level resources.
  if (originals.size === 0 || !pod.spec || hasPodLevelResources(pod)) return [];
  const lowered: Lowered[] = [];
  for (const container of [...pod.spec.containers, ...(pod.spec.initContainers ?? []).filter(isSidecar)]) {
    for (const resource of MEASURED) {
      const original = parseQuantity(resource, originals.get(container.name)?.[resource] ?? 0) ?? 0;
      if (original === 0) continue;
      const request = amountOf(container, 'requests', resource);
      // Promotion may stop one unit short of a limit, to keep the pod Burstable.
      const slack = original === amountOf(container, 'limits', resource) ? 1 : 0;
      lowered.push({ container, resource, original, restored: request >= original - slack });
    }
  }
  return lowered;
}

/** Whether a promotion has given the pod its requests back, and its kubelet has not ruled that out. */
export function isPromoted(pod: V1Pod): boolean {
  const lowered = loweredRequests(pod);
  return lowered.length > 0 && lowered.every((each) => each.restored) && !isResizeInfeasible(pod);
}

export function hasPodLevelResources(pod: V1Pod): boolean {
  return Object.keys({ ...pod.spec?.resources?.requests, ...pod.spec?.resources?.limits }).length > 0;
}

export function amountOf(owner: Pick<V1Container, 'resources'>, side: 'requests' | 'limits', resource: string): number {
  return parseQuantity(resource, owner.resources?.[side]?.[resource] ?? 0) ?? 0;
}
