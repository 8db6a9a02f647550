import type { V1Pod } from '@kubernetes/client-node';
import type { PodSpec } from '../../core/values/pod-spec.js';
import type { Refusal } from '../../core/values/refusal.js';
import { isAdopted, translatedSpec, type Translation } from '../../kube/adoption/translation.js';
import { toPodSpec } from '../../kube/objects/pod.js';

/** A new pod as it will be read once it names Bobbin. What it will wait for is no cause to refuse it. */
export function newSpecOf(pod: V1Pod, translation: Translation | undefined, ours: string): PodSpec {
  if (!translation) return toPodSpec(pod);
  const schedulerName = translation.isTaken ? ours : translation.schedulerName;
  const spec = translatedSpec(pod, { ...translation, schedulerName }, toPodSpec);
  return spec.flaw === translation.hold ? { ...spec, flaw: undefined } : spec;
}

/** The pod's PodGroup or owner may yet name its queue, so what the queue of its namespace says does not count. */
export function awaitsQueue(translation: Translation | undefined): boolean {
  return translation?.hold?.kind === 'no-owner' && translation.found.queue === undefined;
}

/**
 * Whether another system still gates the pod, in a queue that Bobbin lacks. Anyone can write a gate, so a gate excuses
 * no other refusal.
 */
export function waitsInForeignQueue(translation: Translation | undefined, { kind }: Refusal): boolean {
  return translation?.hold?.kind === 'foreign-gate' && kind === 'unknown-queue' && isAdopted(translation.found.queue);
}
