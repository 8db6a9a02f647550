import type { Refusal } from '../../core/values/refusal.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { remedyFor } from '../../telemetry/remedy-text.js';
import type { Fate } from '../engine/history.js';
import { sortedGroups } from './grouping.js';

/** Pods of one queue and group that are held for one kind of reason. The text is that of the first. */
export interface Stranded {
  readonly queue: string;
  readonly group: string;
  readonly pods: number;
  /** The run was cut short, and they may have started later. */
  readonly stillWaiting: boolean;
  readonly reason: Refusal['kind'];
  readonly example: string;
  readonly message: string;
  readonly remedy: string;
}

export const NO_QUEUE = '(no queue)';

export function isUnstarted(fate: Fate): boolean {
  return !fate.started && fate.task.pod.nodeName === undefined;
}

export function isStillWaiting(fate: Fate): boolean {
  return isUnstarted(fate) && fate.isCutShort === true && !isFinal(fate.refusal);
}

/** The largest kinds first. */
export function strandedOf(fates: readonly Fate[]): Stranded[] {
  const kinds = sortedGroups(fates.filter(isUnstarted), (fate) =>
    JSON.stringify([fate.queue, fate.task.group, fate.refusal?.kind, isStillWaiting(fate)]),
  );
  const stranded = kinds.map(([, members]): Stranded => {
    const [{ queue = NO_QUEUE, task, refusal = { kind: 'turn' as const, queue } }] = members;
    return {
      queue,
      group: task.group,
      pods: members.length,
      stillWaiting: isStillWaiting(members[0]),
      reason: refusal.kind,
      example: `${task.pod.namespace}/${task.pod.name}`,
      message: describeRefusal(refusal),
      remedy: remedyFor(refusal),
    };
  });
  return stranded.sort((a, b) => b.pods - a.pods);
}

/** Whether no wait would help, since nodes and config never change in a simulation. */
function isFinal(refusal: Refusal | undefined): boolean {
  if (!refusal) return false;
  if (refusal.kind === 'window') return refusal.isEndless === true && refusal.others === 0;
  if (['no-node', 'gang-too-large', 'foreign-gate', 'paused-queue'].includes(refusal.kind)) return true;
  return 'valid' in refusal || ('asked' in refusal && 'limit' in refusal && refusal.asked > refusal.limit);
}
