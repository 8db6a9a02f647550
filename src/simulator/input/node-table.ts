import { ConfigError, shown } from '../../config/problem.js';
import type { NodeSpec } from '../../core/values/node-spec.js';
import { SIMULATION_LIMITS } from '../limits.js';
import { plainNode, type Workload } from '../workload.js';
import { CellError } from './csv-table.js';
import { columnNames, NODE_LAYOUTS, openTable, readColumn, resourceReader } from './layouts.js';
import type { NodeColumns } from './mapping.js';

/** One node a row. Keeps the rows that have every `[column, value]` of `where`. */
export function parseNodeTable(
  text: string,
  file: string,
  mapped: NodeColumns,
  where: readonly (readonly [string, string])[],
): Omit<Workload, 'tasks'> {
  const { table, columns } = openTable(text, file, NODE_LAYOUTS, mapped);
  const resourcesOf = resourceReader(columns.resources, table.delimiter);
  const lines = new Map<string, number>();
  const rows = table.map('nodes', SIMULATION_LIMITS.nodes, (row): NodeSpec[] => {
    const name = readColumn(row, columns.name, String) ?? `row-${row.number}`;
    const first = lines.get(name);
    if (first !== undefined) throw new CellError(columns.name?.column, `line ${first} has the node ${shown(name)} too`);
    lines.set(name, row.line);
    const labels = Object.entries(columns.labels ?? {}).flatMap(([key, source]): [string, string][] => {
      const value = readColumn(row, source, String);
      return value === undefined ? [] : [[key, value]];
    });
    const resources = resourcesOf(row);
    if (Object.keys(resources).length === 0) {
      throw new CellError(Object.values(columns.resources ?? {})[0]?.column, 'the node has none of any resource');
    }
    const node = plainNode(name, resources, Object.fromEntries(labels));
    return where.every(([column, value]) => sameValue(row.read(column, String) ?? '', value)) ? [node] : [];
  });
  const nodes = rows.flat();
  if (nodes.length === 0)
    throw new ConfigError(file, `no node has ${where.map((pair) => pair.join('=')).join(' and ')}`);
  return { nodes, assumptions: table.notes([...columnNames(columns), ...where.map(([column]) => column)]) };
}

function sameValue(cell: string, wanted: string): boolean {
  return cell.toLowerCase() === wanted.toLowerCase() || (cell !== '' && Number(cell) === Number(wanted));
}
