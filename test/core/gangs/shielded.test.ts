import { describe, expect, it } from 'vitest';
import { percent } from '../builders.js';
import { Rig } from '../rig.js';

describe('a gang that runs below its minimum', () => {
  it('is reported in time, though reclaim keeps choosing it and a budget keeps shielding it', () => {
    const queues = [{ name: 'a' }, { name: 'b', capacity: percent(100) }];
    const rig = new Rig({ queues, reclaim: { enabled: true } }, [3]);
    rig.addMany('g', 3, 1, { queue: 'a', gangSize: 3 }).run(1000).remove('g-2');
    rig.shielded.add('g-0').add('g-1');
    rig.add('p', 3, { queue: 'b' }).run(310_000);
    expect(rig.names('passed-over').length).toBeGreaterThan(2);
    expect(rig.seen('gang-short').map(({ members }) => members)).toEqual([2]);
  });
});
