import { plannedSizeOf } from '../ledger/entitlements.js';
import { sendRelease } from '../lifecycle/releases.js';
import type { Account } from '../model/account.js';
import { type PendingAsk, sizeOf } from '../model/ask.js';
import type { Lane } from '../model/lane.js';
import type { Pod } from '../model/pod.js';
import type { Queue } from '../model/queue.js';
import type { Shape } from '../model/shape.js';
import { NODE_WAIT } from '../model/showing.js';
import type { State } from '../model/state.js';
import { everFits, suits } from '../rules/eligibility.js';
import { appRefusal, leafRefusal, limitRefusal } from '../rules/limits.js';
import { hasCeiling, overMax } from '../rules/quota.js';
import { budgetedTimeOf, goesLast, holdRefusal } from '../rules/spending.js';
import { barringWindow } from '../rules/windows.js';
import { type AskRequest, requestFor } from '../search/proposal.js';
import { tooLarge } from '../search/too-large.js';
import { requiresLabels } from '../values/constraints.js';
import { fits, isDevice, mapAmounts, minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { holdsOnceGrown } from './growth.js';

/** How long a pod stays gated first: one that starts soon anyway then causes no failed attempt or needless scale-up. */
const SHOW_AFTER = 2000;
/** Pods that fit no node are shown up to this many times `podsPerQueue`, as each shape may need another node group. */
const HOPELESS_KINDS = 4;
/** The first node of its kind is taken to be this many times a pod's size, so that no percentage holds that pod. */
const UNKNOWN_NODE = 10_000;
/** A node that is bought for a pod likely has this many times its CPU and memory, or is of the same group. */
const LIKE_SIZE = 4;
const HOSTNAME = 'kubernetes.io/hostname';

/** Lifts the gates of pods that lack only node room, since autoscalers see no gated pod. */
export function showToAutoscalers(state: State, lane: Lane): void {
  const { account } = lane.branch;
  const { queue } = account;
  const { podsPerQueue } = state.settings.autoscaler;
  noteUngated(state, lane);
  const shape = lane.head?.shape as Shape;
  let most = podsPerQueue;
  for (const other of queue.shown.pods > 0 ? state.tree.shown.in(queue) : [])
    if (other.shape !== shape && isHopeless(state, other.shape)) most += other.shown?.pods ?? 0;
  const limit = isHopeless(state, shape) ? Math.min(most, podsPerQueue * HOPELESS_KINDS) : most;
  if (queue.shown.pods >= limit) return;
  const asks: PendingAsk[] = [];
  for (const { ask } of lane.tickets.ordered()) if (ask.home !== account || asks.push(ask) >= podsPerQueue) break;

  for (const ask of asks) {
    const wanted: Pod[] = [];
    for (const pod of ask.inOrder()) if (wanted.push(pod) >= Math.max(ask.quorum, podsPerQueue)) break;
    // A gang's minimum is shown whole or not at all, since nodes for a part of it would be of no use.
    for (let count = ask.quorum, from = 0; count <= wanted.length; from = count++) {
      if (queue.shown.pods >= limit) return;
      const answer = show(state, ask, account, wanted.slice(from, count));
      // The lane's other asks are under the same limits.
      if (answer === 'refused' && !queue.settings.maxPerApp) return;
      if (answer !== 'shown') break;
    }
  }
}

/** Takes in the asks whose pods came with no gate, or lost it under an earlier leader. */
function noteUngated({ tree: { shown }, settings, now }: State, { head, tickets, branch }: Lane): void {
  const isFull = (): boolean =>
    shown.in(branch.account.queue).size >= settings.autoscaler.podsPerQueue * HOPELESS_KINDS;
  if (!head?.shown?.pods || head.showing || isFull()) return;
  for (const { ask } of tickets.ordered()) {
    if (!ask.shown?.pods || isFull()) return;
    shown.add(ask, now);
  }
}

/** Lifts the gates of the pods, if they could run together with all that is shown already. */
function show(state: State, ask: PendingAsk, leaf: Account, pods: readonly Pod[]): 'shown' | 'later' | 'refused' {
  const gated = pods.filter((pod) => pod.gate === 'on');
  if (gated.length === 0) return 'shown';
  if (ask.shape.tenure && wouldBeKeptOff(state, ask)) return 'refused';
  if (gated.some(({ template }) => template?.spec.expected.hasDeadline) && needsNoNewNode(state, ask)) return 'later';
  const at = gated.reduce((latest, pod) => Math.max(latest, pod.since + SHOW_AFTER, pod.restsUntil), 0);
  if (state.now < at) {
    state.reviewBy(at);
    return 'later';
  }
  const request = requestFor(ask, leaf, gated);
  if (goesLast(ask) || holdRefusal(request, request.own, (each) => costOfShown(state, each as Queue))) return 'refused';
  const isAllowed = (): boolean =>
    !limitRefusal(requestFor(ask, leaf), [...ask.reserved]) && fitsBesideShown(state, request);
  if (!holdsOnceGrown(state, leaf, growthFor(state, request), isAllowed)) return 'refused';
  for (const pod of gated) sendRelease(state, pod);
  if (ask.shown?.pods) state.tree.shown.add(ask, state.now);
  return 'shown';
}

/**
 * The least that the partition gains if nodes are bought for the request and the leaf's shown pods. A percentage of no
 * nodes says nothing, so one pod may ask for the first node, whose size then sets the limit.
 */
function growthFor(state: State, { asker, account, size }: AskRequest): Resources {
  const { queue, partition } = account;
  const isFirst = (name: string): boolean => !!size[name] && !partition.size[name] && queue.shown.of(name) === 0;
  const isPlanned = plannedSizeOf(state, partition) !== undefined;
  if (!asker.isWhole && !isPlanned && Object.keys(size).some(isFirst)) return plus(NOTHING, size, UNKNOWN_NODE);
  const { elsewhere, givenUp } = uncounted(state, account as Account, asker as PendingAsk);
  return minus(plus(queue.shown.amounts, size), plus(elsewhere, givenUp));
}

/** What the queue's shown pods may use of a budget. Those that have reserved are counted in it already. */
function costOfShown({ tree }: State, queue: Queue): Resources {
  let cost = NOTHING;
  for (const { shown, reserved, head } of tree.shown.in(queue)) {
    const size = minus(shown?.amounts ?? NOTHING, sizeOf([...reserved].filter(({ gate }) => gate !== 'on')));
    cost = plus(cost, size, budgetedTimeOf(head.spec));
  }
  return cost;
}

/** Whether the request is within every limit, if all the shown pods run too. */
function fitsBesideShown(state: State, request: AskRequest): boolean {
  const { size } = request;
  const [ask, leaf] = [request.asker as PendingAsk, request.account as Account];
  const isOver = (account: Account): boolean => {
    const { elsewhere, givenUp } = uncounted(state, account, ask);
    const [freed, added] = [plus(givenUp, elsewhere), unshownMembers(state, account, ask)];
    return overMax(account, 'shown', size, freed, added, minus(NOTHING, elsewhere)) !== undefined;
  };
  if (leaf.lineage.some((account) => hasCeiling(account) && isOver(account))) return false;

  const others = [...state.tree.shown.in(leaf.queue)].filter((other) => !isGivenUp(state, other, ask));
  const shownBy = (asks: PendingAsk[]): Resources => sum(asks.map(({ shown }) => shown?.amounts ?? NOTHING));
  // A shown pod that has reserved is counted as shown.
  const reserved = others.flatMap((other) => [...other.reserved].filter(({ gate }) => gate !== 'on'));
  const drops = [...new Set([...reserved, ...ask.reserved])];
  const apps = new Set(others.map(({ app }) => app).filter((app) => app !== ask.app && !app.isRunning));
  const ahead = { ...shownBy(others.filter(({ user }) => user === ask.user)), pods: apps.size };
  const ofApp = plus(size, shownBy(others.filter(({ app }) => app === ask.app)));
  return !leafRefusal(request, drops, ahead) && !appRefusal({ ...request, size: ofApp }, drops);
}

/** What other shown gangs lack while a member is being made again. Its replacement will be shown in its place. */
function unshownMembers({ tree, now }: State, { queue }: Account, own: PendingAsk): Resources {
  let size = NOTHING;
  for (const ask of tree.shown.in(queue)) {
    const missing = ask.isWhole && ask.shown?.pods && ask !== own ? ask.quorum - ask.shown.pods : 0;
    if (missing > 0 && now < (ask.showing?.since ?? 0) + NODE_WAIT) size = plus(size, ask.shape.size, missing);
  }
  return size;
}

/** What is shown in the account's queue but does not count beside `own`: it is for other partitions, or given up on. */
function uncounted(state: State, account: Account, own: PendingAsk): { elsewhere: Resources; givenUp: Resources } {
  let [elsewhere, givenUp] = [NOTHING, NOTHING];
  for (const other of state.tree.shown.in(account.queue)) {
    const size = other.shown?.amounts ?? NOTHING;
    if (isGivenUp(state, other, own)) givenUp = plus(givenUp, size);
    else if (!other.tickets.some((ticket) => ticket.account.partition === account.partition))
      elsewhere = plus(elsewhere, size);
  }
  return { elsewhere, givenUp };
}

/**
 * Whether the nodes that `other` needs have failed to come, so that it should not keep `own` from being shown. It still
 * does if the nodes bought for `own` would likely do for it too.
 */
function isGivenUp(state: State, other: PendingAsk, own: PendingAsk): boolean {
  const { shape, showing, home } = other;
  if (!showing || other === own) return false;
  const node = mapAmounts(own.shape.size, (amount, name) => (isDevice(name) ? amount : amount * LIKE_SIZE));
  if (shape.constraints.key === own.shape.constraints.key && fits(shape.size, node)) return false;
  if (!isHopeless(state, shape) && !(other.isWhole && home && tooLarge(state, requestFor(other, home)))) return false;
  if (state.now < showing.since + NODE_WAIT) state.reviewBy(showing.since + NODE_WAIT);
  return state.now >= showing.since + NODE_WAIT;
}

/** Showing a held Job resumes it and starts its deadline, which is worth it only if it needs a new node. */
function needsNoNewNode(state: State, ask: PendingAsk): boolean {
  const isTooLarge = ask.isWhole && tooLarge(state, requestFor(ask, ask.home as Account)) !== undefined;
  return !isHopeless(state, ask.shape) && !isTooLarge && ask.reservation?.start?.at !== Infinity;
}

/**
 * Whether a window would keep the ask off a new node too: its selectors allow only nodes of that window, or all the
 * nodes that suit it now are such. A window that selects a host by name selects no new node.
 */
function wouldBeKeptOff(state: State, { head, shape, tickets }: PendingAsk): boolean {
  const barring = (state.settings.windows ?? []).filter(
    (window) => !(HOSTNAME in window.nodeSelector) && barringWindow(state, head, [window]),
  );
  if (barring.length === 0) return false;
  if (barring.some(({ nodeSelector }) => requiresLabels(shape.constraints, nodeSelector))) return true;
  let isSuited = false;
  for (const { account } of tickets) {
    for (const node of account.partition.nodes) {
      if (!suits(shape, node)) continue;
      if (!node.windows.some((window) => barring.includes(window))) return false;
      isSuited = true;
    }
  }
  return isSuited;
}

function isHopeless({ partitions }: State, shape: Shape): boolean {
  for (const partition of partitions.values()) if (everFits(shape, partition)) return false;
  return true;
}
