import type { V1Container, V1LimitRange, V1Pod, V1PodSpec } from '@kubernetes/client-node';
import { MEASURED } from '../../core/values/resources.js';
import { REQUESTS } from '../names.js';
import { amountOf, hasPodLevelResources, type Measured, originalRequests } from '../objects/original-requests.js';
import { overContainers, POD_LEVEL, podLevelRequests, type RequestsByName } from '../objects/pod-size.js';
import { formatQuantity, parseQuantity } from '../quantity.js';
import { Bounds } from './bounds.js';
import { containerLimits, containersOf, ensureMemoryLimits } from './memory-limits.js';

/** One resource of a container or of the pod: what was asked for, and what it will request. */
interface Request {
  readonly name: string;
  readonly owner: Pick<V1Container, 'resources'>;
  readonly original: number;
  shaped: number;
}

/**
 * The pod with its CPU and memory requests as low as the LimitRanges allow, the originals in `bobbin.io/requests`,
 * and a memory limit. Each call starts from the originals, so a second changes only what was added in between.
 */
export function shape(given: V1Pod, ranges: readonly V1LimitRange[]): { pod: V1Pod; warnings: string[] } {
  // Shaping must not hide a mistake that the API server is about to name.
  if (!given.spec || [given.spec, ...containersOf(given.spec)].some(isInvalid)) return { pod: given, warnings: [] };
  const spec = { ...given.spec, containers: given.spec.containers.map((each) => ({ ...each })) };
  if (spec.initContainers) spec.initContainers = spec.initContainers.map((each) => ({ ...each }));
  const requests = podLevelRequests(spec);
  if (requests !== spec.resources?.requests) spec.resources = { ...spec.resources, requests };
  const annotations = { ...given.metadata?.annotations };
  const pod = { ...given, metadata: { ...given.metadata, annotations }, spec };

  const warnings = ensureMemoryLimits(pod, spec, ranges);
  const originals = originalRequests(given);
  const record = new Map<string, Record<string, string>>();
  for (const resource of MEASURED) {
    for (const { name, owner, original, shaped } of lower(pod, spec, resource, originals, ranges)) {
      if (shaped < original) record.set(name, { ...record.get(name), [resource]: formatQuantity(resource, original) });
      const written = owner.resources?.requests?.[resource];
      if (written !== undefined && parseQuantity(resource, written) === shaped) continue;
      const requests = { ...owner.resources?.requests, [resource]: formatQuantity(resource, shaped) };
      owner.resources = { ...owner.resources, requests };
    }
  }
  if (record.size > 0) annotations[REQUESTS] = JSON.stringify(Object.fromEntries(record));
  else delete annotations[REQUESTS];
  return { pod, warnings };
}

function lower(
  pod: V1Pod,
  spec: V1PodSpec,
  resource: Measured,
  originals: RequestsByName,
  ranges: readonly V1LimitRange[],
): Request[] {
  const originalOf = (name: string, owner: Request['owner']): number => {
    const recorded = parseQuantity(resource, originals.get(name)?.[resource] ?? 0) ?? 0;
    // A copy of a shaped pod may have had its limit lowered since.
    const limit = amountOf(owner, 'limits', resource) || Infinity;
    return Math.max(amountOf(owner, 'requests', resource), Math.min(recorded, limit));
  };
  const perContainer = new Bounds(ranges, 'Container', resource);
  const requests = new Map<V1Container, Request>();
  for (const owner of containersOf(spec)) {
    if (owner.resources?.requests?.[resource] === undefined) continue;
    const original = originalOf(owner.name, owner);
    const shaped = Math.min(original, perContainer.floor(amountOf(owner, 'limits', resource)));
    requests.set(owner, { name: owner.name, owner, original, shaped });
  }
  const total = (side: 'original' | 'shaped'): number =>
    Number(
      overContainers(spec, (each) => new Map([[resource, BigInt(requests.get(each)?.[side] ?? 0)]])).get(resource),
    );

  const podLimit = amountOf(spec, 'limits', resource) || containerLimits(spec, resource);
  const podFloor = new Bounds(ranges, 'Pod', resource).floor(podLimit);
  if (hasPodLevelResources(pod)) {
    // Always written, or the API server would fill it in from the limit.
    const original = Math.max(originalOf(POD_LEVEL, spec), total('original'));
    const shaped = Math.max(total('shaped'), Math.min(original, podFloor));
    return [...requests.values(), { name: POD_LEVEL, owner: spec, original, shaped }];
  }
  const all = [...requests.values()];
  if (podFloor > 0) raiseToFloor(all, () => total('shaped') - podFloor);
  return all;
}

/**
 * Containers get their requests back, in order, until the pod as a whole meets the LimitRanges' minimum. `surplus`
 * walks every container, so how many it takes is found by bisection.
 */
function raiseToFloor(requests: readonly Request[], surplus: () => number): void {
  const least = requests.map(({ shaped }) => shaped);
  const restore = (count: number): void =>
    requests.forEach((request, index) => (request.shaped = index < count ? request.original : (least[index] ?? 0)));
  let [low, high] = [0, requests.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    restore(middle);
    if (surplus() >= 0) high = middle;
    else low = middle + 1;
  }
  restore(low);
  const last = requests[low - 1];
  if (last) last.shaped = Math.max(least[low - 1] ?? 0, last.original - Math.max(0, surplus()));
}

function isInvalid(owner: Request['owner']): boolean {
  return MEASURED.some((resource) => {
    const [request, limit] = [amountOf(owner, 'requests', resource), amountOf(owner, 'limits', resource)];
    return request < 0 || limit < 0 || (request > limit && owner.resources?.limits?.[resource] !== undefined);
  });
}
