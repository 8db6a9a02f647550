import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { isOursToPlace } from '../rules/placement.js';
import type { PodSpec } from '../values/pod-spec.js';

/** A nomination that still shows this long after its clearing was asked for is cleared again. */
const CLEAR_AGAIN_AFTER = 30_000;
/** A preempting kube-scheduler may write its nomination a moment before it deletes the victims. */
const VICTIMS_SHOW_WITHIN = 2000;

/** Follows the pod's nominated node. Only the watch records it, so a new leader also knows the last leader's. */
export function noteNomination(state: State, pod: Pod, before?: PodSpec): void {
  const node = nominatedNodeOf(state, pod.spec);
  if (node === undefined) state.nominations.delete(pod);
  else if (node !== (before && nominatedNodeOf(state, before))) {
    if (pod.spec.nominated === undefined) clearLater(state, pod, VICTIMS_SHOW_WITHIN);
    else state.nominations.set(pod, -Infinity);
  }
}

/** Clears nominations that match no grant: kube-scheduler keeps room for a nominated pod, and autoscalers skip it. */
export function clearNominations(state: State): void {
  for (const [pod, clearsAt] of state.nominations) {
    const node = nominatedNodeOf(state, pod.spec);
    if (node === undefined || pod.phase === 'bound') state.nominations.delete(pod);
    else if (pod.grant && pod.charge?.node.name === node) state.nominations.set(pod, -Infinity);
    else if (state.now < clearsAt || !isOursToPlace(state, pod.spec)) continue;
    else if (pod.spec.nominated === undefined && pod.phase === 'idle') continue;
    else if (pod.spec.nominated === undefined && isInUse(state, pod, node)) clearLater(state, pod, VICTIMS_SHOW_WITHIN);
    else {
      clearLater(state, pod, CLEAR_AGAIN_AFTER);
      state.emit({ kind: 'clear-nomination', pod: pod.ref, node });
    }
  }
}

/** Bobbin's nomination, or that of Bobbin's kube-scheduler, which from 1.35 writes one before it binds volumes. */
function nominatedNodeOf({ settings }: State, spec: PodSpec): string | undefined {
  const isOurs = !spec.daemon && spec.schedulerName === settings.schedulerName;
  return spec.nominated ?? (isOurs ? spec.expectedOn : undefined);
}

/** Whether kube-scheduler is binding the pod, or waits for the pods that it has preempted on the node. */
function isInUse({ nodes }: State, { phase, spec }: Pod, node: string): boolean {
  const isVictim = (other: Pod): boolean =>
    other.spec.terminatesAt !== undefined && other.spec.priority < spec.priority;
  return phase === 'assumed' || phase === 'binding' || [...(nodes.get(node)?.pods ?? [])].some(isVictim);
}

function clearLater(state: State, pod: Pod, delay: number): void {
  state.nominations.set(pod, state.now + delay);
  state.changesAt(state.now + delay);
}
