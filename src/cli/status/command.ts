import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../core/values/duration.js';
import { getJson, StatusError } from './request.js';
import type { ClusterOptions } from './service-proxy.js';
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

/** A command with the options that say where Bobbin is and how to print. `installFlags` name Bobbin's namespace. */
export function statusCommand(name: string, installFlags = '-n, --namespace'): Command {
  const install = new Option(
    `${installFlags} <name>`,
    'the namespace that Bobbin is installed in (default: found by label)',
  );
  const cluster = ['kubeconfig', 'context', install.attributeName(), 'service'];
  return new Command(name)
    .addOption(new Option('-o, --output <format>', 'how to print').choices(['text', 'json']).default('text'))
    .addOption(
      new Option('--server <url>', "Bobbin's status address, to ask it directly")
        .argParser(serverUrl)
        .conflicts(cluster),
    )
    .option('--kubeconfig <file>', 'the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)')
    .option('--context <name>', "the kubeconfig's context")
    .addOption(install)
    .option('--service <name>', "Bobbin's Service (default: found by label)")
    .addOption(
      new Option('--request-timeout <duration>', 'how long to wait for an answer')
        .argParser(timeoutOf)
        .default(30_000, '30s'),
    )
    .addHelpText(
      'after',
      "\nWithout --server, Bobbin is reached through the API server's service proxy.\n" +
        'Exits with 0 on an answer, 1 on a failure, and 2 on a usage error.',
    );
}

/** Parameters that are absent, empty, false or zero are left out. */
export function queryText(parameters: Record<string, string | number | boolean | undefined>): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) if (value) query.set(key, String(value));
  return query.toString();
}

async function fetchDocument(path: string, options: StatusCommandOptions): Promise<object> {
  const { server, requestTimeout } = options;
  if (server) return getJson(new URL(server.pathname.replace(/\/*$/, '') + path, server), {}, requestTimeout);
  // The Kubernetes client takes most of a second to load.
  const { throughServiceProxy } = await import('./service-proxy.js');
  return (await throughServiceProxy(options, requestTimeout))(path);
}

/** Prints the document at `/api/v1/PATH`, which must have the field `expected`. A failure is one line on stderr. */
export async function show<Document extends object>(
  path: string,
  expected: keyof Document,
  options: StatusCommandOptions,
  toText: (document: Document, paint: Paint) => string,
): Promise<void> {
  await reportingFailure(async () => {
    const document = (await fetchDocument(`/api/v1/${path}`, options)) as Document;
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
