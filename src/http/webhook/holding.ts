import type { V1Job } from '@kubernetes/client-node';
import { HOLD } from '../../kube/objects/held-job.js';
import { faultOfNewPod } from '../pod-schema.js';
import type { Admitter } from './admission.js';
import { patchBetween, type PatchOperation } from './json-patch.js';
import type { AdmissionRequest } from './review.js';
import { fieldsOf } from './typos.js';

/** The patch that creates a new Job suspended, with Bobbin's mark. Empty if the Job is not to be held. */
export function holdingPatch({ operation, object, namespace }: AdmissionRequest, admitter: Admitter): PatchOperation[] {
  // The API server says what is wrong with a template that is not a pod's.
  if (operation !== 'CREATE' || faultOfNewPod(fieldsOf(fieldsOf(object).spec).template, [])) return [];
  const { metadata, spec } = object as V1Job;
  if (!admitter.holdsJob?.({ metadata: { ...metadata, namespace }, spec })) return [];
  return [
    ...patchBetween({ metadata }, { metadata: { annotations: { ...metadata?.annotations, ...HOLD.annotations } } }),
    { op: 'add', path: '/spec/suspend', value: HOLD.suspend },
  ];
}
