import { type Command, InvalidArgumentError } from 'commander';
import { statusCommand, type StatusCommandOptions } from './command.js';
import { type Get, hasStatus } from './request.js';
import { printable } from './terminal.js';

export interface NamespacedOptions extends StatusCommandOptions {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
}

/** The default of a command about the cluster, such as `queues`. */
export const WIDEST = "all if you may see them, else the context's";

/** Adds `-n` and `-A`, as in kubectl. `fallback` says what holds without them. */
export function viewOptions(command: Command, fallback: string): Command {
  return command
    .option('-n, --namespace <name>', `the namespace to show (default: ${fallback})`, namespaceName)
    .option('-A, --all-namespaces', 'show every namespace');
}

export function namespacedCommand(name: string, fallback = "the context's; with --server, all"): Command {
  return viewOptions(statusCommand(name), fallback);
}

/** The namespace that `-n`, `-A` or the context gives. Undefined stands for all. */
export async function namespaceOf(options: NamespacedOptions): Promise<string | undefined> {
  if (options.allNamespaces) return undefined;
  if (options.namespace) return options.namespace;
  return options.server ? undefined : (await import('./api-server.js')).contextNamespace(options);
}

/** The path in a namespace's view, or for no namespace in the whole one. */
export function pathIn(namespace: string | undefined, path: string): string {
  return namespace === undefined ? path : `namespaces/${encodeURIComponent(namespace)}/${path}`;
}

/** Reads from the view that `-n` or `-A` gives, or with neither from the widest that the user may see. */
export async function fromWidestView(get: Get, options: NamespacedOptions, path: string): Promise<object> {
  if (options.allNamespaces || options.namespace) return get(pathIn(await namespaceOf(options), path));
  try {
    return await get(path);
  } catch (error) {
    const namespace = hasStatus(error, 403) ? await namespaceOf(options) : undefined;
    if (namespace === undefined) throw error;
    const document = await get(pathIn(namespace, path));
    console.error(`Showing what namespace ${printable(namespace)} may see. -n chooses another.`);
    return document;
  }
}

/** A name made of dots would be resolved as a step in the URL's path. An empty one means the default, as in kubectl. */
function namespaceName(text: string): string {
  if (!/^\.+$|\//.test(text)) return text;
  throw new InvalidArgumentError("Give a namespace's name, such as team-a.");
}
