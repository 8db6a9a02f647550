import type { JSX } from 'preact';
import { amountText, inReadingOrder } from '../telemetry/amount-text.js';
import { budgetsOf } from '../telemetry/queue-usage.js';
import type { BudgetStatus, List, QueueBudgetStatus, QueueStatus } from '../telemetry/status-documents.js';
import { useView } from './address.js';
import { wrapping } from './app-columns.js';
import { BudgetTag, mostUsedShareOf, usedShareOf } from './budget-tag.js';
import { Legend } from './controls.js';
import { inQueue, Link } from './links.js';
import { localText, spanText } from './local-time.js';
import { Panel } from './panel.js';
import type { Polled } from './polling.js';
import { type Column, Table } from './table.js';

/** A template may give each of thousands of namespaces a budget. */
const MOST_ROWS = 20;

const ONCE_SPENT = { hold: 'starts nothing', last: 'goes last' };

const LEGEND = [
  ['requested', 'Used'],
  ['reserved', 'Committed to time limits'],
  ['guarantee', 'How far the period has run'],
] as const;

function percent(share: number): string {
  return `${Math.min(1, Math.max(0, share)) * 100}%`;
}

function Meter({ budget, resource, asOf }: { budget: BudgetStatus; resource: string; asOf: string }): JSX.Element {
  const [since, renewsAt] = [Date.parse(budget.since), Date.parse(budget.renewsAt)];
  const hours = (part: 'hours' | 'used' | 'left' | 'committed'): number => budget[part][resource] ?? 0;
  const text = (part: Parameters<typeof hours>[0]): string =>
    amountText(resource, Number(hours(part).toFixed(hours('hours') < 100 ? 2 : 0)));
  return (
    <>
      <p>
        {resource} hours: <strong>{text('left')}</strong> left of {text('hours')}
        <span class="quiet">
          ; {text('used')} used{hours('committed') > 0 && `, ${text('committed')} committed`}
        </span>
      </p>
      <div class="bar">
        <div class="track">
          <i class="requested" style={{ width: percent(usedShareOf(budget, resource)), flex: 'none' }} />
          <i class="reserved" style={{ width: percent(hours('committed') / (hours('hours') || 1)) }} />
        </div>
        <i class="guarantee" style={{ left: percent((Date.parse(asOf) - since) / (renewsAt - since)) }} />
      </div>
    </>
  );
}

function columnsAt(asOf: string): Column<QueueBudgetStatus>[] {
  return [
    {
      title: 'Queue',
      class: 'text',
      cell: ({ queue, period }) => (
        <Link
          to={{ ...inQueue(queue), partition: undefined, by: 'user', period }}
          title={`Show who has used it this ${period}`}
        >
          {wrapping(queue)}
        </Link>
      ),
    },
    {
      title: 'Use, in all partitions',
      class: 'use line',
      cell: (budget) =>
        inReadingOrder(Object.keys(budget.hours)).map((resource) => (
          <Meter key={resource} budget={budget} resource={resource} asOf={asOf} />
        )),
    },
    { title: 'State', cell: (budget) => <BudgetTag budget={budget} /> },
    { title: 'Once spent', cell: (budget) => ONCE_SPENT[budget.whenSpent] },
    {
      title: 'Renews',
      cell: ({ period, renewsAt }) => (
        <>
          {localText(renewsAt)}
          <p class="quiet">{`in ${spanText(asOf, renewsAt)}, and each ${period}`}</p>
        </>
      ),
    },
  ];
}

/** The budgets that bind the chosen queue, or are below it; the nearest to its end first. Nothing if there is none. */
export function BudgetPanel({ queues }: { queues: Polled<List<QueueStatus>> }): JSX.Element | null {
  const { queue: chosen = 'root' } = useView();
  const { items = [], asOf = '' } = queues.data ?? {};
  const isRelated = (path: string): boolean => `${chosen}.`.startsWith(`${path}.`) || path.startsWith(`${chosen}.`);
  const rows = budgetsOf(items)
    .filter(({ queue }) => isRelated(queue))
    .sort((a, b) => mostUsedShareOf(b) - mostUsedShareOf(a));
  if (rows.length === 0) return null;
  return (
    <Panel id="budgets" title="Budgets" note={rows.length.toLocaleString('en')} source={queues}>
      <Table columns={columnsAt(asOf)} rows={rows.slice(0, MOST_ROWS)} keyOf={({ queue }) => queue} />
      {rows.length > MOST_ROWS && (
        <p class="quiet">These are the {MOST_ROWS} most used. Choose a queue below for another.</p>
      )}
      <Legend entries={LEGEND} />
    </Panel>
  );
}
