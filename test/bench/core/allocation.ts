import { type Figure, ratios, shown } from '../figures.js';
import type { Run } from '../run.js';
import { Workload } from '../workload.js';
import { Driver, specOf } from './driver.js';
import { Placer } from './placer.js';

/** What the core takes to place a whole backlog on an empty cluster, at the full size and at a tenth of it. */
export function allocation(run: Run): Figure[] {
  const [large, small] = [new Workload(run.options.size), new Workload(run.options.size / 10)];
  drain(small, run);
  const rounds = Array.from({ length: run.options.rounds }, () => [drain(large, run), drain(small, run)]);
  const [whole, tenth] = [rounds.map(([each]) => each.whole), rounds.map(([, each]) => each.whole)];
  return [
    {
      measure: `${shown(large.nodes)} nodes: allocations a second, from the cycle to the bound pod`,
      values: whole.map((cost) => 1e6 / cost),
    },
    { measure: `${shown(large.nodes)} nodes: µs an allocation`, values: whole },
    { measure: '  of which in the cycle', values: rounds.map(([{ cycle }]) => cycle) },
    { measure: `${shown(small.nodes)} nodes: µs an allocation`, values: tenth },
    { measure: 'ratio', values: ratios(whole, tenth), target: { atMost: 2 } },
  ];
}

/** Microseconds an allocation; and to take in the waiting pod, which is not part of that. */
export function drain(workload: Workload, run: Run): { whole: number; cycle: number; intake: number } {
  const driver = new Driver(workload, run);
  for (let number = 0; number < workload.backlog; number++) {
    const spec = specOf(workload.waiting(number));
    driver.timed((core) => core.setPod(spec, true));
  }
  const intake = driver.spent;
  gc!();
  const placer = new Placer(driver);
  placer.placeAll();
  driver.audit();
  if (placer.running.size !== workload.backlog) throw new Error(`only ${placer.running.size} pods were bound`);
  const each = (milliseconds: number) => (milliseconds * 1000) / workload.backlog;
  return { whole: each(driver.spent - intake), cycle: each(driver.inCycle), intake: each(intake) };
}
