import { addToAsk, reshape } from '../ledger/backlog.js';
import { recount } from '../ledger/ledger.js';
import type { Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import type { Labels } from '../values/relations.js';
import { leaveAsk } from './stakes.js';

/** Updates the pod's inter-pod constraints from its spec, and those of the pods that a new rule selects. */
export function syncTies(state: State, pod: Pod): void {
  for (const each of state.bonds.file(pod)) retie(state, each);
}

/** `undefined` forgets the namespace. */
export function setNamespace(state: State, name: string, labels: Labels | undefined): void {
  const { watches } = state.bonds;
  if (JSON.stringify(watches.namespaces.get(name)) === JSON.stringify(labels)) return;
  if (labels) watches.namespaces.set(name, labels);
  else watches.namespaces.delete(name);
  if (!watches.all().some(({ peers }) => peers.some((each) => each.namespaceSelector?.length))) return;
  for (const pod of state.pods.values()) if (pod.spec.namespace === name) retie(state, pod);
}

function retie(state: State, pod: Pod): void {
  const ties = state.bonds.tiesOf(pod);
  if (ties?.key === pod.ties?.key) return;
  recount(state, [pod], () => (pod.ties = ties));
  const { ask } = pod;
  if (!ask || ask.isGang || pod.phase === 'reserved' || pod.lapses) return reshape(state, pod);
  leaveAsk(state, pod);
  addToAsk(state, pod, ask.app);
}
