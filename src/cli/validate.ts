import { Command } from 'commander';
import { loadConfig } from '../config/load.js';
import { ConfigError } from '../config/problem.js';
import type { QueueSettings } from '../core/values/settings.js';
import { counted } from '../telemetry/amount-text.js';

export function validateCommand(): Command {
  return new Command('validate')
    .description('Check a config file, and report every fault with its line')
    .argument('<file>', 'the config file')
    .option('--strict', 'fail on warnings too')
    .addHelpText('after', '\nExits with 0 if the file is valid, and with 1 if it is not or cannot be read.')
    .action((file: string, { strict }: { strict?: boolean }) => {
      try {
        const { settings, warnings } = loadConfig(file);
        for (const warning of warnings) console.error(warning);
        const queues = countQueues(settings.queues);
        if (strict && warnings.length > 0) process.exitCode = 1;
        else console.log(`${file} is valid: ${counted(queues, 'queue')}`);
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        console.error(error.message);
        process.exitCode = 1;
      }
    });
}

function countQueues(queues: readonly QueueSettings[] = []): number {
  return queues.reduce((count, queue) => count + 1 + countQueues(queue.queues), 0);
}
