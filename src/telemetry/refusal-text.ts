import { FREE_GRACE } from '../core/rules/time-limits.js';
import type { Refusal } from '../core/values/refusal.js';
import { counted } from './amount-text.js';
import { startErrorText } from './app-text.js';
import { holdText } from './budget-text.js';
import { gangIncompleteText, gangNoRoomText, gangTooLargeText } from './gang-text.js';
import {
  andBlocked,
  blocksText,
  cut,
  durationText,
  fragmentationText,
  holderText,
  listed,
  quantity,
  queueText,
  quoted,
  shortfallText,
  starvationText,
  surveyText,
  timeText,
} from './refusal-phrases.js';
import { windowText } from './window-text.js';

function validQueues(valid: readonly string[]): string {
  return valid.length > 0 ? `valid queues: ${listed(valid)}` : 'no queue is open to its namespace';
}

type Of<Kind extends Refusal['kind']> = Extract<Refusal, { kind: Kind }>;

/** A pod that is larger than the limit is not waiting for anything, and is told so. */
function maxText(r: Of<'queue-max' | 'opportunistic-max'>, key: string): string {
  const limit = r.isTotal ? 'totalMax' : key;
  if (r.asked <= r.limit) return `${queueText(r)} is at its ${limit}: ${shortfallText(r)}`;
  const [asked, most] = [quantity(r.resource, r.asked), quantity(r.resource, r.limit)];
  return `this pod can never fit ${queueText(r)}: it asks for ${r.resource} ${asked}, and the ${limit} is ${most}`;
}

function deadlockText({ drivers, workers, queue }: Of<'deadlock'>): string {
  const room = `too little of ${queue === undefined ? 'the nodes' : `the max of queue ${queue}`}`;
  if (workers !== undefined)
    return `deadlock: its application's other pods, ${workers} in all, leave ${room} for this driver`;
  return `deadlock: ${drivers} drivers leave ${room} for the workers of any of them`;
}

function noRoomText({ survey }: Of<'no-room'>): string {
  if (!survey.ties?.length) return `no node has room now: ${surveyText(survey)}`;
  const areAll = survey.ties.reduce((total, { nodes }) => total + nodes, 0) === survey.nodes;
  return blocksText(survey.ties) + (areAll ? '' : `; ${surveyText(survey)}`);
}

/**
 * What happened, with its numbers, on one line. Equal refusals give equal text at any time, which lets kube-scheduler
 * group nodes by it and Events be deduplicated.
 */
export function describeRefusal(r: Refusal): string {
  switch (r.kind) {
    case 'not-ready':
      return 'Bobbin is not ready: it is still listing the cluster, or this replica is not the leader';
    case 'gone':
      return 'the pod has been deleted, has finished, or is not known to Bobbin';
    case 'bad-annotation':
      return `annotation ${r.annotation} cannot be ${quoted(r.value)}; valid: ${cut(r.valid, 300)}`;
    case 'too-large':
      return `the pod asks for more ${cut(r.resource)} than Bobbin can count: at most ${quantity(r.resource, r.limit)}`;
    case 'no-queue':
      return `the pod names no queue, and no placement rule or defaultQueue gives it one; ${validQueues(r.valid)}`;
    case 'unknown-queue':
      return `queue ${quoted(r.queue)} does not exist; ${validQueues(r.valid)}`;
    case 'ambiguous-queue':
      return `more than one queue is named ${quoted(r.queue)}; ${validQueues(r.valid)}`;
    case 'parent-queue':
      return `queue ${r.queue} is a parent, and pods run only in leaves; ${validQueues(r.valid)}`;
    case 'stopped-queue':
      return `queue ${r.queue} is stopped; ${validQueues(r.valid)}`;
    case 'forbidden-queue':
      return `namespace ${r.namespace} may not submit to queue ${r.queue}; ${validQueues(r.valid)}`;
    case 'too-many-queues':
      return `no queue can be made for this namespace: ${r.queue} has its limit of ${counted(r.limit, 'queue')} on demand`;
    case 'max-time-limit':
      return `the pod's ${excessTimeText(r)} the maxTimeLimit of queue ${r.queue}, which is ${durationText(r.limit)}`;
    case 'time-limit-unwritten':
      return `${r.ofQueue ? "its queue's" : 'its'} time limit of ${durationText(r.limit)} is yet to be written as activeDeadlineSeconds`;
    case 'foreign-gate':
      return r.by
        ? `${r.by.system} still holds the pod, with its scheduling gate ${r.by.gate}`
        : "the pod carries another controller's scheduling gate";
    case 'no-owner':
      return `its queue or its gang's size is on the ${cut(r.owner, 150)}, ${r.unreadable === undefined ? 'which does not exist' : `and Bobbin cannot read ${r.unreadable}`}`;
    case 'no-claim':
      return r.isTemplate
        ? `no ResourceClaim has been made for the pod from the template ${quoted(r.name)} yet`
        : `the pod's ResourceClaim ${quoted(r.name)} does not exist, or is being deleted`;
    case 'unmanaged':
      return `the pod carries Bobbin's gate, but ${r.schedulerName === undefined ? 'names no queue and matches no placement rule' : `its scheduler ${quoted(r.schedulerName)} is not the configured one`}`;
    case 'backoff': {
      const verdict = r.verdict ? `; kube-scheduler said: ${quoted(r.verdict, 400)}` : '';
      const turns = counted(r.lapses, 'turn');
      const pod = r.culprit === undefined ? 'the pod' : `${cut(r.culprit, 150)} of its gang`;
      const rest = r.barred === undefined ? 'backs off' : `keeps off ${counted(r.barred, 'node')}`;
      return `kube-scheduler did not place ${pod} in ${turns}, so it ${rest} until ${timeText(r.until)}${verdict}${starvationText(r)}`;
    }
    case 'start-backoff':
      return `its controller's pods could not start, and were evicted ${counted(r.failures, 'time')}, so it backs off until ${timeText(r.until)}; the kubelet said: ${quoted(startErrorText(r.startError), 400)}`;
    case 'queue-max':
      return maxText(r, 'max') + starvationText(r);
    case 'opportunistic-max':
      return maxText(r, 'opportunistic max');
    case 'headroom-held':
      return `${queueText(r)} holds ${r.resource} ${quantity(r.resource, r.held)} under its ${r.isTotal ? 'totalMax' : 'max'} for ${holderText(r)}, whose turn it is: ${shortfallText(r)}`;
    case 'user-limit':
      return `user ${quoted(r.user)} is at the user limit of ${queueText(r)}: ${shortfallText(r)}`;
    case 'app-max':
      return r.asked > r.limit
        ? `this ${r.isGang ? 'gang' : 'pod'} can never fit the maxPerApp of ${queueText(r)}: it asks for ${r.resource} ${quantity(r.resource, r.asked)}, and the limit is ${quantity(r.resource, r.limit)}`
        : `application ${quoted(r.app)} is at the maxPerApp of ${queueText(r)}: ${shortfallText(r)}`;
    case 'driver-share':
      return `drivers are at the maxDriverShare of ${r.ofUsableNodes ? 'the nodes that this one may use' : queueText(r)}: ${shortfallText(r)}`;
    case 'app-minimum':
      return `drivers and their app-minimum fill ${queueText(r)}: ${shortfallText(r, 'this application')}`;
    case 'driver-waits':
      return `its driver ${cut(r.driver, 150)} has not started, and workers take no room before it`;
    case 'deadlock':
      return deadlockText(r);
    case 'max-running-apps':
      return `queue ${r.queue} is at its maxRunningApps: ${r.running} of ${r.limit} running`;
    case 'paused-queue':
    case 'budget-spent':
    case 'budget-short':
    case 'budget-unknown':
      return holdText(r);
    case 'gang-incomplete':
      return gangIncompleteText(r);
    case 'gang-too-large':
      return gangTooLargeText(r);
    case 'gang-no-room':
      return gangNoRoomText(r) + starvationText(r) + fragmentationText(r);
    case 'gang-broken':
      return `only ${r.arrived} of its gang of ${r.size} reached binding in time, so none was bound`;
    case 'no-node':
      return r.survey.nodes === 0
        ? 'there are no nodes that it could use'
        : `no node could ever run this pod: ${surveyText(r.survey)}${andBlocked(r.survey.ties)}`;
    case 'no-room':
      return noRoomText(r) + starvationText(r) + fragmentationText(r);
    case 'window':
      return windowText(r) + starvationText(r);
    case 'locality':
      return `it waits until ${timeText(r.until)} for room ${r.level === 'node' ? 'on' : 'in the racks of'} its preferred nodes`;
    case 'reserved':
      return `it has reserved node ${r.node}, and waits for room there${r.shortfall ? `: ${shortfallText(r.shortfall)}` : ''}${andBlocked(r.ties)}${starvationText(r)}${fragmentationText(r)}`;
    case 'reclaiming':
      return `room is being reclaimed for it on node ${r.node}: ${counted(r.victims, 'pod')} must leave${r.deadline === undefined ? '' : `, with notice until ${timeText(r.deadline)}`}`;
    case 'turn':
      if (r.onTrial)
        return `kube-scheduler has refused pods like it, so they are tried one at a time, now ${cut(r.onTrial, 150)}`;
      return `it waits for its turn in queue ${r.queue}`;
    case 'not-offered':
      return `kube-scheduler offered ${counted(r.offered, 'node')}, and none has room that this pod may take`;
  }
}

function excessTimeText({ asked, grace }: { asked: number; grace?: number }): string {
  const limit = `time limit of ${durationText(asked)}`;
  if (grace === undefined) return `${limit} is over`;
  const [whole, free] = [`termination grace of ${durationText(grace)}`, durationText(FREE_GRACE)];
  return asked === 0
    ? `${whole}, which counts beyond ${free}, leaves it no time under`
    : `${limit}, with what its ${whole} has beyond ${free}, is over`;
}
