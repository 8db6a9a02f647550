import { counted, firstOf, resourcesText } from './amount-text.js';
import { gangsText, startErrorText } from './app-text.js';
import { type Fact, stated, waitFacts } from './explanation-text.js';
import type { TimeWords } from './outlook-text.js';
import { OUTCOMES, type Past } from './record-documents.js';
import { endedPodsText, hoursText, nodesText, podCountsText, runText, waitText } from './record-text.js';
import { durationText } from './refusal-phrases.js';
import type { JobStatus } from './status-documents.js';

function stateText({ state, cause, past }: JobStatus, words: TimeWords): string {
  const last = past ? words(past.endedAt) : '';
  if (state === 'waiting' || state === 'running') return state;
  if (state === 'held') return 'held; its pods are made when its turn is near';
  if (state === 'suspended') return `suspended; its last pod ended at ${last}`;
  if (state === 'between-pods')
    return `between pods; the last ended at ${last}, and its controller has made no other yet`;
  return `${state} at ${last}${cause ? `: ${cause}` : ''}`;
}

/** The pods that have ended. Until the Job has finished, they do not tell how long it waited or ran. */
function pastFacts(past: Past, isFinished: boolean, words: TimeWords): Fact[] {
  const { lastFailure, evictions, longestWait } = past;
  return stated([
    ['Ended pods', podCountsText(past)],
    ['Last failure', lastFailure && endedPodsText(lastFailure, words)],
    ...evictions.map((each): Fact => ['Eviction', endedPodsText(each, words)]),
    [
      'Waited',
      isFinished ? `${waitText(past)}; the longest wait of a pod was ${durationText(longestWait * 1000)}` : '',
    ],
    ['Ran', isFinished ? (runText(past) ?? 'never') : ''],
    ['Ran on', nodesText(past)],
    ['Hours held', hoursText(past)],
  ]);
}

function waitersText(pods: number, { name, unmade }: JobStatus['waiting'][number]['oldest']): string {
  if (unmade) return `${counted(pods, 'pod')}, yet to be made`;
  return pods === 1 ? name : `${counted(pods, 'pod')}, such as ${name}`;
}

/** A Job as paragraphs of facts: its totals, one for each reason for which its pods wait, and its pods that have ended. */
export function jobFacts(job: JobStatus, words: TimeWords): Fact[][] {
  const amounts = (resources: JobStatus['pending']): string => (resources.pods ? resourcesText(resources) : '');
  const isFinished = OUTCOMES.some((outcome) => outcome === job.state);
  const totals = stated([
    ['Job', `${job.namespace}/${job.name}`],
    ['State', stateText(job, words)],
    ['Pods', isFinished ? '' : `${job.runningPods} running, ${job.waitingPods} waiting`],
    ['Stopping', job.stopping && endedPodsText(job.stopping, words)],
    ['Next start by', job.startsBy && words(job.startsBy)],
    ['Cannot start', job.failing && `${counted(job.failing.pods, 'pod')}; ${startErrorText(job.failing)}`],
    ['Gang state', job.gang && gangsText(job.gang)],
    ['Queue', job.queues.join(', ') || 'none'],
    ['Allocated', amounts(job.allocated)],
    ['Opportunistic', amounts(job.opportunistic)],
    ['Pending', amounts(job.pending)],
    ['Nodes', firstOf(job.nodes, job.nodeCount)],
  ]);
  const reasons = job.waiting.map(({ pods, oldest }): Fact[] => [
    ['Waiting', waitersText(pods, oldest)],
    ...waitFacts(oldest, words),
  ]);
  return [totals, ...reasons, ...(job.past ? [pastFacts(job.past, isFinished, words)] : [])];
}
