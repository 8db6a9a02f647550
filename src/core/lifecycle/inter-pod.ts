import { addToAsk, reshape } from '../ledger/backlog.js';
import { recount } from '../ledger/ledger.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import type { Labels } from '../values/relations.js';
import { leaveAsk } from './reservations.js';

/** Updates the pod's inter-pod constraints from its spec, and those of the pods that a new rule selects. */
export function syncRules(state: State, pod: Pod): void {
  for (const each of state.interPodIndex.file(pod)) refreshRules(state, each);
}

/** `undefined` forgets the namespace. */
export function setNamespace(state: State, name: string, labels: Labels | undefined): void {
  const { watches } = state.interPodIndex;
  if (JSON.stringify(watches.namespaces.get(name)) === JSON.stringify(labels)) return;
  if (labels) watches.namespaces.set(name, labels);
  else watches.namespaces.delete(name);
  if (!watches.all().some(({ peers }) => peers.some((each) => each.namespaceSelector?.length))) return;
  for (const pod of state.pods.values()) if (pod.spec.namespace === name) refreshRules(state, pod);
}

function refreshRules(state: State, pod: Pod): void {
  const interPod = state.interPodIndex.rulesOf(pod);
  if (interPod?.key === pod.interPod?.key) return;
  recount(state, [pod], () => (pod.interPod = interPod));
  const { ask } = pod;
  // Any tenant's new rule can select the pod, and must not cost it its reservation.
  const hasReserved = pod.phase === 'reserved' || (ask?.reservation !== undefined && pod === ask.head);
  if (!ask || ask.isGang || hasReserved || pod.lapses) return reshape(state, pod);
  leaveAsk(state, pod);
  addToAsk(state, pod, ask.app);
}
