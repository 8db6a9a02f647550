import { counted } from './amount-text.js';
import type { TimeWords } from './outlook-text.js';
import { type EndedPods, OUTCOMES, type Past, type PodEnd } from './record-documents.js';
import { durationText } from './refusal-phrases.js';

/** `was evicted at 09:00: ...`. The cause names the preemptor only if it is of the same namespace, so it is added here. */
export function endText({ outcome, at, cause, preemptor }: PodEnd, words: TimeWords): string {
  const forWhom = preemptor && !cause?.includes(preemptor) ? ` (that pod is ${preemptor})` : '';
  const verb = outcome === 'evicted' || outcome === 'deleted' ? `was ${outcome}` : outcome;
  return `${verb} at ${words(at)}${cause ? `: ${cause}` : ''}${forWhom}`;
}

export function endedPodsText(ended: EndedPods, words: TimeWords): string {
  const { pods, pod, node } = ended;
  const who = pods > 1 ? `${pod}, with ${counted(pods - 1, 'other')},` : node ? `${pod} on ${node}` : pod;
  return `${who} ${endText(ended, words)}`;
}

/** `7 succeeded, 1 evicted`. */
export function podCountsText({ pods }: Past): string {
  return OUTCOMES.flatMap((outcome) => (pods[outcome] > 0 ? [`${pods[outcome]} ${outcome}`] : [])).join(', ');
}

/** Its two largest units, as kubectl gives an age. */
export function spanText(from: string, to: string): string {
  const parts = durationText(Math.max(0, Date.parse(to) - Date.parse(from))).match(/\d+\D/g) ?? [];
  return parts.slice(0, 2).join('');
}

/** Until its first pod was bound, or until its end if none was. */
export function waitText({ createdAt, startedAt, endedAt }: Past): string {
  return spanText(createdAt, startedAt ?? endedAt);
}

export function runText({ startedAt, endedAt }: Past): string | undefined {
  return startedAt && spanText(startedAt, endedAt);
}

export function nodesText({ nodes, hasMoreNodes }: Past): string {
  return nodes.join(', ') + (hasMoreNodes ? ' and more' : '');
}

export function hoursText({ cpuHours, memoryGibHours, deviceHours }: Past): string {
  const hours = { CPU: cpuHours, GiB: memoryGibHours, ...deviceHours };
  const used = Object.entries(hours).filter(([, amount]) => amount > 0);
  return used.map(([name, amount]) => `${name} ${Number(amount.toPrecision(3))}`).join(', ');
}
