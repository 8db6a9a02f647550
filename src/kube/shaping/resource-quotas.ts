import type {
  V1Container,
  V1Pod,
  V1ResourceQuota,
  V1ResourceQuotaSpec,
  V1ScopedResourceSelectorRequirement,
} from '@kubernetes/client-node';
import { meets, type Requirement } from '../../core/values/constraints.js';
import { MEASURED } from '../../core/values/resources.js';
import { REQUESTS } from '../names.js';
import { amountOf, originalRequests } from '../objects/original-requests.js';
import { POD_LEVEL } from '../objects/pod-size.js';
import { formatQuantity, parseQuantity } from '../quantity.js';
import { containersOf } from './memory-limits.js';

/** The keys of `spec.hard` that count CPU or memory requests. */
const LOWERED = MEASURED.flatMap((resource) => [resource, `requests.${resource}`]);

/**
 * Why the opportunistic shape would let this unshaped pod past one of its namespace's ResourceQuotas, if it would.
 * Quotas that are not known may count anything.
 */
export function quotaAgainstShaping(pod: V1Pod, quotas: Iterable<V1ResourceQuota> | undefined): string | undefined {
  if (!quotas) return "Bobbin has not been able to read the namespace's ResourceQuotas";
  for (const { metadata, spec = {} } of quotas) {
    const scopes = scopesOf(spec);
    // The shape adds a memory limit, which takes a pod out of the scope BestEffort.
    const counted = scopes.some(({ scopeName }) => scopeName === 'BestEffort')
      ? 'BestEffort pods'
      : LOWERED.find((name) => spec.hard?.[name] !== undefined);
    if (counted && scopes.every((scope) => isInScope(pod, scope)))
      return `the ResourceQuota ${metadata?.name} counts ${counted}`;
  }
  return undefined;
}

/** The name of a ResourceQuota that counts the pod, and would not once it had a time limit. */
export function quotaAgainstTimeLimit(pod: V1Pod, quotas: Iterable<V1ResourceQuota> = []): string | undefined {
  for (const { metadata, spec = {} } of quotas) {
    const scopes = scopesOf(spec);
    if (
      scopes.some(({ scopeName }) => scopeName === 'NotTerminating') &&
      scopes.every((scope) => isInScope(pod, scope))
    )
      return metadata?.name;
  }
  return undefined;
}

function scopesOf({ scopes = [], scopeSelector }: V1ResourceQuotaSpec): V1ScopedResourceSelectorRequirement[] {
  return [
    ...scopes.map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(scopeSelector?.matchExpressions ?? []),
  ];
}

/** As the API server's quota admission matches a pod. A scope of a later Kubernetes is taken to match. */
function isInScope(
  { spec }: V1Pod,
  { scopeName, operator, values = [] }: V1ScopedResourceSelectorRequirement,
): boolean {
  switch (scopeName) {
    case 'Terminating':
    case 'NotTerminating':
      return (typeof spec?.activeDeadlineSeconds === 'number') === (scopeName === 'Terminating');
    case 'BestEffort':
      return !spec || [spec, ...containersOf(spec)].every(asksNothing);
    case 'PriorityClass':
      return meets({ key: scopeName, operator, values } as Requirement, spec?.priorityClassName || undefined);
    case 'CrossNamespacePodAffinity':
      return [spec?.affinity?.podAffinity, spec?.affinity?.podAntiAffinity]
        .flatMap((affinity) => [
          ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
          ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm),
        ])
        .some((term) => Boolean(term?.namespaces?.length || term?.namespaceSelector));
    default:
      return true;
  }
}

type Sized = Pick<V1Container, 'resources'>;

function asksNothing(owner: Sized): boolean {
  return MEASURED.every((name) => amountOf(owner, 'requests', name) === 0 && amountOf(owner, 'limits', name) === 0);
}

/** The pod with the requests that `bobbin.io/requests` records, if an earlier call or the pod it copies was shaped. */
export function unshape(pod: V1Pod): V1Pod {
  const originals = originalRequests(pod);
  const { [REQUESTS]: record, ...annotations } = pod.metadata?.annotations ?? {};
  if (record === undefined || !pod.spec) return pod;
  const restored = <Owner extends Sized>(owner: Owner, name: string): Owner => {
    const raised = MEASURED.flatMap((resource) => {
      const recorded = parseQuantity(resource, originals.get(name)?.[resource] ?? 0) ?? 0;
      const amount = Math.min(recorded, amountOf(owner, 'limits', resource) || Infinity);
      return amount > amountOf(owner, 'requests', resource) ? [[resource, formatQuantity(resource, amount)]] : [];
    });
    if (raised.length === 0) return owner;
    const requests = { ...owner.resources?.requests, ...(Object.fromEntries(raised) as Record<string, string>) };
    return { ...owner, resources: { ...owner.resources, requests } };
  };
  const spec = {
    ...restored(pod.spec, POD_LEVEL),
    containers: pod.spec.containers.map((each) => restored(each, each.name)),
    initContainers: pod.spec.initContainers?.map((each) => restored(each, each.name)),
  };
  return { ...pod, metadata: { ...pod.metadata, annotations }, spec };
}
