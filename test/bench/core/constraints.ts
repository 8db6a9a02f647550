import { type Figure, ratios, shown } from '../figures.js';
import type { Run } from '../run.js';
import { Workload } from '../workload.js';
import { drain } from './allocation.js';

/** As `allocation`, side by side with the same pods of which a fifth have anti-affinity or spread. */
export function constraints(run: Run): Figure[] {
  const { size, rounds } = run.options;
  drain(new Workload(size / 10, true), run);
  const [small, large] = [size / 10, size].map((nodes) => {
    const [plain, overridden] = [new Workload(nodes), new Workload(nodes, true)];
    const pairs = Array.from({ length: rounds }, () => [drain(plain, run), drain(overridden, run)]);
    const [without, costs] = [pairs.map(([each]) => each.whole), pairs.map(([, each]) => each.whole)];
    const figures: Figure[] = [
      { measure: `${shown(plain.nodes)} nodes: µs an allocation, with no rules`, values: without },
      { measure: '  with rules', values: costs },
      { measure: '  ratio', values: ratios(costs, without), target: { atMost: 3 } },
      { measure: '  allocations a second, with rules', values: costs.map((cost) => 1e6 / cost) },
      { measure: '  µs to take in a waiting pod, with no rules', values: pairs.map(([{ intake }]) => intake) },
      { measure: '  with rules', values: pairs.map(([, { intake }]) => intake) },
    ];
    return { costs, figures };
  });
  const growth = ratios(large.costs, small.costs);
  return [
    ...small.figures,
    ...large.figures,
    { measure: 'with rules: the cost at 100 times the pods × nodes', values: growth, target: { atMost: 2 } },
  ];
}
