import { setImmediate } from 'node:timers/promises';
import { beforeAll, describe, expect, it } from 'vitest';
import { buildWithReplaceable, type PlantedCore, type Replacement } from './planted-in-core.js';

interface Fault {
  readonly fault: string;
  /** The function of the core that it replaces. */
  readonly name: string;
  readonly replacement: Replacement;
  /** Only the seeds that have this variant are run. */
  readonly variant?: string;
  readonly finding: RegExp;
}

const FAULTS: readonly Fault[] = [
  {
    fault: 'windows that keep no pod off',
    name: 'barringWindow',
    replacement: () => undefined,
    variant: 'windows',
    finding: /is bound to \S+ for \d+ s, \S+ s before window/,
  },
  {
    fault: 'pods that outstay a window unreported',
    name: 'watchOutstayers',
    replacement: () => undefined,
    variant: 'windows',
    finding: /outstays \S+ unreported/,
  },
  {
    fault: 'a max that refuses nothing',
    name: 'overMax',
    replacement: () => undefined,
    finding: /took queue \S+ past its max/,
  },
  {
    fault: 'borrowers that are never victims',
    name: 'reasonToEvict',
    replacement: (real, ...args) => (real(...args) === 'guarantee' ? undefined : real(...args)),
    variant: 'contention',
    finding: /waits within its guarantee, though evicting/,
  },
  {
    fault: 'a high priority that shields a borrower',
    name: 'reasonToEvict',
    replacement: (real, state, rights, victim) => (victim.priority > 1000 ? undefined : real(state, rights, victim)),
    variant: 'hostileNeighbour',
    finding: /is kept waiting by a neighbour/,
  },
  {
    fault: 'a reservation that closes every node',
    name: 'objection',
    replacement: (real, state, need, node, ...rest) =>
      node.reservations.size === 0 && node.partition.reservations.size > 0 ? 'room' : real(state, need, node, ...rest),
    finding: /could be placed and is not/,
  },
  {
    fault: 'a minRunTime that protects nobody',
    name: 'protectedUntil',
    replacement: () => -Infinity,
    variant: 'minRunTime',
    finding: /into a minRunTime/,
  },
  {
    fault: 'queues that always count as borrowers',
    name: 'excessOf',
    replacement: () => Infinity,
    finding: /is evicted for a guarantee, though its queue is within its own/,
  },
  {
    fault: 'drivers that are never found to block each other',
    name: 'amongDrivers',
    replacement: () => undefined,
    variant: 'deadlock',
    finding: /drivers leave no room/,
  },
  {
    fault: 'a promise that is made for too early a time',
    name: 'setPromise',
    replacement: (real, state, ask, time, ...rest) => real(state, ask, time - 20_000, ...rest),
    variant: 'limits',
    finding: /after the time that it was promised/,
  },
  {
    fault: 'a move that keeps no place for the replacement',
    name: 'beginMigration',
    replacement: () => undefined,
    variant: 'fragmented',
    finding: /was moved, and its replacement waits/,
  },
];

describe('the fault simulation finds a fault that is planted in the core', () => {
  let core: PlantedCore;
  beforeAll(async () => void (core = await buildWithReplaceable(FAULTS.map(({ name }) => name))), 60_000);

  it.each(FAULTS)('$fault', { timeout: 300_000 }, async ({ name, replacement, variant, finding }) => {
    let [report, seed] = ['', 0];
    core.replacements.clear();
    core.replacements.set(name, replacement);
    for (let runs = 0; !finding.test(report) && runs < 100;) {
      seed++;
      if (variant && !core.planOf(seed).variants?.includes(variant)) continue;
      runs++;
      report = (await core.runSeed(seed)).violations.join('\n');
      await setImmediate();
    }
    expect(report).toMatch(finding);
    core.replacements.clear();
    expect((await core.runSeed(seed)).violations, 'the same seed without the fault').toEqual([]);
  });
});
