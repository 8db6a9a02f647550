import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { amountText } from '../telemetry/amount-text.js';
import { type QueueRow, queueTree, type QueueUsage, usageOf } from '../telemetry/queue-usage.js';
import type { OverviewStatus, WaitStatus } from '../telemetry/status-documents.js';
import { useView } from './address.js';
import { BudgetTag } from './budget-tag.js';
import { Legend, Search } from './controls.js';
import { Count, inQueue, Link } from './links.js';
import { Panel } from './panel.js';
import type { Polled } from './polling.js';
import { BAR_LEGEND, QueueBar } from './queue-bar.js';
import { type Column, Table } from './table.js';

/** A tree larger than this opens folded. */
const MANY_QUEUES = 60;

interface Props {
  readonly source: Polled<OverviewStatus>;
  /** Undefined if there is only one. */
  readonly partition: string | undefined;
  readonly resource: string;
  readonly waits: readonly WaitStatus[] | undefined;
}

type Row = QueueRow & { readonly usage: QueueUsage };

/** For each queue, with those below it. Root has the pods that resolve to no queue as well. */
function waitingByQueue(waits: readonly WaitStatus[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { queue, pods } of waits) {
    for (let path = queue || 'root'; path; path = path.slice(0, Math.max(0, path.lastIndexOf('.')))) {
      counts.set(path, (counts.get(path) ?? 0) + pods);
    }
  }
  return counts;
}

function figureColumns({ source, partition, resource, waits }: Props): Column<Row>[] {
  const waiting = waitingByQueue(waits ?? []);
  const text = (amount: number | undefined): string => (amount === undefined ? '–' : amountText(resource, amount));
  return [
    { title: `Use of ${resource}`, class: 'use line', cell: ({ usage }) => <QueueBar {...{ usage, resource }} /> },
    {
      title: 'Allocated',
      class: 'number',
      cell: ({ queue: { path }, usage }) => (
        <Link
          to={{ tab: 'apps', partition, ...inQueue(path), state: 'running' }}
          title={`Show the running applications of ${path}`}
        >
          {text(usage.allocated)}
        </Link>
      ),
    },
    {
      title: 'Borrowed',
      class: 'number',
      cell: ({ usage: { borrowed } }) => <span class={borrowed > 0 ? '' : 'quiet'}>{text(borrowed)}</span>,
    },
    { title: 'Guarantee', class: 'number quiet', cell: ({ usage }) => text(usage.guaranteed) },
    { title: 'Max', class: 'number quiet', cell: ({ usage }) => text(usage.max) },
    {
      title: source.data?.namespace === undefined ? 'Waiting' : 'Yours waiting',
      class: 'number',
      cell: ({ queue: { path } }) =>
        waits && (
          <Count
            count={waiting.get(path) ?? 0}
            to={{ tab: 'pods', partition, ...inQueue(path) }}
            title={`Show the waiting pods of ${path}`}
          />
        ),
    },
  ];
}

export function QueuePanel(props: Props): JSX.Element {
  const { source, partition, resource, waits } = props;
  const wanted = useView().findQueue?.trim().toLowerCase();
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const queues = source.data?.queues ?? [];
  const tree = queueTree(queues, partition ?? queues[0]?.partition ?? '');
  const starved = new Set(waits?.filter((wait) => wait.starved).map((wait) => wait.queue));
  const isOpen = (path: string): boolean => opened.get(path) ?? (path === 'root' || tree.length <= MANY_QUEUES);

  let foldedAt = Infinity;
  const rows = tree.filter(({ queue, lasts }) => {
    if (wanted) return queue.path.toLowerCase().includes(wanted);
    if (lasts.length > foldedAt) return false;
    foldedAt = queue.leaf || isOpen(queue.path) ? Infinity : lasts.length;
    return true;
  });

  function nameCell({ queue: { path, policy, leaf, state, budget }, name, lasts }: Row): JSX.Element {
    const toggle = (): void => setOpened(new Map(opened).set(path, !isOpen(path)));
    return (
      <div class="branch" title={`${path} (${policy})`} style={{ '--depth': wanted ? 0 : lasts.length }}>
        {leaf || wanted ? (
          <span>{wanted ? path : name}</span>
        ) : (
          <button class="fold" aria-expanded={isOpen(path)} onClick={toggle}>
            {name}
          </button>
        )}
        {state !== 'running' && <span class="tag">{state}</span>}
        {budget && (
          <Link to={{ tab: 'usage', ...inQueue(path) }}>
            <BudgetTag budget={budget} />
          </Link>
        )}
        {starved.has(path) && <span class="tag bad">starved</span>}
      </div>
    );
  }

  return (
    <Panel id="queues" title="Queues" source={source} controls={<Search label="Find a queue" name="findQueue" />}>
      <div class="scroll">
        <Table
          columns={[{ title: 'Queue', class: 'text', cell: nameCell }, ...figureColumns(props)]}
          rows={rows.map((row) => ({ ...row, usage: usageOf(row.queue, resource) }))}
          keyOf={({ queue }) => queue.path}
        />
        {source.data && rows.length === 0 && <p class="empty">No queue matches.</p>}
      </div>
      <Legend entries={BAR_LEGEND} />
    </Panel>
  );
}
