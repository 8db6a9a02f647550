import { asksOf, updateApp, updateGang } from '../ledger/backlog.js';
import { charge, uncharge } from '../ledger/ledger.js';
import type { Application } from '../model/application.js';
import type { PendingAsk } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import { Pod } from '../model/pod.js';
import { type Read, writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { placeholdersOf } from '../rules/charged.js';
import { mayUse, suits } from '../rules/eligibility.js';
import { overMax } from '../rules/quota.js';
import { restarterOf } from '../rules/restarts.js';
import { confinementOf } from '../rules/topology.js';
import { isProposal } from '../search/proposal.js';
import { fullestNodeFor } from '../search/room.js';
import { proposeStart } from '../search/start.js';
import { fits } from '../values/resources.js';
import type { Restart } from '../values/restart.js';
import { forgetIfEmpty, removeIfOver } from './leftovers.js';
import { giveUpReservation } from './reservations.js';

/** Long enough for a Job's controller, which backs off before it replaces a pod that failed. */
export const REPLACED_WITHIN = 60_000;

/**
 * Called when a running pod is lost and its charge `lost` is released. If its gang needs it, or its job may restart
 * whole, a placeholder keeps its room and headroom for the replacement: on the same node, or on another if that one
 * takes no more pods.
 */
export function addPlaceholder(state: State, lost: Charge): void {
  const { pod, account, size } = lost;
  const { gang, app } = pod;
  if (!app || !account || lost.kind !== 'guaranteed' || !pod.isStamped) return;
  if (hasHadItsTime(state, lost)) return;
  const restarter = restarterOf(state, lost);
  if (gang) {
    const members = gang.members - Number(gang.placed.has(pod));
    if (members + gang.placeholders.size >= gang.size) return;
  }
  const hasSurvivors = gang && gang.running.size > Number(gang.running.has(pod));
  if (!hasSurvivors && (!restarter || app.placed + (app.restart?.placeholders.size ?? 0) >= restarter.pods)) return;
  const asks = gang ? asksOf(gang).filter((ask) => ask.reserved.size > 0) : [];
  const isUsable = suits(pod, lost.node) && fits(lost.request, lost.node.free);
  const isPromised = lost.node.hasPreemptions || asks.some(({ head }) => head.charge?.kind === 'preemption');
  if (isPromised || (!isUsable && asks.length > 0)) return;
  const node = isUsable ? lost.node : (elsewhere(state, pod, account.partition) ?? lost.node);
  for (const ask of asks) giveUpReservation(state, ask, 'moved');
  if (account.lineage.some((each) => overMax(each, 'held', size))) return;
  // A promised reservation stays until a replacement comes, since the whole gang may be ending.
  for (const { ask } of [...node.reservations]) if (ask && !ask.promise) giveUpReservation(state, ask, 'yielded');
  const placeholder = placeholderFor(state, pod);
  // No promise may count on the end of a job that restarts.
  if (lost.endsAt < Infinity && !restarter)
    placeholder.run = {
      grantedAt: undefined,
      beganAt: state.now,
      hasBegun: true,
      endsAt: lost.endsAt,
      isOverdue: false,
    };
  const until = state.now + Math.min(REPLACED_WITHIN, state.settings.gangs.timeout);
  if (restarter) awaitRestart(state, app, restarter, until);
  if (gang) gang.setPlaceholder(placeholder, true);
  else app.restart?.placeholders.add(placeholder);
  charge(state, placeholder, node, 'placeholder');
  state.timers.set(placeholder, Math.min(lost.endsAt, until), () => removePlaceholder(state, placeholder));
  if (gang && !restarter) updateGang(gang);
  else updateApp(app);
}

/** Stands for the pod's replacement. It is yet to be charged. */
export function placeholderFor({ now }: State, { spec, seq, app, gang, user, interPod, estimate }: Pod): Pod {
  const placeholder = new Pod({ ...spec, role: undefined, terminatesAt: undefined }, seq, now);
  return Object.assign(placeholder, { app, gang, user, interPod, estimate });
}

function awaitRestart(state: State, app: Application, restarter: { key: string; pods: number }, until: number): void {
  app.restart = Object.assign(app.restart ?? { placeholders: new Set<Pod>() }, restarter);
  state.restarting.add(app);
  state.timers.set(app.restart, until, () => endRestart(state, app));
}

/** Undefined: the owner with that key will not make its pods again. Returns whether that has freed room. */
export function setRestart(state: State, key: string, restart: Restart | undefined): boolean {
  const before = state.restarts.get(key);
  if (restart) state.restarts.set(key, restart);
  else state.restarts.delete(key);
  if (!before || (restart?.since === before.since && restart.pods === before.pods)) return false;
  const apps = [...state.restarting].filter((app) => app.restart?.key === key);
  for (const app of apps) endRestart(state, app);
  return apps.length > 0;
}

/** Keeps no room for a job that is being evicted, or for a replacement that has started elsewhere. */
export function followRestart(state: State, app: Application, pod: Pod): void {
  if (pod.eviction) return endRestart(state, app);
  const { placeholders, pods = 0 } = app.restart ?? {};
  for (const placeholder of placeholders ?? []) {
    if (app.placed + (placeholders?.size ?? 0) <= pods) return;
    removePlaceholder(state, placeholder);
  }
}

/** Gives up the room that is kept for a restart. A gang that still runs keeps that of its lost members. */
export function endRestart(state: State, app: Application): void {
  if (!app.restart) return;
  for (const placeholder of placeholdersOf(app))
    if (placeholder.gang ? !placeholder.gang.hasStarted : app.restart.placeholders.has(writable<Pod>(placeholder)))
      removePlaceholder(state, writable<Pod>(placeholder));
  state.timers.clear(app.restart);
  state.restarting.delete(app);
  app.restart = undefined;
  for (const [name, { pods, succeeded }] of app.gangs ?? []) if (pods.size + succeeded === 0) app.gangs?.delete(name);
  if (app.gangs?.size === 0) app.gangs = undefined;
  updateApp(app);
  removeIfOver(state, app);
}

/**
 * Whether a member reached its time limit, and so was not lost. Allows a second, as the kubelet's dates are rounded.
 */
export function hasHadItsTime({ now }: State, { endsAt, pod }: Charge): boolean {
  return endsAt - (pod.spec.grace ?? 0) <= now + 1000;
}

function elsewhere(state: State, pod: Pod, partition: Partition): Node | undefined {
  const isInDomain = confinementOf(state, pod);
  const isOpen = (node: Read<Node>): boolean =>
    node.reservations.size === 0 && (isInDomain?.(node) ?? true) && mayUse(state, pod, node);
  return writable<Node | undefined>(fullestNodeFor(pod, partition, isOpen));
}

/**
 * For an ask that cannot start. Pods that want more than their job lost may not use its placeholders to reserve ahead of
 * their turn. Returns whether the ask is to be left alone for now.
 */
export function dropOutgrownPlaceholders(state: State, ask: PendingAsk): boolean {
  const { app, gang, tickets, head } = ask;
  const kept = head.placeholder?.charge ? [head.placeholder] : [...((gang ?? app.restart)?.placeholders ?? [])];
  if (kept.length === 0 || ask.isHealing) return false;
  if (!gang?.hasStarted) {
    // The rest of a restarting job's room is on its way, or its room is in another partition.
    if ([...app.pods].some(({ charge }) => charge?.isLeaving)) return true;
    if (tickets.some(({ account }) => isProposal(proposeStart(state, ask, account)))) return true;
  }
  for (const placeholder of kept) removePlaceholder(state, placeholder);
  return true;
}

export function removePlaceholder(state: State, placeholder: Pod, node = placeholder.charge?.node): void {
  uncharge(state, placeholder);
  state.timers.clear(placeholder);
  placeholder.gang?.setPlaceholder(placeholder, false);
  placeholder.app?.restart?.placeholders.delete(placeholder);
  if (node) forgetIfEmpty(state, node);
}
