import type { Command } from 'commander';
import { firstOf } from '../telemetry/amount-text.js';
import { durationText, timeText } from '../telemetry/refusal-phrases.js';
import type { List, WindowStatus } from '../telemetry/status-documents.js';
import { show } from './status/command.js';
import { fromWidestView, namespacedCommand, type NamespacedOptions, WIDEST } from './status/namespaced.js';
import { type Paint, printable, tableText } from './status/terminal.js';

const COLOURS = { upcoming: 'green', draining: 'yellow', active: 'red', over: 'dim' } as const;

function outstayingText({ outstaying, outstayingPods }: WindowStatus): string {
  return outstayingPods.length > 0 ? firstOf(outstayingPods.slice(0, 1), outstaying) : String(outstaying || '-');
}

export function windowsText({ items }: List<WindowStatus>, paint: Paint): string {
  if (items.length === 0) return 'No windows are configured.';
  const rows = items.map((window) => [
    printable(window.name),
    paint(COLOURS[window.state], window.state),
    printable(window.queue ?? '-'),
    String(window.nodeCount),
    ...[window.drainsFrom, window.start, window.end].map((date) => timeText(Date.parse(date))),
    window.every === undefined ? '-' : durationText(window.every * 1000),
    printable(outstayingText(window)),
  ]);
  const header = ['WINDOW', 'STATE', 'BOOKED-FOR', 'NODES', 'DRAINS-FROM', 'START', 'END', 'EVERY', 'OUTSTAYING'];
  return tableText([header, ...rows]);
}

export function windowsCommand(): Command {
  return namespacedCommand('windows', WIDEST)
    .description('Show when nodes are closed for maintenance or booked for a queue, and the pods that outstay')
    .action((options: NamespacedOptions) =>
      show((get) => fromWidestView(get, options, 'windows'), 'items', options, windowsText),
    );
}
