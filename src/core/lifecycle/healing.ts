import { charge, uncharge } from '../ledger/ledger.js';
import type { PendingAsk } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Partition } from '../model/partition.js';
import { Pod } from '../model/pod.js';
import { scoringInputsOf } from '../model/ranking.js';
import type { State } from '../model/state.js';
import { mayUse, suits } from '../rules/eligibility.js';
import { overMax } from '../rules/quota.js';
import { confinementOf } from '../rules/topology.js';
import { searchFor } from '../search/room.js';
import { fits } from '../values/resources.js';
import { forgetIfEmpty } from './leftovers.js';
import { giveUpReservation } from './reservations.js';

/** Long enough for a Job's controller, which backs off before it replaces a pod that failed. */
export const REPLACED_WITHIN = 60_000;

/**
 * Called when a running member is lost and its charge `lost` is released. If the gang needs the member, a placeholder
 * keeps its room and headroom for the replacement: on the same node, or on another if that one takes no more pods.
 */
export function addPlaceholder(state: State, lost: Charge): void {
  const { pod, account, size } = lost;
  const { gang, app } = pod;
  if (!gang || !app || !account || lost.kind !== 'guaranteed' || !pod.isStamped) return;
  if (hasHadItsTime(state, lost)) return;
  const [members, running] = [
    gang.members - Number(gang.placed.has(pod)),
    gang.running.size - Number(gang.running.has(pod)),
  ];
  if (running === 0 || members + gang.placeholders.size >= gang.size) return;
  const asks = [...(app.asks?.values() ?? [])].filter((ask) => ask.gang === gang && ask.reserved.size > 0);
  const isUsable = suits(pod, lost.node) && fits(lost.request, lost.node.free);
  const isPromised = lost.node.hasPreemptions || asks.some(({ head }) => head.charge?.kind === 'preemption');
  if (isPromised || (!isUsable && asks.length > 0)) return;
  const node = isUsable ? lost.node : (elsewhere(state, pod, account.partition) ?? lost.node);
  for (const ask of asks) giveUpReservation(state, ask, 'moved');
  if (account.lineage.some((each) => overMax(each, 'held', size))) return;
  // A promised reservation stays until a replacement comes, since the whole gang may be ending.
  for (const { ask } of [...node.reservations]) if (ask && !ask.promise) giveUpReservation(state, ask, 'yielded');
  const placeholder = new Pod({ ...pod.spec, role: undefined, terminatesAt: undefined }, pod.seq, state.now);
  Object.assign(placeholder, { app, gang, user: pod.user, interPod: pod.interPod, estimate: pod.estimate });
  if (lost.endsAt < Infinity)
    placeholder.run = {
      grantedAt: undefined,
      beganAt: state.now,
      hasBegun: true,
      endsAt: lost.endsAt,
      isOverdue: false,
    };
  gang.placeholders.add(placeholder);
  charge(state, placeholder, node, 'placeholder');
  state.timers.set(
    placeholder,
    Math.min(lost.endsAt, state.now + Math.min(REPLACED_WITHIN, state.settings.gangs.timeout)),
    () => removePlaceholder(state, placeholder),
  );
}

/**
 * Whether a member reached its time limit, and so was not lost. Allows a second, as the kubelet's dates are rounded.
 */
export function hasHadItsTime({ now }: State, { endsAt, pod }: Charge): boolean {
  return endsAt - (pod.spec.grace ?? 0) <= now + 1000;
}

function elsewhere(state: State, pod: Pod, { sorter }: Partition): Node | undefined {
  const isInDomain = confinementOf(state, pod);
  const isOpen = (node: Node): boolean =>
    node.reservations.size === 0 && (isInDomain?.(node) ?? true) && mayUse(state, pod, node);
  return sorter.findSome(scoringInputsOf(pod).ranking('most-allocated', true), searchFor(pod), 1, isOpen)[0];
}

/** Pods that want more than their gang lost may not use its placeholders to reserve ahead of their turn. */
export function dropOutgrownPlaceholders(state: State, ask: PendingAsk): boolean {
  const outgrown = ask.gang?.hasStarted && !ask.isHealing ? [...ask.gang.placeholders] : [];
  for (const placeholder of outgrown) removePlaceholder(state, placeholder);
  return outgrown.length > 0;
}

export function removePlaceholder(state: State, placeholder: Pod, node = placeholder.charge?.node): void {
  uncharge(state, placeholder);
  state.timers.clear(placeholder);
  placeholder.gang?.placeholders.delete(placeholder);
  if (node) forgetIfEmpty(state, node);
}
