import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../../src/core/scheduler.js';
import { SimulationBreach } from '../../../src/simulator/engine/simulation.js';
import { nodes, run } from '../scenarios.js';

const job = (name, cpu, duration, rest = {}) => ({ name, resources: { cpu }, duration, ...rest });

describe('a simulation', () => {
  it('gives the waits and utilization that can be worked out by hand', () => {
    const result = run({ nodes: nodes(1, 4), jobs: [job('j', 3, '100s', { count: 4, usage: '40%' })] });
    expect(result.seconds).toBe(400);
    expect(result.total).toMatchObject({ pods: 4, finished: 4, wait: { mean: 150, p50: 100, p90: 300, max: 300 } });
    expect(result.utilization).toEqual({ cpu: { guaranteed: 75, opportunistic: 0, used: 30 } });
    const { waiting, share } = result.timeline.queues['root.a'];
    expect([waiting[0], waiting[75], waiting[199], share[0]]).toEqual([3, 2, 0, 75]);
  });

  it('jumps over idle years', () => {
    let steps = 0;
    const jobs = [job('j', 1, '300d', { count: 3, every: '400d' }), job('o', 1, '300d', { class: 'opportunistic' })];
    const result = run(
      { nodes: nodes(2, 4), jobs },
      { opportunistic: { promote: false } },
      { onProgress: () => steps++ },
    );
    expect(result.total.finished).toBe(4);
    expect(steps).toBeLessThan(100);
  });

  it('shows a big pod starving without reservations, and starting with them', () => {
    const jobs = [job('small', 1, '40s', { count: 400, every: '5s' }), job('big', 8, '10s', { start: '61s' })];
    const wait = (enabled) => run({ nodes: nodes(1, 8), jobs }, { reservations: { enabled } }).group('big').wait.max;
    // One run of the small pods, and the few that are backfilled because older ones might outstay their estimate.
    expect(wait(true)).toBeLessThanOrEqual(50);
    expect(wait(false)).toBeGreaterThan(1900);
  });

  it('starts a gang together', () => {
    const jobs = [job('first', 4, '100s'), job('gang', 4, '50s', { pods: 2, gang: true, start: '10s' })];
    const result = run({ nodes: nodes(2, 4), jobs });
    expect(result.group('gang')).toMatchObject({ finished: 2, wait: { p50: 90, max: 90 } });
  });

  it('replaces an evicted pod, which starts its work again', () => {
    const jobs = [job('borrower', 2, '1000s', { count: 2 }), job('owner', 2, '100s', { queue: 'b', start: '200s' })];
    const result = run({ nodes: nodes(1, 4), jobs }, { reclaim: { enabled: true, grace: '15s' } });
    expect(result.evictions).toEqual({ guarantee: 1 });
    expect(result.group('owner').wait.max).toBe(15 + 30);
    expect(result.counts.lostSeconds).toBe(215);
    expect(result.total.finished).toBe(3);
    expect(result.seconds).toBe(245 + 100 + 1000);
  });

  it('runs an opportunistic pod in idle room once samples show it, and promotes it', () => {
    const jobs = [
      job('idle', 8, '1h', { usage: '10%' }),
      job('extra', 2, '2h', { class: 'opportunistic', start: '1s' }),
    ];
    const result = run({ nodes: nodes(1, 8), jobs });
    expect(result.group('extra').wait.max).toBeGreaterThan(30);
    expect(result.group('extra').wait.max).toBeLessThanOrEqual(60);
    expect(result.counts.promotions).toBe(1);
  });

  it('sheds an opportunistic pod from a node that turns hot', () => {
    const jobs = [
      job('extra', 4, '1h', { class: 'opportunistic', usage: '100%' }),
      job('busy', 8, '1h', { usage: '90%', start: '10m' }),
    ];
    const result = run({ nodes: nodes(1, 8), jobs }, { opportunistic: { promote: false } });
    expect(result.evictions).toEqual({ 'node-hot': 1 });
    expect(result.group('busy').wait.max).toBe(0);
  });

  it('says why pods never started, and ends although a service never does', () => {
    const jobs = [
      job('service', 1, 'forever'),
      job('huge', 9, '1m', { count: 2 }),
      job('lost', 1, '1m', { queue: 'nope', start: '1m' }),
    ];
    const { neverStarted } = run({ nodes: nodes(1, 8), jobs });
    expect(neverStarted).toMatchObject([
      { group: 'huge', pods: 2, queue: 'root.a', message: expect.stringContaining('cpu') },
      { group: 'lost', pods: 1, reason: 'unknown-queue' },
    ]);
  });

  it('stops when told to', () => {
    const jobs = [job('j', 4, '1h', { count: 3, every: '10m' })];
    const result = run({ nodes: nodes(1, 4), jobs }, {}, { until: 900_000 });
    expect(result).toMatchObject({ seconds: 900, total: { pods: 2, neverStarted: 1 }, counts: { notArrived: 1 } });
  });

  it.each([
    ['waits for a pod that will end', '1h', job('j', 4, '1m'), 1],
    ['waits for a pod that never ends', 'forever', job('j', 4, '1m'), 0],
    ['is larger than any node', '1h', job('j', 5, '1m'), 0],
    ["is larger than its queue's max", '1h', job('j', 3, '1m', { queue: 'b' }), 0],
    ['was refused', '1h', job('j', 1, '1m', { queue: 'nope' }), 0],
  ])('tells whether a pod that %s may start after the stop', (_, duration, waiter, stillWaiting) => {
    const jobs = [job('first', 4, duration), { ...waiter, start: '1s' }];
    const config = { queues: [{ name: 'a' }, { name: 'b', max: { cpu: 2 } }] };
    const result = run({ nodes: nodes(1, 4), jobs }, config, { until: 59 * 60_000 });
    expect(result.total).toMatchObject({ neverStarted: 1, stillWaiting });
  });

  it('goes on until a minRunTime is over, although nothing else is left to happen', () => {
    const jobs = [job('borrower', 2, 'forever', { count: 2 }), job('owner', 2, '1m', { queue: 'b', start: '1m' })];
    const queues = [{ name: 'a', minRunTime: '12h' }, { name: 'b' }];
    const result = run({ nodes: nodes(1, 4), jobs }, { queues, reclaim: { enabled: true } });
    expect(result.group('owner').finished).toBe(1);
    expect(result.group('owner').wait.max).toBeGreaterThan(11 * 3600);
  });

  it.each([1, 2, 3, 4])('decides the same when it leaves out no usage sample (seed %i)', (seed) => {
    const drawn = { count: 40, every: { mean: '6m' } };
    const jobs = [
      job('g', 5, { mean: '15m' }, { ...drawn, usage: '30%' }),
      job('hot', 7, { mean: '10m' }, { ...drawn, usage: '100%' }),
      job('o', 3, { mean: '20m' }, { ...drawn, usage: '90%', class: 'opportunistic' }),
    ];
    const [fast, slow] = [false, true].map((everySample) =>
      run({ seed, nodes: nodes(4, 8), jobs }, {}, { everySample }),
    );
    expect(fast.total.finished).toBe(120);
    expect(fast.groups).toEqual(slow.groups);
  });

  it('fails when the audit finds a breach', () => {
    class Drifting extends Scheduler {
      override audit = () => ['node n-0 is off by one'];
    }
    const attempt = () =>
      run({ nodes: nodes(1, 4), jobs: [job('j', 1, '1m')] }, {}, { makeCore: (...given) => new Drifting(...given) });
    expect(attempt).toThrow(SimulationBreach);
    expect(attempt).toThrow('node n-0 is off by one');
  });
});
