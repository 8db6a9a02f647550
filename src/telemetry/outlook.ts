import type { PodView } from '../core/views/view.js';
import type { Outlook } from './status-documents.js';

/** Rounded up to the second, so that every place which shows it shows the same time, and none an earlier one. */
export function byTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(Math.ceil(time / 1000) * 1000).toISOString();
}

export function outlookOf({ startsBy, expectedStart, blockedBy, blockers }: Pick<PodView, keyof Outlook>): Outlook {
  return {
    startsBy: byTime(startsBy),
    expectedStart: byTime(expectedStart),
    blockedBy: blockedBy?.map((blocker) => ({ ...blocker, endsBy: byTime(blocker.endsBy) })),
    blockers,
  };
}
