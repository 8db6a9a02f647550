import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { type Command, InvalidArgumentError } from 'commander';
import type { List, QueueStatus } from '../telemetry/status-documents.js';
import { connect, reachingCommand, reportingFailure } from './status/command.js';
import { fromWidestView, type NamespacedOptions, viewOptions, WIDEST } from './status/namespaced.js';
import { printable } from './status/terminal.js';

interface DashboardOptions extends NamespacedOptions {
  readonly port: number;
  readonly open: boolean;
}

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a port from 0 to 65535.');
}

/** The address has been printed, so a machine with no browser loses nothing. */
function openInBrowser(url: string): void {
  const opener = spawn(OPENERS[process.platform] ?? 'xdg-open', [url], { stdio: 'ignore', detached: true });
  opener.on('error', () => undefined).unref();
}

async function serveDashboard(options: DashboardOptions): Promise<void> {
  const get = await connect(options);
  const { namespace } = (await fromWidestView(get, options, 'queues')) as List<QueueStatus>;
  const [{ localDashboard }, { listen }] = await Promise.all([
    import('./status/local-dashboard.js'),
    import('../http/listener.js'),
  ]);
  const { app, path } = localDashboard(get, namespace);
  const { port } = await listen(createServer(app), { host: '127.0.0.1', port: options.port }, 'the dashboard');
  const url = `http://127.0.0.1:${port}${path}`;
  const scope = namespace === undefined ? 'all namespaces' : `namespace ${printable(namespace)}`;
  console.log(`The dashboard of ${scope} is at ${url}\nPress Ctrl-C to stop.`);
  if (options.open && process.stdout.isTTY) openInBrowser(url);
}

export function dashboardCommand(): Command {
  return viewOptions(reachingCommand('dashboard'), WIDEST)
    .description('Serve the dashboard on loopback, with your own rights')
    .option('--port <number>', 'the port on 127.0.0.1; 0 takes any that is free', portOf, 0)
    .option('--no-open', 'only print the address; by default a terminal also opens a browser')
    .action((options: DashboardOptions) => reportingFailure(() => serveDashboard(options)));
}
