import type { JSX } from 'preact';
import { counted, firstOf } from '../telemetry/amount-text.js';
import type { Ahead, PodStatus, Reason } from '../telemetry/status-documents.js';
import { aheadMentions } from './mentions.js';
import { Sentence } from './sentence.js';

type Waiter = Omit<PodStatus, 'state'>;

/** The reasons that pass when room is freed, which the pods ahead are offered first. */
const IN_LINE: readonly Reason['kind'][] = [
  'queue-max',
  'opportunistic-max',
  'headroom-held',
  'max-running-apps',
  'no-room',
  'gang-no-room',
  'turn',
];

/** Whether others go first, for a pod that waiting can help. */
export function isBehindOthers(pod: Waiter): pod is Waiter & { ahead: Ahead } {
  const { reason, ahead } = pod;
  if (!reason || !ahead?.count || !IN_LINE.includes(reason.kind)) return false;
  return !(Number(reason.details.asked) > Number(reason.details.limit));
}

/** What would change a pod's reason. It names at most `most` of the pods ahead. */
export function Remedy({ pod, most }: { pod: Waiter; most?: number }): JSX.Element {
  if (!isBehindOthers(pod)) return <>{pod.reason?.remedy}</>;
  const { count, first } = pod.ahead;
  const named = first.slice(0, most);
  const who = named.length > 0 ? ` (${firstOf(named, count)})` : '';
  return (
    <>
      {counted(count, 'pod')} in its queue {count === 1 ? 'goes' : 'go'} first
      <Sentence text={who} mentions={aheadMentions(pod, { count, first: named })} />;{' '}
      {pod.reason?.remedy.replace(/^wait for/, 'then wait for').replace(/^wait; /, '')}
    </>
  );
}
