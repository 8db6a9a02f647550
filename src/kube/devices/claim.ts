import type { ResourceV1ResourceClaim, V1AllocationResult, V1DeviceRequest, V1Pod } from '@kubernetes/client-node';
import type { Selector } from '../../core/values/constraints.js';
import { intern } from '../memo.js';
import { controllerOf } from '../objects/pod-owner.js';
import { toSelector } from '../objects/selector.js';
import { claimKey, shareSelector } from '../objects/storage.js';

/** One way to meet a request. */
export interface Option {
  readonly deviceClass: string;
  readonly count: number | 'all';
}

export interface Allocation {
  /** The driver of each device, and the class through which it was asked for. */
  readonly devices: readonly { readonly driver: string; readonly deviceClass: string | undefined }[];
  /** Where they can be used. Undefined for any node. */
  readonly selector?: Selector;
  /** The node that they are in, if they are in one. */
  readonly node?: string;
}

/** A ResourceClaim. What it asks for or holds with `adminAccess` takes no device from others, and is left out. */
export interface DeviceClaim {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly version: string;
  /** Each is met by the first of its options that the node can give. */
  readonly requests: readonly (readonly Option[])[];
  readonly allocation?: Allocation;
  /** The UIDs of the pods that may use it, in the order in which they came. */
  readonly reservedFor: readonly string[];
  /** kube-scheduler makes its allocations, so it can make another. */
  readonly isScheduled: boolean;
  readonly isLeaving: boolean;
}

/** A claim as a pod names it. */
export interface ClaimRef {
  readonly name: string;
  readonly isTemplate: boolean;
  /** Undefined until a claim has been made from the template. */
  readonly key?: string;
}

const FOR_EXTENDED_RESOURCES = 'resource.kubernetes.io/extended-resource-claim';
const SCHEDULER_FINALIZER = 'resource.kubernetes.io/delete-protection';
const NO_REFS: readonly ClaimRef[] = [];

/** `namespace/name`. The claim that kube-scheduler makes for a pod's extended resources goes by the pod's UID. */
export function deviceClaimKey({ metadata }: ResourceV1ResourceClaim): string {
  const isExtended = metadata?.annotations?.[FOR_EXTENDED_RESOURCES] === 'true';
  const owner = isExtended ? controllerOf(metadata) : undefined;
  return owner?.uid ?? claimKey(metadata);
}

export function toDeviceClaim({ metadata = {}, spec, status }: ResourceV1ResourceClaim): DeviceClaim {
  return {
    namespace: intern(metadata.namespace ?? ''),
    name: metadata.name ?? '',
    uid: metadata.uid ?? '',
    version: metadata.resourceVersion ?? '',
    requests: (spec?.devices?.requests ?? []).map(optionsOf).filter((options) => options.length > 0),
    allocation: status?.allocation && toAllocation(status.allocation, spec?.devices?.requests ?? []),
    reservedFor: (status?.reservedFor ?? []).map(({ uid }) => uid),
    isScheduled: metadata.finalizers?.includes(SCHEDULER_FINALIZER) ?? false,
    isLeaving: Boolean(metadata.deletionTimestamp),
  };
}

/** Each claim once. A template for which the controller has found no claim to be needed is left out. */
export function claimRefsOf({ metadata, spec, status }: V1Pod): readonly ClaimRef[] {
  if (!spec?.resourceClaims?.length) return NO_REFS;
  const made = new Map(status?.resourceClaimStatuses?.map(({ name, resourceClaimName }) => [name, resourceClaimName]));
  const refs = new Map<string, ClaimRef>();
  for (const { name: entry, resourceClaimName, resourceClaimTemplateName } of spec.resourceClaims) {
    const name = resourceClaimName ?? made.get(entry);
    if (!name && made.has(entry)) continue;
    const key = name ? claimKey({ namespace: metadata?.namespace, name }) : undefined;
    const written = resourceClaimName ?? resourceClaimTemplateName ?? entry;
    refs.set(key ?? entry, { name: intern(written), isTemplate: !resourceClaimName, key });
  }
  return [...refs.values()];
}

function optionsOf({ exactly, firstAvailable = [] }: V1DeviceRequest): Option[] {
  if (exactly?.adminAccess) return [];
  return (exactly ? [exactly] : firstAvailable).map(({ deviceClassName, allocationMode, count }) => ({
    deviceClass: intern(deviceClassName),
    count: allocationMode === 'All' ? 'all' : (count ?? 1),
  }));
}

function toAllocation({ devices, nodeSelector }: V1AllocationResult, requests: readonly V1DeviceRequest[]): Allocation {
  const selector = nodeSelector && shareSelector(toSelector(nodeSelector));
  return {
    devices: (devices?.results ?? [])
      .filter(({ adminAccess }) => !adminAccess)
      .map(({ driver, request }) => ({ driver: intern(driver), deviceClass: classOf(request, requests) })),
    selector,
    node: selector?.[0]?.find(({ field, operator }) => field && operator === 'In')?.values[0],
  };
}

/** A result names its request, or `request/option` for one of `firstAvailable`. */
function classOf(path: string | undefined, requests: readonly V1DeviceRequest[]): string | undefined {
  const [main, option] = path?.split('/') ?? [];
  const { exactly, firstAvailable } = requests.find(({ name }) => name === main) ?? {};
  return (exactly ?? firstAvailable?.find(({ name }) => name === option))?.deviceClassName;
}
