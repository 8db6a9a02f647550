import type { PendingAsk, Pod } from '../model/read-only.js';
import { fits } from '../values/resources.js';
import { goesLast } from './spending.js';
import { type Request, isAhead, owedAgainst } from './standing.js';

/** An ask that has reserved, with the request that it has reserved for. */
export type Holder = Request & { readonly asker: PendingAsk };

/**
 * How far a reservation gives way.
 * - `always`: the challenger may take its room, start in it or reserve it.
 * - `when-met`: once all of its room is there, the challenger may start in it.
 * - `at-limit`: it may be given up so that the challenger, which is of its application, can pass a limit.
 */
export type Yielding = 'always' | 'when-met' | 'at-limit';

/** The one rule for who may take whose reserved room or quota. `own` is what the challenger holds already. */
export function yieldsTo(
  holder: Holder,
  challenger: Request & { readonly own?: readonly Pod[] },
): Yielding | undefined {
  const { asker: owner } = holder;
  const { asker, account } = challenger;
  if (owner === asker || goesLast(asker)) return undefined;
  if (hasFirstRight(owner, challenger)) return undefined;
  if (outranks(challenger, holder)) return 'always';
  // A promise may count on a placeholder's room, in case that whole gang ends. The replacement member takes it back.
  const isOnPlaceholder = ({ charge }: Pod): boolean =>
    charge?.kind === 'placeholder' && charge.node.reservedBy.has(owner);
  const isHealing = asker.urgency > asker.priority;
  if (owner.promise) return isHealing && challenger.own?.some(isOnPlaceholder) ? 'always' : undefined;
  if (owner.reservation?.isBlocked && owner.app.queue !== asker.app.queue) return 'always';
  // A reservation guards against smaller pods only. A request at least as large keeps its place in the order.
  if (fits(holder.size, challenger.size) && isAhead(asker, account, owner)) return 'when-met';
  const mayTrade = owner.app === asker.app && owner.priority <= asker.priority && !owner.reservation?.hasTraded;
  return mayTrade ? 'at-limit' : undefined;
}

/**
 * Whether a reservation makes way for a preemption that takes borrowed room back, though that does not outrank it. Its
 * owner has found no victims, and may hold the only nodes that have some. A promise is broken only for a guarantee.
 */
export function makesWayFor(owner: PendingAsk, { asker, account, size }: Request): boolean {
  const isPreempting = owner.tickets.some(({ dryRuns }) => dryRuns.some(({ dryRun }) => dryRun === 'pending'));
  if (owner === asker || owner.isHealing || isPreempting) return false;
  return !owner.promise || owedAgainst(account, undefined, size).length > 0;
}

/**
 * In a leaf, higher priority or a gang that needs replacements wins. Between leaves, a queue within its guarantee does.
 */
function outranks(challenger: Request, whole: Request): boolean {
  const owner = whole.parts?.find(({ account }) => account.partition === challenger.account.partition) ?? whole;
  if (challenger.account === owner.account) return challenger.asker.urgency > owner.asker.urgency;
  const isOwed = (request: Request, other: Request): boolean =>
    owedAgainst(request.account, other.account, request.size).length > 0;
  return isOwed(challenger, owner) && !isOwed(owner, challenger);
}

/**
 * Whether nodes are being bought for the owner, and the challenger is gated. If it took the owner's place, one more node
 * would be bought, and stay idle. Only a higher priority in the same leaf is worth that.
 */
export function hasFirstRight(owner: PendingAsk, { asker, account }: Request): boolean {
  if (!owner.isScalingUp || owner === asker) return false;
  const isUrgent = account.queue === owner.app.queue && asker.urgency > owner.urgency;
  return !isUrgent && !('shown' in asker && (asker as PendingAsk).shown?.pods);
}
