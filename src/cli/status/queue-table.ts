import { amountText } from '../../telemetry/amount-text.js';
import {
  budgetsOf,
  partitionsOf,
  type QueueRow,
  queueTree,
  type QueueUsage,
  resourcesInUse,
  usageOf,
} from '../../telemetry/queue-usage.js';
import type { QueueStatus } from '../../telemetry/status-documents.js';
import { budgetTable } from './budget-table.js';
import { type Paint, printable, tableText } from './terminal.js';

const WIDTH = 20;
const HEADER = [
  'QUEUE',
  'RESOURCE',
  'USE',
  'ALLOCATED',
  'GUARANTEE',
  'MAX',
  'RESERVED',
  'OPPORTUNISTIC',
  'PENDING',
  'WAITING',
];

/** Any amount above zero gets a cell, so that a small use does not read as none. */
function cellsFor(amount: number, scale: number, width: number): number {
  return amount <= 0 ? 0 : Math.min(width, Math.max(1, Math.round((amount / scale) * width)));
}

function bar({ allocated, borrowed, reserved, guaranteed, scale }: QueueUsage, paint: Paint): string {
  const own = cellsFor(allocated - borrowed, scale, WIDTH);
  const used = cellsFor(allocated, scale, WIDTH);
  const held = cellsFor(allocated + reserved, scale, WIDTH);
  const owed = Math.max(held, cellsFor(guaranteed, scale, WIDTH));
  return (
    paint('blue', '█'.repeat(own)) +
    paint('yellow', '▓'.repeat(used - own)) +
    paint('magenta', '▒'.repeat(held - used)) +
    paint('dim', '░'.repeat(owed - held) + '·'.repeat(WIDTH - owed))
  );
}

function rowsOf({ queue, name, lasts }: QueueRow, resources: readonly string[], paint: Paint): string[][] {
  const trunks = lasts.map((last) => (last ? '   ' : '│  '));
  const branch = lasts.length === 0 ? '' : trunks.slice(0, -1).join('') + (lasts.at(-1) ? '└─ ' : '├─ ');
  const state = queue.state === 'running' ? '' : paint('red', ` (${printable(queue.state)})`);
  return resources.map((resource, index) => {
    const usage = usageOf(queue, resource);
    const { allocated, guaranteed, max, reserved, opportunistic, pending } = usage;
    return [
      index === 0 ? branch + paint('bold', printable(name)) + state : trunks.join('') + (queue.leaf ? '' : '│'),
      printable(resource),
      bar(usage, paint),
      ...[allocated, guaranteed, max, reserved, opportunistic, pending].map((amount) =>
        amount === undefined ? '-' : amountText(resource, amount),
      ),
      index === 0 ? String(queue.pending.pods ?? 0) : '',
    ];
  });
}

/** Each partition's tree, with a line for every queue and resource. */
export function queueTable(queues: readonly QueueStatus[], paint: Paint, only?: readonly string[]): string {
  const partitions = partitionsOf(queues);
  const tables = partitions.map((partition) => {
    const tree = queueTree(queues, partition);
    const resources = only ?? resourcesInUse(tree.map((row) => row.queue));
    const title = partitions.join() === '' ? '' : `Partition ${printable(partition) || '(default)'}\n`;
    return title + tableText([HEADER, ...tree.flatMap((row) => rowsOf(row, resources, paint))]);
  });
  const legend = `${paint('blue', '█')} within guarantee  ${paint('yellow', '▓')} borrowed  ${paint('magenta', '▒')} reserved  ${paint('dim', '░')} unused guarantee`;
  return tables.length === 0 ? 'No queues.' : [...tables, legend].join('\n\n') + budgetTable(budgetsOf(queues));
}
