import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { type Change, isShift, isSound, type Assignment } from '../rules/change.js';
import { charge, shift, uncharge } from './ledger.js';

/**
 * Applies the change if it holds against the ledger as it is now; otherwise changes nothing and returns false.
 * The proposer has checked already, but binds and watch events may have come since, and there are many proposers. So
 * every change is checked again here, the one place that keeps queues within their max and nodes within their
 * allocatable.
 */
export function commit(state: State, change: Change): boolean {
  if (!isSound(state, change)) return false;
  const { drops, assignments } = change;
  if (isShift(change)) {
    const { pod, node } = assignments[0] as Assignment;
    shift(state, writable<Pod>(pod).charge as Charge, writable<Node>(node));
    return true;
  }
  for (const pod of drops) uncharge(state, writable<Pod>(pod));
  for (const { pod, node, kind } of assignments) charge(state, writable<Pod>(pod), writable<Node>(node), kind);
  return true;
}
