import { Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../core/values/duration.js';
import { type Address, isLoopback, parseAddress } from '../http/address.js';

interface DemoOptions {
  readonly for?: number;
  readonly statusListen?: Address;
}

const LONGEST_RUN = 7 * 86_400_000;

export function demoCommand(): Command {
  return new Command('demo')
    .description('Run Bobbin against a small embedded cluster with a sample workload; no real cluster is touched')
    .option('--for <duration>', 'end after this long, such as 10s (default: on Ctrl-C)', duration)
    .option(
      '--status-listen <host:port>',
      'the dashboard and metrics; loopback only (default: 127.0.0.1:9080, or a free port)',
      loopback,
    )
    .action(async (options: DemoOptions) => {
      // The handlers stay, since under `npm run` one Ctrl-C arrives twice: from the terminal and from npm.
      const interrupted = new Promise<void>((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
      const { runDemo } = await import('./demo/session.js');
      await runDemo({ status: options.statusListen, duration: options.for, interrupted });
    });
}

function duration(text: string): number {
  const parsed = parseDuration(text);
  if (parsed && parsed <= LONGEST_RUN) return parsed;
  throw new InvalidArgumentError('Give a duration with its unit, such as 10s or 5m, above zero and at most 7d.');
}

function loopback(text: string): Address {
  const address = parseAddress(text);
  if (address && isLoopback(address)) return address;
  throw new InvalidArgumentError('Give a loopback HOST:PORT, such as 127.0.0.1:9080; port 0 picks a free one.');
}
