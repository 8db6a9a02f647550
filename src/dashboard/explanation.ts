import type { ExplanationStatus } from '../telemetry/status-documents.js';
import { type Polled, usePolled } from './polling.js';

/** Follows the pod `namespace/name`, if one is given. */
export function useExplanation(pod = ''): Polled<ExplanationStatus> {
  const slash = pod.indexOf('/');
  const parts = [pod.slice(0, Math.max(0, slash)), pod.slice(slash + 1)];
  return usePolled(pod ? `pods/${parts.map(encodeURIComponent).join('/')}` : undefined);
}
