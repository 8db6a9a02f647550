import { type Command, InvalidArgumentError, Option } from 'commander';
import { type OverrideKind, priorityIn } from '../core/values/override.js';
import type { OverrideRequest, OverrideOutcome } from '../kube/api/override-request.js';
import { PRIORITY_RANGE } from '../telemetry/answer-text.js';
import { listed } from '../telemetry/refusal-phrases.js';
import { clusterCommand, type ClusterCommandOptions, type Connection, withCluster } from './cluster-command.js';
import { timeoutOf } from './status/command.js';
import { printable } from './status/terminal.js';

type AppName = Pick<OverrideRequest, 'namespace' | 'app'>;

interface PleaOptions extends ClusterCommandOptions {
  readonly timeout: number;
}

const AFTERWORD = `
It writes a request on one of the application's pods, and waits for Bobbin's
answer. That takes the verbs list, get and patch on the namespace's pods, and
bypass on guards.bobbin.io cluster-wide.

Exits with 0 if it is done, 1 if it is refused, fails or has no answer yet, and
2 on a usage error.`;

function appNameOf(text: string): AppName {
  const [, namespace, app] = /^([a-z0-9][a-z0-9-]*)\/(.+)$/.exec(text) ?? [];
  if (namespace && app) return { namespace, app };
  throw new InvalidArgumentError('Write it as NAMESPACE/APP, such as team/job/train; `bobbin apps` lists the names.');
}

function queueOf(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError("Give a queue's name or path.");
}

function priorityOf(text: string): string {
  if (priorityIn(text) !== undefined) return text;
  throw new InvalidArgumentError(`Give ${PRIORITY_RANGE}.`);
}

/** The pod that carries the request, or the held Job, whose name is `job/NAME`. */
function holderText(namespace: string, name: string): string {
  return `${name.includes('/') ? '' : 'pod '}${namespace}/${name}`;
}

function failureText(outcome: OverrideOutcome, { namespace, app }: AppName): string {
  switch (outcome.kind) {
    case 'answered':
      return `refused, and nothing has changed: ${outcome.message}`;
    case 'unknown': {
      const others = outcome.names.length > 0 ? `; it has ${listed(outcome.names)}` : '';
      return `namespace ${namespace} has no application ${app} with a pod that waits or runs${others}`;
    }
    case 'ambiguous':
      return `${app} could be any of ${listed(outcome.names)}; give the whole name`;
    case 'forbidden':
      return `the request could not be written on ${holderText(namespace, outcome.pod)}: ${outcome.cause}`;
    case 'superseded':
      return `someone has replaced or removed the request on ${holderText(namespace, outcome.pod)}; \`bobbin apps\` shows what holds`;
    case 'unanswered':
      return outcome.cause === undefined
        ? `Bobbin has not answered yet. The request stays on ${holderText(namespace, outcome.pod)}, and is decided once Bobbin has a leader`
        : `it is not known what became of the request on ${holderText(namespace, outcome.pod)}: ${outcome.cause}`;
  }
}

async function ask(connection: Connection, wanted: OverrideRequest, timeout: number): Promise<void> {
  const { requestOverride } = await import('../kube/api/override-request.js');
  const outcome = await requestOverride(connection, wanted, timeout);
  if (outcome.kind !== 'answered' || !outcome.granted) throw new Error(printable(failureText(outcome, wanted)));
  console.log(printable(outcome.message));
}

function overrideCommand(overrideKind: OverrideKind): Command {
  return clusterCommand(overrideKind)
    .argument('<application>', 'NAMESPACE/APP, as `bobbin apps` names it', appNameOf)
    .addOption(
      new Option('--timeout <duration>', "how long to wait for Bobbin's answer")
        .argParser(timeoutOf)
        .default(60_000, '1m'),
    )
    .addHelpText('after', AFTERWORD)
    .action((name: AppName, asked: string, options: PleaOptions) =>
      withCluster(options, (connection) => ask(connection, { ...name, overrideKind, asked }, options.timeout)),
    );
}

export function moveCommand(): Command {
  return overrideCommand('move')
    .description('Move an application to another queue, with its running, waiting and later pods')
    .argument('<queue>', "a leaf's path, or its name if that is unique", queueOf);
}

export function prioritizeCommand(): Command {
  return overrideCommand('prioritize')
    .description("Set an application's priority within its queue, in place of its pods' own")
    .argument('<priority>', 'a whole number; a higher one goes first', priorityOf);
}
