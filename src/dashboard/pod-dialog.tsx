import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { explanationFacts, LISTED_NODES } from '../telemetry/explanation-text.js';
import type { ExplanationStatus } from '../telemetry/status-documents.js';
import { go } from './address.js';
import { Facts } from './controls.js';
import { useExplanation } from './explanation.js';
import { localText, withLocalTimes } from './local-time.js';
import {
  aheadMentions,
  blockerMentions,
  endMentions,
  type Mention,
  reasonMentions,
  reservedMentions,
} from './mentions.js';
import type { Polled } from './polling.js';
import { isBehindOthers, Remedy } from './remedy.js';
import { Sentence } from './sentence.js';

function noticeOf({ state, failure, readAt }: Polled<ExplanationStatus>, isJob: boolean): string | undefined {
  const last = readAt === undefined ? '' : ` This is how it was at ${localText(readAt)}.`;
  if (failure?.status === 404) {
    if (isJob) return `This Job is not held; its pods are listed under their own names.${last}`;
    return last
      ? `This pod is gone, and Bobbin has no record of how it ended.${last}`
      : 'No such pod waits or runs under Bobbin, or is on record.';
  }
  if (failure) return `${failure.message}. Trying again.${last}`;
  if (state === 'stale') return `Bobbin is slow to answer.${last}`;
  return state === 'loading' ? 'Loading…' : undefined;
}

function factsOf(pod: ExplanationStatus): [string, ComponentChildren][] {
  const mentions: Partial<Record<string, Mention[]>> = {
    State: endMentions(pod.end),
    Why: reasonMentions(pod),
    'Reserved on': reservedMentions(pod, '', pod.reservedNodes?.slice(0, LISTED_NODES) ?? []),
    'Blocked by': blockerMentions(pod),
    'Pods ahead': aheadMentions(pod, pod.ahead),
    Earlier: endMentions(pod.previous),
  };
  return explanationFacts(pod, localText)
    .filter(([label]) => label !== 'Pods ahead' || !isBehindOthers(pod))
    .map(([label, text]) => {
      if (label === 'What to do') return [label, <Remedy pod={pod} />];
      return [
        label,
        <Sentence text={label === 'Why' ? withLocalTimes(text) : text} mentions={mentions[label] ?? []} />,
      ];
    });
}

function Explanation({ pod, onChange }: { pod: string; onChange: () => void }): JSX.Element {
  const polled = useExplanation(pod);
  useLayoutEffect(onChange);
  return (
    <>
      <p class="notice" aria-live="polite">
        {noticeOf(polled, pod.split('/').length > 2)}
      </p>
      {polled.data && <Facts facts={factsOf(polled.data)} />}
    </>
  );
}

/** The explanation of `namespace/name`. It follows the pod, and keeps the last that was known. */
export function PodDialog({ pod }: { pod: string }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, which removing it does not, gives the focus back to the link that opened it.
    return () => element?.close();
  }, []);

  /** A link that had the focus may have gone. */
  function keepFocus(): void {
    if (!dialog.current?.contains(document.activeElement)) close.current?.focus();
  }

  return (
    <dialog ref={dialog} onClose={() => go({ pod: undefined })} aria-labelledby="pod">
      <header>
        <h2 id="pod">{pod}</h2>
        <button ref={close} onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      <Explanation key={pod} pod={pod} onChange={keepFocus} />
    </dialog>
  );
}
