import fc from 'fast-check';
import { expect, it } from 'vitest';
import { QUEUE_POLICIES } from '../../../src/core/values/settings.js';
import { run } from '../../simulator/scenarios.js';
import { RUNS, TIMEOUT } from './arbitraries.js';

const whole = (min: number, max: number) => fc.integer({ min, max });
const minutes = (min: number, max: number) => whole(min, max).map((count) => `${count}m`);
const rarely = (...keys: object[]) => fc.oneof({ weight: 2, arbitrary: fc.constant({}) }, fc.constantFrom(...keys));
const HOST = 'kubernetes.io/hostname';

const job = fc.tuple(
  fc.record({
    resources: fc.record({ cpu: fc.constantFrom(1, 1, 2, 3, 6), memory: fc.constantFrom('1Gi', '6Gi') }),
    count: whole(1, 3),
    pods: whole(1, 4),
    gang: fc.boolean(),
    start: minutes(0, 20),
    every: minutes(0, 10),
    duration: fc.record({ min: fc.constant('10s'), max: minutes(1, 40) }),
    user: fc.constantFrom('ann', 'bo'),
  }),
  fc.oneof({ weight: 6, arbitrary: fc.record({ timeLimit: minutes(1, 40) }) }, fc.constant({})),
  rarely(
    { hostPorts: [80] },
    { antiAffinity: [{ topologyKey: HOST }] },
    { antiAffinity: [{ topologyKey: 'rack', job: 'j0' }] },
    { affinity: [{ topologyKey: 'rack' }] },
    { spread: [{ topologyKey: 'rack' }] },
    { nodeSelector: { [HOST]: 'n-0' } },
    { gang: true, topologyRequired: 'rack' },
    { gang: true, topologyPreferred: 'rack' },
    // With a limit that it cannot reach, no member fails, so the gang never has to heal.
    { gang: true, pods: 4, gangSize: 2, timeLimit: '41m' },
    { gang: false, class: 'opportunistic' },
    { preferNodes: ['n-1'] },
    { driver: { resources: { cpu: 1 } } },
  ),
);
const leaf = fc.tuple(
  fc.record({ policy: fc.constantFrom(...QUEUE_POLICIES) }),
  rarely({ max: { cpu: 12 } }, { max: '60%' }),
  rarely({ minUserLimitPercent: 50 }, { maxRunningApps: 3 }, { maxPerApp: { cpu: 12 } }),
);

const window = fc.tuple(
  fc.record({
    start: whole(0, 59).map((minute) => `2000-01-01T00:${String(minute).padStart(2, '0')}:00Z`),
    duration: minutes(1, 30),
    drain: minutes(0, 20),
    nodeSelector: fc.constantFrom({}, { rack: 'n-0' }, { [HOST]: 'n-0' }, { [HOST]: 'n-1' }),
  }),
  rarely({ every: '1h' }),
  rarely({ queue: 'a' }, { queue: 'b' }),
);
const windows = fc.oneof(fc.constant([]), fc.array(window, { minLength: 1, maxLength: 2 }));

it('in one leaf, with one priority, every promised start is kept', { timeout: TIMEOUT }, () => {
  let made = 0;
  fc.assert(
    fc.property(
      whole(2, 6),
      leaf,
      fc.array(job, { minLength: 3, maxLength: 9 }),
      windows,
      (count, keys, drawn, times) => {
        const nodes = [{ name: 'n', count, resources: { cpu: 6, memory: '16Gi', pods: 5 }, domains: { rack: 2 } }];
        const jobs = drawn.map((parts, index) => Object.assign({ name: `j${index}` }, ...parts));
        // Two bookings that overlap are refused, so only the first window may be one.
        const named = times.map(([each, every, queue], index) => ({
          name: `w${index}`,
          ...each,
          ...every,
          ...(index === 0 && queue),
        }));
        const queues = [Object.assign({ name: 'a' }, ...keys), { name: 'b' }];
        const { promises } = run({ nodes, jobs }, { queues, windows: named });
        expect(promises.worst).toBeNull();
        made += promises.made;
      },
    ),
    RUNS,
  );
  expect(made).toBeGreaterThan(RUNS.numRuns);
});
