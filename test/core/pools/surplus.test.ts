import { describe, expect, it } from 'vitest';
import { percent } from '../builders.js';
import { byPool, gpus, inPool, MINUTE, pools } from './setups.js';

const HALVES = ['a', 'b'].map((name) => ({ name, capacity: percent(50) }));

describe("a gang's surplus, in a pool that its members do not run in", () => {
  it.each([false, true])('reserves nothing and evicts nobody (reclaim: %s)', (enabled) => {
    const rig = pools({ queues: HALVES, reclaim: { enabled } }, { a100: 1, h100: 1 })
      .addMany('other', 8, gpus(1), { queue: 'b', ...inPool('h100') })
      .run(1000)
      .addMany('gang', 10, gpus(1), { queue: 'a', gangSize: 2 })
      .run(MINUTE);
    expect(byPool(rig, 'gang')).toEqual({ a100: 8 });
    expect(rig.names('evict')).toEqual([]);
    expect(rig.seen('reservation').filter(({ node }) => node === 'h100-0')).toEqual([]);
  });
});
