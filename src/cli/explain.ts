import { type Command, InvalidArgumentError } from 'commander';
import { explanationFacts } from '../telemetry/explanation-text.js';
import { jobFacts } from '../telemetry/job-text.js';
import type { ExplanationStatus, JobStatus } from '../telemetry/status-documents.js';
import { reportingFailure, show } from './status/command.js';
import { namespacedCommand, type NamespacedOptions, namespaceOf, pathIn } from './status/namespaced.js';
import { type Get, hasStatus } from './status/request.js';
import { type Paint, printable } from './status/terminal.js';

/** A part made of dots would be resolved as a step in the URL's path. Kinds are as kubectl takes or prints them. */
const IN_FULL = /^([^/.][^/]*)\/(?:(jobs?(?:\.batch)?)\/|pods?\/)?([^/.][^/]*)$/i;
const BY_NAME = /^(?:(jobs?(?:\.batch)?)\/|pods?\/)?([^/.][^/]*)$/i;
const FORMS = 'POD, job/NAME, NAMESPACE/POD or NAMESPACE/job/NAME';

interface Subject {
  readonly namespace: string;
  readonly kind: 'pods' | 'jobs';
  readonly name: string;
}

function checked(text: string): string {
  if (IN_FULL.test(text) || BY_NAME.test(text)) return text;
  throw new InvalidArgumentError(`Write it as ${FORMS}.`);
}

/** What the text may mean. `jobs/x` is the pod x of the namespace `jobs` if there is one, unless `-n` names another. */
async function subjectsOf(text: string, options: NamespacedOptions): Promise<Subject[]> {
  const subject = (namespace?: string, job?: string, name?: string): Subject[] =>
    namespace && name ? [{ namespace, kind: job ? 'jobs' : 'pods', name }] : [];
  const inFull = subject(...(IN_FULL.exec(text)?.slice(1) ?? []));
  const [, job, name] = BY_NAME.exec(text) ?? [];
  const byName = name ? subject(await namespaceOf(options), job, name) : [];
  return options.namespace && byName.length > 0 ? byName : [...inFull, ...byName];
}

/** From the whole view, which names every pod in the way, or for a user who may not see that from the namespace's. */
async function explanationOf(get: Get, { namespace, kind, name }: Subject): Promise<object> {
  try {
    return await get([kind, namespace, name].map(encodeURIComponent).join('/'));
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    return get(pathIn(namespace, `${kind}/${encodeURIComponent(name)}`));
  }
}

async function firstExplanation(get: Get, [subject, ...others]: readonly Subject[]): Promise<object> {
  try {
    return await explanationOf(get, subject as Subject);
  } catch (error) {
    if (others.length > 0 && (hasStatus(error, 403) || hasStatus(error, 404))) return firstExplanation(get, others);
    throw error;
  }
}

const asIs = (time: string): string => time;

function factsText(facts: readonly [string, string][], paint: Paint): string {
  const width = Math.max(15, ...facts.map(([label]) => label.length + 2));
  return facts.map(([label, text]) => paint('bold', `${label}:`.padEnd(width)) + printable(text)).join('\n');
}

function podText(pod: ExplanationStatus, paint: Paint): string {
  return factsText([['Pod', `${pod.namespace}/${pod.name}`], ...explanationFacts(pod, asIs)], paint);
}

function jobText(job: JobStatus, paint: Paint): string {
  return jobFacts(job, asIs)
    .map((facts) => factsText(facts, paint))
    .join('\n\n');
}

function explanationText(document: ExplanationStatus | JobStatus, paint: Paint): string {
  return 'ahead' in document ? podText(document, paint) : jobText(document, paint);
}

function explain(text: string, options: NamespacedOptions, command: Command): Promise<void> {
  return reportingFailure(async () => {
    const subjects = await subjectsOf(text, options);
    if (subjects.length === 0) {
      command.error(`error: with -A or --server, write NAMESPACE/POD or NAMESPACE/job/NAME, or give -n`, {
        exitCode: 2,
      });
    }
    return show((get) => firstExplanation(get, subjects), 'createdAt', options, explanationText);
  });
}

export function explainCommand(): Command {
  return namespacedCommand('explain', "the context's")
    .description('Say why a pod or a Job waits, when it will start or who is in its way, and what would change that')
    .argument('<subject>', FORMS, checked)
    .action(explain);
}
