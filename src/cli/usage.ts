import { type Command, InvalidArgumentError } from 'commander';
import { timeText } from '../telemetry/refusal-phrases.js';
import { parseUsageKeys, USAGE_KEYS, type UsageReport } from '../telemetry/usage-documents.js';
import { DAY_FORMS, parseDay } from '../telemetry/usage-period.js';
import { periodText, usageNotes } from '../telemetry/usage-text.js';
import { budgetTable } from './status/budget-table.js';
import { queryText, reportingFailure, show } from './status/command.js';
import { namespacedCommand, type NamespacedOptions, namespaceOf, pathIn } from './status/namespaced.js';
import { printable } from './status/terminal.js';
import { usageCsv, usageTable } from './status/usage-table.js';

interface UsageOptions extends NamespacedOptions {
  readonly since?: string;
  readonly until?: string;
  readonly by?: string;
  readonly queue?: string;
  readonly user?: string;
}

/** Bobbin reads it again, by its own clock. */
function day(text: string): string {
  if (parseDay(text, 0) !== undefined) return text;
  throw new InvalidArgumentError(`Give ${DAY_FORMS}.`);
}

function keys(text: string): string {
  if (parseUsageKeys(text)) return text;
  throw new InvalidArgumentError(`Give one or more of ${USAGE_KEYS.join(', ')}, with commas between.`);
}

function usageText(report: UsageReport, namespace: string | undefined, { output }: UsageOptions): string {
  const scope = `in ${namespace === undefined ? 'all namespaces' : `namespace ${printable(namespace)}`}`;
  const period = periodText(report, (date) => timeText(Date.parse(date)));
  const none = `No use ${scope} ${period}.${namespace === undefined ? '' : ' -A shows every namespace.'}`;
  const isEmpty = report.items.length === 0;
  // On stderr, so that they are still seen when the report goes to a file.
  for (const note of usageNotes(report)) console.error(note);
  const table = isEmpty ? none : `Use ${scope} ${period}\n\n${usageTable(report)}`;
  if (output !== 'csv') return table + budgetTable(report.budgets);
  if (isEmpty) console.error(none);
  return usageCsv(report);
}

function showUsage(options: UsageOptions): Promise<void> {
  return reportingFailure(async () => {
    const namespace = await namespaceOf(options);
    const { since, until, queue, user, by = `${namespace === undefined ? 'namespace,' : ''}queue,user` } = options;
    const path = pathIn(namespace, `usage?${queryText({ since, until, by, queue, user })}`);
    return show<UsageReport>(
      (get) => get(path),
      'keptSince',
      options,
      (report) => usageText(report, namespace, options),
    );
  });
}

export function usageCommand(): Command {
  const command = namespacedCommand('usage')
    .description('Report the CPU-hours and GPU-hours that queues and users have held, by whole UTC days')
    .option('--since <day>', 'the first day: a date, or a duration before now (default: 7d before the last)', day)
    .option('--until <day>', 'the last day (default: today)', day)
    .option('--by <keys>', `what each line sums up, of ${USAGE_KEYS.join(',')} (default: queue,user)`, keys)
    .option('-q, --queue <path>', 'only this queue and those below it')
    .option('-u, --user <name>', 'only this user')
    .action(showUsage);
  command.options.find((option) => option.name() === 'output')?.choices(['text', 'json', 'csv']);
  return command;
}
