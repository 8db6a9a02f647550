import { describe, expect, it } from 'vitest';
import { nodes, run } from '../../simulator/scenarios.js';
import { HOUR } from './setups.js';

const job = (name: string, cpu: number | string, rest = {}) => ({ name, resources: { cpu }, duration: '1h', ...rest });
const gang = (pods: number, cpu: number, rest = {}) => job('gang', cpu, { pods, gang: true, start: '20m', ...rest });
const services = (pods: number) =>
  job('service', '100m', { pods, duration: 'forever', antiAffinity: [{ topologyKey: 'kubernetes.io/hostname' }] });
/** Enough pods of about ten minutes to keep that many CPUs busy, with some waiting. */
function stream(cpu: number, cpus: number, hours: number, rest = {}) {
  const common = { start: '1s', duration: { min: '5m', max: '15m' }, ...rest };
  const seconds = (600 * cpu) / cpus;
  return [
    job('backlog', cpu, { count: Math.ceil((1.5 * cpus) / cpu), ...common }),
    job('stream', cpu, { count: (hours * 3600) / seconds, every: `${seconds}s`, ...common }),
  ];
}
const hours = (count: number, jobs: object[], config = {}, cluster = nodes(10, 8)) =>
  run({ nodes: cluster, jobs }, config, { until: count * HOUR });

describe('with no time limits', () => {
  it.each([
    ['as it is', {}, 1],
    ['at a max', { queues: [{ name: 'a', max: '100%' }] }, 1],
    ['when there are three of them', {}, 3],
  ])('a gang that can never gather leaves the cluster busy, %s', (_, config, count) => {
    const { utilization, group } = hours(6, [services(1), ...stream(2, 76, 6), gang(10, 8, { count })], config);
    expect(group('gang')?.wait).toBeNull();
    expect(utilization.cpu.guaranteed).toBeGreaterThan(80);
  });

  it('short pods start at once beside a pod that holds the rest of the node for days', () => {
    const small = job('small', 1, { start: '20m', count: 280, every: '10m', duration: '1m' });
    const { group } = hours(
      50,
      [job('old', 7, { duration: '2d' }), job('big', 8, { start: '1m' }), small],
      {},
      nodes(1, 8),
    );
    expect([group('small')?.wait?.max, group('big')?.wait?.max]).toEqual([0, 48 * 3600 - 60]);
  });

  it.each([
    ['ten seconds', '10s', '400ms', 25],
    ['ten seconds on average', { mean: '10s' }, '400ms', 120],
    ['ten minutes on average', { mean: '10m' }, '24s', 3 * 3600],
  ])('a whole-node pod starts behind a stream of pods that run for %s', (_, duration, every, most) => {
    const start = every === '24s' ? '1h' : '1m';
    const jobs = [job('backlog', 1, { count: 36, duration }), job('stream', 1, { count: 600, every, duration })];
    expect(hours(6, [...jobs, job('big', 8, { start })], {}, nodes(3, 8)).group('big')?.wait?.max).toBeLessThan(most);
  });

  it.each([
    ['of a higher priority', { priority: 1000 }],
    ['within its guarantee', { queue: 'b' }],
  ])('a gang %s starts within a few of their run times behind a stream of two-hour jobs', (_, rest) => {
    const queues = [{ name: 'a' }, { name: 'b', capacity: '100%' }];
    const small = { user: 'ann', duration: { mean: '2h' } };
    const jobs = [
      job('backlog', 2, { ...small, count: 14 }),
      job('stream', 2, { ...small, count: 150, every: '857s' }),
    ];
    const waits = [1, 2, 3].map((seed) => {
      const scenario = { seed, nodes: nodes(2, 8), jobs: [...jobs, gang(2, 8, { start: '6h', ...rest })] };
      return run(scenario, { queues }, { until: 36 * HOUR }).group('gang')?.wait?.max ?? Infinity;
    });
    expect(Math.max(...waits)).toBeLessThan(16 * 3600);
  });

  it('a gang that can gather still does, however long it must hold', () => {
    const slow = job('slow', 2, { pods: 600, duration: { min: '30m', max: '90m' } });
    expect(hours(24, [slow, gang(4, 8)], {}, nodes(4, 8)).group('gang')?.finished).toBe(4);
  });

  it.each([
    ['no limit', {}],
    ['a limit of six days', { timeLimit: '6d' }],
  ])('a gang gathers on the nodes that turn over, and not beside a service with %s', (_, rest) => {
    const jobs = [{ ...services(1), ...rest }, ...stream(4, 28, 4), gang(3, 8)];
    expect(hours(4, jobs, {}, nodes(4, 8)).group('gang')?.finished).toBe(3);
  });

  it('one far-off end does not drain the cluster for a gang', () => {
    const jobs = [{ ...services(1), timeLimit: '6d' }, ...stream(2, 76, 6), gang(10, 8)];
    expect(hours(6, jobs).utilization.cpu.guaranteed).toBeGreaterThan(80);
  });

  it.each([1, 3])('%i pods that gain nothing keep no other from reserving', (count) => {
    const waiters = [job('hopeless', 8, { count, start: '20m' }), job('medium', 5, { start: '5h' })];
    const { group } = hours(5.5, [services(10), ...stream(2, 60, 6), ...waiters]);
    expect(group('medium')?.wait?.max).toBeLessThan(20 * 60);
  });

  it('a gang takes the node of a pod that has long gained nothing there', () => {
    const jobs = [services(2), ...stream(1, 15, 9), job('hopeless', 8, { start: '1m' }), gang(2, 7, { start: '8h' })];
    expect(hours(9, jobs, {}, nodes(2, 8)).group('gang')?.wait?.max).toBeLessThan(45 * 60);
  });

  it("a pod that never gets its queue's headroom leaves a small queue busy", () => {
    const jobs = [services(1), ...stream(1, 8, 8), job('hopeless', 8, { start: '1m' })];
    const { utilization } = hours(8, jobs, { queues: [{ name: 'a', max: { cpu: 8 } }] });
    expect((utilization.cpu.guaranteed / 100) * 80).toBeGreaterThan(0.8 * 7);
  });

  it.each([
    ['with a backlog', stream(2, 80, 8)],
    ['in bursts', [job('bursts', 2, { pods: 36, count: 72, every: '10m', duration: { min: '5m', max: '15m' } })]],
    ['at random', [job('some', 2, { count: 2500, every: { mean: '17s' }, duration: { mean: '10m' } })]],
  ])('a gang over its guarantee starts, or costs little, beside a queue that sends pods %s', (_, others) => {
    const halves = { queues: ['a', 'b'].map((name) => ({ name, capacity: '50%' })) };
    const { group, utilization } = hours(8, [...others, gang(6, 8, { queue: 'b' })], halves);
    const alone = hours(8, others, halves).utilization;

    const cost = alone.cpu.guaranteed - utilization.cpu.guaranteed;
    expect(group('gang')?.finished === 6 || cost < 1, `it has cost ${cost}%`).toBe(true);
  });
});
