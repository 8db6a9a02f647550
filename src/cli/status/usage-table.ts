import { stringify } from 'csv-stringify/sync';
import { timeText } from '../../telemetry/refusal-phrases.js';
import {
  type HistoryStorage,
  type Hours,
  isGpu,
  type UsageKey,
  type UsageReport,
  type UsageStatus,
} from '../../telemetry/usage-documents.js';
import { printable, tableText } from './terminal.js';

/** Stands for the names that folded use has lost. */
const OTHERS = '(others)';

const STORAGE_NOTES: Readonly<Record<HistoryStorage, string | undefined>> = {
  saved: undefined,
  off: 'Bobbin runs without --history, so these totals end with its process.',
  unread: 'Bobbin cannot read its saved history, so earlier use may be missing. Its log has the cause.',
  unsaved: 'Bobbin cannot save its history, so a restart would lose recent use. Its log has the cause.',
};

type Column = readonly [name: string, amount: (hours: Hours) => number];

/** A device has a column of its own unless it is the only kind of GPU. */
function columnsOf({ total }: UsageReport): Column[] {
  const devices = Object.keys(total.deviceHours).sort();
  const shown = devices.filter(isGpu).length > 1 ? devices : devices.filter((name) => !isGpu(name));
  return [
    ['cpu', ({ cpuHours }) => cpuHours],
    ['gpu', ({ gpuHours }) => gpuHours],
    ['memory-gib', ({ memoryGibHours }) => memoryGibHours],
    ...shown.map((name): Column => [name, ({ deviceHours }) => deviceHours[name] ?? 0]),
  ];
}

function nameIn(item: UsageStatus, key: UsageKey): string {
  return printable(item[key] || (key === 'partition' ? '(none)' : OTHERS));
}

function hoursText(hours: number): string {
  return hours > 0 && hours < 0.005 ? '<0.01' : hours.toFixed(2);
}

export function periodText({ from, to, keptSince }: UsageReport): string {
  const time = (date: string): string => timeText(Date.parse(date));
  if (from === to) return `for that period: the records begin at ${time(keptSince)}`;
  return `from ${time(from)}${from === keptSince ? ', when the records begin,' : ''} to ${time(to)}`;
}

/** What a reader must know before relying on the figures. */
export function usageNotes({ storage, isPartial }: UsageReport): string[] {
  const partial = `Some small users were folded into ${OTHERS} on busy days, and that use is left out here.`;
  return [STORAGE_NOTES[storage], isPartial ? partial : undefined].filter((note) => note !== undefined);
}

export function usageTable(report: UsageReport): string {
  const { by, items, total } = report;
  const columns = columnsOf(report);
  const amounts = (hours: Hours): string[] => columns.map(([, amount]) => hoursText(amount(hours)));
  return tableText([
    [...by, ...columns.map(([name]) => `${name}-hours`)].map((title) => printable(title.toUpperCase())),
    ...items.map((item) => [...by.map((key) => nameIn(item, key)), ...amounts(item)]),
    [...by.map((_, index) => (index === 0 ? 'TOTAL' : '')), ...amounts(total)],
  ]);
}

/** Text is always quoted, so that it stays in one cell where a spreadsheet splits at semicolons. */
export function usageCsv(report: UsageReport): string {
  const { from, to, by, items } = report;
  const columns = columnsOf(report);
  const rows = [
    ['from', 'to', ...by, ...columns.map(([name]) => `${name}-hours`)],
    ...items.map((item) => [
      ...[from, to, ...by.map((key) => nameIn(item, key))],
      ...columns.map(([, amount]) => amount(item)),
    ]),
  ];
  return stringify(rows, { escape_formulas: true, quoted_string: true }).trimEnd();
}
