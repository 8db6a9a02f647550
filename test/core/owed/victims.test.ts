import { describe, expect, it } from 'vitest';
import { cpus, percent } from '../builders.js';
import type { Rig } from '../rig.js';
import { A, B, budget, HALVES, HOUR, MINUTE, pass, reclaiming, WEEK, withGraces } from './setups.js';

describe('an old pod goes, behind many newer ones that are shielded', () => {
  function shielded(count: number, jobOf: (index: number) => string) {
    const rig = reclaiming(Array((20 + count) / 20).fill(20));
    for (let index = 0; index < 20 + count; index++) {
      const name = index < 20 ? `old-${index}` : `new-${index}`;
      rig.running(name, 1, `n${Math.floor(index / 20)}`, { ...A, labels: { job: index < 20 ? '' : jobOf(index) } });
      if (index >= 20) rig.shielded.add(name);
    }
    return rig;
  }
  const each = (rig: Rig) => rig.shielded.forEach((name) => budget(rig, name, name, 0));

  it.each([
    ['by a budget that allows none', () => 'x', (rig) => budget(rig, 'x', 'x', 0), 20_000],
    ['by two budgets that overlap', () => 'x', (rig) => budget(budget(rig, 'x', 'x', 99), 'y', 'x', 99), 20_000],
    ['by a budget each', (index) => `new-${index}`, each, 20_000],
    ['by budgets that Bobbin may not read', () => 'x', () => {}, 2 * MINUTE],
    ['by something other than their budget', () => 'x', (rig) => budget(rig, 'x', 'x', 99), 2 * MINUTE],
  ])('%s', (_, jobOf, prepare, within) => {
    const rig = shielded(280, jobOf);
    prepare(rig);
    expect([rig.add('b', 1, B).run(within).bound('b'), rig.names('evict')]).toEqual([['b'], ['old-19']]);
  });
});

describe('a borrower whose pods are all under a budget', () => {
  function closed() {
    const rig = reclaiming([200], {})
      .addMany('a', 100, 2, { ...A, labels: { job: 'x' } })
      .run();
    for (const name of rig.bound()) rig.shielded.add(name);
    return budget(rig, 'x', 'x', 0)
      .add('b', 1, B)
      .run(10 * MINUTE + 10_000);
  }

  it('is asked seldom, and the reason says so', () => {
    const rig = closed();
    expect(rig.reason('b')).toMatchObject({ kind: 'reserved', starved: 'no-victims', shields: ['budget'] });
    expect(rig.names('check-eviction').length).toBeLessThan(25);
  });

  it('pays as soon as that opens', () => {
    const rig = closed();
    rig.shielded.clear();
    expect(budget(rig, 'x', 'x', 1).run(20_000).bound('b')).toEqual(['b']);
  });

  it('loses a pod that the budget does not count as ready', () => {
    const rig = closed();
    rig.shielded.delete('a-60');
    expect(rig.run(HOUR).names('evict')).toEqual(['a-60']);
  });
});

it.each([
  [{ minRunTime: HOUR }, 'min-run-time'],
  [{ preemptible: false, max: percent(100) }, 'not-preemptible'],
])('the reason names %j', (a, shield) => {
  const rig = reclaiming([4], { queues: [{ ...HALVES[0], ...a }, HALVES[1]] })
    .addMany('a', 4, 1, A)
    .run();
  expect(rig.add('b', 1, B).run(MINUTE).reason('b')).toMatchObject({ starved: 'no-victims', shields: [shield] });
});

describe('a termination grace of a week', () => {
  function borrowers(isSlow: (index: number) => boolean) {
    const rig = withGraces(reclaiming(Array(10).fill(1)));
    for (let index = 0; index < 10; index++)
      rig.running(`a-${index}`, 1, `n${index}`, { ...A, grace: isSlow(index) ? WEEK : 30_000 });
    return rig;
  }

  it('has another pod go', () => {
    const rig = pass(borrowers((index) => index > 0).add('b', 1, B), MINUTE);
    expect([rig.bound('b'), rig.seen('evict').map(({ pod, grace }) => [pod.name, grace])]).toEqual([
      ['b'],
      [['a-0', undefined]],
    ]);
  });

  it.each([
    ['before', 0],
    ['once it is evicted', 16_000],
  ])('has another pod go, if a pod is deleted with it %s', (_, at) => {
    const rig = borrowers(() => false).add('b', 1, B);
    if (at > 0) rig.run(at);
    pass(rig.patch('a-9', { terminatesAt: WEEK }), MINUTE);
    expect([rig.bound('b'), rig.names('evict').at(-1)]).toEqual([['b'], 'a-8']);
  });

  it.each([
    ['running', {}],
    ['being deleted', { terminatesAt: WEEK }],
  ])('is cut short where all have it, and are %s', (_, change) => {
    const rig = borrowers(() => true);
    for (const name of rig.bound()) rig.patch(name, change);
    pass(rig.add('b', 1, B), 6 * MINUTE);
    expect([rig.bound('b'), rig.seen('evict').map(({ grace }) => grace)]).toEqual([['b'], [5 * MINUTE]]);
  });

  it('is cut short for a warned pod that its owner deletes', () => {
    const rig = borrowers(() => false)
      .add('b', 1, B)
      .run(5000);
    expect(pass(rig.patch('a-9', { terminatesAt: WEEK }), 6 * MINUTE).bound('b')).toEqual(['b']);
  });
});

describe('victims that never leave', () => {
  it.each([
    ['of one application', () => 'stuck', 3 * MINUTE],
    ['each of its own application', (index) => `stuck-${index}`, 25 * MINUTE],
  ])('hold a pod up for a bounded time, %s', (_, appOf, within) => {
    const rig = withGraces(reclaiming(Array(9).fill(1))).running('old', 1, 'n0', A);
    for (let index = 1; index < 9; index++) {
      rig.running(`a-${index}`, 1, `n${index}`, { ...A, app: appOf(index) }).stuck.add(`a-${index}`);
    }
    expect(pass(rig.add('b', 1, B), within).bound('b')).toEqual(['b']);
  });
});

describe('victims are found where the newest', () => {
  it.each([
    ['would use up all that the queue owes', 5, [4, 1, 1], 4, ['a-0']],
    ['would leave no right to the largest', 4, [4, 1, 1], 5, ['a-1', 'a-0']],
  ])('%s', (_, guarantee, sizes, asked, victims) => {
    const queues = [
      { name: 'a', capacity: cpus(guarantee) },
      { name: 'b', capacity: cpus(5) },
    ];
    const rig = reclaiming([6, 3, 3], { queues });
    sizes.forEach((size, index) => rig.running(`a-${index}`, size, 'n0', A));
    expect([rig.add('b', asked, B).run(20_000).bound('b'), rig.names('evict')]).toEqual([['b'], victims]);
  });

  it('would use up all that a budget allows', () => {
    const rig = budget(reclaiming([8]), 'x', 'x', 1);
    [4, 1, 1, 1, 1].forEach((size, index) => rig.running(`a-${index}`, size, 'n0', { ...A, labels: { job: 'x' } }));
    expect(rig.add('b', 4, B).run(20_000).names('evict')).toEqual(['a-0']);
  });
});

it('a gang gets more nodes than one search looks at the pods of', () => {
  const rig = reclaiming(Array(80).fill(1));
  for (let index = 0; index < 1600; index++) rig.running(`a-${index}`, { cpu: 50 }, `n${Math.floor(index / 20)}`, A);
  const isShielded = (index: number) => index % 40 === 0;
  for (let index = 0; index < 1600; index++) if (isShielded(index)) rig.patch(`a-${index}`, { stamp: undefined });
  expect(
    rig
      .addMany('b', 40, 1, { ...B, gangSize: 40 })
      .run(MINUTE)
      .bound('b'),
  ).toHaveLength(40);
});
