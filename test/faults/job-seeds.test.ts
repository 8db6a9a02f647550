import { describe, expect, it } from 'vitest';
import { runJobSeed } from './job-run.js';
import { describeFailure } from './run.js';
import type { Tamper } from './world.js';

const SEEDS = 20;

async function violationsWith(tamper: Tamper): Promise<string> {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { violations } = await runJobSeed(seed, { tamper });
    if (violations.length > 0) return violations.join('\n');
  }
  return '';
}

describe('held Jobs under seeded faults', { timeout: 300_000 }, () => {
  it(`all complete, unless their owners suspend them, over ${SEEDS} seeds`, async () => {
    let held = 0;
    for (let seed = 1; seed <= SEEDS; seed++) {
      const verdict = await runJobSeed(seed);
      expect(verdict.violations, describeFailure(verdict, '--held-jobs ')).toEqual([]);
      held += verdict.counts['held Job'] ?? 0;
    }
    expect(held).toBeGreaterThan(SEEDS);
  });

  it('are found suspended if resuming them does nothing', async () => {
    const tamper: Tamper = ({ cluster }) => ({ cluster: Object.assign(cluster, { patchJob: async () => {} }) });
    expect(await violationsWith(tamper)).toMatch('stays suspended');
  });
});
