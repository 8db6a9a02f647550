import type { Settings } from '../../core/values/settings.js';
import { occurrenceAt } from '../../core/values/window.js';
import { ORIGIN } from './agenda.js';

/** The date on which the first of the configs' windows begins to drain. Infinity if they have none. */
export function firstDrainOf(configs: readonly Settings[]): number {
  return Math.min(...configs.flatMap(({ windows = [] }) => windows.map(({ start, drain }) => start - drain)));
}

/** The settings with their windows on the virtual calendar, whose start stands for that date. */
export function startingOn(settings: Settings, date: number): Settings {
  return { ...settings, windows: settings.windows?.map((each) => ({ ...each, start: each.start - date + ORIGIN })) };
}

/**
 * Until when windows may keep a pod waiting in a cluster where nothing has happened since `time`. Each window may hand
 * the pod on to another, so this allows for as many occurrences as there are windows.
 */
export function windowsPassBy({ windows = [] }: Settings, time: number): number {
  return windows.reduce(
    (from) => Math.max(from, ...windows.map((each) => occurrenceAt(each, from)?.end ?? from)),
    time,
  );
}
