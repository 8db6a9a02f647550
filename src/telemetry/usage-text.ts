// A usage report's columns and words, for the command and the dashboard.
import type { TimeWords } from './outlook-text.js';
import {
  type HistoryStorage,
  type Hours,
  isGpu,
  type UsageKey,
  type UsageReport,
  type UsageStatus,
} from './usage-documents.js';

/** Stands for the names that folded use has lost. */
const OTHERS = '(others)';

const STORAGE_NOTES: Readonly<Record<HistoryStorage, string | undefined>> = {
  saved: undefined,
  off: 'Bobbin runs without --history, so these totals end with its process.',
  unread: 'Bobbin cannot read its saved history, so earlier use may be missing. Its log has the cause.',
  unsaved: 'Bobbin cannot save its history, so a restart would lose recent use. Its log has the cause.',
};

export type HourColumn = readonly [name: string, amount: (hours: Hours) => number];

/** A device has a column of its own unless it is the only kind of GPU. */
export function hourColumnsOf({ total }: UsageReport): HourColumn[] {
  const devices = Object.keys(total.deviceHours).sort();
  const shown = devices.filter(isGpu).length > 1 ? devices : devices.filter((name) => !isGpu(name));
  return [
    ['cpu', ({ cpuHours }) => cpuHours],
    ['gpu', ({ gpuHours }) => gpuHours],
    ['memory-gib', ({ memoryGibHours }) => memoryGibHours],
    ...shown.map((name): HourColumn => [name, ({ deviceHours }) => deviceHours[name] ?? 0]),
  ];
}

export function usageName(item: UsageStatus, key: UsageKey): string {
  return item[key] || (key === 'partition' ? '(none)' : OTHERS);
}

export function hoursFigure(hours: number): string {
  return hours > 0 && hours < 0.005 ? '<0.01' : hours.toFixed(2);
}

export function periodText({ from, to, keptSince }: UsageReport, time: TimeWords): string {
  if (from === to) return `for that period: the records begin at ${time(keptSince)}`;
  return `from ${time(from)}${from === keptSince ? ', when the records begin,' : ''} to ${time(to)}`;
}

/** What a reader must know before relying on the figures. */
export function usageNotes({ storage, isPartial }: UsageReport): string[] {
  const partial = `Some small users were folded into ${OTHERS} on busy days, and that use is left out here.`;
  return [STORAGE_NOTES[storage], isPartial ? partial : undefined].filter((note) => note !== undefined);
}
