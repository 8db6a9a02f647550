import { groupBy } from '../core/values/group-by.js';
import { counted, firstOf } from './amount-text.js';
import { cut } from './refusal-phrases.js';
import type { BlockerStatus, Outlook } from './status-documents.js';

/** Words for an RFC 3339 time. */
export type TimeWords = (time: string) => string;

/** One pod that has a name, or several that have none and are alike. */
function blockerText(like: readonly BlockerStatus[], words: TimeWords): string {
  const [{ pod, node, queue, endsBy, isOverdue } = {}] = like;
  const end = isOverdue ? 'past its end' : endsBy === undefined ? 'no known end' : `ends by ${words(endsBy)}`;
  if (pod !== undefined) return `${cut(pod, 130)}${node === undefined ? '' : ` on ${cut(node, 70)}`} (${end})`;
  const where = queue === undefined ? 'outside the queues' : `in queue ${cut(queue, 130)}`;
  return `${counted(like.length, 'pod')} of ${like.length === 1 ? 'another namespace' : 'other namespaces'} ${where} (${end})`;
}

/** Describes at most `most` of the pods in the way, or groups of them, and counts the rest. */
export function blockersText({ blockedBy = [], blockers }: Outlook, words: TimeWords, most = Infinity): string {
  const groups = [...groupBy(blockedBy, (each) => JSON.stringify(each)).values()].slice(0, most);
  const rest = (blockers ?? blockedBy.length) - groups.flat().length;
  const texts = groups.map((like) => blockerText(like, words));
  return texts.length === 0 ? '' : firstOf(texts, texts.length + rest);
}

/** Empty if there is no guess. */
export function expectedStartText({ expectedStart }: Outlook, words: TimeWords): string {
  return expectedStart === undefined ? '' : `Expected start: ${words(expectedStart)}, at a guess`;
}

/** One short sentence: the promise, or else who is in the way. Empty if there is neither. */
export function outlookText(outlook: Outlook, words: TimeWords): string {
  if (outlook.startsBy !== undefined) return `Starts by ${words(outlook.startsBy)}`;
  const blockers = blockersText(outlook, words, 2);
  return blockers && `Blocked by ${blockers}`;
}
