import type { DueLimit, PodSpec } from '../../core/values/pod-spec.js';
import type { Resources } from '../../core/values/resources.js';
import type { PodTemplate } from '../workload.js';
import { ORIGIN } from './agenda.js';

/** Kubernetes' default. */
const TERMINATION_GRACE = 30_000;

/**
 * The pod as the API server stores it. It has from the start every field that is written later, and no spread comes
 * first: V8 would give each such object a class of its own, which slows all code that reads them.
 */
export function specOf(
  template: PodTemplate,
  given: Pick<PodSpec, 'uid' | 'controller' | 'createdAt' | 'schedulerName'>,
): PodSpec {
  return {
    queue: undefined,
    timeLimit: undefined,
    hasQueueLimit: undefined,
    gated: undefined,
    verdict: undefined,
    nodeName: undefined,
    stamp: undefined,
    finished: undefined,
    warned: undefined,
    ...template,
    uid: given.uid,
    controller: given.controller,
    version: 0,
    createdAt: dated(template.createdAt) ?? given.createdAt,
    startedAt: dated(template.startedAt),
    acceptedAt: dated(template.acceptedAt),
    terminatesAt: dated(template.terminatesAt),
    grace: graceOf(template),
    request: template.request ?? (template.class === 'opportunistic' ? shaped(template.size) : template.size),
    schedulerName: template.schedulerName ?? given.schedulerName,
  };
}

/** What the webhook writes for a limit that is due. */
export function limitFields(pod: PodTemplate, { limit, ofQueue }: DueLimit): Partial<PodSpec> {
  return { timeLimit: limit, hasQueueLimit: ofQueue || undefined, grace: graceOf(pod) };
}

export function graceOf(pod: PodTemplate): number {
  return pod.grace ?? TERMINATION_GRACE;
}

/** What a controller makes in its place. A limit that came from the queue is not in the controller's template. */
export function replacementOf(pod: PodTemplate): PodTemplate {
  return {
    ...pod,
    nodeName: undefined,
    stamp: undefined,
    createdAt: undefined,
    startedAt: undefined,
    acceptedAt: undefined,
    warned: false,
    queue: pod.queue ?? pod.stamp?.queue,
    timeLimit: pod.hasQueueLimit ? undefined : pod.timeLimit,
    hasQueueLimit: undefined,
  };
}

function dated(time: number | undefined): number | undefined {
  return time === undefined ? undefined : ORIGIN + time;
}

function shaped(size: Resources): Resources {
  return Object.fromEntries(Object.entries(size).filter(([name]) => name !== 'cpu' && name !== 'memory'));
}
