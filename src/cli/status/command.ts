import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/values/duration.js';
import type { ClusterOptions } from './api-server.js';
import { type Get, getJson, StatusError } from './request.js';
import { jsonText, type Paint, paintFor, printable } from './terminal.js';

export interface StatusCommandOptions extends ClusterOptions {
  readonly server?: URL;
  readonly output: 'text' | 'json' | 'csv';
  readonly requestTimeout: number;
}

function serverUrl(text: string): URL {
  const full = text.includes('://') ? text : `http://${text}`;
  if (URL.canParse(full) && /^https?:\/\//i.test(full)) return new URL(full);
  throw new InvalidArgumentError('Give a URL such as http://127.0.0.1:9080.');
}

export function timeoutOf(text: string): number {
  const timeout = parseDuration(text);
  if (timeout !== undefined && timeout >= 1 && timeout <= 3_600_000) return Math.round(timeout);
  throw new InvalidArgumentError('Give a duration such as 30s, of at most 1h.');
}

/** A command with the options that say where Bobbin is. */
export function reachingCommand(name: string): Command {
  const cluster = ['kubeconfig', 'context', 'bobbinNamespace', 'service'];
  return new Command(name)
    .addOption(
      new Option('--server <url>', "Bobbin's status address, to ask it directly")
        .argParser(serverUrl)
        .conflicts(cluster),
    )
    .option('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)')
    .option('--context <name>', "the kubeconfig's context")
    .option('--bobbin-namespace <name>', "with no APIService: Bobbin's own namespace (default: found by label)")
    .option('--service <name>', "with no APIService: Bobbin's Service (default: found by label)")
    .addOption(
      new Option('--request-timeout <duration>', 'how long to wait for an answer')
        .argParser(timeoutOf)
        .default(30_000, '30s'),
    )
    .addHelpText(
      'after',
      '\nWithout --server, Bobbin is reached through the API server, with your own rights.\n' +
        'Exits with 0 on an answer, 1 on a failure, and 2 on a usage error.',
    );
}

/** A command that prints a document of the status API. */
export function statusCommand(name: string): Command {
  const output = new Option('-o, --output <format>', 'how to print').choices(['text', 'json']).default('text');
  return reachingCommand(name).addOption(output);
}

/** Parameters that are absent, empty, false or zero are left out. */
export function queryText(parameters: Record<string, string | number | boolean | undefined>): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) if (value) query.set(key, String(value));
  return query.toString();
}

/** Gives a function that reads the status API, by paths such as `queues`. */
export async function connect(options: StatusCommandOptions): Promise<Get> {
  const { server, requestTimeout } = options;
  // The Kubernetes client takes most of a second to load.
  if (!server) return (await import('./api-server.js')).throughApiServer(options, requestTimeout);
  return (path) =>
    getJson(new URL(`${server.pathname.replace(/\/*$/, '')}/api/v1/${path}`, server), {}, requestTimeout);
}

/** Prints the document that `read` gives, which must have the field `expected`. A failure is one line on stderr. */
export async function show<Document extends object>(
  read: (get: Get) => Promise<object>,
  expected: keyof Document,
  options: StatusCommandOptions,
  toText: (document: Document, paint: Paint) => string,
): Promise<void> {
  await reportingFailure(async () => {
    const document = (await read(await connect(options))) as Document;
    if (!(expected in document)) throw new StatusError("the answer is not from Bobbin's status API");
    console.log(options.output === 'json' ? jsonText(document) : toText(document, paintFor(process.stdout)));
  });
}

export async function reportingFailure(work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    console.error(`error: ${printable(error.message)}`);
    process.exitCode = 1;
  }
}
