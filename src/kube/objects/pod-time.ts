import type { V1Pod } from '@kubernetes/client-node';
import { formatDuration } from '../../core/values/duration.js';
import type { DueLimit, PodSpec, Service } from '../../core/values/pod-spec.js';
import { QUEUE_TIME_LIMIT } from '../names.js';
import { controllerOf } from './pod-owner.js';
import { durationOf, timeOf } from './time.js';

/** What the API server gives a pod that names none. */
const DEFAULT_GRACE_SECONDS = 30;

/** Kubernetes refuses `activeDeadlineSeconds` in the templates of these. */
const REPLICATORS = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet']);
/**
 * These keep pods running whatever their `restartPolicy`: KubeRay replaces a head or worker that ends, and Flink's
 * JobManager, whose Deployment owns the TaskManagers, replaces those.
 */
const KEEPERS = new Set(['RayCluster', 'Deployment']);

/** What bounds a pod's end. Only the field counts, since the kubelet enforces no annotation. */
export function timingOf({ spec, status }: V1Pod): Pick<PodSpec, 'timeLimit' | 'grace' | 'acceptedAt'> {
  const seconds = spec?.activeDeadlineSeconds;
  const written = spec?.terminationGracePeriodSeconds ?? DEFAULT_GRACE_SECONDS;
  // Kubernetes reads a negative grace as one second.
  const grace = durationOf(written < 0 ? 1 : written);
  if (!seconds || seconds < 0) return { grace };
  return { timeLimit: durationOf(seconds), grace, acceptedAt: timeOf(status?.startTime) };
}

/** Whether its `activeDeadlineSeconds` is still what Bobbin wrote for its queue. */
export function hasQueueLimit({ metadata, spec }: V1Pod): boolean {
  const [recorded, seconds] = [metadata?.annotations?.[QUEUE_TIME_LIMIT], spec?.activeDeadlineSeconds];
  return recorded !== undefined && seconds !== undefined && formatDuration(seconds * 1000) === recorded;
}

export function serviceOf({ metadata = {}, spec }: V1Pod): Service | undefined {
  const kind = controllerOf(metadata)?.kind;
  if (kind !== undefined && KEEPERS.has(kind)) return 'kept';
  if (spec?.restartPolicy !== 'Always') return undefined;
  if (kind === undefined) return 'bare';
  return REPLICATORS.has(kind) ? 'replica' : 'kept';
}

/** What to write on a pod to give it that limit. */
export function limitFields({ limit, ofQueue }: DueLimit): { seconds: number; annotations: Record<string, string> } {
  return { seconds: limit / 1000, annotations: ofQueue ? { [QUEUE_TIME_LIMIT]: formatDuration(limit) } : {} };
}
