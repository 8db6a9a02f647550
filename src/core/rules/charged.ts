import type { Account, Application, Charge, Pod } from '../model/read-only.js';
import type { Shortfall } from '../values/refusal.js';
import { NOTHING, plus, type Resources } from '../values/resources.js';

export function sizeCharged(
  pods: Iterable<Pod>,
  counts: (charge: Charge) => boolean,
  of: 'size' | 'request' = 'size',
): Resources {
  let total = NOTHING;
  for (const { charge } of pods) if (charge && counts(charge)) total = plus(total, charge[of]);
  return total;
}

/** What the pods of that class hold in the other partitions that a `totalMax` counts together with the account. */
export function chargedElsewhere({ counterparts }: Account, pods: Iterable<Pod>, isGuaranteed = true): Resources {
  if (counterparts.length === 0) return NOTHING;
  return sizeCharged(
    pods,
    ({ kind, account }) =>
      (kind !== 'opportunistic') === isGuaranteed && counterparts.some((each) => each.covers(account)),
  );
}

export function limitIn(
  { queue, partition }: Account,
  short: Shortfall,
): Shortfall & { queue: string; partition: string } {
  return { queue: queue.path, partition: partition.name, ...short };
}

export function placeholdersOf({ gangs, restart, migrations }: Application): Pod[] {
  const lost = [...(gangs?.values() ?? []), ...(restart ? [restart] : [])].flatMap(({ placeholders }) => [
    ...placeholders,
  ]);
  return migrations ? [...lost, ...[...migrations].map(({ placeholder }) => placeholder)] : lost;
}

/** The pods whose charges have a known end. Among reservations, only placeholders have one. */
export function withEnds(pods: readonly Pod[]): Pod[] {
  return pods.filter(({ charge }) => charge && charge.endsAt < Infinity);
}
