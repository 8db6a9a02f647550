import { createHash } from 'node:crypto';
import type { V1ObjectMeta, V1Pod } from '@kubernetes/client-node';
import type { PodRef } from '../../core/values/pod-spec.js';
import { MANAGER } from '../names.js';

export const PROVISIONING_REQUESTS = 'provisioningrequests.v1.autoscaling.x-k8s.io';
/** The API's limit. */
export const MOST_POD_SETS = 32;

const CONSUMES = 'autoscaling.x-k8s.io/consume-provisioning-request';
const CLASS = 'autoscaling.x-k8s.io/provisioning-class-name';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
const OWN_NAME = /^bobbin-[0-9a-f]{20}$/;
/** None of these turns `Provisioned` false. */
const ENDS = ['Failed', 'BookingExpired', 'CapacityRevoked'];

interface RequestObject {
  readonly metadata?: V1ObjectMeta;
  readonly spec?: { readonly podSets?: readonly unknown[] };
  readonly status?: { readonly conditions?: readonly { type?: string; status?: string; message?: string }[] };
}

export interface ProvisioningRequest {
  readonly namespace: string;
  readonly name: string;
  readonly podSets: number;
  readonly createdAt: number;
  /** Some autoscaler has looked at it. */
  readonly isAnswered: boolean;
  /** Why no more nodes will come for it. */
  readonly end: string | undefined;
}

export function requestNameOf(gangId: string): string {
  return `bobbin-${createHash('sha256').update(gangId).digest('hex').slice(0, 20)}`;
}

/** Derived, and never read from a request: whoever may edit one must not choose what Bobbin deletes. */
export function templateNameOf(request: string, podSet: number): string {
  return `${request}-${podSet}`;
}

/** Nothing, unless it is one of Bobbin's. */
export function toOwnRequest({ metadata, spec, status }: RequestObject): ProvisioningRequest | undefined {
  const { namespace = '', name = '', labels, creationTimestamp } = metadata ?? {};
  if (labels?.[MANAGED_BY] !== MANAGER || !OWN_NAME.test(name)) return undefined;
  const conditions = status?.conditions ?? [];
  const end = conditions.find(({ type = '', status }) => status === 'True' && ENDS.includes(type));
  return {
    namespace,
    name,
    podSets: Math.min(MOST_POD_SETS, spec?.podSets?.length ?? 0),
    createdAt: new Date(creationTimestamp ?? 0).getTime(),
    isAnswered: conditions.length > 0,
    end: end && [end.type, end.message].filter(Boolean).join(': '),
  };
}

/** An autoscaler buys nothing for a pod with these, and leaves it to the request. With no request, removes them. */
export function consumerAnnotations(request?: { name: string; class: string }): Record<string, string | null> {
  return { [CONSUMES]: request?.name ?? null, [CLASS]: request?.class ?? null };
}

export function podTemplateOf(name: string, { metadata, spec }: V1Pod, owner: PodRef): object {
  const template = {
    metadata: { labels: metadata?.labels },
    spec: { ...spec, schedulingGates: undefined, ephemeralContainers: undefined },
  };
  return { apiVersion: 'v1', kind: 'PodTemplate', metadata: metadataOf(name, owner), template };
}

export function requestOf(name: string, provisioningClassName: string, counts: number[], owner: PodRef): object {
  const podSets = counts.map((count, index) => ({ count, podTemplateRef: { name: templateNameOf(name, index) } }));
  return {
    apiVersion: 'autoscaling.x-k8s.io/v1',
    kind: 'ProvisioningRequest',
    metadata: metadataOf(name, owner),
    spec: { provisioningClassName, podSets },
  };
}

/** A member owns each object, so that the garbage collector removes it if Bobbin does not. */
function metadataOf(name: string, owner: PodRef): V1ObjectMeta {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: owner.name, uid: owner.uid }];
  return { name, namespace: owner.namespace, labels: { [MANAGED_BY]: MANAGER }, ownerReferences };
}
