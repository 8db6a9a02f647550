// When a pod may start on a node that has windows. A window keeps it off from a `lead` before each start until that
// occurrence ends. Windows are dates, and are converted at each use, so they follow a step of the wall clock.
import type { Account, Charge, Node, Pod, Shape, State } from '../model/read-only.js';
import type { Tenure } from '../model/shape.js';
import { LEAD, MARGIN, spanOf } from '../values/span.js';
import { gapOf, isBookedFor, type Occurrence, occurrenceAt, type WindowSettings } from '../values/window.js';
import { estimateOf, type Forecast } from './forecast.js';

/** Room is reserved beyond a closed window only once its end is this near, since a reservation holds up others. */
export const RESERVES_AHEAD = 86_400_000;

/** How long before the window's start the pod is kept off. A promise cannot rest on an estimate, which may grow. */
function leadOf(state: State, tenure: Tenure, { drain }: WindowSettings, kind?: Forecast['kind']): number {
  const span = spanOf(tenure.spec);
  if (span < Infinity) return LEAD + span;
  return kind === 'promised' ? drain : Math.min(drain, LEAD + estimateOf(state, tenure));
}

export function isActive({ now, time }: State, window: WindowSettings): boolean {
  const today = time.toDate(now);
  return (occurrenceAt(window, today)?.start ?? Infinity) <= today;
}

/** Of the occurrences that would keep the pod from starting now, or within `delay`, the one that ends last. */
export function barringWindow(
  state: State,
  tenure: Tenure,
  windows: readonly WindowSettings[],
  delay = 0,
): Occurrence | undefined {
  const today = state.time.toDate(state.now);
  let last: Occurrence | undefined;
  for (const window of windows) {
    const next = isBookedFor(window, tenure.queuePath) ? undefined : occurrenceAt(window, today);
    const isDue = next && next.start <= today + Math.max(0, leadOf(state, tenure, window) + delay);
    if (isDue && next.end > (last?.end ?? -Infinity)) last = next;
  }
  return last;
}

/** Whether a granted pod has taken so long to reach its binding, as for a volume, that a window now keeps it off. */
export function isTooLateToBind(state: State, pod: Pod): boolean {
  return barringWindow(state, pod, pod.charge?.node.windows ?? [], -LEAD) !== undefined;
}

/** Whether the pod is kept off for all the time between two occurrences. */
export function outlastsGap(state: State, tenure: Tenure, window: WindowSettings): boolean {
  return leadOf(state, tenure, window) >= gapOf(window);
}

/**
 * The first time from `at` at which the windows let each pod start on its node: `at` itself, if none is in the way.
 * Infinity if nothing may be reserved for that start yet, because it lies beyond a window whose end is far off, or
 * beyond another queue's booking, whose room the reservation would take.
 */
export function startRoundWindows(
  state: State,
  places: readonly (readonly [{ readonly tenure?: Tenure | undefined }, Node])[],
  at: number,
  kind?: Forecast['kind'],
): number {
  const { now, time } = state;
  const today = time.toDate(now);
  for (let start = at; start < Infinity;) {
    // A promised pod may start as late as its margin.
    const latest = time.toDate(Math.max(now, start + MARGIN));
    let end = -Infinity;
    for (const [{ tenure }, { windows }] of places) {
      for (const window of windows) {
        if (!tenure || isBookedFor(window, tenure.queuePath)) continue;
        const reach = latest + leadOf(state, tenure, window, kind);
        for (
          let next = occurrenceAt(window, today);
          next && next.start <= reach;
          next = occurrenceAt(window, next.end)
        ) {
          const isFar = next.end > today + RESERVES_AHEAD || outlastsGap(state, tenure, window);
          if (isFar || window.queue !== undefined) return Infinity;
          end = Math.max(end, time.fromDate(next.end));
        }
      }
    }
    if (end <= start) return start;
    start = end;
  }
  return Infinity;
}

/** The occurrences under way on the pod's node that it should have left for. Unmanaged pods are no concern of windows. */
export function outstayedBy({ now, time }: State, { phase, charge, app }: Pod): Occurrence[] {
  const today = time.toDate(now);
  return (phase === 'bound' && app && charge ? charge.node.windows : []).flatMap((window) => {
    const next = occurrenceAt(window, today);
    return next && next.start <= today && !isBookedFor(window, app?.queue.path ?? '') ? [next] : [];
  });
}

/** Whether the pod outstays a booking for the queue at that path. */
export function outstaysBookingOf(state: State, pod: Pod, path: string): boolean {
  return outstayedBy(state, pod).some(({ window }) => isBookedFor(window, path));
}

/** The guaranteed pods that outstay a booking for the account's queue. Costs a pass over the nodes during one. */
export function outstayersOfBookings(state: State, { queue, partition }: Account): Charge[] {
  const own = state.settings.windows?.filter((window) => isBookedFor(window, queue.path) && isActive(state, window));
  if (!own?.length) return [];
  return [...partition.nodes]
    .flatMap(({ windows, pods }) => (windows.some((window) => own.includes(window)) ? [...pods] : []))
    .filter(
      (pod) => pod.charge?.kind === 'guaranteed' && !pod.charge.isLeaving && outstaysBookingOf(state, pod, queue.path),
    )
    .map(({ charge }) => charge as Charge);
}

/** Whether a window would keep a preemptor off the node by the time that the slowest victim there had left. */
export function isOvertakenByWindow(state: State, { tenure }: Shape, { windows, pods }: Node): boolean {
  if (!tenure || windows.length === 0) return false;
  const { grace, maxTerminationGrace } = state.settings.reclaim;
  const slowest = Math.max(0, ...[...pods].map(({ app, spec }) => (app ? (spec.grace ?? 0) : 0)));
  return barringWindow(state, tenure, windows, grace + Math.min(slowest, maxTerminationGrace) + MARGIN) !== undefined;
}
