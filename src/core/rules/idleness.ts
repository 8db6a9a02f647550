import { footprintOfAll } from '../model/ask.js';
import type { PendingAsk, Partition, State } from '../model/read-only.js';
import { groupBy } from '../values/group-by.js';
import { dominantShare, mapAmounts, NOTHING, plus, type Resources } from '../values/resources.js';
import { headroom } from './quota.js';

/** A promise may leave idle what `maxIdle` allows for the ask's wait so far, and for this much more. */
const ADVANCE = 2 * 86_400_000;

/** What the ask keeps idle, by partition: the free part of the room or quota that it has reserved. */
export function idleOf({ reserved, reservation }: PendingAsk): Map<Partition, Resources> {
  const idle = new Map<Partition, Resources>();
  const add = (partition: Partition, size: Resources, freeOf: (name: string) => number): void => {
    const kept = mapAmounts(size, (amount, name) => Math.min(amount, Math.max(0, freeOf(name))));
    idle.set(partition, plus(idle.get(partition) ?? NOTHING, kept));
  };
  for (const [node, pods] of groupBy(reserved, ({ charge }) => charge?.node))
    add(node.partition, footprintOfAll(pods), (name) => node.free[name] ?? 0);
  const quota = reservation?.quota;
  const accounts = [...(quota?.accounts ?? [])];
  if (quota && accounts[0])
    add(accounts[0].partition, quota.size, (name) => Math.min(...accounts.map((each) => headroom(each, 'held', name))));
  return idle;
}

/** The ask's idle room as a share of its partition; or of a `max` under which other asks wait, if that is larger. */
export function idleShareOf(ask: PendingAsk): number {
  const shares = [...idleOf(ask)].flatMap(([partition, idle]) => {
    const { lineage } = ask.app.queue.accountIn(partition);
    const maxes = lineage.flatMap(({ entitlement: { max }, asks }) => (max && asks > 1 ? [max.amounts] : []));
    return [partition.size, ...maxes].map((whole) => dominantShare(idle, whole));
  });
  return Math.max(0, ...shares);
}

/** `reservations.maxIdle`, as a share. */
export function allowanceOf({ settings }: State): number {
  return settings.reservations.maxIdle / 100;
}

/** Whether what the ask would leave idle until `until` is within `maxIdle` of its wait so far plus `ADVANCE`. */
export function isWorthItsIdleness(state: State, ask: PendingAsk, partition: Partition, until: number): boolean {
  const share = dominantShare(idleOf(ask).get(partition) ?? NOTHING, partition.size);
  return share * (until - state.now) <= allowanceOf(state) * (state.now - ask.head.since + ADVANCE);
}
