const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const STEPS = [
  ...[10, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 6, 12, 24].map((count) => count * HOUR),
];
/** As many steps as leave room for their labels on a phone. */
const MOST_STEPS = 4.5;

export interface TimeAxis {
  readonly start: number;
  readonly end: number;
  /** How far along a time is, from 0 to 1. */
  readonly place: (time: number) => number;
  readonly ticks: readonly { readonly time: number; readonly text: string }[];
}

function formatFor(step: number): Intl.DateTimeFormatOptions {
  if (step >= DAY) return { month: 'short', day: 'numeric' };
  if (step >= 6 * HOUR) return { weekday: 'short', hour: 'numeric' };
  return { hour: 'numeric', minute: '2-digit', second: step < MINUTE ? '2-digit' : undefined };
}

/** From now to a little past the last time, with a few ticks at round local times. */
export function timeAxis(now: number, last: number): TimeAxis {
  const span = Math.max(30 * SECOND, (last - now) * 1.15);
  const step = STEPS.find((each) => span / each <= MOST_STEPS) ?? Math.ceil(span / MOST_STEPS / DAY) * DAY;
  const format = new Intl.DateTimeFormat(undefined, formatFor(step));
  const place = (time: number): number => Math.min(1, Math.max(0, (time - now) / span));
  const midnight = new Date(now).setHours(0, 0, 0, 0);
  const first = midnight + Math.ceil((now - midnight) / step) * step;
  const times = Array.from({ length: Math.ceil(MOST_STEPS) }, (_, index) => first + index * step);
  // A label needs room between "now" and the end.
  const shown = times.filter((time) => place(time) > 0.18 && place(time) < 0.9);
  return { start: now, end: now + span, place, ticks: shown.map((time) => ({ time, text: format.format(time) })) };
}
