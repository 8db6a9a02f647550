import { dominantShare, type Resources } from '../../core/values/resources.js';
import { inReadingOrder } from '../../telemetry/amount-text.js';
import type { History, Period, Stay } from '../engine/history.js';
import { sortedGroups } from './grouping.js';

/** Percentages of what the nodes have. `used` is only known of CPU and memory. */
export interface Utilization<T = number> {
  readonly guaranteed: T;
  readonly opportunistic: T;
  readonly used?: T;
}

/** The run cut into equal steps, each value the mean over its step. */
export interface Timeline {
  readonly stepSeconds: number;
  readonly resources: Readonly<Record<string, Utilization<readonly number[]>>>;
  /** `share`: the percentage of the cluster that the queue's pods of both classes hold, in their dominant resource. */
  readonly queues: Readonly<Record<string, Readonly<Record<'waiting' | 'share', readonly number[]>>>>;
}

const STEPS = 200;

export function timelineOf(history: History, allocatable: Resources): Timeline {
  const [waitsOf, staysOf] = [byQueue(history.waits), byQueue(history.stays)];
  const queues = [...new Set([...waitsOf.keys(), ...staysOf.keys()])].map((queue) => {
    const [waits, stays] = [waitsOf.get(queue) ?? [], staysOf.get(queue) ?? []];
    const held = Object.keys(allocatable).map(
      (name) => [name, spread(history, STEPS, stays, ({ size }) => size[name] ?? 0)] as const,
    );
    const waiting = spread(history, STEPS, waits, () => 1);
    const share = waiting.map((_, step) => {
      const amounts = Object.fromEntries(held.map(([name, series]) => [name, series[step] ?? 0]));
      return rounded(100 * dominantShare(amounts, allocatable));
    });
    return [queue, { waiting, share }] as const;
  });
  return {
    stepSeconds: (history.end - history.start) / STEPS / 1000,
    resources: byResource(history, allocatable, (weigh) => spread(history, STEPS, history.stays, weigh)),
    queues: Object.fromEntries(queues),
  };
}

/** The means over the whole run. */
export function utilizationOf(history: History, allocatable: Resources): Record<string, Utilization> {
  return byResource(history, allocatable, (weigh) => spread(history, 1, history.stays, weigh)[0] ?? 0);
}

/** Covers the resources that nodes have and pods ask for. */
function byResource<T>(
  { stays }: History,
  allocatable: Resources,
  measure: (weigh: (stay: Stay) => number) => T,
): Record<string, Utilization<T>> {
  const matters = (name: string): boolean =>
    name !== 'pods' && !!allocatable[name] && stays.some(({ size }) => size[name]);
  return Object.fromEntries(
    inReadingOrder(Object.keys(allocatable).filter(matters)).map((name) => {
      const share = (resources: Resources): number => (100 * (resources[name] ?? 0)) / (allocatable[name] ?? 1);
      const utilization = {
        guaranteed: measure((stay) => (stay.class === 'guaranteed' ? share(stay.size) : 0)),
        opportunistic: measure((stay) => (stay.class === 'opportunistic' ? share(stay.size) : 0)),
        ...((name === 'cpu' || name === 'memory') && { used: measure((stay) => share(stay.usage)) }),
      };
      return [name, utilization];
    }),
  );
}

/** The mean, over each step, of the weights of the periods that are under way. */
function spread<P extends Period>(
  history: History,
  steps: number,
  periods: readonly P[],
  weigh: (period: P) => number,
): number[] {
  // A run in which no time passes is shown as its one instant.
  const width = Math.max(1, history.end - history.start) / steps;
  const means = new Array<number>(steps).fill(0);
  for (const period of periods) {
    const weight = weigh(period);
    const from = (period.from - history.start) / width;
    const to = Math.min(steps, (period.to - history.start) / width);
    for (let step = Math.floor(from); weight > 0 && step < to; step++) {
      means[step] = (means[step] ?? 0) + weight * (Math.min(to, step + 1) - Math.max(from, step));
    }
  }
  return means.map(rounded);
}

function byQueue<P extends Period>(periods: readonly P[]): Map<string, P[]> {
  return new Map(sortedGroups(periods, ({ queue }) => queue || undefined));
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
