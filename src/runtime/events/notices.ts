import type { Report, Victim } from '../../core/values/effect.js';
import type { WaivedLimit, PodRef } from '../../core/values/pod-spec.js';
import type { OverrideKind } from '../../core/values/override.js';
import type { Reply } from '../../kube/objects/override.js';
import { startErrorText } from '../../telemetry/app-text.js';
import { durationText, timeText } from '../../telemetry/refusal-phrases.js';
import type { Notice } from './recorder.js';

export function nameOf({ namespace, name }: PodRef): string {
  return `${namespace}/${name}`;
}

/** A victim's Events are read in its namespace, so they name no pod of another. */
function preemptorText({ pod, preemptor }: Victim): string {
  if (!preemptor) return 'another pod';
  return preemptor.namespace === pod.namespace ? `pod ${nameOf(preemptor)}` : "another namespace's pod";
}

export function motive(victim: Victim, itsQueue?: string): string {
  const { reason, queue } = victim;
  const where = itsQueue && itsQueue !== queue ? ` of queue ${itsQueue}` : '';
  const other = preemptorText(victim) + where;
  switch (reason) {
    case 'guarantee':
      return `queue ${queue} is over its guarantee, and ${other} needs the borrowed room back`;
    case 'priority':
      return `${other} has a higher priority in queue ${queue} and needs the room`;
    case 'node-hot':
      return 'it is opportunistic, and the measured use of its node is above opportunistic.evictAbove';
    case 'in-the-way':
      return `it is opportunistic, and holds room that ${other} is guaranteed`;
    case 'broken-gang':
      return 'its gang has lacked a member for gangs.timeout, and is to gather anew';
    case 'start-failed':
      return victim.startError
        ? `it has failed to start for jobs.startTimeout (${startErrorText(victim.startError)})`
        : 'a member of its gang has failed to start for jobs.startTimeout';
    case 'booked':
      return `a window has booked its node for another queue, and ${other} needs the room`;
    case 'deadlock':
      return `drivers and workers are in a deadlock, and it is in the way of ${other}`;
    case 'defragment':
      return `it is moved so that ${other} has room, and room is kept for its replacement on another node`;
  }
}

function ofEviction(pod: PodRef, type: Notice['type'], reason: string, note: string): Notice {
  return { pod, type, reason, action: 'Evicting', note };
}

export function warned(victim: Victim, deadline: number): Notice {
  const note = `To be evicted at ${new Date(deadline).toISOString()} unless the need passes: ${motive(victim)}`;
  return ofEviction(victim.pod, 'Warning', 'EvictionWarning', note);
}

export function spared(pod: PodRef): Notice {
  return ofEviction(pod, 'Normal', 'Spared', 'The eviction warning is taken back');
}

export function wouldEvict(victim: Victim): Notice {
  const note = `Would be evicted, but reclaim.observeOnly is set: ${motive(victim)}`;
  return ofEviction(victim.pod, 'Normal', 'WouldEvict', note);
}

export function passedOver(pod: PodRef, cause: 'blocked' | 'stuck'): Notice {
  const why =
    cause === 'blocked'
      ? 'the API server refuses its eviction, as it does under a PodDisruptionBudget'
      : 'it is still there well past its termination grace';
  return ofEviction(pod, 'Warning', 'PassedOver', `Passed over as a victim: ${why}`);
}

export function promoted(pod: PodRef, queue: string): Notice {
  const note = `Promoted in place: its requests are restored, and it now counts as guaranteed in queue ${queue}`;
  return { pod, type: 'Normal', reason: 'Promoted', action: 'Resizing', note };
}

export function answered(pod: PodRef, overrideKind: OverrideKind, { granted, message }: Reply): Notice {
  const [action, reason] = overrideKind === 'move' ? ['Moving', 'Moved'] : ['Prioritizing', 'Prioritized'];
  return granted
    ? { pod, type: 'Normal', reason, action, note: `At an operator's request, ${message}` }
    : { pod, type: 'Warning', reason: `Not${reason}`, action, note: `An operator's request is refused: ${message}` };
}

export function gangShort(pod: PodRef, members: number, size: number): Notice {
  const note = `Its gang has had ${members} of its minimum of ${size} pods for gangs.timeout, and holds room meanwhile`;
  return { pod, type: 'Warning', reason: 'GangBelowMinimum', action: 'Scheduling', note };
}

/** On the controller, where it can be read after the pods are gone; on the pod if it has none. */
export function startFailed({ pod, owner, pods, startError }: Extract<Report, { kind: 'start-failed' }>): Notice {
  const subject = pods > 1 ? `${pods} pods, such as ${pod.name}, have` : `Pod ${pod.name} has`;
  const note = `${subject} held room for jobs.startTimeout without starting. ${startErrorText(startError)}`;
  return { pod, owner, type: 'Warning', reason: 'PodsCannotStart', action: 'Scheduling', note };
}

export function limitWaived(pod: PodRef, queue: string, { limit, ofQueue, quota }: WaivedLimit): Notice {
  const source = ofQueue ? `the maxTimeLimit of queue ${queue}` : 'its bobbin.io/time-limit';
  const cause = quota ? `the ResourceQuota ${quota} counts only pods with none` : 'it is part of a service';
  const note = `It runs with no time limit, in spite of ${source} (${durationText(limit)}): ${cause}`;
  return { pod, type: 'Warning', reason: 'NoTimeLimit', action: 'Scheduling', note };
}

export function outstaysWindow(report: Extract<Report, { kind: 'outstays-window' }>): Notice {
  const { pod, node, window, bookedFor, until } = report;
  const use =
    bookedFor === undefined ? `closed node ${node} for maintenance` : `booked node ${node} for queue ${bookedFor}`;
  const risk =
    bookedFor === undefined ? 'Bobbin does not stop it, but the maintenance may' : 'Reclaim, if it is on, may evict it';
  const note = `Window ${window} has ${use} until ${timeText(until)}, and the pod is still there. ${risk}`;
  return { pod, type: 'Warning', reason: 'OutstaysWindow', action: 'Scheduling', note };
}

export function overdue(pod: PodRef, endedBy: number): Notice {
  const note =
    `Its time limit and termination grace ran out at ${timeText(endedBy)}, and it still holds its room: ` +
    'pods that were promised that room start late. Check the kubelet of its node';
  return { pod, type: 'Warning', reason: 'Overdue', action: 'Scheduling', note };
}
