import { setGate } from '../ledger/backlog.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { isConfined } from '../rules/topology.js';
import { resume } from './resumption.js';

/** kube-scheduler tries every node of a cluster up to this size, and a sample of a larger one. */
export const FULLY_SCANNED = 100;

/** Hands the pod to kube-scheduler: lifts its gate, or wakes it. One such write is under way at a time. */
export function sendRelease(state: State, pod: Pod): void {
  if (pod.template) return resume(state, pod.template);
  if (pod.releasing !== 'no') {
    pod.releasing = 'again';
    return;
  }
  const gated = pod.gate === 'on';
  if (gated) setGate(pod, 'lifting');
  pod.releasing = 'once';
  pod.needsWake = false;
  const hint = hintFor(state, pod);
  state.emit({ kind: 'release', pod: pod.ref, gated, ...(hint !== undefined && { hint }) });
}

/** A node hint costs a write, so it is given only where kube-scheduler's sample would likely miss the granted node. */
function hintFor({ nodes }: State, { grant, charge, spec }: Pod): string | undefined {
  if (!grant || nodes.size <= FULLY_SCANNED) return undefined;
  return grant.misses > 0 || spec.preferNodes || isConfined(spec) || grant.ranking.devices.length > 0
    ? charge?.node.name
    : undefined;
}
