import type { Command } from 'commander';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import { show } from './status/command.js';
import { fromWidestView, namespacedCommand, type NamespacedOptions, WIDEST } from './status/namespaced.js';
import { queueTable } from './status/queue-table.js';

export function queuesCommand(): Command {
  return namespacedCommand('queues', WIDEST)
    .description('Show the queue tree, with use against guarantee and max')
    .option('-r, --resource <name...>', 'the resources in the table (default: cpu, memory and any other in use)')
    .action((options: NamespacedOptions & { resource?: string[] }) =>
      show<List<QueueStatus>>(
        (get) => fromWidestView(get, options, 'queues'),
        'items',
        options,
        ({ items }, paint) =>
          queueTable(
            items,
            paint,
            options.resource?.flatMap((names) => names.split(',')),
          ),
      ),
    );
}
