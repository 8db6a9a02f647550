import { describe, expect, it } from 'vitest';
import { GPU, percent } from './builders.js';
import { Rig } from './rig.js';
import { HOUR, limit, MINUTE, reservedNodes, SECOND, startsBy } from './time/setups.js';

const gpus = (count: number) => ({ cpu: 1000, [GPU]: count });
const machine = (count: number) => ({ cpu: 64_000, [GPU]: count });
function needing(count: number, rest = {}) {
  const footprint = { ...gpus(count), pods: 1 };
  return { footprint, request: footprint, ...rest };
}

const SERVICE = { service: 'bare' } as const;

describe('a pod that is charged more than a node must hold', () => {
  it('takes its footprint from the node, and its size from the queue', () => {
    const rig = new Rig({ queues: [{ name: 'q', max: { amounts: { [GPU]: 8 } } }] }, [machine(3)]);
    rig.addMany('p', 3, gpus(4), needing(1)).run();
    expect(rig.bound()).toEqual(['p-0', 'p-1']);
    expect(rig.reason('p-2')).toMatchObject({ kind: 'queue-max', asked: 4, used: 8 });
  });

  it('starts as a gang whose size the nodes could not hold', () => {
    const rig = new Rig({}, [machine(2), machine(1)]).addMany('g', 3, gpus(4), needing(1, { gangSize: 3 }));
    expect(rig.run().bound()).toHaveLength(3);
  });

  it('may use a node that lacks a device which it is charged for', () => {
    expect(new Rig({}, [4]).add('p', gpus(1), needing(0)).run().bound()).toEqual(['p']);
  });

  it.each([{}, { gangSize: 2 }])('gathers its footprint, and no more: %o', (rest) => {
    const rig = new Rig({}, [machine(3)]).addMany('old', 2, gpus(1)).add('old-2', gpus(1), SERVICE).run();
    const count = rest.gangSize ?? 1;
    rig.addMany('big', count, gpus(8), needing(2 / count, rest)).run(5000);
    rig.add('late', gpus(1), SERVICE).remove('old-0').run();
    expect(rig.bound()).toEqual(['old-1', 'old-2']);
    expect(rig.remove('old-1').run().bound('big')).toHaveLength(count);
  });

  it('does not take room that has gathered for a pod which needs more of the node', () => {
    const rig = new Rig({ queues: [{ name: 'q', policy: 'fair' }] }, [machine(4)]);
    rig.addMany('a', 4, gpus(1), { app: 'a' }).run().add('big', gpus(2), { app: 'a' }).run(5000);
    expect(rig.add('late', gpus(2), needing(1)).remove('a-0', 'a-1').run().bound()).toContain('big');
  });

  it.each([
    [2, true],
    [3, false],
  ])('starts beside a reservation only if all that it may take is spare: %i', (most, starts) => {
    const rig = new Rig({}, [machine(8)]).running('old', gpus(4), 'n0', limit(HOUR));
    rig.add('big', gpus(6)).run(5000).add('either', gpus(most), needing(1)).run(SECOND);
    expect(rig.nodeOf('either') !== undefined).toBe(starts);
    expect(
      rig
        .add('brief', gpus(4), needing(1, limit(MINUTE)))
        .run(SECOND)
        .nodeOf('brief'),
    ).toBe('n0');
  });

  it('is promised the time at which its footprint is free', () => {
    const rig = new Rig({}, [machine(4)]);
    rig.running('soon', gpus(2), 'n0', limit(HOUR)).running('late', gpus(2), 'n0', limit(2 * HOUR));
    expect(startsBy(rig.add('either', gpus(4), needing(2)).run(5000), 'either')).toBe(HOUR + 10 * SECOND);
    expect(rig.remove('soon').run().nodeOf('either')).toBe('n0');
  });

  it('is backfilled where a reservation with a promised start can make way for its footprint', () => {
    const rig = new Rig({}, Array(4).fill(machine(1)));
    rig.running('old-0', gpus(1), 'n0', limit(HOUR)).running('old-1', gpus(1), 'n1', limit(HOUR));
    rig.addMany('gang', 3, gpus(1), { gangSize: 3 }).run(5000);
    expect(rig.addMany('long', 2, gpus(4), needing(1)).run(SECOND).bound('long')).toHaveLength(1);
    expect(startsBy(rig, 'gang-0')).toBe(HOUR + 10 * SECOND);
  });

  it('leaves its queue the rest of its node to reserve, when another queue has borrowed that', () => {
    const queues = ['q', 'x'].map((name) => ({ name, capacity: { amounts: { [GPU]: name === 'q' ? 12 : 0 } } }));
    const rig = new Rig({ queues }, [machine(4), machine(2), machine(6)]);
    rig.running('own-0', gpus(4), 'n0', needing(1, limit(9 * HOUR))).running('own-1', gpus(2), 'n1', limit(HOUR));
    rig.running('x-0', gpus(3), 'n0', limit(2 * HOUR, { queue: 'x' }));
    rig.running('x-1', gpus(6), 'n2', limit(3 * HOUR, { queue: 'x' }));
    expect(reservedNodes(rig.addMany('p', 2, gpus(2), { app: 'p' }).run(5000))).toContain('n0');
  });

  it('reclaims its footprint, and no more', () => {
    const queues = ['a', 'b'].map((name) => ({ name, capacity: percent(50) }));
    const rig = new Rig({ queues, reclaim: { enabled: true } }, [machine(8)]);
    rig.addMany('a', 8, gpus(1), { queue: 'a' }).run();
    rig.add('b', gpus(4), needing(2, { queue: 'b' })).run(60_000);
    expect([rig.bound('b'), rig.names('evict')]).toEqual([['b'], ['a-7', 'a-6']]);
  });
});
