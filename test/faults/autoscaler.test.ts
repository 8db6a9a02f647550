import { expect, it } from 'vitest';
import { runSeed } from './run.js';

it('an autoscaler buys no node for a pod that a max holds, whatever fails meanwhile', async () => {
  let judged = 0;
  // In the later ones a gated pod could take shown pods' quota: by a promise, a preemption or an older reservation.
  for (const seed of [1, 2, 3, 53, 128, 177, 309]) {
    const { violations, counts } = await runSeed(seed, { isAutoscaled: true });
    expect(violations, `seed ${seed}`).toEqual([]);
    judged += counts['purchase: judged'] ?? 0;
  }
  expect(judged).toBeGreaterThan(8);
}, 120_000);
