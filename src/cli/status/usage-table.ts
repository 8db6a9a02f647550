import { stringify } from 'csv-stringify/sync';
import type { Hours, UsageReport } from '../../telemetry/usage-documents.js';
import { hourColumnsOf, hoursFigure, usageName } from '../../telemetry/usage-text.js';
import { printable, tableText } from './terminal.js';

export function usageTable(report: UsageReport): string {
  const { by, items, total } = report;
  const columns = hourColumnsOf(report);
  const amounts = (hours: Hours): string[] => columns.map(([, amount]) => hoursFigure(amount(hours)));
  return tableText([
    [...by, ...columns.map(([name]) => `${name}-hours`)].map((title) => printable(title.toUpperCase())),
    ...items.map((item) => [...by.map((key) => printable(usageName(item, key))), ...amounts(item)]),
    [...by.map((_, index) => (index === 0 ? 'TOTAL' : '')), ...amounts(total)],
  ]);
}

/** Text is always quoted, so that it stays in one cell where a spreadsheet splits at semicolons. */
export function usageCsv(report: UsageReport): string {
  const { from, to, by, items } = report;
  const columns = hourColumnsOf(report);
  const rows = [
    ['from', 'to', ...by, ...columns.map(([name]) => `${name}-hours`)],
    ...items.map((item) => [
      ...[from, to, ...by.map((key) => printable(usageName(item, key)))],
      ...columns.map(([, amount]) => amount(item)),
    ]),
  ];
  return stringify(rows, { escape_formulas: true, quoted_string: true }).trimEnd();
}
