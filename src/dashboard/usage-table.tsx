import type { ComponentChildren, JSX } from 'preact';
import type { UsageKey, UsageReport, UsageStatus } from '../telemetry/usage-documents.js';
import { hoursFigure, usageName } from '../telemetry/usage-text.js';
import { useView, type View } from './address.js';
import { wrapping } from './app-columns.js';
import { inQueue, Link } from './links.js';
import { titled } from './node-drawing.js';
import { pageIn } from './paging.js';
import { type Column, Table } from './table.js';
import { type Measures, measureTitle } from './usage-measures.js';

/** The view that breaks a line down. Use that has been folded has no name to filter by. */
function breakdownOf(key: UsageKey, name: string): View | undefined {
  if (key === 'partition') return { partition: name, by: 'queue' };
  if (key === 'day' || name === '') return undefined;
  return key === 'queue' ? { ...inQueue(name), by: 'user' } : { [key]: name, by: 'queue' };
}

/** One page of a report's lines: the largest first, by the column that is chosen, or else the latest day. */
export function UsageTable({ report, measures }: { report: UsageReport; measures: Measures }): JSX.Element | null {
  const view = useView();
  const { by, items, total } = report;
  const [key = 'queue'] = by;
  const [chosen, amountOf] = measures.chosen;
  const lines = key === 'day' ? items.toReversed() : items.toSorted((a, b) => amountOf(b) - amountOf(a));
  const largest = lines.reduce((most, line) => Math.max(most, amountOf(line)), 0);

  function nameCell(line: UsageStatus): ComponentChildren {
    if (line === total) return <strong>Total</strong>;
    const [name, to] = [wrapping(usageName(line, key)), breakdownOf(key, line[key] ?? '')];
    return to ? <Link to={to}>{name}</Link> : name;
  }

  function shareCell(line: UsageStatus): ComponentChildren {
    if (line === total || largest === 0) return undefined;
    return (
      <div class="share">
        <div class="track">
          <i class="requested" style={{ width: `${(amountOf(line) / largest) * 100}%` }} />
        </div>
        {Math.round((amountOf(line) / amountOf(total)) * 100)}%
      </div>
    );
  }

  const columns: Column<UsageStatus>[] = [
    { title: titled(key), class: 'text', cell: nameCell },
    { title: `Share of ${measureTitle(chosen)}`, class: 'use line', cell: shareCell },
    ...measures.all.map(([name, amount]): Column<UsageStatus> => ({
      title: measureTitle(name),
      class: 'number',
      cell: (line) => hoursFigure(amount(line)).replace(/\B(?=(\d{3})+\.)/g, ','),
      sort: { to: { sort: name }, order: name === chosen && key !== 'day' ? 'descending' : undefined },
    })),
  ];
  if (lines.length === 0) return null;
  return (
    <Table
      columns={columns}
      rows={[...pageIn(view, lines), total]}
      keyOf={(line: UsageStatus) => JSON.stringify([line[key]])}
    />
  );
}
