import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MAX_AMOUNT } from '../../../src/core/values/resources.js';
import { Tally } from '../../../src/core/values/tally.js';

it.each(['memory', 'ephemeral-storage'])('a tally of %s is exact past 2^53, and returns to nothing', (name) => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: MAX_AMOUNT - 999, max: MAX_AMOUNT }), { minLength: 10, maxLength: 40 }),
      (sizes) => {
        const tally = new Tally();
        for (const size of sizes) tally.add({ [name]: size }, 1);
        expect(tally.of(name)).toBe(Number(sizes.reduce((total, size) => total + BigInt(size), 0n)));
        for (const size of sizes) tally.add({ [name]: size }, -1);
        expect(tally.amounts).toEqual({ cpu: 0, memory: 0, pods: 0 });
      },
    ),
    { seed: 1 },
  );
});
