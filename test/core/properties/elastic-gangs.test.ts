import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { QUEUE_POLICIES } from '../../../src/core/values/settings.js';
import { percent } from '../builders.js';
import { Rig } from '../rig.js';
import { RUNS, TIMEOUT } from './arbitraries.js';

const whole = (min: number, max: number) => fc.integer({ min, max });

const story = fc.record({
  nodes: fc.array(whole(2, 6), { minLength: 1, maxLength: 3 }),
  policy: fc.constantFrom(...QUEUE_POLICIES),
  gangs: fc.array(fc.record({ gangSize: whole(2, 3), surplus: whole(1, 8) }), { minLength: 2, maxLength: 3 }),
});

describe('gangs with more pods than their size, each in a queue with an equal guarantee', { timeout: TIMEOUT }, () => {
  it('stop evicting each other, even when every victim is recreated at once', () => {
    fc.assert(
      fc.property(story, ({ nodes, policy, gangs }) => {
        const queues = gangs.map((_, index) => ({
          name: `q${index}`,
          capacity: percent(Math.floor(100 / gangs.length)),
        }));
        const rig = new Rig({ policy, queues, reclaim: { enabled: true, grace: 3000 } }, nodes);
        rig.onEvicted = (pod) => rig.recreate(pod);
        gangs.forEach(({ gangSize, surplus }, index) =>
          rig.addMany(`g${index}`, gangSize + surplus, 1, { queue: `q${index}`, gangSize }).run(1000),
        );
        const settled = rig.run(60_000).seen('evict').length;
        expect(rig.run(60_000).names('evict').slice(settled)).toEqual([]);
      }),
      RUNS,
    );
  });
});
