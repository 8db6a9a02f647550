import type { Account } from '../model/account.js';
import type { Application } from '../model/application.js';
import { PendingAsk } from '../model/ask.js';
import type { Gang } from '../model/gang.js';
import { type Lane, Ticket } from '../model/lane.js';
import type { Partition } from '../model/partition.js';
import type { Pod } from '../model/pod.js';
import { AGED_AFTER } from '../model/policies.js';
import type { Shape } from '../model/shape.js';
import type { State } from '../model/state.js';
import { everFits } from '../rules/eligibility.js';
import { estimateOf } from '../rules/forecast.js';
import { byChoiceOf, couldHold } from '../rules/partition-choice.js';
import { allowsLabel } from '../values/constraints.js';
import type { PodSpec } from '../values/pod-spec.js';
import { plus, type Resources } from '../values/resources.js';
import { isReclaiming } from '../values/settings.js';
import { spanOf } from '../values/span.js';
import { Tally } from '../values/tally.js';
import { addContenders, dropContenders } from './history-ranks.js';

/** Files a waiting pod in its ask, gives a new ask its place in the order, and keeps the pending totals. */
export function addToAsk(state: State, pod: Pod, app: Application): void {
  const shape = (pod.shape = state.shapes.acquire(pod));
  const key = askKeyOf(pod, shape);
  let ask = (app.asks ??= new Map<string, PendingAsk>()).get(key);
  if (!ask) app.asks.set(key, (ask = new PendingAsk(key, app, pod)));
  pod.ask = ask;
  ask.pods.put(pod);
  if (ask.gang) ask.countMember(pod, 1);
  countPlaceholder(pod, 1);
  countShown(pod, 1);
  state.changed();
  if (!ask.home) return issueTickets(state, ask);
  countPending(ask.home, pod, 1);
  const hasTicket = (partition: Partition): boolean =>
    ask.tickets.some(({ account }) => account.partition === partition);
  if (ask.gang && !partitionsFor(state, app, [shape]).every(hasTicket)) {
    withdrawTickets(state, ask);
    issueTickets(state, ask);
  }
  const isOldest = !pod.lapses && pod.spec.createdAt < ask.since;
  if (isOldest) dateBy(state, ask, pod);
  if (isOldest || ask.isGang) updateAsk(ask);
}

/** The pod must hold no reservation. */
export function removeFromAsk(state: State, pod: Pod): void {
  const { ask, shape } = pod;
  if (!ask?.home || !shape) return;
  countShown(pod, -1);
  if (!ask.shown?.pods) state.tree.shown.remove(ask);
  if (ask.isScalingUp) state.tree.shown.shrunk.add(ask);
  countPlaceholder(pod, -1);
  countPending(ask.home, pod, -1);
  ask.pods.remove(pod);
  if (ask.gang) ask.countMember(pod, -1);
  state.shapes.forget(shape);
  pod.ask = pod.shape = undefined;
  state.changed();
  if (ask.count > 0) {
    // Under `shortest` the ask takes its next pod's age, or an application that always has pods waiting stays aged.
    const isYounger = !ask.isGang && isByLength(ask) && ask.head.spec.createdAt > ask.since;
    if (isYounger) dateBy(state, ask, ask.head);
    if (isYounger || ask.isGang || ask.shape !== shape) updateAsk(ask);
    return;
  }
  withdrawTickets(state, ask);
  state.timers.clear(ask);
  ask.app.asks?.delete(ask.key);
  if (ask.app.asks?.size === 0) ask.app.asks = undefined;
}

/** Follows a change of a waiting pod's inter-pod constraints or excluded nodes. It keeps its ask and reservation. */
export function reshape(state: State, pod: Pod): void {
  const { ask, shape } = pod;
  if (!ask || !shape) return;
  countShown(pod, -1);
  pod.shape = state.shapes.acquire(pod);
  state.shapes.forget(shape);
  ask.forgetNeeds();
  countShown(pod, 1);
  updateAsk(ask);
  state.changed();
}

/** Lowers a waiting pod's time limit. The pod keeps its ask and reservation. */
export function shorten(pod: Pod, spec: PodSpec): void {
  const gangAsk = pod.ask?.gang && pod.ask;
  gangAsk?.countMember(pod, -1);
  pod.spec = spec;
  gangAsk?.countMember(pod, 1);
  if (gangAsk) updateAsk(gangAsk);
}

/** Keeps the totals and the ask's order around `change`, which may alter what a placeholder stands for. */
export function amend(pod: Pod, change: () => void): void {
  const home = pod.ask?.home;
  if (home) countPending(home, pod, -1);
  countPlaceholder(pod, -1);
  change();
  countPlaceholder(pod, 1);
  if (home) countPending(home, pod, 1);
  if (pod.slot >= 0) pod.ask?.pods.put(pod);
}

export function setGate(pod: Pod, gate: Pod['gate']): void {
  if (pod.gate === gate) return;
  if (pod.ask) countShown(pod, -1);
  pod.gate = gate;
  if (pod.ask) countShown(pod, 1);
  if (pod.slot >= 0) pod.ask?.pods.put(pod);
  if (pod.ask?.isGang) updateAsk(pod.ask);
}

/** Re-sorts the ask, after a change that may affect its place in the order or its lane. */
export function updateAsk(ask: PendingAsk): void {
  for (const ticket of ask.tickets) ticket.account.partition.turns[ask.class].put(ticket);
}

export function updateApp(app: Application): void {
  if (app.asks) for (const ask of app.asks.values()) updateAsk(ask);
}

export function updateGang(gang: Gang): void {
  for (const ask of asksOf(gang)) updateAsk(ask);
}

/** Looked up by key, since an application may have thousands of gangs. */
export function asksOf(gang: Gang): PendingAsk[] {
  return [...gang.sizes].flatMap((size) => gang.app.asks?.get(gangKeyOf(gang, size)) ?? []);
}

/** Under `shortest`, moves the lane's asks to where the estimate for their kind of job now puts them. */
export function followEstimate(state: State, { head, tickets }: Lane): void {
  if (!head || head.span < Infinity || !isByLength(head)) return;
  const estimate = estimateOf(state, head.head);
  if (tickets.items.at(-1)?.ask.estimate === estimate && head.estimate === estimate) return;
  for (const { ask } of [...tickets.items]) {
    ask.estimate = estimate;
    updateAsk(ask);
  }
}

/** Builds every order anew, after a change to the policies or the partitions. */
export function reorder(state: State): void {
  const asks = [...state.asks];
  for (const ask of asks) withdrawTickets(state, ask);
  for (const partition of state.partitions.values()) {
    partition.resetTurns(isReclaiming(state.settings));
    partition.sharesFor = -1;
  }
  for (const ask of asks) issueTickets(state, ask);
}

function issueTickets(state: State, ask: PendingAsk): void {
  const partitions = partitionsFor(
    state,
    ask.app,
    ask.gang ? [...new Set([...ask.reserved, ...ask.pods.items].map(({ shape }) => shape as Shape))] : [ask.shape],
  );
  ask.tickets = partitions.map((partition) => new Ticket(ask, ask.app.queue.accountIn(partition)));
  ask.home = homeOf(ask);
  state.asks.add(ask);
  countAsk(ask, ask.home, 1);
  watchAge(state, ask);
  if (isByLength(ask)) ask.estimate = estimateOf(state, ask.head);
  for (const ticket of ask.tickets) addContenders(state, ticket);
  updateAsk(ask);
}

/** The ask's first choice among the partitions that could hold it. */
function homeOf({ tickets, head, shape }: PendingAsk): Account {
  const accounts = tickets.map(({ account }) => account);
  if (accounts.length === 1) return accounts[0] as Account;
  accounts.sort(byChoiceOf([head]));
  return (
    accounts.find((account) => couldHold(account, [head])) ??
    accounts.find(({ partition }) => everFits(shape, partition)) ??
    accounts.find(({ partition }) => partition.nodes.size > 0) ??
    (accounts[0] as Account)
  );
}

function dateBy(state: State, ask: PendingAsk, pod: Pod): void {
  [ask.since, ask.seq] = [pod.spec.createdAt, pod.seq];
  watchAge(state, ask);
}

function isByLength({ app }: PendingAsk): boolean {
  return app.queue.lineage.some(({ policy }) => policy === 'shortest');
}

function watchAge(state: State, ask: PendingAsk): void {
  if (!isByLength(ask)) return;
  const agedAt = state.time.fromDate(ask.since) + AGED_AFTER;
  ask.isAged = state.now >= agedAt;
  if (ask.isAged) return;
  state.timers.set(ask.tickets, agedAt, () => {
    ask.isAged = true;
    updateAsk(ask);
    state.changed();
  });
}

function withdrawTickets(state: State, ask: PendingAsk): void {
  for (const ticket of ask.tickets) ticket.account.partition.turns[ask.class].remove(ticket);
  for (const ticket of ask.tickets) dropContenders(state, ticket);
  if (ask.home) countAsk(ask, ask.home, -1);
  state.asks.delete(ask);
  state.timers.clear(ask.tickets);
  ask.tickets = [];
  ask.home = undefined;
}

function partitionsFor(state: State, { queue }: Application, shapes: readonly Shape[]): Partition[] {
  const { partitions, settings, defaultPartition } = state;
  const label = settings.partitionLabel;
  if (label === undefined) return [defaultPartition];
  const open = queue.partitionOrder?.flatMap((name) => partitions.get(name) ?? []) ?? [...partitions.values()];
  const allowed = open.filter(({ name }) =>
    shapes.some(({ constraints }) => allowsLabel(constraints, label, name || undefined)),
  );
  // An ask needs an account to wait in, even if its selectors rule out every node there.
  return allowed.length > 0 ? allowed : [open[0] ?? defaultPartition];
}

function countAsk(ask: PendingAsk, home: Account, sign: 1 | -1): void {
  for (const pod of ask.pods.items) countPending(home, pod, sign);
  for (const pod of ask.reserved) countPending(home, pod, sign);
  for (const { account } of ask.tickets) {
    for (const each of account.lineage) {
      const wasActive = each.isActive;
      each.asks += sign;
      each.noteActivity(wasActive);
    }
    if (ask.class !== 'guaranteed') continue;
    const asks = (account.activeUsers.get(ask.user) ?? 0) + sign;
    if (asks > 0) account.activeUsers.set(ask.user, asks);
    else account.activeUsers.delete(ask.user);
    if (asks === (sign > 0 ? 1 : 0)) account.queue.eased.fire();
  }
}

function countPending(home: Account, pod: Pod, sign: 1 | -1): void {
  const size = pendingSizeOf(pod, (pod.shape as Shape).size);
  for (const account of home.lineage) {
    account.pending.add(size, sign);
    account.askedAt = Math.max(account.askedAt, pod.since);
  }
}

export function pendingSizeOf({ copies }: Pod, size: Resources): Resources {
  return copies === 0 ? size : plus(size, size, copies);
}

function countPlaceholder({ ask, template, copies }: Pod, sign: 1 | -1): void {
  if (!ask || !template) return;
  ask.copies += sign * copies;
  ask.app.queue.placeholders += sign;
  if (ask.gang && copies === 0) ask.app.queue.gangPlaceholders += sign;
}

function countShown(pod: Pod, sign: 1 | -1): void {
  if (pod.gate === 'on' || pod.shape?.class !== 'guaranteed') return;
  for (const { shown } of pod.app?.queue.lineage ?? []) shown.add(pod.shape.size, sign);
  if (pod.ask) (pod.ask.shown ??= new Tally()).add(pod.shape.size, sign);
}

function gangKeyOf({ name }: Gang, size: number | undefined): string {
  return `gang of ${size}|${name}`;
}

function askKeyOf({ spec, user, lapses, gang, placeholder }: Pod, shape: Shape): string {
  if (gang) return gangKeyOf(gang, spec.gangSize);
  if (lapses || placeholder) return spec.uid;
  const { priority, nodePolicy = '', role = '', neverPreempts = false, preferNodes = '', timeLimit, service } = spec;
  return `${shape.id}|${priority}|${nodePolicy}|${role}${Number(neverPreempts)}|${String(preferNodes)}|${timeLimit === undefined ? (service ?? '') : spanOf(spec)}|${user}`;
}
