import { formatDuration } from '../core/values/duration.js';
import { SOURCED_FIELDS, type SourcedField } from '../core/values/pod-spec.js';
import { counted, firstOf, resourcesText } from './amount-text.js';
import { gangsText, startErrorText } from './app-text.js';
import { blockersText, type TimeWords } from './outlook-text.js';
import { endText, spanText } from './record-text.js';
import type { ExplanationStatus } from './status-documents.js';

/** How many reserved nodes an explanation lists. Its document has them all. */
export const LISTED_NODES = 64;

/** The state of a Job whose pods do not exist yet. */
export function unmadeText({ pods, isHeld }: NonNullable<ExplanationStatus['unmade']>): string {
  const which = counted(pods, 'pod');
  return isHeld ? `held, with ${which} to be made when its turn is near` : `waiting for ${which} to be made`;
}

function stateText({ state, node = 'a node', gated, end, unmade }: ExplanationStatus, words: TimeWords): string {
  if (unmade) return unmadeText(unmade);
  switch (state) {
    case 'pending':
      return gated ? 'waiting, behind the scheduling gate' : 'waiting';
    case 'reserved':
      return `waiting, with a reservation on ${node}`;
    case 'granted':
      return `granted ${node}, and on its way to kube-scheduler`;
    case 'assumed':
      return `accepted for ${node}; kube-scheduler is preparing to bind it`;
    case 'binding':
      return `being bound to ${node}`;
    case 'bound':
      return end ? `stopping on ${node}; it ${endText(end, words)}` : `bound to ${node}`;
    case 'ended':
      return end ? endText(end, words).replace(/^was /, '') : state;
  }
}

function runText({ node, createdAt, boundAt, endedAt }: ExplanationStatus): string | undefined {
  if (!endedAt) return undefined;
  const waited = spanText(createdAt, boundAt ?? endedAt);
  return boundAt ? `${spanText(boundAt, endedAt)} on ${node}, after a wait of ${waited}` : `never; it waited ${waited}`;
}

function aheadText({ count, first }: ExplanationStatus['ahead']): string {
  if (count === 0) return 'none in its queue';
  return `${counted(count, 'pod')} in its queue${first.length > 0 ? `: ${firstOf(first, count)}` : ''}`;
}

/** Empty for a single node, which the state and the reason name. */
function reservedText({ reservedNodes = [] }: ExplanationStatus): string {
  return reservedNodes.length > 1 ? firstOf(reservedNodes.slice(0, LISTED_NODES), reservedNodes.length) : '';
}

const SOURCE_LABELS: Readonly<Record<SourcedField, string>> = {
  queue: 'Queue from',
  app: 'App from',
  gang: 'Gang',
  gangSize: 'Gang size',
  topologyRequired: 'Requires',
  topologyPreferred: 'Prefers',
  timeLimit: 'Time asked',
};

function sourceText({ sources }: ExplanationStatus, field: SourcedField): string | undefined {
  const source = sources?.[field];
  if (!source || field === 'queue' || field === 'app') return source?.from;
  return `${field === 'timeLimit' ? formatDuration(Number(source.value) * 1000) : source.value}, from ${source.from}`;
}

export type Fact = [label: string, text: string];

/** The facts that have any text. */
export function stated(facts: readonly [label: string, text: string | undefined][]): Fact[] {
  return facts.filter((fact): fact is Fact => Boolean(fact[1]));
}

/** Why a pod waits, and for how long. Empty if it does not. */
export function waitFacts(pod: ExplanationStatus, words: TimeWords): Fact[] {
  return stated([
    ['Starts by', pod.startsBy && words(pod.startsBy)],
    ['Expected start', pod.expectedStart && `${words(pod.expectedStart)} (a guess, from past run times)`],
    ['Reason', pod.reason?.kind],
    ['Why', pod.reason?.message],
    ['Reserved on', reservedText(pod)],
    ['Blocked by', blockersText(pod, words)],
    ['What to do', pod.reason?.remedy],
    ['Pods ahead', pod.reason && pod.queue && aheadText(pod.ahead)],
    ['Queues ahead', pod.reason && pod.queuesAhead.join(', ')],
  ]);
}

/** An explanation as labelled facts, the answer first. */
export function explanationFacts(pod: ExplanationStatus, words: TimeWords): Fact[] {
  return stated([
    ['State', stateText(pod, words)],
    ['Ran', runText(pod)],
    ...waitFacts(pod, words),
    ['Earlier', pod.previous && `a pod of this name ${endText(pod.previous, words)}`],
    [pod.isOverdue ? 'Overdue since' : 'Ends by', pod.endsBy && words(pod.endsBy)],
    ['Cannot start', pod.startError && startErrorText(pod.startError)],
    ['Eviction due', pod.end ? undefined : pod.evictAt && words(pod.evictAt)],
    ['Queue', pod.queue ?? 'none'],
    ['Size', resourcesText(pod.size)],
    ['Class', pod.class],
    ['Priority', String(pod.priority)],
    ['Application', pod.app],
    ['Gang state', pod.gang && gangsText({ ...pod.gang, count: 1 })],
    ['User', pod.user],
    ['Created', words(pod.createdAt)],
    ...SOURCED_FIELDS.map((field): [string, string | undefined] => [SOURCE_LABELS[field], sourceText(pod, field)]),
  ]);
}
