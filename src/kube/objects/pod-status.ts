import type { V1Pod } from '@kubernetes/client-node';
import type { Cause, PodSpec } from '../../core/values/pod-spec.js';
import { intern, memoize } from '../memo.js';
import { MANAGER } from '../names.js';
import { isDaemon } from './pod-owner.js';
import { timeOf } from './time.js';

/** Opens Bobbin's own words to kube-scheduler, which writes them into the pod's condition among its own. */
export const SIGNATURE = '[bobbin] ';
/** What follows this in a text of Bobbin's is the API server's. */
export const BINDING_REFUSED = 'the API server did not take the binding: ';

/** What the PostFilter plugins add: dynamic resources, which says `not found` if it was never reached, then preemption. */
const POST_FILTER =
  /(?<=\.) (?:(?:no new claims to deallocate|still not schedulable)\b|not found$|(?:[^.]*, )?preemption: ).*$/s;
/** A call to Bobbin that failed says nothing against the pod. Only an extender is called over plain HTTP. */
const FAILED_CALL = /\bPost "http:\/\/| with extender at URL /;
const LACK_OF_ROOM = /\b\d+ (?:Insufficient |Too many pods)/;

/** When the last container started. Undefined while any has not, or waits to start again. */
export function startedAt({ spec, status }: V1Pod): number | undefined {
  const statuses = status?.containerStatuses;
  if (!statuses?.length || statuses.length < (spec?.containers.length ?? 0)) return undefined;
  let last = -Infinity;
  for (const { state } of statuses) {
    const started = timeOf((state?.running ?? state?.terminated)?.startedAt);
    if (started === undefined) return undefined;
    last = Math.max(last, started);
  }
  return last;
}

/** Why kube-scheduler's last attempt failed. A gated pod has the same condition without any attempt. */
export function verdictOf({ status }: V1Pod): string | undefined {
  const condition = status?.conditions?.find(({ type }) => type === 'PodScheduled');
  if (condition?.status !== 'False' || condition.reason === 'SchedulingGated') return undefined;
  return condition.message ? intern(condition.message) : undefined;
}

export function causeOf(pod: V1Pod): Cause | undefined {
  const verdict = verdictOf(pod);
  return verdict === undefined ? undefined : causeIn(verdict);
}

/** What a verdict holds of kube-scheduler's own. */
export const causeIn = memoize(1024, (verdict): Cause | undefined => {
  if (verdict.includes(SIGNATURE)) {
    const relayed = verdict.split(SIGNATURE + BINDING_REFUSED)[1];
    return relayed && !verdict.includes(' nodes are available: ') ? { text: relayed, lacksRoom: false } : undefined;
  }
  if (FAILED_CALL.test(verdict)) return undefined;
  const text = verdict.replace(POST_FILTER, '');
  return { text, lacksRoom: LACK_OF_ROOM.test(text) };
});

/** The node that Bobbin nominated for a pod that is not bound. Whoever changes the field becomes its manager. */
export function nominationOf({ metadata, spec, status }: V1Pod): string | undefined {
  if (!status?.nominatedNodeName || spec?.nodeName) return undefined;
  const isOwn = metadata?.managedFields?.some(({ manager, fieldsV1 }) => {
    const fields = fieldsV1 as Record<string, Record<string, unknown> | undefined> | undefined;
    return manager === MANAGER && fields?.['f:status']?.['f:nominatedNodeName'] !== undefined;
  });
  return isOwn ? intern(status.nominatedNodeName) : undefined;
}

/** The node that a scheduler has nominated for an unbound pod, or else the one whose room a DaemonSet's pod needs. */
export function expectedNodeOf(pod: V1Pod): string | undefined {
  const { metadata = {}, spec, status } = pod;
  if (spec?.nodeName || nominationOf(pod)) return undefined;
  if (status?.nominatedNodeName) return intern(status.nominatedNodeName);
  if (!isDaemon(metadata) || causeOf(pod)?.lacksRoom === false) return undefined;
  // The DaemonSet controller pins its pod by one term that names the node.
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const name = term?.matchFields?.find(({ key, operator }) => key === 'metadata.name' && operator === 'In')
    ?.values?.[0];
  return name === undefined ? undefined : intern(name);
}

export function finishOf({ status }: V1Pod): PodSpec['finished'] {
  if (status?.phase === 'Succeeded') return 'succeeded';
  return status?.phase === 'Failed' ? 'failed' : undefined;
}
