import type { EndedPod } from '../../runtime/records/endings.js';
import type { ExplanationStatus } from '../../telemetry/status-documents.js';
import { amounts, timestamp, toExplanationStatus } from './documents.js';
import type { View } from './views.js';

/** The pod of that name that waits or runs, or else the last that ended. */
export function podStatus({ source, records }: View, namespace: string, name: string): ExplanationStatus | undefined {
  const [pod, ended] = [source.explain(namespace, name), records.pod(namespace, name)];
  // The core is told late of the end of a pod that holds devices.
  if (!pod || pod.uid === ended?.uid) return ended && endedStatus(ended);
  const isStopping = source.podSpec(pod.uid)?.terminatesAt !== undefined;
  return { ...toExplanationStatus(pod), end: isStopping ? records.eviction(pod) : undefined, previous: ended?.end };
}

function endedStatus({ size, createdAt, boundAt, endedAt, ...pod }: EndedPod): ExplanationStatus {
  return {
    ...pod,
    state: 'ended',
    gated: false,
    size: amounts(size),
    createdAt: timestamp(createdAt),
    boundAt: boundAt === undefined ? undefined : timestamp(boundAt),
    endedAt: timestamp(endedAt),
    ahead: { count: 0, first: [] },
    queuesAhead: [],
  };
}
