import type { Account, PendingAsk, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { type Ending, Timeline } from '../model/timeline.js';
import type { Shortfall } from '../values/refusal.js';
import { NOTHING, type Resources, sum } from '../values/resources.js';
import { chargedElsewhere, limitIn, sizeCharged, withEnds } from './charged.js';
import type { LimitRefusal } from './limits.js';
import { hasCeiling, overMax, overTotalMax, sumElsewhere } from './quota.js';
import type { Asker, Request } from './standing.js';

// Checks a `max` over time. Pods count until their ends, and a reservation with a start time counts only from then on.
// So a reservation may be made before its headroom is free, and pods that end in time may use the reserved quota.

/** A reservation that counts from a later time. */
interface Due {
  readonly ask: PendingAsk;
  readonly at: number;
  readonly size: Resources;
}

/** The first `max` that the request would pass, now or during its stay, if it started now with `drops` gone. */
export function maxInTimeRefusal(
  state: State,
  request: Request,
  drops: readonly Pod[],
  stay?: Stay,
): LimitRefusal | undefined {
  for (const { account, shortAt, dues } of (request.parts ?? [request]).flatMap((part) =>
    bindingOf(state, part, drops),
  )) {
    // A pod may outstay its estimate, so quota lent on an estimate still counts at a promised start time.
    let short = shortAt(-Infinity, stay && lentIn(account, stay, drops));
    for (const { at } of dues) if (stay && at < stay.endsBy) short ??= shortAt(at);
    if (short) return { kind: 'queue-max', ...limitIn(account, short) };
  }
  return undefined;
}

/** The reserved pods, in the account and below it, whose reservations would lend their room for that stay. */
export function lendingTo(account: Account, stay: Stay): Pod[] {
  const { reservations, gangs } = account.partition;
  const lends = (ask: PendingAsk | undefined): boolean => ask?.reservation?.lendsTo(stay) === true;
  return [
    ...[...reservations].filter(({ ask }) => lends(ask)),
    ...[...gangs].filter(lends).flatMap(({ reserved }) => [...reserved]),
  ].filter(({ charge }) => account.covers(charge?.account));
}

/** The quota that reservations with no promise would lend for that stay, leaving out those among `drops`. */
export function lentIn(account: Account, stay: Stay, drops: readonly Pod[]): Resources {
  const dropped = new Set(drops);
  return sizeCharged(lendingTo(account, stay), ({ pod }) => !pod.ask?.promise && !dropped.has(pod));
}

/** From when the request stays within every `max`: -Infinity if it does now, and Infinity if that is not known. */
export function headroomFreeAt(state: State, request: Request, drops: readonly Pod[]): number {
  let latest = -Infinity;
  for (const { account, shortAt, dues } of bindingOf(state, request, drops)) {
    if (competesForTotal(account, request.size, drops)) return Infinity;
    const holdsFrom = (time: number): boolean => !shortAt(time) && dues.every(({ at }) => at <= time || !shortAt(at));
    if (!holdsFrom(-Infinity))
      latest = Math.max(
        latest,
        endingsIn(account).firstWhen((_, time) => holdsFrom(time)),
      );
  }
  return latest;
}

/**
 * Whether the request lacks headroom under a `totalMax` of which some is reserved in another partition. Each partition
 * is planned in time on its own, so a promise here would be counted at once against a promise there.
 */
function competesForTotal(account: Account, size: Resources, drops: readonly Pod[]): boolean {
  const { counterparts } = account;
  if (counterparts.length === 0) return false;
  const elsewhere = chargedElsewhere(account, drops);
  const dropped = sizeCharged(drops, (each) => account.covers(each.account));
  const name = overTotalMax(account, 'occupied', size, sum([dropped, elsewhere]))?.resource;
  return (
    name !== undefined &&
    (sumElsewhere(account, ({ reserved }) => reserved.amounts)[name] ?? 0) > (elsewhere[name] ?? 0)
  );
}

/** What the reservations that have a start time hold in the account. */
export function timedIn(account: Account): Resources {
  return sum(duesIn(account, undefined, []).map(({ size }) => size));
}

/** The first start time in the account, or -Infinity if there is none. */
export function firstDueIn(account: Account): number {
  const times = duesIn(account, undefined, []).map(({ at }) => at);
  return times.length > 0 ? Math.min(...times) : -Infinity;
}

interface Binding {
  readonly account: Account;
  readonly dues: readonly Due[];
  readonly shortAt: (time: number, lent?: Resources) => Shortfall | undefined;
}

/** The queues whose `max` the request would pass if nothing ended, and every reservation counted now. */
function bindingOf({ now }: State, { asker, account: leaf, size }: Request, drops: readonly Pod[]): Binding[] {
  return leaf.lineage.flatMap((account) => {
    if (!hasCeiling(account)) return [];
    const dropped = sizeCharged(drops, (each) => account.covers(each.account));
    const elsewhere = chargedElsewhere(account, drops);
    if (!overMax(account, 'occupied', size, dropped, NOTHING, elsewhere)) return [];
    const [dues, ending] = [duesIn(account, asker, drops), withEnds(drops)];
    const shortAt = (time: number, lent = NOTHING): Shortfall | undefined => {
      const later = dues.filter(({ at }) => at > Math.max(time, now)).map((due) => due.size);
      const ended = time > -Infinity ? endingsIn(account).freedBy(time) : NOTHING;
      // A dropped placeholder also has an end, and its headroom must not be counted as freed twice.
      const twice = sizeCharged(ending, (each) => account.covers(each.account) && each.endsAt <= time);
      return overMax(account, 'occupied', size, sum([dropped, ended, lent, ...later]), twice, elsewhere);
    };
    return [{ account, dues, shortAt }];
  });
}

function duesIn(account: Account, but: Asker | undefined, drops: readonly Pod[]): Due[] {
  return [...account.partition.promised].flatMap((ask) => {
    if (ask === but || !ask.promise || drops.includes(ask.head)) return [];
    if (!account.covers(ask.app.queue.accountIn(account.partition))) return [];
    return [{ ask, at: ask.promise.at, size: sizeCharged([...ask.reserved], (each) => account.covers(each.account)) }];
  });
}

const known = new WeakMap<Account, { readonly version: number; readonly endings: Timeline }>();

function endingsIn(account: Account): Timeline {
  const { version } = account.partition;
  let last = known.get(account);
  if (last?.version !== version) known.set(account, (last = { version, endings: new Timeline(endingsOf(account)) }));
  return last.endings;
}

function endingsOf(account: Account): Ending[] {
  const own = Array.from(account.ending, ({ endsAt, size }): Ending => [endsAt, size]);
  return [...own, ...account.children().flatMap(endingsOf)];
}

/** The refusal for a request that would fit every `max` now, were it not for quota reserved for a promised ask. */
export function promisedAway(state: State, request: Request): LimitRefusal | undefined {
  if (request.asker.class !== 'guaranteed' || maxInTimeRefusal(state, request, [])) return undefined;
  for (const { account, dues } of bindingOf(state, request, [])) {
    const size = sum(dues.map((due) => due.size));
    const [short, first] = [overMax(account, 'occupied', request.size), dues.toSorted((a, b) => a.at - b.at)[0]];
    if (!short || !first) continue;
    const held = size[short.resource] ?? 0;
    return {
      kind: 'headroom-held',
      holder: first.ask.head.title,
      held,
      ...limitIn(account, { ...short, used: short.used - held }),
    };
  }
  return undefined;
}
