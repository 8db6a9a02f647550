import type { Node } from '../model/node.js';
import type { State } from '../model/state.js';
import { isActive, outstayedBy, RESERVES_AHEAD } from '../rules/windows.js';
import { occurrenceAt, selectsLabels } from '../values/window.js';

/** Gives the node the windows that select it, after a change to its labels or to the settings. */
export function selectWindows(state: State, node: Node): void {
  const { spec, windows } = node;
  if (windows.length === 0 && !state.settings.windows) return;
  node.windows = (state.settings.windows ?? []).filter((window) => spec && selectsLabels(window, spec.labels));
  if (windows.length + node.windows.length > 0) reconsider(state, node);
}

/**
 * Acts on the windows that have begun to drain, started or ended. Returns when the next will. The date is compared at
 * each cycle, since a timer would miss a step of the wall clock.
 */
export function followWindows(state: State): number {
  const { settings, time, windowsHold } = state;
  if (!settings.windows) return Infinity;
  const today = time.toDate(state.now);
  if (today < windowsHold.from || today >= windowsHold.until) {
    const coming = settings.windows.flatMap((window) => occurrenceAt(window, today) ?? []);
    const changes = coming.flatMap(({ window, start, end }) => [
      start - window.drain,
      start,
      end - RESERVES_AHEAD,
      end,
    ]);
    const isDraining = coming.some(({ window, start }) => start - window.drain <= today && today < start);
    state.windowsHold = { from: today, until: Math.min(...changes.filter((date) => date > today)), isDraining };
    for (const node of [...state.nodes.values()]) if (node.windows.length > 0) reconsider(state, node);
  }
  return time.fromDate(state.windowsHold.until);
}

/** Reports the node's pods that outstay a window, once each. Only the leader runs timers, so no report is lost on a standby. */
export function watchOutstayers(state: State, node: Node): void {
  if (!node.windows.some((window) => isActive(state, window))) return;
  state.timers.set(node, state.now, () => {
    for (const pod of node.pods) {
      const [first] = outstayedBy(state, pod);
      if (!first || pod.outstaysFrom === first.start) continue;
      pod.outstaysFrom = first.start;
      const { name: window, queue: bookedFor } = first.window;
      const where = { pod: pod.ref, queue: pod.queuePath, node: node.name };
      state.emit({ kind: 'outstays-window', ...where, window, bookedFor, until: first.end });
    }
  });
}

/** Wakes the pods that may now use the node, and has reservations and outstaying pods looked at. */
function reconsider(state: State, node: Node): void {
  node.isInMaintenance = node.windows.some((window) => window.queue === undefined && isActive(state, window));
  node.partition.nodeChanged(node, { gained: true, capacity: false });
  watchOutstayers(state, node);
  state.changed();
}
