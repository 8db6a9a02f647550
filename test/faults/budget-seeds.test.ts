import { beforeAll, describe, expect, it } from 'vitest';
import { buildWithReplaceable, type PlantedCore, type Replacement } from './planted-in-core.js';
import { describeFailure } from './run.js';

const SEEDS = 5;
const unless =
  (kind: string): Replacement =>
  (real, ...args) =>
    real(...args)?.kind === kind ? undefined : real(...args);

const FAULTS: readonly [fault: string, name: string, replacement: Replacement, finding: RegExp, firstSeed?: number][] =
  [
    ['a spent budget that holds nothing', 'holdRefusal', unless('budget-spent'), /has spent its budget/],
    ['a pause that holds nothing', 'holdRefusal', unless('paused-queue'), /is (spent or )?paused/],
    ['starts before the history is read', 'setHistoryUnread', () => {}, /its budget/, 17],
    ['a history that is not restored', 'restoreHistory', () => {}, /its budget/, 13],
    [
      'limits that are each judged alone',
      'shortRefusal',
      (real, path, spending, ...rest) =>
        real(path, { ...spending, usedOf: (name) => spending.usedOf(name), committedOf: () => 0 }, ...rest),
      /the time limits in/,
    ],
    ['a spent queue that reserves', 'goesLast', () => false, /keeps a reservation/],
  ];

describe('budgets and pauses under seeded faults', { timeout: 300_000 }, () => {
  let core: PlantedCore;
  beforeAll(async () => void (core = await buildWithReplaceable(FAULTS.map(([, name]) => name))), 60_000);

  it(`are kept, and what they held starts in the end, over ${SEEDS} seeds`, async () => {
    for (let seed = 1; seed <= SEEDS; seed++) {
      const verdict = await core.runBudgetSeed(seed);
      expect(verdict.violations, describeFailure(verdict, '--budgets ')).toEqual([]);
    }
  });

  it.each(FAULTS)('show %s', async (_, name, replacement, finding, firstSeed = 1) => {
    let report = '';
    core.replacements.clear();
    core.replacements.set(name, replacement);
    for (let seed = firstSeed; seed <= 200 && !finding.test(report); seed++)
      report = (await core.runBudgetSeed(seed)).violations.join('\n');
    expect(report).toMatch(finding);
  });
});
