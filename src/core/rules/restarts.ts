import type { Charge, PendingAsk, Queue, State } from '../model/read-only.js';
import { ownerKeysOf } from '../values/restart.js';

/**
 * The owner that will make the lost pod again though all its peers go too, and the most pods that it runs. None if a
 * promised start may count on the pod's end, which a restart would put off by a whole time limit.
 */
export function restarterOf(state: State, lost: Charge): { key: string; pods: number } | undefined {
  const { spec, app, gang } = lost.pod;
  // A standby knows of an eviction only by its warning.
  if (state.restarts.size === 0 || !app || spec.warned) return undefined;
  for (const key of ownerKeysOf(spec)) {
    const restart = state.restarts.get(key);
    if (!restart || spec.createdAt < restart.since || (!gang && restart.pods === undefined)) continue;
    const isCountedOn = lost.endsAt < Infinity && [...state.reserving].some((ask) => countsOn(ask, lost, app.queue));
    return isCountedOn ? undefined : { key, pods: restart.pods ?? Infinity };
  }
  return undefined;
}

/** Whether the ask has a promise that may rest on the charge: on its node, or under a `max` that the two share. */
export function countsOn(ask: PendingAsk, { node }: Charge, { lineage }: Queue): boolean {
  const isSharedMax = (queue: Queue): boolean =>
    (queue.settings.max ?? queue.settings.totalMax) !== undefined && lineage.includes(queue);
  return ask.promise !== undefined && (node.reservedBy.has(ask) || ask.app.queue.lineage.some(isSharedMax));
}
