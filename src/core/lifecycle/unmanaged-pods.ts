// Pods that Bobbin does not place, and that wait for room on a known node: a preemptor of another scheduler, or a
// DaemonSet's pod. Each is charged to that node like a running pod, or queued pods would take the room as it frees.
import { charge, uncharge } from '../ledger/ledger.js';
import type { Node } from '../model/node.js';
import type { Expectation, Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { Backoff } from '../values/backoff.js';
import { DEFAULT_SCHEDULER } from '../values/pod-spec.js';
import { fits, mapAmounts, minus, NOTHING, plus } from '../values/resources.js';
import { nodeNamed } from './bound.js';
import { forgetIfEmpty } from './leftovers.js';
import { revoke } from './revoke.js';

/** How long room that is all there waits for the pod. kube-scheduler retries within ten seconds. */
const UNUSED_FOR = 60_000;
/** The part of a node that waiting pods of tenants' DaemonSets may hold. With more, one could drain every node. */
const DAEMONS_SHARE = 1 / 2;

/** Charges the pod to the node where it is expected, or releases that charge. */
export function keepRoomFor(state: State, pod: Pod): void {
  const name = expectedNodeOf(state, pod);
  if (name === undefined) state.expected.delete(pod);
  else if (!state.expected.has(pod)) state.expected.set(pod, { unusedSince: undefined, backoff: new Backoff() });
  const expectation = state.expected.get(pod);
  const held = pod.charge?.isExpected ? pod.charge.node : undefined;
  const node = name === undefined || expectation?.backoff.holdsAt(state.now) ? undefined : nodeNamed(state, name);
  const wanted = node && mayHold(state, pod, node) ? node : undefined;
  if (wanted !== held) {
    if (expectation) expectation.unusedSince = undefined;
    uncharge(state, pod);
    if (wanted) take(state, pod, wanted);
  }
  for (const each of [held, node]) if (each) forgetIfEmpty(state, each);
}

/** Follows changes of the nodes, and takes the room from a pod that does not come for it. */
export function tendExpected(state: State): void {
  for (const [pod, expectation] of [...state.expected]) {
    if (hasLeftUnused(state, pod, expectation)) expectation.backoff.fail(state.now, UNUSED_FOR);
    if (expectation.backoff.holdsAt(state.now)) state.reviewBy(expectation.backoff.until);
    keepRoomFor(state, pod);
  }
}

function expectedNodeOf({ settings }: State, { phase, spec }: Pod): string | undefined {
  if (spec.expectedOn === undefined || phase !== 'idle' || spec.gated || spec.foreignGate) return undefined;
  if (spec.finished || spec.terminatesAt !== undefined) return undefined;
  const isTried =
    spec.verdict !== undefined || [DEFAULT_SCHEDULER, settings.schedulerName].includes(spec.schedulerName);
  return isTried || !spec.daemon ? spec.expectedOn : undefined;
}

/** Whether the pod would fit once the queued pods have left. A node may be listed after its pods. */
function mayHold(state: State, pod: Pod, node: Node): boolean {
  if (!node.spec) return true;
  const own = pod.charge?.node === node ? pod.charge.request : NOTHING;
  // A preemptor's victims may be unmanaged too.
  if (!pod.spec.daemon) return fits(pod.request, node.allocatable);
  if (!fits(pod.request, plus(plus(node.capacity, own), node.leaving.amounts))) return false;
  const isLimited = ({ spec }: Pod): boolean =>
    spec.daemon === true && !state.exemptNamespaces.includes(spec.namespace);
  let left = mapAmounts(node.allocatable, (amount) => Math.ceil(amount * DAEMONS_SHARE));
  for (const other of node.pods) {
    if (other === pod) break;
    if (other.charge?.isExpected && isLimited(other)) left = minus(left, other.request);
  }
  return !isLimited(pod) || fits(pod.request, left);
}

function take(state: State, pod: Pod, node: Node): void {
  charge(state, pod, node, 'foreign');
  // A victim's replacement may have been granted the room just before the nomination was seen.
  for (const other of [...node.pods].reverse()) {
    if (hasRoom(pod, node)) return;
    if (other.grant && (other.phase !== 'binding' || other.grant.barrier)) revoke(state, other);
  }
}

function hasRoom({ request }: Pod, node: Node): boolean {
  return fits(request, plus(node.free, request));
}

function hasLeftUnused(state: State, pod: Pod, expectation: Expectation): boolean {
  const node = pod.charge?.isExpected ? pod.charge.node : undefined;
  // A preemptor may also wait for a victim's host port, or for a victim that it must avoid.
  const isEmptying = ({ leaving, pods }: Node): boolean =>
    leaving.pods > 0 || [...pods].some((each) => each.isLingering);
  const isReady = node !== undefined && hasRoom(pod, node) && !isEmptying(node);
  expectation.unusedSince = isReady ? (expectation.unusedSince ?? state.now) : undefined;
  const until = (expectation.unusedSince ?? Infinity) + UNUSED_FOR;
  if (state.now < until) state.reviewBy(until);
  return state.now >= until;
}
