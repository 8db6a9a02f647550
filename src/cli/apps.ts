import { type Command, InvalidArgumentError, Option } from 'commander';
import { APP_SORTS, MAX_APPS } from '../telemetry/app-lists.js';
import { OUTCOMES, type RecordList } from '../telemetry/record-documents.js';
import type { AppStatus, Page, UserStatus } from '../telemetry/status-documents.js';
import { appTable, recordTable, userTable } from './status/app-table.js';
import { queryText, reportingFailure, show } from './status/command.js';
import { namespacedCommand, type NamespacedOptions, namespaceOf, pathIn } from './status/namespaced.js';
import { type Paint, printable } from './status/terminal.js';

interface AppsOptions extends NamespacedOptions {
  readonly queue?: string;
  readonly user?: string;
  readonly state?: string;
  readonly finished?: boolean;
  readonly outcome?: string;
  readonly by: 'app' | 'user';
  readonly sort?: string;
  readonly resource?: string;
  readonly reverse?: boolean;
  readonly limit: number;
  readonly page: number;
}

function countOf(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MAX_APPS) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_APPS}.`);
}

function queryOf(words: readonly string[], options: AppsOptions): string {
  const { queue, user, state, outcome, sort, resource, reverse, limit, page } = options;
  const [search, offset] = [words.join(' '), (page - 1) * limit];
  return queryText({ search, queue, user, state, outcome, sort, resource, reverse, limit, offset });
}

function emptyText(total: number, namespace: string | undefined, { by, finished, limit, page }: AppsOptions): string {
  if (total > 0) return `There is no page ${page}: the last is ${Math.ceil(total / limit)}.`;
  const where = namespace === undefined ? '.' : ` in namespace ${printable(namespace)}. -A shows every namespace.`;
  return `No ${by === 'user' ? 'users' : finished ? 'finished applications' : 'applications'} found${where}`;
}

function showApps(words: readonly string[], options: AppsOptions): Promise<void> {
  return reportingFailure(async () => {
    const namespace = await namespaceOf(options);
    const toText = (list: Page<AppStatus | UserStatus> | RecordList, paint: Paint): string => {
      const { total, items } = list;
      if ('storage' in list && (list.storage === 'unread' || list.storage === 'unsaved'))
        console.error(
          `Records are not being saved${list.storage === 'unread' ? ', and earlier ones are missing' : ''}. Bobbin's log has the cause.`,
        );
      if (items.length === 0) return emptyText(total, namespace, options);
      const last = (options.page - 1) * options.limit + items.length;
      // On stderr, so that it is still seen when the table goes through grep.
      if (last < total)
        console.error(`Showing ${items.length} of ${total}. --page ${options.page + 1} shows the next.`);
      if ('storage' in list) return recordTable(list, namespace === undefined, paint);
      return options.by === 'user'
        ? userTable(list as Page<UserStatus>)
        : appTable(list as Page<AppStatus>, namespace === undefined, paint);
    };
    const path = pathIn(namespace, `${options.finished ? 'record' : options.by}s?${queryOf(words, options)}`);
    return show((get) => get(path), 'total', options, toText);
  });
}

export function appsCommand(): Command {
  return namespacedCommand('apps')
    .description('List applications or users, with what each holds and what it waits for')
    .argument('[words...]', 'only those with all these words in their name, queue or user')
    .option('-q, --queue <path>', 'only this queue and those below it')
    .option('-u, --user <name>', 'only this user')
    .addOption(new Option('--state <state>', 'only those with such pods').choices(['running', 'waiting']))
    .addOption(
      new Option('--finished', 'those that have finished, the latest first').conflicts([
        'state',
        'by',
        'sort',
        'resource',
      ]),
    )
    .addOption(
      new Option('--outcome <outcome>', 'only those that finished so').choices(OUTCOMES).implies({ finished: true }),
    )
    .addOption(new Option('--by <row>', 'what each line sums up').choices(['app', 'user']).default('app'))
    .addOption(new Option('--sort <key>', 'the order (default: allocated, largest first)').choices(APP_SORTS))
    .option('-r, --resource <name>', 'the resource by which amounts sort (default: cpu)')
    .option('--reverse', 'turn the order round')
    .option('--limit <count>', 'lines on a page', countOf, 100)
    .option('--page <number>', 'which page', countOf, 1)
    .action(showApps);
}
