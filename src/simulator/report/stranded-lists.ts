import { counted } from '../../telemetry/amount-text.js';
import type { Report, Result } from './result.js';
import { MOST_ROWS, runLetter } from './sections.js';

/** A list of the pods that did not start. Each note says who, why, and what would change it. */
export interface StrandedList {
  readonly title: string;
  readonly notes: readonly (readonly string[])[];
}

export function strandedLists({ runs }: Report): StrandedList[] {
  return [
    { title: 'Pods that never started', notes: strandedNotes(runs, false) },
    { title: 'Pods still waiting at --until', notes: strandedNotes(runs, true) },
  ].filter(({ notes }) => notes.length > 0);
}

function strandedNotes(runs: readonly Result[], stillWaiting: boolean): string[][] {
  return runs.flatMap(({ neverStarted }, index) => {
    const kinds = neverStarted.filter((kind) => kind.stillWaiting === stillWaiting);
    const run = runs.length > 1 ? `${runLetter(index)}: ` : '';
    const notes = kinds.slice(0, MOST_ROWS).map(({ pods, group, queue, example, message, remedy }) => {
      return [`${run}${counted(pods, 'pod')} of ${group} in ${queue}, such as ${example}`, message, remedy];
    });
    const more = kinds.length - notes.length;
    return more > 0 ? [...notes, [`${run}${more} more kinds, which JSON lists`]] : notes;
  });
}
