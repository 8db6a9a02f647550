import type { Command } from 'commander';
import type { List, NodeStatus } from '../telemetry/status-documents.js';
import { show } from './status/command.js';
import { fromWidestView, namespacedCommand, type NamespacedOptions, WIDEST } from './status/namespaced.js';
import { nodeTable } from './status/node-table.js';
import { type Paint, printable } from './status/terminal.js';

function nodesText({ items, namespace }: List<NodeStatus>, paint: Paint): string {
  if (items.length > 0 || namespace === undefined) return nodeTable(items, paint);
  return `No node runs a pod of namespace ${printable(namespace)}, or is reserved for one.`;
}

export function nodesCommand(): Command {
  return namespacedCommand('nodes', WIDEST)
    .description('Show what is requested, measured, reserved and opportunistic on each node')
    .action((options: NamespacedOptions) =>
      show((get) => fromWidestView(get, options, 'nodes'), 'items', options, nodesText),
    );
}
