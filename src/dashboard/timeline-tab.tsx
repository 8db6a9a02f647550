import type { JSX } from 'preact';
import type { List, Page, ReservationStatus, WindowStatus } from '../telemetry/status-documents.js';
import { queryOf, useView } from './address.js';
import { windowOf } from './paging.js';
import { usePolled } from './polling.js';
import { ReservationPanel } from './reservation-panel.js';
import { timeAxis } from './time-axis.js';
import { WindowPanel } from './window-panel.js';

/** How many times longer the axis may grow to take in a window. One that is weeks away must not shrink the rest to dots. */
const MOST_STRETCH = 4;

/** The last promise, or without one the first end of a window; then any window's end that is not much later. */
function horizonOf(now: number, reservations: readonly ReservationStatus[], windows: readonly WindowStatus[]): number {
  const promises = reservations.flatMap(({ oldest: { startsBy } }) => (startsBy ? Date.parse(startsBy) : []));
  const ends = windows.map(({ end }) => Date.parse(end)).filter((end) => end > now);
  const least = Math.max(now, ...(promises.length > 0 || ends.length === 0 ? promises : [Math.min(...ends)]));
  return Math.max(least, ...ends.filter((end) => end - now <= (least - now) * MOST_STRETCH));
}

/** Windows and reservations, on one axis. */
export function TimelineTab(): JSX.Element {
  const reservations = usePolled<Page<ReservationStatus>>(`reservations?${queryOf(windowOf(useView()))}`);
  const windows = usePolled<List<WindowStatus>>('windows');
  const now = Date.parse((reservations.data ?? windows.data)?.asOf ?? '') || 0;
  const axis = timeAxis(now, horizonOf(now, reservations.data?.items ?? [], windows.data?.items ?? []));
  return (
    <>
      <WindowPanel list={windows} axis={axis} />
      <ReservationPanel list={reservations} axis={axis} />
    </>
  );
}
