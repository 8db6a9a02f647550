import { describe, expect, it } from 'vitest';
import { cpus, nodeOf, percent, selecting } from '../builders.js';
import { A, B, C, HALVES, HOUR, MINUTE, pass, reclaiming, withGraces } from './setups.js';

describe("a queue's own larger jobs keep no small one from its guarantee", () => {
  it.each([
    ['on a full cluster', 24, {}, {}],
    ['that have gathered its room', 20, {}, {}],
    ['that have a promise', 24, { timeLimit: 24 * HOUR }, {}],
    ['that fill its max', 24, {}, { max: cpus(15) }],
    ['that fill its user limit', 24, {}, { userLimitFactor: 1 }],
  ])('%s', (_, borrowed, rest, leaf) => {
    const rig = reclaiming([8, 8, 8], { queues: [HALVES[0], { ...HALVES[1], ...leaf }] });
    for (let index = 0; index < borrowed; index++) rig.running(`a-${index}`, 1, `n${index % 3}`, { ...A, ...rest });
    rig.addMany('x', 14, 1, { ...B, gangSize: 14 }).run(5000);
    rig.addMany('y', 13, 1, { ...B, gangSize: 13 }).run(10 * MINUTE);
    rig.addMany('z', 3, 1, { ...B, gangSize: 3 }).run(MINUTE);
    expect(rig.bound('z')).toHaveLength(3);
    expect(rig.names('evict').length).toBeLessThanOrEqual(3);
  });

  it('and they keep the room that they had gathered', () => {
    const rig = reclaiming([8, 8, 8]);
    for (let index = 0; index < 22; index++) rig.running(`a-${index}`, 1, `n${index % 3}`, A);
    rig.addMany('x', 22, 1, { ...B, gangSize: 22 }).run(MINUTE);
    rig.addMany('more', 5, 1, { ...A, service: true }).run(MINUTE);
    const before = rig.bound('more').length;
    rig.add('z', 3, B).run(MINUTE);
    expect([rig.bound('z'), rig.bound('more').length, rig.stateOf('x-0')]).toEqual([['z'], before, 'reserved']);
  });

  it('but with no borrower, a small pod waits for the large one that was promised the room', () => {
    const rig = reclaiming([8], { queues: [{ name: 'b' }] }).running('old', 6, 'n0', { ...B, timeLimit: HOUR });
    expect(rig.add('big', 8, B).run(5000).add('small', 1, B).run(MINUTE).bound()).toEqual(['old']);
  });
});

it('the reservation of a queue that is owed room too, but evicts nobody, keeps no other from reclaiming', () => {
  const queues = ['a', 'b', 'c'].map((name) => ({ name }));
  const rig = reclaiming([12], { queues }).addMany('a', 12, 1, A).run();
  rig.add('meek', 4, { ...C, neverPreempts: true }).run(MINUTE);
  expect(rig.add('b', 2, B).run(MINUTE).bound('b')).toEqual(['b']);
});

describe('a promised start is kept though its own reclaim fails', () => {
  /** The pod is promised n0, and a borrower then comes within its reach on n1. Another queue waits for any room. */
  function preempting() {
    const queues = [
      { name: 'a', capacity: percent(0), minRunTime: MINUTE },
      { name: 'b', capacity: percent(75) },
      { name: 'c', capacity: percent(25) },
    ];
    const rig = withGraces(reclaiming([4, 4], { queues, reclaim: { enabled: true, stuckAfter: 10_000 } }));
    rig.running('ends', 2, 'n0', { ...C, timeLimit: 10 * MINUTE }).running('victim', 4, 'n1', A);
    rig
      .add('p', 4, B)
      .run(5000)
      .add('other', 2, { ...A, service: true });
    const { startsBy } = rig.core.pod('p')!;
    expect([startsBy, rig.run(MINUTE).names('warn')]).toEqual([10 * MINUTE + 10_000, ['victim']]);
    return rig;
  }

  it.each([
    ['because a budget closes after the dry run', 'shielded'],
    ['because the victim gets stuck', 'stuck'],
  ])('%s', (_, how) => {
    const rig = preempting();
    rig[how].add('victim');
    expect(pass(rig, 5 * MINUTE).core.pod('p')?.startsBy).toBe(10 * MINUTE + 10_000);
    expect(pass(rig, 4 * MINUTE).bound()).toEqual(['victim', 'p']);
  });

  it('and the room is let go once it has started elsewhere', () => {
    expect(pass(preempting(), MINUTE).bound()).toEqual(['ends', 'p', 'other']);
  });
});

it('a promise that made way for a preemption comes back if that fails', () => {
  const on = { constraints: selecting('pool', 'x') };
  const rig = reclaiming([nodeOf('n0', 8, { labels: { pool: 'x' } })]);
  rig
    .running('old', 6, 'n0', { ...A, timeLimit: HOUR })
    .add('big', 8, A)
    .run(5000);
  const { startsBy } = rig.core.pod('big')!;
  rig
    .add('filler', 2, { ...A, service: true })
    .add('b', 4, { ...B, ...on })
    .run(5000);
  expect(rig.names('warn')).toEqual(['old']);
  expect([rig.remove('b').run(MINUTE).core.pod('big')?.startsBy, rig.bound()]).toEqual([startsBy, ['old']]);
});
