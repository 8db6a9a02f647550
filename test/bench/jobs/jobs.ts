import { type Figure, median, ratios, shown } from '../figures.js';
import type { Run } from '../run.js';
import { backlog, type Backlog } from './backlog.js';
import { type Contender, passage, type Passage } from './passage.js';

export const HOLDS = ['on', 'off'] as const;
export const JOB_MEASURES = ['backlog', 'throughput'] as const;

/** The targets are for this many Jobs, and for the default, which holds them. */
const FULL_SIZE = 500;

/** Whole Jobs under the real Job controller, each time on a new control plane. */
export async function jobs(run: Run): Promise<Figure[]> {
  const { jobMeasure = JOB_MEASURES } = run.options;
  return [
    ...(jobMeasure.includes('backlog') ? await backlogFigures(run) : []),
    ...(jobMeasure.includes('throughput') ? await throughputFigures(run) : []),
  ];
}

/** The contenders take turns at going first. */
async function inRounds<Name, Result>(
  run: Run,
  names: readonly Name[],
  measure: (name: Name) => Promise<Result>,
): Promise<Map<Name, Result[]>> {
  const results = new Map(names.map((name) => [name, [] as Result[]]));
  for (let round = 0; round < run.options.rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      results.get(name)!.push(await measure(name));
    }
  }
  return results;
}

function targetOf(run: Run, hold: string, target: Figure['target']): Figure['target'] {
  return hold === 'on' && run.options.jobs === FULL_SIZE ? target : undefined;
}

async function backlogFigures(run: Run): Promise<Figure[]> {
  const results = await inRounds(run, run.options.hold, async (hold) => {
    const result = await backlog(run, hold === 'on');
    run.note(`backlog, hold ${hold}: ${result.pods} pods, ${shown(result.otherQueue)} s for the other queue`);
    return result;
  });
  const figures = [...results].flatMap(([hold, rounds]) => {
    const figure = (measure: string, read: (result: Backlog) => number, atMost?: number): Figure => ({
      measure: `backlog, hold ${hold}: ${measure}`,
      values: rounds.map(read),
      target: atMost === undefined ? undefined : targetOf(run, hold, { atMost }),
    });
    return [
      figure('pods that exist', ({ pods }) => pods, 500),
      figure("s until another queue's new Job is bound", ({ otherQueue }) => otherQueue, 2),
      figure('CPU s in the API server', ({ apiServerCpu }) => apiServerCpu, 6),
      figure("ms from room freeing to the next gang's binding", ({ handOffs }) => median(handOffs)),
      figure('the longest of those, ms', ({ handOffs }) => Math.max(...handOffs)),
    ];
  });
  const [on, off] = HOLDS.map((hold) => results.get(hold)?.map(({ handOffs }) => median(handOffs)));
  if (!on || !off) return figures;
  return [...figures, { measure: 'backlog: that time, hold on / off', values: ratios(on, off) }];
}

async function throughputFigures(run: Run): Promise<Figure[]> {
  const nameOf = (contender: Contender) => (contender === 'stock' ? contender : `hold ${contender}`);
  const results = await inRounds<Contender, Passage>(run, ['stock', ...run.options.hold], async (contender) => {
    const result = await passage(run, contender);
    run.note(`throughput, ${nameOf(contender)}: ${shown(result.rate)} Jobs a second`);
    return result;
  });
  const rates = (contender: Contender) => results.get(contender)!.map(({ rate }) => rate);
  return [...results].flatMap(([contender, rounds]) => {
    const figure = (measure: string, values: number[], target?: Figure['target']): Figure => ({
      measure: `throughput, ${nameOf(contender)}: ${measure}`,
      values,
      target,
    });
    const each = (key: 'cpu' | 'writes', measure: string) =>
      [...new Set(rounds.flatMap((round) => Object.keys(round[key])))].map((name) =>
        figure(
          `${measure} ${name}`,
          rounds.map((round) => round[key][name] ?? 0),
        ),
      );
    const share = ratios(rates(contender), rates('stock'));
    return [
      figure('Jobs a second', rates(contender)),
      ...(contender === 'stock' ? [] : [figure('against stock', share, targetOf(run, contender, { atLeast: 0.6 }))]),
      ...each('cpu', 'CPU s in'),
      ...each('writes', "Bobbin's writes a Job:"),
    ];
  });
}
