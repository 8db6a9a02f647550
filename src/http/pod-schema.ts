import type { V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import { REQUESTS } from '../kube/names.js';
import type { Resizable } from '../kube/objects/pod-size.js';
import { describeFault, listOf, mapOf, overCount } from '../kube/first-fault.js';

/** The work of sizing a pod grows with its containers times its statuses, conditions and resource names. */
export const MAX_CONTAINERS = 5000;
export const MAX_CONDITIONS = 1000;
export const MAX_RESOURCE_NAMES = 256;
/** Of any Kubernetes name. Replies quote names. */
export const MAX_NAME_LENGTH = 253;
/** `bobbin.io/requests` is JSON within the JSON. The API server stores no more than this of a pod's annotations. */
export const MAX_RECORD_LENGTH = 256 * 2 ** 10;

/** Tells the first thing that is wrong with the pod at that place in a request, if anything is. */
export type PodCheck = (pod: unknown, at: readonly PropertyKey[]) => string | undefined;

/** For a pod that is yet to be validated: values may be invalid, but a field that Go always writes must be there. */
export const faultOfNewPod = podCheck(z.object);

/** For a pod from kube-scheduler, where any field may be null or absent. */
export const faultOfStoredPod = podCheck((shape) =>
  z.object(Object.fromEntries(Object.entries(shape).map(([key, field]) => [key, field.nullish()]))),
);

/** Checks only the types of the fields that Bobbin reads, and the counts that its work grows with. */
function podCheck(object: (shape: Record<string, z.ZodType>) => z.ZodType): PodCheck {
  const list = (shape: Record<string, z.ZodType>, most?: number): z.ZodType => listOf(object(shape), most).nullish();
  const text = z.string().optional();
  const texts = mapOf(z.string()).optional();
  const quantities = mapOf(z.union([z.string(), z.number()])).optional();
  const resources = object({ requests: quantities, limits: quantities }).optional();
  const containers = list({ name: z.string().max(MAX_NAME_LENGTH), resources }, MAX_CONTAINERS);
  const statuses = list({ name: z.string(), resources, allocatedResources: quantities }, MAX_CONTAINERS);
  const requirements = list({ key: z.string(), operator: z.string(), values: listOf(z.string()).nullish() });
  const term = { matchExpressions: requirements, matchFields: requirements };
  const selector = object({ nodeSelectorTerms: list(term) });
  const schema = object({
    metadata: object({
      name: text,
      namespace: text,
      creationTimestamp: z.string().nullish(),
      deletionTimestamp: z.string().nullish(),
      labels: texts,
      annotations: texts,
      ownerReferences: list({ kind: z.string(), name: z.string(), uid: z.string() }),
    }).optional(),
    spec: object({
      containers,
      initContainers: containers,
      resources,
      overhead: quantities,
      priority: z.number().optional(),
      activeDeadlineSeconds: z.number().nullish(),
      terminationGracePeriodSeconds: z.number().nullish(),
      nodeName: text,
      schedulerName: text,
      nodeSelector: texts,
      affinity: object({
        nodeAffinity: object({
          requiredDuringSchedulingIgnoredDuringExecution: selector.optional(),
          preferredDuringSchedulingIgnoredDuringExecution: list({
            weight: z.number(),
            preference: object(term).optional(),
          }),
        }).optional(),
      }).optional(),
      tolerations: list({}),
      topologySpreadConstraints: list({}),
      schedulingGates: list({ name: z.string() }),
      volumes: list({}),
      resourceClaims: list({ resourceClaimName: text, resourceClaimTemplateName: text }),
    }),
    status: object({
      startTime: z.string().nullish(),
      conditions: list({ message: text }, MAX_CONDITIONS),
      containerStatuses: statuses,
      initContainerStatuses: statuses,
      resourceClaimStatuses: list({ resourceClaimName: text }),
      resources,
      allocatedResources: quantities,
    }).optional(),
  });
  return (pod, at) => {
    const { error } = schema.safeParse(pod);
    return error ? describeFault(error, at) : excessOf(pod as V1Pod, at.join('.'));
  };
}

function excessOf({ metadata, spec, status }: V1Pod, at: string): string | undefined {
  if ((metadata?.annotations?.[REQUESTS]?.length ?? 0) > MAX_RECORD_LENGTH) {
    return `${at}.metadata.annotations.${REQUESTS}: ${overCount(MAX_RECORD_LENGTH, 'characters')}`;
  }
  const names = new Set<string>();
  const note = (quantities?: object): void => {
    for (const name in quantities) names.add(name);
  };
  note(spec?.overhead);
  const statuses = [
    status as Resizable,
    ...(status?.containerStatuses ?? []),
    ...(status?.initContainerStatuses ?? []),
  ];
  for (const each of statuses) note(each?.allocatedResources);
  for (const owner of [spec, ...(spec?.containers ?? []), ...(spec?.initContainers ?? []), ...statuses]) {
    note(owner?.resources?.requests);
    note(owner?.resources?.limits);
  }
  return names.size > MAX_RESOURCE_NAMES ? `${at}: ${overCount(MAX_RESOURCE_NAMES, 'resource names')}` : undefined;
}
