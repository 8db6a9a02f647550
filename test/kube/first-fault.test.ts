import { expect, it, vi } from 'vitest';
import { z } from 'zod';
import { listOf, mapOf } from '../../src/kube/first-fault.js';

it.each([
  ['list', listOf, [0, 1, 1, 1], 1],
  ['map', mapOf, { a: 0, b: 1, c: 1 }, 'b'],
])('reads a %s no further than its first fault', (_, collection, value, key) => {
  const isZero = vi.fn((each) => each === 0);
  expect(collection(z.unknown().refine(isZero)).safeParse(value).error?.issues).toMatchObject([{ path: [key] }]);
  expect(isZero).toHaveBeenCalledTimes(2);
});
