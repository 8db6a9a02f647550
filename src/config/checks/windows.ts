import { formatDuration as time } from '../../core/values/duration.js';
import { gapOf, isBookedFor, occurrenceAt, selectsLabels, type WindowSettings } from '../../core/values/window.js';
import { type Problem, shown } from '../problem.js';
import type { QueueTree } from '../queue-tree.js';
import { Fault } from '../schema/scalars.js';

/** Windows that name no queue, that leave no time between their occurrences, or that overlap. */
export function* checkWindows(windows: readonly WindowSettings[], tree: QueueTree): Generator<Problem> {
  for (const [index, window] of windows.entries()) {
    const { name, duration, every = Infinity, drain, queue } = window;
    const earlier = windows.slice(0, index);
    if (earlier.some((other) => other.name === name))
      yield { path: ['windows', index, 'name'], cause: `two windows are named ${shown(name)}` };
    const found = queue === undefined ? undefined : tree.find(queue, 'parent');
    if (found instanceof Fault) yield { path: ['windows', index, 'queue'], cause: found.cause };
    if (duration >= every) {
      const cause = `every (${time(every)}) is not over duration (${time(duration)}), so the window would never end`;
      yield { path: ['windows', index, 'every'], cause };
    } else if (drain >= gapOf(window)) {
      const cause = `drain (${time(drain)}) covers all ${time(gapOf(window))} between two occurrences, so no service would start on these nodes`;
      yield { path: ['windows', index, 'drain'], cause, warning: true };
    }
    for (const other of earlier) {
      const overlap = mayShareNodes(window, other) && shareTime(window, other) && overlapOf(window, other);
      if (overlap) yield { path: ['windows', index, 'start'], ...overlap };
    }
  }
}

/** Every window holds on its nodes, so an overlap matters only where it takes time from a booking. */
function overlapOf(a: WindowSettings, b: WindowSettings): Omit<Problem, 'path'> | undefined {
  if (a.queue === b.queue) return undefined;
  const isCertain = selectsLabels(a, b.nodeSelector) || selectsLabels(b, a.nodeSelector);
  const lead = `windows ${shown(b.name)} and ${shown(a.name)} overlap${isCertain ? '' : ' on any node that both select'}`;
  if (a.queue === undefined || b.queue === undefined)
    return { cause: `${lead}, where the nodes are closed to ${a.queue ?? b.queue} too`, warning: true };
  if (isBookedFor(a, b.queue) || isBookedFor(b, a.queue)) return undefined;
  return { cause: `${lead}, so neither ${b.queue} nor ${a.queue} could use the nodes`, warning: !isCertain };
}

function mayShareNodes({ nodeSelector: a }: WindowSettings, { nodeSelector: b }: WindowSettings): boolean {
  return Object.keys(a).every((key) => !Object.hasOwn(b, key) || a[key] === b[key]);
}

function shareTime(a: WindowSettings, b: WindowSettings): boolean {
  if (a.every === undefined) return (occurrenceAt(b, a.start)?.start ?? Infinity) < a.start + a.duration;
  if (b.every === undefined) return shareTime(b, a);
  // Sooner or later, two starts lie apart by any number that is `offset` plus a multiple of `step`.
  const step = greatestDivisor(a.every, b.every);
  const offset = (((b.start - a.start) % step) + step) % step;
  return offset < a.duration || step - offset < b.duration;
}

function greatestDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestDivisor(b, a % b);
}
