import { setTimeout as sleep } from 'node:timers/promises';
import type { SchedulerViews } from '../../core/scheduler-views.js';
import { namespaceSource, sharedReadings } from './namespace-source.js';
import { type Readings, readingsOf, type StatusSource } from './readings.js';
import { namespaceRecords, type RecordSource } from './record-source.js';

/** How many namespaces' readings are kept. Beyond that, those that were asked for longest ago are dropped. */
const MAX_VIEWS = 2000;
/** After each of a namespace's explanations, its next waits this many times as long as that one took. */
const REST_FACTOR = 4;
const MAX_REST_MS = 1000;

/** What one caller may see: the whole cluster, or one namespace. */
export interface View {
  readonly namespace?: string;
  readonly source: StatusSource;
  readonly readings: Readings;
  readonly records: RecordSource;
  /** Runs work that no reading covers. A namespace that asks in a loop must not take the scheduler's thread. */
  readonly paced: <Result>(work: () => Result | Promise<Result>) => Promise<Result>;
}

function pacer(): View['paced'] {
  let last: Promise<unknown> = Promise.resolve();
  let restEnd = 0;
  return (work) => {
    const turn = last.then(async () => {
      if (restEnd > performance.now()) await sleep(restEnd - performance.now());
      const start = performance.now();
      const result = await work();
      restEnd = performance.now() + Math.min(MAX_REST_MS, (performance.now() - start) * REST_FACTOR);
      return result;
    });
    // Neither a failure nor a large result is kept for the next caller.
    last = turn.then(
      () => undefined,
      () => undefined,
    );
    return turn;
  };
}

/** Gives a namespace's view, or the whole one for no namespace. */
export function viewsOf(
  core: SchedulerViews,
  records: RecordSource,
  now: () => number,
  monotonic: () => number,
): (namespace?: string) => View {
  const whole: View = {
    source: core,
    readings: readingsOf(core, now, monotonic),
    records,
    paced: async (work) => work(),
  };
  const shared = sharedReadings(core, monotonic);
  const views = new Map<string, View>();

  function newView(namespace: string): View {
    const source = namespaceSource(core, shared, namespace);
    return {
      namespace,
      source,
      readings: readingsOf(source, now, monotonic, namespace),
      records: namespaceRecords(records, namespace),
      paced: pacer(),
    };
  }

  return (namespace) => {
    if (namespace === undefined) return whole;
    const view = views.get(namespace) ?? newView(namespace);
    views.delete(namespace);
    views.set(namespace, view);
    if (views.size > MAX_VIEWS) views.delete(views.keys().next().value as string);
    return view;
  };
}
