import { expect, it } from 'vitest';
import { runSeed } from './run.js';

it('an autoscaler buys no node for a pod that a max holds, whatever fails meanwhile', async () => {
  let judged = 0;
  for (let seed = 1; seed <= 8; seed++) {
    const { violations, counts } = await runSeed(seed, { isAutoscaled: true });
    expect(violations, `seed ${seed}`).toEqual([]);
    judged += counts['purchase: judged'] ?? 0;
  }
  expect(judged).toBeGreaterThan(8);
}, 120_000);
