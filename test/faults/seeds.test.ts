import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { describeFailure, runSeed } from './run.js';
import { DISRUPTIONS } from './disruptions.js';
import { VARIANTS } from './variants.js';

const SEEDS = 300;
const FAULTS = [
  ...['delayed', 'duplicated', 'replayed', 'dropped', 'stalled', '410'],
  ...['slow', 'refused', 'throttled', 'unsent', 'reply lost', 'applied after its error', 'slow verb', 'metrics gap'],
  ...['failed PreBind', 'unseen refusal', ...Object.keys(DISRUPTIONS), ...VARIANTS.map((name) => `variant ${name}`)],
];
const WORK = [
  ...['plain bind', 'gang bind', 'opportunistic bind', 'promotion', 'reservation', 'eviction'],
  ...[
    'eviction in the recovery',
    'election',
    'takeover mark',
    'preemption that led to a start',
    'promise kept',
    'lost member',
    'short gang',
    'broken gang',
    'deadlock',
    'bind in a domain',
    'moved pod that started again',
  ],
  ...['free room', 'guarantee', 'isolation', 'preemption', 'promise', 'deadlock', 'window'].map(
    (check) => `${check}: pods judged`,
  ),
  ...['dead node', 'preemption by the default scheduler', 'move request', 'eviction after a minRunTime'],
  ...['host port', 'affinity', 'anti-affinity', 'spread'].map((kind) => `bind with ${kind}`),
];

describe('the runtime and the core under seeded faults', () => {
  it(`keep every limit, lose no quota and place all that fits, over ${SEEDS} seeds`, { timeout: 300_000 }, async () => {
    const failures: string[] = [];
    const happened = new Set<string>();
    for (let seed = 1; seed <= SEEDS; seed++) {
      const verdict = await runSeed(seed);
      if (verdict.violations.length > 0) failures.push(describeFailure(verdict));
      for (const what of Object.keys(verdict.counts)) happened.add(what);
      await setImmediate();
    }
    expect(failures.join('\n')).toBe('');
    expect([...FAULTS, ...WORK].filter((what) => !happened.has(what))).toEqual([]);
  });

  it('do the same again when a seed is replayed', async () => {
    const traces: string[][] = [[], []];
    for (const trace of traces) await runSeed(7, { print: (line) => trace.push(line) });
    expect(traces[0].length).toBeGreaterThan(100);
    expect(traces[1]).toEqual(traces[0]);
    expect(await runSeed(7)).toEqual(await runSeed(7, { print: () => {} }));
  });
});
