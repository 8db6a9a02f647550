import type { Labels } from './relations.js';

/** A time in which nodes are closed for maintenance, or booked for one queue. `start` is a date. */
export interface WindowSettings {
  readonly name: string;
  readonly nodeSelector: Labels;
  readonly start: number;
  readonly duration: number;
  /** Longer than `duration`. Absent if the window comes only once. */
  readonly every?: number | undefined;
  /** From this long before each start, a pod with no time limit needs an estimate that ends in time. */
  readonly drain: number;
  /** The full path of the queue, leaf or parent, that the nodes are booked for. */
  readonly queue?: string | undefined;
}

/** One occurrence of a window, between two dates. */
export interface Occurrence {
  readonly window: WindowSettings;
  readonly start: number;
  readonly end: number;
}

/** The occurrence that is under way at that date, or else the next. */
export function occurrenceAt(window: WindowSettings, date: number): Occurrence | undefined {
  const { start: first, duration, every } = window;
  if (date < first + duration) return { window, start: first, end: first + duration };
  if (every === undefined) return undefined;
  const start = first + every * (Math.floor((date - first - duration) / every) + 1);
  return { window, start, end: start + duration };
}

/** The time from the end of one occurrence to the start of the next. */
export function gapOf({ every = Infinity, duration }: Pick<WindowSettings, 'every' | 'duration'>): number {
  return every - duration;
}

/** Whether the labels have every pair of the window's `nodeSelector`. */
export function selectsLabels({ nodeSelector }: WindowSettings, labels: Labels): boolean {
  return Object.entries(nodeSelector).every(([key, value]) => Object.hasOwn(labels, key) && labels[key] === value);
}

/** Whether the window is booked for the queue at that path, or for one above it. */
export function isBookedFor({ queue }: WindowSettings, path: string): boolean {
  return queue !== undefined && (path === queue || path.startsWith(`${queue}.`));
}
