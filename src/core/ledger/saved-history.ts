import type { Holding } from '../model/history.js';
import type { State } from '../model/state.js';
import { estimateOf } from '../rules/forecast.js';
import { addRow, DAY, dayOf, HISTORY_LIMITS, type SavedHistory } from '../values/history.js';
import type { PodClass } from '../values/pod-spec.js';
import { NOTHING, type Resources } from '../values/resources.js';
import { Tally } from '../values/tally.js';
import { bindUsages, holdingOf, rowsOf, sweep } from './history.js';
import { followBudgets } from './spending.js';

export interface UsedSeconds {
  readonly queue: string;
  /** Absent for the default partition. */
  readonly partition?: string;
  readonly used: Readonly<Partial<Record<PodClass, Resources>>>;
}

export function usedSeconds(state: State): UsedSeconds[] {
  sweep(state);
  // A series must exist at zero before it grows, or Prometheus misses its first increase.
  const present = [...state.partitions.values()].filter(({ nodes }) => nodes.size > 0 || state.partitions.size === 1);
  return state.tree.all().flatMap((queue) => {
    const counters = state.history.counters.get(queue);
    const names = new Set([...present.map(({ name }) => name), ...(counters?.keys() ?? [])]);
    return [...names].map((partition) => ({
      queue: queue.path,
      ...(partition && { partition }),
      used: { ...counters?.get(partition) },
    }));
  });
}

export function resetUsedSeconds(state: State): void {
  sweep(state);
  state.history.counters = new WeakMap();
}

export function historyOf(state: State): SavedHistory {
  sweep(state);
  const { history, now } = state;
  const at = state.time.toDate(now);
  return {
    at,
    since: Math.min(history.since ?? at, at),
    days: Array.from(history.days, ([day, rows]) => ({ day, rows: [...rows.values()] })).sort((a, b) => a.day - b.day),
    usages: Array.from(history.usages.values(), (memory) => ({
      ...memory.subject,
      halfLife: memory.halfLife,
      average: memory.averageAt(now),
    })),
    estimates: state.runTimes.saved(),
  };
}

/**
 * Replaces the history with a saved one. Usage decays over the time since the save, and the pods that still run are
 * counted for that time. The use of pods that ended in that time is lost.
 */
export function restoreHistory(state: State, saved: SavedHistory): void {
  const { history, time, now } = state;
  sweep(state);
  const savedAt = Math.min(now, time.fromDate(saved.at));
  history.since = saved.since;
  history.days.clear();
  for (const { day, rows } of saved.days) for (const row of rows) addRow(rowsOf(state, day), row, row.used);
  for (const memory of history.usages.values()) memory.reset(NOTHING, now);
  for (const { halfLife, average, ...subject } of saved.usages) {
    history.learn(average);
    history.memoryOf(subject, halfLife, now).restore(average, savedAt, now);
  }
  state.runTimes.restore(saved.estimates);
  for (const pod of state.pods.values()) if (pod.app && pod.charge) pod.estimate = estimateOf(state, pod);
  history.boundFor = -1;
  bindUsages(state);
  creditRunning(state, savedAt);
  history.ranksAt = -Infinity;
  followBudgets(state, 'history');
  state.changed();
}

export function setHistoryUnread(state: State, isUnread: boolean): void {
  state.history.isUnread = isUnread;
  followBudgets(state, 'history');
}

function creditRunning(state: State, savedAt: number): void {
  const throughout = new Map<Holding, Tally>();
  for (const { charge, spec } of state.pods.values()) {
    const since = spec.acceptedAt ?? spec.startedAt;
    if (!charge?.account || since === undefined) continue;
    if (charge.kind !== 'guaranteed' && charge.kind !== 'opportunistic') continue;
    const holding = holdingOf(state, charge, charge.account, charge.kind);
    const startedAt = state.time.fromDate(since);
    if (startedAt > savedAt) credit(state, holding, charge.size, startedAt);
    else {
      const held = throughout.get(holding) ?? new Tally();
      throughout.set(holding, held);
      held.add(charge.size, 1);
    }
  }
  for (const [holding, held] of throughout) credit(state, holding, held.amounts, savedAt);
}

function credit(state: State, { holder, usages }: Holding, size: Resources, from: number): void {
  const { history, time, now } = state;
  const end = time.toDate(now);
  const start = Math.max(time.toDate(from), end - HISTORY_LIMITS.days * DAY);
  if (start >= end) return;
  for (const memory of usages) memory.credit(size, from, now);
  const recorded = Object.entries(size).filter(([name, amount]) => amount > 0 && history.resources.has(name));
  for (let day = dayOf(start); day < end; day += DAY) {
    const seconds = (Math.min(end, day + DAY) - Math.max(start, day)) / 1000;
    addRow(rowsOf(state, day), holder, Object.fromEntries(recorded.map(([name, amount]) => [name, amount * seconds])));
  }
}
