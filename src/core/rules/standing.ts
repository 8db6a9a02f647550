import { byTurnInLeaf } from '../model/lane.js';
import { lengthOf } from '../model/policies.js';
import type { Account, Application, PendingAsk, Pod, Read, State } from '../model/read-only.js';
import type { Reservation } from '../model/reservation.js';
import { doubled } from '../values/backoff.js';
import type { PodClass, PodSpec } from '../values/pod-spec.js';
import { NOTHING, type Resources } from '../values/resources.js';
import type { Need } from './eligibility.js';

/** Whoever wants room: an ask, or an opportunistic pod that is to be promoted. */
export interface Asker {
  readonly app: Application;
  readonly user: string;
  readonly class: PodClass;
  readonly priority: number;
  /** As `priority`, but highest of all for a gang that needs replacements. */
  readonly urgency: number;
  readonly role?: PodSpec['role'];
  readonly appMinimum?: Resources | undefined;
  /** The pod that is next to start. */
  readonly head?: Need;
  readonly reservation?: Read<Reservation> | undefined;
}

/** A pod that has left its ask, as the limits see it. */
export function askerOf({ app, user, spec }: Pick<Pod, 'app' | 'user' | 'spec'>): Asker {
  const { priority, role, appMinimum } = spec;
  return {
    app: app as Application,
    user,
    class: spec.class,
    priority,
    urgency: priority,
    role,
    appMinimum,
    head: spec,
  };
}

/** A request: who asks, what it wants at once, and where that would be charged. */
export interface Request {
  readonly asker: Asker;
  readonly account: Account;
  readonly size: Resources;
  /** For a gang in several partitions: a request in each. The first has this account and size. */
  readonly parts?: readonly Request[] | undefined;
}

/** A measure of each account's guarantee. */
export type Share = (account: Account) => Resources;

/** The guarantee of all the partition's room, and of that which taints do not keep from pods. */
export const FULL: Share = ({ entitlement }) => entitlement.guarantee;
export const USABLE: Share = (account) => account.partition.usableShares?.(account.queue).guarantee ?? FULL(account);

/** The resources among `names` that the account is guaranteed, if it would stay within every one of them. */
export function owedOf(account: Account, size: Resources, names = Object.keys(size), share = FULL): string[] {
  const guarantee = account.entitlement.floor ?? share(account);
  const owed = names.filter((name) => guarantee[name] !== undefined && (size[name] ?? 0) > 0);
  const isWithin = (name: string): boolean =>
    account.allocated.of(name) + account.preemptions.of(name) + (size[name] ?? 0) <= (guarantee[name] ?? 0);
  return owed.every(isWithin) ? owed : [];
}

/**
 * As `owedOf`, for the leaf or its nearest ancestor that is owed anything. A parent's guarantee counts only if `other`
 * is outside that parent; without `other`, it always counts.
 */
export function owedAgainst(
  leaf: Account,
  other: Account | undefined,
  size: Resources,
  names?: string[],
  share = FULL,
): string[] {
  for (const account of leaf.lineage) {
    if (!account.parent || account.covers(other)) break;
    const owed = owedOf(account, size, names, share);
    if (owed.length > 0) return owed;
  }
  return [];
}

/** What the account keeps of a resource beyond its guarantee once its leaving pods and `taken` have gone. */
export function excessOf(
  account: Account,
  name: string,
  taken: Resources = NOTHING,
  tolerance = 0,
  share = FULL,
): number {
  const kept = account.allocated.of(name) - account.leaving.of(name) - (taken[name] ?? 0);
  return kept - (share(account)[name] ?? 0) * (1 + tolerance / 100);
}

/** Whether the policies put `ask` strictly before `other` in the account's partition. */
export function isAhead(ask: Asker, account: Account, other: PendingAsk): boolean {
  const { partition } = account;
  const theirs = other.tickets.find((ticket) => ticket.account.partition === partition);
  if (!theirs || !('tickets' in ask)) return false;
  if (theirs.account === account) {
    const mine = (ask as PendingAsk).tickets.find((ticket) => ticket.account === account);
    return mine !== undefined && byTurnInLeaf(mine, theirs) < 0;
  }
  const [mine, since] = [
    { account, size: (ask as PendingAsk).wanted, length: lengthOf(ask as PendingAsk) },
    (ask as PendingAsk).since,
  ];
  return (byTurnOfLeaves(mine, theirs) || since - other.since) < 0;
}

/** A leaf, and what it wants next. */
type Contender = Pick<Request, 'account' | 'size'> & { readonly length?: number };

/** Orders two leaves for guaranteed pods, by comparing their ancestors just below the nearest common one. */
export function byTurnOfLeaves(x: Contender, y: Contender): number {
  const a = x.account.lineage.findLast((each) => !each.covers(y.account));
  const b = y.account.lineage.findLast((each) => !each.covers(x.account));
  if (!a || !b) return 0;
  if (x.account.queue.isSpent !== y.account.queue.isSpent) return x.account.queue.isSpent ? 1 : -1;
  const turns = a.partition.turns.guaranteed;
  return (
    turns.rankOf(a, x.size, x.length) - turns.rankOf(b, y.size, y.length) ||
    (b.queue.settings.priority ?? 0) - (a.queue.settings.priority ?? 0)
  );
}

/**
 * Whether reserving for the request is pointless: it could fit only by taking queues with waiting pods below their
 * guarantees, so the reservation would keep yielding to them, or be reclaimed. Once it has yielded, queues that had
 * pods waiting recently count too, and "recently" doubles with each yield.
 */
export function isFutile(
  { now, settings }: State,
  { asker, account: leaf, size }: Request & { asker: PendingAsk },
): boolean {
  const yields = asker.reservation?.yields ?? 0;
  const isAsking = ({ pending, askedAt, queue }: Account): boolean =>
    (pending.pods > 0 || (yields > 0 && now < askedAt + doubled(settings.gangs.timeout, yields))) &&
    !queue.isSpent &&
    !queue.isPaused;
  const owedAt = leaf.lineage.findIndex((each) => owedOf(each, size).length > 0);
  const rivals = leaf.lineage
    .slice(0, owedAt < 0 ? undefined : owedAt)
    .flatMap((own) => own.parent?.children().filter((each) => each !== own && isAsking(each)) ?? []);
  return Object.keys(size).some((name) => {
    const kept = rivals.reduce((total, each) => total + keptBy(each, name), 0);
    return kept > 0 && kept + (size[name] ?? 0) > leaf.partition.total.of(name);
  });
}

/** What the account holds within its guarantee, in whole pods of its mean size. */
function keptBy({ entitlement, allocated }: Account, name: string): number {
  const [held, mean] = [allocated.of(name), allocated.of(name) / allocated.pods];
  return held > 0 ? Math.min(held, Math.floor((entitlement.guarantee[name] ?? 0) / mean) * mean) : 0;
}

/** Whether the request would stay within a guarantee in a resource, among `names`, that another queue has borrowed. */
export function isOwedByBorrower(request: Request, names?: string[]): boolean {
  return isOwedBy(request, (other, name) => excessOf(other, name) > 0, names);
}

/** Whether the request would stay within a guarantee, and another queue would borrow whatever room it leaves. */
export function isOwedUnderPressure(request: Pick<Request, 'account' | 'size'>): boolean {
  return isOwedBy(request, (other, name) => excessOf(other, name) + other.pending.of(name) > 0);
}

function isOwedBy(
  { account, size }: Pick<Request, 'account' | 'size'>,
  isOver: (other: Account, name: string) => boolean,
  names?: string[],
): boolean {
  if (owedAgainst(account, undefined, size, names).length === 0) return false;
  const owes = (other: Account): boolean =>
    !other.covers(account) && owedAgainst(account, other, size, names).some((name) => isOver(other, name));
  return account.lineage.some((each) => each.children().some(owes));
}
