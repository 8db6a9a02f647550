import { describe, expect, it } from 'vitest';
import { VictimSearch } from '../../../src/core/search/victim-search.js';
import { percent } from '../builders.js';
import { Rig } from '../rig.js';
import { callsOf } from './work.js';

const HOUR = 3_600_000;

/** Borrowers fill 20 nodes, and only one of the two on each has run for its `minRunTime`. Owed pods need a whole node. */
function contest(pods: number, leaves = 1) {
  const owed = Array.from({ length: leaves }, (_, leaf) => ({ name: `q${leaf}`, priority: -leaf }));
  const queues = [
    { name: 'owed', queues: owed },
    { name: 'borrows', capacity: percent(0), minRunTime: HOUR },
  ];
  const settings = { queues, reclaim: { enabled: true }, reservations: { enabled: false } };
  const rig = new Rig({ ...settings, autoscaler: { podsPerQueue: 0 } }, Array(20).fill(2));
  for (let pod = 0; pod < 40; pod++)
    rig.running(`b${pod}`, 1, `n${pod >> 1}`, { queue: 'borrows', startedAt: pod % 2 ? 120_000 - HOUR : -HOUR });
  for (let pod = 0; pod < pods; pod++) rig.add(`p${pod}`, { cpu: 2000 - pod }, { queue: `owed.q${pod % leaves}` });
  return rig.run(5000);
}

/** A small change each second, which is of no use to anybody. */
function stir(rig: Rig, seconds: number) {
  for (let second = 0; second < seconds; second++)
    rig.running(`s${second}`, 0, 'n0', { queue: 'borrows' }).remove(`s${second}`).run(1000);
}

describe('searches for victims that have failed', () => {
  it('are not all repeated at each change', () => {
    const workFor = (pods: number) => {
      const rig = contest(pods);
      return callsOf(VictimSearch.prototype, 'run', () => stir(rig, 10));
    };
    expect(workFor(10)).toBeGreaterThan(10);
    expect(workFor(100)).toBeLessThan(2 * workFor(10));
  });

  it('are repeated less often in each queue, the more queues have them', () => {
    const workFor = (leaves: number) => {
      const rig = contest(leaves, leaves);
      return callsOf(VictimSearch.prototype, 'run', () => stir(rig, 10)) / leaves;
    };
    expect(workFor(100)).toBeLessThan(workFor(10) / 2);
  });

  it('all succeed, in turn, as soon as there are victims', () => {
    const rig = contest(100);
    stir(rig, 114);
    expect(rig.names('warn')).toEqual([]);
    stir(rig, 3);
    const preemptors = new Set(rig.seen('warn').map(({ preemptor }) => preemptor?.name));
    expect([...preemptors]).toEqual(Array.from({ length: 20 }, (_, pod) => `p${pod}`));
  });

  it('are repeated within a minute for the last of many that still fail', () => {
    const rig = contest(100).add('last', 1.5, { queue: 'owed.q0' }).run(2000);
    rig.setNode({ ...rig.nodes.get('n0')!, allocatable: { cpu: 2500, pods: 110 } });
    expect(rig.run(60_000).seen('warn')[0]?.preemptor?.name).toBe('last');
  });
});
