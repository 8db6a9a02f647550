import type { UsageReport } from '../telemetry/usage-documents.js';
import { type HourColumn, hourColumnsOf } from '../telemetry/usage-text.js';

const TITLES = new Map([
  ['cpu', 'CPU-hours'],
  ['gpu', 'GPU-hours'],
  ['memory-gib', 'Memory GiB-hours'],
]);

export function measureTitle(name: string): string {
  return TITLES.get(name) ?? `${name} hours`;
}

export interface Measures {
  readonly all: readonly HourColumn[];
  /** The one that orders the lines and gives their shares. */
  readonly chosen: HourColumn;
}

/** GPUs are left out if none was used, and otherwise chosen by default. */
export function measuresOf(report: UsageReport, wanted: string | undefined): Measures {
  const all = hourColumnsOf(report).filter(([name, amount]) => name !== 'gpu' || amount(report.total) > 0);
  const named = (name: string | undefined): HourColumn | undefined => all.find(([each]) => each === name);
  return { all, chosen: named(wanted) ?? named('gpu') ?? (all[0] as HourColumn) };
}
