import type { Lapses, Pod } from '../model/pod.js';
import type { Read } from '../model/read-only.js';
import type { Cause } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';

type Blame = Pick<Lapses, 'culprit' | 'cause'>;

/**
 * Which pod made these pods lapse together, and why. `pod` set off the lapse, but another late one may have the cause.
 */
export function blameFor(pod: Pod, pods: readonly Pod[]): Blame {
  const suspects = [pod, ...pods.filter((each) => each.phase === 'granted')];
  const culprit = suspects.find(causeOf);
  if (culprit) return { culprit: culprit.title, cause: causeOf(culprit) };
  const earlier = suspects.find(({ lapses, title }) => lapses?.cause && lapses.culprit === title);
  return { culprit: (earlier ?? pod).title, cause: earlier?.lapses?.cause };
}

/** kube-scheduler's cause for failing the pod. Lack of room is out of date if the pod has since passed `/filter`. */
export function causeOf({ grant, spec, phase }: Pod): Cause | undefined {
  const cause = spec.cause ?? grant?.cause;
  return cause?.lacksRoom && phase !== 'granted' ? undefined : cause;
}

/**
 * Saves kube-scheduler's cause, which Bobbin's next refusal will overwrite on the pod. It may arrive after the lapse.
 */
export function noteCause(pod: Pod): void {
  const { grant, lapses, spec, title } = pod;
  const { cause } = spec;
  if (!cause) return;
  if (grant) grant.cause = cause;
  else if (lapses?.culprit === title) {
    for (const each of pod.gang?.pods ?? [pod]) {
      if (each.lapses?.culprit !== title) continue;
      each.lapses = { ...each.lapses, cause };
      if (each.refusal?.kind === 'backoff') each.refusal = backoffOf(each, each.lapses);
    }
  }
}

export function backoffOf(
  pod: Read<Pod>,
  { endsAt, count, culprit, cause }: Read<Lapses>,
): Extract<Refusal, { kind: 'backoff' }> {
  return {
    kind: 'backoff',
    until: endsAt,
    lapses: count,
    ...(culprit !== pod.title && { culprit }),
    ...(cause && { verdict: cause.text }),
  };
}
