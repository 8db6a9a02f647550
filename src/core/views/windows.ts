import type { State } from '../model/read-only.js';
import { outstayedBy } from '../rules/windows.js';
import type { PodRef } from '../values/pod-spec.js';
import type { Labels } from '../values/relations.js';
import { occurrenceAt } from '../values/window.js';

/** A window, with the occurrence that is under way, or else its next, or else its only one. Times are dates. */
export interface WindowView {
  readonly name: string;
  /** The queue that it is booked for. Absent if it closes its nodes. */
  readonly queue?: string;
  readonly state: 'upcoming' | 'draining' | 'active' | 'over';
  readonly drainsFrom: number;
  readonly start: number;
  readonly end: number;
  readonly every?: number;
  /** A namespace's view has no selector, and only its own `nodes` and `outstayingPods`. The counts are whole. */
  readonly nodeSelector?: Labels;
  readonly nodes: readonly string[];
  readonly nodeCount: number;
  /** The pods that are still on its nodes while it is active, other than those of its queue. */
  readonly outstayingPods: readonly PodRef[];
  readonly outstaying: number;
}

/** In the order of the config. Costs a pass over the nodes for each window, and over their pods while it is active. */
export function windowViews(state: State): WindowView[] {
  const today = state.time.toDate(state.now);
  return (state.settings.windows ?? []).map((window) => {
    const { name, queue, every, nodeSelector } = window;
    const { start, end } = occurrenceAt(window, today) ?? { start: window.start, end: window.start + window.duration };
    const drainsFrom = start - window.drain;
    const stage = today >= end ? 'over' : today >= start ? 'active' : today >= drainsFrom ? 'draining' : 'upcoming';
    const nodes = [...state.nodes.values()].filter(({ windows }) => windows.includes(window));
    const outstayingPods = (stage === 'active' ? nodes : [])
      .flatMap(({ pods }) => [...pods])
      .filter((pod) => outstayedBy(state, pod).some((each) => each.window === window))
      .map(({ ref }) => ref);
    return {
      name,
      queue,
      state: stage,
      drainsFrom,
      start,
      end,
      every,
      nodeSelector,
      nodes: nodes.map((node) => node.name),
      nodeCount: nodes.length,
      outstayingPods,
      outstaying: outstayingPods.length,
    };
  });
}
