import type { Account, PendingAsk, Pod } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { portionOf, shortfall } from '../values/ceiling.js';
import type { Refusal, Shortfall } from '../values/refusal.js';
import { dominantShare, mapAmounts, minus, NOTHING, plus, type Resources, sum } from '../values/resources.js';
import { chargedElsewhere, limitIn, placeholdersOf, sizeCharged } from './charged.js';
import { driverRefusal, isFirstWorker, workerRefusal } from './drivers.js';
import { type Holder, yieldsTo } from './precedence.js';
import {
  type Basis,
  basisOf,
  countedIn,
  hasCeiling,
  lent,
  overMax,
  overMaxAlone,
  overTotalMax,
  sumElsewhere,
} from './quota.js';
import { scaleUpRefusal } from './scale-up-quota.js';
import { holdRefusal, type HoldRefusal } from './spending.js';
import type { Request } from './standing.js';

/** Shares are quotients, so equal ones may differ in their last digits. */
const EPSILON = 1e-9;

export type LimitRefusal =
  | HoldRefusal
  | Extract<
      Refusal,
      {
        kind:
          | 'queue-max'
          | 'opportunistic-max'
          | 'headroom-held'
          | 'user-limit'
          | 'app-max'
          | 'driver-share'
          | 'app-minimum'
          | 'driver-waits'
          | 'max-running-apps';
      }
    >;

/** The first limit that refuses the request. `drops` are the pods whose charges the same proposal releases. */
export function limitRefusal(request: Request, drops: readonly Pod[] = []): LimitRefusal | undefined {
  if (request.parts) {
    const refusal = request.parts.map((part) => limitRefusal(part, drops)).find((each) => each);
    return refusal ?? totalRefusal(request, sum(request.parts.map(({ size }) => size)), drops);
  }
  const refusal = leafRefusal(request, drops) ?? maxRefusal(request, drops) ?? reservedQuotaRefusal(request, drops);
  return refusal ?? (request.asker.class === 'opportunistic' ? deviceRefusal(request, drops) : undefined);
}

/** The first `totalMax` that the parts of a divided gang would pass together. */
function totalRefusal(
  { asker, account: leaf }: Request,
  size: Resources,
  drops: readonly Pod[],
): LimitRefusal | undefined {
  const isGuaranteed = asker.class === 'guaranteed';
  for (const account of leaf.lineage) {
    const credit = plus(creditAt(account, drops, isGuaranteed), chargedElsewhere(account, drops, isGuaranteed));
    const short = overTotalMax(account, basisOf(asker.class), size, credit);
    if (short) return { kind: isGuaranteed ? 'queue-max' : 'opportunistic-max', ...limitIn(account, short) };
  }
  return undefined;
}

/**
 * The first `max` that the devices of both classes together would pass if the request started now. A guaranteed request
 * may still reserve, or evict the opportunistic pods, so `limitRefusal` skips this check for it.
 */
export function deviceRefusal(request: Request, drops: readonly Pod[] = []): LimitRefusal | undefined {
  const isOpportunistic = request.asker.class === 'opportunistic';
  // A request that has reserved is checked against placed pods only, so it waits for no other reservation.
  const hasReserved = !isOpportunistic && drops.length > 0;
  for (const { account: leaf, size } of request.parts ?? [request]) {
    for (const account of leaf.lineage) {
      if (!hasCeiling(account)) continue;
      if (!isOpportunistic && !hasOpportunistic(account) && !account.counterparts.some(hasOpportunistic)) continue;
      const counted = [account, ...account.counterparts];
      const devices = isOpportunistic
        ? countedIn(account, true, size)
        : mapAmounts(size, (amount, name) => (counted.some((each) => lent(each, name) > 0) ? amount : 0));
      const short = hasReserved
        ? overMax(account, 'placed', devices)
        : overMaxWithout(drops, false, account, 'occupied', devices);
      if (short) return { kind: 'queue-max', ...limitIn(account, short) };
    }
  }
  return undefined;
}

function hasOpportunistic({ opportunistic }: Account): boolean {
  return opportunistic.pods > 0;
}

/**
 * Pauses, budgets, and the limits on applications, users and drivers. Evicting other queues' pods eases none of them.
 * `ahead` counts as held by the requesting user, and each of its pods as a running application.
 */
export function leafRefusal(request: Request, drops: readonly Pod[] = [], ahead = NOTHING): LimitRefusal | undefined {
  const held = holdRefusal(request, drops);
  if (held) return held;
  const { app } = request.asker;
  const { path, runningApps, settings } = app.queue;
  const running = runningApps + (ahead.pods ?? 0);
  if (settings.maxRunningApps !== undefined && !app.isRunning && running >= settings.maxRunningApps) {
    return { kind: 'max-running-apps', queue: path, running, limit: settings.maxRunningApps };
  }
  return (
    workerRefusal(request.asker) ??
    appRefusal(request, drops) ??
    userRefusal(request, drops, ahead) ??
    driverRefusal(request, drops)
  );
}

/** The first ceiling that refuses the request. `added` says what else counts against each. */
export function maxRefusal(
  { asker, account: leaf, size }: Request,
  drops: readonly Pod[] = [],
  added?: (account: Account) => Resources,
): LimitRefusal | undefined {
  const isGuaranteed = asker.class === 'guaranteed';
  let found: LimitRefusal | undefined;
  for (const account of leaf.lineage) {
    if (!hasCeiling(account)) continue;
    const short = overMaxWithout(drops, isGuaranteed, account, basisOf(asker.class), size, added?.(account));
    if (!short) continue;
    const refusal = { kind: isGuaranteed ? 'queue-max' : 'opportunistic-max', ...limitIn(account, short) } as const;
    // A limit that can never be met is the one to name.
    if (short.asked > short.limit) return refusal;
    found ??= refusal;
  }
  return found;
}

export function appRefusal(
  { asker: { app }, account, size }: Request,
  drops: readonly Pod[],
): LimitRefusal | undefined {
  const { maxPerApp } = app.queue.settings;
  if (!maxPerApp) return undefined;
  const reserved = sizeCharged([...(app.reservations ?? []), ...placeholdersOf(app)], () => true);
  const rest = minus(
    reserved,
    sizeCharged(drops, ({ pod }) => pod.app === app),
  );
  const used = (name: string): number =>
    app.allocated.of(name) + (app.opportunistic?.of(name) ?? 0) + (rest[name] ?? 0);
  const short = shortfall(size, portionOf(maxPerApp, account.entitlement.whole), used);
  return short && { kind: 'app-max', app: app.id, ...limitIn(account, short) };
}

/** Only a user who is already over the limit is refused, so no pod is too large for it. */
function userRefusal(
  { asker, account, size }: Request,
  drops: readonly Pod[],
  ahead: Resources,
): LimitRefusal | undefined {
  const { minUserLimitPercent = 100, userLimitFactor } = account.queue.settings;
  if (asker.class !== 'guaranteed') return undefined;
  const { user } = asker;
  const waiting = account.activeUsers.size + Number(!account.activeUsers.has(user));
  // A user who waits alone competes with nobody, and so has no share to keep to.
  const isShared = minUserLimitPercent < 100 && waiting > 1;
  if (!isShared && userLimitFactor === undefined) return undefined;
  const credit = sizeCharged(
    drops,
    (each) => each.account === account && each.pod.user === user && each.kind !== 'opportunistic',
  );
  const held = account.users.get(user)?.amounts ?? NOTHING;
  const used = credit === NOTHING && ahead === NOTHING ? held : plus(minus(held, credit), ahead);
  const { guarantee } = account.entitlement;
  const total = account.partition.size;
  const least = (dominantShare(guarantee, total) * minUserLimitPercent) / 100;
  // No share is below `least`, so a user within that needs no `userShare`, which reads every user of the queue.
  const isOverLeast = isShared && dominantShare(used, total) > least;
  if (!isOverLeast && userLimitFactor === undefined) return undefined;
  const share = isOverLeast ? Math.max(least, userShare(account, user, waiting, minUserLimitPercent)) : Infinity;
  for (const resource in used) {
    const [owed, whole] = [guarantee[resource] ?? 0, total[resource] ?? 0];
    if (resource === 'pods' || whole === 0) continue;
    const cap = userLimitFactor !== undefined && owed > 0 ? owed * userLimitFactor : Infinity;
    const limit = Math.floor(Math.min(cap, share * whole) * (1 + EPSILON));
    const short = { resource, asked: size[resource] ?? 0, used: used[resource] ?? 0, limit };
    if (short.used <= limit) continue;
    return isFirstWorker(asker, account, used) ? undefined : { kind: 'user-limit', user, ...limitIn(account, short) };
  }
  return undefined;
}

/** An even split among the waiting users, but at least `minPercent` of what the queue uses. */
function userShare(account: Account, asking: string, waiting: number, minPercent: number): number {
  const total = account.partition.size;
  let [consumed, active] = [0, 0];
  for (const [user, { amounts }] of account.users) {
    const share = dominantShare(amounts, total);
    consumed += share;
    if (user === asking || account.activeUsers.has(user)) active += share;
  }
  return Math.max(active / waiting, (consumed * minPercent) / 100);
}

/** Whether only a `max` refuses the request, and no other ask already waits for that headroom. */
export function lacksOnlyHeadroom(request: Request, drops: readonly Pod[]): boolean {
  const isOverdrawn = (account: Account): boolean =>
    overMaxWithout(drops, true, account, 'held', request.size, minus(NOTHING, request.size)) !== undefined;
  if (request.parts) return request.parts.every((part) => lacksOnlyHeadroom(part, drops));
  return (
    !leafRefusal(request, drops) && !reservedQuotaRefusal(request, drops) && !request.account.lineage.some(isOverdrawn)
  );
}

/**
 * The refusal for quota that another ask has reserved. With `stay`, the request may use quota that is lent for that
 * long. Quota reserved in the accounts that `isExempt` accepts is ignored.
 */
export function reservedQuotaRefusal(
  request: Request,
  drops: readonly Pod[],
  stay?: Stay,
  isExempt?: (account: Account) => boolean,
): LimitRefusal | undefined {
  if (request.asker.class !== 'guaranteed') return undefined;
  const coming = scaleUpRefusal(request, drops);
  if (coming) return coming;
  for (const account of request.account.lineage) {
    for (const ask of quotaReserversOf(account)) {
      const holder = holderOf(ask, account);
      if (!binds(holder, request, drops) || awaitsWorkers(holder, request, account)) continue;
      if ((stay && ask.reservation?.lendsTo(stay)) || isExempt?.(account)) continue;
      const { size } = holder;
      const credit = plus(creditAt(account, drops, true), chargedElsewhere(account, drops));
      const short = account.quotaReservers.has(ask)
        ? overMaxWithout(drops, true, account, 'held', request.size, size)
        : overTotalMax(account, 'held', request.size, credit, size);
      if (!short) continue;
      const held = size[short.resource] ?? 0;
      const limit = limitIn(account, { ...short, used: short.used - held });
      return { kind: 'headroom-held', holder: ask.head.title, held, ...limit };
    }
  }
  return undefined;
}

/** Quota that is reserved in one partition is reserved under the `totalMax` in all. */
function quotaReserversOf({ quotaReservers, counterparts }: Account): Iterable<PendingAsk> {
  if (counterparts.length === 0) return quotaReservers;
  return [...quotaReservers, ...counterparts.flatMap((each) => [...each.quotaReservers])];
}

/** Whether the reserved quota blocks the request. It does not if it was reserved after the request's own, or yields. */
function binds(holder: Holder, request: Request, drops: readonly Pod[]): boolean {
  const [own, theirs] = [request.asker.reservation, holder.asker.reservation];
  const hasReserved = own?.quota !== undefined || drops.some((pod) => own?.pods.has(pod));
  if (hasReserved && own && theirs && own.seq <= theirs.seq) return false;
  // An ask that is scaling up was within the max when it was shown, so the holder only came to wait behind it.
  if (!holder.asker.isScalingUp && 'isScalingUp' in request.asker && request.asker.isScalingUp) return false;
  return (yieldsTo(holder, request) ?? 'at-limit') === 'at-limit';
}

/** Quota that cannot fit beside the running drivers is free only once one ends, so it must not block their workers. */
function awaitsWorkers({ size }: Holder, { asker }: Request, account: Account): boolean {
  if (asker.role !== 'worker') return false;
  const elsewhere = sumElsewhere(account, ({ drivers }) => drivers.amounts);
  return overMaxAlone(account, 'held', plus(size, account.drivers.amounts), elsewhere) !== undefined;
}

export function holderOf(ask: PendingAsk, { partition }: Account): Holder {
  return { asker: ask, account: ask.app.queue.accountIn(partition), size: ask.reservation?.quota?.size ?? NOTHING };
}

/** As `overMax`, once the `drops` of that class have been released. */
function overMaxWithout(
  drops: readonly Pod[],
  isGuaranteed: boolean,
  account: Account,
  basis: Basis,
  size: Resources,
  added?: Resources,
): Shortfall | undefined {
  const elsewhere = chargedElsewhere(account, drops, isGuaranteed);
  return overMax(account, basis, size, creditAt(account, drops, isGuaranteed), added, elsewhere);
}

function creditAt(account: Account, drops: readonly Pod[], isGuaranteed: boolean): Resources {
  return sizeCharged(drops, (each) => (each.kind !== 'opportunistic') === isGuaranteed && account.covers(each.account));
}
