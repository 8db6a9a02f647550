import { type Figure, percentile, shown } from '../figures.js';
import type { Run } from '../run.js';
import { Load, type Outcome } from './load.js';
import { Mix } from './mix.js';

const SIZES = [
  { backlog: 1, queues: 1 },
  { backlog: 10, queues: 1 },
  { backlog: 1, queues: 10 },
];

/** Crosses features and sizes at random. Each seed runs as drawn, with ten times the backlog, and ten times the queues. */
export function crossed(run: Run): Figure[] {
  const { seeds, features } = run.options;
  // The first run warms the compiler up.
  new Load(new Mix(seeds[0], SIZES[0], features), run).measure();
  const all = seeds.map((seed) => {
    const outcomes = SIZES.map((times) => new Load(new Mix(seed, times, features), run).measure());
    run.note(noteOf(new Mix(seed, SIZES[0], features), outcomes));
    return outcomes;
  });
  const growth = (size: number, key: 'anEvent' | 'intake') => all.map((each) => each[size][key] / each[0][key]);
  const worst = (measure: string, values: number[], atMost: number): Figure[] => [
    { measure, values },
    { measure: '  in the worst seed', values: [Math.max(...values)], target: { atMost } },
  ];
  const highest = (of: (outcome: Outcome) => number) => all.map((outcomes) => Math.max(...outcomes.map(of)));
  return [
    { measure: 'ms for an event, as drawn', values: all.map(([{ anEvent }]) => anEvent) },
    ...worst('times that, at ten times the backlog', growth(1, 'anEvent'), 2),
    ...worst('times that, at ten times the queues', growth(2, 'anEvent'), 2),
    ...worst('times the cost of taking in a pod, at ten times the backlog', growth(1, 'intake'), 2),
    ...worst("ms that the quiet queue's pods wait, p99", highest(waitOf), 100),
    ...worst('ms of the longest stall', highest(stallOf), 50),
  ];
}

const waitOf = ({ waits }: Outcome) => percentile(waits, 99);
const stallOf = ({ longestStall }: Outcome) => longestStall;

function noteOf({ seed, features, leaves, backlog, sizes }: Mix, outcomes: readonly Outcome[]): string {
  const each = (of: (outcome: Outcome) => number) => outcomes.map((outcome) => shown(of(outcome))).join(' / ');
  return [
    `seed ${seed}: ${leaves} leaves, ${backlog} jobs of ${sizes} sizes; ${features.join(', ')}`,
    `  ms: event ${each(({ anEvent }) => anEvent)}; intake ${each(({ intake }) => intake)}; wait ${each(waitOf)}; stall ${each(stallOf)}`,
  ].join('\n  ');
}
