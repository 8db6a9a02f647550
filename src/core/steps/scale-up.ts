// Nodes come one by one, and a gate cannot be put back. If other pods took the nodes or the quota that a shown ask needs,
// its pods would stay unschedulable and make an autoscaler buy nodes that nobody may use. So from its first node on, a
// shown ask reserves the quota of its shown pods, and a gang also reserves room for as many members as there is.
import { updateAsk } from '../ledger/backlog.js';
import { enact } from '../lifecycle/enact.js';
import { giveUpReservation } from '../lifecycle/reservations.js';
import type { Account } from '../model/account.js';
import { type PendingAsk, sizeOf } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import type { Pod } from '../model/pod.js';
import { NODE_WAIT, type ScaleUp, type Showing } from '../model/showing.js';
import type { State } from '../model/state.js';
import type { Assignment } from '../rules/change.js';
import { mayUse, repelledOnly, suits } from '../rules/eligibility.js';
import { brokenRule } from '../rules/inter-pod.js';
import { leafRefusal, limitRefusal } from '../rules/limits.js';
import { Plan } from '../rules/plan.js';
import { hasCeiling, overMax } from '../rules/quota.js';
import { isAhead } from '../rules/standing.js';
import { largestFirst } from '../search/assign.js';
import { chooseReservation } from '../search/choose-reservation.js';
import { deadlockOf } from '../search/deadlock.js';
import { requestFor } from '../search/proposal.js';
import { withFewestMoves } from '../search/reserve.js';
import { isHeldBack } from '../search/start.js';
import { tooLarge } from '../search/too-large.js';
import { NOTHING, type Resources } from '../values/resources.js';
import { holdsOnceGrown } from './growth.js';
import { mayReserve } from './tend-reservations.js';

/**
 * Makes a change to the node of that name, and notes the shown asks that it has come for: it has become fit for them,
 * and no inter-pod constraint rules it out. A new node is often unfit at first: it is tainted until it is ready, and its
 * devices are reported later still. A node that only comes back, as after a cordon, is no sign that more will come.
 */
export function watchArrival(state: State, name: string, change: () => void): void {
  const before = state.nodes.get(name);
  if (before?.hasBeenOpen && before.spec?.closed !== false) return change();
  const largestOf = (ask: PendingAsk, { partition }: Node): Pod => largestFirst(ask.batch(), partition.size)[0] as Pod;
  const unserved = [...state.tree.shown.in(state.tree.root)].filter(
    (ask) => !before || !suits(largestOf(ask, before), before),
  );
  change();
  const node = state.nodes.get(name) as Node;
  for (const ask of unserved) {
    if (!ask.showing) continue;
    const pod = largestOf(ask, node);
    // Other members may yet meet a gang member's affinity.
    const isRepelled = (): boolean =>
      brokenRule(ask.isWhole ? repelledOnly(pod) : pod, node, new Plan('soon', ask.reserved)) !== undefined;
    if (suits(pod, node) && !(pod.interPod && isRepelled())) noteArrival(state, ask, node);
  }
}

function noteArrival(state: State, ask: PendingAsk, node: Node): void {
  const showing = ask.showing as Showing;
  const { scaleUp, backoff } = showing;
  const account = accountOf(ask, node.partition);
  if (!account || backoff.holdsAt(state.now) || !mayReserve(state, ask) || ask.isHealing) return;
  if (scaleUp && scaleUp.node.partition !== node.partition) return;
  showing.since = state.now;
  if (!ask.isWhole && !account.lineage.some(hasCeiling)) return;
  // A gang's time is renewed only as more members get room, or one that can never fit would keep a changing pool idle.
  const until = scaleUp && ask.isWhole ? scaleUp.until : state.now + NODE_WAIT;
  state.tree.shown.setScaleUp(ask, { seated: 0, quota: NOTHING, ...scaleUp, node, until, isNew: true });
  state.tree.shown.hasArrivals = true;
  // The gang now takes room member by member.
  if (ask.tickets.some(({ need }) => need)) ask.forgetNeeds();
  updateAsk(ask);
}

/** Lets the asks that are scaling up reserve what the partition has gained, before any other ask can take it. */
export function reserveGains(state: State, partition: Partition): void {
  const { shown } = state.tree;
  const asks = [...(shown.hasArrivals ? shown.scalingUp : shown.gangsScalingUp)];
  shown.hasArrivals = false;
  for (const ask of asks.sort(byFirstRight)) {
    if (ask.isWhole && !isBehindShownPod(state, ask))
      reserveRoom(state, ask, ask.showing?.scaleUp?.node.partition === partition ? partition.gained : []);
    reserveShownQuota(state, ask);
  }
}

/** Brings the reservation of an ask that is scaling up in line with its pods, after it has had its turn. */
export function followScaleUp(state: State, ask: PendingAsk): void {
  if (!ask.showing?.scaleUp) return;
  if (ask.isWhole) reserveRoom(state, ask, []);
  reserveShownQuota(state, ask);
}

export function followShrunk(state: State): void {
  const { shrunk } = state.tree.shown;
  if (shrunk.size === 0) return;
  const asks = [...shrunk];
  shrunk.clear();
  for (const ask of asks) followScaleUp(state, ask);
}

/** Ends the scale-ups whose nodes have stopped coming. */
export function tendScaleUps(state: State): void {
  for (const ask of [...state.tree.shown.scalingUp]) {
    const { scaleUp, backoff } = ask.showing as Showing;
    const { node, until } = scaleUp as ScaleUp;
    const account = accountOf(ask, node.partition);
    if (state.now < until && account && (mayReserve(state, ask) || state.setAside.has(ask))) {
      reserveRest(state, ask, account);
      followScaleUp(state, ask);
      state.reviewBy(until);
      continue;
    }
    state.tree.shown.setScaleUp(ask, undefined);
    updateAsk(ask);
    backoff.fail(state.now, NODE_WAIT);
    if (isGathering(ask)) giveUpReservation(state, ask, 'dropped');
  }
}

function isGathering({ isWhole, reserved, quorum }: PendingAsk): boolean {
  return isWhole && reserved.size > 0 && reserved.size < quorum;
}

/** Once the partition is large enough, a gang reserves busy nodes for its other members, in case no more come. */
function reserveRest(state: State, ask: PendingAsk, account: Account): void {
  const request = isGathering(ask) && !isHeldBack(ask) ? requestFor(ask, account) : undefined;
  const whole = request && !tooLarge(state, request) ? chooseReservation(state, request, []) : undefined;
  const kept = new Set(whole?.assignments.map(({ node }) => node));
  if (whole && [...ask.reserved].every(({ charge }) => charge && kept.has(charge.node)))
    enact(state, withFewestMoves(whole));
}

/** A gang that has begun to gather nodes goes first, so that two gangs do not end up with half each. */
function byFirstRight(a: PendingAsk, b: PendingAsk): number {
  const hasBegun = (ask: PendingAsk): number => Number(ask.isWhole && ask.reserved.size > 0);
  return b.priority - a.priority || hasBegun(b) - hasBegun(a) || a.since - b.since || a.seq - b.seq;
}

/** Whether the new node is first for a shown pod of the gang's leaf. The gang then reserves in its own turn. */
function isBehindShownPod(state: State, gang: PendingAsk): boolean {
  const { node, isNew } = gang.showing?.scaleUp as ScaleUp;
  const account = accountOf(gang, node.partition);
  const isFirst = (other: PendingAsk): boolean =>
    !other.isWhole && account !== undefined && isAhead(other, account, gang) && mayUse(state, other.head, node);
  return isNew && [...state.tree.shown.in(gang.app.queue)].some(isFirst);
}

/** Reserves free room for the members that have none, on the nodes given; after a node has come, on any. */
function reserveRoom(state: State, ask: PendingAsk, gained: Iterable<Node>): void {
  const scaleUp = ask.showing?.scaleUp as ScaleUp;
  const { partition } = scaleUp.node;
  const account = accountOf(ask, partition);
  const nodes = [...(scaleUp.isNew ? partition.nodes : gained)];
  scaleUp.isNew = false;
  const { charge } = ask.head;
  if (!account || nodes.length === 0 || isHeldBack(ask) || state.setAside.has(ask) || charge?.kind === 'preemption')
    return;
  const request = requestFor(ask, account);
  const isAllowed = (): boolean => !limitRefusal(request, request.own);
  if (!holdsOnceGrown(state, account, request.size, isAllowed) || deadlockOf(state, request)) return;

  const label = ask.head.spec.topologyRequired;
  const domainOf = (node: Node): string | undefined => (label === undefined ? '' : node.spec?.labels[label]);
  const domain = domainOf(charge?.node ?? scaleUp.node);
  const isOpen = (node: Node): boolean =>
    domain !== undefined && domainOf(node) === domain && node.line.every((other) => other === ask);
  // Members of one shape stay in one partition, so those that have reserved in another stay there.
  const elsewhere = new Set([...ask.reserved].filter((pod) => pod.charge?.account !== account).map((pod) => pod.shape));
  const plan = new Plan('now', request.own);
  const seat = (pod: Pod, node: Node | undefined): boolean => {
    const isFree = node !== undefined && mayUse(state, pod, node, plan);
    if (isFree) plan.assign(pod, node);
    return isFree;
  };
  const unseated = ask.batch().filter((pod) => !seat(pod, pod.charge?.node) && !elsewhere.has(pod.shape));
  const [open, assignments]: [Node[], Assignment[]] = [nodes.filter(isOpen), []];
  let [shape, next] = [ask.head.shape, 0];
  for (const pod of largestFirst(unseated, partition.size) as Pod[]) {
    if (pod.shape !== shape) [shape, next] = [pod.shape, 0];
    while (next < open.length && !seat(pod, open[next])) next++;
    if (next < open.length) assignments.push({ pod, node: open[next] as Node, kind: 'gang' });
  }
  const drops = assignments.map(({ pod }) => pod).filter((pod) => pod.charge);
  if (assignments.length === 0 || !enact(state, { ask, drops, assignments, startsAt: ask.promise?.at })) return;
  if (!ask.promise && ask.reservation) ask.reservation.start = undefined;
  if (plan.assignments.size <= scaleUp.seated) return;
  [scaleUp.seated, scaleUp.until] = [plan.assignments.size, state.now + NODE_WAIT];
}

/** Keeps the quota of as many shown pods as their limits allow. */
function reserveShownQuota(state: State, ask: PendingAsk): void {
  const account = accountOf(ask, (ask.showing?.scaleUp as ScaleUp).node.partition);
  if (!account?.lineage.some(hasCeiling)) return;
  const pods: Pod[] = [];
  for (const pod of ask.inOrder()) {
    // A part of a gang's quota is of no use, so a member that is still gated counts too.
    if (pods.length >= (ask.isWhole ? ask.quorum : state.settings.autoscaler.podsPerQueue)) break;
    if (pod.gate !== 'on' || ask.isWhole) pods.push(pod);
    else if (pod.phase !== 'reserved') break;
  }
  const isRefused = (size: Resources): boolean =>
    leafRefusal({ asker: ask, account, size }, [...ask.reserved]) !== undefined ||
    account.lineage.some((each) => overMax(each, 'placed', size));
  while (pods.length > 0 && (isHeldBack(ask) || isRefused(sizeOf(pods)))) pods.splice(ask.isWhole ? 0 : -1);
  state.tree.shown.setQuota(ask, pods.length > 0 ? sizeOf(pods) : NOTHING);
}

function accountOf({ tickets }: PendingAsk, partition: Partition): Account | undefined {
  return tickets.find(({ account }) => account.partition === partition)?.account;
}
