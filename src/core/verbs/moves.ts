import { setGate } from '../ledger/backlog.js';
import { commit } from '../ledger/commit.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import type { Grant, Pod } from '../model/pod.js';
import { bestOf } from '../model/sorting-service.js';
import type { State } from '../model/state.js';
import { mayUse } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { byChoiceOf } from '../rules/partition-choice.js';
import { NOW, Plan } from '../rules/plan.js';
import { askerOf } from '../rules/standing.js';
import { allocate } from '../steps/allocate.js';
import { equal } from '../values/resources.js';

/** How many lanes are looked at for a pod that kube-scheduler is waiting on. */
const AT_HAND_BUDGET = 64;

/** Gives the pod a grant now if it is its turn, so that it need not be refused and woken. */
export function tryAtHand(state: State, pod: Pod): void {
  setGate(pod, 'off');
  if (!pod.ask) return;
  state.atHand = pod;
  allocate(state, AT_HAND_BUDGET);
  state.atHand = undefined;
}

/** Returns a test of whether the pod's grant could move to a node now. */
export function movesOf(state: State, pod: Pod): (node: Node) => boolean {
  const { allows } = pod.grant as Grant;
  const plan = pod.interPod ? new Plan('now', [pod]) : NOW;
  return (node) => allows(node) && mayUse(state, pod, node, plan);
}

/**
 * The other partitions of the nodes that the grant may move to, the best first. Limits are counted by partition, so it
 * must pass them again. It takes a worse choice only on its last try, since the next sample may have its own node.
 */
function otherPartitionsFor(pod: Pod, nodes: readonly Node[], isLastTry: boolean): Partition[] {
  const [asker, byChoice] = [askerOf(pod), byChoiceOf([pod])];
  const { queue } = asker.app;
  const { partition: own } = (pod.charge as Charge).node;
  const compare = (a: Partition, b: Partition): number => byChoice(queue.accountIn(a), queue.accountIn(b));
  const isOpen = (partition: Partition): boolean =>
    partition !== own &&
    queue.mayUse(partition.name) &&
    (isLastTry || compare(partition, own) <= 0) &&
    !limitRefusal({ asker, account: queue.accountIn(partition), size: pod.size }, [pod]);
  return [...new Set(nodes.map(({ partition }) => partition))].filter(isOpen).sort(compare);
}

/** Moves the grant to the best of the nodes, or swaps with a grant of equal size. Returns whether it is now on one. */
export function moveGrant(state: State, pod: Pod, nodes: readonly Node[], isLastTry = true): boolean {
  const { node: from } = pod.charge as Charge;
  if (nodes.includes(from)) return true;
  const { ranking, allows } = pod.grant as Grant;
  const mayMoveTo = movesOf(state, pod);
  const kind = pod.spec.class;
  const moveTo = (partition: Partition): boolean => {
    const node = bestOf(ranking, pod.request, nodes, (each) => each.partition === partition && mayMoveTo(each));
    return node !== undefined && commit(state, { drops: [pod], assignments: [{ pod, node, kind }] });
  };
  if (moveTo(from.partition) || otherPartitionsFor(pod, nodes, isLastTry).some(moveTo)) return true;
  const offered = new Set(nodes);
  for (const other of state.granted) {
    const node = other.charge?.node;
    if (other.phase !== 'granted' || !node || !offered.has(node) || !allows(node) || !isLike(pod, other)) continue;
    if (node.partition !== from.partition || !other.grant?.allows(from)) continue;
    const assignments = [
      { pod, node, kind },
      { pod: other, node: from, kind },
    ];
    if (commit(state, { drops: [pod, other], assignments })) return true;
  }
  return false;
}

function isLike({ spec: a }: Pod, { spec: b }: Pod): boolean {
  return a.class === b.class && equal(a.size, b.size) && equal(a.request, b.request);
}
