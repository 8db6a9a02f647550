import { Endings } from '../model/endings.js';
import type { Account, Ask, Charge, Pod, State } from '../model/read-only.js';
import type { Shortfall } from '../values/refusal.js';
import { NOTHING, type Resources, sum } from '../values/resources.js';
import { limitIn, sizeCharged, withEnds } from './charged.js';
import type { LimitRefusal } from './limits.js';
import { hasCeiling, overMax } from './quota.js';
import type { Asker, Bid } from './standing.js';

// A `max` over time. Pods count until their ends, and a reservation with a start time counts only from then on. So the
// reservation may be made before its headroom is free, and pods that end in time may use what has gathered.

/** A reservation that counts from a later time. */
interface Due {
  readonly ask: Ask;
  readonly at: number;
  readonly size: Resources;
}

/** The first `max` that the bid would pass, now or before `endsBy`, if it started now with `drops` gone. */
export function maxInTimeRefusal(
  state: State,
  bid: Bid,
  drops: readonly Pod[],
  endsBy: number,
): LimitRefusal | undefined {
  for (const { account, shortAt, dues } of (bid.parts ?? [bid]).flatMap((part) => bindingOf(state, part, drops))) {
    for (const time of [-Infinity, ...dues.map(({ at }) => at).filter((at) => at < endsBy)]) {
      const short = shortAt(time);
      if (short) return { kind: 'queue-max', ...limitIn(account, short) };
    }
  }
  return undefined;
}

/** From when every `max` holds the bid for good: -Infinity if they do now, and Infinity if that is not known. */
export function headroomFreeAt(state: State, bid: Bid, drops: readonly Pod[]): number {
  let latest = -Infinity;
  for (const { account, shortAt, dues } of bindingOf(state, bid, drops)) {
    const holdsFrom = (time: number): boolean => !shortAt(time) && dues.every(({ at }) => at <= time || !shortAt(at));
    if (!holdsFrom(-Infinity))
      latest = Math.max(
        latest,
        endingsIn(account).firstWhen((_, time) => holdsFrom(time)),
      );
  }
  return latest;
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
  readonly shortAt: (time: number) => Shortfall | undefined;
}

/** The queues whose `max` the bid would pass if nothing ended, and every reservation counted now. */
function bindingOf({ now }: State, { asker, account: leaf, size }: Bid, drops: readonly Pod[]): Binding[] {
  return leaf.lineage.flatMap((account) => {
    if (!hasCeiling(account)) return [];
    const dropped = sizeCharged(drops, (each) => account.covers(each.account));
    if (!overMax(account, 'occupied', size, dropped)) return [];
    const [dues, ending] = [duesIn(account, asker, drops), withEnds(drops)];
    const shortAt = (time: number): Shortfall | undefined => {
      const later = dues.filter(({ at }) => at > Math.max(time, now)).map((due) => due.size);
      const ended = time > -Infinity ? endingsIn(account).freedBy(time) : NOTHING;
      // A vacancy has an end, and frees its headroom only once.
      const twice = sizeCharged(ending, (each) => account.covers(each.account) && each.endsAt <= time);
      return overMax(account, 'occupied', size, sum([dropped, ended, ...later]), twice);
    };
    return [{ account, dues, shortAt }];
  });
}

function duesIn(account: Account, but: Asker | undefined, drops: readonly Pod[]): Due[] {
  return [...account.partition.timed].flatMap((ask) => {
    if (ask === but || !ask.start || drops.includes(ask.head)) return [];
    if (!account.covers(ask.app.queue.accountIn(account.partition))) return [];
    return [{ ask, at: ask.start.at, size: sizeCharged([...ask.reserved], (each) => account.covers(each.account)) }];
  });
}

const known = new WeakMap<Account, { readonly version: number; readonly endings: Endings }>();

function endingsIn(account: Account): Endings {
  const { version } = account.partition;
  let last = known.get(account);
  if (last?.version !== version)
    known.set(account, (last = { version, endings: new Endings(chargesIn(account), 'size') }));
  return last.endings;
}

function chargesIn(account: Account): Charge[] {
  return [...account.ending, ...account.children().flatMap(chargesIn)];
}

/** The refusal to give where a `max` would hold the bid now, but for headroom that gathers for a promised ask. */
export function promisedAway(state: State, bid: Bid): LimitRefusal | undefined {
  if (bid.asker.class !== 'guaranteed' || maxInTimeRefusal(state, bid, [], -Infinity)) return undefined;
  for (const { account, dues } of bindingOf(state, bid, [])) {
    const size = sum(dues.map((due) => due.size));
    const [short, first] = [overMax(account, 'occupied', bid.size), dues.toSorted((a, b) => a.at - b.at)[0]];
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
