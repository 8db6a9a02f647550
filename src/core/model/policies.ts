import { dominantShare, plus, type Resources } from '../values/resources.js';
import type { QueuePolicy } from '../values/settings.js';

/** What a policy may know of a member of the tree, be it a parent, a leaf or an application. */
export interface Standing {
  readonly used: Resources;
  /** Zero in a resource that only its siblings are guaranteed; absent in one that none is. */
  readonly guarantee: Resources;
  readonly weight: number;
  /** The length of its next ask: see `lengthOf`. */
  readonly length?: number;
}

/** Among siblings the lowest rank goes first. Ties go to the higher priority, then to the older ask. */
type Policy = (member: Standing, total: Resources) => number;

/** Greater than any ratio of use to guarantee, so that a queue with no guarantee goes last. */
const UNGUARANTEED = 1e6;

const capacity: Policy = ({ used, guarantee }, total) => {
  let served = 0;
  let isGuaranteed = false;
  for (const name in guarantee) {
    const [owed, taken] = [guarantee[name] ?? 0, used[name] ?? 0];
    isGuaranteed ||= owed > 0;
    if (taken > 0) served = Math.max(served, owed > 0 ? taken / owed : 1 + taken / Math.max(taken, total[name] ?? 0));
  }
  return isGuaranteed ? served : UNGUARANTEED + dominantShare(used, total);
};

/** A queue's guarantee is its fair share, and at least its `capacity`, so queues below their guarantee go first. */
const fair: Policy = (member, total) => {
  const { used, weight } = member;
  const served = capacity(member, total);
  if (served < 1) return served;
  return weight > 0 ? 1 + dominantShare(used, total) / weight : UNGUARANTEED + dominantShare(used, total);
};

const fifo: Policy = () => 0;

const shortest: Policy = ({ length = 0 }) => length;

export const POLICIES: Readonly<Record<QueuePolicy, Policy>> = { capacity, fair, fifo, shortest };

export function ranksByUse(policy: QueuePolicy): boolean {
  return policy === 'capacity' || policy === 'fair';
}

/** Greater than the rank of any queue that is within its guarantee. */
export const BORROWING = 1e3;

export function wouldBorrow({ used, guarantee }: Standing, size: Resources): boolean {
  for (const name in guarantee) {
    const asked = size[name] ?? 0;
    if (asked > 0 && (used[name] ?? 0) + asked > (guarantee[name] ?? 0)) return true;
  }
  return false;
}

/** Under `shortest`, an ask that has waited this long goes by its age, ahead of all that have not. */
export const AGED_AFTER = 30 * 3_600_000;

/**
 * The rank under `shortest`: 0 for an aged ask, 2 for a service, and between 1 and 2 by time limit or else estimate.
 */
export function lengthOf(ask: { readonly isAged: boolean; readonly span: number; readonly estimate: number }): number {
  return ask.isAged ? 0 : 2 - AGED_AFTER / (AGED_AFTER + (ask.span < Infinity ? ask.span : ask.estimate));
}

/**
 * How much of a member's current use is added to its history. History does not change within a cycle, so without this
 * whoever was slightly ahead would take all the free room. With it, a lead of 1% is worth 10% of the partition.
 */
const PRESENT = 0.1;

function shareOverTime(past: Resources, used: Resources, total: Resources): number {
  return dominantShare(plus(past, used, PRESENT), total);
}

/** As `fair`, but a queue that `size` would leave past its guarantee is ranked by its history. */
export function fairOverTime(member: Standing, past: Resources, size: Resources, total: Resources): number {
  const served = capacity(member, total);
  const isCovered = Object.keys(member.guarantee).some((name) => size[name]);
  if (isCovered && served < 1 && !wouldBorrow(member, size)) return served;
  const share = shareOverTime(past, member.used, total);
  return member.weight > 0 ? 1 + share / member.weight : UNGUARANTEED + share;
}

// Under a half-life an application's rank is its user's, a whole number, plus a fraction that orders that user's
// applications. The two fill the 53 bits of a number exactly, so a change of the first never disturbs the second.
const [USER_STEPS, APP_STEPS] = [2 ** 31, 2 ** 22];

export function rankOfUser(past: Resources, used: Resources, total: Resources): number {
  return stepOf(shareOverTime(past, used, total), USER_STEPS);
}

export function rankUnderUser(appRank: number, userRank: number): number {
  return userRank + stepOf(appRank, APP_STEPS) / APP_STEPS;
}

export function withUser(rank: number, userRank: number): number {
  return userRank + (rank - Math.floor(rank));
}

/** Keeps the order of any numbers from zero up, as whole numbers below `steps`. */
function stepOf(value: number, steps: number): number {
  return Math.min(steps - 1, Math.floor((value / (1 + value)) * steps));
}
