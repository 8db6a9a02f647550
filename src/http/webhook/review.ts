import type { V1Pod } from '@kubernetes/client-node';
import { z } from 'zod';
import { describeFault } from '../../kube/first-fault.js';
import { faultOfNewPod } from '../pod-schema.js';

const envelope = z.object({
  apiVersion: z.literal('admission.k8s.io/v1'),
  kind: z.literal('AdmissionReview'),
  request: z.object({
    uid: z.string().min(1),
    operation: z.string(),
    resource: z.object({ resource: z.string() }).optional(),
    subResource: z.string().optional(),
    namespace: z.string().optional(),
    dryRun: z.boolean().optional(),
    object: z.unknown().optional(),
    oldObject: z.unknown().optional(),
  }),
});

export type AdmissionRequest = z.output<typeof envelope>['request'];

export type Review = { readonly uid: string; readonly dryRun: boolean } & (
  | { readonly kind: 'create'; readonly pod: V1Pod }
  | { readonly kind: 'resize'; readonly pod: V1Pod; readonly old: V1Pod }
  | { readonly kind: 'other' }
);

export class MalformedReview extends Error {}

/** The request for an object of any kind. Throws `MalformedReview`, naming the field at fault. */
export function readRequest(body: unknown): AdmissionRequest {
  const { data, error } = envelope.safeParse(body);
  if (error) throw new MalformedReview(describeFault(error, []));
  return data.request;
}

/** Throws `MalformedReview`, naming the field at fault. */
export function readReview(body: unknown): Review {
  const { uid, operation, resource, subResource, namespace, dryRun = false, ...objects } = readRequest(body);
  const podAt = (field: 'object' | 'oldObject'): V1Pod => {
    const fault = faultOfNewPod(objects[field], ['request', field]);
    if (fault) throw new MalformedReview(fault);
    // The object itself, not the schema's copy: patches must keep the fields that Bobbin does not know.
    const { metadata, spec, ...rest } = objects[field] as V1Pod;
    return {
      ...rest,
      metadata: { ...metadata, namespace: namespace ?? metadata?.namespace },
      spec: { ...spec, containers: spec?.containers ?? [] },
    };
  };
  if ((resource?.resource ?? 'pods') !== 'pods') return { uid, dryRun, kind: 'other' };
  if (operation === 'CREATE' && !subResource) return { uid, dryRun, kind: 'create', pod: podAt('object') };
  if (operation !== 'UPDATE' || subResource !== 'resize') return { uid, dryRun, kind: 'other' };
  return { uid, dryRun, kind: 'resize', pod: podAt('object'), old: podAt('oldObject') };
}
