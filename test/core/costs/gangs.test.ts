import { describe, expect, it } from 'vitest';
import { TurnOrder } from '../../../src/core/model/turn-order.js';
import { DomainGauge } from '../../../src/core/search/domains.js';
import { cpus, hostOf, percent, podOf } from '../builders.js';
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

describe('gangs that lack a domain', () => {
  /** Four racks of two full nodes. A pod ends in each rack in turn, which leaves no rack with room for three. */
  function backlogOf(gangs: number, wish: object) {
    const nodes = Array.from({ length: 8 }, (_, index) => hostOf(`n${index}`, 2, { rack: `r${index >> 1}` }));
    const rig = new Rig({ reservations: { enabled: false }, autoscaler: { podsPerQueue: 0 } }, nodes);
    for (let pod = 0; pod < 16; pod++) rig.running(`p${pod}`, 1, `n${pod >> 1}`);
    for (let gang = 0; gang < gangs; gang++) rig.addMany(`g${gang}`, 3, 1, { gangSize: 3, ...wish });
    return rig.remove('p0').run(1000);
  }

  it.each([{ topologyPreferred: 'rack' }, { topologyRequired: 'rack' }])(
    'are not each tried when a pod ends: %o',
    (wish) => {
      const workFor = (gangs: number) => {
        const rig = backlogOf(gangs, wish);
        const endPods = () => ['p4', 'p8', 'p12'].forEach((name) => rig.remove(name).run());
        const tries = callsOf(TurnOrder.prototype, 'sleep', endPods);
        const looks = callsOf(DomainGauge.prototype, 'domains', () => rig.remove('p1').run(1000));
        expect(rig.bound('g')).toEqual([]);
        expect(rig.remove('p2').run().bound('g')).toEqual(['g0-0', 'g0-1', 'g0-2']);
        return tries + looks;
      };
      expect(workFor(100)).toBeLessThanOrEqual(2 * workFor(10));
    },
  );

  it('look further afield once their own wait is over, though a like gang still waits', () => {
    const rig = backlogOf(1, { topologyPreferred: 'rack' }).remove('p4', 'p8').run(30_000);
    rig.addMany('late', 3, 1, { gangSize: 3, topologyPreferred: 'rack', priority: 1 });
    expect(rig.run(28_000).bound('g')).toEqual([]);
    expect(rig.run(1000).bound('g')).toHaveLength(3);
  });
});

describe('gangs that wait for their victims', () => {
  function preemptors() {
    const nodes = Array.from({ length: 20 }, (_, index) => hostOf(`n${index}`, 2.5, { rack: `r${index >> 1}` }));
    const queues = [{ name: 'q' }, { name: 'borrows', capacity: percent(0) }];
    const rig = new Rig({ queues, reclaim: { enabled: true, grace: 60_000 } }, nodes);
    for (let pod = 0; pod < 40; pod++) rig.running(`p${pod}`, 1, `n${pod >> 1}`, { queue: 'borrows' });
    for (let gang = 0; gang < 10; gang++) rig.addMany(`g${gang}`, 4, 1, { gangSize: 4, topologyRequired: 'rack' });
    expect(rig.run(1000).names('warn')).toHaveLength(40);
    return rig;
  }

  it('are not tried when a pod leaves too little room for a member', () => {
    const rig = preemptors().running('small', 0.25, 'n0').run();
    expect(callsOf(TurnOrder.prototype, 'sleep', () => rig.remove('small').run())).toBe(0);
  });

  it('count no domain until there is room for all members', () => {
    const rig = preemptors();
    expect(callsOf(DomainGauge.prototype, 'domains', () => rig.remove('p0').run(1000))).toBe(0);
    expect(rig.remove('p1', 'p2', 'p3').run().bound('g')).toHaveLength(4);
  });
});

it("gangs at their queue's `max` are not tried when another queue's pod ends", () => {
  const rig = new Rig({ queues: [{ name: 'q', max: cpus(5) }, { name: 'other' }] }, [4, 4]);
  rig.running('runs', 2, 'n0', { timeLimit: 3_600_000, acceptedAt: 0 }).running('ends', 1, 'n1', { queue: 'other' });
  for (let gang = 0; gang < 20; gang++) rig.addMany(`g${gang}`, 4, 1, { gangSize: 4 });
  expect(rig.run(5000).queue().reserved.pods).toBe(4);
  expect(callsOf(TurnOrder.prototype, 'sleep', () => rig.remove('ends').run())).toBeLessThan(5);
  expect(rig.remove('runs').run().bound('g0')).toHaveLength(4);
});
