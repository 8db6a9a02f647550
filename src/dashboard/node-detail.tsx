import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { sum } from '../core/values/resources.js';
import { amountText, counted, inReadingOrder } from '../telemetry/amount-text.js';
import type { NodeStatus } from '../telemetry/status-documents.js';
import { MEASURES, titled } from './node-drawing.js';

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
        {node?.closed && <span class="tag bad">closed</span>}
        {node && !node.measured && <span class="tag">no fresh sample</span>}
      </h3>
      <table>
        <thead>
          <tr>
            <td />
            {COLUMNS.map((column) => (
              <th key={column} class="number">
                {titled(column)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {inReadingOrder(Object.keys(totals.allocatable)).map((resource) => (
            <tr key={resource}>
              <th scope="row">{resource}</th>
              {COLUMNS.map((column) => (
                <td key={column} class="number">
                  {cell(column, resource)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {node && node.reservedFor.length > 0 && <p>Reserved for {node.reservedFor.join(', ')}</p>}
    </div>
  );
}
