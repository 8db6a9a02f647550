import { sizeOf } from '../model/ask.js';
import { byVictimOrder } from '../model/charge.js';
import type { Charge, Pod } from '../model/read-only.js';
import { byPayment, type Candidate, type Rights, type Unit } from '../rules/victims.js';
import { dominantShare, NOTHING } from '../values/resources.js';
import type { Lack } from './preemption-plan.js';
import type { AskRequest } from './proposal.js';

export type Units = ReadonlyMap<Unit, readonly string[]>;

/**
 * Orders sets of victims, cheapest first: by their costliest victim in eviction order, then by their number. Where a
 * gang would go, the total loss decides, and even outweighs which queue is further over its guarantee.
 */
export function byCost(
  request: AskRequest,
  a: Units,
  b: Units,
  takenFrom: Rights['takenFrom'] = () => NOTHING,
): number {
  const rights = { request, reclaims: true, lacks: [...new Set([...a.values(), ...b.values()].flat())], takenFrom };

  const dearest = (units: Units): Candidate | undefined =>
    [...units.keys()]
      .map(({ pods, reason }) => ({
        charge: pods.map(({ charge }) => charge as Charge).sort(byVictimOrder)[0] as Charge,
        reason,
        pods: 1,
      }))
      .sort((x, y) => byPayment(rights, y, x))[0];
  const hasGang = [...a.keys(), ...b.keys()].some(({ pods }) => pods.length > 1);
  const less = (hasGang ? lossOf(request, a) - lossOf(request, b) : 0) || podsOf(a).length - podsOf(b).length;
  const [x, y] = [dearest(a), dearest(b)];
  if (!x || !y) return less;
  // A move takes nothing from a queue, so it does not matter whose pods go.
  const isOneOrder = x.charge.account === y.charge.account || x.reason === 'defragment';
  const isAlike = isOneOrder ? x.charge.priority === y.charge.priority : hasGang;
  return (
    (isAlike && x.reason === y.reason && x.charge.isDriver === y.charge.isDriver ? less : 0) || byPayment(rights, x, y)
  );
}

/**
 * How many opportunistic victims free none of the headroom that is lacking, so that others must go as well. Infinity if
 * a guaranteed pod is among the victims: those are weighed by `byCost` alone.
 */
export function unhelpful(units: Units, lack: Lack): number {
  if ([...units.keys()].some(({ reason }) => reason !== 'in-the-way')) return Infinity;
  return podsOf(units).filter(({ charge }) => !lack.isHeldBy(charge as Charge)).length;
}

/** The share of the partition that the victims hold. */
export function lossOf({ account }: AskRequest, units: Units): number {
  return dominantShare(sizeOf(podsOf(units)), account.partition.size);
}

function podsOf(units: Units): Pod[] {
  return [...new Set([...units.keys()].flatMap(({ pods }) => pods))];
}
