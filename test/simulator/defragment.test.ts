import { expect, it } from 'vitest';
import { nodes, run } from './scenarios.js';

it('simulates defragmentation, and counts the work that it loses', () => {
  const small = { name: 'small', pods: 2, duration: '10h', resources: { cpu: 2 } };
  const large = { name: 'large', pods: 1, start: '10m', duration: '1h', resources: { cpu: 4 } };
  const [off, on] = [false, true].map((enabled) =>
    run({ nodes: nodes(2, 4), jobs: [small, large] }, { defragment: { enabled } }),
  );
  expect(off.group('large').wait.max).toBe(9 * 3600 + 50 * 60);
  // The wait before a search, the warning and the termination grace.
  expect(on.group('large').wait.max).toBe(2 + 15 + 30);
  expect(on).toMatchObject({ evictions: { defragment: 1 }, counts: { lostSeconds: 617 }, total: { finished: 3 } });
});
