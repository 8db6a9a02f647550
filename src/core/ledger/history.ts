import type { Account } from '../model/account.js';
import type { Charge } from '../model/charge.js';
import { Holding } from '../model/history.js';
import type { State } from '../model/state.js';
import {
  addRow,
  byWorth,
  DAY,
  dayOf,
  fold,
  HISTORY_LIMITS,
  HOUR,
  keyOfHolder,
  type UsageRow,
} from '../values/history.js';
import type { PodClass } from '../values/pod-spec.js';
import { mapAmounts, NOTHING, plus, type Resources } from '../values/resources.js';

/** An average below this, in every resource, is forgotten. */
const NEGLIGIBLE = 1e-9;

/** Integrates what was held until now, and then applies the charge or its release. */
export function postToHistory(state: State, entry: Charge, account: Account, podClass: PodClass, sign: 1 | -1): void {
  const holding = holdingOf(state, entry, account, podClass);
  settle(state, holding, state.now);
  holding.held.add(entry.size, sign);
  if (holding.usages.length > 0) postToUsages(state, holding, entry.size, sign);
}

export function holdingOf(state: State, { pod }: Charge, account: Account, podClass: PodClass): Holding {
  const { spec } = pod;
  const user = pod.user.length > HISTORY_LIMITS.userLength ? '' : pod.user;
  let users = state.history.holdings.get(account);
  if (!users) state.history.holdings.set(account, (users = new Map<string, Holding[]>()));
  let holdings = users.get(user);
  if (!holdings) users.set(user, (holdings = []));
  for (const each of holdings) {
    if (each.holder.class === podClass && each.holder.namespace === spec.namespace) return each;
  }
  const [queue, partition] = [account.queue.path, account.partition.name];
  const holding = new Holding(account, { queue, namespace: spec.namespace, user, class: podClass, partition });
  holdings.push(holding);
  if (state.history.isOn) bind(state, holding);
  return holding;
}

/** Follows a change of the queue tree, which may have set, changed or removed half-lives. */
export function bindUsages(state: State): void {
  const { history, tree } = state;
  if (history.boundFor === tree.version) return;
  history.boundFor = tree.version;
  const wasOn = history.isOn;
  history.isOn =
    tree.all().some((queue) => queue.historyHalfLife !== undefined) ||
    state.settings.placement.some((rule) => rule.perNamespace?.template.historyHalfLife);
  if (!wasOn && !history.isOn) return;
  for (const memory of history.usages.values()) {
    const { queue, user } = memory.subject;
    const owner = tree.get(user === undefined ? queue.slice(0, queue.lastIndexOf('.')) : queue);
    memory.follow(owner?.historyHalfLife ?? memory.halfLife, state.now);
  }
  for (const holding of history.allHoldings()) bind(state, holding);
}

function bind(state: State, holding: Holding): void {
  const { account, holder, held } = holding;
  const found = state.history.usagesFor(account, holder.class, holder.user, state.now);
  const usages = Array.from(found, ([memory]) => memory);
  if (usages.length === holding.usages.length && usages.every((each) => holding.usages.includes(each))) return;
  postToUsages(state, holding, held.amounts, -1);
  holding.usages = usages;
  postToUsages(state, holding, held.amounts, 1);
}

function postToUsages({ history, now }: State, { usages }: Holding, size: Resources, sign: 1 | -1): void {
  for (const memory of usages) {
    memory.settle(now);
    memory.held.add(size, sign);
    const contender = history.contenders.get(memory);
    if (contender) history.stale.add(contender);
  }
}

function settle({ history }: State, holding: Holding, now: number): void {
  const { held, used, at } = holding;
  if (now <= at) return;
  holding.at = now;
  if (held.pods === 0) return;
  for (const name of history.resources) {
    const amount = held.of(name);
    if (amount > 0) used[name] = (used[name] ?? 0) + amount * (now - at);
  }
}

/**
 * Brings the daily totals and the counters up to now, and drops what is past a limit. It must run at `sweepsAt`, before
 * any charge, so that no usage is counted in the wrong day.
 */
export function sweep(state: State): void {
  const { history, time, now } = state;
  const date = time.toDate(now);
  history.since ??= date;
  for (const { total } of state.partitions.values()) history.learn(total.amounts);
  for (let day = dayOf(time.toDate(history.sweptAt ?? now)); day <= date; day += DAY) {
    flush(state, day, Math.min(now, time.fromDate(day + DAY)));
  }
  history.sweptAt = now;
  history.sweepsAt = time.fromDate((Math.floor(date / HOUR) + 1) * HOUR);
  dropIdleHoldings(state);
  boundDays(state, dayOf(date));
  boundUsages(state);
}

function flush(state: State, day: number, until: number): void {
  const { history } = state;
  for (const holding of history.allHoldings()) {
    settle(state, holding, until);
    if (holding.used.pods === undefined) continue;
    const seconds = mapAmounts(holding.used, (amount) => amount / 1000);
    holding.used = {};
    addRow(rowsOf(state, day), holding.holder, seconds);
    for (const queue of holding.account.queue.lineage) {
      const byPartition = history.counters.get(queue) ?? new Map<string, Partial<Record<PodClass, Resources>>>();
      const counters = byPartition.get(holding.account.partition.name) ?? {};
      counters[holding.holder.class] = plus(counters[holding.holder.class] ?? NOTHING, seconds);
      history.counters.set(queue, byPartition.set(holding.account.partition.name, counters));
    }
  }
}

export function rowsOf({ history: { days } }: State, day: number): Map<string, UsageRow> {
  let rows = days.get(day);
  if (!rows) days.set(day, (rows = new Map<string, UsageRow>()));
  return rows;
}

function dropIdleHoldings({ history }: State): void {
  for (const [account, users] of history.holdings) {
    for (const [user, holdings] of users) {
      const busy = holdings.filter(({ held }) => held.pods > 0);
      if (busy.length > 0) users.set(user, busy);
      else users.delete(user);
    }
    if (users.size === 0) history.holdings.delete(account);
  }
}

function boundDays({ history: { days } }: State, today: number): void {
  for (const [day, rows] of days) {
    const limit = day === today ? HISTORY_LIMITS.rowsOfToday : HISTORY_LIMITS.rowsOfPastDay;
    // Tomorrow is kept, in case the last leader's clock was ahead.
    if (day <= today - HISTORY_LIMITS.days * DAY || day > today + DAY) days.delete(day);
    else if (rows.size > limit)
      days.set(day, new Map(fold([...rows.values()], limit).map((row) => [keyOfHolder(row), row])));
  }
}

/** Forgets the least valuable decayed usages. That of a queue or user with pods placed or waiting is always kept. */
function boundUsages({ history: { usages, contenders }, now }: State): void {
  const idle = [];
  for (const [key, memory] of usages) {
    if (memory.held.pods > 0 || contenders.has(memory)) continue;
    const average = memory.averageAt(now);
    if (Object.values(average).every((amount) => amount < NEGLIGIBLE)) usages.delete(key);
    else idle.push({ ...memory.subject, halfLife: memory.halfLife, average, key });
  }
  if (idle.length <= HISTORY_LIMITS.usages) return;
  for (const { key } of byWorth(idle).slice(HISTORY_LIMITS.usages)) usages.delete(key);
}
