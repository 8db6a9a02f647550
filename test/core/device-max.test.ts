import { describe, expect, it } from 'vitest';
import { cpus, GPU, percent } from './builders.js';
import { Rig } from './rig.js';

const gpus = (count) => ({ amounts: { [GPU]: count } });
const size = (count = 1) => ({ cpu: 1000, [GPU]: count });
const OPPORTUNISTIC = { class: 'opportunistic', request: { [GPU]: 1, pods: 1 } } as const;
const NODE = { cpu: 64_000, [GPU]: 8 };
const UNPROMOTED = { opportunistic: { promote: false } };

const capped = (queue = {}, nodes = [NODE], rest = UNPROMOTED) =>
  new Rig({ queues: [{ name: 'q', max: gpus(2), ...queue }, { name: 'other' }], ...rest }, nodes);
/** The queue's whole max is held by opportunistic pods, which come back when evicted. */
const lent = (...args) => {
  const rig = capped(...args);
  rig.onEvicted = (pod) => rig.add(`${pod.name}+`, size(), OPPORTUNISTIC);
  return rig.addMany('o', 2, size(), OPPORTUNISTIC).run(1000);
};

describe('a max on devices', () => {
  it('counts both classes together', () => {
    const rig = capped().addMany('g', 3, size()).addMany('o', 3, size(), OPPORTUNISTIC).run(10_000);
    expect(rig.bound()).toEqual(['g-0', 'g-1']);
    expect(rig.reason('o-0')).toMatchObject({ kind: 'queue-max', resource: GPU, used: 2, limit: 2 });
    expect(rig.remove('g-0', 'g-1').run().bound()).toEqual(['g-2', 'o-0']);
  });

  it.each([
    ['names another resource', cpus(50), 0],
    ['is a percentage', percent(100), 0],
    ['names the device', gpus(3), 3],
  ])('where opportunisticMax %s', (_, opportunisticMax, started) => {
    const rig = capped({ opportunisticMax }).addMany('g', 3, size()).addMany('o', 4, size(), OPPORTUNISTIC).run(5000);
    expect([rig.bound('g').length, rig.bound('o').length]).toEqual([2, started]);
  });

  it('evicts nobody where opportunisticMax names the device', () => {
    const rig = lent({ opportunisticMax: gpus(2) });
    expect([rig.addMany('g', 2, size()).run(5000).bound().length, rig.names('evict')]).toEqual([4, []]);
  });

  it('leaves CPU counted apart', () => {
    const rig = capped({ max: cpus(2) }).addMany('g', 3, 1);
    expect(rig.addMany('o', 3, 1, { class: 'opportunistic' }).run(5000).bound()).toHaveLength(4);
  });

  it('has a guaranteed pod displace one opportunistic pod, with reclaim off', () => {
    const rig = lent().add('g', size()).run(60_000);
    expect(rig.seen('evict')).toMatchObject([{ pod: { name: 'o-1' }, reason: 'in-the-way' }]);
    expect(rig.bound()).toEqual(['o-0', 'g']);
  });

  it('has a gang displace as many as it needs', () => {
    const rig = lent().addMany('g', 2, size(), { gangSize: 2 }).run(60_000);
    expect([rig.bound(), rig.names('evict').length]).toEqual([['g-0', 'g-1'], 2]);
  });

  it('is not passed while the victim terminates, and costs no second victim', () => {
    const rig = lent();
    rig.stuck.add('o-1');
    rig.add('g', size()).run(20_000);
    expect([rig.nodeOf('g'), rig.names('evict')]).toEqual([undefined, ['o-1']]);
    expect(rig.remove('o-1').run().bound()).toEqual(['o-0', 'g']);
  });

  it('evicts nobody for a pod that guaranteed pods keep out', () => {
    const rig = capped().add('first', size()).add('o', size(), OPPORTUNISTIC).run().add('g', size(2)).run(60_000);
    expect([rig.bound(), rig.names('evict')]).toEqual([['first', 'o'], []]);
    expect(rig.remove('first').run(5000).bound()).toEqual(['g']);
  });

  it('is the reason of a pod that may not evict', () => {
    const rig = lent().add('g', size(), { neverPreempts: true }).run(100);
    expect(rig.reason('g')).toMatchObject({ kind: 'queue-max', used: 2, limit: 2 });
    expect([rig.run(60_000).reason('g')?.kind, rig.names('evict')]).toEqual(['queue-max', []]);
    expect(rig.remove('o-0').run().nodeOf('g')).toBe('n0');
  });

  it("takes a sibling's opportunistic pod at a parent's max", () => {
    const queues = [{ name: 'p', max: gpus(2), queues: [{ name: 'a' }, { name: 'b' }] }];
    const rig = new Rig({ queues, ...UNPROMOTED }, [NODE]);
    rig.addMany('o', 2, size(), { ...OPPORTUNISTIC, queue: 'p.a' }).run();
    expect(rig.add('g', size(), { queue: 'p.b' }).run(5000).bound()).toEqual(['o-0', 'g']);
  });

  it('takes the one victim that frees both room and headroom', () => {
    const node = { cpu: 8000, [GPU]: 1 };
    const rig = capped({ max: gpus(1) }, [node, node]);
    rig.add('own', size(), OPPORTUNISTIC).run(1000);
    rig.add('theirs', size(), { ...OPPORTUNISTIC, queue: 'other' }).run(1000);
    expect(rig.add('g', size()).run(5000).names('evict')).toEqual(['own']);
  });

  it('lets a guaranteed pod reserve a node, and evicts only when that is free', () => {
    const rig = lent({}, [{ cpu: 4000, [GPU]: 2 }]);
    rig.setNode({ ...rig.nodes.get('n0'), name: 'big', allocatable: { ...NODE, pods: 110 } });
    rig.running('r', 60, 'big', { queue: 'other' }).add('g', { cpu: 64_000, [GPU]: 1 });
    expect([rig.run(10_000).stateOf('g'), rig.names('evict')]).toEqual(['reserved', []]);
    expect([rig.remove('r').run(5000).nodeOf('g'), rig.names('evict').length]).toEqual(['big', 1]);
  });

  it('counts a promoted pod once', () => {
    const rig = lent({}, [NODE], {}).run(5000);
    expect([rig.names('promote'), rig.queue().allocated[GPU]]).toEqual([['o-0', 'o-1'], 2]);
  });
});
