import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { isOursToPlace } from '../rules/placement.js';

/** A nomination that still shows this long after its clearing was asked for is cleared again. */
const CLEAR_AGAIN_AFTER = 30_000;

/** Follows the pod's nominated node. Only the watch records it, so a new leader also knows the last leader's. */
export function noteNomination(state: State, pod: Pod, before?: string): void {
  const { nominated } = pod.spec;
  if (nominated === undefined) state.nominations.delete(pod);
  else if (nominated !== before) state.nominations.set(pod, -Infinity);
}

/** Clears nominations that match no grant: kube-scheduler keeps room for a nominated pod, and autoscalers skip it. */
export function clearNominations(state: State): void {
  for (const [pod, clearsAt] of state.nominations) {
    const { nominated: node } = pod.spec;
    if (node === undefined || pod.phase === 'bound') state.nominations.delete(pod);
    else if (pod.grant && pod.charge?.node.name === node) state.nominations.set(pod, -Infinity);
    else if (state.now >= clearsAt && isOursToPlace(state, pod.spec)) {
      state.nominations.set(pod, state.now + CLEAR_AGAIN_AFTER);
      state.changesAt(state.now + CLEAR_AGAIN_AFTER);
      state.emit({ kind: 'clear-nomination', pod: pod.ref, node });
    }
  }
}
