import { describe, expect, it } from 'vitest';
import { TurnOrder } from '../../../src/core/model/turn-order.js';
import { podOf } from '../builders.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

describe('the work for each gang', () => {
  it.each(['fifo', 'shortest'] as const)('does not grow with the gangs of its application, under %s', (policy) => {
    const workFor = (gangs: number) => {
      const rig = new Rig({ queues: [{ name: 'q', policy }], autoscaler: { podsPerQueue: 0 } }, [gangs]);
      const work = callsOf(TurnOrder.prototype, 'put', () => {
        for (let pod = 0; pod < 2 * gangs; pod++)
          rig.add(`p${pod}`, 1, { app: 'a', gang: `g${pod >> 1}`, gangSize: 2 });
        rig.run(3000);
        rig.remove(...rig.bound()).run(3000);
      });
      expect(rig.bound()).toHaveLength(gangs);
      return work / gangs;
    };
    expect(workFor(100)).toBeLessThan(2 * workFor(10));
  });

  it('does not grow with its members, if they disagree on its size', () => {
    const workFor = (members: number) => {
      const { core } = new Rig();
      let reads = 0;
      for (let index = 0; index < members; index++) {
        const pod = podOf(`p${index}`, 1, { app: 'a', gangSize: 5000 + (index % 2) });
        core.setPod(Object.defineProperty(pod, 'createdAt', { get: () => (reads++, index) }));
      }
      expect(core.pod('p0')?.gang?.size).toBe(5001);
      core.removePod(`p${members - 1}`);
      expect(core.pod('p0')?.gang?.size).toBe(5000);
      return reads / members;
    };
    expect(workFor(500)).toBeLessThan(2 * workFor(50));
  });
});
