import type { Owner, PodRef } from '../../core/values/pod-spec.js';
import type { Refusal } from '../../core/values/refusal.js';
import type { PodView } from '../../core/views/view.js';
import { unmadeText } from '../../telemetry/explanation-text.js';
import { outlookOf } from '../../telemetry/outlook.js';
import { outlookText } from '../../telemetry/outlook-text.js';
import { QUEUE_REFUSALS } from '../../telemetry/refusal-kinds.js';
import { cut, timeText } from '../../telemetry/refusal-phrases.js';
import { describeRefusal } from '../../telemetry/refusal-text.js';
import { remedyFor } from '../../telemetry/remedy-text.js';
import { tenantView } from '../../telemetry/tenant-view.js';
import type { Notice } from './recorder.js';

/** Waiting will not cure these. */
const NEEDS_A_HAND: ReadonlySet<Refusal['kind']> = new Set([
  'bad-annotation',
  'too-large',
  'no-queue',
  ...QUEUE_REFUSALS,
  'max-time-limit',
  'gang-too-large',
  'no-node',
  'backoff',
]);

/** The parts of a reason that name its cause. Its numbers change all the time, and are not worth an Event. */
const CAUSES = ['kind', 'queue', 'resource', 'node', 'starved'];

/** A promise is part of it, to the second. The pods in the way are not, since they come and go. */
export function gistOf(pod: PodView): string {
  return JSON.stringify(pod.refusal, CAUSES) + (outlookOf(pod).startsBy ?? '');
}

/** A note is cut at 1 kB, so a promise comes first, and the pods in the way last. */
function noteOf(pod: PodView, refusal: Refusal): string {
  const outlook = outlookText(outlookOf(pod), (time) => timeText(Date.parse(time)));
  const reason = [describeRefusal(refusal), remedyFor(refusal)];
  return (pod.startsBy === undefined ? [...reason, outlook] : [outlook, ...reason]).filter(Boolean).join('. ');
}

export function podWaits(pod: PodView, refusal: Refusal): Notice {
  const { uid, namespace, name } = pod;
  return {
    pod: { uid, namespace, name },
    type: NEEDS_A_HAND.has(refusal.kind) ? 'Warning' : 'Normal',
    reason: 'Waiting',
    action: 'Scheduling',
    note: noteOf(tenantView(pod), refusal),
  };
}

/** For the owner of `count` waiting pods, with the reason of the oldest. */
export function ownerWaits(oldest: PodView, refusal: Refusal, owner: Owner, count: number): Notice {
  const [notice, name] = [podWaits(oldest, refusal), cut(oldest.name, 70)];
  const some = count === 1 ? `Pod ${name} waits` : `${count} pods wait, such as ${name}`;
  const who = oldest.unmade ? `The Job is ${unmadeText(oldest.unmade)}` : some;
  return {
    ...notice,
    pod: { uid: oldest.uid, namespace: oldest.namespace, name: oldest.name },
    owner,
    reason: 'PodsWaiting',
    note: `${who}: ${notice.note}`,
  };
}

export function ownerStarted({ uid, namespace, name }: PodRef, owner: Owner): Notice {
  const note = `Pod ${cut(name, 70)} has started, and no other waits`;
  return { pod: { uid, namespace, name }, owner, type: 'Normal', reason: 'PodsStarted', action: 'Scheduling', note };
}
