import { expect, it } from 'vitest';
import { nodes, run } from './scenarios.js';

const DAY = 86_400;
const job = (name, start, rest = {}) => ({ name, queue: 'a', start, duration: '1h', resources: { cpu: 8 }, ...rest });
const under = (keys) => ({ queues: [{ name: 'a', ...keys }, { name: 'b' }] });

it.each([
  ['week', 2 * DAY],
  ['month', 31 * DAY],
])('waits for the budget of a %s to renew, and ends though a pod can never fit it', (period, renewal) => {
  const jobs = [job('first', 0), job('second', 0), job('huge', 0, { timeLimit: '2h' })];
  const result = run({ nodes: nodes(1, 8), jobs }, under({ budget: { hours: { cpu: 8 }, period, whenSpent: 'hold' } }));
  expect([result.group('first')?.wait?.max, result.group('second')?.wait?.max]).toEqual([0, renewal]);
  expect(result.neverStarted).toMatchObject([{ group: 'huge', message: expect.stringContaining('budget') }]);
});

it('puts a spent queue last', () => {
  const jobs = [job('first', 0), job('second', '1m'), job('other', '2m', { queue: 'b' })];
  const { group } = run({ nodes: nodes(1, 8), jobs }, under({ capacity: 100, budget: { hours: { cpu: 4 } } }));
  expect([group('other')?.wait?.max, group('second')?.wait?.max]).toEqual([3600 - 120, 7200 - 60]);
});

it('reports the pods of a paused queue as never started', () => {
  const { neverStarted } = run({ nodes: nodes(1, 8), jobs: [job('a', 0)] }, under({ state: 'paused' }), {
    until: 1000,
  });
  expect(neverStarted).toMatchObject([{ reason: 'paused-queue', stillWaiting: false }]);
});
