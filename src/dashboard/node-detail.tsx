import { Fragment, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { sum } from '../core/values/resources.js';
import { amountText, counted, inReadingOrder } from '../telemetry/amount-text.js';
import type { NodeStatus } from '../telemetry/status-documents.js';
import { Link, PodLink } from './links.js';
import { MEASURES, titled } from './node-drawing.js';
import { domainText } from './node-groups.js';
import { Table } from './table.js';

const COLUMNS = ['allocatable', ...MEASURES] as const;
type Figures = Pick<NodeStatus, (typeof COLUMNS)[number]>;

function totalsOf(nodes: readonly NodeStatus[]): Figures {
  return Object.fromEntries(COLUMNS.map((column) => [column, sum(nodes.map((node) => node[column] ?? {}))])) as Figures;
}

/** One node's figures, or without one, the totals of all that are shown. */
export function NodeDetail({ nodes, node }: { nodes: readonly NodeStatus[]; node?: NodeStatus }): JSX.Element {
  const totals = useMemo(() => totalsOf(nodes), [nodes]);
  const figures = node ?? totals;

  function cell(column: keyof Figures, resource: string): string {
    const amount = figures[column]?.[resource];
    if (amount === undefined && column === 'measured') return '–';
    return amountText(resource, column === 'measured' ? Number(amount?.toFixed(1)) : (amount ?? 0));
  }

  return (
    <div class="detail">
      <h3 aria-live="polite">
        {node?.name ?? counted(nodes.length, 'node')}
        {!node && nodes.length > 0 && <span class="hint quiet">Point at one, click it, or use the arrow keys.</span>}
        {node?.domains?.map(
          ({ label, name }) =>
            name && (
              <span key={label} class="tag" title={`${label}=${name}`}>
                {domainText(label, name)}
              </span>
            ),
        )}
        {node?.windows?.map((name) => (
          <Link key={name} to={{ tab: 'reservations' }}>
            <span class="tag">window {name}</span>
          </Link>
        ))}
        {node?.closed && <span class="tag bad">closed</span>}
        {node && !node.measured && <span class="tag">no fresh sample</span>}
      </h3>
      <Table
        columns={[
          { title: 'Resource', class: 'text', cell: (resource) => resource },
          ...COLUMNS.map((column) => ({
            title: titled(column),
            class: 'number',
            cell: (resource: string) => cell(column, resource),
          })),
        ]}
        rows={inReadingOrder(Object.keys(totals.allocatable))}
        keyOf={(resource) => resource}
      />
      {node && (
        <p>
          <Link to={{ tab: 'pods', node: node.name }}>Its pods</Link>
          {node.reservedFor.map((pod, index) => (
            <Fragment key={pod}>
              {index === 0 ? '; reserved for ' : ', '}
              <PodLink pod={pod} />
            </Fragment>
          ))}
        </p>
      )}
    </div>
  );
}
