import { describe, expect, it } from 'vitest';
import { run, scenario } from './scenarios.js';

const GPU = 'nvidia.com/gpu';
const pool = (autoscale: object, count = 0) => ({ name: 'gpu', count, resources: { cpu: 64, [GPU]: 8 }, autoscale });
const job = (name: string, rest: object) => ({ name, duration: '1h', resources: { cpu: 8, [GPU]: 8 }, ...rest });
const capped = { queues: [{ name: 'a', max: { [GPU]: 32 } }] };

describe('the model autoscaler', () => {
  it('buys what a max allows from zero nodes, and the gang that asked first runs first', () => {
    const jobs = [job('gang', { pods: 4, gang: true }), job('single', { count: 4, start: '5s' })];
    const result = run({ nodes: [pool({ max: 20, delay: '2m', gap: '1m' })], jobs }, capped);
    expect(result.autoscaler).toEqual({ bought: 4, unused: 0 });
    expect([result.group('gang')?.wait?.max, result.group('single')?.wait?.max]).toEqual([310, 310 + 3600 - 5]);
  });

  it('stops at the size of the group, and names the nodes that ran nothing', () => {
    const result = run({ nodes: [pool({ max: 3 }, 1)], jobs: [job('gang', { pods: 4, gang: true })] }, capped);
    expect([result.autoscaler, result.total.neverStarted]).toEqual([{ bought: 2, unused: 2 }, 4]);
  });

  it('buys nothing for a pod that fits no group', () => {
    const result = run({ nodes: [pool({ max: 3 })], jobs: [job('typo', { nodeSelector: { pool: 'gup' } })] });
    expect(result.autoscaler).toEqual({ bought: 0, unused: 0 });
  });

  it('takes room that is reserved for free, and so buys nothing for the pods that are kept off it', () => {
    const small = { duration: 'forever', resources: { cpu: 1, [GPU]: 4 } };
    const jobs = [
      job('old', { count: 4, duration: '10h', timeLimit: '10h', resources: { cpu: 1, [GPU]: 4 } }),
      job('gang', { pods: 4, gang: true, start: '1m', nodeSelector: { pool: 'fixed' } }),
      job('small', { ...small, count: 6, start: '5m' }),
    ];
    const fixed = { name: 'fixed', count: 4, resources: { cpu: 64, [GPU]: 8 }, labels: { pool: 'fixed' } };
    const config = { nodePolicy: 'least-allocated', devicePolicy: 'none' };
    const result = run({ nodes: [fixed, pool({ max: 20 })], jobs }, config, { until: 9 * 3_600_000 });
    expect([result.autoscaler?.bought, result.group('small')?.stillWaiting]).toEqual([1, 4]);
  });

  it.each([
    [{ max: 1 }, 2, /max: is less than count/],
    [undefined, 0, /count: is 0, and the group has no autoscale/],
  ])('is refused with %j and %d nodes', (autoscale, count, message) => {
    expect(() => scenario({ nodes: [pool(autoscale!, count)], jobs: [] })).toThrow(message);
  });
});
